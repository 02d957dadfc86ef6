//! Boolean functions, as decision diagrams or as gates for a SAT solver. It knows nothing of Dedalus.

mod aig;
mod bdd;
mod sat;
#[cfg(test)]
mod tests;

use std::ops::Not;

pub(crate) use self::aig::Aig;
pub(crate) use self::bdd::{Bdd, Cube};
pub(crate) use self::sat::Sat;

/// A function in one [`Logic`]: a node, and whether it is negated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Bit(u32);

impl Bit {
    pub(crate) const TRUE: Self = Self(0);
    pub(crate) const FALSE: Self = Self(1);

    fn of_node(node: usize) -> Self {
        Self(u32::try_from(2 * node).expect("memory ends before the nodes do"))
    }

    pub(crate) fn node(self) -> usize {
        (self.0 >> 1) as usize
    }

    pub(crate) fn is_negated(self) -> bool {
        self.0 & 1 == 1
    }

    /// The function that says that this one has `value`.
    pub(crate) fn is(self, value: bool) -> Self {
        if value { self } else { !self }
    }
}

impl Not for Bit {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0 ^ 1)
    }
}

/// A store of functions, in which new ones are made from old.
pub(crate) trait Logic {
    /// A new variable. They are numbered from 0.
    fn variable(&mut self) -> Bit;

    fn and(&mut self, left: Bit, right: Bit) -> Bit;

    fn or(&mut self, left: Bit, right: Bit) -> Bit {
        !self.and(!left, !right)
    }

    fn all(&mut self, bits: &[Bit]) -> Bit {
        // From the end, since a diagram grows cheaply at its first variables.
        bits.iter().rev().fold(Bit::TRUE, |all, bit| self.and(*bit, all))
    }

    fn any(&mut self, bits: &[Bit]) -> Bit {
        bits.iter().rev().fold(Bit::FALSE, |any, bit| self.or(*bit, any))
    }

    /// That at least one of `bits` holds, and that at least two do.
    fn one_and_two(&mut self, bits: &[Bit]) -> (Bit, Bit) {
        bits.iter().rev().fold((Bit::FALSE, Bit::FALSE), |(one, two), bit| {
            let second = self.and(*bit, one);
            (self.or(*bit, one), self.or(second, two))
        })
    }

    fn at_least(&mut self, count: usize, bits: &[Bit]) -> Bit {
        if count > bits.len() {
            return Bit::FALSE;
        }
        let mut reached: Vec<_> = (0..=count).map(|count| Bit::TRUE.is(count == 0)).collect();
        for bit in bits {
            for count in (1..=count).rev() {
                let rises = self.and(reached[count - 1], *bit);
                reached[count] = self.or(reached[count], rises);
            }
        }
        reached[count]
    }

    fn choose(&mut self, condition: Bit, then: Bit, otherwise: Bit) -> Bit {
        if then == otherwise {
            return then;
        }
        let (then, otherwise) = (self.and(condition, then), self.and(!condition, otherwise));
        self.or(then, otherwise)
    }
}

/// A conjunction that needs no new node.
fn plain_and(left: Bit, right: Bit) -> Option<Bit> {
    match (left.min(right), left.max(right)) {
        (Bit::TRUE, other) => Some(other),
        (Bit::FALSE, _) => Some(Bit::FALSE),
        (one, other) if one == other => Some(one),
        (one, other) => (one == !other).then_some(Bit::FALSE),
    }
}
