//! The facts at one step of a trace, with the input that a trace does not list.

use super::facts_of;
use super::matching::Matcher;
use crate::data::{Fact, Pattern, Relation, Value};
use crate::model::trace::{StepId, Trace};
use crate::program::{Program, Rule};

/// One step of a trace whose nodes are the program's.
#[derive(Clone, Copy)]
pub(crate) struct Situation<'a> {
    pub(crate) program: &'a Program,
    pub(crate) trace: &'a Trace,
    pub(crate) at: StepId,
}

impl<'a> Situation<'a> {
    /// The facts that hold here and match `pattern`.
    pub(crate) fn matching(self, pattern: &Pattern) -> impl Iterator<Item = &'a Fact> {
        let timed = (!self.program.signature(pattern.relation).derived).then(|| self.timed());
        let facts = self.candidates(pattern).iter().chain(timed.into_iter().flatten());
        facts.filter(|fact| pattern.matches(fact))
    }

    pub(crate) fn holds(self, pattern: &Pattern) -> bool {
        self.matching(pattern).next().is_some()
    }

    /// Up to `most` valuations that satisfy the rule's body here, in the order of its variables.
    pub(crate) fn valuations(self, rule: &'a Rule, most: usize) -> Vec<Vec<Option<Value>>> {
        let open = rule.body.variables.iter().map(|_| None).collect();
        let matches = Matcher::run(self, rule, open, most, &mut 0).unwrap_or_default();
        matches.into_iter().map(|found| found.valuation.raw).collect()
    }

    /// The facts that are given at this step alone, with `Start()` after a restart.
    pub(crate) fn timed(self) -> impl Iterator<Item = &'a Fact> {
        let steps = &self.trace.node_traces[self.at.node].steps;
        let start = steps
            .get(self.at.time)
            .map_or(&[][..], |step| facts_of(&step.facts, Relation::start()));
        self.program.nodes()[self.at.node].timed_at(self.at.time.index()).chain(start)
    }

    /// The listed facts that agree with `pattern` up to its first `_`.
    pub(super) fn candidates(self, pattern: &Pattern) -> &'a [Fact] {
        let listed = match self.program.signature(pattern.relation).derived {
            true => &self.trace[self.at].facts,
            false => &self.program.nodes()[self.at.node].facts,
        };
        let key: Vec<_> = pattern.args.iter().map_while(|arg| *arg).collect();
        let order = |fact: &Fact| fact.args.iter().take(key.len()).cmp(&key);
        let facts = facts_of(listed, pattern.relation);
        let rest = &facts[facts.partition_point(|fact| order(fact).is_lt())..];
        &rest[..rest.partition_point(|fact| order(fact).is_eq())]
    }
}
