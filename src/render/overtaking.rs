//! Finds a message that overtakes another. Readers used to TCP take that for a fault of the tool.

use std::collections::BTreeMap;

use super::narration::brief;
use crate::data::{Fact, NodeId, Order, Time};
use crate::model::trace::{Arrival, NodeTrace, Trace};

/// A sentence on the first overtaking in `trace`, which is called `title`.
pub(crate) fn remark(title: &str, trace: &Trace) -> Option<String> {
    trace.node_traces.iter_enumerated().find_map(|(from, node_trace)| {
        let (to, later, earlier) = overtaking(node_trace)?;
        Some(format!(
            "In {title}, {} overtakes {} on the way from {} to {}: channels keep no order.",
            brief(later),
            brief(earlier),
            trace.name(from),
            trace.name(to),
        ))
    })
}

/// An addressee, a fact, and one that was first sent before it, yet first arrives after it. Later
/// copies are passed over, since one can stand in for another.
fn overtaking(node_trace: &NodeTrace) -> Option<(NodeId, &Fact, &Fact)> {
    let mut firsts: BTreeMap<(NodeId, &Fact), (Time, Arrival)> = BTreeMap::new();
    for (sent, step) in node_trace.steps.iter_enumerated() {
        for message in step.sent.iter().filter(|message| message.arrives != Arrival::Lost) {
            let first = firsts.entry(message.channel()).or_insert((sent, message.arrives));
            first.1 = first.1.min(message.arrives);
        }
    }
    let mut firsts: Vec<_> = firsts.into_iter().collect();
    // Within one step the earliest arrival comes first, so a drop is always between two steps.
    firsts.order_by_key(|&((to, _), times)| (to, times));
    firsts.array_windows().find_map(|&[((to, earlier), (_, slow)), ((next, later), (_, fast))]| {
        (to == next && fast < slow).then_some((to, later, earlier))
    })
}
