//! Checked rules, in the normal form that every evaluator reads.

use std::sync::Arc;

use index_vec::IndexVec;
use itertools::Itertools;

use crate::data::{Relation, Tuple, Value};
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

/// The name of the variable that keeps the rule of a `#node` block to its nodes.
pub(crate) const THIS_NODE: &str = "this node";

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
    /// If it is there, the rule is deductive, and its instances only *offer* their heads.
    pub(crate) choice: Option<Choice>,
    pub(crate) origin: RuleOrigin,
    pub(crate) span: Span,
    /// The statement that it was written as, if the rest does not tell that.
    pub(super) text: Option<Arc<str>>,
}

/// Which of the facts that a rule offers hold.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Choice {
    /// Any of them.
    Optional,
    /// One of each group. The facts of a group differ only in these columns.
    One(Vec<usize>),
}

impl Choice {
    /// What the facts of a group have in common. `None` if there are no groups.
    pub(crate) fn group(&self, args: &[Value]) -> Option<Tuple> {
        let Self::One(chosen) = self else { return None };
        let shared = args.iter().enumerate().filter(|(column, _)| !chosen.contains(column));
        Some(shared.map(|(_, value)| *value).collect())
    }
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

/// Ranges over the distinct values of `over` in one group. `sum`, `min` and `max` read the first,
/// and `set` makes a tuple of several.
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
    Set,
}

impl Function {
    /// What it reads of the values that it ranges over.
    pub(crate) fn operand(self, over: &[Value]) -> Value {
        if self == Self::Set { Value::tuple(over) } else { over[0] }
    }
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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
    Apply(Operation, Vec<Expr>),
    /// Each member of a set in turn. It stands only as the whole value of a binding.
    Member(Box<Expr>),
}

/// An operation on tuples and sets. None can fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operation {
    Tuple,
    Set,
    /// The item at this position of a tuple, or else 0. A pattern reads the items, and then tests
    /// that they make up the whole.
    Item(usize),
    /// 1 if the first operand is a member of the second, or else 0.
    Has,
}

impl Operation {
    pub(crate) fn apply(self, operands: &[Value]) -> Value {
        match (self, operands) {
            (Self::Tuple, _) => Value::tuple(operands),
            (Self::Set, _) => Value::set(operands.iter().copied()),
            (Self::Item(at), [Value::Tuple(tuple)]) => {
                *tuple.items().get(at).unwrap_or(&Value::Int(0))
            }
            (Self::Has, [member, set]) => {
                Value::Int(set.members().binary_search(member).is_ok().into())
            }
            (Self::Item(_) | Self::Has, _) => Value::Int(0),
        }
    }
}

impl Binding {
    /// The set whose members it takes in turn, if it does.
    pub(crate) fn set(&self) -> Option<&Expr> {
        if let Expr::Member(set) = &self.value { Some(set) } else { None }
    }
}

impl Comparison {
    /// `member in set`, or its negation.
    pub(super) fn has(holds: bool, member: Expr, set: Expr, span: Span) -> Self {
        let (left, right) =
            (Expr::Apply(Operation::Has, vec![member, set]), Expr::Const(Value::Int(holds.into())));
        Self { left, comparator: Comparator::Eq, right, span }
    }
}

impl Expr {
    /// The expression and all that are inside it, from left to right.
    pub(crate) fn parts(&self) -> impl Iterator<Item = &Self> {
        let mut open = smallvec::SmallVec::<[&Self; 4]>::from_slice(&[self]);
        std::iter::from_fn(move || {
            let part = open.pop()?;
            match part {
                Self::Var(_) | Self::Const(_) => {}
                Self::Binary(left, _, right) => open.extend([&**right, left]),
                Self::Apply(_, operands) => open.extend(operands.iter().rev()),
                Self::Member(set) => open.push(set),
            }
            Some(part)
        })
    }

    /// The variables that the expression reads, with repeats.
    pub(crate) fn variables(&self) -> Vec<Var> {
        self.parts()
            .filter_map(|part| if let Self::Var(var) = part { Some(*var) } else { None })
            .collect()
    }

    fn constants(&self) -> impl Iterator<Item = Value> {
        self.parts()
            .filter_map(|part| if let Self::Const(value) = part { Some(*value) } else { None })
    }

    pub(crate) fn is_arithmetic(&self) -> bool {
        self.parts().any(|part| matches!(part, Self::Binary(..)))
    }

    /// Whether it puts values into a tuple or a set.
    pub(crate) fn nests(&self) -> bool {
        self.parts().any(|part| matches!(part, Self::Apply(Operation::Tuple | Operation::Set, _)))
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

    pub(crate) fn expressions(&self) -> impl Iterator<Item = &Expr> {
        let compared = self.comparisons.iter().flat_map(|c| [&c.left, &c.right]);
        let bound = self.bindings.iter().map(|binding| &binding.value);
        bound.chain(compared)
    }
}

impl Rule {
    /// A rule with no choice, whose growth is still to be found.
    pub(super) fn new(
        kind: RuleKind,
        head: Head,
        body: Body,
        origin: RuleOrigin,
        span: Span,
    ) -> Self {
        let (growing, counting, choice, text) = Default::default();
        Self { kind, head, body, growing, counting, choice, origin, span, text }
    }

    /// The deductive rule that gives all that this one gives or offers, as facts of `relation`.
    pub(super) fn mirrored(&self, relation: Relation) -> Self {
        let head = Head { relation, args: self.head.args.clone() };
        Self::new(RuleKind::Deductive, head, self.body.clone(), RuleOrigin::Auxiliary, self.span)
    }

    /// `T(x1, …)@next <- T(x1, …)`, for the `#persist` at `span` that names T at `name`.
    pub(super) fn persistence(relation: Relation, arity: usize, name: Span, span: Span) -> Self {
        let mut body = Body::default();
        let args: Vec<_> =
            (1..=arity).map(|n| Term::Var(body.variables.push(format!("x{n}")))).collect();
        let head = Head { relation, args: args.iter().copied().map(HeadTerm::Term).collect() };
        body.positive.push(Atom { relation, args, span: name });
        Self::new(RuleKind::Inductive, head, body, RuleOrigin::Persist, span)
    }

    pub(crate) fn is_optional(&self) -> bool {
        self.choice == Some(Choice::Optional)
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
