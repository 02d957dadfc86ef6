//! What was observed of an execution. Any part of it may be missing.

mod keys;
mod names;
mod output;
mod read;
pub(crate) mod wire;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

pub(crate) use self::names::Names;
pub(crate) use self::read::Reading;

use crate::data::{Fact, NodeId, PerNode, Relation, Time};
use crate::model::trace::{Arrival, StepId, Trace};
use crate::program::Program;

/// What a runtime recorded of one execution of a program, for [`verify`](crate::verify).
///
/// It is cheap to clone.
#[derive(Clone, Debug)]
pub struct Log {
    pub(crate) program: Program,
    /// The relations that `facts` lists in full. Each heads a rule.
    pub(crate) observed: BTreeSet<Relation>,
    /// Each node's loop start, if the log says that it is a lasso.
    pub(crate) loops: Option<PerNode<Option<Time>>>,
    /// No node took a step after its last line.
    pub(crate) complete: bool,
    /// Steps after a node's last line may explain the rest, unless the log is `complete`.
    pub(crate) partial: bool,
    /// The network has delivered all that it will. The log is then `complete` too.
    pub(crate) drained: bool,
    /// Each `#never` is judged on the logged run.
    pub(crate) judges_properties: bool,
    /// The unknown keys that were passed over.
    pub(crate) ignored: Vec<String>,
    entries: Arc<PerNode<BTreeMap<Time, Entry>>>,
    warnings: Vec<String>,
}

/// What is known of one step. `None` is unobserved. Each list is sorted and has no repeats.
#[derive(Clone, Debug, Default)]
pub(crate) struct Entry {
    /// `None` for a step that the log names only as the arrival of a message.
    pub(crate) line: Option<usize>,
    /// It is known only of a step with a line.
    pub(crate) restarted: bool,
    /// Of the observed relations.
    pub(crate) facts: Option<Vec<Fact>>,
    pub(crate) received: Option<Vec<Fact>>,
    pub(crate) sent: Option<Vec<Sent>>,
    /// The messages that are said to arrive here, each with the step that sends it.
    pub(crate) due: Vec<(Fact, StepId)>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Sent {
    pub(crate) to: NodeId,
    pub(crate) fact: Fact,
    pub(crate) arrives: Option<Arrival>,
}

static UNOBSERVED: Entry = Entry {
    line: None,
    restarted: false,
    facts: None,
    received: None,
    sent: None,
    due: Vec::new(),
};

impl Log {
    /// Says whether every node's last step is in the log. By default that is left open, and a log
    /// that only further steps explain is neither accepted nor rejected.
    #[must_use]
    pub fn complete(self, complete: bool) -> Self {
        Self { complete: complete || self.drained, ..self }
    }

    /// Says whether the network has delivered all that it will, which makes the log
    /// [complete](Self::complete) too. A message that is sent and not received then has the log rejected,
    /// unless it is `#lossy`, or [`Options::lose`](crate::Options::lose) or
    /// [`Options::crash`](crate::Options::crash) allows that.
    #[must_use]
    pub fn drained(self, drained: bool) -> Self {
        Self { drained, complete: self.complete || drained, ..self }
    }

    /// Says whether each `#never` of the program is judged on the logged run too. See
    /// [`Judgement::outcome`](crate::Judgement::outcome).
    #[must_use]
    pub fn with_properties(self, judges_properties: bool) -> Self {
        Self { judges_properties, ..self }
    }

    /// Says whether a log is accepted if it takes steps after a node's last line to explain it.
    /// A [complete](Self::complete) log never is.
    #[must_use]
    pub fn partial(self, partial: bool) -> Self {
        Self { partial, ..self }
    }

    /// A sentence for each key that was ignored because it is unknown.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    pub(crate) fn entry(&self, at: StepId) -> &Entry {
        self.entries[at.node].get(&at.time).unwrap_or(&UNOBSERVED)
    }

    /// The steps of which anything is known, node by node.
    pub(crate) fn entries(&self) -> impl Iterator<Item = (StepId, &Entry)> {
        self.entries.iter_enumerated().flat_map(|(node, entries)| {
            entries.iter().map(move |(&time, entry)| (StepId { node, time }, entry))
        })
    }

    /// How many steps the node is known to have taken.
    pub(crate) fn length(&self, node: NodeId) -> usize {
        self.entries[node].last_key_value().map_or(0, |(time, _)| time.index() + 1)
    }

    /// The number of steps up to the node's last line, if it has a line.
    pub(crate) fn logged_length(&self, node: NodeId) -> Option<usize> {
        let last = self.entries[node].iter().rfind(|(_, entry)| entry.line.is_some());
        last.map(|(time, _)| time.index() + 1)
    }

    /// Whether no node may have taken steps of which the log has none.
    pub(crate) fn has_all_nodes(&self) -> bool {
        self.complete || self.silent_nodes().next().is_none()
    }

    /// The nodes that have no line.
    pub(crate) fn silent_nodes(&self) -> impl Iterator<Item = NodeId> {
        self.entries.indices().filter(|node| self.logged_length(*node).is_none())
    }

    /// Each node that has a line and goes on after its last one in `run`, and for how many steps.
    pub(crate) fn overruns(&self, run: &Trace) -> Vec<(NodeId, usize)> {
        let overruns = run.node_traces.iter_enumerated().filter_map(|(node, node_trace)| {
            Some((node, node_trace.steps.len().checked_sub(self.logged_length(node)?)?))
        });
        overruns.filter(|(_, steps)| *steps > 0).collect()
    }

    /// The steps that are said to follow a restart.
    pub(crate) fn restarts(&self) -> impl Iterator<Item = StepId> {
        self.entries().filter(|(_, entry)| entry.restarted).map(|(at, _)| at)
    }

    /// The messages that are said to be lost and are not lossy, with their senders.
    pub(crate) fn losses(&self) -> impl Iterator<Item = (StepId, &Sent)> {
        let sent = self
            .entries()
            .flat_map(|(at, entry)| entry.sent.iter().flatten().map(move |sent| (at, sent)));
        sent.filter(|(at, sent)| {
            sent.arrives == Some(Arrival::Lost)
                && sent.to != at.node
                && !self.program.marks(sent.fact.relation).lossy
        })
    }

    pub(crate) fn longest(&self) -> usize {
        self.entries.indices().map(|node| self.length(node)).max().unwrap_or(0)
    }

    /// The facts that are said to arrive at `node` at one of these steps.
    pub(crate) fn due_during(
        &self,
        node: NodeId,
        steps: Range<usize>,
    ) -> impl Iterator<Item = &Fact> {
        let entries = self.entries[node].range(Time::new(steps.start)..);
        let entries = entries.take_while(move |(time, _)| time.index() < steps.end);
        entries.flat_map(|(_, entry)| &entry.due).map(|(fact, _)| fact)
    }

    /// The log in which the node of each of `ends` has no line past the receipts of that step. Every
    /// run that fits this log fits that one.
    pub(crate) fn ending_at(&self, ends: &[StepId]) -> Self {
        let is_past = |at: StepId| ends.iter().any(|end| end.node == at.node && *end <= at);
        let mut entries = PerNode::clone(&self.entries);
        for (node, entries) in entries.iter_mut_enumerated() {
            entries.retain(|&time, entry| {
                let at = StepId { node, time };
                entry.due.retain(|(_, from)| !is_past(*from));
                if is_past(at) {
                    (entry.facts, entry.sent) = (None, None);
                }
                if is_past(at) && !ends.contains(&at) {
                    (entry.line, entry.restarted, entry.received) = (None, false, None);
                }
                !entry.is_blank()
            });
        }
        Self {
            entries: entries.into(),
            complete: false,
            drained: false,
            loops: None,
            ..self.clone()
        }
    }
}

impl Entry {
    pub(crate) fn is_blank(&self) -> bool {
        self.line.is_none() && self.due.is_empty()
    }

    /// Every fact that is logged here, with repeats.
    pub(crate) fn named(&self) -> impl Iterator<Item = &Fact> {
        let sent = self.sent.iter().flatten().map(|message| &message.fact);
        self.facts.iter().chain(&self.received).flatten().chain(sent)
    }

    pub(crate) fn message(&self, to: NodeId, fact: &Fact) -> Option<&Sent> {
        let sent = self.sent.as_ref()?;
        Some(&sent[sent.binary_search_by(|one| (one.to, &one.fact).cmp(&(to, fact))).ok()?])
    }

    /// What is said to become of a message that this step sends.
    pub(crate) fn arrival(&self, to: NodeId, fact: &Fact) -> Option<Arrival> {
        self.message(to, fact)?.arrives
    }

    /// The steps that are said to send `fact` here.
    pub(crate) fn senders(&self, fact: &Fact) -> impl Iterator<Item = StepId> {
        let rest = &self.due[self.due.partition_point(|(other, _)| other < fact)..];
        rest.iter().take_while(move |(other, _)| other == fact).map(|(_, from)| *from)
    }

    pub(crate) fn is_due(&self, fact: &Fact) -> bool {
        self.senders(fact).next().is_some()
    }
}
