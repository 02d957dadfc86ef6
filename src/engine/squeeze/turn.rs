//! Shares the effort among the steps of the squeeze.

use super::{Relaxation, Squeeze};

/// A relaxation rests while this many of its offers have no witness.
const MOST_DOUBTS: usize = 32;

/// The simulation and the exploration count the wires that they evaluate.
const WIRES_PER_UNIT: usize = 400;
pub(super) const EXPLORED_AT_ONCE: usize = 100_000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Turn {
    Simulation,
    Exploration,
    Relaxation(usize),
    Exact,
}

impl Squeeze<'_> {
    /// The one that is furthest behind its share of the effort. Most goes to the weakest relaxation
    /// that could still end the search alone, and to witnesses while some offer has none.
    pub(super) fn whose_turn(&self) -> (usize, Turn) {
        let open = |relaxation: &Relaxation<'_>| {
            relaxation.doubts.iter().filter(|output| self.is_wanted(output)).count()
        };
        let doubts: Vec<_> = self.ladder.iter().map(open).collect();
        let leader = doubts.iter().position(|open| *open == 0).unwrap_or(doubts.len());
        let has_offers = leader > 0 || self.has_candidates;
        let patience = if has_offers { 1 } else { 6 };

        let relaxations =
            self.ladder.iter().zip(doubts).enumerate().filter_map(|(at, (relaxation, open))| {
                let slowness = match at.checked_sub(leader) {
                    None if open < MOST_DOUBTS => 2,
                    Some(0) => 1,
                    Some(1) => 6,
                    _ => return None,
                };
                Some((relaxation.rung.due().saturating_mul(slowness), Turn::Relaxation(at)))
            });
        // A run of the circuit is causal and has no fault, so it adds nothing to a first search.
        let simulation = self.simulation.due() / WIRES_PER_UNIT * patience;
        let simulation = self.query.besides.is_empty().then_some((simulation, Turn::Simulation));
        let exact = (self.exact.due().saturating_mul(patience), Turn::Exact);
        let exploration = self.exploration.as_ref().map(|exploration| {
            (2 * (exploration.spent + EXPLORED_AT_ONCE) / WIRES_PER_UNIT, Turn::Exploration)
        });
        relaxations.chain(simulation).chain(exploration).fold(exact, Ord::min)
    }
}
