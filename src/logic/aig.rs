//! And-inverter graphs.

use rustc_hash::FxHashMap;

use super::{Bit, Logic, plain_and};

/// Each gate comes after its operands, and no two gates have the same.
#[derive(Debug)]
pub(crate) struct Aig {
    /// `None` for the constant, which is node 0, and for each variable.
    operands: Vec<Option<[Bit; 2]>>,
    gates: FxHashMap<[Bit; 2], Bit>,
}

impl Default for Aig {
    fn default() -> Self {
        Self { operands: vec![None], gates: FxHashMap::default() }
    }
}

impl Logic for Aig {
    fn variable(&mut self) -> Bit {
        self.operands.push(None);
        Bit::of_node(self.operands.len() - 1)
    }

    fn and(&mut self, left: Bit, right: Bit) -> Bit {
        plain_and(left, right).unwrap_or_else(|| {
            *self.gates.entry([left.min(right), left.max(right)]).or_insert_with_key(|operands| {
                self.operands.push(Some(*operands));
                Bit::of_node(self.operands.len() - 1)
            })
        })
    }
}

impl Aig {
    /// The number of nodes.
    pub(crate) fn len(&self) -> usize {
        self.operands.len()
    }

    /// `None` unless the node is a gate.
    pub(crate) fn operands(&self, node: usize) -> Option<[Bit; 2]> {
        self.operands[node]
    }
}
