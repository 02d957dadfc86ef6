//! Why nothing matches a pattern: the messages that came at another time or never, and for each
//! rule that could give it, the literal that blocks it.

use std::cmp::Reverse;

use itertools::{Itertools, iproduct};

use super::{Explainer, Goal, Stretch, before};
use crate::data::{NodeId, Order, Pattern, Relation, Time};
use crate::model::interpreter::{Attempt, Blocked, Blocker, Situation, input_allows};
use crate::model::trace::{Message, StepId};
use crate::program::{Program, RuleId, RuleKind, reachable};

/// A rule may fail in another way at each step of each node. Only the nearest misses are kept.
const MOST_MISSES: usize = 3;

/// If all lists are empty, no rule has a head that fits, and the fact is not given.
#[derive(Clone, Debug, Default)]
pub(crate) struct Absence {
    /// The matching messages to the node, each with the step that sends it.
    pub(crate) sent: Vec<(StepId, Message)>,
    pub(crate) obstacles: Vec<Obstacle>,
    /// The inductive rules that have nothing to keep, or no step before to read.
    pub(crate) idle: Vec<RuleId>,
    /// The asynchronous rules that might have sent it from a node that crashes.
    pub(crate) silenced: Vec<(RuleId, NodeId)>,
}

/// One rule fails in one way at each of these steps.
#[derive(Clone, Debug)]
pub(crate) struct Obstacle {
    pub(crate) rule: RuleId,
    pub(crate) steps: Stretch,
    pub(crate) blocked: Blocked,
    /// The facts, or their absence, that make the literal fail.
    pub(crate) causes: Vec<Goal>,
}

impl Explainer<'_> {
    /// The goal for an absence. A fact that could have been kept is missing because it was missing
    /// before, so its goal reaches back to where it last held.
    pub(super) fn absent(&mut self, pattern: Pattern, mut steps: Stretch) -> Goal {
        let carried = self.carried.entry(pattern.relation);
        if *carried.or_insert_with(|| is_carried(self.program, pattern.relation)) {
            steps.first = self.gap_start(&pattern, StepId { node: steps.node, time: steps.first });
        }
        Goal::Absent(pattern, steps)
    }

    /// The step after the last before `from` at which something matches, or else step 0.
    fn gap_start(&mut self, pattern: &Pattern, from: StepId) -> Time {
        let mut start = from;
        while let Some(earlier) = before(start).filter(|&at| !self.situation(at).holds(pattern)) {
            self.prover.effort.attempts += 1;
            if let Some(&since) = self.absent_since.get(&(pattern.clone(), earlier)) {
                start.time = since;
                break;
            }
            start = earlier;
        }
        self.absent_since.insert((pattern.clone(), from), start.time);
        start.time
    }

    pub(super) fn absence(&mut self, pattern: &Pattern, steps: Stretch) -> Absence {
        let Self { program, trace, .. } = *self;
        let sent = trace.messages().filter(|(_, m)| m.to == steps.node && pattern.matches(&m.fact));
        let sent = sent.map(|(at, message)| (at, message.clone())).collect();
        self.prover.effort.attempts +=
            trace.node_traces.iter().map(|node_trace| node_trace.steps.len()).sum::<usize>();
        let mut absence = Absence { sent, ..Absence::default() };
        for (id, rule) in program.rules().iter_enumerated() {
            let first = self.situation(StepId { node: steps.node, time: steps.first });
            if matches!(first.attempt(rule, pattern, trace.name(steps.node), 1), Attempt::Unfit) {
                continue;
            }
            let mut misses = self.misses(id, pattern, steps, &absence.sent);
            if matches!(rule.kind, RuleKind::Asynchronous { .. }) {
                let to = trace.name(steps.node);
                let able = trace.node_traces.indices();
                let able = able.filter(|&node| input_allows(program, node, rule, pattern, to));
                let able = able.collect_vec();
                if !able.is_empty() {
                    misses.retain(|(steps, _)| able.binary_search(&steps.node).is_ok());
                }
                let crashed = able.into_iter().filter(|&n| n != steps.node && trace.crashes(n));
                absence.silenced.extend(crashed.take(MOST_MISSES).map(|node| (id, node)));
            }
            absence
                .idle
                .extend((misses.is_empty() && rule.kind == RuleKind::Inductive).then_some(id));
            for (steps, blocked) in self.nearest(misses, steps) {
                let causes = self.causes(&blocked.blocker, steps);
                absence.obstacles.push(Obstacle { rule: id, steps, blocked, causes });
            }
        }
        absence
    }

    /// How the rule fails at the steps where it could have given the fact.
    fn misses(
        &mut self,
        rule: RuleId,
        pattern: &Pattern,
        Stretch { node, first, last }: Stretch,
        sent: &[(StepId, Message)],
    ) -> Vec<(Stretch, Blocked)> {
        let rule = &self.program.rules()[rule];
        let own = (first.index()..=last.index()).map(|time| StepId { node, time: Time::new(time) });
        let everywhere = self.trace.steps().map(|(at, _)| at);
        let steps = match rule.kind {
            RuleKind::Deductive => own.collect_vec(),
            RuleKind::Inductive => own.filter_map(before).collect(),
            RuleKind::Asynchronous { .. } if sent.is_empty() => everywhere.collect(),
            // What is left to ask is why its senders did not send it again.
            RuleKind::Asynchronous { .. } => {
                let firsts =
                    sent.iter().map(|(at, _)| (at.node, at.time)).into_grouping_map().min();
                everywhere.filter(|at| firsts.get(&at.node).is_some_and(|&t| t < at.time)).collect()
            }
        };
        let Self { program, trace, .. } = *self;
        let misses = steps.into_iter().filter_map(|at| {
            let situation = Situation { program, trace, at };
            let attempt = self.prover.effort.attempt(situation, rule, pattern, trace.name(node), 1);
            let blocked = match attempt {
                Attempt::Blocked(blocked) => blocked,
                Attempt::Fires(_)
                    if rule.kind == RuleKind::Inductive
                        && trace.after(at).is_some_and(|next| trace[next].is_restarted())
                        && !program.marks(pattern.relation).durable =>
                {
                    Blocked { literal: rule.span, blocker: Blocker::Restart, passed: usize::MAX }
                }
                Attempt::Fires(_) if !matches!(rule.kind, RuleKind::Asynchronous { .. }) => {
                    Blocked { literal: rule.span, blocker: Blocker::Undefined, passed: usize::MAX }
                }
                Attempt::Fires(_) | Attempt::Unfit => return None,
            };
            let itself = matches!(&blocked.blocker, Blocker::Missing(other) if other == pattern);
            (!(itself && rule.kind == RuleKind::Inductive)).then_some((Stretch::from(at), blocked))
        });
        let mut runs: Vec<(Stretch, Blocked)> = Vec::new();
        for (next, blocked) in misses {
            match runs.last_mut() {
                Some((run, how))
                    if (run.node, run.last + 1) == (next.node, next.first)
                        && (how.literal, &how.blocker) == (blocked.literal, &blocked.blocker) =>
                {
                    run.last = next.last
                }
                _ => runs.push((next, blocked)),
            }
        }
        runs
    }

    /// A node whose input rules the rule out is of interest only if that is so at every node. The last step
    /// that is `asked` about always is.
    fn nearest(
        &self,
        mut misses: Vec<(Stretch, Blocked)>,
        asked: Stretch,
    ) -> Vec<(Stretch, Blocked)> {
        let hopeless = |(steps, blocked): &(Stretch, Blocked)| {
            let relation = match &blocked.blocker {
                Blocker::Missing(pattern) => pattern.relation,
                Blocker::Present(fact) => fact.relation,
                _ => return false,
            };
            let whole = steps.first == 0
                && steps.last == self.trace.node_traces[steps.node].steps.last_idx();
            whole && !self.program.signature(relation).derived
        };
        if !misses.iter().all(hopeless) {
            misses.retain(|miss| !hopeless(miss));
        }
        misses.order_by_key(|(steps, blocked)| {
            Reverse((
                (steps.node, steps.last) == (asked.node, asked.last),
                blocked.passed,
                steps.last,
            ))
        });
        misses.truncate(MOST_MISSES);
        misses.order_by_key(|(steps, _)| (steps.node, steps.first));
        misses
    }

    fn causes(&mut self, blocker: &Blocker, steps: Stretch) -> Vec<Goal> {
        let holds = |fact| Goal::Holds(fact, StepId { node: steps.node, time: steps.last });
        match blocker.clone() {
            Blocker::Missing(pattern) => vec![self.absent(pattern, steps)],
            Blocker::Present(fact) => vec![holds(fact)],
            Blocker::False { from, .. } | Blocker::Aggregate { from, .. } => {
                from.into_iter().map(holds).collect()
            }
            Blocker::Undefined | Blocker::NotChosen | Blocker::Restart => Vec::new(),
        }
    }
}

/// Whether local rules, one of them inductive, lead from the relation back to itself.
pub(crate) fn is_carried(program: &Program, relation: Relation) -> bool {
    // A vertex is a relation, and whether the way to it has passed an inductive rule.
    let local =
        program.rules().iter().filter(|rule| !matches!(rule.kind, RuleKind::Asynchronous { .. }));
    let edges = local.flat_map(|rule| {
        iproduct!(&rule.body.positive, [false, true]).map(|(atom, earlier)| {
            (
                (rule.head.relation, earlier),
                (atom.relation, earlier || rule.kind == RuleKind::Inductive),
            )
        })
    });
    reachable(vec![(relation, false)], edges.collect()).contains(&(relation, true))
}
