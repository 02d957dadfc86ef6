//! A rule as a conjunctive query with negation (thesis, 2.6), and its valuations.

use index_vec::IndexVec;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::data::{Fact, Value};
use crate::model::interpreter::compare;
use crate::program::{
    Atom, Comparator, Expr, HeadTerm, Operation, Rule, RuleKind, THIS_NODE, Term, Var,
};
use crate::syntax::Span;

pub(crate) type Valuation = IndexVec<Var, Value>;

/// A valuation of some of the variables.
pub(crate) type Partial = IndexVec<Var, Option<Value>>;

/// No term is `_`, and every variable is in a positive atom.
#[derive(Clone, Debug)]
pub(crate) struct Conjunction {
    pub(crate) variables: IndexVec<Var, String>,
    /// It has the span of the whole rule.
    pub(crate) head: Atom,
    pub(crate) addressee: Option<Term>,
    pub(crate) positive: Vec<Atom>,
    pub(crate) negative: Vec<Atom>,
    pub(crate) tests: Vec<Test>,
    /// The nodes of its `#node` block, if it is in one.
    pub(crate) nodes: Option<&'static [Value]>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Test {
    pub(crate) sides: [Term; 2],
    pub(crate) comparator: Comparator,
    pub(crate) span: Span,
}

impl Test {
    pub(crate) fn is_order(&self) -> bool {
        !matches!(self.comparator, Comparator::Eq | Comparator::Ne)
    }
}

impl Conjunction {
    /// The error is what the rule has beyond that, as in "an aggregate", and its place.
    pub(crate) fn of(rule: &Rule) -> Result<Self, (&'static str, Span)> {
        const COMPUTES: &str = "a value that is computed";
        let body = &rule.body;
        if rule.choice.is_some() {
            return Err(("a choice", rule.span));
        }
        if let Some(binding) = body.bindings.first() {
            return Err((COMPUTES, binding.span));
        }
        if let Some(atom) = body.negative.iter().find(|atom| atom.args.contains(&Term::Any)) {
            return Err(("`_` under a negation", atom.span));
        }
        let (mut variables, mut renamed) = (IndexVec::new(), FxHashMap::default());
        let mut term = |term: Term| match term {
            Term::Var(var) => Term::Var(
                *renamed.entry(var).or_insert_with(|| variables.push(body.variables[var].clone())),
            ),
            Term::Any => Term::Var(variables.push("_".to_owned())),
            Term::Const(_) => term,
        };
        let is_block = |atom: &&Atom| atom.variables().any(|var| body.variables[var] == THIS_NODE);
        let mut atom = |atom: &Atom| Atom {
            args: atom.args.iter().map(|it| term(*it)).collect(),
            ..atom.clone()
        };
        let positive = body.positive.iter().filter(|it| !is_block(it)).map(&mut atom).collect();
        let negative = body.negative.iter().map(&mut atom).collect();
        let args = rule.head.args.iter().map(|arg| match arg {
            HeadTerm::Term(it) => Ok(term(*it)),
            HeadTerm::Aggregate(_) => Err(("an aggregate", rule.span)),
        });
        let head =
            Atom { relation: rule.head.relation, args: args.try_collect()?, span: rule.span };
        let (mut tests, mut nodes) = (Vec::new(), None);
        for test in &body.comparisons {
            if let Expr::Apply(Operation::Has, operands) = &test.left
                && let [Expr::Var(var), Expr::Const(set)] = operands[..]
                && body.variables[var] == THIS_NODE
            {
                nodes = Some(set.members());
                continue;
            }
            let [left, right] = [&test.left, &test.right].map(|side| match side {
                Expr::Var(var) => Ok(term(Term::Var(*var))),
                Expr::Const(value) => Ok(Term::Const(*value)),
                _ => Err((COMPUTES, test.span)),
            });
            tests.push(Test {
                sides: [left?, right?],
                comparator: test.comparator,
                span: test.span,
            });
        }
        let addressee = if let RuleKind::Asynchronous { addressee } = rule.kind {
            Some(term(addressee))
        } else {
            None
        };
        Ok(Self { variables, head, addressee, positive, negative, tests, nodes })
    }

    pub(crate) fn atoms(&self) -> impl Iterator<Item = &Atom> {
        self.positive.iter().chain(&self.negative)
    }

    /// With repeats.
    pub(crate) fn constants(&self) -> impl Iterator<Item = Value> {
        let terms = self
            .atoms()
            .chain([&self.head])
            .flat_map(|atom| &atom.args)
            .chain(self.tests.iter().flat_map(|it| &it.sides));
        terms
            .chain(&self.addressee)
            .filter_map(|term| if let Term::Const(value) = term { Some(*value) } else { None })
    }

    /// The valuation of no variable.
    pub(crate) fn open(&self) -> Partial {
        self.variables.iter().map(|_| None).collect()
    }

    pub(crate) fn passes(&self, valuation: &Valuation) -> bool {
        self.tests.iter().all(|it| {
            compare(value(it.sides[0], valuation), it.comparator, value(it.sides[1], valuation))
        })
    }

    /// Each way to give the other variables values from their ranges, whether or not it passes the tests.
    pub(crate) fn completions<'a, R: Fn(Var) -> &'a [Value]>(
        partial: &Partial,
        range: R,
    ) -> impl Iterator<Item = Valuation> + use<R> {
        let columns = partial
            .iter_enumerated()
            .map(|(var, known)| known.map_or_else(|| range(var).to_vec(), |value| vec![value]));
        columns.collect_vec().into_iter().multi_cartesian_product().map(IndexVec::from_vec)
    }

    /// The facts that the valuation requires. Sorted, each once.
    pub(crate) fn body(&self, valuation: &Valuation) -> Vec<Fact> {
        self.positive.iter().map(|atom| fact(atom, valuation)).sorted_unstable().dedup().collect()
    }
}

pub(crate) fn value(term: Term, valuation: &Valuation) -> Value {
    match term {
        Term::Var(var) => valuation[var],
        Term::Const(value) => value,
        Term::Any => unreachable!("a conjunction has no `_`"),
    }
}

pub(crate) fn fact(atom: &Atom, valuation: &Valuation) -> Fact {
    Fact::new(atom.relation, atom.args.iter().map(|term| value(*term, valuation)))
}

/// Extends the valuation so that the term has this value, if it can.
pub(crate) fn bind(term: Term, value: Value, partial: &mut Partial) -> bool {
    match term {
        Term::Var(var) => *partial[var].get_or_insert(value) == value,
        _ => term == Term::Const(value),
    }
}

/// The extension of the valuation under which the atom is this fact.
pub(crate) fn matching(atom: &Atom, fact: &Fact, partial: &Partial) -> Option<Partial> {
    let mut partial = (atom.relation == fact.relation).then(|| partial.clone())?;
    atom.args
        .iter()
        .zip(&fact.args)
        .all(|(term, value)| bind(*term, *value, &mut partial))
        .then_some(partial)
}

/// The rows of so many values, one of each class under a renaming of the `fresh` values. Those with few of them come first.
pub(crate) fn up_to_renaming<'a>(
    length: usize,
    fixed: &'a [Value],
    fresh: &'a [Value],
) -> impl Iterator<Item = Vec<Value>> {
    let mut open = vec![(Vec::new(), 0)];
    std::iter::from_fn(move || {
        loop {
            let (row, used): (Vec<Value>, usize) = open.pop()?;
            if row.len() == length {
                return Some(row);
            }
            let known = fresh[..used].iter().chain(fixed).map(|value| (*value, used));
            let next = known.chain(fresh.get(used).map(|value| (*value, used + 1))).collect_vec();
            open.extend(
                next.into_iter().rev().map(|(value, used)| ([&row[..], &[value]].concat(), used)),
            );
        }
    })
}

#[test]
fn rows_up_to_renaming_are_counted_by_the_bell_numbers() {
    let fresh = [1, 2, 3, 4, 5].map(Value::Int);
    assert_eq!(
        [0, 1, 2, 3, 4, 5].map(|length| up_to_renaming(length, &[], &fresh).count()),
        [1, 1, 2, 5, 15, 52]
    );
    assert_eq!(up_to_renaming(2, &[Value::Int(0)], &fresh).count(), 5);
}
