//! When an explicit search gets its turns. None of this changes what it can prove.

use super::walk::Walk;
use crate::engine::Search;
use crate::engine::interface::{Known, Turn, WIRES_PER_UNIT};

/// This engine's effort is multiplied by its weight, and the engine with the least goes next. More leaves
/// more turns to the summaries, which mostly settle a question where memory only grows.
const WEIGHT: usize = 4;

/// The weight is divided by this where memory is replaced, or the program is not plain. The summaries
/// seldom settle the first kind, and decline the second.
const BOOST: usize = 64;

/// A search that several questions share is charged to each at this fraction.
const SHARERS: usize = 4;

/// Its weight is multiplied by this while most of the states that it has met are still to be
/// expanded, and again if there are more nodes than [`FEW_NODES`].
const PENALTY: usize = 6;
const FEW_NODES: usize = 8;

/// A search with at most `FEW_STATES` gets no penalty, unless it has spent `SOME_WIRES` on a handful. The
/// penalty is added once more for each `MORE_STATES`. Lower values give way sooner to the other engines,
/// and slow the large searches that would end.
const FEW_STATES: usize = 20_000;
const MORE_STATES: usize = 25_000;
const SOME_WIRES: usize = 40_000_000;

/// A path this many times as long as any within the horizon most likely follows a counter, and gets
/// the penalty twice.
const FAR_BEYOND: usize = 3;

/// A queue with more runs than this is likely to grow without end, and the boost is taken back.
const LONG_QUEUE: usize = 5;

#[derive(Clone, Copy, Debug)]
pub(super) struct Pace {
    /// In units, with the set-up.
    pub(super) spent: usize,
    set_up: usize,
    /// The units since the set-up, each times its weight.
    weighted: usize,
    wires: usize,
    weight: usize,
    is_boosted: bool,
    longest_path: usize,
}

/// The wires that a slice takes after `spent`: few at first, so that an easy question ends soon.
pub(super) fn slice(spent: usize) -> usize {
    (spent / 8).clamp(200_000, 20_000_000)
}

impl Pace {
    pub(super) fn new(search: &Search, is_shared: bool) -> Self {
        let (rules, nodes) = (search.program().rules().len(), search.program().nodes());
        let set_up = nodes.iter().map(|node| rules + node.facts.len()).sum::<usize>() + 1;
        let weight = WEIGHT * if nodes.len() > FEW_NODES { PENALTY } else { 1 }
            / if is_shared { SHARERS } else { 1 };
        Self {
            spent: set_up,
            set_up,
            weighted: set_up * (weight - 1),
            wires: 0,
            weight,
            is_boosted: !search.is_plain
                || *search.replaces_memory.get_or_init(|| search.program().replaces_memory()),
            longest_path: search.bounds.horizon.saturating_mul(FAR_BEYOND * nodes.len()),
        }
    }

    pub(super) fn after(self, walk: &Walk) -> Self {
        let units = walk.spent.saturating_sub(self.wires) / WIRES_PER_UNIT + 1;
        let states = walk.store.len();
        let is_unpromising = (states > FEW_STATES || walk.spent > SOME_WIRES && states < 100)
            && 2 * walk.waiting() >= states;
        let is_far =
            walk.waiting() > 0 && walk.store.path(states as u32 - 1).len() > self.longest_path;
        let weight = self.weight
            * if is_unpromising { PENALTY * (1 + states / MORE_STATES) } else { 1 }
            * if is_far { PENALTY * PENALTY } else { 1 }
            * if walk.longest_queue() > LONG_QUEUE { BOOST } else { 1 };
        Self {
            spent: self.spent + units,
            weighted: self.weighted + units * weight,
            wires: walk.spent,
            ..self
        }
    }

    /// `replaces_memory` is what the circuit shows, which the rules alone may not.
    pub(super) fn due(self, replaces_memory: bool) -> usize {
        1 + self.set_up + self.weighted / if self.is_boosted || replaces_memory { BOOST } else { 1 }
    }

    pub(super) fn turn(self, known: &Known, is_timed: bool) -> Turn {
        Turn {
            name: super::NAME,
            spent: self.spent,
            due: self.due(known.replaces_memory),
            is_timed,
        }
    }
}
