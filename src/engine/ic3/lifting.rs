//! Lifting: widens the state in a solver's model to a cube of states from which the same inputs do the same.

use rustc_hash::FxHashSet;

use crate::data::{Fact, NodeId};
use crate::encode::transition::System;
use crate::logic::{Bit, Sat};

/// That a latch has a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Literal(u32);

/// The states in which all these literals hold. Sorted.
pub(super) type Cube = Vec<Literal>;

/// For each node: whether it takes a step in a cycle, and what it would receive and choose.
pub(super) type Schedule = Vec<(NodeId, bool, [Vec<Fact>; 2])>;

impl Literal {
    pub(super) fn new(latch: usize, value: bool) -> Self {
        Self(2 * latch as u32 + u32::from(value))
    }

    pub(super) fn latch(self) -> usize {
        self.0 as usize / 2
    }

    pub(super) fn value(self) -> bool {
        self.0 % 2 == 1
    }
}

pub(super) struct Lifter {
    /// For each node that is a latch, its position.
    latches: Vec<Option<usize>>,
}

impl Lifter {
    pub(super) fn new(system: &System) -> Self {
        let mut latches = vec![None; system.aig.len()];
        system
            .latches
            .iter()
            .enumerate()
            .for_each(|(at, latch)| latches[latch.now.node()] = Some(at));
        Self { latches }
    }

    /// The states from which a schedule makes `open` hold, as it does in the solver's model.
    ///
    /// A true gate needs both operands, and a false one needs one that is false. That a message is
    /// absent is never needed, since a step can leave it in flight.
    pub(super) fn lift(&self, system: &System, sat: &Sat, mut open: Vec<Bit>) -> (Cube, Schedule) {
        let (mut needed, mut cube) = (FxHashSet::default(), Cube::new());
        while let Some(bit) = open.pop() {
            if !needed.insert(bit) {
                continue;
            }
            match (system.aig.operands(bit.node()), self.latches[bit.node()]) {
                (Some(operands), _) if !bit.is_negated() => open.extend(operands),
                (Some(operands), _) => {
                    let refuting = operands.into_iter().map(|it| !it).filter(|it| sat.holds(*it));
                    open.extend(
                        refuting
                            .min_by_key(|it| (!needed.contains(it), !self.is_free(system, *it))),
                    );
                }
                (None, Some(latch)) if !self.is_free(system, bit) => {
                    cube.push(Literal::new(latch, !bit.is_negated()))
                }
                (None, _) => {}
            }
        }
        cube.sort_unstable();
        let schedule = system.choices.iter_enumerated().map(|(node, choices)| {
            let taken = [&choices.receipts, &choices.chosen].map(|options| {
                options
                    .iter()
                    .filter(|it| needed.contains(&it.is_taken))
                    .map(|it| it.fact.clone())
                    .collect()
            });
            (node, needed.contains(&choices.steps), taken)
        });
        (cube, schedule.collect())
    }

    /// Whether `bit` can be had in any state.
    fn is_free(&self, system: &System, bit: Bit) -> bool {
        match self.latches[bit.node()] {
            Some(latch) => bit.is_negated() && system.latches[latch].only_enables(),
            None => system.aig.operands(bit.node()).is_none(),
        }
    }
}
