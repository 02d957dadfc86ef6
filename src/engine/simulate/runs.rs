//! Random runs that end in rounds, so that most of them close into a lasso.

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::events;
use crate::cancel::{CancelToken, Stop};
use crate::data::{NodeId, PerNode};
use crate::encode::{Goal, Question};
use crate::limits::HORIZON;
use crate::model::trace::Trace;
use crate::model::{Executor, Network, StepInput, Stepper};

/// How likely a node's messages are to be delivered when they could be. Runs in which some nodes
/// are much slower than others are those that reach rare outputs.
const SPEEDS: [f64; 3] = [0.03, 0.4, 1.0];

/// What a run costs beside its steps, in wires.
const WIRES_PER_RUN: usize = 1000;

/// This many runs deliver messages in batches, which reaches most outputs soonest. Then three in four
/// take one event at a time, which goes deeper.
const BATCHED_RUNS: usize = 4;

/// With no horizon, most runs have this many steps beyond the timed facts. Of those that have twice
/// as many there are half as many, and so on.
const USUAL_LENGTH: usize = 20;

/// A sequence of runs without faults. The first delivers everything at once, and the others start
/// at random.
pub(super) struct Runs<'a, S> {
    stepper: &'a S,
    horizon: usize,
    random: ChaCha8Rng,
    count: usize,
    last_effort: usize,
}

impl<'a, S: Stepper> Runs<'a, S> {
    pub(super) fn new(stepper: &'a S, horizon: usize) -> Self {
        Self { stepper, horizon, random: ChaCha8Rng::seed_from_u64(0), count: 0, last_effort: 0 }
    }

    /// What the last run cost, in wires evaluated.
    pub(super) fn last_effort(&self) -> usize {
        self.last_effort
    }

    fn next_horizon(&self) -> usize {
        if self.horizon != usize::MAX {
            return self.horizon;
        }
        let timed = self.stepper.program().nodes().iter().map(|node| node.earliest_loop().index());
        let doublings = (self.count / 4 + 1).trailing_zeros();
        (USUAL_LENGTH << doublings).min(HORIZON.max) + timed.max().unwrap_or(0)
    }

    /// One more run, unless a `lasso` is wanted and it does not close within the horizon.
    pub(super) fn run(
        &mut self,
        Question { semantics, goal, faults: _ }: Question,
        lasso: bool,
        cancel: &CancelToken,
    ) -> Result<Option<Trace>, Stop> {
        let mut executor = Executor::new(self.stepper, Network::default(), cancel);
        let idle = executor.nodes().map(|_| false).collect();
        let horizon = self.next_horizon();
        let mut run = Run { stepper: self.stepper, horizon, idle, effort: 0 };
        if goal != Goal::Outputs && self.count >= BATCHED_RUNS && !self.count.is_multiple_of(4) {
            // A lasso needs the other half of the horizon to close.
            let room = if lasso { horizon.div_ceil(2) } else { horizon };
            let effort = events::walk(self.stepper, &mut executor, room, &mut self.random, cancel)?;
            // Most of its steps are only tried, and neither recorded nor judged.
            run.effort = effort / 3;
        } else if self.count > 0 {
            run.step_at_random(&mut executor, &mut self.random)?;
        }
        let starts = executor.rounds(&|_| true, &mut |executor, node| run.step(executor, node))?;
        self.count += 1;
        // Recording a step costs about as much as computing it.
        self.last_effort = 2 * run.effort + WIRES_PER_RUN;
        // Idle steps were left out, but a node needs one step, and a loop needs one too.
        let mut closed = starts.is_some();
        for node in executor.nodes() {
            let time = executor.time(node);
            if time == starts.as_ref().map_or(0, |starts| starts[node].index()) {
                closed &= time < horizon;
                if time < horizon {
                    executor.step(node)?;
                }
            }
        }
        if lasso && !closed {
            return Ok(None);
        }
        let mut trace = Trace { semantics, ..executor.into_trace() };
        for (node_trace, start) in trace.node_traces.iter_mut().zip(starts.unwrap_or_default()) {
            node_trace.loop_start = lasso.then_some(start);
        }
        Ok(trace.pair().then_some(trace))
    }
}

struct Run<'a, S> {
    stepper: &'a S,
    horizon: usize,
    /// A step of the node without receipts would change nothing and send nothing.
    idle: PerNode<bool>,
    effort: usize,
}

impl<S: Stepper> Run<'_, S> {
    /// Takes a step, unless it is idle. False if the horizon leaves no room for it.
    fn step(&mut self, executor: &mut Executor<'_, S>, node: NodeId) -> Result<bool, Stop> {
        let (StepInput { received, chosen: _ }, time) = (executor.input(node), executor.time(node));
        if self.idle[node] && received.is_empty() {
            return Ok(true);
        }
        if time == self.horizon {
            return Ok(false);
        }
        let next = executor.preview(node)?;
        self.effort += next.effort;
        let phase = self.stepper.phase(node, time);
        self.idle[node] = received.is_empty()
            && next.sent.is_empty()
            && phase.is_some()
            && phase == self.stepper.phase(node, time + 1)
            && next.memory == *executor.memory(node);
        if !self.idle[node] {
            executor.commit(node, next);
        }
        Ok(true)
    }

    /// Random steps, which use up to half of the horizon.
    fn step_at_random(
        &mut self,
        executor: &mut Executor<'_, S>,
        random: &mut ChaCha8Rng,
    ) -> Result<(), Stop> {
        let speeds: PerNode<_> =
            executor.nodes().map(|_| *SPEEDS.choose(random).unwrap_or(&1.0)).collect();
        let room = self.horizon.div_ceil(2);
        for _ in 0..random.random_range(1..=speeds.len() * room) {
            let node = NodeId::new(random.random_range(0..speeds.len()));
            if executor.time(node) >= room {
                continue;
            }
            let mut waiting = Vec::new();
            for (message, copies) in executor.in_flight().to(node) {
                waiting.extend(copies.iter().map(|&copy| (message.clone(), copy)));
            }
            waiting.sort_unstable_by_key(|(_, copy)| (executor.turn(copy.from), copy.position));
            for (message, copy) in waiting {
                if random.random_bool(speeds[copy.from.node]) {
                    executor.deliver(node, &message, Some(copy)).expect("it is in flight");
                }
            }
            self.step(executor, node)?;
        }
        Ok(())
    }
}
