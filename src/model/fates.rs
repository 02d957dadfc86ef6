//! Pairs sends with receipts where messages may wait in queues, be lost, or come with no send.
//!
//! Each receipt takes the oldest copy that can arrive, and loses the lossy ones that are ahead of it.

use std::collections::BTreeMap;

use super::trace::{Arrival, Semantics, Sent, StepId, Trace};
use crate::data::{Fact, NodeId, PerNode, Time};
use crate::program::{Marks, Program};

impl Trace {
    /// As [`Self::pair`], for a trace of any program. It may miss a valid pairing, and only a replay
    /// says that the result is valid.
    pub(crate) fn pair_under(&mut self, program: &Program) -> bool {
        if !program.is_serial() && program.marked(|it| it != Marks::default()).next().is_none() {
            return self.pair();
        }
        self.link_notices(program);
        let nodes = self.node_traces.indices();
        let (next, in_flight) =
            (nodes.clone().map(|_| Time::new(0)).collect(), nodes.map(|_| Vec::new()).collect());
        let mut pairing = Fates { program, trace: self, next, in_flight, fates: Vec::new() };
        if !pairing.run() {
            return false;
        }
        for (copy, fate) in pairing.finish() {
            self[copy].arrives = fate;
        }
        true
    }
}

struct Fates<'a> {
    program: &'a Program,
    trace: &'a Trace,
    /// The first step of each node whose receipts are not served.
    next: PerNode<Time>,
    /// The copies on their way to each node, oldest first.
    in_flight: PerNode<Vec<Sent>>,
    fates: Vec<(Sent, Arrival)>,
}

impl Fates<'_> {
    fn marks(&self, copy: Sent) -> Marks {
        self.program.marks(self.trace[copy].fact.relation)
    }

    fn run(&mut self) -> bool {
        let (trace, is_causal) = (self.trace, self.trace.semantics == Semantics::Causal);
        trace.steps().filter(|_| !is_causal).for_each(|(at, _)| self.send(at));
        // A receipt goes without a copy only when no step can be served in full.
        let mut is_stuck = false;
        loop {
            let mut waiting = trace
                .node_traces
                .iter_enumerated()
                .map(|(node, _)| StepId { node, time: self.next[node] })
                .collect::<Vec<_>>();
            waiting.retain(|at| at.time < trace.node_traces[at.node].steps.next_idx());
            waiting.sort_unstable();
            if waiting.is_empty() {
                return true;
            }
            let is_served = |at: &&StepId| {
                trace[**at].received.iter().all(|fact| {
                    self.copy_for(**at, fact).is_some()
                        || is_stuck && self.may_be_unsent(**at, fact)
                })
            };
            let Some(&at) = waiting.iter().find(is_served) else {
                if std::mem::replace(&mut is_stuck, true) {
                    return false;
                }
                continue;
            };
            is_stuck = false;
            self.receive(at);
            if is_causal {
                self.send(at);
            }
            self.next[at.node] += 1;
        }
    }

    fn send(&mut self, from: StepId) {
        for (position, message) in self.trace[from].sent.iter().enumerate() {
            let copy = Sent { from, position };
            // The loss of a lossy message is decided anew.
            if message.arrives != Arrival::Lost || self.marks(copy).lossy {
                self.in_flight[message.to].push(copy);
            }
        }
    }

    fn is_ahead(&self, one: Sent, other: Sent) -> bool {
        let queue = self.marks(one).queue;
        queue.is_some()
            && queue == self.marks(other).queue
            && one.from.node == other.from.node
            && one.from.time < other.from.time
    }

    /// The oldest copy that has nothing ahead of it but what can be lost, or arrive with it.
    fn copy_for(&self, at: StepId, fact: &Fact) -> Option<Sent> {
        let copies = || self.in_flight[at.node].iter().copied();
        let can_go = |ahead: Sent| self.marks(ahead).lossy || self.comes_along(at, ahead);
        copies().filter(|copy| self.trace[*copy].fact == *fact).find(|copy| {
            self.marks(*copy).queue.is_none()
                || copies().filter(|other| self.is_ahead(*other, *copy)).all(can_go)
        })
    }

    fn comes_along(&self, at: StepId, copy: Sent) -> bool {
        !self.program.is_serial() && self.trace[at].received.contains(&self.trace[copy].fact)
    }

    fn may_be_unsent(&self, at: StepId, fact: &Fact) -> bool {
        let Marks { duplicating, logged, detector, .. } = self.program.marks(fact.relation);
        let earlier = || {
            self.trace.node_traces[at.node].steps[..at.time]
                .iter()
                .any(|step| step.received.contains(fact))
        };
        let has_ended =
            |node: NodeId| self.next[node] == self.trace.node_traces[node].steps.next_idx();
        self.trace.semantics == Semantics::Sz
            || (duplicating || logged) && earlier()
            || detector && self.program.node_id(fact.args[0]).is_some_and(has_ended)
    }

    fn receive(&mut self, at: StepId) {
        let taken: Vec<_> =
            self.trace[at].received.iter().filter_map(|fact| self.copy_for(at, fact)).collect();
        for copy in std::mem::take(&mut self.in_flight[at.node]) {
            let is_passed = taken.iter().any(|later| self.is_ahead(copy, *later));
            match (taken.contains(&copy) || is_passed && self.comes_along(at, copy), is_passed) {
                (true, _) => self.fates.push((copy, Arrival::At(at.time))),
                (false, true) => self.fates.push((copy, Arrival::Lost)),
                (false, false) => self.in_flight[at.node].push(copy),
            }
        }
    }

    /// The copies that are left stay in flight. In a lasso, one that no later arrival would serve is
    /// lost if it can be, and otherwise joins the last receipt of its channel.
    fn finish(mut self) -> Vec<(Sent, Arrival)> {
        let trace = self.trace;
        for (node, copies) in std::mem::take(&mut self.in_flight).into_iter_enumerated() {
            let steps = trace.node_traces[node].steps.iter_enumerated();
            let last: BTreeMap<_, _> = steps
                .flat_map(|(time, step)| step.received.iter().map(move |fact| (fact, time)))
                .collect();
            for copy in copies {
                let (last, marks) = (last.get(&trace[copy].fact).copied(), self.marks(copy));
                let recurs = last.is_some_and(|time| trace.in_loop(StepId { node, time }));
                let may_wait = recurs
                    && (marks.queue.is_none()
                        || trace.in_loop(copy.from) && trace[copy].arrives != Arrival::Lost);
                let fate = match last {
                    _ if trace.node_traces[node].loop_start.is_none()
                        && trace[copy].arrives == Arrival::Lost =>
                    {
                        Arrival::Lost
                    }
                    _ if trace.node_traces[node].loop_start.is_none() || may_wait => {
                        Arrival::InFlight
                    }
                    _ if marks.lossy => Arrival::Lost,
                    Some(time) => Arrival::At(time),
                    None => Arrival::InFlight,
                };
                self.fates.push((copy, fate));
            }
        }
        self.fates
    }
}
