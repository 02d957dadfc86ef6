//! How far apart two traces of the same nodes are, and where they part.

use std::collections::BTreeSet;

use crate::data::{Fact, Ordered, Time};
use crate::model::trace::{Step, StepId, Trace};
use crate::program::Program;

/// The number of receipts, restarts and chosen facts, each with its node and step, that only one of the
/// traces has. Without the program, no fact is known to be chosen.
pub(crate) fn distance(program: Option<&Program>, traces: [&Trace; 2]) -> usize {
    let is_chosen = |fact: &&Fact| {
        **fact == Fact::start() || program.is_some_and(|it| it.is_chosen(fact.relation))
    };
    let [left, right] = traces.map(|trace| {
        let steps = trace.steps();
        let inputs = steps.flat_map(|(at, step)| {
            step.received.iter().chain(step.facts.iter().filter(is_chosen)).map(move |f| (at, f))
        });
        inputs.collect_tree::<BTreeSet<_>>()
    });
    left.symmetric_difference(&right).count()
}

/// The earliest step that differs; `None` if the traces are the same, whatever their semantics.
///
/// What a node sees, or its crash, comes before what becomes of its messages, and both before the
/// length of a run.
pub(crate) fn first_difference(traces: [&Trace; 2]) -> Option<StepId> {
    let crashes =
        |trace: &Trace| trace.node_traces.indices().filter(|&node| trace.crashes(node)).count();
    let [fuller, other] =
        if crashes(traces[1]) < crashes(traces[0]) { [traces[1], traces[0]] } else { traces };
    let order = fuller.linearise();
    let first = |differ: fn(&Step, &Step) -> bool| {
        order.iter().copied().find(|&at| {
            let step = other.node_traces[at.node].steps.get(at.time);
            step.map_or_else(|| other.crashes(at.node), |step| differ(&fuller[at], step))
        })
    };
    let shapes = traces[0].node_traces.iter_enumerated().zip(&traces[1].node_traces);
    let shapes = shapes.filter_map(|((node, left), right)| {
        let (lengths, loops) =
            ([left, right].map(|l| l.steps.len()), [left, right].map(|l| l.loop_start));
        let end = Time::new(lengths[0].min(lengths[1]));
        let time = match loops {
            _ if loops[0] != loops[1] => loops.into_iter().flatten().chain([end]).min(),
            _ => (lengths[0] != lengths[1]).then_some(end),
        };
        Some(StepId { node, time: time? })
    });
    first(|left, right| (&left.received, &left.facts) != (&right.received, &right.facts))
        .or_else(|| first(|left, right| left != right))
        .or_else(|| shapes.min())
}
