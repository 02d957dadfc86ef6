//! `dedalus_sm._native`: the Rust library, for the Python package that wraps it.
//!
//! Settings and facts cross as JSON, so the Python half alone has signatures and documentation.

#![deny(unsafe_code)]

mod answer;
mod execution;
mod failure;
mod interrupt;
mod questions;
mod settings;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::answer::Answer;
    #[pymodule_export]
    use crate::execution::Execution;
    #[pymodule_export]
    use crate::questions::{Program, load};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Runs the command, and ends the process.
    #[pyfunction]
    fn main(py: Python<'_>, words: Vec<OsString>) {
        py.detach(|| dedalus_sm::run_command_line(words));
    }
}
