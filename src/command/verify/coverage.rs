//! How much of a run a log observes, which is all that its acceptance speaks of.

use itertools::Itertools;
use serde::Serialize;

use crate::log::{Entry, Log};
use crate::model::trace::Arrival;
use crate::render::layout::some_of;
use crate::syntax::{counted, listed};

/// What the log observes.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct Observed {
    /// The relations that `facts` lists.
    relations: Vec<&'static str>,
    /// How many nodes have a line.
    #[cfg_attr(test, schemars(skip_serializing_if = "added_later"))]
    nodes: usize,
    /// How many steps have a line.
    steps: usize,
    /// How many of them have `facts`.
    facts: usize,
    /// How many of them have `received`.
    received: usize,
    /// How many of them have `sent`.
    sent: usize,
    /// How many messages have `arrives`.
    arrivals: usize,
    /// How many of them are lost.
    #[cfg_attr(test, schemars(skip_serializing_if = "added_later"))]
    lost: usize,
    /// Whether the log was taken to have each node's last step.
    complete: bool,
    /// Whether steps after a node's last line were allowed to explain it.
    #[cfg_attr(test, schemars(skip_serializing_if = "added_later"))]
    partial: bool,
    /// Whether the network was taken to have delivered all that it will.
    #[cfg_attr(test, schemars(skip_serializing_if = "added_later"))]
    drained: bool,
    /// The unknown keys that were ignored.
    #[cfg_attr(test, schemars(skip_serializing_if = "added_later"))]
    ignored: Vec<String>,
}

impl From<&Log> for Observed {
    fn from(log: &Log) -> Self {
        let count = |has: fn(&Entry) -> bool| log.entries().filter(|(_, one)| has(one)).count();
        let lines = log.entries().filter(|(_, entry)| entry.line.is_some());
        Self {
            nodes: lines.map(|(at, _)| at.node).dedup().count(),
            relations: log.observed.iter().map(|relation| relation.name()).collect(),
            steps: count(|entry| entry.line.is_some()),
            facts: count(|entry| entry.facts.is_some()),
            received: count(|entry| entry.received.is_some()),
            sent: count(|entry| entry.sent.is_some()),
            arrivals: arrivals(log).count(),
            lost: arrivals(log).filter(|arrival| *arrival == Arrival::Lost).count(),
            complete: log.complete,
            partial: log.partial && !log.complete,
            drained: log.drained,
            ignored: log.ignored.clone(),
        }
    }
}

fn arrivals(log: &Log) -> impl Iterator<Item = Arrival> {
    log.entries().flat_map(|(_, entry)| entry.sent.iter().flatten()).filter_map(|one| one.arrives)
}

pub(super) fn sentence(log: &Log) -> String {
    let Observed { relations, nodes, steps, facts, received, sent, arrivals: known, lost, .. } =
        log.into();
    let nodes = match (nodes, log.program.nodes().len()) {
        (some, all) if some < all => format!("{some} of the {all} nodes"),
        (all, _) => counted(all, "node"),
    };
    let facts = (facts, format!("facts of {}", some_of(&relations, ", ", 8)));
    let keys = [(received, "receipts".into()), (sent, "messages sent".into()), facts];
    let keys = keys.into_iter().filter(|(count, _)| *count > 0).map(|(count, what)| {
        if count == steps { what } else { format!("{what} at {}", counted(count, "step")) }
    });
    let keys = keys.chain((known > 0).then(|| counted(known, "arrival")));
    let lost = match lost {
        0 => String::new(),
        _ if log.loops.is_some() || log.drained => String::new(),
        lost => format!(
            " It loses {}, which a prefix cannot tell from a delay.",
            counted(lost, "message")
        ),
    };
    format!("{} of {nodes}: {}.{lost}", counted(steps, "step"), listed(keys, "and"))
}
