//! Stability of an SZ window: no fact may rest on a cycle of messages alone.
//!
//! The trace is the candidate model. Its reduct reads negation from the trace, and the least
//! fixpoint of the reduct over the whole window must reach every fact.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::Replay;
use super::delivery::Channels;
use super::violation::{Checked, ViolationKind};
use crate::data::{Fact, NodeId, Time};
use crate::model::Transition;
use crate::model::trace::{Message, StepId, Trace};
use crate::program::OFTEN;

/// What is supported so far at one step.
#[derive(Clone, Default)]
struct Supported {
    /// The supported facts that are remembered or received.
    input: BTreeSet<Fact>,
    /// A fact of the step that has no support yet.
    lacking: Option<Fact>,
}

impl Replay<'_> {
    /// The facts and messages of `trace` must already be known to follow from its receipts.
    pub(super) fn check_support(self, channels: &Channels<'_>) -> Checked {
        let trace = self.trace;
        let mut supported = trace.per_step(Supported::default());
        let mut pending: BTreeSet<_> = trace.steps().map(|(at, _)| at).collect();
        let mut ample_sends = AmpleSends::default();
        let program = self.interpreter.program();
        // A notice needs no cause but the crash.
        let notices = trace
            .node_traces
            .iter_enumerated()
            .flat_map(|(node, it)| it.notices.iter().map(move |at| (node, *at)));
        for (node, at) in notices {
            let is_notice = |fact: &&Fact| {
                program.marks(fact.relation).detector && fact.args[0] == trace.name(node)
            };
            for (to, fact) in trace[at]
                .received
                .iter()
                .filter(is_notice)
                .flat_map(|fact| self.with_echoes(at, fact.clone(), channels))
            {
                supported[to.node][to.time].input.insert(fact);
            }
        }
        while let Some(at) = pending.pop_first() {
            let here = &mut supported[at.node][at.time];
            self.cancel.check()?;
            let transition =
                self.interpreter.step_of_reduct(at, &trace[at].facts, &here.input, self.cancel)?;
            here.lacking = lacking(trace, at, &transition);
            let ample = ample_receipts(trace, at, &transition, channels, &mut ample_sends);
            let received = delivered(trace, at, transition.sent).chain(ample);
            let received = received.flat_map(|(to, fact)| self.with_echoes(to, fact, channels));
            let remembered =
                transition.memory.into_iter().filter_map(|fact| Some((trace.after(at)?, fact)));
            let remembered = remembered.filter(|(next, fact)| {
                program.marks(fact.relation).durable || !trace[*next].is_restarted()
            });
            for (to, fact) in remembered.chain(received) {
                if supported[to.node][to.time].input.insert(fact) {
                    pending.insert(to);
                }
            }
        }
        let lacking = trace
            .steps()
            .filter_map(|(at, _)| Some((at, supported[at.node][at.time].lacking.take()?)));
        let violation =
            lacking.min().map(|(at, fact)| ViolationKind::Unsupported(fact).at(trace, at));
        violation.map_or(Ok(()), Err)
    }

    /// A receipt, and the repeats and replays that it supports.
    fn with_echoes(self, at: StepId, fact: Fact, channels: &Channels<'_>) -> Vec<(StepId, Fact)> {
        let (marks, steps) = (
            self.interpreter.program().marks(fact.relation),
            &self.trace.node_traces[at.node].steps,
        );
        let mut times = vec![at.time];
        if marks.duplicating {
            let later = steps.iter_enumerated().skip(at.time.index() + 1);
            times.extend(
                later.filter(|(_, step)| step.received.contains(&fact)).map(|(time, _)| time),
            );
        }
        if marks.logged {
            // A replay that arrives in the past is logged there too.
            let replays = channels.replays_of(at.node, &fact, at.time);
            let earliest = replays.first().map_or(at.time, |first| at.time.min(*first));
            times.extend(channels.replays_of(at.node, &fact, earliest));
        }
        times.into_iter().map(|time| (StepId { time, ..at }, fact.clone())).collect()
    }
}

/// A fact of the step that `supported` lacks; a received one if there is one, as that is the cause.
fn lacking(trace: &Trace, at: StepId, supported: &Transition) -> Option<Fact> {
    let mut facts = trace[at].received.iter().chain(trace[at].shown());
    facts.find(|fact| supported.facts.binary_search(fact).is_err()).cloned()
}

/// The steps at which each node has a supported send on each ample channel.
type AmpleSends = FxHashMap<(NodeId, NodeId, Fact), BTreeSet<Time>>;

/// The receipts on ample channels that this step's sends come to support. In a lasso any send in a
/// loop does, and in a loose window those of a node that sends often.
fn ample_receipts(
    trace: &Trace,
    at: StepId,
    transition: &Transition,
    channels: &Channels<'_>,
    ample_sends: &mut AmpleSends,
) -> Vec<(StepId, Fact)> {
    let mut receipts = Vec::new();
    for sent in transition.sent.iter().filter(|sent| channels.is_ample(sent.to, &sent.fact)) {
        let times = ample_sends.entry((at.node, sent.to, sent.fact.clone())).or_default();
        let is_new = times.insert(at.time);
        if is_new && if trace.is_lasso() { trace.in_loop(at) } else { times.len() == OFTEN } {
            let steps = trace.node_traces[sent.to].steps.iter_enumerated();
            let steps = steps.filter(|(_, step)| step.received.binary_search(&sent.fact).is_ok());
            receipts
                .extend(steps.map(|(time, _)| (StepId { node: sent.to, time }, sent.fact.clone())));
        }
    }
    receipts
}

/// The steps at which the `messages` of a step arrive.
fn delivered(
    trace: &Trace,
    at: StepId,
    messages: Vec<Message>,
) -> impl Iterator<Item = (StepId, Fact)> {
    let sent = &trace[at].sent;
    messages.into_iter().filter_map(|message| {
        let position =
            sent.binary_search_by(|other| other.channel().cmp(&message.channel())).ok()?;
        Some((sent[position].arrival()?, message.fact))
    })
}
