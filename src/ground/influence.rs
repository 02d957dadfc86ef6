//! What can have an effect on some signals, through any number of steps and messages.

use fixedbitset::FixedBitSet;

use super::{Circuit, Gate, Input, Signal};
use crate::data::{NodeId, PerNode};

/// The inputs of one node that matter.
#[derive(Clone, Debug)]
pub(crate) struct Influence {
    pub(crate) cells: FixedBitSet,
    pub(crate) slots: FixedBitSet,
    pub(crate) clock: bool,
    gates: FixedBitSet,
}

impl Circuit {
    pub(crate) fn influence(
        &self,
        signals: impl IntoIterator<Item = (NodeId, Signal)>,
    ) -> PerNode<Influence> {
        let nothing = self.nodes.iter().map(|node| Influence {
            cells: node.empty_memory(),
            slots: FixedBitSet::with_capacity(node.inbox.len()),
            clock: false,
            gates: FixedBitSet::with_capacity(node.gates.len()),
        });
        let mut all: PerNode<_> = nothing.collect();
        let mut open: Vec<_> = signals.into_iter().collect();
        while let Some((id, signal)) = open.pop() {
            let (node, influence) = (&self.nodes[id], &mut all[id]);
            if influence.gates.put(signal.gate().index()) {
                continue;
            }
            match node.gates.get(signal.gate()) {
                Gate::Input(Input::Phase(_)) => influence.clock = true,
                Gate::Input(Input::Memory(cell)) => {
                    influence.cells.insert(*cell);
                    open.push((id, node.next[*cell]));
                }
                Gate::Input(Input::Receipt(slot)) => {
                    influence.slots.insert(*slot);
                    open.extend(&self.channels[node.inbox[*slot]].senders);
                }
                gate @ Gate::Any(_) => open.extend(gate.operands().map(|signal| (id, signal))),
            }
        }
        all
    }
}
