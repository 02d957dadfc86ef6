//! Outputs, properties and evaluation errors, over any encoding that can say where a signal holds.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::asp::{Lit, Rules};
use crate::data::{Fact, NodeId, Text};
use crate::encode::Goal;
use crate::ground::{self, Circuit, NodeCircuit, Reading, Signal};
use crate::model::trace::Output;
use crate::program::Mode;

pub(crate) trait View {
    /// That `signal` is in the view of `node` under `mode`.
    fn read(&mut self, rules: &mut Rules, mode: Mode, node: NodeId, signal: Signal) -> Lit;
}

/// That each fact is in the output. For any other goal than outputs it is empty.
#[derive(Debug, Default)]
pub(crate) struct OutputAtoms(BTreeMap<(Option<Text>, Fact), Lit>);

impl OutputAtoms {
    pub(crate) fn output(&self, holds: impl Fn(Lit) -> bool) -> Output {
        Output::new(self.0.iter().filter(|(_, lit)| holds(**lit)).map(|(entry, _)| entry.clone()))
    }

    /// One for each fact, in an order that is the same for every window of one circuit.
    pub(crate) fn literals(&self) -> impl Iterator<Item = Lit> {
        self.0.values().copied()
    }

    /// The literals that all hold just if the output is `output`.
    pub(crate) fn exactly(&self, output: &Output) -> Vec<Lit> {
        let possible = output.entries().iter().all(|entry| self.0.contains_key(entry));
        let signed = |(entry, lit): (_, &Lit)| {
            if output.entries().binary_search(entry).is_ok() { *lit } else { !*lit }
        };
        self.0.iter().map(signed).chain([Lit::constant(possible)]).collect()
    }
}

impl Goal {
    /// For a goal on a property: the mode of its view, and the ground instances of its body that
    /// meet the goal. A property with view rules is left to [`Window`](super::Window).
    pub(crate) fn instances(self, circuit: &Circuit) -> Option<(Mode, &[Vec<Reading>])> {
        let id =
            self.property().filter(|id| circuit.program.properties()[*id].view_rules.is_none())?;
        assert_eq!(circuit.program.unhandled(Some(id), ground::handles), None);
        let query = &circuit.queries[id];
        let instances = if self == Self::Property(id) { &query.matches } else { &query.failures };
        Some((circuit.program.properties()[id].mode, instances))
    }
}

/// Keeps only the models that `goal` wants.
pub(crate) fn pose(
    rules: &mut Rules,
    circuit: &Circuit,
    view: &mut impl View,
    goal: Goal,
    per_node: bool,
) -> OutputAtoms {
    let mut cache = FxHashMap::default();
    let mut read = |rules: &mut Rules, mode: Mode, node: NodeId, signal: Signal| match signal {
        Signal::FALSE => Lit::FALSE,
        _ => *cache
            .entry((mode as u8, node, signal))
            .or_insert_with(|| view.read(rules, mode, node, signal)),
    };
    let mut require_eval_error = |eval_error: fn(&NodeCircuit) -> Signal, wanted: bool| {
        let nodes = circuit.nodes.iter_enumerated();
        let met: Vec<_> =
            nodes.map(|(id, node)| read(rules, Mode::Ever, id, eval_error(node))).collect();
        let met = rules.any(met);
        rules.forbid([if wanted { !met } else { met }]);
    };
    require_eval_error(|node| node.past_max_int, goal == Goal::PastMaxInt);
    if goal != Goal::PastMaxInt {
        require_eval_error(|node| node.bad_arithmetic, goal == Goal::Arithmetic);
    }

    if let Some((mode, instances)) = goal.instances(circuit) {
        let mut literal = |&Reading { node, fact, present }: &Reading| {
            let lit = read(rules, mode, node, fact);
            if present { lit } else { !lit }
        };
        let bodies: Vec<Vec<_>> =
            instances.iter().map(|body| body.iter().map(&mut literal).collect()).collect();
        let satisfied = rules.define(bodies);
        rules.forbid([!satisfied]);
    }

    let mut holders = BTreeMap::<_, Vec<_>>::new();
    for (node, fact, signal) in circuit.outputs().filter(|_| goal == Goal::Outputs) {
        let entry = (per_node.then_some(circuit.program.nodes()[node].name), fact.clone());
        holders.entry(entry).or_default().push(read(rules, Mode::Finally, node, signal));
    }
    OutputAtoms(holders.into_iter().map(|(entry, ultimate)| (entry, rules.any(ultimate))).collect())
}
