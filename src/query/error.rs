//! Why an analysis has no result.

use crate::cancel::Stop;
use crate::engine::SearchError;
use crate::model::interpreter::{EvalError, EvalErrorKind};
use crate::program::Program;
use crate::solver::Failure;
use crate::syntax::Diagnostics;

/// Why an analysis has no result.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Arithmetic fails in a run of the program. It shows the rule and the values.
    #[error("{0}")]
    Arithmetic(Diagnostics),
    /// A text cannot be read, or the program does not fit the question.
    #[error("{0}")]
    Input(Diagnostics),
    /// An option is out of range, or does not fit the program.
    #[error("{0}")]
    Option(String),
    /// A limit was reached, and the analysis has no partial result to give.
    #[error(transparent)]
    Stopped(#[from] Stop),
    /// A fault of this library, such as a witness that fails its replay.
    #[error("internal error: {0}")]
    Internal(String),
}

impl Error {
    /// The error for arithmetic that fails in a causal run.
    pub(crate) fn arithmetic(program: &Program, eval_error: &EvalError) -> Self {
        let what = match eval_error.kind {
            EvalErrorKind::Overflow => "overflow",
            EvalErrorKind::DivisionByZero => "division by zero",
            EvalErrorKind::NotANumber => "arithmetic on a value that is no integer",
            EvalErrorKind::PastMaxInt => "a value past `max-int`",
        };
        let cause = format!("{what} in a run: {}", eval_error.detail);
        Self::Arithmetic(program.arithmetic_error(eval_error.span, &cause))
    }
}

impl From<Diagnostics> for Error {
    fn from(errors: Diagnostics) -> Self {
        errors.stop().map_or(Self::Input(errors), Self::Stopped)
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        SearchError::from(failure).into()
    }
}

impl From<SearchError> for Error {
    fn from(error: SearchError) -> Self {
        match error {
            SearchError::Stopped(stop) => Self::Stopped(stop),
            SearchError::Internal(cause) => Self::Internal(cause),
        }
    }
}
