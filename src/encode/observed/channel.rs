//! All that could bring one fact to one node, and the rules by which it arrives.

use super::future::Future;
use super::node_trace::{NodeTrace, Step};
use super::{Excerpt, Form};
use crate::asp::{Lit, Rules};
use crate::data::{Fact, NodeId, PerNode};
use crate::ground::Signal;
use crate::model::trace::StepId;

pub(super) struct Channel<'a> {
    excerpt: &'a Excerpt<'a>,
    to: NodeId,
    slot: usize,
    pub(super) fact: &'a Fact,
    senders: &'a [(NodeId, Signal)],
    /// The messages of the excerpt whose arrival the log leaves open, each with whether it is sent.
    pub(super) copies: Vec<(StepId, Lit)>,
    /// How many such messages were sent before the excerpt, and are still in flight.
    in_flight: usize,
    /// Steps after the excerpt may send it, any number of times.
    pub(super) sent_later: Lit,
}

impl<'a> Channel<'a> {
    pub(super) fn new(
        rules: &mut Rules,
        excerpt: &'a Excerpt<'a>,
        node_traces: &PerNode<NodeTrace<'a>>,
        futures: &PerNode<Option<Future>>,
        (to, slot): (NodeId, usize),
        escaped: Lit,
    ) -> Self {
        let ((fact, channel), circuit) = (node_traces[to].inbox[slot], node_traces[to].circuit);
        let senders = channel.map_or(&[][..], |id| &circuit.channels[id].senders);
        let is_open = |step: &&Step<'_>| match step.entry.message(to, fact) {
            Some(message) => message.arrives.is_none(),
            None => step.entry.sent.is_none() || excerpt.form == Form::Relaxed,
        };
        let mut copies = Vec::new();
        for &(from, signal) in senders {
            for step in node_traces[from].steps.iter().filter(is_open) {
                copies.push((step.atoms.at, rules.all([step.frame.get(signal), step.atoms.done])));
            }
        }
        copies.retain(|(_, sent)| *sent != Lit::FALSE);
        let later = senders.iter().filter_map(|&(from, signal)| {
            futures[from].as_ref().map(|future| [future.reached, future.may(signal)])
        });
        let is_message = Lit::constant(excerpt.program.signature(fact.relation).message);
        let sent_later = rules.define(later.chain([[escaped, is_message]]));
        let in_flight = excerpt.in_flight[to].get(fact).copied().unwrap_or(0);
        Self { excerpt, to, slot, fact, senders, copies, in_flight, sent_later }
    }

    /// Whether the step `from`, whose message is logged to arrive here, has sent it.
    fn has_sent(
        &self,
        rules: &mut Rules,
        node_traces: &PerNode<NodeTrace<'_>>,
        from: StepId,
    ) -> Lit {
        let (node_trace, start) = (&node_traces[from.node], self.excerpt.steps[from.node].start);
        let Some(offset) = from.time.index().checked_sub(start) else { return Lit::TRUE };
        let Some(step) = node_trace.steps.get(offset) else {
            return if self.excerpt.form == Form::Relaxed { node_trace.done } else { Lit::FALSE };
        };
        let signal = self.senders.iter().find(|(sender, _)| *sender == from.node);
        let sent = signal.map_or(Lit::FALSE, |(_, signal)| step.frame.get(*signal));
        rules.define([[sent, step.atoms.done], [step.inexact, step.atoms.done]])
    }

    /// Causal delivery by counting: a step can be taken once the steps that can be taken before it
    /// have sent as many copies as it and the node's earlier steps receive. A stable model has no
    /// cycle of positive causes, so that is the causal order.
    ///
    /// Returns the literal that says that a copy is left for the steps after the excerpt.
    pub(super) fn deliver_causally(
        &self,
        rules: &mut Rules,
        node_traces: &mut PerNode<NodeTrace<'_>>,
    ) -> Lit {
        // For each step so far that may take a copy, the literal that says it does not.
        let mut spared = Vec::new();
        for offset in 0..node_traces[self.to].steps.len() {
            let step = &node_traces[self.to].steps[offset];
            let (at, receipt) = (step.atoms.at, &step.atoms.receipts[self.slot]);
            let mut needs = Vec::new();
            for from in step.entry.senders(self.fact) {
                rules.forbid([receipt.required, !receipt.received]);
                let sent = self.has_sent(rules, node_traces, from);
                needs.push(rules.define([[!receipt.required], [sent]]));
            }
            let takes =
                rules.all([receipt.received, receipt.required, Lit::constant(needs.is_empty())]);
            if takes != Lit::FALSE {
                spared.push(!takes);
                let copies =
                    self.copies.iter().filter(|(from, _)| from.node != at.node || *from < at);
                let among = copies.map(|(_, sent)| *sent).chain(spared.iter().copied());
                let enough = rules.at_least(spared.len().saturating_sub(self.in_flight), among);
                needs.push(rules.define([[!takes], [enough], [self.sent_later]]));
            }
            node_traces[self.to].steps[offset].needs.extend(needs);
        }
        if !self.excerpt.goes_on(self.to) {
            return Lit::FALSE;
        }
        let more = (spared.len() + 1).saturating_sub(self.in_flight);
        rules.at_least(more, self.copies.iter().map(|(_, sent)| *sent).chain(spared))
    }

    /// Delivery under SZ: each message chooses its arrival, and a receipt depends positively on it.
    /// The result is that of [`Self::deliver_causally`].
    pub(super) fn deliver_under_sz(
        &self,
        rules: &mut Rules,
        node_traces: &PerNode<NodeTrace<'_>>,
        arrivals: &mut Vec<(StepId, Fact, StepId, Lit)>,
    ) -> Lit {
        let (mut open, mut takers) = (Vec::new(), Vec::new());
        for step in &node_traces[self.to].steps {
            let receipt = &step.atoms.receipts[self.slot];
            let is_due = step.entry.is_due(self.fact);
            rules.forbid([Lit::constant(is_due), receipt.required, !receipt.received]);
            if receipt.received == Lit::FALSE {
                continue;
            }
            for from in step.entry.senders(self.fact) {
                let sent = self.has_sent(rules, node_traces, from);
                rules.allow(receipt.received, [sent]);
            }
            rules.allow(receipt.received, [!receipt.required]);
            rules.allow(receipt.received, [self.sent_later]);
            open.push((step.atoms.at, receipt.received));
            takers.push(rules.all([receipt.received, receipt.required, Lit::constant(!is_due)]));
        }
        let mut left = Vec::new();
        for &(from, sent) in &self.copies {
            let first = arrivals.len();
            for &(to, received) in &open {
                let arrives = rules.choose([sent]);
                rules.rule(received, [arrives]);
                arrivals.push((from, self.fact.clone(), to, arrives));
            }
            let choices = arrivals[first..].iter().map(|(.., arrives)| *arrives);
            rules.require_at_most(1, choices.clone());
            left.push([sent, !rules.any(choices)]);
        }
        // The choices imply this count, but the solver would have to try every pairing to see it.
        let unsent = self.copies.iter().map(|(_, sent)| !*sent);
        let overdrawn = rules.at_least(self.copies.len() + 1, takers.into_iter().chain(unsent));
        rules.forbid([overdrawn, !self.sent_later]);
        rules.define(left)
    }
}
