//! Stability of an SZ window: no fact may rest on a cycle of messages alone.
//!
//! The trace is the candidate model. Its reduct reads negation from the trace, and the least
//! fixpoint of the reduct over the whole window must reach every fact.

use std::collections::BTreeSet;

use itertools::izip;
use rustc_hash::FxHashMap;

use super::delivery::Channels;
use super::eval_error::Failure;
use super::join::Scope;
use super::replay::Checked;
use super::rule::{Groups, Planned, fold};
use super::step::Reading;
use super::table::{Database, Given, Tuples};
use super::{Interpreter, Transition, ViolationKind};
use crate::data::{Fact, NodeId, PerNode, PerStep, Time, Tuple, Value};
use crate::model::trace::{Arrival, StepId, Trace};
use crate::program::{Function, OFTEN};

/// The reduct of the rules by the facts that the trace has at one step.
struct Reduct(Database);

impl Reading for Reduct {
    fn model(&self) -> Option<&Database> {
        Some(&self.0)
    }

    fn aggregate(
        &self,
        rule: &Planned,
        given: &Given,
        groups: Groups,
    ) -> Vec<Result<Tuple, Failure>> {
        let in_model = rule.groups(Scope::new(given, &self.0), &mut Vec::new());
        let complete = in_model.iter().filter(|&(plain, all)| {
            groups.get(plain).is_some_and(|supported| {
                izip!(rule.functions(), supported, all).all(|(f, part, all)| suffices(f, part, all))
            })
        });
        complete.map(|(plain, all)| rule.aggregate(plain, all)).collect()
    }
}

/// Whether `part`, which is not empty, has the tuples that the result over `all` depends on.
fn suffices(function: Function, part: &Tuples, all: &Tuples) -> bool {
    match function {
        Function::Count => part.len() == all.len(),
        Function::Sum => all.iter().all(|tuple| tuple[0] == Value::Int(0) || part.contains(tuple)),
        Function::Min | Function::Max => fold(function, part).ok() == fold(function, all).ok(),
    }
}

/// What is supported so far at one step.
#[derive(Default)]
struct Supported {
    /// Remembered or received.
    input: BTreeSet<Fact>,
    /// A fact of the step that is not.
    lacking: Option<Fact>,
}

impl Interpreter {
    /// The facts and messages of `trace` must already be known to follow from its receipts.
    pub(super) fn check_support(&self, trace: &Trace, channels: &Channels<'_>) -> Checked {
        let node_traces = trace.node_traces.iter();
        let mut supported: PerNode<PerStep<Supported>> = node_traces
            .map(|node_trace| node_trace.steps.iter().map(|_| Supported::default()).collect())
            .collect();
        let mut pending: BTreeSet<_> = trace.steps().map(|(at, _)| at).collect();
        let mut lenders = Lenders::default();
        while let Some(at) = pending.pop_first() {
            let here = &mut supported[at.node][at.time];
            let reduct = Reduct(self.load(at.node, at.time, &trace[at].facts));
            let held = self.load(at.node, at.time, &here.input);
            let transition = self.step_under(&reduct, at.node, held);
            here.lacking = lacking(trace, at, &transition);
            let lent = lent(trace, at, &transition, channels, &mut lenders);
            for (to, fact) in consequences(trace, at, transition).chain(lent) {
                if supported[to.node][to.time].input.insert(fact) {
                    pending.insert(to);
                }
            }
        }
        let lacking = trace
            .steps()
            .filter_map(|(at, _)| Some((at, supported[at.node][at.time].lacking.take()?)));
        lacking
            .min()
            .map_or(Ok(()), |(at, fact)| Err(ViolationKind::Unsupported(fact).at(trace, at)))
    }
}

/// A fact of the step that `supported` lacks; a received one if there is one, as that is the cause.
fn lacking(trace: &Trace, at: StepId, supported: &Transition) -> Option<Fact> {
    let mut facts = trace[at].received.iter().chain(&trace[at].facts);
    facts.find(|fact| supported.facts.binary_search(fact).is_err()).cloned()
}

/// The steps at which each node has a supported send on each ample channel.
type Lenders = FxHashMap<(NodeId, NodeId, Fact), BTreeSet<Time>>;

/// The receipts on ample channels that this step's sends come to support. In a lasso any send in a
/// loop does, and in a loose window those of a node that sends often.
fn lent(
    trace: &Trace,
    at: StepId,
    transition: &Transition,
    channels: &Channels<'_>,
    lenders: &mut Lenders,
) -> Vec<(StepId, Fact)> {
    let mut receipts = Vec::new();
    for sent in transition.sent.iter().filter(|sent| channels.is_ample(sent.to, &sent.fact)) {
        let times = lenders.entry((at.node, sent.to, sent.fact.clone())).or_default();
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

/// The facts that a step hands to other steps of the trace, through memory or messages.
fn consequences(
    trace: &Trace,
    at: StepId,
    transition: Transition,
) -> impl Iterator<Item = (StepId, Fact)> {
    let next = trace.after(at);
    let remembered = transition.memory.into_iter().filter_map(move |fact| Some((next?, fact)));
    let sent = &trace[at].sent;
    let delivered = transition.sent.into_iter().filter_map(|message| {
        let position =
            sent.binary_search_by(|other| other.channel().cmp(&message.channel())).ok()?;
        let Arrival::At(time) = sent[position].arrives else { return None };
        Some((StepId { node: message.to, time }, message.fact))
    });
    remembered.chain(delivered)
}
