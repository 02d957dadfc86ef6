//! One copy of a node's gates, as ground rules.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::asp::{Lit, Rules};
use crate::ground::{Gate, GateId, Gates, Input, NodeCircuit, Signal};

/// The atoms of the gates that have been asked for so far.
#[derive(Debug, Default)]
pub(crate) struct Frame(FxHashMap<GateId, Lit>);

impl Frame {
    /// Defines `roots` and all that they read. `input` is asked once for each input.
    pub(crate) fn extend(
        &mut self,
        rules: &mut Rules,
        gates: &Gates,
        roots: impl IntoIterator<Item = Signal>,
        mut input: impl FnMut(&mut Rules, &Input) -> Lit,
    ) {
        let cone = gates.cone(roots, |id| self.0.contains_key(&id));
        let recursive = cone.iter().filter(|id| gates.is_recursive(**id));
        self.0.extend(recursive.map(|id| (*id, rules.atom())));
        for id in cone {
            let gate = gates.get(id);
            let bodies =
                gate.bodies().iter().map(|body| body.iter().map(|signal| self.get(*signal)));
            let lit = match (gate, self.0.get(&id)) {
                (Gate::Input(source), _) => input(rules, source),
                (Gate::Any(_), None) => rules.define(bodies),
                (Gate::Any(_), Some(&head)) => {
                    bodies.for_each(|body| rules.rule(head, body));
                    head
                }
            };
            self.0.insert(id, lit);
        }
    }

    /// A signal that has been defined.
    pub(crate) fn get(&self, signal: Signal) -> Lit {
        signed(self.0[&signal.gate()], signal)
    }

    /// That the step is *busy*: it sends, one of `events` holds, or it changes one of `cells`. Each
    /// cell comes as its value before the step, and the signal that sets it.
    pub(crate) fn busy(
        &self,
        rules: &mut Rules,
        node: &NodeCircuit,
        events: &[Lit],
        cells: impl Iterator<Item = (Lit, Signal)>,
    ) -> Lit {
        let sends = node.sends.iter().map(|(_, send)| self.get(*send));
        let events = sends.chain(events.iter().copied()).map(|lit| [lit, Lit::TRUE]);
        let changes =
            cells.flat_map(|(before, next)| [[before, !self.get(next)], [!before, self.get(next)]]);
        rules.define(events.chain(changes))
    }

    /// All that have been defined, in order.
    pub(crate) fn gates(&self) -> impl Iterator<Item = (GateId, Lit)> {
        self.0.iter().map(|(id, lit)| (*id, *lit)).sorted_unstable()
    }

    pub(crate) fn find(&self, signal: Signal) -> Option<Lit> {
        self.0.get(&signal.gate()).map(|lit| signed(*lit, signal))
    }
}

fn signed(gate: Lit, signal: Signal) -> Lit {
    if signal.is_negated() { !gate } else { gate }
}
