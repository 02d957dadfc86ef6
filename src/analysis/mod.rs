//! One module for each question that can be asked of a program. None knows files or terminals.

pub(crate) mod calm;
pub(crate) mod check;
pub(crate) mod conform;
pub(crate) mod diff;
pub(crate) mod difference;
pub(crate) mod emit;
mod error;
pub(crate) mod explain;
pub(crate) mod faults;
pub(crate) mod models;
mod no_lasso;
mod options;
mod setup;
pub(crate) mod trial;
pub(crate) mod verify;

pub use check::{Report, Verdict, check};
pub use error::Error;
pub(crate) use options::USUAL_HORIZON;
pub use options::{Encoding, Options, Progress};
pub use verify::{Judgement, verify, verify_output};
