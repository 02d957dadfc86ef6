//! The facts that a property reads, each with its node as a first column and its steps.

use std::sync::Arc;

use index_vec::IndexVec;

use super::table::{Database, Given, Layout, Slot};
use super::{Interpreter, facts_of};
use crate::data::{Fact, NodeId, Time, Tuple, Value};
use crate::model::trace::{StepId, Trace};

/// The part of a view that is not given.
pub(super) struct View<'a> {
    layout: &'a Layout,
    pub(super) given: &'a Given,
    pub(super) held: Database,
    /// For each row of `held`, the steps at which it holds, ascending.
    times: IndexVec<Slot, Vec<Vec<Time>>>,
}

impl<'a> View<'a> {
    pub(super) fn new(layout: &'a Layout, given: &'a Given) -> Self {
        let times = layout.relations().map(|_| Vec::new()).collect();
        Self { layout, given, held: layout.database(), times }
    }

    /// Adds a fact, if the property reads its relation. A node's steps must come in order.
    pub(super) fn add(&mut self, node: Value, fact: &Fact, time: Option<Time>) {
        let Some(slot) = self.layout.slot(fact.relation) else { return };
        let row = located(node, fact);
        if self.given[slot].position(&row).is_none() {
            let position = self.layout.insert(slot, &mut self.held[slot], row);
            self.times[slot].resize_with(self.held[slot].len(), Vec::new);
            let times = &mut self.times[slot][position];
            times.extend(time.filter(|time| times.last() != Some(time)));
        }
    }

    /// Adds all that holds at one step. A trace does not list timed input.
    pub(super) fn add_step(&mut self, interpreter: &Interpreter, trace: &Trace, at: StepId) {
        let read = self.layout.relations().flat_map(|(_, one)| facts_of(&trace[at].facts, one));
        for fact in read.chain(interpreter.program.nodes()[at.node].timed_at(at.time.index())) {
            self.add(trace.name(at.node), fact, Some(at.time));
        }
    }

    /// The steps at which a row of the view holds; `None` if it is given.
    pub(super) fn times(&self, slot: Slot, row: &[Value]) -> Option<&[Time]> {
        Some(&self.times[slot][self.held[slot].position(row)?])
    }
}

impl Interpreter {
    /// The part of a view of `nodes` that is given.
    pub(super) fn given_view(&self, layout: &Layout, nodes: &[NodeId]) -> Given {
        let tables = layout.relations().map(|(slot, relation)| {
            let rows = nodes.iter().map(|&node| &self.program.nodes()[node]).flat_map(|node| {
                facts_of(&node.facts, relation).iter().map(|fact| located(node.value(), fact))
            });
            Arc::new(layout.table(slot, rows))
        });
        tables.collect()
    }
}

/// A fact's arguments, after its node.
pub(super) fn located(node: Value, fact: &Fact) -> Tuple {
    std::iter::once(node).chain(fact.args.iter().copied()).collect()
}
