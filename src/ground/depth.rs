//! How far a chain of causes can get within the horizon.

use itertools::izip;

use super::{Circuit, Input, NodeCircuit, Values, all};
use crate::cancel::{CancelToken, Stop};
use crate::data::PerNode;

impl Circuit {
    /// False only if no value passes `max_int` in a causal window.
    ///
    /// A chain of causes has at most nodes × horizon steps. What holds at the end of a chain of d
    /// steps follows from memory and messages made by chains shorter than d, so d rounds with all
    /// negation ignored derive it. A solver would have to refute every order of the steps instead.
    pub(crate) fn may_causally_pass_max_int(
        &self,
        horizon: usize,
        cancel: &CancelToken,
    ) -> Result<bool, Stop> {
        let (mut passes, mut rounds) = (false, self.nodes.len().saturating_mul(horizon));
        if self.may_pass_max_int() {
            self.run_positively(0, cancel, &mut |values| {
                passes =
                    self.nodes.iter().zip(values).any(|(node, at)| at.holds(node.past_max_int));
                rounds = rounds.saturating_sub(1);
                !passes && rounds > 0
            })?;
        }
        Ok(passes)
    }

    /// About the most steps in which one node comes to something new: its phases, and the rounds in
    /// which it gains a fact with negation ignored.
    pub(crate) fn depth(&self, cancel: &CancelToken) -> Result<usize, Stop> {
        let mut nodes: PerNode<_> = self.nodes.iter().map(|node| (0, node.clock.phases)).collect();
        self.run_positively(0, cancel, &mut |values| {
            for (node, values, (known, steps)) in izip!(&self.nodes, values, &mut nodes) {
                let facts = node.facts.iter().filter(|(_, signal)| values.holds(*signal)).count();
                *steps += usize::from(std::mem::replace(known, facts) < facts);
            }
            true
        })?;
        Ok(nodes.into_iter().map(|(_, steps)| steps).max().unwrap_or(0))
    }

    /// Steps all nodes in rounds, with negation ignored, in every phase at once, and with all that
    /// was ever sent or remembered. The first `given` cells of each node start set. It shows
    /// `goes_on` the values of each round, until that says no or nothing is new.
    pub(crate) fn run_positively(
        &self,
        given: usize,
        cancel: &CancelToken,
        goes_on: &mut dyn FnMut(&PerNode<Values>) -> bool,
    ) -> Result<(), Stop> {
        let start = |node: &NodeCircuit| (0..node.next.len()).map(|cell| cell < given).collect();
        let mut memories: PerNode<Vec<bool>> = self.nodes.iter().map(start).collect();
        let mut values: PerNode<_> = self.nodes.iter().map(|_| Values::default()).collect();
        let mut sent = vec![false; self.channels.len()];
        loop {
            let before = (memories.clone(), sent.clone());
            for (node, memory, values) in izip!(&self.nodes, &mut memories, &mut values) {
                cancel.check()?;
                node.gates.evaluate_positively(values, |input| match input {
                    Input::Phase(_) | Input::Choice(_) => all(true),
                    Input::Memory(cell) => all(memory[*cell]),
                    Input::Receipt(slot) => all(before.1[node.inbox[*slot].index()]),
                });
                for (cell, next) in memory.iter_mut().zip(&node.next) {
                    *cell |= values.holds(*next);
                }
                for (channel, send) in &node.sends {
                    sent[channel.index()] |= values.holds(*send);
                }
            }
            if !goes_on(&values) || (memories == before.0 && sent == before.1) {
                return Ok(());
            }
        }
    }
}
