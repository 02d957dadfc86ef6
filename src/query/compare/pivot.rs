//! The message that sets two traces apart, and the rules that fire otherwise because it arrives.

use std::cmp::Reverse;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{Cause, Divergence};
use crate::cancel::{CancelToken, Stop};
use crate::data::{Fact, NodeId, Order, Pattern};
use crate::model::interpreter::{Attempt, Blocked, Interpreter, Situation};
use crate::model::trace::{Semantics, StepId, Trace};
use crate::model::{StepInput, Stepper};
use crate::program::{Program, Rule, RuleId, RuleKind};
use crate::syntax::Span;

/// So many receipts are tried, each for so many steps of its node. More finds the telling one among more,
/// and delays the report.
const MOST_RECEIPTS: usize = 32;
const MOST_STEPS: usize = 8;

/// The most rules that are listed.
const MOST_RULES: usize = 4;

#[derive(Clone, Debug)]
pub(crate) struct Pivot {
    /// Which of the two traces receives `fact` at `at`.
    pub(crate) side: usize,
    pub(crate) at: StepId,
    pub(crate) fact: Fact,
    /// The step that sends it, with its rule.
    pub(crate) sender: Option<(StepId, Option<RuleId>)>,
    pub(crate) is_into_past: bool,
    /// In the order in which they are evaluated.
    pub(crate) reached: Vec<Reached>,
    /// If it reaches none, the rules that read it, each with what stops it at that step.
    pub(crate) stalled: Vec<(Span, Blocked)>,
}

/// With the receipt, the rule gives `fact` to the node `to`, and without it does not; or the other way round.
#[derive(Clone, Debug)]
pub(crate) struct Reached {
    pub(crate) rule: RuleId,
    pub(crate) at: StepId,
    pub(crate) fact: Fact,
    pub(crate) to: NodeId,
    pub(crate) is_given: bool,
}

impl Pivot {
    /// Of the messages into the past, or else of the receipts that only one trace has, the first that reaches
    /// the rule of the `cause`, or else the first that reaches any.
    pub(in crate::query) fn find(
        program: &Program,
        traces: [&Trace; 2],
        cause: Option<&Cause>,
        cancel: &CancelToken,
    ) -> Option<Self> {
        let facts = traces.iter().flat_map(|it| it.steps()).flat_map(|(_, step)| &step.facts);
        let interpreter = Interpreter::new(
            program,
            program.max_int_beyond(facts, traces[0].horizon().max(traces[1].horizon())),
        );
        let decisive = cause.and_then(|cause| match &cause.divergence {
            Divergence::Unmatched(firing) => Some(firing.rule),
            Divergence::Lapses(_) | Divergence::Crashes => None,
        });
        let followed = candidates(traces).into_iter().map_while(|mut pivot| {
            pivot.follow(&interpreter, traces[pivot.side], cancel).ok()?;
            Some(pivot)
        });
        let is_decisive = |it: &Reached| Some(it.rule) == decisive;
        let is_telling = |it: &Reached| !program.rules()[it.rule].is_persistence();
        let rank = |it: &Self| {
            Reverse((
                it.reached.iter().any(is_decisive),
                it.reached.iter().any(is_telling),
                !it.reached.is_empty(),
            ))
        };
        let mut pivot = followed.min_by_key(rank)?;
        if pivot.reached.iter().any(is_telling) {
            pivot.reached.retain(is_telling);
        }
        while pivot.reached.len() > MOST_RULES {
            pivot.reached.remove(pivot.reached.iter().rposition(|it| !is_decisive(it))?);
        }
        if pivot.reached.is_empty() {
            pivot.stalled = pivot.stalled_readers(program, traces[pivot.side]);
        }
        Some(pivot)
    }

    fn stalled_readers(&self, program: &Program, trace: &Trace) -> Vec<(Span, Blocked)> {
        let situation = Situation { program, trace, at: self.at };
        let reads =
            |rule: &&Rule| rule.body.positive.iter().any(|it| it.relation == self.fact.relation);
        let stalled = program.rules().iter().filter(reads).filter_map(|rule| {
            let head =
                Pattern { relation: rule.head.relation, args: vec![None; rule.head.args.len()] };
            let attempts =
                program.nodes().iter().map(|node| situation.attempt(rule, &head, node.value(), 1));
            let blocked = attempts.filter_map(|attempt| match attempt {
                Attempt::Blocked(blocked) => Some(Some(blocked)),
                Attempt::Fires(_) => Some(None),
                Attempt::Unfit => None,
            });
            let blocked = blocked.collect::<Option<Vec<_>>>()?;
            Some((rule.span, blocked.into_iter().max_by_key(|it| it.passed)?))
        });
        stalled.take(MOST_RULES).collect()
    }

    /// Runs the node on without the receipt, until that makes no difference any more.
    fn follow(
        &mut self,
        interpreter: &Interpreter,
        trace: &Trace,
        cancel: &CancelToken,
    ) -> Result<(), Stop> {
        let (program, node) = (interpreter.program(), self.at.node);
        if let Some((from, rule)) = &mut self.sender {
            let situation = Situation { program, trace, at: *from };
            let sends = |rule: &Rule| {
                matches!(rule.kind, RuleKind::Asynchronous { .. })
                    && matches!(
                        situation.attempt(rule, &(&self.fact).into(), trace.name(node), 1),
                        Attempt::Fires(_)
                    )
            };
            *rule = program.rules().position(sends);
        }
        let steps = &trace.node_traces[node].steps;
        let mut memory = Vec::new();
        for (time, step) in steps.iter_enumerated().take(self.at.time.index() + MOST_STEPS) {
            let received = step
                .received
                .iter()
                .filter(|it| time != self.at.time || **it != self.fact)
                .cloned()
                .collect_vec();
            let next = interpreter.try_step(
                node,
                time,
                &memory,
                StepInput { received: &received, ..step.input() },
                cancel,
            )?;
            memory = next.memory;
            if time < self.at.time {
                continue;
            }
            if next.facts == step.facts {
                break;
            }
            let [with, without] =
                [&step.facts, &next.facts].map(|facts| interpreter.firings(node, time, facts));
            for (with, without) in with.iter().zip(&without) {
                let changed = [(with, without, true), (without, with, false)].into_iter().find_map(
                    |(has, lacks, is_given)| {
                        let (fact, to) = has.beyond(lacks)?;
                        let to = to.map_or(Some(node), |name| program.node_id(name))?;
                        let is_same = |it: &Rule| {
                            it.span == has.rule.span && it.head.relation == has.rule.head.relation
                        };
                        Some(Reached {
                            rule: program.rules().position(is_same)?,
                            at: StepId { node, time },
                            fact,
                            to,
                            is_given,
                        })
                    },
                );
                let is_new = |it: &Reached| {
                    self.reached.iter().all(|other| other.rule != it.rule)
                        && !it.fact.relation.is_hidden()
                };
                self.reached.extend(changed.filter(is_new));
            }
        }
        Ok(())
    }
}

fn candidates(traces: [&Trace; 2]) -> Vec<Pivot> {
    let mut all = Vec::new();
    for (side, trace) in traces.into_iter().enumerate().rev() {
        let past: FxHashSet<_> =
            trace.messages_into_past().map(|it| (it.from, it.to, it.fact)).collect();
        let senders =
            trace.deliveries().map(|(from, to, fact)| ((to, fact), from)).into_group_map();
        for (position, at) in trace.linearise().into_iter().enumerate() {
            let other = traces[1 - side].node_traces[at.node].steps.get(at.time);
            for fact in &trace[at].received {
                let from = senders.get(&(at, fact)).and_then(|all| {
                    all.iter().copied().min_by_key(|from| past.contains(&(*from, at, fact)))
                });
                let is_borrowed =
                    from.is_none() && trace.semantics == Semantics::Sz && trace.is_lasso();
                let is_into_past =
                    is_borrowed || from.is_some_and(|from| past.contains(&(from, at, fact)));
                if is_into_past || other.is_some_and(|step| !step.received.contains(fact)) {
                    let pivot = Pivot {
                        side,
                        at,
                        fact: fact.clone(),
                        sender: from.map(|from| (from, None)),
                        is_into_past,
                        reached: Vec::new(),
                        stalled: Vec::new(),
                    };
                    all.push(((!is_into_past, is_borrowed, position), pivot));
                }
            }
        }
    }
    all.order_by_key(|(rank, _)| *rank);
    let has_past = all.first().is_some_and(|(_, it)| it.is_into_past);
    all.into_iter()
        .map(|(_, it)| it)
        .filter(|it| it.is_into_past == has_past)
        .take(MOST_RECEIPTS)
        .collect()
}
