//! When an explicit search gets its turns. None of this changes what it can prove.

use super::walk::Walk;
use crate::engine::Search;
use crate::engine::interface::{Turn, WIRES_PER_UNIT};

/// Weights are counted in these parts of 1.
const PARTS: usize = 64;

/// Where memory is replaced, the summaries seldom settle a question, and this engine mostly does.
/// Where memory only grows it is the other way round.
const WEIGHT_IF_REPLACED: usize = 4;
const WEIGHT_IF_GROWING: usize = 4 * PARTS;

/// A search that several questions share is charged to each at this fraction.
const SHARERS: usize = 4;

/// Its weight is multiplied by this while most of the states that it has met are still to be
/// expanded, and again if there are more nodes than [`FEW_NODES`].
const DOUBT: usize = 6;
const FEW_NODES: usize = 8;

/// A search with fewer states is not doubted, unless it has taken this many wires over them. The
/// doubt is added again for each so many more.
const FEW_STATES: usize = 20_000;
const MORE_STATES: usize = 25_000;
const SOME_WIRES: usize = 40_000_000;

#[derive(Clone, Copy, Debug)]
pub(super) struct Pace {
    /// In units, with the set-up.
    pub(super) spent: usize,
    pub(super) due: usize,
    wires: usize,
    weight: usize,
}

/// The wires that a slice takes after `spent`: few at first, so that an easy question ends soon.
pub(super) fn slice(spent: usize) -> usize {
    (spent / 8).clamp(200_000, 20_000_000)
}

impl Pace {
    pub(super) fn new(search: &Search, is_shared: bool) -> Self {
        let (rules, nodes) = (search.program().rules().len(), search.program().nodes());
        let set_up = nodes.iter().map(|node| rules + node.facts.len()).sum::<usize>() + 1;
        let weight = if search.replaces_memory { WEIGHT_IF_REPLACED } else { WEIGHT_IF_GROWING };
        let weight = weight * if nodes.len() > FEW_NODES { DOUBT } else { 1 }
            / if is_shared { SHARERS } else { 1 };
        Self { spent: set_up, due: 1 + set_up * weight.max(PARTS) / PARTS, wires: 0, weight }
    }

    pub(super) fn after(self, walk: &Walk) -> Self {
        let units = walk.spent.saturating_sub(self.wires) / WIRES_PER_UNIT + 1;
        let states = walk.store.len();
        let is_doubtful = (states > FEW_STATES || walk.spent > SOME_WIRES && states < 100)
            && 2 * walk.waiting() >= states;
        let weight = self.weight * if is_doubtful { DOUBT * (1 + states / MORE_STATES) } else { 1 };
        Self {
            spent: self.spent + units,
            due: self.due + units * weight / PARTS,
            wires: walk.spent,
            ..self
        }
    }

    pub(super) fn turn(self, is_timed: bool) -> Turn {
        Turn { name: super::NAME, spent: self.spent, due: self.due, is_timed }
    }
}
