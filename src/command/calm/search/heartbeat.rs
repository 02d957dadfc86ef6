//! What the nodes output when no message is received (thesis 3.5.1).

use fixedbitset::FixedBitSet;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::cancel::{CancelToken, Stop};
use crate::command::calm::scope::distribution::Distribution;
use crate::command::calm::scope::{Case, Scope};
use crate::data::{Fact, NodeId, Time};
use crate::model::interpreter::Interpreter;
use crate::model::trace::Output;
use crate::model::{StepInput, Stepper};

pub(crate) struct Heartbeats<'a> {
    interpreter: &'a Interpreter,
    cancel: &'a CancelToken,
    horizon: usize,
    instance: Vec<&'a Fact>,
    goal: Vec<&'a Fact>,
    /// The part of the goal that a node reaches alone, by its share of the instance.
    reached: FxHashMap<(NodeId, u32), FixedBitSet>,
}

impl<'a> Heartbeats<'a> {
    pub(crate) fn new(
        scope: &'a Scope,
        case: Case,
        goal: &'a Output,
        cancel: &'a CancelToken,
    ) -> Self {
        Self {
            interpreter: &scope.interpreters[case.network],
            cancel,
            horizon: scope.options.horizon,
            instance: scope.instances.facts_of(case.instance).collect(),
            goal: goal.facts().collect(),
            reached: FxHashMap::default(),
        }
    }

    /// A fact of the goal that no node comes to hold within the horizon.
    pub(crate) fn missing(
        &mut self,
        distribution: &Distribution,
    ) -> Result<Option<&'a Fact>, Stop> {
        self.cancel.check()?;
        let mut reached = FixedBitSet::with_capacity(self.goal.len());
        for node in self.interpreter.program().nodes().indices() {
            let key = (node, distribution.share(node));
            if !self.reached.contains_key(&key) {
                self.reached.insert(key, self.run_alone(node, key.1)?);
            }
            reached.union_with(&self.reached[&key]);
        }
        Ok(reached.zeroes().next().map(|at| self.goal[at]))
    }

    fn run_alone(&self, node: NodeId, share: u32) -> Result<FixedBitSet, Stop> {
        let own = self.instance.iter().enumerate().filter(|(at, _)| share >> at & 1 == 1);
        let own = own.map(|(_, fact)| (*fact).clone()).collect_vec();
        let mut reached = FixedBitSet::with_capacity(self.goal.len());
        let mut memory = Vec::new();
        for time in (0..self.horizon).map(Time::new) {
            // A fact that is received at every step has the effect of a given one.
            let input = StepInput::receiving(&own);
            let step = self.interpreter.try_step(node, time, &memory, input, self.cancel)?;
            reached
                .extend(self.goal.iter().positions(|fact| step.facts.binary_search(fact).is_ok()));
            let is_settled = self.interpreter.phase(node, time).is_some();
            if reached.is_full() || (is_settled && step.memory == memory) {
                break;
            }
            memory = step.memory;
        }
        Ok(reached)
    }
}
