//! Seeded random causal runs.

use rand::seq::{IndexedRandom, SliceRandom};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::step::sorted;
use super::{EvalError, Interpreter};
use crate::data::{Fact, NodeId, PerNode, PerStep, Time};
use crate::model::trace::{Arrival, Faults, NodeTrace, Semantics, Step, StepId, Trace};

/// A causal window, and the mishap that cut it short, if any.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Run {
    pub(crate) trace: Trace,
    pub(crate) eval_error: Option<(StepId, EvalError)>,
}

impl Interpreter {
    /// A random run in which each node takes `steps` steps, and at least one.
    ///
    /// The run is a window, so all of it is stem. Up to `faults.lose` messages between different
    /// nodes are marked as lost. Up to `faults.crash` nodes, never all, stop early; like every node
    /// of a window they take a first step, and what is sent to them later stays in flight.
    ///
    /// A step with a mishap is the last, but for the first steps of nodes that have taken none.
    pub(crate) fn run(&self, seed: u64, steps: usize, faults: Faults) -> Run {
        let mut network = Network::new(self, seed, faults);
        let mut running = network.lifetimes(steps.max(1), faults.crash);
        let mut eval_error = None;
        while !running.is_empty() && eval_error.is_none() {
            let turn = network.below(running.len());
            let (node, left) = &mut running[turn];
            eval_error = network.advance(*node);
            *left -= 1;
            if *left == 0 {
                running.swap_remove(turn);
            }
        }
        for (node, _) in running {
            if network.trace.node_traces[node].steps.is_empty() {
                network.advance(node);
            }
        }
        Run { trace: network.finish(), eval_error }
    }
}

struct Network<'a> {
    interpreter: &'a Interpreter,
    random: ChaCha8Rng,
    /// The chance that a message waits one step more. It differs from run to run.
    slowness: f64,
    losses_left: usize,
    memory: PerNode<Vec<Fact>>,
    /// What will arrive at each step. Fixing that at the send keeps a run linear in its length.
    due: PerNode<PerStep<Vec<Fact>>>,
    trace: Trace,
}

impl<'a> Network<'a> {
    const LOSS: f64 = 0.2;
    const STRAGGLER: f64 = 0.1;
    const LONGEST_STRAGGLE: usize = 8;

    fn new(interpreter: &'a Interpreter, seed: u64, faults: Faults) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let nodes = interpreter.program.nodes();
        let node_traces = nodes.iter().map(|node| NodeTrace::new(node.name)).collect();
        Self {
            interpreter,
            slowness: [0.1, 0.3, 0.5, 0.7].choose(&mut random).copied().unwrap_or_default(),
            random,
            losses_left: faults.lose,
            memory: nodes.iter().map(|_| Vec::new()).collect(),
            due: nodes.iter().map(|_| PerStep::new()).collect(),
            trace: Trace { semantics: Semantics::Causal, node_traces },
        }
    }

    fn below(&mut self, end: usize) -> usize {
        self.random.random_range(0..end)
    }

    /// Each node with the number of steps that it will take.
    fn lifetimes(&mut self, steps: usize, crash: usize) -> Vec<(NodeId, usize)> {
        let mut nodes: Vec<_> =
            self.trace.node_traces.indices().map(|node| (node, steps)).collect();
        nodes.shuffle(&mut self.random);
        for (_, lifetime) in nodes.iter_mut().skip(1).take(crash) {
            *lifetime = 1 + self.below(steps);
        }
        nodes
    }

    fn advance(&mut self, node: NodeId) -> Option<(StepId, EvalError)> {
        let time = self.trace.node_traces[node].steps.next_idx();
        let received = sorted(self.due[node].get_mut(time).map(std::mem::take).unwrap_or_default());
        let transition = self.interpreter.step(node, time, &self.memory[node], &received);
        self.memory[node] = transition.memory;
        self.trace.node_traces[node].steps.push(Step {
            facts: transition.facts,
            received,
            sent: Vec::new(),
        });
        let mut sent = transition.sent;
        for message in &mut sent {
            message.arrives = self.post(node, message.to, &message.fact);
        }
        self.trace.node_traces[node].steps[time].sent = sent;
        transition
            .eval_errors
            .into_iter()
            .next()
            .map(|eval_error| (StepId { node, time }, eval_error))
    }

    fn post(&mut self, from: NodeId, to: NodeId, fact: &Fact) -> Arrival {
        if from != to && self.losses_left > 0 && self.random.random_bool(Self::LOSS) {
            self.losses_left -= 1;
            return Arrival::Lost;
        }
        let time = Time::new(self.trace.node_traces[to].steps.len() + self.delay());
        let due = &mut self.due[to];
        due.resize(due.len().max(time.index() + 1), Vec::new());
        due[time].push(fact.clone());
        Arrival::At(time)
    }

    fn delay(&mut self) -> usize {
        let straggles = self.random.random_bool(Self::STRAGGLER);
        let mut delay = if straggles { self.below(Self::LONGEST_STRAGGLE) } else { 0 };
        while self.random.random_bool(self.slowness) {
            delay += 1;
        }
        delay
    }

    /// Leaves in flight what was due at a step that was never taken.
    fn finish(mut self) -> Trace {
        let ends: PerNode<_> =
            self.trace.node_traces.iter().map(|node_trace| node_trace.steps.next_idx()).collect();
        let steps = self.trace.node_traces.iter_mut().flat_map(|node_trace| &mut node_trace.steps);
        for message in steps.flat_map(|step| &mut step.sent) {
            if matches!(message.arrives, Arrival::At(time) if time >= ends[message.to]) {
                message.arrives = Arrival::InFlight;
            }
        }
        self.trace
    }
}
