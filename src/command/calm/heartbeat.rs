//! What the nodes output when no message is received (thesis 3.5.1).

use fixedbitset::FixedBitSet;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Scope;
use super::distribution::Distribution;
use super::scope::Case;
use crate::data::{Fact, NodeId, Time};
use crate::model::StepInput;
use crate::model::interpreter::Interpreter;
use crate::model::trace::Output;

pub(super) struct Heartbeats<'a> {
    interpreter: &'a Interpreter,
    horizon: usize,
    instance: Vec<&'a Fact>,
    goal: Vec<&'a Fact>,
    /// The part of the goal that a node reaches alone, by its share of the instance.
    reached: FxHashMap<(NodeId, u32), FixedBitSet>,
}

impl<'a> Heartbeats<'a> {
    pub(super) fn new(scope: &'a Scope, case: Case, goal: &'a Output) -> Self {
        Self {
            interpreter: &scope.interpreters[case.network],
            horizon: scope.options.horizon,
            instance: scope.instances.facts_of(case.instance).collect(),
            goal: goal.facts().collect(),
            reached: FxHashMap::default(),
        }
    }

    /// Everything at every node, which is ideal for most programs that have an ideal distribution.
    pub(super) fn replicated(&self) -> Distribution {
        Distribution::replicated(self.instance.len(), self.interpreter.program().nodes().len())
    }

    /// A fact of the goal that no node comes to hold within the horizon.
    pub(super) fn missing(&mut self, distribution: &Distribution) -> Option<&'a Fact> {
        let mut reached = FixedBitSet::with_capacity(self.goal.len());
        for node in self.interpreter.program().nodes().indices() {
            let key = (node, distribution.share(node));
            if !self.reached.contains_key(&key) {
                self.reached.insert(key, self.run_alone(node, key.1));
            }
            reached.union_with(&self.reached[&key]);
        }
        reached.zeroes().next().map(|at| self.goal[at])
    }

    fn run_alone(&self, node: NodeId, share: u32) -> FixedBitSet {
        let own = self.instance.iter().enumerate().filter(|(at, _)| share >> at & 1 == 1);
        let own = own.map(|(_, fact)| (*fact).clone()).collect_vec();
        let settled = self.interpreter.program().nodes()[node].earliest_loop();
        let mut reached = FixedBitSet::with_capacity(self.goal.len());
        let mut memory = Vec::new();
        for time in (0..self.horizon).map(Time::new) {
            // A fact that is there at every step is as good as given.
            let step = self.interpreter.step(node, time, &memory, StepInput { received: &own });
            reached
                .extend(self.goal.iter().positions(|fact| step.facts.binary_search(fact).is_ok()));
            if reached.is_full() || (time >= settled && step.memory == memory) {
                break;
            }
            memory = step.memory;
        }
        reached
    }
}
