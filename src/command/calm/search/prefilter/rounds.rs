//! Runs 64 distributions at once, one to a bit, until their states repeat.
//!
//! In each round the nodes step in turn, and each receives all that was sent to it since its last
//! step. When the memories, the phases and the messages in flight are those of an earlier round,
//! the rounds since then are a loop: every channel that it sends on has an arrival in it, and it
//! leaves in flight just what it borrowed.

use itertools::Itertools;

use super::{BATCH, Loaded, OpenCircuit, Pattern};
use crate::cancel::Stop;
use crate::command::calm::scope::distribution::Distribution;
use crate::data::PerNode;
use crate::ground::{Circuit, Input, NodeCircuit, Values, all};

/// Bit i speaks of the i-th distribution of a batch.
pub(super) struct Lassos {
    /// Those that closed within the horizon.
    closed: u64,
    /// For each possible output fact, those whose lasso has it.
    output: Vec<u64>,
}

impl Lassos {
    /// Those with just this output.
    pub(super) fn giving(&self, pattern: &Pattern) -> u64 {
        let agreeing = self.output.iter().zip(pattern).map(|(has, wanted)| !(has ^ all(*wanted)));
        agreeing.fold(self.closed, |all, agrees| all & agrees)
    }

    pub(super) fn output(&self, at: usize) -> Option<Pattern> {
        let bit = |word: &u64| word >> at & 1 == 1;
        bit(&self.closed).then(|| self.output.iter().map(bit).collect())
    }
}

/// The network between two rounds.
#[derive(Clone)]
struct State {
    memories: PerNode<Vec<u64>>,
    /// What each node sent at its last step, in the order of its sends.
    sent: PerNode<Vec<u64>>,
}

impl State {
    /// The runs in which the two are the same. What goes to a later node has already arrived.
    fn repeats(&self, other: &Self, circuit: &Circuit) -> u64 {
        let mut same = !0;
        for (id, node) in circuit.nodes.iter_enumerated() {
            let sends = itertools::izip!(&node.sends, &self.sent[id], &other.sent[id]);
            let in_flight = sends.filter(|((channel, _), ..)| circuit.channels[*channel].to <= id);
            let words = self.memories[id].iter().zip(&other.memories[id]);
            let words = words.chain(in_flight.map(|(_, one, other)| (one, other)));
            same = words.fold(same, |same, (one, other)| same & !(one ^ other));
        }
        same
    }
}

pub(super) fn run(
    network: &OpenCircuit<'_>,
    instance: &Loaded,
    batch: &[Distribution],
) -> Result<Lassos, Stop> {
    let circuit = &network.circuit;
    let mut lassos = Lassos { closed: 0, output: vec![0; network.outputs.len()] };
    let mut pending = !0 >> (BATCH - batch.len());
    let mut states = vec![start(circuit, instance, batch)];
    let mut arriving = vec![0; circuit.channels.len()];
    let mut values: PerNode<_> = circuit.nodes.iter().map(|_| Values::default()).collect();
    // For each round, the value of each output fact at each node where it could hold.
    let mut held: Vec<Vec<u64>> = Vec::new();
    while pending != 0 && held.len() < network.horizon {
        network.cancel.check()?;
        let end = held.len() + 1;
        let next = round(circuit, held.len(), &states[held.len()], &mut arriving, &mut values);
        let places = network.outputs.iter().flat_map(|(_, places)| places);
        held.push(places.map(|(node, signal)| values[*node].of(*signal)).collect());
        for (start, state) in states.iter().enumerate().rev() {
            if circuit.nodes.iter().all(|node| node.clock.closes(start, end)) {
                let closing = pending & next.repeats(state, circuit);
                lassos.close(network, closing, &held[start..]);
                pending &= !closing;
            }
        }
        states.push(next);
    }
    Ok(lassos)
}

impl Lassos {
    fn close(&mut self, network: &OpenCircuit<'_>, runs: u64, held_in_loop: &[Vec<u64>]) {
        if runs == 0 {
            return;
        }
        self.closed |= runs;
        let mut ultimate =
            (0..).map(|at| held_in_loop.iter().fold(runs, |all, held| all & held[at]));
        for (has, (_, places)) in self.output.iter_mut().zip(&network.outputs) {
            *has = ultimate.by_ref().take(places.len()).fold(*has, |any, there| any | there);
        }
    }
}

fn start(circuit: &Circuit, instance: &Loaded, batch: &[Distribution]) -> State {
    let memory = |(id, node): (_, &NodeCircuit)| {
        let mut memory = vec![0; node.next.len()];
        for (fact, cell) in instance.cells.iter().enumerate() {
            let gives = batch
                .iter()
                .positions(|distribution| instance.placement.gives(distribution, fact, id));
            memory[*cell] = gives.map(|at| 1 << at).sum();
        }
        memory
    };
    State {
        memories: circuit.nodes.iter_enumerated().map(memory).collect(),
        sent: circuit.nodes.iter().map(|node| vec![0; node.sends.len()]).collect(),
    }
}

/// `arriving` has, for each channel, what its addressee will receive at its next step.
fn round(
    circuit: &Circuit,
    time: usize,
    before: &State,
    arriving: &mut [u64],
    values: &mut PerNode<Values>,
) -> State {
    let mut after = State { memories: PerNode::new(), sent: PerNode::new() };
    for ((id, node), values) in circuit.nodes.iter_enumerated().zip(values) {
        node.gates.evaluate(values, |input| match input {
            Input::Phase(phases) => all(phases[node.clock.phase(time)]),
            Input::Memory(cell) => before.memories[id][*cell],
            Input::Receipt(slot) => arriving[node.inbox[*slot].index()],
            Input::Choice(_) => all(false),
        });
        node.inbox.iter().for_each(|channel| arriving[channel.index()] = 0);
        node.sends.iter().for_each(|(channel, send)| arriving[channel.index()] |= values.of(*send));
        after.memories.push(node.next.iter().map(|next| values.of(*next)).collect());
        after.sent.push(node.sends.iter().map(|(_, send)| values.of(*send)).collect());
    }
    after
}
