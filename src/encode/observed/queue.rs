//! The order in which the messages of `#fifo` relations arrive at one node.

use std::collections::BTreeMap;

use crate::asp::{Lit, Rules};
use crate::data::{NodeId, Time};
use crate::model::trace::StepId;
use crate::program::Marks;

/// A message in a queue.
pub(super) struct Queued {
    /// It is sent, and is not lost.
    pub(super) sent: Lit,
    /// The steps at which it could arrive, in order.
    pub(super) arrivals: Vec<(Time, Lit)>,
}

/// Sorts after every step.
const BEYOND: usize = usize::MAX;

#[derive(Default)]
pub(super) struct Queues {
    /// By sender and `#fifo`, and then by the step that sends them.
    batches: BTreeMap<(NodeId, usize), BTreeMap<usize, Vec<Queued>>>,
    may_lose: bool,
    /// The losses that count against `--lose`.
    losses: Vec<Lit>,
}

impl Queues {
    pub(super) fn new(may_lose: bool) -> Self {
        Self { may_lose, ..Self::default() }
    }

    /// That a message which `stays` in flight is lost. Outside a queue that would change nothing.
    pub(super) fn loss(
        &mut self,
        rules: &mut Rules,
        marks: Marks,
        travels: bool,
        stays: Lit,
    ) -> Lit {
        let may_be_lost = marks.queue.is_some() && (marks.lossy || travels && self.may_lose);
        let lost = rules.choose([stays, Lit::constant(may_be_lost)]);
        self.losses.extend((!marks.lossy).then_some(lost));
        lost
    }

    pub(super) fn add(&mut self, marks: Marks, from: StepId, message: Queued) {
        self.put(marks, from.node, from.time.index(), message);
    }

    /// That a message which `from` may send after the excerpt arrives at `time`.
    pub(super) fn add_later(
        &mut self,
        rules: &mut Rules,
        marks: Marks,
        from: NodeId,
        time: Time,
        sent: Lit,
    ) -> Lit {
        if marks.queue.is_none() {
            return sent;
        }
        let arrives = rules.choose([sent]);
        self.put(marks, from, BEYOND, Queued { sent: Lit::FALSE, arrivals: vec![(time, arrives)] });
        arrives
    }

    fn put(&mut self, marks: Marks, from: NodeId, step: usize, message: Queued) {
        if let Some(queue) = marks.queue {
            self.batches.entry((from, queue)).or_default().entry(step).or_default().push(message);
        }
    }

    /// Forbids each arrival while a message of an earlier step is in flight, unless what is sent may be
    /// inexact because a value has `escaped`. Returns the losses that count.
    pub(super) fn finish(self, rules: &mut Rules, escaped: Lit) -> Vec<Lit> {
        for batches in self.batches.values() {
            // For each step at which a later message could arrive, that an earlier one is still in flight.
            let times = batches.values().flatten().flat_map(|message| &message.arrivals);
            let mut wanted = BTreeMap::<Time, (usize, Lit)>::new();
            times.for_each(|(time, _)| wanted.entry(*time).or_insert((0, Lit::FALSE)).0 += 1);
            for batch in batches.values() {
                for (time, arrives) in batch.iter().flat_map(|message| &message.arrivals) {
                    let (uses, is_blocked) = wanted.get_mut(time).expect("it has been counted");
                    rules.forbid([*arrives, *is_blocked, !escaped]);
                    *uses -= 1;
                }
                wanted.retain(|_, (uses, _)| *uses > 0);
                for message in batch.iter().filter(|message| message.sent != Lit::FALSE) {
                    let (mut waits, mut arrivals) =
                        (message.sent, message.arrivals.iter().peekable());
                    for (time, (_, is_blocked)) in &mut wanted {
                        while let Some((_, arrives)) = arrivals.next_if(|(at, _)| at <= time) {
                            waits = rules.all([waits, !*arrives]);
                        }
                        *is_blocked = rules.any([*is_blocked, waits]);
                    }
                }
            }
        }
        self.losses
    }
}
