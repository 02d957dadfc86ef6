//! One module for each question that can be asked of a program. None knows files or terminals.

pub(crate) mod check;
pub(crate) mod circuit;
pub(crate) mod compare;
pub(crate) mod conjunction;
pub(crate) mod difference;
mod error;
mod execution;
pub(crate) mod explain;
pub(crate) mod explanations;
pub(crate) mod fewest;
pub(crate) mod models;
pub(crate) mod no_lasso;
pub(crate) mod note;
mod options;
pub(crate) mod provenance;
pub(crate) mod repair;
pub(crate) mod setup;
mod trial;
mod trim;

pub use self::check::{Report, Verdict, check, prove};
pub use self::error::Error;
pub use self::execution::{Execution, Message};
pub(crate) use self::options::USUAL_HORIZON;
pub use self::options::{Encoding, Options, Progress};
