//! The way to clingo. It knows nothing of Dedalus.
//!
//! A stopped token ends a search at its next propagation, the loading of ground rules at the next
//! rule, grounding at the next rule that it makes, and any wait for the symbol tables. clingo
//! cannot be interrupted while it parses a text, joins without making a rule, preprocesses a
//! program before a search, or frees one. Those calls are [`abandonable`](crate::pool::abandonable).

mod ffi;
mod ground;
mod listing;
#[cfg(test)]
mod tests;
mod text;

use crate::cancel::Stop;
pub(crate) use ground::{Answer, Assignment, Solver};
pub(crate) use text::{enumerate, ground_listing};

/// The option that turns off clasp's search for equivalent atoms, which can lose every model.
///
/// With that search, clingo 5.4 to 5.8 call some programs with `#count` unsatisfiable, and 5.6.2
/// does so on a second search of plain rules (clasp's issue 98). The tests have one of each.
pub(crate) const NO_EQUIVALENCES: &str = "--eq=0";

/// Why clingo gave no answer.
#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error(transparent)]
    Stopped(#[from] Stop),
    #[error("clingo: {0}")]
    Clingo(String),
}

/// The version of the clingo that is linked in.
pub(crate) fn clingo_version() -> String {
    use clingo_sys::{CLINGO_VERSION_MAJOR, CLINGO_VERSION_MINOR, CLINGO_VERSION_REVISION};
    format!("{CLINGO_VERSION_MAJOR}.{CLINGO_VERSION_MINOR}.{CLINGO_VERSION_REVISION}")
}
