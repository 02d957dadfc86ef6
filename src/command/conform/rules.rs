//! Rules as JSON, so that a runtime needs neither a parser nor a stratifier.

use index_vec::IndexVec;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use crate::data::Value;
use crate::program::{self, Operation, Program, RuleKind, Var};

/// A safe rule. Match `positive`, evaluate `bindings` in order, then test `comparisons` and
/// `negative`. A valuation whose arithmetic fails derives nothing.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Rule {
    #[serde(flatten)]
    kind: Kind,
    /// The rule only offers its heads. The key is left out of other rules.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    choice: Option<Choice>,
    head: Head,
    positive: Vec<Atom>,
    bindings: Vec<Binding>,
    comparisons: Vec<Comparison>,
    negative: Vec<Atom>,
    /// The rule as it was written.
    text: String,
    line: usize,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Kind {
    /// Each stratum reaches its fixpoint before the next one starts.
    Deductive {
        stratum: usize,
    },
    Inductive,
    Asynchronous {
        to: Term,
    },
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
enum Choice {
    /// A fact that it offers holds if the step lists it as `chosen`.
    Optional,
    /// The facts that differ only in these columns, from 0, are a group. Of each, the least that the step
    /// lists as `chosen` holds, or else the least of all.
    Choose(Vec<usize>),
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Head {
    relation: &'static str,
    args: Vec<HeadTerm>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged)]
enum HeadTerm {
    Term(Term),
    /// `count`, `sum`, `min`, `max` or `set`, over the distinct values of the variables in one group.
    /// `sum`, `min` and `max` read the first variable, and `set` makes a tuple of several.
    Aggregate {
        aggregate: String,
        over: Vec<String>,
    },
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Atom {
    relation: &'static str,
    args: Vec<Term>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged)]
enum Term {
    Constant(Value),
    Variable {
        var: String,
    },
    /// `_`.
    Any,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Binding {
    var: String,
    value: Expression,
}

/// `op` is `==`, `!=`, `<`, `<=`, `>` or `>=`. Integers sort before strings, then tuples, then sets.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Comparison {
    op: String,
    left: Expression,
    right: Expression,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged)]
enum Expression {
    Term(Term),
    /// `op` is `+`, `-`, `*`, `/` or `mod`. Division rounds towards zero.
    Operation {
        op: String,
        left: Box<Expression>,
        right: Box<Expression>,
    },
    /// `tuple` and `set` are made of the arguments. `item` takes a value and a position from 0, and gives
    /// that item of a tuple, or else 0. `has` is 1 if its first argument is a member of its second, or
    /// else 0. `member` is the whole value of a binding, which takes each member of a set in turn.
    Function {
        function: &'static str,
        args: Vec<Expression>,
    },
}

/// The program's rules, in the order in which they are written.
pub(super) fn of(program: &Program) -> Vec<Rule> {
    let strata = program.strata().iter().enumerate();
    let strata: FxHashMap<_, _> =
        strata.flat_map(|(number, rules)| rules.iter().map(move |&id| (id, number))).collect();
    let rules = program.rules().iter_enumerated().map(|(id, rule)| {
        let program::Body { positive, bindings, comparisons, negative, variables: _ } = &rule.body;
        let names = Names::new(&rule.body);
        Rule {
            kind: match rule.kind {
                RuleKind::Deductive => Kind::Deductive { stratum: strata[&id] },
                RuleKind::Inductive => Kind::Inductive,
                RuleKind::Asynchronous { addressee } => {
                    Kind::Asynchronous { to: names.term(addressee) }
                }
            },
            choice: rule.choice.as_ref().map(|choice| match choice {
                program::Choice::Optional => Choice::Optional,
                program::Choice::One(columns) => Choice::Choose(columns.clone()),
            }),
            head: names.head(&rule.head),
            positive: positive.iter().map(|atom| names.atom(atom)).collect(),
            bindings: bindings.iter().map(|binding| names.binding(binding)).collect(),
            comparisons: comparisons.iter().map(|one| names.comparison(one)).collect(),
            negative: negative.iter().map(|atom| names.atom(atom)).collect(),
            text: program.quote(rule.span),
            line: program.sources().place(rule.span).1,
        }
    });
    rules.collect()
}

/// A name of its own for each variable of one rule.
struct Names(IndexVec<Var, String>);

impl Names {
    /// Two fresh variables for equal expressions have the same text.
    fn new(body: &program::Body) -> Self {
        let mut taken = FxHashSet::default();
        let names = body.variables.iter_enumerated().map(|(var, name)| match taken.insert(name) {
            true => name.clone(),
            false => format!("{name}#{}", var.index()),
        });
        Self(names.collect())
    }

    fn head(&self, head: &program::Head) -> Head {
        let args = head.args.iter().map(|arg| match arg {
            program::HeadTerm::Term(term) => HeadTerm::Term(self.term(*term)),
            program::HeadTerm::Aggregate(aggregate) => HeadTerm::Aggregate {
                aggregate: aggregate.function.to_string(),
                over: aggregate.over.iter().map(|&var| self.0[var].clone()).collect(),
            },
        });
        Head { relation: head.relation.name(), args: args.collect() }
    }

    fn atom(&self, atom: &program::Atom) -> Atom {
        let args = atom.args.iter().map(|&term| self.term(term)).collect();
        Atom { relation: atom.relation.name(), args }
    }

    fn term(&self, term: program::Term) -> Term {
        match term {
            program::Term::Var(var) => Term::Variable { var: self.0[var].clone() },
            program::Term::Const(value) => Term::Constant(value),
            program::Term::Any => Term::Any,
        }
    }

    fn binding(&self, binding: &program::Binding) -> Binding {
        Binding { var: self.0[binding.target].clone(), value: self.expression(&binding.value) }
    }

    fn comparison(&self, comparison: &program::Comparison) -> Comparison {
        Comparison {
            op: comparison.comparator.to_string(),
            left: self.expression(&comparison.left),
            right: self.expression(&comparison.right),
        }
    }

    fn expression(&self, expr: &program::Expr) -> Expression {
        match expr {
            program::Expr::Var(var) => Expression::Term(self.term(program::Term::Var(*var))),
            program::Expr::Const(value) => Expression::Term(Term::Constant(*value)),
            program::Expr::Member(set) => {
                Expression::Function { function: "member", args: vec![self.expression(set)] }
            }
            program::Expr::Apply(operation, operands) => {
                let mut args: Vec<_> =
                    operands.iter().map(|operand| self.expression(operand)).collect();
                let function = match *operation {
                    Operation::Tuple => "tuple",
                    Operation::Set => "set",
                    Operation::Has => "has",
                    Operation::Item(at) => {
                        args.push(Expression::Term(Term::Constant(Value::Int(at as i32))));
                        "item"
                    }
                };
                Expression::Function { function, args }
            }
            program::Expr::Binary(left, operator, right) => Expression::Operation {
                op: operator.to_string(),
                left: Box::new(self.expression(left)),
                right: Box::new(self.expression(right)),
            },
        }
    }
}
