//! Pairs receipts with messages, in an order in which the steps could run.
//!
//! A step is *served* once each of its receipts has taken a copy that a served step has sent.
//! Only its addressee takes from a channel, so a step that can run loses nothing by running at once.
//! The steps that get served are therefore the same in any order, and no causal run serves more.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::data::{Fact, NodeId, PerNode, Time};
use crate::encode::observed::InFlight;
use crate::log::Log;
use crate::model::Buffers;
use crate::model::trace::{Arrival, Sent, StepId, Trace};

#[derive(Clone, Debug)]
pub(super) struct Delivery {
    /// The first step of each node that is not served.
    next: PerNode<Time>,
    /// The copies whose arrival the log leaves open.
    buffers: Buffers,
}

impl Delivery {
    pub(super) fn new(nodes: usize) -> Self {
        Self { next: vec![Time::new(0); nodes].into(), buffers: Buffers::new(nodes) }
    }

    pub(super) fn next(&self, node: NodeId) -> StepId {
        StepId { node, time: self.next[node] }
    }

    pub(super) fn has_served(&self, at: StepId) -> bool {
        at.time < self.next[at.node]
    }

    pub(super) fn in_flight(&self, node: NodeId) -> InFlight {
        self.buffers.to(node).iter().map(|(fact, queue)| (fact.clone(), queue.len())).collect()
    }

    /// Serves all the steps before `ends` that can be, and sets the arrivals in `trace`.
    pub(super) fn serve(&mut self, log: &Log, trace: &mut Trace, ends: &PerNode<Time>) {
        let mut woken: IndexSet<_, FxBuildHasher> = trace.node_traces.indices().collect();
        while let Some(node) = woken.pop() {
            while self.next[node] < ends[node] && self.awaited(log, trace, node).is_none() {
                let at = self.next(node);
                self.receive(log, trace, at);
                self.send(log, trace, at);
                woken.extend(trace[at].sent.iter().map(|message| message.to));
                self.next[node] += 1;
            }
        }
    }

    /// A fact that keeps the node's next step, which must be in `trace`, from being served.
    pub(super) fn awaited<'a>(
        &self,
        log: &'a Log,
        trace: &'a Trace,
        node: NodeId,
    ) -> Option<&'a Fact> {
        let at = self.next(node);
        let (entry, received) = (log.entry(at), &trace[at].received);
        let mut due = entry.due.iter();
        let late = due
            .find(|(fact, from)| !self.has_served(*from) || received.binary_search(fact).is_err());
        let is_lacking =
            |fact: &&Fact| !entry.is_due(fact) && !self.buffers.to(node).contains_key(fact);
        late.map(|(fact, _)| fact).or_else(|| received.iter().find(is_lacking))
    }

    /// Serves all other steps of `trace` with no regard to order, as SZ allows. Returns the first
    /// receipt for which no copy is left.
    pub(super) fn serve_anyhow(&mut self, log: &Log, trace: &mut Trace) -> Option<(StepId, Fact)> {
        let rest = self.send_all(log, trace);
        rest.into_iter().find_map(|at| Some((at, self.receive(log, trace, at)?)))
    }

    /// Sends the messages of the steps that are not served, which it returns in order. That sets the
    /// arrivals which the log states.
    pub(super) fn send_all(&mut self, log: &Log, trace: &mut Trace) -> Vec<StepId> {
        let mut rest: Vec<_> = trace.steps().map(|(at, _)| at).collect();
        rest.retain(|at| !self.has_served(*at));
        rest.sort_unstable();
        rest.iter().for_each(|at| self.send(log, trace, *at));
        rest
    }

    /// Returns a receipt for which there is no copy.
    fn receive(&mut self, log: &Log, trace: &mut Trace, at: StepId) -> Option<Fact> {
        let entry = log.entry(at);
        for place in 0..trace[at].received.len() {
            let fact = &trace[at].received[place];
            if !entry.is_due(fact) {
                let Some(copy) = self.buffers.take(at.node, fact, None) else {
                    return Some(fact.clone());
                };
                trace[copy].arrives = Arrival::At(at.time);
            }
        }
        None
    }

    fn send(&mut self, log: &Log, trace: &mut Trace, from: StepId) {
        let entry = log.entry(from);
        for (position, message) in trace[from].sent.iter_mut().enumerate() {
            match entry.arrival(message.to, &message.fact) {
                // A prefix cannot tell a lost message from a slow one, and a node loses none of its own.
                Some(Arrival::Lost) if message.to == from.node => {}
                Some(arrival) => message.arrives = arrival,
                None => {
                    self.buffers.send(message.to, message.fact.clone(), Sent { from, position })
                }
            }
        }
    }
}

/// Keeps the steps before `ends`. What arrived later is in flight.
pub(super) fn truncate(trace: &mut Trace, ends: &PerNode<Time>) {
    for (node_trace, end) in trace.node_traces.iter_mut().zip(ends) {
        node_trace.steps.truncate(end.index());
        for message in node_trace.steps.iter_mut().flat_map(|step| &mut step.sent) {
            if message.arrival().is_some_and(|to| to.time >= ends[to.node]) {
                message.arrives = Arrival::InFlight;
            }
        }
    }
}
