//! Says what a Dedalus program can do on an asynchronous network.
//!
//! Read a [`Program`], [`check`] it, and ask the [`Report`]:
//!
//! ```
//! use dedalus_sm::{Options, Program, Verdict, check};
//!
//! let program = Program::parse(
//!     r#"
//!     #output T.
//!     A() | x <- Id(x), Start().
//!     B() | x <- Id(x), Start().
//!     T()     <- A(), B().
//!     #persist T.
//!     "#,
//! )?;
//! let mut options = Options::default();
//! options.horizon = 5;
//! let report = check(&program, &options)?;
//!
//! // The two messages may or may not arrive together.
//! assert_eq!(report.consistent(), Verdict::No);
//! println!("{report}");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | get a yes only where it is proved for every run | [`prove`] |
//! | read several files, set constants or add tables | [`Loader`], [`Table`] |
//! | bound the work, or stop it from another thread | [`Options`], [`Limits`] |
//! | fail a test unless all that is required holds | [`Report::outcome`] |
//! | read the outputs and their witnesses | [`Report::outputs`], [`Fact`], [`Trace`] |
//! | test a runtime by its log, or by its final output | [`verify`], [`verify_output`] |
//! | see why two runs differ, or mend a failure | [`diff`], [`repair`] |
//! | judge a program on every small input and network | [`calm`] |
//! | make a run by hand, step by step | [`Execution`] |
//!
//! Programs, options, results and errors may all move between threads. Here one thread judges a
//! runtime's final output, and another stops a check:
//!
//! ```
//! use std::sync::atomic::Ordering;
//! use std::thread;
//!
//! use dedalus_sm::{Options, Output, Program, Semantics, Stop, Verdict, check, verify_output};
//!
//! let program = Program::parse("T(x + 1) <- R(x). R(1).")?;
//! let (output, copy) = (Output::parse(&program, r#"[["T", 3]]"#)?, program.clone());
//! let judge = move || verify_output(&copy, &output, Semantics::Causal, &Options::default());
//! assert_eq!(thread::spawn(judge).join().unwrap()?.accepted(), Verdict::No);
//!
//! let mut options = Options::default();
//! (options.horizon, options.deepen) = (10_000, true);
//! let cancel = options.limits.cancel.clone();
//! let work = thread::spawn(move || check(&program, &options));
//! cancel.store(true, Ordering::Relaxed);
//! assert_eq!(work.join().unwrap()?.stopped(), Some(Stop::Cancelled));
//! # Ok::<(), Box<dyn std::error::Error + Send + Sync>>(())
//! ```
//!
//! The other commands are used through the binary and its JSON.
//! Names and strings are interned, and their memory is kept until the process ends.

#![deny(unsafe_code)]
#![warn(missing_docs, unnameable_types, unreachable_pub)]

mod asp;
mod cancel;
mod cli;
mod command;
mod data;
mod encode;
mod engine;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod generator;
mod ground;
mod judge;
mod limits;
mod load;
mod log;
mod logic;
mod model;
mod pool;
mod program;
mod query;
mod render;
mod solver;
mod syntax;
#[cfg(test)]
mod testing;

pub use cancel::{Limits, Stop};
pub use command::calm::{CalmOptions, CalmReport, Policy, Topology, calm};
pub use command::diff::{Difference, diff};
pub use command::repair::{Repairs, repair};
#[doc(hidden)]
pub use command::run_command_line;
pub use command::verify::{Judgement, verify, verify_output};
pub use data::{Argument, Fact, Items};
pub use load::{Loader, Table};
pub use log::Log;
pub use model::trace::{Output, Semantics, Trace};
pub use program::Program;
pub use query::{
    Encoding, Error, Execution, Message, Options, Progress, Report, Verdict, check, prove,
};
pub use syntax::{Diagnostics, Place, Problem};
