//! The part of a replay that concerns channels: arrivals, losses, and lasso conditions 2 and 3.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::Replay;
use super::violation::{Checked, Ended, ViolationKind};
use crate::data::{Fact, NodeId};
use crate::model::Network;
use crate::model::trace::{Arrival, Semantics, StepId, Trace};
use crate::program::OFTEN;

/// What happens on one channel. Lost messages are not counted.
#[derive(Clone, Copy, Debug, Default)]
struct Traffic {
    in_flight: bool,
    sent_in_loop: bool,
    /// The first receipt that has no sender in the trace.
    from_beyond: Option<StepId>,
    received_in_loop: bool,
    ample: bool,
    /// Messages from a stem that arrive in the loop.
    borrowed: usize,
    /// Messages from a loop that are in flight.
    repaid: usize,
}

/// The channels on which something is sent.
#[derive(Default)]
pub(super) struct Channels<'a>(IndexMap<(NodeId, &'a Fact), Traffic, FxBuildHasher>);

impl<'a> Replay<'a> {
    /// Checks that what is received is what arrives, and that losses are allowed.
    pub(super) fn check_arrivals(self) -> Result<Channels<'a>, Ended> {
        let trace = self.trace;
        check_losses(trace, self.network)?;
        let mut channels = self.count_traffic();
        let mut arrived = FxHashSet::default();
        for (_, to, fact) in trace.deliveries() {
            if trace[to].received.binary_search(fact).is_err() {
                return Err(ViolationKind::NotReceived(fact.clone()).at(trace, to));
            }
            arrived.insert((to, fact));
        }
        for (at, step) in trace.steps() {
            for fact in &step.received {
                let traffic = channels.0.get_mut(&(at.node, fact));
                let Some(traffic) = traffic else {
                    return Err(ViolationKind::NotSent(fact.clone()).at(trace, at));
                };
                traffic.received_in_loop |= trace.in_loop(at);
                if !arrived.contains(&(at, fact)) {
                    if trace.semantics == Semantics::Causal
                        || !traffic.sent_in_loop && !traffic.ample
                    {
                        return Err(ViolationKind::NotSent(fact.clone()).at(trace, at));
                    }
                    traffic.from_beyond.get_or_insert(at);
                }
            }
        }
        Ok(channels)
    }

    /// Makes ample each further channel that needs to be and is free in this trace, and lists
    /// those. The facts of `trace` must be known to follow from its receipts.
    pub(super) fn check_freeness(
        self,
        channels: &mut Channels<'_>,
    ) -> Result<Vec<(NodeId, Fact)>, Ended> {
        let mut free = Vec::new();
        for (&(to, fact), traffic) in channels.0.iter_mut().filter(|(_, traffic)| !traffic.ample) {
            let overdraws = traffic.from_beyond.is_some() || traffic.borrowed > traffic.repaid;
            traffic.ample = overdraws
                && self.trace.semantics == Semantics::Sz
                && traffic.sent_in_loop
                && self.is_free_in(to, fact)?;
            if traffic.ample {
                free.push((to, fact.clone()));
            } else if let Some(at) = traffic.from_beyond {
                return Err(ViolationKind::NotSent(fact.clone()).at(self.trace, at));
            }
        }
        Ok(free)
    }

    fn count_traffic(self) -> Channels<'a> {
        let (trace, program) = (self.trace, self.interpreter.program());
        let is_free = |fact: &Fact| {
            program.is_loose() || program.relations().get(&fact.relation).is_some_and(|r| r.free)
        };
        let mut channels = Channels::default();
        for (from, message) in trace.messages() {
            let traffic = channels.0.entry(message.channel()).or_default();
            let from_loop = trace.in_loop(from);
            if from_loop && !traffic.sent_in_loop {
                traffic.sent_in_loop = true;
                traffic.ample = trace.semantics == Semantics::Sz && is_free(&message.fact);
            }
            match message.arrives {
                Arrival::At(time) => {
                    let into_loop = trace.in_loop(StepId { node: message.to, time });
                    traffic.borrowed += usize::from(into_loop && !from_loop);
                }
                Arrival::InFlight => {
                    traffic.in_flight = true;
                    traffic.repaid += usize::from(from_loop);
                }
                Arrival::Lost => {}
            }
        }
        if program.is_loose() && trace.semantics == Semantics::Sz && !trace.is_lasso() {
            let sends = trace.messages().map(|(from, message)| (from.node, message.channel()));
            for ((_, channel), _) in sends.counts().into_iter().filter(|(_, sent)| *sent >= OFTEN) {
                channels.0[&channel].ample = true;
            }
        }
        channels
    }
}

impl Channels<'_> {
    pub(super) fn is_ample(&self, node: NodeId, fact: &Fact) -> bool {
        self.0.get(&(node, fact)).is_some_and(|traffic| traffic.ample)
    }

    /// Lasso conditions 2 and 3. Messages to a node that has crashed need not arrive.
    pub(super) fn check_loops(&self, trace: &Trace) -> Checked {
        for (&(node, fact), traffic) in &self.0 {
            let Some(time) = trace.node_traces[node].loop_start else { continue };
            let start = StepId { node, time };
            if (traffic.in_flight || traffic.sent_in_loop) && !traffic.received_in_loop {
                return Err(ViolationKind::Unfair(fact.clone()).at(trace, start));
            }
            if traffic.borrowed > traffic.repaid && !traffic.ample {
                return Err(ViolationKind::Unpaid(fact.clone()).at(trace, start));
            }
        }
        Ok(())
    }
}

fn check_losses(trace: &Trace, Network { lose, crash: _ }: Network) -> Checked {
    let lost = trace.messages().filter(|(_, message)| message.arrives == Arrival::Lost);
    for (earlier, (from, message)) in lost.enumerate() {
        if message.to == from.node || trace.in_loop(from) {
            return Err(ViolationKind::CannotBeLost(message.fact.clone()).at(trace, from));
        }
        if earlier >= lose {
            return Err(ViolationKind::TooManyLost(lose).at(trace, from));
        }
    }
    Ok(())
}
