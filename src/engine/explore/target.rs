//! The goal of an exploration, as what each node must have in view.

use fixedbitset::FixedBitSet;
use indexmap::IndexSet;
use itertools::Itertools;

use crate::data::{NodeId, PerNode};
use crate::encode::Goal;
use crate::ground::{Circuit, NodeCircuit, Reading, Signal};
use crate::program::Mode;

pub(super) struct Target {
    /// A signal stays in view once it has held.
    pub(super) remembers: bool,
    pub(super) watched: PerNode<IndexSet<Signal>>,
    /// The goal is met where all the demands of one instance are.
    pub(super) instances: Vec<Vec<Demand>>,
}

pub(super) struct Demand {
    pub(super) node: NodeId,
    /// Places among the node's watched signals, and whether each is in view.
    readings: Vec<(usize, bool)>,
}

impl Demand {
    pub(super) fn is_met(&self, view: &FixedBitSet) -> bool {
        self.readings.iter().all(|&(at, present)| view[at] == present)
    }
}

impl Target {
    /// `goal` needs no loop.
    pub(super) fn new(circuit: &Circuit, goal: Goal) -> Self {
        let eval_error = |signal: fn(&NodeCircuit) -> Signal| {
            let nodes = circuit.nodes.iter_enumerated();
            nodes.map(move |(node, at)| vec![Reading { node, fact: signal(at), present: true }])
        };
        let (mode, of_property) = goal.instances(circuit).unwrap_or((Mode::Ever, &[]));
        let instances = match goal {
            Goal::Outputs | Goal::Prefixes => vec![Vec::new()],
            Goal::Property(_) | Goal::PropertyArithmetic(_) => of_property.to_vec(),
            Goal::Arithmetic => eval_error(|node| node.bad_arithmetic).collect(),
            Goal::PastMaxInt => eval_error(|node| node.past_max_int).collect(),
        };
        let watched = circuit.nodes.iter().map(|_| IndexSet::new()).collect();
        let mut target = Self { remembers: mode == Mode::Ever, watched, instances: Vec::new() };
        instances.iter().for_each(|readings| target.add(readings));
        target
    }

    /// An absence is asked only of a step that is in view for another reason, and not of the past:
    /// a view has one step more than the state that it is taken from.
    fn add(&mut self, readings: &[Reading]) {
        let remembers = self.remembers;
        let demands = readings
            .chunk_by(|left, right| left.node == right.node)
            .filter(|readings| readings.iter().any(|reading| reading.present))
            .map(|readings| {
                let node = readings[0].node;
                let asked = readings.iter().filter(|reading| reading.present || !remembers);
                let place = |reading: &Reading| {
                    (self.watched[node].insert_full(reading.fact).0, reading.present)
                };
                Demand { node, readings: asked.map(place).collect() }
            });
        let demands = demands.collect_vec();
        self.instances.push(demands);
    }
}
