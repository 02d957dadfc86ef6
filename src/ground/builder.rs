//! Builds gates in any order, then sorts and simplifies them.

use fixedbitset::FixedBitSet;
use index_vec::{IndexVec, index_vec};
use itertools::Itertools;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::FxHashMap;

use super::gate::{Conjunction, Gate, GateId, Gates, Input, Signal};
use crate::cancel::{CancelToken, Stop};

pub(crate) struct Builder {
    gates: IndexVec<GateId, Gate>,
    shared: FxHashMap<Gate, GateId>,
}

impl Default for Builder {
    fn default() -> Self {
        Self {
            gates: index_vec![Gate::Any(vec![Conjunction::new()])],
            shared: FxHashMap::default(),
        }
    }
}

/// Sorted and without constants, repeats or contradictions.
fn normalise<B: IntoIterator<Item = Signal>>(
    bodies: impl IntoIterator<Item = B>,
) -> Vec<Conjunction> {
    let normal = |body: B| {
        let mut body: Conjunction = body.into_iter().filter(|s| *s != Signal::TRUE).collect();
        body.sort_unstable();
        body.dedup();
        let contradicts = body.iter().tuple_windows().any(|(left, right)| *left == !*right);
        (!contradicts && !body.contains(&Signal::FALSE)).then_some(body)
    };
    bodies.into_iter().filter_map(normal).sorted_unstable().dedup().collect()
}

impl Builder {
    fn share(&mut self, gate: Gate) -> Signal {
        (*self.shared.entry(gate).or_insert_with_key(|gate| self.gates.push(gate.clone()))).into()
    }

    pub(crate) fn input(&mut self, input: Input) -> Signal {
        self.share(Gate::Input(input))
    }

    pub(super) fn during(&mut self, phases: &FixedBitSet) -> Signal {
        match phases {
            _ if phases.is_full() => Signal::TRUE,
            _ if phases.is_clear() => Signal::FALSE,
            _ => self.input(Input::Phase(phases.clone())),
        }
    }

    /// What holds where one of `bodies` does.
    pub(crate) fn any<B: IntoIterator<Item = Signal>>(
        &mut self,
        bodies: impl IntoIterator<Item = B>,
    ) -> Signal {
        let bodies = normalise(bodies);
        match bodies.as_slice() {
            [] => Signal::FALSE,
            [first, ..] if first.is_empty() => Signal::TRUE,
            [only] if only.len() == 1 && !only[0].is_negated() => only[0],
            _ => self.share(Gate::Any(bodies)),
        }
    }

    /// A gate that may be read before [`Self::define`] gives it its bodies.
    pub(super) fn declare(&mut self) -> GateId {
        self.gates.push(Gate::Any(Vec::new()))
    }

    pub(super) fn define<B: IntoIterator<Item = Signal>>(
        &mut self,
        gate: GateId,
        bodies: impl IntoIterator<Item = B>,
    ) {
        self.gates[gate] = Gate::Any(normalise(bodies));
    }

    /// The gates in order of evaluation, and what each signal of this builder has become.
    pub(crate) fn finish(
        self,
        cancel: &CancelToken,
    ) -> Result<(Gates, impl Fn(Signal) -> Signal + use<>), Stop> {
        let mut renamed: IndexVec<GateId, Signal> = index_vec![Signal::TRUE; self.gates.len()];
        let rename = |renamed: &IndexVec<GateId, Signal>, old: Signal| {
            if old.is_negated() { !renamed[old.gate()] } else { renamed[old.gate()] }
        };
        let bodies = |renamed: &IndexVec<GateId, Signal>, old: GateId| -> Vec<Conjunction> {
            let body = |body: &Conjunction| body.iter().map(|s| rename(renamed, *s)).collect();
            self.gates[old].bodies().iter().map(body).collect()
        };
        let (mut sorted, mut cycles) = (Self::default(), Vec::new());
        for component in self.components() {
            component.iter().try_for_each(|_| cancel.check())?;
            let first = component[0];
            if component.len() > 1 || self.gates[first].operands().any(|s| s.gate() == first) {
                cycles.push(sorted.gates.len()..sorted.gates.len() + component.len());
                component.iter().for_each(|old| renamed[*old] = sorted.declare().into());
                component
                    .iter()
                    .for_each(|old| sorted.define(renamed[*old].gate(), bodies(&renamed, *old)));
            } else if let Gate::Input(input) = &self.gates[first] {
                renamed[first] = sorted.input(input.clone());
            } else {
                renamed[first] = sorted.any(bodies(&renamed, first));
            }
        }
        Ok((Gates { gates: sorted.gates, cycles }, move |old| rename(&renamed, old)))
    }

    /// The strongly connected components, each after those that it reads.
    fn components(&self) -> impl Iterator<Item = Vec<GateId>> {
        let mut graph = DiGraph::<(), ()>::default();
        self.gates.iter().for_each(|_| _ = graph.add_node(()));
        for (id, gate) in self.gates.iter_enumerated() {
            let vertex = |id: GateId| NodeIndex::new(id.index());
            graph.extend_with_edges(gate.operands().map(|read| (vertex(id), vertex(read.gate()))));
        }
        let ids = |component: Vec<NodeIndex>| {
            component.iter().map(|at| GateId::new(at.index())).sorted_unstable().collect()
        };
        kosaraju_scc(&graph).into_iter().map(ids)
    }
}
