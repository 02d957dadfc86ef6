//! A rule with its plans, and the rows that its head takes.

use std::ops::ControlFlow;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::eval_error::{EvalError, Failure};
use super::join::{Outermost, Scope};
use super::plan::Plan;
use super::table::{Layout, Slot, Tuples};
use super::valuation::{Valuation, value_of};
use crate::data::{Tuple, Value};
use crate::program::{Function, HeadTerm, Program, Rule, RuleKind, Term, Var};

/// A plan takes time quadratic in its body. A rule gets one for each recursive atom only if they
/// come to no more than this together: more spares repeated joins in longer bodies, and plans slower.
pub(super) const MOST_PLANNING: usize = 1 << 20;

/// For each value of a head's plain terms, the tuples that each of its aggregates ranges over.
pub(super) type Groups = IndexMap<Tuple, Vec<Tuples>, FxBuildHasher>;

/// Makes the rows of a rule with aggregates from its groups.
pub(super) type Aggregator = fn(&Planned, Scope<'_>, Groups) -> Vec<Result<Tuple, Failure>>;

/// The stratified semantics: each group gives one row.
pub(super) const STRATIFIED: Aggregator =
    |rule, _, groups| groups.iter().map(|(plain, group)| rule.aggregate(plain, group)).collect();

/// A *row* of the rule is the arguments of its head, then the addressee if it has one.
#[derive(Debug)]
pub(super) struct Planned {
    pub(super) rule: Rule,
    pub(super) slot: Slot,
    /// The terms of a row that are no aggregates.
    terms: Vec<Term>,
    plan: Plan,
    /// The relation of each recursive atom, and a plan that starts with that atom. Without such a
    /// plan, the whole body is joined again whenever the relation has grown.
    pub(super) recursive: Vec<(Slot, Option<Plan>)>,
}

impl Planned {
    /// `is_recursive` tells the relations that are derived together with the head.
    pub(super) fn new(
        program: &Program,
        rule: &Rule,
        is_recursive: &dyn Fn(Slot) -> bool,
        layout: &mut Layout,
    ) -> Self {
        let plain = rule.head.args.iter().filter_map(|arg| match arg {
            HeadTerm::Term(term) => Some(*term),
            HeadTerm::Aggregate(_) => None,
        });
        let mut terms = plain.collect_vec();
        terms.extend(addressee(rule));
        let wanted = wanted(rule);
        let slots = rule.body.positive.iter().map(|atom| layout.add(atom.relation)).collect_vec();
        let firsts = slots.iter().positions(|&slot| is_recursive(slot)).collect_vec();
        let mut plan = |first| Plan::new(program, &rule.body, &wanted, first, layout);
        let recursive = if firsts.len() * slots.len().pow(2) <= MOST_PLANNING {
            firsts.into_iter().map(|at| (slots[at], Some(plan(Some(at))))).collect()
        } else {
            firsts.into_iter().map(|at| slots[at]).unique().map(|slot| (slot, None)).collect()
        };
        Self {
            plan: plan(None),
            recursive,
            rule: rule.clone(),
            slot: layout.add(rule.head.relation),
            terms,
        }
    }

    /// The rule's rows. `recent` limits them to those that one of [`Self::recursive`] finds from
    /// that position on.
    pub(super) fn rows(
        &self,
        scope: Scope<'_>,
        aggregator: Aggregator,
        recent: Option<(&Plan, usize)>,
        eval_errors: &mut Vec<EvalError>,
    ) -> Tuples {
        let mut rows = Tuples::default();
        if self.rule.head.has_aggregate() {
            for row in aggregator(self, scope, self.groups(scope, eval_errors)) {
                rows.extend(row.map_err(|failure| failure.record(self.rule.span, eval_errors)));
            }
        } else {
            self.valuations(scope, recent, eval_errors, |valuation| {
                rows.insert(self.plain(valuation));
            });
        }
        rows
    }

    pub(super) fn groups(&self, scope: Scope<'_>, eval_errors: &mut Vec<EvalError>) -> Groups {
        let mut groups = Groups::default();
        let aggregates = || self.rule.head.aggregates();
        self.valuations(scope, None, eval_errors, |valuation| {
            let empty = || aggregates().map(|_| Tuples::default()).collect();
            let group = groups.entry(self.plain(valuation)).or_insert_with(empty);
            for (aggregate, tuples) in aggregates().zip(group) {
                tuples.insert(aggregate.over.iter().filter_map(|&var| valuation[var]).collect());
            }
        });
        groups
    }

    pub(super) fn functions(&self) -> impl Iterator<Item = Function> {
        self.rule.head.aggregates().map(|aggregate| aggregate.function)
    }

    /// The row of one group.
    pub(super) fn aggregate(&self, plain: &Tuple, group: &[Tuples]) -> Result<Tuple, Failure> {
        let results = self.functions().zip(group).map(|(function, tuples)| fold(function, tuples));
        Ok(self.row(plain, &results.collect::<Result<Tuple, _>>()?))
    }

    /// Puts the aggregates' results among the plain terms.
    pub(super) fn row(&self, plain: &[Value], results: &[Value]) -> Tuple {
        let mut row = Tuple::from_slice(plain);
        let args = self.rule.head.args.iter();
        let columns = args.positions(|arg| matches!(arg, HeadTerm::Aggregate(_)));
        for (column, &result) in columns.zip(results) {
            row.insert(column, result);
        }
        row
    }

    pub(super) fn plain(&self, valuation: &Valuation) -> Tuple {
        self.terms.iter().filter_map(|&term| value_of(term, valuation)).collect()
    }

    /// Visits the valuations in which everything is defined, and records the others.
    fn valuations(
        &self,
        scope: Scope<'_>,
        recent: Option<(&Plan, usize)>,
        eval_errors: &mut Vec<EvalError>,
        mut visit: impl FnMut(&Valuation),
    ) {
        let (plan, since) = recent.unzip();
        plan.unwrap_or(&self.plan).run(
            scope,
            since.map_or(Outermost::All, Outermost::Since),
            |valuation, failure| {
                match failure {
                    Some(failure) => failure.record(self.rule.span, eval_errors),
                    None => visit(valuation),
                }
                ControlFlow::Continue(())
            },
        );
    }
}

/// The variables that a row of the rule is made from.
pub(super) fn wanted(rule: &Rule) -> Vec<Var> {
    let terms = rule.head.args.iter().filter_map(|arg| match arg {
        HeadTerm::Term(term) => Some(*term),
        HeadTerm::Aggregate(_) => None,
    });
    let plain = terms.chain(addressee(rule)).filter_map(|term| match term {
        Term::Var(var) => Some(var),
        Term::Const(_) | Term::Any => None,
    });
    plain.chain(rule.head.aggregates().flat_map(|aggregate| aggregate.over.clone())).collect()
}

pub(super) fn addressee(rule: &Rule) -> Option<Term> {
    match rule.kind {
        RuleKind::Asynchronous { addressee } => Some(addressee),
        RuleKind::Deductive | RuleKind::Inductive => None,
    }
}

/// The result of one aggregate. `tuples` is not empty.
pub(super) fn fold(function: Function, tuples: &Tuples) -> Result<Value, Failure> {
    let mut values = tuples.iter().map(|tuple| tuple[0]);
    let total = match function {
        Function::Min => return Ok(values.fold(tuples[0][0], Value::min)),
        Function::Max => return Ok(values.fold(tuples[0][0], Value::max)),
        Function::Set => return Ok(Value::set(tuples.iter().map(|tuple| function.operand(tuple)))),
        Function::Count => i64::try_from(tuples.len()).unwrap_or(i64::MAX),
        Function::Sum => values.try_fold(0, |total, value| {
            Ok(total + i64::from(value.as_int().ok_or(Failure::Summand(value))?))
        })?,
    };
    i32::try_from(total).map(Value::Int).map_err(|_| Failure::Total(total))
}
