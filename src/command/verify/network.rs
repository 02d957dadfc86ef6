//! Pairs receipts with messages, in an order in which the steps could run.
//!
//! A step is *served* once each of its receipts has taken a copy that a served step has sent.
//! Only its addressee takes from a channel, so a step that can run loses nothing by running at once.
//! The steps that get served are therefore the same in any order, and no causal run serves more.

use std::collections::VecDeque;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::data::{Fact, NodeId, PerNode, Time};
use crate::encode::observed::InFlight;
use crate::log::Log;
use crate::model::trace::{Arrival, StepId, Trace};

/// The copies on one channel whose arrival is open: each is a step and a place in its `sent`.
type Queue = VecDeque<(StepId, usize)>;

#[derive(Clone, Debug)]
pub(super) struct Network {
    /// The first step of each node that is not served.
    next: PerNode<Time>,
    /// No queue is empty.
    queues: PerNode<FxHashMap<Fact, Queue>>,
}

impl Network {
    pub(super) fn new(nodes: usize) -> Self {
        let (next, queues) = (0..nodes).map(|_| (Time::new(0), FxHashMap::default())).unzip();
        Self { next, queues }
    }

    pub(super) fn next(&self, node: NodeId) -> StepId {
        StepId { node, time: self.next[node] }
    }

    pub(super) fn has_served(&self, at: StepId) -> bool {
        at.time < self.next[at.node]
    }

    pub(super) fn in_flight(&self, node: NodeId) -> InFlight {
        self.queues[node].iter().map(|(fact, queue)| (fact.clone(), queue.len())).collect()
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
            |fact: &&Fact| !entry.is_due(fact) && !self.queues[node].contains_key(fact);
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
        let (entry, queues) = (log.entry(at), &mut self.queues[at.node]);
        for place in 0..trace[at].received.len() {
            let fact = &trace[at].received[place];
            if entry.is_due(fact) {
                continue;
            }
            let Some((from, copy)) = queues.get_mut(fact).and_then(Queue::pop_front) else {
                return Some(fact.clone());
            };
            if queues[fact].is_empty() {
                queues.remove(fact);
            }
            trace[from].sent[copy].arrives = Arrival::At(at.time);
        }
        None
    }

    fn send(&mut self, log: &Log, trace: &mut Trace, from: StepId) {
        let entry = log.entry(from);
        for (place, message) in trace[from].sent.iter_mut().enumerate() {
            match entry.arrival(message.to, &message.fact) {
                // A prefix cannot tell a lost message from a slow one, and a node loses none of its own.
                Some(Arrival::Lost) if message.to == from.node => {}
                Some(arrival) => message.arrives = arrival,
                None => {
                    let queue = self.queues[message.to].entry(message.fact.clone()).or_default();
                    queue.push_back((from, place));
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
