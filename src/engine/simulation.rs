//! Cheap causal windows, from runs of the circuit.

use fixedbitset::FixedBitSet;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rustc_hash::FxHashMap;

use crate::cancel::{CancelToken, Stop};
use crate::data::{NodeId, PerNode, Time};
use crate::ground::{Circuit, NodeSchedule, Values};
use crate::model::trace::{Arrival, Semantics, Trace};

/// How likely a node's messages are to be delivered when they could be. Runs in which some nodes
/// are much slower than others are those that reach rare outputs.
const HASTES: [f64; 3] = [0.03, 0.4, 1.0];

const WIRES_PER_RUN: usize = 1000;
const WIRES_PER_STEP: usize = 50;
const PATIENCE: usize = 100;

/// A sequence of runs: the first delivers everything at once, and the others start at random.
pub(super) struct Simulation<'a> {
    circuit: &'a Circuit,
    horizon: usize,
    random: ChaCha8Rng,
    runs: usize,
    /// The runs since the last that found something.
    barren: usize,
    /// What the last run cost, and what all have been charged, in wires evaluated.
    price: usize,
    spent: usize,
}

impl<'a> Simulation<'a> {
    pub(super) fn new(circuit: &'a Circuit, horizon: usize) -> Self {
        Self {
            circuit,
            horizon,
            random: ChaCha8Rng::seed_from_u64(0),
            runs: 0,
            barren: 0,
            price: 0,
            spent: 0,
        }
    }

    /// About what will have been spent after the next run.
    pub(super) fn due(&self) -> usize {
        self.spent + self.price
    }

    /// Charges the last run. The longer runs find nothing, the dearer they become.
    pub(super) fn settle(&mut self, found: bool, replayed: bool) {
        self.barren = if found { 0 } else { self.barren + 1 };
        self.spent += self.price * if replayed { 3 } else { 1 } * (1 + self.barren / PATIENCE);
    }

    /// One more run, unless a `lasso` is wanted and it does not close within the horizon.
    pub(super) fn run(
        &mut self,
        semantics: Semantics,
        lasso: bool,
        cancel: &CancelToken,
    ) -> Result<Option<Trace>, Stop> {
        let mut run = Run::new(self.circuit, self.horizon, cancel);
        if self.runs > 0 {
            run.wander(&mut self.random)?;
        }
        let closed = run.drain()?;
        self.runs += 1;
        self.price = 2 * run.spent + WIRES_PER_RUN;
        if lasso && !closed {
            return Ok(None);
        }
        let mut schedule: PerNode<_> =
            run.nodes.into_iter().map(|node| node.node_schedule).collect();
        for node_schedule in schedule.iter_mut().filter(|_| !lasso) {
            node_schedule.loop_start = None;
        }
        let mut trace = self.circuit.trace(semantics, &schedule, |_, _, _| Arrival::InFlight);
        Ok(trace.pair().then_some(trace))
    }
}

struct Node {
    node_schedule: NodeSchedule,
    memory: FixedBitSet,
    /// The slot and the sender of each message on its way here.
    buffer: Vec<(usize, NodeId)>,
    /// A step without receipts would change nothing and send nothing.
    idle: bool,
}

struct Run<'a> {
    circuit: &'a Circuit,
    horizon: usize,
    cancel: &'a CancelToken,
    nodes: PerNode<Node>,
    values: Values,
    spent: usize,
}

impl<'a> Run<'a> {
    fn new(circuit: &'a Circuit, horizon: usize, cancel: &'a CancelToken) -> Self {
        let nodes = circuit.nodes.iter().map(|node| Node {
            node_schedule: NodeSchedule::default(),
            memory: node.empty_memory(),
            buffer: Vec::new(),
            idle: false,
        });
        Self {
            circuit,
            horizon,
            cancel,
            nodes: nodes.collect(),
            values: Values::default(),
            spent: 0,
        }
    }

    fn steps(&self, id: NodeId) -> usize {
        self.nodes[id].node_schedule.receipts.len()
    }

    fn receipts(&self, id: NodeId, messages: Vec<(usize, NodeId)>) -> FixedBitSet {
        let mut receipts = FixedBitSet::with_capacity(self.circuit.nodes[id].inbox.len());
        receipts.extend(messages.into_iter().map(|(slot, _)| slot));
        receipts
    }

    /// Takes a step, unless it is idle. False if the horizon leaves no room for it.
    fn step(&mut self, id: NodeId, receipts: FixedBitSet) -> Result<bool, Stop> {
        self.cancel.check()?;
        let (gates, time, node) = (&self.circuit.nodes[id], self.steps(id), &mut self.nodes[id]);
        if node.idle && receipts.is_clear() {
            return Ok(true);
        }
        if time == self.horizon {
            return Ok(false);
        }
        self.spent += gates.size() + WIRES_PER_STEP;
        let next = gates.step(Time::new(time), &node.memory, &receipts, &mut self.values);
        let sent: Vec<_> =
            gates.sends.iter().filter(|(_, signal)| self.values.holds(*signal)).collect();
        let clock_stands =
            gates.clock.has_settled(time) && gates.clock.phase(time) == gates.clock.phase(time + 1);
        node.idle = receipts.is_clear() && sent.is_empty() && clock_stands && next == node.memory;
        if !node.idle {
            node.memory = next;
            node.node_schedule.receipts.push(receipts);
        }
        for channel in sent.into_iter().map(|(channel, _)| &self.circuit.channels[*channel]) {
            self.nodes[channel.to].buffer.push((channel.slot, id));
        }
        Ok(true)
    }

    /// Random steps, which use up to half of the horizon.
    fn wander(&mut self, random: &mut ChaCha8Rng) -> Result<(), Stop> {
        let hastes: PerNode<_> =
            self.nodes.iter().map(|_| *HASTES.choose(random).unwrap_or(&1.0)).collect();
        let room = self.horizon.div_ceil(2);
        for _ in 0..random.random_range(1..=self.nodes.len() * room) {
            let id = NodeId::new(random.random_range(0..self.nodes.len()));
            if self.steps(id) < room {
                let arrived = self.nodes[id]
                    .buffer
                    .extract_if(.., |(_, from)| random.random_bool(hastes[*from]));
                let arrived = arrived.collect();
                self.step(id, self.receipts(id, arrived))?;
            }
        }
        Ok(())
    }

    /// Rounds in which every node receives all that the round before sent it, until the network is
    /// in a state that it has been in. Whether that closes a lasso.
    fn drain(&mut self) -> Result<bool, Stop> {
        let mut seen = FxHashMap::default();
        let starts = loop {
            self.nodes.iter_mut().for_each(|node| node.buffer.sort_unstable());
            let steps: PerNode<_> = self.nodes.indices().map(|id| self.steps(id)).collect();
            let state = self.nodes.iter_enumerated().map(|(id, node)| {
                (
                    self.circuit.nodes[id].clock.phase(steps[id]),
                    node.memory.clone(),
                    node.buffer.clone(),
                )
            });
            let settled = self
                .circuit
                .nodes
                .iter()
                .zip(&steps)
                .all(|(node, time)| node.clock.has_settled(*time));
            if settled && let Some(starts) = seen.insert(state.collect::<Vec<_>>(), steps) {
                break Some(starts);
            }
            let buffers: PerNode<_> =
                self.nodes.iter_mut().map(|node| std::mem::take(&mut node.buffer)).collect();
            let mut fits = true;
            for (id, buffer) in buffers.into_iter_enumerated() {
                fits &= self.step(id, self.receipts(id, buffer))?;
            }
            if !fits {
                break None;
            }
        };
        for id in self.nodes.indices() {
            let start = starts.as_ref().map(|starts| starts[id]);
            let idle_step =
                (self.steps(id) == start.unwrap_or(0)).then(|| self.receipts(id, Vec::new()));
            let node_schedule = &mut self.nodes[id].node_schedule;
            node_schedule
                .receipts
                .extend(idle_step.filter(|_| node_schedule.receipts.len() < self.horizon));
            node_schedule.loop_start =
                start.filter(|start| *start < node_schedule.receipts.len()).map(Time::new);
        }
        Ok(self.nodes.iter().all(|node| node.node_schedule.loop_start.is_some()))
    }
}
