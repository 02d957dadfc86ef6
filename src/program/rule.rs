//! Checked rules, in the normal form that every evaluator reads.

use index_vec::IndexVec;
use itertools::Itertools;

use crate::data::{Relation, Value};
use crate::syntax::Span;
use crate::syntax::ast::{Comparator, Operator, RuleOrigin};

index_vec::define_index_type! {
    /// A rule's position in the program.
    pub(crate) struct RuleId = u32;
}

index_vec::define_index_type! {
    /// A variable of one rule or property.
    pub(crate) struct Var = u32;
}

/// A safe rule.
#[derive(Clone, Debug)]
pub(crate) struct Rule {
    pub(crate) kind: RuleKind,
    pub(crate) head: Head,
    pub(crate) body: Body,
    /// The head's columns whose values could grow without end within one horizon. An integer there
    /// is followed only up to `max-int`; an instance that passes it derives nothing.
    pub(crate) growing: Vec<usize>,
    /// The same without a horizon: those, and the columns that could grow by one value a step.
    pub(crate) counting: Vec<usize>,
    pub(crate) origin: RuleOrigin,
    pub(crate) span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RuleKind {
    Deductive,
    Inductive,
    /// The addressee is never [`Term::Any`]. In a rule with aggregates it groups.
    Asynchronous {
        addressee: Term,
    },
}

#[derive(Clone, Debug)]
pub(crate) struct Head {
    pub(crate) relation: Relation,
    pub(crate) args: Vec<HeadTerm>,
}

#[derive(Clone, Debug)]
pub(crate) enum HeadTerm {
    /// Never [`Term::Any`].
    Term(Term),
    Aggregate(Aggregate),
}

/// Ranges over the distinct values of `over` in one group. `sum`, `min` and `max` read the first.
#[derive(Clone, Debug)]
pub(crate) struct Aggregate {
    pub(crate) function: Function,
    pub(crate) over: Vec<Var>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Function {
    Count,
    Sum,
    Min,
    Max,
}

impl Head {
    pub(crate) fn aggregates(&self) -> impl Iterator<Item = &Aggregate> {
        self.args.iter().filter_map(|arg| match arg {
            HeadTerm::Aggregate(aggregate) => Some(aggregate),
            HeadTerm::Term(_) => None,
        })
    }

    pub(crate) fn has_aggregate(&self) -> bool {
        self.aggregates().next().is_some()
    }
}

/// A conjunction in which arithmetic stands only in `bindings` and `comparisons`.
///
/// Every variable occurs in a positive atom or is the target of exactly one binding, never both.
/// An expression that was written in a head or a negated atom is a binding of a fresh variable;
/// one in a positive atom is a fresh variable there and an `==` comparison.
///
/// A valuation matches the positive atoms, then evaluates the bindings in order. An expression
/// that fails (overflow, division by zero, arithmetic on a string) is *undefined*, and so is all
/// that is computed from it. A comparison or a negated atom with an undefined part is passed
/// over. If all the others hold and something was undefined, the valuation is an arithmetic
/// error, and derives nothing.
#[derive(Clone, Debug, Default)]
pub(crate) struct Body {
    /// Each variable's name as written. A fresh variable has the text of its expression.
    pub(crate) variables: IndexVec<Var, String>,
    pub(crate) positive: Vec<Atom>,
    /// Each reads only variables of positive atoms and of earlier bindings.
    pub(crate) bindings: Vec<Binding>,
    pub(crate) comparisons: Vec<Comparison>,
    pub(crate) negative: Vec<Atom>,
}

#[derive(Clone, Debug)]
pub(crate) struct Atom {
    pub(crate) relation: Relation,
    pub(crate) args: Vec<Term>,
    /// The whole literal as written, with its `not`.
    pub(crate) span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Term {
    Var(Var),
    Const(Value),
    /// `_`.
    Any,
}

#[derive(Clone, Debug)]
pub(crate) struct Binding {
    pub(crate) target: Var,
    pub(crate) value: Expr,
    pub(crate) span: Span,
}

#[derive(Clone, Debug)]
pub(crate) struct Comparison {
    pub(crate) left: Expr,
    pub(crate) comparator: Comparator,
    pub(crate) right: Expr,
    pub(crate) span: Span,
}

/// `-e` is `0 - e`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Expr {
    Var(Var),
    Const(Value),
    Binary(Box<Expr>, Operator, Box<Expr>),
}

impl Expr {
    /// The variables that the expression reads, with repeats.
    pub(crate) fn variables(&self) -> Vec<Var> {
        match self {
            Self::Var(var) => vec![*var],
            Self::Const(_) => Vec::new(),
            Self::Binary(left, _, right) => [left.variables(), right.variables()].concat(),
        }
    }

    fn constants(&self) -> Vec<Value> {
        match self {
            Self::Var(_) => Vec::new(),
            Self::Const(value) => vec![*value],
            Self::Binary(left, _, right) => [left.constants(), right.constants()].concat(),
        }
    }

    pub(crate) fn is_arithmetic(&self) -> bool {
        matches!(self, Self::Binary(..))
    }
}

impl Atom {
    pub(crate) fn variables(&self) -> impl Iterator<Item = Var> {
        self.args.iter().filter_map(|term| match term {
            Term::Var(var) => Some(*var),
            Term::Const(_) | Term::Any => None,
        })
    }
}

impl Body {
    pub(crate) fn atoms(&self) -> impl Iterator<Item = &Atom> {
        self.positive.iter().chain(&self.negative)
    }

    pub(crate) fn has_arithmetic(&self) -> bool {
        self.expressions().any(Expr::is_arithmetic)
    }

    /// The values that the body spells out, with repeats.
    pub(crate) fn constants(&self) -> impl Iterator<Item = Value> {
        let in_atoms = self.atoms().flat_map(|atom| &atom.args).filter_map(|term| match term {
            Term::Const(value) => Some(*value),
            Term::Var(_) | Term::Any => None,
        });
        in_atoms.chain(self.expressions().flat_map(Expr::constants))
    }

    fn expressions(&self) -> impl Iterator<Item = &Expr> {
        let compared = self.comparisons.iter().flat_map(|c| [&c.left, &c.right]);
        let bound = self.bindings.iter().map(|binding| &binding.value);
        bound.chain(compared)
    }
}

impl Rule {
    /// `T(x1, …)@next <- T(x1, …)`, for the `#persist` at `span` that names T at `name`.
    pub(super) fn persistence(relation: Relation, arity: usize, name: Span, span: Span) -> Self {
        let mut body = Body::default();
        let args: Vec<_> =
            (1..=arity).map(|n| Term::Var(body.variables.push(format!("x{n}")))).collect();
        let head = Head { relation, args: args.iter().copied().map(HeadTerm::Term).collect() };
        body.positive.push(Atom { relation, args, span: name });
        let (kind, origin) = (RuleKind::Inductive, RuleOrigin::Persist);
        Self { kind, head, body, growing: Vec::new(), counting: Vec::new(), origin, span }
    }

    /// Whether it says what `#persist` does, however it was written.
    pub(crate) fn is_persistence(&self) -> bool {
        let Body { positive, bindings, comparisons, negative, variables: _ } = &self.body;
        let [atom] = &positive[..] else { return false };
        let copies =
            |(head, read): (&HeadTerm, &Term)| matches!(head, HeadTerm::Term(term) if term == read);
        self.kind == RuleKind::Inductive
            && bindings.len() + comparisons.len() + negative.len() == 0
            && atom.relation == self.head.relation
            && atom.variables().unique().count() == atom.args.len()
            && self.head.args.iter().zip(&atom.args).all(copies)
    }

    /// False only if no instance has an evaluation error, and no run makes values without end by it.
    pub(crate) fn can_fail(&self) -> bool {
        self.body.has_arithmetic()
            || !self.counting.is_empty()
            || self.head.aggregates().any(|aggregate| aggregate.function == Function::Sum)
    }

    /// The values that the rule spells out, with repeats.
    pub(crate) fn constants(&self) -> impl Iterator<Item = Value> {
        let head = self.head.args.iter().filter_map(|arg| match arg {
            HeadTerm::Term(Term::Const(value)) => Some(*value),
            _ => None,
        });
        let addressee = match self.kind {
            RuleKind::Asynchronous { addressee: Term::Const(value) } => Some(value),
            _ => None,
        };
        head.chain(addressee).chain(self.body.constants())
    }
}
