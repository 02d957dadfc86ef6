//! The part of a replay that concerns channels: arrivals, repeats, replays, and lasso conditions 2 and 3.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::Replay;
use super::violation::{Checked, Ended, ViolationKind};
use crate::data::{Fact, NodeId, Time};
use crate::model::trace::{Arrival, Semantics, StepId};
use crate::program::OFTEN;

/// What happens on one channel.
#[derive(Clone, Debug, Default)]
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
    first_arrival: Option<Time>,
    first_receipt: Option<Time>,
    last_stem_receipt: Option<Time>,
    /// If it is logged: the steps that follow a restart, and come after its first receipt.
    restarts: Vec<Time>,
    /// The receipts that are put down to the replays of those.
    replays: Vec<Time>,
}

/// The channels on which something is sent.
#[derive(Default)]
pub(super) struct Channels<'a>(IndexMap<(NodeId, &'a Fact), Traffic, FxBuildHasher>);

impl<'a> Replay<'a> {
    /// Checks that what is received is what arrives, or else a repeat, a replay or a notice.
    pub(super) fn check_arrivals(self) -> Result<Channels<'a>, Ended> {
        let (trace, program) = (self.trace, self.interpreter.program());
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
                let marks = program.marks(fact.relation);
                if marks.detector {
                    channels.0.entry((at.node, fact)).or_default();
                }
                let traffic = channels.0.get_mut(&(at.node, fact));
                let Some(traffic) = traffic else {
                    return Err(ViolationKind::NotSent(fact.clone()).at(trace, at));
                };
                traffic.received_in_loop |= trace.in_loop(at);
                let is_first = *traffic.first_receipt.get_or_insert(at.time) == at.time;
                if is_first && marks.logged {
                    let later = trace.node_traces[at.node]
                        .steps
                        .iter_enumerated()
                        .skip(at.time.index() + 1);
                    traffic.restarts = later
                        .filter(|(_, step)| step.is_restarted())
                        .map(|(time, _)| time)
                        .collect();
                }
                if !trace.in_loop(at) {
                    traffic.last_stem_receipt = Some(at.time);
                }
                let is_repeat =
                    marks.duplicating && traffic.first_arrival.is_some_and(|first| first < at.time);
                if arrived.contains(&(at, fact)) || is_repeat || marks.detector && is_first {
                    continue;
                }
                let restart =
                    traffic.restarts.get(traffic.replays.len()).filter(|_| !trace.in_loop(at));
                if restart
                    .is_some_and(|restart| *restart <= at.time || trace.semantics == Semantics::Sz)
                {
                    traffic.replays.push(at.time);
                } else {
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
            let is_queued = self.interpreter.program().marks(fact.relation).queue.is_some();
            traffic.ample = overdraws
                && !is_queued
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
                    // A duplicating message can arrive again in the next round, so nothing is owed for it.
                    traffic.borrowed += usize::from(
                        into_loop
                            && !from_loop
                            && !program.marks(message.fact.relation).duplicating,
                    );
                    traffic.first_arrival =
                        Some(traffic.first_arrival.map_or(time, |first| first.min(time)));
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

    /// Lasso conditions 2 and 3, and that each replay arrives in a stem. Messages to a node that has
    /// crashed need not arrive.
    pub(super) fn check_loops(self, channels: &Channels<'_>) -> Checked {
        let (trace, program) = (self.trace, self.interpreter.program());
        for (&(node, fact), traffic) in &channels.0 {
            let Some(time) = trace.node_traces[node].loop_start else { continue };
            let (start, is_lossy) = (StepId { node, time }, program.marks(fact.relation).lossy);
            if (traffic.in_flight && !is_lossy || traffic.sent_in_loop) && !traffic.received_in_loop
            {
                return Err(ViolationKind::Unfair(fact.clone()).at(trace, start));
            }
            if traffic.borrowed > traffic.repaid && !traffic.ample {
                return Err(ViolationKind::Unpaid(fact.clone()).at(trace, start));
            }
            // Unless it needs a step of its own, a replay may arrive together with another copy.
            let may_join = !program.is_serial()
                && (trace.semantics == Semantics::Sz
                    || traffic.last_stem_receipt >= traffic.restarts.last().copied());
            if traffic.replays.len() < traffic.restarts.len() && !may_join && !is_lossy {
                return Err(ViolationKind::Undelivered(fact.clone()).at(trace, start));
            }
        }
        Ok(())
    }
}

impl Channels<'_> {
    /// The steps whose receipts on a channel are replays that one at `time` could have caused.
    pub(super) fn replays_of(&self, node: NodeId, fact: &Fact, time: Time) -> Vec<Time> {
        let traffic = self.0.get(&(node, fact)).into_iter();
        let replays = traffic.flat_map(|it| {
            it.replays.iter().zip(it.restarts.iter().filter(|restart| **restart > time))
        });
        replays.map(|(replay, _)| *replay).collect()
    }

    pub(super) fn has_early_replay(&self) -> bool {
        self.0
            .values()
            .any(|it| it.replays.iter().zip(&it.restarts).any(|(replay, restart)| replay < restart))
    }

    pub(super) fn is_ample(&self, node: NodeId, fact: &Fact) -> bool {
        self.0.get(&(node, fact)).is_some_and(|traffic| traffic.ample)
    }
}
