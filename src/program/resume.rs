//! The program that goes on from the middle of a run, and its part that makes finitely many facts.

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::Itertools;

use super::{Function, Program, Rule};
use crate::data::{Fact, NodeId, Time, Value};

impl Program {
    /// The program whose step 0, at each node, is the step that `state` gives with its memory. It
    /// has no properties.
    pub(crate) fn resumed(&self, state: impl Fn(NodeId) -> (Time, Vec<Fact>)) -> Self {
        let mut checked = Arc::unwrap_or_clone(self.with_properties([]).0);
        for (id, node) in checked.nodes.iter_mut_enumerated() {
            let (now, memory) = state(id);
            let later = node.timed.drain(..).filter(|(at, _)| *at >= now);
            let timed = later.map(|(at, fact)| (at - now, fact));
            let remembered = memory.into_iter().map(|fact| (Time::new(0), fact));
            node.timed = timed.chain(remembered).sorted_unstable().dedup().collect();
        }
        let timed = checked.nodes.iter().flat_map(|node| &node.timed).map(|(_, fact)| fact);
        checked.largest_constant = self.max_int_beyond(timed, 0);
        Self(Arc::new(checked))
    }

    /// As [`Self::default_max_int`], if the integers in `facts` were constants too.
    pub(crate) fn max_int_beyond<'a>(
        &self,
        facts: impl Iterator<Item = &'a Fact>,
        horizon: usize,
    ) -> u32 {
        let numbers = facts.flat_map(|fact| fact.args.iter().copied().filter_map(Value::as_int));
        let largest = numbers.map(i32::unsigned_abs).max().unwrap_or(0);
        let surplus = largest.saturating_sub(self.0.largest_constant);
        self.default_max_int(horizon).saturating_add(surplus).min(i32::MAX.unsigned_abs())
    }

    /// Without the relations that compute values from their own, and all that depend on those.
    /// Every run is one of that program too, once their facts are left out. `None` if there are none.
    pub(crate) fn finite_part(&self) -> Option<Self> {
        let mut dropped = BTreeSet::new();
        for rule in self.rules().iter().filter(|rule| makes_values(rule)) {
            let dependent = self.depending_on([rule.head.relation]);
            if rule.body.positive.iter().any(|atom| dependent.contains(&atom.relation)) {
                dropped.extend(dependent);
            }
        }
        dropped.first()?;
        let kept = self.relations().keys().copied().filter(|relation| !dropped.contains(relation));
        Some(self.with_properties([]).slice(&kept.collect()))
    }
}

pub(super) fn makes_values(rule: &Rule) -> bool {
    let mut functions = rule.head.aggregates().map(|aggregate| aggregate.function);
    rule.body.bindings.iter().any(|binding| binding.value.is_arithmetic())
        || functions.any(|function| matches!(function, Function::Count | Function::Sum))
}
