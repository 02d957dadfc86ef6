//! Says what is wrong at a step that cannot be explained.

use itertools::Itertools;

use super::reconstruction::{Halt, Reconstruction};
use super::{Fault, Flaw, Rejection};
use crate::data::{Fact, NodeId, PerNode, Time};
use crate::model::trace::{Semantics, StepId};
use crate::query::difference::{self, Difference};

impl Reconstruction<'_> {
    /// The first step, in time, at which the log contradicts itself or the rules whatever the network
    /// does. With `served`, only a step whose receipts can all be served counts.
    pub(super) fn first_slip(&self, served: bool) -> Option<Rejection> {
        let differs = self.mismatches().filter(|at| !served || self.is_ready(*at)).min();
        let contradiction = self.contradictions().filter(|_| !served).min_by_key(|found| found.0);
        match (differs, contradiction) {
            (_, Some((at, fault))) if differs.is_none_or(|other| at < other) => {
                Some(self.rejection(at, fault))
            }
            _ => differs.map(|at| self.mismatch(at, self.differences(at), false)),
        }
    }

    pub(super) fn mismatches(&self) -> impl Iterator<Item = StepId> {
        self.halts.iter_enumerated().filter_map(|(node, halt)| match halt {
            Some((time, Halt::Differs)) => Some(StepId { node, time: *time }),
            _ => None,
        })
    }

    /// Whether the step, which is worked out, can be the next to run.
    pub(super) fn is_ready(&self, at: StepId) -> bool {
        self.post.next(at.node) == at && self.post.awaited(self.log, &self.trace, at.node).is_none()
    }

    fn contradictions(&self) -> impl Iterator<Item = (StepId, Fault)> {
        let mut ends: PerNode<_> = self.nodes().map(|_| Time::new(0)).collect();
        let lines = self.log.entries().filter(|(_, entry)| entry.line.is_some());
        lines.for_each(|(at, _)| ends[at.node] = at.time + 1);
        let due = self
            .log
            .entries()
            .flat_map(|(at, entry)| entry.due.iter().map(move |due| (at, entry, due)));
        due.filter_map(move |(at, entry, (fact, from))| {
            let (blamed, flaw) = match &entry.received {
                Some(all) if all.binary_search(fact).is_err() => (at, Flaw::Unreceived(*from)),
                _ if self.log.complete && at.time >= ends[at.node] => (*from, Flaw::PastEnd(at)),
                _ => return None,
            };
            Some((blamed, Fault::Message(fact.clone(), flaw)))
        })
    }

    /// If every node waits for a message or has ended, the step at the root of that. No other
    /// step could come first, so nothing that the log leaves open can help.
    pub(super) fn deadlock(&self) -> Option<Rejection> {
        let mut waiting = Vec::new();
        for at in self.nodes().map(|node| self.post.next(node)) {
            if at < self.end(at.node) {
                let fact = self.post.awaited(self.log, &self.trace, at.node)?;
                waiting.push((at, fact, self.flaw(at, fact)));
            } else if !self.log.complete || at.time < self.log.length(at.node) {
                return None;
            }
        }
        let position = |node: NodeId| waiting.iter().position(|(at, ..)| at.node == node);
        let blocker = |place: &usize| match waiting[*place].2 {
            Flaw::Early(from) => position(from.node),
            _ => None,
        };
        // A chain of waits ends at a missing message, or runs into a cycle.
        let first = waiting.iter().position_min_by_key(|(at, ..)| *at)?;
        let chain = std::iter::successors(Some(first), blocker).take(waiting.len() + 1);
        let roots = std::iter::successors(chain.last(), blocker).take(waiting.len());
        let (at, fact, flaw) = waiting[roots.min_by_key(|place| waiting[*place].0)?].clone();
        Some(self.rejection(at, Fault::Message(fact.clone(), flaw)))
    }

    pub(super) fn mismatch(&self, at: StepId, all: Vec<Difference>, several: bool) -> Rejection {
        let differences = difference::explain(self.interpreter, &self.trace, at, all);
        self.rejection(at, Fault::Differs { differences, several })
    }

    /// For a receipt that no message can serve.
    pub(super) fn shortfall(&self, at: StepId, fact: Fact) -> Rejection {
        let flaw = self.flaw(at, &fact);
        self.rejection(at, Fault::Message(fact, flaw))
    }

    fn flaw(&self, at: StepId, fact: &Fact) -> Flaw {
        let entry = self.log.entry(at);
        let late = |from| match self.trace.semantics {
            Semantics::Causal => Flaw::Early(from),
            _ => Flaw::OwnCause(from),
        };
        if let Some(from) = entry.senders(fact).max_by_key(|from| !self.post.has_served(*from)) {
            let is_absent = entry.received.as_ref().is_some_and(|all| !all.contains(fact));
            return if is_absent { Flaw::Unreceived(from) } else { late(from) };
        }
        let worked_out = self.trace.messages().filter(|(_, one)| one.channel() == (at.node, fact));
        let logged = self.log.entries().filter(|(_, entry)| entry.message(at.node, fact).is_some());
        let sent = worked_out.map(|(from, _)| from).chain(logged.map(|(from, _)| from));
        let sent = sent.sorted_by_key(|from| (!self.post.has_served(*from), *from)).dedup();
        let sent = sent.collect_vec();

        let steps = self.trace.node_traces[at.node].steps[..at.time].iter_enumerated();
        let earlier = steps.filter(|(_, step)| step.received.binary_search(fact).is_ok());
        let earlier = earlier.map(|(time, _)| time).collect_vec();
        let spent =
            earlier.iter().filter(|&&time| !self.log.entry(StepId { time, ..at }).is_due(fact));
        let mut open =
            sent.iter().filter(|from| self.log.entry(**from).arrival(at.node, fact).is_none());
        match open.nth(spent.count()) {
            Some(from) => late(*from),
            None if sent.is_empty() => Flaw::NeverSent,
            None => Flaw::Overdrawn { sent, earlier },
        }
    }

    pub(super) fn rejection(&self, at: StepId, fault: Fault) -> Rejection {
        // Steps that the solver has filled in are not served yet.
        let (mut run, mut post) = (self.trace.clone(), self.post.clone());
        post.serve(self.log, &mut run, &self.sound_ends());
        let end = |node: NodeId| match node == at.node {
            true => self.end(node).time.min(at.time + 1),
            false => post.next(node).time,
        };
        run.truncate(&self.nodes().map(end).collect());
        Rejection { at, fault, run, under_sz: None }
    }
}
