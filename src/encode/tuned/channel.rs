//! The sends and receipts of one channel, as every precision needs them.

use super::Shape;
use super::node_trace::{NodeTrace, Step};
use crate::asp::{Lit, Rules, Vertex};
use crate::data::{NodeId, PerNode};
use crate::ground;
use crate::program::{Marks, OFTEN, Program};

/// A message that may be sent.
#[derive(Clone, Debug)]
pub(super) struct Message {
    pub(super) from: NodeId,
    pub(super) time: usize,
    pub(super) vertex: Vertex,
    pub(super) looping: Lit,
    pub(super) sent: Lit,
    pub(super) lost: Lit,
    /// It is sent, and is free to arrive.
    pub(super) travels: Lit,
    /// That it arrives at each step of the addressee. Empty in a relaxation.
    pub(super) arrivals: Vec<Lit>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Receipt {
    pub(super) received: Lit,
    pub(super) live: Lit,
    pub(super) looping: Lit,
    pub(super) vertex: Vertex,
}

/// The atoms of one channel.
#[derive(Debug)]
pub(super) struct Channel {
    pub(super) to: NodeId,
    pub(super) marks: Marks,
    /// By sender, then by step.
    pub(super) messages: Vec<Message>,
    pub(super) receipts: Vec<Receipt>,
    /// It is a lasso, and the addressee has not crashed.
    pub(super) fair: Lit,
    pub(super) sent_in_loop: Lit,
    pub(super) received_in_loop: Lit,
    /// The fact may arrive with no sender in the window.
    pub(super) ample: Lit,
}

impl Channel {
    pub(super) fn new(
        rules: &mut Rules,
        shape: Shape,
        channel: &ground::Channel,
        program: &Program,
        node_traces: &PerNode<NodeTrace<'_>>,
    ) -> Self {
        let (loose, marks) = (program.is_loose(), program.marks(channel.fact.relation));
        // Elsewhere a lossy message that stays in flight is as good as lost.
        let loss_shows =
            marks.queue.is_some() || program.flying().any(|it| it == channel.fact.relation);
        let mut messages = Vec::new();
        for &(from, signal) in &channel.senders {
            let losable = Lit::constant(match marks.lossy {
                true => loss_shows,
                false => {
                    shape.faults.lose > 0 && from != channel.to && (shape.is_lasso() || loss_shows)
                }
            });
            for (time, step) in node_traces[from].steps.iter().enumerate() {
                let fires = step.frame.get(signal);
                // Only a live step has a receipt.
                let forwards = step.receipts.binary_search(&fires).is_ok();
                let sent = if forwards { fires } else { rules.all([step.live, fires]) };
                if sent != Lit::FALSE {
                    let lost = rules.choose([
                        losable,
                        sent,
                        if marks.lossy { Lit::TRUE } else { !step.looping },
                    ]);
                    let held_back = rules.all([
                        node_traces[from].frozen,
                        step.last,
                        Lit::constant(shape.is_causal()),
                    ]);
                    let travels = rules.all([sent, !lost, !held_back]);
                    let (vertex, looping, arrivals) = (step.vertex, step.looping, Vec::new());
                    messages.push(Message {
                        from,
                        time,
                        vertex,
                        looping,
                        sent,
                        lost,
                        travels,
                        arrivals,
                    });
                }
            }
        }
        let receipt = |step: &Step| {
            let Step { live, looping, vertex, .. } = *step;
            Receipt { received: step.receipts[channel.slot], live, looping, vertex }
        };
        let receipts: Vec<_> = node_traces[channel.to].steps.iter().map(receipt).collect();
        let sent_in_loop = rules.define(
            messages.iter().map(|it| [if marks.lossy { it.sent } else { it.travels }, it.looping]),
        );
        let received_in_loop = rules.define(receipts.iter().map(|at| [at.received, at.looping]));
        let fair = if shape.is_lasso() { !node_traces[channel.to].crashed } else { Lit::FALSE };
        let ample = match (shape.is_causal(), shape.is_lasso()) {
            (false, true) if loose || channel.is_free() => sent_in_loop,
            (false, false) if loose => {
                let senders = messages.chunk_by(|left, right| left.from == right.from);
                let often =
                    senders.map(|all| rules.at_least(OFTEN, all.iter().map(|one| one.sent)));
                let often: Vec<_> = often.collect();
                rules.any(often)
            }
            _ => Lit::FALSE,
        };

        rules.forbid([fair, sent_in_loop, !received_in_loop]);
        // By lasso condition 3, a loop that is sent nothing cannot borrow either.
        rules.forbid([received_in_loop, !sent_in_loop, Lit::constant(!marks.duplicating)]);
        Self {
            to: channel.to,
            marks,
            messages,
            receipts,
            fair,
            sent_in_loop,
            received_in_loop,
            ample,
        }
    }

    /// Lets the fact arrive at any step, where `cause` holds.
    pub(super) fn may_arrive(&self, rules: &mut Rules, cause: Lit) {
        self.receipts.iter().for_each(|at| rules.allow(at.received, [cause, at.live]));
    }

    pub(super) fn senders(&self) -> impl Iterator<Item = &[Message]> {
        self.messages.chunk_by(|left, right| left.from == right.from)
    }
}
