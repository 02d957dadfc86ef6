//! Finds the gates that can hold at some step. The grounder ignores negation, and so keeps
//! some that cannot: in Paxos, a promise that reports a vote in a later ballot, and all that
//! follows from it.

use fixedbitset::FixedBitSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::parts::{NodeParts, Part, may_hold};
use crate::cancel::{CancelToken, Stop};
use crate::data::PerNode;
use crate::ground::{Circuit, Gate, GateId, Input, NodeCircuit, Signal};

/// A part is probed if its wires, times its cells and sends, are no more. A larger number
/// refutes more gates, at a cost that is about this product.
const MOST_PROBED: usize = 1_000_000;

/// For each node, by gate. `None` if no gate is refuted.
pub(super) fn find(
    circuit: &Circuit,
    nodes: &PerNode<NodeParts>,
    cancel: &CancelToken,
) -> Result<Option<PerNode<FixedBitSet>>, Stop> {
    let mut refuted = FxHashSet::default();
    for ((id, node), parts) in circuit.nodes.iter_enumerated().zip(nodes) {
        for part in parts.all.iter().filter(|part| part.negates) {
            cancel.check()?;
            if part.wires.saturating_mul(part.cells.len() + part.sends.len()) <= MOST_PROBED {
                refuted.extend(probe(node, parts, part).into_iter().map(|gate| (id, gate)));
            }
        }
    }
    if refuted.is_empty() {
        return Ok(None);
    }
    let nothing = circuit.nodes.iter().map(|node| FixedBitSet::with_capacity(node.gates.len()));
    let (mut possible, mut grew): (PerNode<_>, _) = (nothing.collect(), true);
    while std::mem::take(&mut grew) {
        for (id, node) in circuit.nodes.iter_enumerated() {
            cancel.check()?;
            for (at, gate) in node.gates.iter() {
                let may = |id, signal: Signal| may_hold(&possible[id], signal);
                let is_new = !may(id, at.into())
                    && !refuted.contains(&(id, at))
                    && match gate {
                        Gate::Any(all) => all.iter().any(|body| body.iter().all(|s| may(id, *s))),
                        Gate::Input(Input::Phase(_) | Input::Choice(_)) => true,
                        Gate::Input(Input::Memory(cell)) => may(id, node.next[*cell]),
                        Gate::Input(Input::Receipt(slot)) => {
                            let mut senders = circuit.channels[node.inbox[*slot]].senders.iter();
                            senders.any(|&(from, send)| may(from, send))
                        }
                    };
                if is_new {
                    possible[id].insert(at.index());
                    grew = true;
                }
            }
        }
    }
    Ok(Some(possible))
}

/// The sends and next memory of `part` that contradict themselves.
fn probe(node: &NodeCircuit, parts: &NodeParts, part: &Part) -> Vec<GateId> {
    let mut prober = Prober { node, part, implies: FxHashMap::default() };
    let nexts = || part.cells.iter().map(|&(cell, memory)| (cell, node.next[cell], memory));
    // A monotone cell that is set whenever a cell is newly set is then set for as long as the cell
    // is.
    let implies = nexts().filter_map(|(_, next, memory)| {
        let known = prober.consequences([next, !Signal::from(memory)])?;
        let set = nexts().filter(|(cell, next, _)| parts.monotone[*cell] && known.contains(next));
        Some((next, set.map(|(_, next, _)| next).collect()))
    });
    prober.implies = implies.collect();
    let probed = nexts().map(|(_, next, _)| next).chain(part.sends.iter().copied());
    let refuted = probed.filter(|signal| prober.consequences([*signal]).is_none());
    refuted.filter(|signal| !signal.is_negated()).map(Signal::gate).collect()
}

struct Prober<'a> {
    node: &'a NodeCircuit,
    part: &'a Part,
    /// For a signal, others that hold at every step at which it does.
    implies: FxHashMap<Signal, Vec<Signal>>,
}

impl Prober<'_> {
    /// What must hold at a step where `given` does. `None` if there is no such step.
    fn consequences(&self, given: impl IntoIterator<Item = Signal>) -> Option<FxHashSet<Signal>> {
        let (mut known, mut before): (FxHashSet<_>, _) = (given.into_iter().collect(), 0);
        while known.len() > std::mem::replace(&mut before, known.len()) {
            for &gate in self.part.gates.iter().rev().chain(&self.part.gates) {
                let (signal, bodies) = (Signal::from(gate), self.node.gates.get(gate).bodies());
                if bodies.iter().any(|body| body.iter().all(|one| known.contains(one))) {
                    known.insert(signal);
                }
                if !known.contains(&signal) {
                    continue;
                }
                let mut open =
                    bodies.iter().filter(|body| !body.iter().any(|one| known.contains(&!*one)));
                match (open.next(), open.next()) {
                    _ if known.contains(&!signal) => return None,
                    (None, _) if !bodies.is_empty() => return None,
                    (Some(only), None) => known.extend(only.iter().copied()),
                    _ => {}
                }
                known.extend(self.implies.get(&signal).into_iter().flatten());
            }
        }
        Some(known)
    }
}
