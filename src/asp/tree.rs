//! The part of clingo's input language that the rewrites generate.

use crate::program::Comparator;

/// A term; a function term also serves as an atom.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Term {
    Int(i32),
    /// It is [`visible`](super::visible), since clingo has no escape for most characters.
    Str(String),
    /// `_` is the anonymous variable.
    Var(String),
    /// A constant if it has no arguments, and a tuple if it has no name.
    Function(String, Vec<Term>),
}

impl Term {
    pub(crate) fn var(name: &str) -> Self {
        Self::Var(name.to_owned())
    }

    pub(crate) fn constant(name: &str) -> Self {
        Self::apply(name, [])
    }

    pub(crate) fn apply(name: &str, args: impl IntoIterator<Item = Self>) -> Self {
        Self::Function(name.to_owned(), args.into_iter().collect())
    }

    pub(crate) fn tuple(items: impl IntoIterator<Item = Self>) -> Self {
        Self::apply("", items)
    }

    /// A count or a position, none of which comes near 2^31.
    pub(crate) fn index(index: usize) -> Self {
        Self::Int(i32::try_from(index).unwrap_or(i32::MAX))
    }

    /// The name and arguments of a function term.
    pub(crate) fn as_function(&self) -> Option<(&str, &[Self])> {
        match self {
            Self::Function(name, args) => Some((name, args)),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Literal {
    Holds(Term),
    Not(Term),
    Compare(Term, Comparator, Term),
}

impl Comparator {
    /// The comparison that holds just where this one does not.
    pub(crate) fn negated(self) -> Self {
        match self {
            Self::Eq => Self::Ne,
            Self::Ne => Self::Eq,
            Self::Lt => Self::Ge,
            Self::Le => Self::Gt,
            Self::Gt => Self::Le,
            Self::Ge => Self::Lt,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Statement {
    /// A rule, with a remark on where it comes from.
    Rule { head: Term, body: Vec<Literal>, origin: Option<String> },
    /// `{ head } :- body.`, with the same remark.
    Choice { head: Term, body: Vec<Literal>, origin: Option<String> },
    /// `#const`.
    Constant(&'static str, Term),
    /// `#defined`: a predicate, with its arity, that may head no rule.
    Defined(String, usize),
    /// A comment that starts a paragraph.
    Heading(String),
    /// A file of `encodings/`.
    Encoding(&'static str),
}

/// A program with variables. `Display` prints it for clingo.
#[derive(Clone, Debug, Default)]
pub(crate) struct Text {
    pub(crate) statements: Vec<Statement>,
}
