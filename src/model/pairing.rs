//! Pairs sends with receipts: finds the arrivals of a trace of which all else is known.
//!
//! The nodes are run greedily. On each channel the k-th receipt takes the k-th copy, those from
//! stems first, since a copy from a loop that arrives in a stem pays for nothing (lasso condition 3).

use std::collections::VecDeque;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::trace::{Arrival, Semantics, Sent, StepId, Trace};
use crate::data::{Fact, NodeId, PerNode, PerStep, Time};

impl Trace {
    /// Sets the arrival of every message that is not lost, from the receipts and the loops.
    ///
    /// It gives up, and changes nothing, if it finds no causal order for a causal trace. It finds
    /// a valid pairing, if there is one, for a causal trace whose channels each have one sender,
    /// and for an SZ trace as far as counts decide. Only a replay says that the result is valid.
    pub(crate) fn pair(&mut self) -> bool {
        self.pair_keeping(|_, _| false)
    }

    /// As [`Self::pair`], but the channels for which `keep` holds stay as they are.
    pub(crate) fn pair_keeping(&mut self, keep: impl Fn(NodeId, &Fact) -> bool) -> bool {
        let Some(arrivals) = Pairing::new(self, keep).run() else { return false };
        for (copy, arrives) in arrivals {
            self[copy].arrives = arrives;
        }
        true
    }
}

/// The copies on one channel from stems, or those from loops.
#[derive(Default)]
struct Copies {
    total: usize,
    /// Those sent so far, in that order.
    sent: Vec<Sent>,
    taken: usize,
}

impl Copies {
    fn take(&mut self) -> Option<Sent> {
        let copy = *self.sent.get(self.taken)?;
        self.taken += 1;
        Some(copy)
    }
}

#[derive(Default)]
struct Channel {
    stems: Copies,
    loops: Copies,
    receipts: Vec<Time>,
    loop_receipts: usize,
    /// No copy may stay in flight (lasso condition 2), so the last receipt takes all that are left.
    drains: bool,
    /// The copy for each receipt so far; `None` if it could not wait for one.
    taken: Vec<Option<Sent>>,
}

/// How far a receipt may depart from the rule. A node goes further only when all nodes wait.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Licence {
    InOrder,
    /// It may take a copy from a loop while one from a stem is still to come.
    Overtake,
    /// It may take a copy that has not been sent yet.
    Borrow,
}

impl Channel {
    fn copies(&mut self, from_loop: bool) -> &mut Copies {
        if from_loop { &mut self.loops } else { &mut self.stems }
    }

    /// Serves the next receipt, unless it must wait.
    fn receive(&mut self, licence: Licence) -> bool {
        let later = self.receipts.len() - self.taken.len() - 1;
        let all_sent = [&self.stems, &self.loops].iter().all(|c| c.sent.len() == c.total);
        let spare =
            later < self.loop_receipts || self.loops.taken + self.loop_receipts < self.loops.total;
        let may_overtake = licence >= Licence::Overtake && spare;
        let copy = if self.drains && later == 0 && !all_sent {
            None
        } else if self.stems.taken == self.stems.total || may_overtake {
            self.stems.take().or_else(|| self.loops.take())
        } else {
            self.stems.take()
        };
        let served = copy.is_some() || licence == Licence::Borrow;
        self.taken.extend(served.then_some(copy));
        served
    }

    fn arrivals(self) -> impl Iterator<Item = (Sent, Arrival)> {
        let copies = match self.taken.into_iter().collect::<Option<Vec<_>>>() {
            Some(taken) => {
                let left = [&self.stems, &self.loops].map(|copies| &copies.sent[copies.taken..]);
                [&taken, left[0], left[1]].concat()
            }
            None => [self.stems.sent, self.loops.sent].concat(),
        };
        let last = self.receipts.last().filter(|_| self.drains);
        let surplus = last.map_or(Arrival::InFlight, |&time| Arrival::At(time));
        let arrivals = self.receipts.into_iter().map(Arrival::At).chain(std::iter::repeat(surplus));
        copies.into_iter().zip(arrivals)
    }
}

/// Where a node has got to: its next step, and how many of that step's receipts are served.
#[derive(Clone, Copy)]
struct Cursor {
    time: Time,
    served: usize,
}

struct Pairing<'a> {
    trace: &'a Trace,
    /// The channels that are not kept.
    channels: IndexMap<(NodeId, &'a Fact), Channel, FxBuildHasher>,
    /// How many kept messages each step still waits for.
    awaited: PerNode<PerStep<usize>>,
    cursors: PerNode<Cursor>,
    /// The nodes that may be able to go on.
    woken: VecDeque<NodeId>,
}

impl<'a> Pairing<'a> {
    fn new(trace: &'a Trace, keep: impl Fn(NodeId, &Fact) -> bool) -> Self {
        let mut channels = IndexMap::<_, Channel, _>::default();
        let mut awaited = trace.per_step(0);
        for (from, message) in trace.messages() {
            if keep(message.to, &message.fact) {
                message.arrival().into_iter().for_each(|to| awaited[to.node][to.time] += 1);
            } else if message.arrives != Arrival::Lost {
                channels.entry(message.channel()).or_default().copies(trace.in_loop(from)).total +=
                    1;
            }
        }
        for (at, step) in trace.steps() {
            for fact in step.received.iter().filter(|fact| !keep(at.node, fact)) {
                let channel = channels.entry((at.node, fact)).or_default();
                channel.receipts.push(at.time);
                channel.loop_receipts += usize::from(trace.in_loop(at));
            }
        }
        for (&(node, _), channel) in &mut channels {
            channel.drains =
                trace.node_traces[node].loop_start.is_some() && channel.loop_receipts == 0;
        }
        let cursors =
            trace.node_traces.iter().map(|_| Cursor { time: Time::new(0), served: 0 }).collect();
        Self { trace, channels, awaited, cursors, woken: trace.node_traces.indices().collect() }
    }

    fn run(mut self) -> Option<Vec<(Sent, Arrival)>> {
        loop {
            while let Some(node) = self.woken.pop_front() {
                self.advance(node, Licence::InOrder);
            }
            let waiting: Vec<_> =
                self.trace.node_traces.indices().filter_map(|node| self.next(node)).collect();
            let Some(earliest) = waiting.iter().min() else {
                return Some(self.channels.into_values().flat_map(Channel::arrivals).collect());
            };
            if !waiting.iter().any(|at| self.advance(at.node, Licence::Overtake)) {
                if self.trace.semantics == Semantics::Causal {
                    return None;
                }
                self.advance(earliest.node, Licence::Borrow);
            }
        }
    }

    fn next(&self, node: NodeId) -> Option<StepId> {
        let time = self.cursors[node].time;
        (time < self.trace.node_traces[node].steps.next_idx()).then_some(StepId { node, time })
    }

    /// Lets `node` take its next step, if it can.
    fn advance(&mut self, node: NodeId, licence: Licence) -> bool {
        let Some(at) = self.next(node) else { return false };
        if self.awaited[node][at.time] > 0 && licence < Licence::Borrow {
            return false;
        }
        let (trace, cursor) = (self.trace, &mut self.cursors[node]);
        for fact in &trace[at].received[cursor.served..] {
            if self.channels.get_mut(&(node, fact)).is_some_and(|channel| !channel.receive(licence))
            {
                return false;
            }
            cursor.served += 1;
        }
        *cursor = Cursor { time: at.time + 1, served: 0 };
        self.send(at);
        self.woken.push_back(node);
        true
    }

    fn send(&mut self, from: StepId) {
        let sent = self.trace[from].sent.iter().enumerate();
        for (position, message) in sent.filter(|(_, message)| message.arrives != Arrival::Lost) {
            if let Some(channel) = self.channels.get_mut(&message.channel()) {
                channel.copies(self.trace.in_loop(from)).sent.push(Sent { from, position });
            } else if let Some(to) = message.arrival() {
                self.awaited[to.node][to.time] -= 1;
            }
            self.woken.push_back(message.to);
        }
    }
}
