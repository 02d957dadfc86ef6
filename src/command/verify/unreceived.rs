//! The messages of a run that no receipt can account for.
//!
//! Copies of a message may arrive together. So one that a pairing leaves in flight can still join the last
//! receipt on its channel, unless that step leads to its sending.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::delivery::Delivery;
use super::findings::Unreceived;
use super::problem::Problem;
use super::rejection::{Fault, Flaw, Rejection};
use crate::cancel::{CancelToken, Stop};
use crate::data::{Fact, NodeId, Ordered, PerNode, Time};
use crate::log::Log;
use crate::model::trace::{Arrival, Semantics, Sent, StepId, Trace};

/// For each addressee and fact, the steps at which a copy could arrive and change nothing, in order.
pub(super) type Openings<'a> = FxHashMap<(NodeId, &'a Fact), Vec<Time>>;

/// The steps that receive a fact, and those that log it among their facts and do not log their receipts.
pub(super) fn openings<'a>(log: &'a Log, trace: &'a Trace) -> Openings<'a> {
    let mut openings = Openings::default();
    for (at, step) in trace.steps() {
        let entry = log.entry(at);
        let held = entry.facts.iter().flatten().filter(|fact| {
            entry.received.is_none() && log.program.signature(fact.relation).message
        });
        for fact in step.received.iter().merge(held).dedup() {
            openings.entry((at.node, fact)).or_default().push(at.time);
        }
    }
    openings
}

/// The messages of `trace` that arrive at no step. A step that the log does not have sends none.
pub(super) fn listed(log: &Log, trace: &Trace) -> Vec<Unreceived> {
    let left = trace
        .messages()
        .filter(|(from, it)| it.arrival().is_none() && from.time < log.length(from.node));
    left.map(|(from, it)| Unreceived { from, to: it.to, fact: it.fact.clone() }).ordered().collect()
}

/// Those that stay unreceived though copies arrive together wherever they can. In a lasso, what is in flight
/// arrives in a later round.
pub(super) fn of_witness(
    Problem { log, cancel, .. }: Problem<'_>,
    witness: &Trace,
) -> Result<Vec<Unreceived>, Stop> {
    let mut left = listed(log, witness);
    if witness.is_lasso() {
        left.retain(|it| {
            witness.crashes(it.to)
                || log.entry(it.from).arrival(it.to, &it.fact) == Some(Arrival::Lost)
        });
    } else if !left.is_empty() {
        let fewer = listed(log, &deliver_most(log, witness, cancel)?.trace);
        left = std::cmp::min_by_key(left, fewer, Vec::len);
    }
    Ok(left)
}

/// Of the messages before a wrong step, those that no line of the log can have received.
pub(super) fn of_rejection(log: &Log, Rejection { run, fault, .. }: &Rejection) -> Vec<Unreceived> {
    let mut left = listed(log, &run.trace);
    if !matches!(fault, Fault::Message(_, Flaw::Undelivered(_))) {
        let lines =
            || log.entries().filter_map(|(at, entry)| Some((at.node, entry.received.as_ref()?)));
        let received: FxHashSet<_> =
            lines().flat_map(|(node, all)| all.iter().map(move |fact| (node, fact))).collect();
        let lines = lines().map(|(node, _)| node).counts();
        left.retain(|it| {
            lines.get(&it.to) == Some(&log.length(it.to)) && !received.contains(&(it.to, &it.fact))
        });
    }
    left
}

/// A pairing in which few messages are left over.
pub(super) struct Delivered {
    /// It ignores the order of queues, so it needs a replay.
    pub(super) trace: Trace,
    /// The last receipt of some channel had to go without a copy that is not lossy.
    pub(super) has_gone_without: bool,
    /// Another pairing may leave fewer such copies.
    pub(super) is_guess: bool,
}

/// A channel whose last opening waits for these copies.
struct Wait<'a> {
    fact: &'a Fact,
    copies: Vec<Sent>,
    /// The last of them from each node.
    senders: Vec<StepId>,
}

/// Pairs the steps of `run` anew. The last opening of each channel waits for all its copies.
///
/// Waiting only delays a step, so if all nodes come to wait, no order of the steps delivers everything.
/// One of them then goes on without.
pub(super) fn deliver_most(
    log: &Log,
    run: &Trace,
    cancel: &CancelToken,
) -> Result<Delivered, Stop> {
    let mut waits = waits(log, run);
    let mut delivered = Delivered { trace: run.clone(), has_gone_without: false, is_guess: false };
    let mut joining = Vec::new();
    if run.semantics == Semantics::Sz {
        // A loss that the log does not state is only the witness's guess.
        let open = run.steps().flat_map(|(from, step)| {
            (0..step.sent.len()).map(move |position| Sent { from, position })
        });
        for copy in open.filter(|it| {
            run[*it].arrives == Arrival::Lost
                && log.entry(it.from).arrival(run[*it].to, &run[*it].fact).is_none()
        }) {
            delivered.trace[copy].arrives = Arrival::InFlight;
        }
        let all = waits.into_iter_enumerated().flat_map(|(node, all)| {
            all.into_iter().map(move |(time, waits)| (StepId { node, time }, waits))
        });
        joining.extend(all.flat_map(|(at, waits)| {
            waits.into_iter().flat_map(|it| it.copies).map(move |copy| (copy, at))
        }));
    } else {
        let steps = delivered.trace.node_traces.iter_mut().flat_map(|it| &mut it.steps);
        steps.flat_map(|step| &mut step.sent).for_each(|it| it.arrives = Arrival::InFlight);
        let mut delivery = Delivery::new(waits.len());
        loop {
            cancel.check()?;
            let end = |(node, waits): (NodeId, &BTreeMap<Time, _>)| {
                waits.keys().next().copied().unwrap_or(run.node_traces[node].steps.next_idx())
            };
            delivery.serve(log, &mut delivered.trace, &waits.iter_enumerated().map(end).collect());
            let ready = waits.iter_enumerated().filter_map(|(node, waits)| {
                let (time, waits) = waits.first_key_value()?;
                let is_ready =
                    delivery.next(node).time == *time && delivery.awaited(log, run, node).is_none();
                let late = waits
                    .iter()
                    .filter(|it| !it.senders.iter().all(|from| delivery.has_served(*from)));
                is_ready.then(|| {
                    (
                        late.map(|it| !log.program.marks(it.fact.relation).lossy).max(),
                        StepId { node, time: *time },
                    )
                })
            });
            let ready = ready.collect_vec();
            let Some(&(loses, at)) = ready.iter().min() else { break };
            if loses == Some(true) {
                delivered.has_gone_without = true;
                delivered.is_guess |= ready.len() > 1;
            }
            let copies = waits[at.node]
                .pop_first()
                .into_iter()
                .flat_map(|(_, waits)| waits)
                .flat_map(|it| it.copies);
            joining.extend(
                copies.filter(|copy| delivery.has_served(copy.from)).map(|copy| (copy, at)),
            );
        }
    }
    let trace = &mut delivered.trace;
    for (copy, at) in joining
        .into_iter()
        .filter(|(copy, _)| trace[*copy].arrives == Arrival::InFlight)
        .collect_vec()
    {
        trace[copy].arrives = Arrival::At(at.time);
        if let Err(place) = trace[at].received.binary_search(&run[copy].fact) {
            trace[at].received.insert(place, run[copy].fact.clone());
        }
    }
    Ok(delivered)
}

/// For each node, the steps that are the last opening of some channel. Under `#serial` no copy joins another.
fn waits<'a>(log: &'a Log, run: &'a Trace) -> PerNode<BTreeMap<Time, Vec<Wait<'a>>>> {
    let mut copies = FxHashMap::<_, Vec<_>>::default();
    for (from, step) in run
        .steps()
        .filter(|(from, _)| !log.program.is_serial() && from.time < log.length(from.node))
    {
        let open = step
            .sent
            .iter()
            .enumerate()
            .filter(|(_, it)| log.entry(from).arrival(it.to, &it.fact).is_none());
        open.for_each(|(position, it)| {
            copies.entry(it.channel()).or_default().push(Sent { from, position })
        });
    }
    let mut waits: PerNode<BTreeMap<_, Vec<_>>> =
        run.node_traces.iter().map(|_| BTreeMap::new()).collect();
    for ((node, fact), times) in openings(log, run) {
        if let Some((copies, last)) = copies.remove(&(node, fact)).zip(times.last()) {
            let senders = copies
                .iter()
                .rev()
                .map(|copy| copy.from)
                .dedup_by(|a, b| a.node == b.node)
                .collect();
            waits[node].entry(*last).or_default().push(Wait { fact, copies, senders });
        }
    }
    waits
}
