//! Ground rules whose stable models are the runs that fit a part of a log.
//!
//! The *exact* form has the windows of a given size, and its models are witnesses. The *relaxed*
//! form also sums up all later steps of each node, so if it has no model, no number of steps helps.
//! `docs/verify.md` argues both.

mod channel;
mod excerpt;
mod future;
mod node_trace;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use self::channel::Channel;
pub(crate) use self::excerpt::{Excerpt, Form, InFlight};
use self::node_trace::NodeTrace;
use crate::asp::{Lit, Rules};
use crate::cancel::{CancelToken, Stop};
use crate::data::{Fact, NodeId, Ordered, PerNode};
use crate::model::Network;
use crate::model::trace::{Semantics, StepId};
use crate::program::Feature;

/// The network whose runs are encoded. A prefix cannot tell a fault from a delay, so any number of
/// faults needs no rule.
pub(crate) const NETWORK: Network = Network { lose: usize::MAX, crash: usize::MAX };

pub(crate) struct Encoding {
    /// The steps of each node, from the excerpt's start.
    pub(crate) steps: PerNode<Vec<StepAtoms>>,
    /// Under SZ: a message, a step at which it could arrive, and the literal that says it does.
    pub(crate) arrivals: Vec<(StepId, Fact, StepId, Lit)>,
    /// For an addressee and a fact, whether each message whose arrival is open is sent.
    pub(crate) copies: FxHashMap<(NodeId, Fact), Vec<Lit>>,
    /// Some value is past those that were grounded, so any message may arrive from then on.
    pub(crate) escaped: Lit,
}

/// In the relaxed form the switches are free, so that a search can tell which one cannot be on.
pub(crate) struct StepAtoms {
    pub(crate) at: StepId,
    /// The step is taken, after all that it waits for. Under SZ nothing waits.
    pub(crate) done: Lit,
    /// The switch that makes all of `claims` hold.
    pub(crate) enforced: Lit,
    /// What the log says of the step.
    pub(crate) claims: Vec<Lit>,
    pub(crate) receipts: Vec<Receipt>,
}

pub(crate) struct Receipt {
    pub(crate) fact: Fact,
    pub(crate) received: Lit,
    /// The switch that makes the receipt need a message.
    pub(crate) required: Lit,
}

/// Whether the logs of a program with this feature can be encoded.
fn handles(feature: Feature) -> bool {
    use Feature::*;
    match feature {
        Negation | Aggregates | Arithmetic | GrowingValues | Memory | Messages | TimedInput => true,
        LooseChannels | Assertion => false,
    }
}

impl Encoding {
    pub(crate) fn new(
        rules: &mut Rules,
        excerpt: &Excerpt<'_>,
        cancel: &CancelToken,
    ) -> Result<Self, Stop> {
        assert_eq!(excerpt.program.unhandled(None, handles), None);
        let (circuit, open) = &excerpt.ground(cancel)?;
        let escaped = if excerpt.form == Form::Relaxed { rules.atom() } else { Lit::FALSE };
        let node_trace =
            |node| NodeTrace::new(rules, excerpt, (circuit, open), node, escaped, cancel);
        let mut node_traces: PerNode<_> = circuit.nodes.indices().map(node_trace).try_collect()?;
        let futures: PerNode<_> = node_traces
            .iter()
            .map(|node_trace| future::summarize(rules, excerpt, node_trace, escaped))
            .collect();
        let (mut arrivals, mut copies) = (Vec::new(), FxHashMap::default());
        for node in circuit.nodes.indices() {
            for slot in 0..node_traces[node].inbox.len() {
                cancel.check()?;
                let channel =
                    Channel::new(rules, excerpt, &node_traces, &futures, (node, slot), escaped);
                let left = match excerpt.semantics {
                    Semantics::Causal => channel.deliver_causally(rules, &mut node_traces),
                    Semantics::Sz => channel.deliver_under_sz(rules, &node_traces, &mut arrivals),
                };
                let sent = channel.copies.iter().map(|(_, sent)| *sent).collect();
                copies.insert((node, channel.fact.clone()), sent);
                if let Some(future) = &futures[node] {
                    rules.rule(future.receives[slot], [left]);
                    rules.rule(future.receives[slot], [channel.sent_later]);
                }
            }
        }
        let steps = node_traces
            .into_iter()
            .map(|node_trace| node_trace.finish(rules, excerpt.form))
            .collect();
        Ok(Self { steps, arrivals, copies, escaped })
    }

    /// What `node` receives at each of its steps in a model.
    pub(crate) fn receipts(&self, node: NodeId, holds: impl Fn(Lit) -> bool) -> Vec<Vec<Fact>> {
        let received = |step: &StepAtoms| {
            let receipts = step.receipts.iter().filter(|receipt| holds(receipt.received));
            receipts.map(|receipt| receipt.fact.clone()).ordered().collect()
        };
        self.steps[node].iter().map(received).collect()
    }
}
