//! All that could bring one fact to one node.

use super::future::Future;
use super::node_trace::{NodeTrace, Step};
use super::{Excerpt, Form};
use crate::asp::{Lit, Rules};
use crate::data::{Fact, NodeId, PerNode};
use crate::ground::Signal;
use crate::model::trace::StepId;

pub(super) struct Port<'a> {
    pub(super) excerpt: &'a Excerpt<'a>,
    pub(super) to: NodeId,
    pub(super) slot: usize,
    pub(super) fact: &'a Fact,
    senders: &'a [(NodeId, Signal)],
    /// The messages of the excerpt whose arrival the log leaves open, each with that it is sent.
    pub(super) copies: Vec<(StepId, Lit)>,
    /// How many such messages were sent before the excerpt, and are still in flight.
    pub(super) stock: usize,
    /// Steps after the excerpt may send it, any number of times.
    pub(super) sent_later: Lit,
}

impl<'a> Port<'a> {
    pub(super) fn new(
        rules: &mut Rules,
        excerpt: &'a Excerpt<'a>,
        node_traces: &PerNode<NodeTrace<'a>>,
        futures: &PerNode<Option<Future>>,
        (to, slot): (NodeId, usize),
        astray: Lit,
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
        let sent_later = rules.define(later.chain([[astray, is_message]]));
        let stock = excerpt.stock[to].get(fact).copied().unwrap_or(0);
        Self { excerpt, to, slot, fact, senders, copies, stock, sent_later }
    }

    /// That the step `from`, whose message the log says arrives here, has sent it.
    pub(super) fn has_sent(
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
        rules.define([[sent, step.atoms.done], [step.adrift, step.atoms.done]])
    }
}
