//! What each rule derives at a step whose facts are known.

use super::Interpreter;
use super::choice::is_listed;
use super::join::{Meter, Scope};
use super::rule::{Planned, STRATIFIED, addressee};
use super::table::Tuples;
use crate::data::{Fact, NodeId, Time, Value};
use crate::program::Rule;

/// One rule at one step.
#[derive(Debug)]
pub(crate) struct Firing<'a> {
    pub(crate) rule: &'a Rule,
    rows: Tuples,
    /// The rows that it would have if the step's facts did not count under `not`.
    unhindered: Tuples,
}

impl Firing<'_> {
    pub(crate) fn fires(&self) -> bool {
        !self.rows.is_empty()
    }

    /// Whether a negated atom keeps the rule from deriving something.
    pub(crate) fn is_hindered(&self) -> bool {
        self.unhindered.iter().any(|row| !self.rows.contains(row))
    }

    /// Whether the rule derives `fact`, or with `to`, sends it there.
    pub(crate) fn derives(&self, fact: &Fact, to: Option<Value>) -> bool {
        self.has(&self.rows, fact, to)
    }

    /// The least fact, with its addressee, that the rule derives here and not in the `other` firing.
    pub(crate) fn beyond(&self, other: &Self) -> Option<(Fact, Option<Value>)> {
        let mut args = self.rows.difference(&other.rows).min()?.clone();
        let to = addressee(self.rule).and_then(|_| args.pop());
        Some((Fact { relation: self.rule.head.relation, args }, to))
    }

    /// Whether it would, were it not for a negated atom.
    pub(crate) fn withholds(&self, fact: &Fact, to: Option<Value>) -> bool {
        !self.derives(fact, to) && self.has(&self.unhindered, fact, to)
    }

    fn has(&self, rows: &Tuples, fact: &Fact, to: Option<Value>) -> bool {
        let mut row = fact.args.clone();
        row.extend(to);
        let sends = addressee(self.rule).is_some();
        self.rule.head.relation == fact.relation && sends == to.is_some() && rows.contains(&row)
    }
}

impl Interpreter {
    /// The rules in the order of evaluation: stratum by stratum, inductive, asynchronous.
    pub(crate) fn rules_in_order(&self) -> impl Iterator<Item = &Rule> {
        self.planned().map(|planned| &planned.rule)
    }

    /// Each of [`Self::rules_in_order`] at the step that has these `facts`.
    pub(crate) fn firings(&self, node: NodeId, time: Time, facts: &[Fact]) -> Vec<Firing<'_>> {
        let (held, nothing) = (self.load(node, time, facts), self.layout.database());
        let meter = Meter::default();
        let scope = Scope::new(&self.given[node], &held, &meter);
        let all_rows =
            |planned: &Planned, scope| planned.rows(scope, STRATIFIED, None, &mut Vec::new());
        // A choice rule derives only what was chosen.
        let all_rows = |planned: &Planned, scope| {
            let mut rows = all_rows(planned, scope);
            rows.retain(|row| {
                planned.rule.choice.is_none() || is_listed(facts, &planned.rule, row)
            });
            rows
        };
        let firing = |planned| Firing {
            rows: all_rows(planned, scope),
            unhindered: match planned.rule.body.negative.is_empty() {
                true => Tuples::default(),
                false => all_rows(planned, Scope { negative: &nothing, ..scope }),
            },
            rule: &planned.rule,
        };
        self.planned().map(firing).collect()
    }

    fn planned(&self) -> impl Iterator<Item = &Planned> {
        self.strata.iter().flatten().chain(&self.inductive).chain(&self.asynchronous)
    }
}
