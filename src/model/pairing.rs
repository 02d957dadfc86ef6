//! Pairs sends with receipts: finds the arrivals of a trace of which all else is known.
//!
//! The nodes are run greedily. On each channel the k-th receipt takes the k-th copy, those from
//! stems first, since a copy from a loop that arrives in a stem pays for nothing (lasso condition 3).

use std::collections::VecDeque;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::Buffers;
use super::trace::{Arrival, Semantics, Sent, StepId, Trace};
use crate::data::{Fact, NodeId, PerNode, Time};

impl Trace {
    /// Sets the arrival of every message that is not lost, from the receipts and the loops.
    ///
    /// It gives up, and changes nothing, if it finds no causal order for a causal trace. It finds
    /// a valid pairing, if there is one, for a causal trace whose channels each have one sender,
    /// and for an SZ trace as far as counts decide. Only a replay says that the result is valid.
    pub(crate) fn pair(&mut self) -> bool {
        let Some(arrivals) = Pairing::new(self).run() else { return false };
        for (copy, arrives) in arrivals {
            self[copy].arrives = arrives;
        }
        true
    }
}

#[derive(Default)]
struct Channel {
    /// How many copies no receipt has taken yet: those from stems, and those from loops.
    left: [usize; 2],
    unsent: usize,
    receipts: Vec<Time>,
    loop_receipts: usize,
    /// No copy may stay in flight (lasso condition 2), so the last receipt takes all that are left.
    drains: bool,
    /// The copy for each receipt so far; `None` if it could not wait for one.
    taken: Vec<Option<Sent>>,
}

/// How far a receipt may depart from the rule. A node goes further only when all nodes wait.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Departure {
    None,
    /// It may take a copy from a loop while one from a stem is still to come.
    Overtake,
    /// It may also take a copy that has not been sent yet.
    FromFuture,
}

struct Pairing<'a> {
    trace: &'a Trace,
    channels: IndexMap<(NodeId, &'a Fact), Channel, FxBuildHasher>,
    /// By a channel's index, and by whether the copy is from a loop.
    in_flight: Buffers<(usize, bool)>,
    /// Each node's next step, and how many of that step's receipts are served.
    cursors: PerNode<(Time, usize)>,
    /// The nodes that may be able to go on.
    woken: VecDeque<NodeId>,
}

impl<'a> Pairing<'a> {
    fn new(trace: &'a Trace) -> Self {
        let mut channels = IndexMap::<_, Channel, _>::default();
        for (from, message) in trace.messages().filter(|(_, sent)| sent.arrives != Arrival::Lost) {
            let channel = channels.entry(message.channel()).or_default();
            channel.left[usize::from(trace.in_loop(from))] += 1;
            channel.unsent += 1;
        }
        for (at, step) in trace.steps() {
            for fact in &step.received {
                let channel = channels.entry((at.node, fact)).or_default();
                channel.receipts.push(at.time);
                channel.loop_receipts += usize::from(trace.in_loop(at));
                channel.drains =
                    trace.node_traces[at.node].loop_start.is_some() && channel.loop_receipts == 0;
            }
        }
        let nodes = trace.node_traces.indices();
        let cursors: PerNode<_> = nodes.clone().map(|_| (Time::new(0), 0)).collect();
        let in_flight = Buffers::new(cursors.len());
        Self { trace, channels, in_flight, cursors, woken: nodes.collect() }
    }

    fn run(mut self) -> Option<Vec<(Sent, Arrival)>> {
        loop {
            while let Some(node) = self.woken.pop_front() {
                self.advance(node, Departure::None);
            }
            let waiting: Vec<_> = self.cursors.indices().filter_map(|x| self.next(x)).collect();
            let Some(earliest) = waiting.iter().min() else { return Some(self.arrivals()) };
            if !waiting.iter().any(|at| self.advance(at.node, Departure::Overtake)) {
                if self.trace.semantics == Semantics::Causal {
                    return None;
                }
                self.advance(earliest.node, Departure::FromFuture);
            }
        }
    }

    fn next(&self, node: NodeId) -> Option<StepId> {
        let time = self.cursors[node].0;
        (time < self.trace.node_traces[node].steps.next_idx()).then_some(StepId { node, time })
    }

    /// Lets `node` take its next step, if it can.
    fn advance(&mut self, node: NodeId, departure: Departure) -> bool {
        let (trace, Some(from)) = (self.trace, self.next(node)) else { return false };
        for fact in &trace[from].received[self.cursors[node].1..] {
            if !self.receive(node, fact, departure) {
                return false;
            }
            self.cursors[node].1 += 1;
        }
        self.cursors[node] = (from.time + 1, 0);
        for (position, message) in trace[from].sent.iter().enumerate() {
            if message.arrives != Arrival::Lost {
                let entry = self.channels.entry(message.channel());
                let queue = (entry.index(), trace.in_loop(from));
                entry.or_default().unsent -= 1;
                self.in_flight.send(message.to, queue, Sent { from, position });
                self.woken.push_back(message.to);
            }
        }
        self.woken.push_back(node);
        true
    }

    /// Serves a channel's next receipt, unless it must wait.
    fn receive(&mut self, to: NodeId, fact: &'a Fact, departure: Departure) -> bool {
        let entry = self.channels.entry((to, fact));
        let (index, channel) = (entry.index(), entry.or_default());
        let later = channel.receipts.len() - channel.taken.len() - 1;
        let [from_stems, from_loops] = channel.left;
        let spare = later < channel.loop_receipts || channel.loop_receipts < from_loops;
        let may_take_from_loop = from_stems == 0 || departure != Departure::None && spare;
        let waits_for_all = channel.drains && later == 0 && channel.unsent > 0;
        let mut take = |from_loop| {
            let copy = self.in_flight.take(to, &(index, from_loop), None)?;
            channel.left[usize::from(from_loop)] -= 1;
            Some(copy)
        };
        let copy = match waits_for_all {
            true => None,
            false => take(false).or_else(|| may_take_from_loop.then(|| take(true))?),
        };
        let served = copy.is_some() || departure == Departure::FromFuture;
        channel.taken.extend(served.then_some(copy));
        served
    }

    fn arrivals(self) -> Vec<(Sent, Arrival)> {
        let mut arrivals = Vec::new();
        for (index, ((to, _), channel)) in self.channels.into_iter().enumerate() {
            let left = self.in_flight.to(to).range((index, false)..=(index, true));
            let copies = channel.taken.iter().flatten().chain(left.flat_map(|(_, queue)| queue));
            // If some receipt could not wait, all go by the plain rule.
            let is_plain = channel.taken.contains(&None);
            let (last, first): (Vec<Sent>, Vec<Sent>) =
                copies.partition(|copy| is_plain && self.trace.in_loop(copy.from));
            let surplus = channel.receipts.last().filter(|_| channel.drains);
            let mut times = channel.receipts.iter();
            arrivals.extend(first.into_iter().chain(last).map(|copy| {
                (copy, times.next().or(surplus).map_or(Arrival::InFlight, |&at| Arrival::At(at)))
            }));
        }
        arrivals
    }
}
