//! Bounds on the causal order of a run whose steps are known, and whose arrivals may not be.

use super::delivery::Delivery;
use super::unreceived::openings;
use crate::data::{NodeId, PerNode, Time};
use crate::log::Log;
use crate::model::trace::{Arrival, Clocks, Latest, Semantics, StepId, Trace};

/// The order that every pairing has. A step of x comes before another step just if that one cannot be served
/// while x stops short of it.
///
/// Where a message may come from the future, or from a step after the log, only the arrivals that the log
/// states are certain.
pub(super) fn necessary<'a>(log: &'a Log, trace: &Trace) -> Clocks<'a> {
    let mut scratch = with_arrivals(log, trace, &mut |_, _, _| None);
    if trace.semantics == Semantics::Sz || !log.complete {
        return Clocks::of(move |node| Clocks::new(&scratch).into_component(node));
    }
    Clocks::of(move |node| {
        let mut latest: Latest = scratch.per_step(None);
        let mut ends: PerNode<_> =
            scratch.node_traces.iter().map(|it| it.steps.next_idx()).collect();
        let mut delivery = Delivery::new(ends.len());
        for end in 0..=ends[node].index() {
            let before: PerNode<_> =
                ends.indices().map(|other| delivery.next(other).time).collect();
            ends[node] = Time::new(end);
            delivery.serve(log, &mut scratch, &ends);
            for (other, start) in before.into_iter_enumerated() {
                latest[other][start..delivery.next(other).time]
                    .iter_mut()
                    .for_each(|it| *it = end.checked_sub(1).map(Time::new));
            }
        }
        latest
    })
}

/// The steps of `trace`, in which each message arrives as early as any pairing lets it. This need be no
/// run. Steps that are unordered here are so under every pairing.
pub(super) fn earliest(log: &Log, trace: &Trace, necessary: &mut Clocks<'_>) -> Trace {
    let (openings, is_causal) = (openings(log, trace), trace.semantics == Semantics::Causal);
    with_arrivals(log, trace, &mut |from, to, position| {
        let times = openings.get(&(to, &trace[from].sent[position].fact))?;
        let past = is_causal.then(|| necessary.latest(to, from)).flatten();
        times.get(times.partition_point(|time| Some(*time) <= past)).copied()
    })
}

/// The steps without their facts. Each message arrives where the log says, or else where `open` does.
fn with_arrivals(
    log: &Log,
    trace: &Trace,
    open: &mut dyn FnMut(StepId, NodeId, usize) -> Option<Time>,
) -> Trace {
    let mut paired = trace.clone();
    for (from, _) in trace.steps() {
        paired[from].facts.retain(|fact| fact.relation.is_built_in());
        for (position, message) in paired[from].sent.iter_mut().enumerate() {
            let is_taken = from.time < log.length(from.node);
            let found = || {
                open(from, message.to, position)
                    .filter(|_| is_taken)
                    .map_or(Arrival::InFlight, Arrival::At)
            };
            message.arrives =
                log.entry(from).arrival(message.to, &message.fact).unwrap_or_else(found);
        }
    }
    paired
}
