//! What the nodes output when no message is received (thesis 3.5.1).

use fixedbitset::FixedBitSet;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::cancel::{CancelToken, Stop};
use crate::command::calm::scope::distribution::Distribution;
use crate::command::calm::scope::policy::Placement;
use crate::command::calm::scope::{Case, Scope};
use crate::data::{Fact, NodeId, Ordered, Time};
use crate::model::interpreter::Interpreter;
use crate::model::trace::Output;
use crate::model::{StepInput, Stepper};

pub(crate) struct Heartbeats<'a> {
    interpreter: &'a Interpreter,
    cancel: &'a CancelToken,
    horizon: usize,
    placement: Placement,
    goal: Vec<&'a Fact>,
    /// The largest parts of the goal that a node reaches alone in one run, by its share of the instance.
    /// Without choices there is one.
    reached: FxHashMap<(NodeId, FixedBitSet), Vec<FixedBitSet>>,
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
            placement: scope.placement(case.instance),
            goal: goal.facts().collect(),
            reached: FxHashMap::default(),
        }
    }

    /// A fact of the goal that no node comes to hold within the horizon, under the best choices.
    pub(crate) fn missing(
        &mut self,
        distribution: &Distribution,
    ) -> Result<Option<&'a Fact>, Stop> {
        self.cancel.check()?;
        let mut reached = vec![FixedBitSet::with_capacity(self.goal.len())];
        for node in self.interpreter.program().nodes().indices() {
            let key = (
                node,
                (0..self.placement.facts.len())
                    .filter(|fact| self.placement.gives(distribution, *fact, node))
                    .collect(),
            );
            if !self.reached.contains_key(&key) {
                self.reached.insert(key.clone(), self.run_alone(node, &key.1)?);
            }
            reached = largest(
                reached
                    .iter()
                    .cartesian_product(&self.reached[&key])
                    .map(|(one, other)| one | other),
            );
        }
        Ok(reached[0].zeroes().next().map(|at| self.goal[at]))
    }

    fn run_alone(&self, node: NodeId, share: &FixedBitSet) -> Result<Vec<FixedBitSet>, Stop> {
        let Self { interpreter, cancel, .. } = *self;

        // A fact that is received at every step has the effect of a given one.
        let own = share.ones().map(|at| self.placement.facts[at].clone()).collect_vec();
        let (program, mut seen) = (interpreter.program(), FxHashSet::default());
        let mut states = vec![(Vec::new(), FixedBitSet::with_capacity(self.goal.len()))];
        let mut ends = Vec::new();
        for time in (0..self.horizon).map(Time::new) {
            for (memory, before) in std::mem::take(&mut states) {
                let choices = match program.choice_rules().next() {
                    Some(_) => interpreter.every_choice(
                        (node, time),
                        &memory,
                        StepInput::receiving(&own),
                        cancel,
                    )?,
                    None => vec![Vec::new()],
                };
                for chosen in &choices {
                    let step = interpreter.try_step(
                        node,
                        time,
                        &memory,
                        StepInput { received: &own, chosen },
                        cancel,
                    )?;
                    if program.is_serial() && program.events(&[], &step.facts) > 1 {
                        continue;
                    }
                    let mut reached = before.clone();
                    reached.extend(
                        self.goal.iter().positions(|fact| step.facts.binary_search(fact).is_ok()),
                    );
                    if reached.is_full() {
                        return Ok(vec![reached]);
                    }
                    // Once all timed facts have come, the time makes no difference.
                    let phase = interpreter.phase(node, time + 1).ok_or(time);
                    if seen.insert((phase, step.memory.clone(), reached.clone())) {
                        states.push((step.memory, reached));
                    }
                }
                ends.push(before);
            }
        }
        Ok(largest(ends.into_iter().chain(states.into_iter().map(|(_, reached)| reached))))
    }
}

/// The sets that lie within no other, the largest first.
fn largest(sets: impl Iterator<Item = FixedBitSet>) -> Vec<FixedBitSet> {
    let mut kept = Vec::<FixedBitSet>::new();
    for set in sets.ordered_by_key(|set| set.count_zeroes(..)) {
        if !kept.iter().any(|larger| set.is_subset(larger)) {
            kept.push(set);
        }
    }
    kept
}
