//! The part of a log that one encoding covers, and the circuit for it.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use itertools::Itertools;

use crate::cancel::{CancelToken, Stop};
use crate::data::{Fact, NodeId, Ordered, PerNode, Time};
use crate::ground::Circuit;
use crate::log::{Entry, Log};
use crate::model::Network;
use crate::model::trace::{Semantics, StepId};
use crate::program::Program;

/// How far past its steps the relaxed form is grounded, so that a finite set of values is
/// complete. More would refute more logs, and cost more where values grow without end.
const LOOKAHEAD: usize = 64;

/// How many copies of each fact are in flight to a node, and free to arrive.
pub(crate) type InFlight = BTreeMap<Fact, usize>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    /// Every step is taken, and none after them.
    Exact,
    /// As `Exact`, but each node may stop at any step.
    Tentative,
    /// Every step is taken, and any number after them.
    Relaxed,
}

pub(crate) struct Excerpt<'a> {
    pub(crate) log: &'a Log,
    /// The log's program, or a part of it, resumed at the start of `steps`.
    pub(crate) program: &'a Program,
    pub(crate) semantics: Semantics,
    pub(crate) form: Form,
    /// The exact form must reach the end of the log. Under SZ, each starts at 0.
    pub(crate) steps: PerNode<Range<usize>>,
    /// What the steps before the excerpt have left.
    pub(crate) in_flight: &'a PerNode<InFlight>,
    pub(crate) max_int: Option<u32>,
    /// The faults that are allowed beside those that the log states.
    pub(crate) spare: Network,
    /// If it is given, every message arrives but for those that these faults allow. The form is then
    /// exact, and the steps of each node start at 0.
    pub(crate) drained: Option<Network>,
    /// There is no queue, detector or restart. Otherwise the steps of each node start at 0.
    pub(crate) is_resumable: bool,
}

impl Excerpt<'_> {
    pub(super) fn entries(&self, node: NodeId) -> impl Iterator<Item = (StepId, &Entry)> {
        let steps =
            self.steps[node].clone().map(move |time| StepId { node, time: Time::new(time) });
        steps.map(|at| (at, self.log.entry(at)))
    }

    /// Whether `node` may take steps after the excerpt, and they are wanted.
    pub(super) fn goes_on(&self, node: NodeId) -> bool {
        let has_ended = self.log.complete && self.steps[node].end >= self.log.length(node);
        self.form == Form::Relaxed && !has_ended
    }

    /// Whether it is enough to count the copies of a message. Otherwise each chooses its arrival.
    pub(crate) fn counts_copies(&self) -> bool {
        self.semantics == Semantics::Causal && self.is_resumable && self.drained.is_none()
    }

    /// Whether the fact belongs to the part of the program that is encoded.
    pub(super) fn covers(&self, fact: &Fact) -> bool {
        self.program.relations().contains_key(&fact.relation)
    }

    /// How far values that could grow without end are followed.
    pub(crate) fn max_int(&self) -> u32 {
        let named = self.steps.indices().flat_map(|node| {
            self.entries(node)
                .flat_map(|(_, entry)| entry.named())
                .chain(self.in_flight[node].keys())
        });
        self.max_int.unwrap_or_else(|| self.program.max_int_beyond(named, self.longest()))
    }

    fn longest(&self) -> usize {
        self.steps.iter().map(Range::len).max().unwrap_or(0).max(1)
    }

    /// The circuit, and its open facts: those that a node may have to receive though the rules, from
    /// here on, cannot send them.
    pub(super) fn ground(&self, cancel: &CancelToken) -> Result<(Circuit, Vec<Fact>), Stop> {
        let horizon = self.longest() + if self.form == Form::Relaxed { LOOKAHEAD } else { 0 };
        let (program, max_int) = (self.program, self.max_int());
        let closed = Circuit::new(program, horizon, max_int, cancel)?;
        let sendable: BTreeSet<_> =
            closed.channels.iter().map(|one| (one.to, &one.fact)).collect_tree();
        let wanted = self.steps.indices().flat_map(|node| {
            let facts = self.receivable(node).filter(|fact| self.covers(fact));
            facts.filter(|fact| !sendable.contains(&(node, *fact))).collect_vec()
        });
        let open = wanted.sorted_unstable().dedup().cloned().collect_vec();
        if open.is_empty() {
            return Ok((closed, open));
        }
        Ok((Circuit::with_open_input(program, &open, horizon, max_int, cancel)?, open))
    }

    fn receivable(&self, node: NodeId) -> impl Iterator<Item = &Fact> {
        let logged = self.entries(node).flat_map(|(_, entry)| {
            let held = entry.facts.iter().flatten().filter(|fact| {
                entry.received.is_none() && self.log.program.signature(fact.relation).message
            });
            held.chain(entry.received.iter().flatten())
        });
        let Range { start, end } = self.steps[node];
        let due =
            self.log.due_during(node, start..if self.goes_on(node) { usize::MAX } else { end });
        logged.chain(due).chain(self.in_flight[node].keys())
    }
}
