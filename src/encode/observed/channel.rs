//! All that could bring one fact to one node, and the rules by which it arrives.

use itertools::Itertools;

use super::future::Future;
use super::node_trace::{NodeTrace, Step};
use super::queue::{Queued, Queues};
use super::{Excerpt, Fate, Form};
use crate::asp::{Lit, Rules};
use crate::data::{Fact, NodeId, PerNode};
use crate::ground::Signal;
use crate::model::trace::{Arrival, Semantics, StepId};
use crate::program::Marks;

/// A step at which the fact may be received.
struct Opening {
    offset: usize,
    at: StepId,
    received: Lit,
    required: Lit,
    is_denied: bool,
    /// For each message that is said to arrive here, that it is sent.
    due: Vec<Lit>,
    /// For each other message that could, that it does.
    arrivals: Vec<Lit>,
}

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
    /// The same for each sender, and that a value past those that were grounded may bring it.
    later: Vec<(NodeId, Lit)>,
    unknown: Lit,
    marks: Marks,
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
        let later = senders
            .iter()
            .filter_map(|&(from, signal)| {
                futures[from]
                    .as_ref()
                    .map(|future| (from, rules.all([future.reached, future.may(signal)])))
            })
            .collect::<Vec<_>>();
        let is_message = Lit::constant(excerpt.program.signature(fact.relation).message);
        let unknown = rules.all([escaped, is_message]);
        let sent_later = rules.any(later.iter().map(|(_, lit)| *lit).chain([unknown]));
        let marks = excerpt.program.marks(fact.relation);
        let in_flight = excerpt.in_flight[to].get(fact).copied().unwrap_or(0);
        Self {
            excerpt,
            to,
            slot,
            fact,
            senders,
            copies,
            in_flight,
            sent_later,
            later,
            unknown,
            marks,
        }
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
        // For a duplicating fact, that an earlier step has received it.
        let mut heard = Lit::FALSE;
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
                // A duplicating copy is never spent.
                if self.marks.duplicating {
                    spared = vec![heard];
                } else {
                    spared.push(!takes);
                }
                let copies =
                    self.copies.iter().filter(|(from, _)| from.node != at.node || *from < at);
                let among = copies.map(|(_, sent)| *sent).chain(spared.iter().copied());
                let enough = rules.at_least(spared.len().saturating_sub(self.in_flight), among);
                needs.push(rules.define([[!takes], [enough], [self.sent_later]]));
            }
            if self.marks.duplicating {
                heard = rules.any([heard, receipt.received]);
            }
            node_traces[self.to].steps[offset].needs.extend(needs);
        }
        if !self.excerpt.goes_on(self.to) {
            return Lit::FALSE;
        }
        if self.marks.duplicating {
            return rules.any(
                self.copies
                    .iter()
                    .map(|(_, sent)| *sent)
                    .chain([heard, Lit::constant(self.in_flight > 0)]),
            );
        }
        let more = (spared.len() + 1).saturating_sub(self.in_flight);
        rules.at_least(more, self.copies.iter().map(|(_, sent)| *sent).chain(spared))
    }

    /// Delivery by choice: each message chooses its arrival, and a receipt depends positively on it.
    /// `notice` says that a detector has sent the fact. The result is that of [`Self::deliver_causally`].
    pub(super) fn deliver_by_choice(
        &self,
        rules: &mut Rules,
        node_traces: &mut PerNode<NodeTrace<'_>>,
        notice: Lit,
        queues: &mut Queues,
        fates: &mut Vec<Fate>,
    ) -> Lit {
        let (is_causal, steps) =
            (self.excerpt.semantics == Semantics::Causal, &node_traces[self.to].steps);
        let mut open = Vec::new();
        for (offset, step) in steps.iter().enumerate() {
            let receipt = &step.atoms.receipts[self.slot];
            rules.forbid([
                Lit::constant(step.entry.is_due(self.fact)),
                receipt.required,
                !receipt.received,
            ]);
            // A step that is said not to receive it needs no arrival, even while that is switched off.
            let is_denied = step
                .entry
                .received
                .as_ref()
                .is_some_and(|all| all.binary_search(self.fact).is_err());
            if receipt.received != Lit::FALSE {
                let due = step
                    .entry
                    .senders(self.fact)
                    .map(|from| self.has_sent(rules, node_traces, from))
                    .collect();
                let (at, received, required) = (step.atoms.at, receipt.received, receipt.required);
                open.push(Opening {
                    offset,
                    at,
                    received,
                    required,
                    is_denied,
                    due,
                    arrivals: Vec::new(),
                });
            }
        }
        let (mut left, unsent) = (Vec::new(), self.unsent(rules, &node_traces[self.to], notice));
        let sent = self.copies.iter().map(|&(from, sent)| (Some(from), from, sent));
        for (copy, after, sent) in sent.chain(unsent.iter().map(|&(after, lit)| (None, after, lit)))
        {
            let is_in_time = |it: &&mut Opening| {
                !it.is_denied && (!is_causal || after.node != self.to || after < it.at)
            };
            let mut arrivals = Vec::new();
            for opening in open.iter_mut().filter(is_in_time) {
                opening.arrivals.push(rules.choose([sent]));
                arrivals.push((opening.at.time, opening.arrivals[opening.arrivals.len() - 1]));
            }
            rules.require_at_most(1, arrivals.iter().map(|(_, arrives)| *arrives));
            let stays =
                rules.all([sent].into_iter().chain(arrivals.iter().map(|(_, arrives)| !*arrives)));
            left.push([stays]);
            if let Some(from) = copy {
                let lost = queues.loss(rules, self.marks, from.node != self.to, stays);
                let waits = rules.all([stays, !lost]);
                let ends = arrivals
                    .iter()
                    .map(|&(time, lit)| (Arrival::At(time), lit))
                    .chain([(Arrival::Lost, lost), (Arrival::InFlight, waits)]);
                fates.extend(ends.map(|(arrives, holds)| Fate {
                    from,
                    to: self.to,
                    fact: self.fact.clone(),
                    arrives,
                    holds,
                }));
                queues.add(self.marks, from, Queued { sent: rules.all([sent, !lost]), arrivals });
            }
        }
        self.queue_stated(rules, node_traces, queues);

        let may_restart =
            self.marks.logged && self.excerpt.program.restarts() && self.excerpt.goes_on(self.to);
        let (mut heard, mut takers) = (Lit::FALSE, Vec::new());
        for Opening { offset, at, received, required, is_denied, due, arrivals } in open {
            if self.excerpt.program.is_serial() {
                rules.require_at_most(usize::from(due.is_empty()), arrivals.iter().copied());
            }
            let later = self
                .later
                .iter()
                .map(|&(from, lit)| queues.add_later(rules, self.marks, from, at.time, lit));
            let mut causes = later.collect::<Vec<_>>();
            causes.extend([!required, self.unknown, Lit::constant(may_restart && !is_causal)]);
            causes.extend(self.marks.duplicating.then_some(heard));
            let needs = &mut node_traces[self.to].steps[offset].needs;
            if is_causal {
                arrivals.iter().for_each(|arrives| rules.forbid([*arrives, !received]));
                // The step comes after the sender of each message that arrives, though one is enough.
                needs.extend(arrivals.iter().map(|arrives| rules.any([!*arrives, *arrives])));
                needs.extend(due.iter().map(|sent| rules.any([!required, *sent])));
                needs.push(
                    rules.any(
                        causes
                            .into_iter()
                            .chain(arrivals)
                            .chain([!received, Lit::constant(!due.is_empty())]),
                    ),
                );
            } else {
                arrivals.iter().for_each(|arrives| rules.rule(received, [*arrives]));
                causes
                    .into_iter()
                    .chain(due.iter().copied())
                    .for_each(|cause| rules.allow(received, [cause]));
            }
            takers.push(rules.all([
                received,
                required,
                Lit::constant(due.is_empty() && !is_denied),
            ]));
            heard = if self.marks.duplicating || may_restart {
                rules.any([heard, received])
            } else {
                heard
            };
        }
        if !self.marks.duplicating && !may_restart {
            // The choices imply this count, but the solver would have to try every pairing to see it.
            let missing = self.copies.iter().chain(&unsent).map(|(_, sent)| !*sent);
            let overdrawn = rules
                .at_least(self.copies.len() + unsent.len() + 1, takers.into_iter().chain(missing));
            rules.forbid([overdrawn, !self.sent_later]);
        }
        rules.define(left.into_iter().chain([[heard]]))
    }

    /// The notice and the replays, each with a step that comes before it.
    fn unsent(
        &self,
        rules: &mut Rules,
        addressee: &NodeTrace<'_>,
        notice: Lit,
    ) -> Vec<(StepId, Lit)> {
        let crashed = self.fact.args.first().and_then(|name| self.excerpt.program.node_id(*name));
        let mut unsent =
            Vec::from_iter(crashed.map(|node| (StepId { node, time: 0.into() }, notice)));
        let mut heard = Lit::FALSE;
        for (step, next) in addressee.steps.iter().tuple_windows().filter(|_| self.marks.logged) {
            heard = rules.any([heard, step.atoms.receipts[self.slot].received]);
            unsent.push((step.atoms.at, rules.all([heard, next.restarts])));
        }
        unsent.retain(|(_, sent)| *sent != Lit::FALSE);
        unsent
    }

    /// Puts in their queues the messages whose fate the log states, unless that is to be lost.
    fn queue_stated(
        &self,
        rules: &mut Rules,
        node_traces: &PerNode<NodeTrace<'_>>,
        queues: &mut Queues,
    ) {
        for &(from, signal) in self.senders.iter().filter(|_| self.marks.queue.is_some()) {
            for step in &node_traces[from].steps {
                let sent = step.frame.get(signal);
                let arrivals = match step.entry.arrival(self.to, self.fact) {
                    Some(Arrival::At(time)) => {
                        let receipt = node_traces[self.to]
                            .steps
                            .get(time.index())
                            .map(|step| &step.atoms.receipts[self.slot]);
                        Vec::from_iter(
                            receipt.map(|receipt| (time, rules.all([sent, receipt.required]))),
                        )
                    }
                    Some(Arrival::InFlight) => Vec::new(),
                    Some(Arrival::Lost) if from == self.to && !self.marks.lossy => Vec::new(),
                    Some(Arrival::Lost) | None => continue,
                };
                queues.add(self.marks, step.atoms.at, Queued { sent, arrivals });
            }
        }
    }
}
