//! What is worked out once for all the summaries of a circuit.

use super::parts::{NodeParts, Part};
use super::{monotone, possible, registers};
use crate::cancel::CancelToken;
use crate::data::PerNode;
use crate::ground::Circuit;
use crate::solver::Failure;

/// The parts of every node.
#[derive(Debug)]
pub(crate) struct Decomposition(pub(super) PerNode<NodeParts>);

impl Decomposition {
    pub(crate) fn new(circuit: &Circuit, cancel: &CancelToken) -> Result<Self, Failure> {
        let monotone = monotone::find(circuit, cancel)?;
        let nodes = circuit.nodes.iter().zip(monotone).map(|(node, monotone)| {
            cancel.check()?;
            Ok(NodeParts::new(node, monotone))
        });
        let mut nodes: PerNode<_> = nodes.collect::<Result<_, Failure>>()?;
        let mut possible = possible::find(circuit, &nodes, cancel)?.into_iter().flatten();
        for (parts, node) in nodes.iter_mut().zip(&circuit.nodes) {
            parts.keep(node, possible.next());
        }
        registers::find(circuit, &mut nodes, cancel)?;
        Ok(Self(nodes))
    }

    #[cfg(test)]
    pub(crate) fn has_impossible_gates(&self) -> bool {
        self.0.iter().any(|node| node.possible.is_some())
    }

    #[cfg(test)]
    pub(crate) fn has_registers(&self) -> bool {
        self.0.iter().flat_map(|node| &node.all).any(|part| !part.registers.is_empty())
    }

    /// Whether all cells stay set once they are set.
    pub(crate) fn is_monotone(&self) -> bool {
        self.0.iter().all(|node| node.monotone.is_full())
    }

    /// About how many literals a summary has.
    pub(crate) fn size(&self, is_ordered: bool) -> usize {
        let size = |part: &Part| {
            let compared = if is_ordered && part.negates { part.cells.len().pow(2) } else { 0 };
            part.snapshots.saturating_mul(part.wires + compared) / 2
        };
        self.0.iter().flat_map(|node| &node.all).map(size).fold(0, usize::saturating_add)
    }
}
