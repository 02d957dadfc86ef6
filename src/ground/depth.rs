//! How far a chain of causes can get within the horizon.

use super::{Circuit, Input, Signal, Values, all};
use crate::cancel::{CancelToken, Stop};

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
        if self.nodes.iter().all(|node| node.past_max_int == Signal::FALSE) {
            return Ok(false);
        }
        let mut memories: Vec<_> =
            self.nodes.iter().map(|node| vec![false; node.next.len()]).collect();
        let mut sent = vec![false; self.channels.len()];
        let mut values = Values::default();
        for _ in 0..self.nodes.len() * horizon {
            let before = (memories.clone(), sent.clone());
            for (node, memory) in self.nodes.iter().zip(&mut memories) {
                cancel.check()?;
                node.gates.evaluate_positively(&mut values, |input| match input {
                    Input::Phase(_) => all(true),
                    Input::Memory(cell) => all(memory[*cell]),
                    Input::Receipt(slot) => all(before.1[node.inbox[*slot].index()]),
                });
                if values.holds(node.past_max_int) {
                    return Ok(true);
                }
                *memory = node.next.iter().map(|next| values.holds(*next)).collect();
                node.sends
                    .iter()
                    .for_each(|(channel, send)| sent[channel.index()] |= values.holds(*send));
            }
            if memories == before.0 && sent == before.1 {
                break;
            }
        }
        Ok(false)
    }
}
