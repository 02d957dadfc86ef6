//! Chooses one horizon for a whole scope, when none is given.
//!
//! It is chosen before the search, so that all shards agree on it. Two things show that steps
//! matter, and both are read from a circuit with open input, so they cover every instance at once:
//!
//! - the length of the chain of causes that a rule needs, with negation ignored. That finds a
//!   counter with a threshold, whether steps or messages drive it, and a late timed fact;
//! - how long a node goes on changing once messages stop, or while the same ones keep coming. That
//!   finds a timer that negation drives.

use itertools::Itertools;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::Scope;
use super::probe::Probe;
use crate::cancel::{CancelToken, Stop};
use crate::data::Fact;
use crate::ground::{Circuit, Input, NodeCircuit, Reading, Signal, Values, all};
use crate::program::Program;
use crate::query::Error;

/// The horizons for which the program is grounded, until one holds all that it does.
const TRIED: [usize; 4] = [10, 20, 40, 80];

/// With more facts to search than this, one circuit for them all would dwarf that of any instance.
pub(crate) const MOST_OPEN: usize = 64;

/// The steps that a run needs after its last change, to deliver what is left and close its loop.
const TO_CLOSE: usize = 3;

/// The steps in which even a node with no timer is seen to repeat itself.
const TO_REPEAT: usize = 3;

/// For each entry k, a node is run by itself 64 times, and receives each of its possible messages
/// with a chance of one in 2 to the k. More entries find more timers, at the cost of a run each.
const RARITIES: [usize; 4] = [1, 2, 4, 16];

impl Scope {
    /// The scope at the horizon that it needs, unless one was given.
    pub(crate) fn deepened(self, cancel: &CancelToken) -> Result<Self, Error> {
        if !self.context.default_horizon {
            return Ok(self);
        }
        match self.needed_horizon(cancel) {
            Some(horizon) if horizon > self.options.horizon => {
                match self.rebuilt(self.extent, &self.options_at(horizon), cancel) {
                    Ok(deeper) => Ok(deeper),
                    Err(Error::Stopped(_)) => Ok(Self { is_shallow: true, ..self }),
                    Err(why) => Err(Error::Internal(why.to_string())),
                }
            }
            needed => Ok(Self { is_shallow: needed.is_none(), ..self }),
        }
    }

    /// `None` if more steps go on mattering, or a limit is reached before that is known.
    pub(crate) fn needed_horizon(&self, cancel: &CancelToken) -> Option<usize> {
        let open = self.facts_up_to(MOST_OPEN);
        let needs = |network| on_network(self, network, &open, cancel).ok()?;
        self.networks.iter().try_fold(0, |most, network| Some(needs(network)?.max(most)))
    }
}

fn on_network(
    scope: &Scope,
    network: &Program,
    open: &[Fact],
    cancel: &CancelToken,
) -> Result<Option<usize>, Stop> {
    let probes = Probe::all(network, false).map(|probe| probe.property(network));
    let probed = network.with_properties(probes);
    let most = TRIED[TRIED.len() - 1];
    for horizon in TRIED {
        let circuit =
            Circuit::with_open_input(&probed, open, horizon, scope.max_int_at(horizon), cancel)?;
        let alone = circuit.nodes.iter().map(|node| {
            // A count of receipts grows for ever only if they never stop, which this cannot tell.
            let counts = node.cut_short || node.past_max_int != Signal::FALSE;
            let steps = |receiving| steps_to_repeat(node, open.len(), receiving, horizon, cancel);
            Some(steps(2)?.max(if counts { 0 } else { steps(horizon)? }))
        });
        let Some(alone) = alone.collect::<Option<Vec<_>>>() else { continue };
        // A rule may wait for a fact that the horizon keeps out. If no constant is past the
        // horizon, and it has not come by the last one, the rule is taken to be dead.
        let is_waiting = circuit.nodes.iter().any(|node| node.cut_short)
            && circuit.queries.iter().any(|query| query.matches.is_empty());
        if is_waiting && (horizon < most || network.default_max_int(0) as usize >= most) {
            continue;
        }
        let phases = circuit.nodes.iter().map(|node| node.clock.phases).max().unwrap_or(1);
        let chain = longest_chain(&circuit, open.len(), cancel)? + phases - 1;
        let alone = alone.into_iter().max().unwrap_or(0);
        // A timer may start only at the end of the chain.
        let in_sequence = (chain + alone.saturating_sub(TO_REPEAT)).min(most);
        let needed = chain.max(alone).max(in_sequence) + TO_CLOSE;
        return Ok((needed <= most + TO_CLOSE).then_some(needed));
    }
    Ok(None)
}

/// The most steps in a chain of causes that some probe needs for its first match.
fn longest_chain(circuit: &Circuit, open: usize, cancel: &CancelToken) -> Result<usize, Stop> {
    let mut waiting = circuit.queries.iter().filter(|one| !one.matches.is_empty()).collect_vec();
    let (mut steps, mut longest) = (0, 0);
    circuit.run_positively(open, cancel, &mut |values| {
        let is_met = |one: &Reading| !one.present || values[one.node].holds(one.fact);
        let count = waiting.len();
        waiting.retain(|query| !query.matches.iter().any(|readings| readings.iter().all(is_met)));
        steps += 1;
        if waiting.len() < count {
            longest = steps;
        }
        !waiting.is_empty()
    })?;
    Ok(longest)
}

/// The most steps until the node's state repeats, over random inputs, and with one random set of
/// messages at each of its first `receiving` steps. `None` if that is more than the horizon,
/// or the work is stopped.
fn steps_to_repeat(
    node: &NodeCircuit,
    open: usize,
    receiving: usize,
    horizon: usize,
    cancel: &CancelToken,
) -> Option<usize> {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let mut values = Values::default();
    let mut run = |rarity: usize| {
        let given = (0..node.next.len()).map(|cell| all(cell < open) & random.random::<u64>());
        let mut memories = vec![given.collect_vec()];
        let mut rare = || (0..rarity).fold(all(true), |so, _| so & random.random::<u64>());
        let receipts = node.inbox.iter().map(|_| rare()).collect_vec();
        let choices =
            node.choices.iter().map(|fact| rare() & all(*fact != Fact::start())).collect_vec();
        let mut repeated = 0;
        for time in 0..horizon {
            cancel.check().ok()?;
            node.gates.evaluate(&mut values, |input| match input {
                Input::Phase(phases) => all(phases[node.clock.phase(time)]),
                Input::Memory(cell) => memories[time][*cell],
                Input::Receipt(slot) => receipts[*slot] & all(time < receiving),
                Input::Choice(at) => choices[*at] & all(time < receiving),
            });
            let next = node.next.iter().map(|next| values.of(*next)).collect_vec();
            for (start, earlier) in memories.iter().enumerate().skip(2) {
                let in_phase = node.clock.closes(start, time + 1);
                let words = earlier.iter().zip(&next);
                repeated |= words.fold(all(in_phase), |same, (one, other)| same & !(one ^ other));
            }
            if repeated == all(true) {
                return Some(time + 1);
            }
            memories.push(next);
        }
        None
    };
    RARITIES.into_iter().try_fold(0, |most, rarity| Some(run(rarity)?.max(most)))
}
