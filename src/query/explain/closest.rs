//! Which node comes closest to a fact that none has.

use std::cmp::Reverse;

use itertools::Itertools;

use super::{Explainer, Goal, Obstacle, Stretch};
use crate::data::{Pattern, Time};
use crate::model::interpreter::{Attempt, Blocker, input_allows};
use crate::model::trace::StepId;
use crate::program::RuleKind;

/// How many nodes are compared, and through how many absent facts. More takes longer on large networks.
const MOST_NODES: usize = 32;
const DEPTH: usize = 3;

/// How far the derivations of a blocking fact are counted.
const MOST_WAYS: usize = 1000;

impl Explainer<'_> {
    /// Of some `steps`, at which nothing matches and of which there is one at least, the first whose node has
    /// got furthest by then.
    pub(crate) fn closest(&mut self, pattern: &Pattern, steps: &[StepId]) -> StepId {
        let Self { program, trace, .. } = *self;
        let is_able = |at: &StepId| {
            program.rules().iter().filter(|rule| !rule.is_persistence()).any(|rule| {
                match rule.kind {
                    RuleKind::Asynchronous { .. } => rule.head.relation == pattern.relation,
                    RuleKind::Deductive | RuleKind::Inductive => {
                        input_allows(program, at.node, rule, pattern, trace.name(at.node))
                    }
                }
            })
        };
        let is_sent_to = |at: &StepId| {
            trace.messages().any(|(_, it)| it.to == at.node && pattern.matches(&it.fact))
        };
        let able = steps.iter().copied().filter(is_able).collect_vec();
        if let Some(only) = steps
            .iter()
            .find(|at| steps.len() == 1 || is_sent_to(at))
            .or(able.iter().exactly_one().ok())
        {
            return *only;
        }
        let mut progress = |at: &StepId| {
            self.progress(
                pattern,
                Stretch { node: at.node, first: Time::new(0), last: at.time },
                DEPTH,
            )
        };
        able.into_iter().take(MOST_NODES).min_by_key(|at| Reverse(progress(at))).unwrap_or(steps[0])
    }

    /// For the rule that gets furthest: whether a run could remove what stops it, how many literals hold
    /// before that, and then the same for the fact that it lacks. A fact that is sent is closer than any.
    fn progress(&mut self, pattern: &Pattern, steps: Stretch, depth: usize) -> Vec<(bool, usize)> {
        if depth == 0 || self.is_spent() {
            return Vec::new();
        }
        let absence = self.absence(pattern, steps);
        if !absence.sent.is_empty() {
            return vec![(true, usize::MAX)];
        }
        let each = absence.obstacles.iter().map(|Obstacle { blocked, causes, .. }| {
            let could_change = match &blocked.blocker {
                Blocker::Missing(pattern) => self.program.signature(pattern.relation).derived,
                Blocker::Present(fact) => self.program.signature(fact.relation).derived,
                Blocker::False { from, .. } => {
                    from.iter().any(|it| self.program.signature(it.relation).derived)
                }
                _ => true,
            };
            let further = match &causes[..] {
                [Goal::Absent(pattern, steps)] if could_change => {
                    self.progress(pattern, *steps, depth - 1)
                }
                [Goal::Holds(fact, at)] if could_change => self.hold_on(fact.into(), *at),
                _ => Vec::new(),
            };
            let is_hopeless = !could_change || further.first().is_some_and(|(could, _)| !could);
            [vec![(!is_hopeless, blocked.passed)], further].concat()
        });
        each.max().unwrap_or_default()
    }

    /// A blocking fact is the nearer to going, the fewer ways there are to derive it.
    fn hold_on(&self, blocker: Pattern, at: StepId) -> Vec<(bool, usize)> {
        let (situation, name) = (self.situation(at), self.trace.name(at.node));
        let rules = self.program.rules().iter().filter(|rule| rule.kind == RuleKind::Deductive);
        let ways = rules.map(|rule| match situation.attempt(rule, &blocker, name, MOST_WAYS) {
            Attempt::Fires(ways) => ways.len(),
            Attempt::Blocked(_) | Attempt::Unfit => 0,
        });
        vec![(true, MOST_WAYS.saturating_sub(ways.sum()))]
    }
}
