//! One step of one node, whatever computes it.

use std::hash::Hash;

use itertools::Itertools;

use super::interpreter::EvalError;
use super::trace::{Message, Step};
use crate::cancel::{CancelToken, Stop};
use crate::data::{Fact, NodeId, Relation, Time};
use crate::program::Program;

/// All that the environment decides about a step. Code that reads it names every field.
#[derive(Clone, Debug)]
pub(crate) struct StepInput<'a, M = Fact> {
    pub(crate) received: &'a [M],
    /// Sorted. A fact that an optional rule offers holds if it is here. Of each group that `choose`
    /// offers, the least that is here holds, or else the least of all. If `Start()` is here, the node
    /// has restarted since its last step. Other facts mean nothing, so a step's own facts will do.
    pub(crate) chosen: &'a [Fact],
}

impl<'a, M> StepInput<'a, M> {
    /// A step at which nothing comes from outside.
    pub(crate) fn none() -> Self {
        Self::receiving(&[])
    }

    /// A step with no restart, at which no optional fact holds.
    pub(crate) fn receiving(received: &'a [M]) -> Self {
        Self { received, chosen: &[] }
    }

    /// Whether the step, which is at `time`, follows a restart.
    pub(crate) fn restarts(&self, time: Time) -> bool {
        time > 0 && !self.chosen.is_empty() && self.chosen.binary_search(&Fact::start()).is_ok()
    }
}

impl Step {
    /// The input from which the rest of this step follows.
    pub(crate) fn input(&self) -> StepInput<'_> {
        let Self { received, facts, sent: _ } = self;
        StepInput { received, chosen: facts }
    }

    /// Whether the step follows a restart.
    pub(crate) fn is_restarted(&self) -> bool {
        self.facts.binary_search(&Fact::start()).is_ok()
    }

    /// The facts that a user sees.
    pub(crate) fn shown(&self) -> impl Iterator<Item = &Fact> + Clone {
        self.facts.iter().filter(|fact| !fact.relation.is_hidden())
    }
}

/// What a step comes to. The defaults are the interpreter's types, whose lists are sorted sets.
#[derive(Clone, Debug)]
pub(crate) struct Transition<Facts = Vec<Fact>, Memory = Vec<Fact>, M = Fact> {
    /// What holds at the step.
    pub(crate) facts: Facts,
    /// What the inductive rules derive.
    pub(crate) memory: Memory,
    /// All in flight, and sorted by addressee, then by fact.
    pub(crate) sent: Vec<Message<M>>,
    /// The first of each kind in each rule, in the order in which they were met. A circuit lists
    /// none: it has only a signal that says whether there is one.
    pub(crate) eval_errors: Vec<EvalError>,
    /// About what the step cost, in wires of a circuit evaluated.
    pub(crate) effort: usize,
}

pub(crate) type TransitionOf<S> =
    Transition<<S as Stepper>::Facts, <S as Stepper>::Memory, <S as Stepper>::Message>;

/// Computes the steps of a program's nodes. The interpreter and the circuit both do.
pub(crate) trait Stepper {
    /// What holds at a step.
    type Facts;
    /// What a node carries from one step to the next.
    type Memory: Clone + Eq + Hash;
    /// Stands for a fact on its way to a node. One node's messages are equal if their facts are.
    type Message: Clone + Ord + Hash;

    fn program(&self) -> &Program;

    fn fact<'a>(&'a self, message: &'a Self::Message) -> &'a Fact;

    /// `None` if `to` could never receive the fact.
    fn message(&self, to: NodeId, fact: &Fact) -> Option<Self::Message>;

    fn initial_memory(&self, node: NodeId) -> Self::Memory;

    /// At two times with the same phase, a node does the same with the same memory and input, and
    /// goes on alike. `None` while timed facts are still to come, and so no loop may start.
    fn phase(&self, node: NodeId, time: Time) -> Option<usize>;

    fn try_step(
        &self,
        node: NodeId,
        time: Time,
        memory: &Self::Memory,
        input: StepInput<'_, Self::Message>,
        cancel: &CancelToken,
    ) -> Result<TransitionOf<Self>, Stop>;

    /// The step as a trace lists it.
    fn record(
        &self,
        node: NodeId,
        input: StepInput<'_, Self::Message>,
        facts: Self::Facts,
        sent: &[Message<Self::Message>],
    ) -> Step;
}

/// The relation of each fact that only one of two memories of the interpreter has.
pub(crate) fn changed_relations(before: &[Fact], after: &[Fact]) -> Vec<Relation> {
    let changed = before.iter().merge_join_by(after, Ord::cmp).filter(|pair| !pair.is_both());
    changed.map(|fact| fact.into_left().relation).dedup().collect()
}
