//! Rules as JSON, so that a runtime needs neither a parser nor a stratifier.

use index_vec::IndexVec;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::data;
use crate::model::trace::wire::Name;
use crate::program::{self, Program, RuleKind, Var};

/// A safe rule. Match `positive`, evaluate `bindings` in order, then test `comparisons` and
/// `negative`. A valuation whose arithmetic fails derives nothing.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Rule {
    #[serde(flatten)]
    kind: Kind,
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
struct Head {
    relation: &'static str,
    args: Vec<HeadTerm>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged)]
enum HeadTerm {
    Term(Term),
    /// `count`, `sum`, `min` or `max`, over the distinct values of the variables in one group. All
    /// but `count` read the first variable.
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

/// `op` is `==`, `!=`, `<`, `<=`, `>` or `>=`. Integers sort before strings.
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
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged, expecting = "a value must be a 32-bit integer or a string")]
pub(crate) enum Value {
    Int(i32),
    Str(Name),
}

impl From<data::Value> for Value {
    fn from(value: data::Value) -> Self {
        match value {
            data::Value::Int(number) => Self::Int(number),
            data::Value::Str(text) => Self::Str(text.as_str().into()),
        }
    }
}

impl From<&Value> for data::Value {
    fn from(value: &Value) -> Self {
        match value {
            Value::Int(number) => Self::Int(*number),
            Value::Str(text) => Self::from(&**text),
        }
    }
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
            program::Term::Const(value) => Term::Constant(value.into()),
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
            program::Expr::Const(value) => Expression::Term(Term::Constant((*value).into())),
            program::Expr::Binary(left, operator, right) => Expression::Operation {
                op: operator.to_string(),
                left: Box::new(self.expression(left)),
                right: Box::new(self.expression(right)),
            },
        }
    }
}
