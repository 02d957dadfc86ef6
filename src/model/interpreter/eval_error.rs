//! What can go wrong with values.

use crate::data::Value;
use crate::program::Operator;
use crate::syntax::Span;

/// An instance of a rule or property that could not be evaluated, and so gave nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct EvalError {
    /// The whole rule or property.
    pub(crate) span: Span,
    pub(crate) kind: EvalErrorKind,
    /// The values at fault, such as `2147483647 + 1`.
    pub(crate) detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum EvalErrorKind {
    Overflow,
    DivisionByZero,
    /// Arithmetic on a string.
    NotANumber,
    /// A limit of ours, where the others are errors of the program.
    PastMaxInt,
}

/// An [`EvalError`] that is not yet put into words.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error("{1} {2} {3}")]
    Operation(EvalErrorKind, Value, Operator, Value),
    #[error("a sum over {0}")]
    Summand(Value),
    #[error("a sum of {0}")]
    Total(i64),
    #[error("{0}")]
    PastMaxInt(i32),
    #[error("a tuple or a set")]
    Nested,
}

impl Failure {
    fn kind(self) -> EvalErrorKind {
        match self {
            Self::Operation(kind, ..) => kind,
            Self::Summand(_) => EvalErrorKind::NotANumber,
            Self::Total(_) => EvalErrorKind::Overflow,
            Self::PastMaxInt(_) | Self::Nested => EvalErrorKind::PastMaxInt,
        }
    }

    pub(super) fn at(self, span: Span) -> EvalError {
        EvalError { span, kind: self.kind(), detail: self.to_string() }
    }

    /// Adds this to `eval_errors`, unless one of its kind is there for `span`.
    pub(super) fn record(self, span: Span, eval_errors: &mut Vec<EvalError>) {
        if !eval_errors.iter().any(|known| known.span == span && known.kind == self.kind()) {
            eval_errors.push(self.at(span));
        }
    }
}
