//! Asks clingo for an input and two runs: one gives the target, and after the other nothing more can be inserted.
//!
//! Any message that the input allows can be sent again at any time. So a state is final if no insertion is enabled by all
//! those messages at once (thesis, 4.8.1).

use itertools::Itertools;

use super::ground::{Ground, Instance};
use crate::asp::{Lit, Rules};
use crate::cancel::CancelToken;
use crate::data::{Fact, NodeId};
use crate::solver::{Failure, Solver};

struct Encoder<'a> {
    ground: &'a Ground,
    node: NodeId,
    rules: Rules,
    inputs: Vec<Lit>,
}

/// An input, none of whose facts can be left out, on which runs of so many steps show diffluence.
pub(super) fn diffluent_input(
    ground: &Ground,
    node: NodeId,
    steps: usize,
    cancel: &CancelToken,
) -> Result<Option<Vec<(NodeId, Fact)>>, Failure> {
    let mut rules = Rules::default();
    let inputs = ground.inputs.iter().map(|_| rules.choose([])).collect();
    let mut encoder = Encoder { ground, node, rules, inputs };
    let (giving, stuck) = (encoder.run(steps, cancel)?, encoder.run(steps, cancel)?);
    encoder.rules.forbid([!giving[0]]);
    encoder.rules.forbid([stuck[0]]);
    encoder.require_final(&stuck);

    let (inputs, mut solver) = (encoder.inputs, Solver::new(encoder.rules, cancel)?);
    let Some(model) = solver.minimal_model(&[], &inputs)? else { return Ok(None) };
    Ok(Some(
        inputs
            .iter()
            .zip(&ground.inputs)
            .filter(|(given, _)| model[**given])
            .map(|(_, fact)| fact.clone())
            .collect(),
    ))
}

impl Encoder<'_> {
    fn body(&self, instance: &Instance, received: &[Lit], state: &[Lit]) -> Vec<Lit> {
        let signed =
            |lits: &[Lit], (at, sign): (usize, bool)| if sign { lits[at] } else { !lits[at] };
        let inputs = instance.inputs.iter().map(|it| signed(&self.inputs, *it));
        inputs
            .chain(instance.state.iter().map(|it| signed(state, *it)))
            .chain(instance.received.iter().map(|it| received[*it]))
            .collect()
    }

    /// The target's state at the end of a run. In each round its node may take a step. Every other node takes one, which
    /// can only add messages.
    fn run(&mut self, rounds: usize, cancel: &CancelToken) -> Result<Vec<Lit>, Failure> {
        let ground = self.ground;
        let mut state = vec![Lit::FALSE; ground.insertions.len()];
        // For each channel, all that were chances to send on it, and to receive.
        let mut history = vec![(Vec::<Lit>::new(), Vec::new()); ground.channels.len()];
        for _ in 0..rounds {
            let steps = self.rules.choose([]);
            let active = |node: NodeId| if node == self.node { steps } else { Lit::TRUE };
            let mut received = Vec::new();
            for ((to, _), (sends, receipts)) in ground.channels.iter().zip(&mut history) {
                cancel.check()?;
                let was_sent = self.rules.any(sends.iter().copied());
                let receipt = self.rules.choose([active(*to), was_sent]);
                receipts.extend((receipt != Lit::FALSE).then_some(receipt));
                // There are no more receipts than sends before them.
                if receipts.len() > 1 {
                    self.rules.require_at_most(
                        sends.len(),
                        receipts.iter().copied().chain(sends.iter().map(|it| !*it)),
                    );
                }
                received.push(receipt);
            }
            for (senders, (sends, _)) in ground.sends.iter().zip(&mut history) {
                for (from, instances) in senders {
                    let bodies =
                        instances.iter().map(|it| self.body(it, &received, &[])).collect_vec();
                    let fires = self.rules.define(bodies);
                    sends.extend(
                        Some(self.rules.all([fires, active(*from)])).filter(|it| *it != Lit::FALSE),
                    );
                }
            }
            let mut next = Vec::new();
            for (instances, held) in ground.insertions.iter().zip(&state) {
                let bodies =
                    instances.iter().map(|it| self.body(it, &received, &state)).collect_vec();
                let fires = self.rules.define(bodies);
                next.push(self.rules.define([[*held, Lit::TRUE], [fires, steps]]));
            }
            state = next;
        }
        Ok(state)
    }

    fn require_final(&mut self, state: &[Lit]) {
        let ground = self.ground;
        let possible = ground.channels.iter().map(|_| self.rules.atom()).collect_vec();
        for (senders, head) in ground.sends.iter().zip(&possible) {
            for instance in senders.iter().flat_map(|(_, instances)| instances) {
                self.rules.rule(*head, self.body(instance, &possible, &[]));
            }
        }
        for (instances, held) in ground.insertions.iter().zip(state) {
            for instance in instances {
                self.rules
                    .forbid(self.body(instance, &possible, state).into_iter().chain([!*held]));
            }
        }
    }
}
