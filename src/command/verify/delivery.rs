//! Pairs receipts with messages, in an order in which the steps could run.
//!
//! A step is *served* once each of its receipts has taken a copy that a served step has sent.
//! Only its addressee takes from a channel, so a step that can run loses nothing by running at once.
//! The steps that get served are therefore the same in any order, and no causal run serves more.
//! Serving ignores the order of queues, and believes each notice of a crash, so then it may serve too much.

use std::collections::BTreeMap;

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
    /// For each logged or duplicating fact that a node has received, how many of its replays are in flight.
    heard: PerNode<BTreeMap<Fact, usize>>,
}

impl Delivery {
    pub(super) fn new(nodes: usize) -> Self {
        Self {
            next: vec![Time::new(0); nodes].into(),
            buffers: Buffers::new(nodes),
            heard: vec![BTreeMap::new(); nodes].into(),
        }
    }

    pub(super) fn next(&self, node: NodeId) -> StepId {
        StepId { node, time: self.next[node] }
    }

    pub(super) fn has_served(&self, at: StepId) -> bool {
        at.time < self.next[at.node]
    }

    pub(super) fn in_flight(&self, log: &Log, node: NodeId) -> InFlight {
        let sent = self.buffers.to(node).iter().map(|(fact, queue)| (fact.clone(), queue.len()));
        // Without restarts, only a duplicating fact needs to have been heard, and one copy of it is enough.
        let repeats =
            self.heard[node].keys().filter(|fact| log.program.marks(fact.relation).duplicating);
        repeats.map(|fact| (fact.clone(), 1)).chain(sent).collect()
    }

    /// Goes back to an `earlier` state of its own, and undoes the arrivals that were set in `trace` since.
    pub(super) fn restore(&mut self, earlier: &Self, trace: &mut Trace) {
        for node in self.next.indices() {
            let served = &mut trace.node_traces[node].steps[earlier.next[node]..self.next[node]];
            served
                .iter_mut()
                .flat_map(|step| &mut step.sent)
                .for_each(|it| it.arrives = Arrival::InFlight);
            for copy in earlier.buffers.to(node).values().flatten() {
                trace[*copy].arrives = Arrival::InFlight;
            }
        }
        *self = earlier.clone();
    }

    /// How many steps are served.
    pub(super) fn served(&self) -> usize {
        self.next.iter().map(|time| time.index()).sum()
    }

    /// About what it costs to copy.
    pub(super) fn size(&self) -> usize {
        let copies = self.next.indices().flat_map(|node| self.buffers.to(node).values());
        copies.map(|queue| queue.len()).chain(self.heard.iter().map(BTreeMap::len)).sum()
    }

    /// Whether `fact` can arrive at this step, which is the next of its node, though no copy is left.
    fn comes_unsent(&self, log: &Log, trace: &Trace, at: StepId, fact: &Fact) -> bool {
        let marks = log.program.marks(fact.relation);
        marks.detector
            || self.heard[at.node].get(fact).is_some_and(|replays| {
                marks.duplicating || *replays > 0 || trace[at].is_restarted()
            })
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
        let is_lacking = |fact: &&Fact| {
            !entry.is_due(fact)
                && !self.buffers.to(node).contains_key(fact)
                && !self.comes_unsent(log, trace, at, fact)
        };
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
        if trace[at].is_restarted() {
            self.heard[at.node].values_mut().for_each(|replays| *replays += 1);
        }
        for place in 0..trace[at].received.len() {
            let fact = &trace[at].received[place];
            let (marks, heard) = (log.program.marks(fact.relation), &mut self.heard[at.node]);
            let is_repeat = marks.duplicating && heard.contains_key(fact);
            let replays =
                (marks.logged || marks.duplicating).then(|| heard.entry(fact.clone()).or_default());
            if entry.is_due(fact) || marks.detector {
                continue;
            }
            match (self.buffers.take(at.node, fact, None), replays) {
                (Some(copy), _) => trace[copy].arrives = Arrival::At(at.time),
                (None, _) if is_repeat => {}
                (None, Some(replays)) if *replays > 0 => *replays -= 1,
                (None, _) => return Some(fact.clone()),
            }
        }
        None
    }

    fn send(&mut self, log: &Log, trace: &mut Trace, from: StepId) {
        let entry = log.entry(from);
        for (position, message) in trace[from].sent.iter_mut().enumerate() {
            match entry.arrival(message.to, &message.fact) {
                // A prefix cannot tell a lost message from a slow one, and a node loses none of its own unless it is lossy.
                Some(Arrival::Lost)
                    if message.to == from.node
                        && !log.program.marks(message.fact.relation).lossy => {}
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
        node_trace.notices.retain(|at| at.time < ends[at.node]);
        for message in node_trace.steps.iter_mut().flat_map(|step| &mut step.sent) {
            if message.arrival().is_some_and(|to| to.time >= ends[to.node]) {
                message.arrives = Arrival::InFlight;
            }
        }
    }
}
