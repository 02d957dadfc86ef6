//! Seeded random causal runs on the interpreter.

use std::collections::VecDeque;

use rand::seq::{IndexedRandom, SliceRandom};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::interpreter::{EvalError, Interpreter};
use super::trace::{Sent, StepId, Trace};
use super::{Executor, Network};
use crate::cancel::{CancelToken, Stop};
use crate::data::{NodeId, PerNode};

/// The chance that a message is lost, while one still may be.
const LOSS: f64 = 0.2;

/// The chance that a message is held up by fewer than [`LONGEST_HOLDUP`] further steps. Long delays
/// reorder more, and leave less to happen within a short run.
const HOLDUP: f64 = 0.1;
const LONGEST_HOLDUP: usize = 8;

/// A causal window, and the evaluation error that cut it short, if any.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Run {
    pub(crate) trace: Trace,
    pub(crate) eval_error: Option<(StepId, EvalError)>,
}

/// A random run in which each node takes `steps` steps, and at least one.
///
/// The run is a window, so all of it is stem. As many nodes as may crash stop early; like every
/// node of a window they take a first step. A step with an evaluation error is the last, but for
/// the first steps of nodes that have taken none.
pub(crate) fn run(
    interpreter: &Interpreter,
    seed: u64,
    steps: usize,
    network: Network,
    cancel: &CancelToken,
) -> Result<Run, Stop> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let slowness = [0.1, 0.3, 0.5, 0.7].choose(&mut random).copied().unwrap_or_default();
    let executor = Executor::new(interpreter, network, cancel);
    let steps = steps.max(1);
    // Each node with the number of steps that it will take.
    let mut running: Vec<_> = executor.nodes().map(|node| (node, steps)).collect();
    running.shuffle(&mut random);
    let Network { lose: _, crash } = network;
    for (_, lifetime) in running.iter_mut().skip(1).take(crash) {
        *lifetime = 1 + random.random_range(0..steps);
    }
    let due = executor.nodes().map(|_| VecDeque::new()).collect();
    let mut scheduler = Scheduler { executor, random, slowness, due };
    let mut eval_error = None;
    while !running.is_empty() && eval_error.is_none() {
        let turn = scheduler.random.random_range(0..running.len());
        let (node, lifetime) = running[turn];
        eval_error = scheduler.advance(node)?;
        if scheduler.executor.time(node) == lifetime {
            running.swap_remove(turn);
            if lifetime < steps {
                scheduler.executor.crash(node).expect("no more nodes stop early than may crash");
            }
        }
    }
    for (node, _) in running {
        if scheduler.executor.time(node) == 0 {
            scheduler.advance(node)?;
        }
    }
    Ok(Run { trace: scheduler.executor.into_trace(), eval_error })
}

struct Scheduler<'a> {
    executor: Executor<'a, Interpreter>,
    random: ChaCha8Rng,
    /// The chance that a message waits one step more. It differs from run to run.
    slowness: f64,
    /// What will arrive at each of a node's next steps. Fixing that at the send keeps a run linear
    /// in its length.
    due: PerNode<VecDeque<Vec<Sent>>>,
}

impl Scheduler<'_> {
    fn advance(&mut self, node: NodeId) -> Result<Option<(StepId, EvalError)>, Stop> {
        for copy in self.due[node].pop_front().unwrap_or_default() {
            let fact = self.executor.trace()[copy].fact.clone();
            self.executor.deliver(node, &fact, Some(copy)).expect("a copy is due only once");
        }
        let taken = self.executor.step(node)?;
        for position in 0..self.executor.trace()[taken.at].sent.len() {
            self.schedule(Sent { from: taken.at, position });
        }
        Ok(taken.eval_errors.into_iter().next().map(|error| (taken.at, error)))
    }

    fn schedule(&mut self, copy: Sent) {
        let message = &self.executor.trace()[copy];
        if self.executor.may_lose(copy) && self.random.random_bool(LOSS) {
            self.executor.lose(&message.fact.clone(), copy).expect("it has just been sent");
            return;
        }
        let is_held_up = self.random.random_bool(HOLDUP);
        let mut delay = if is_held_up { self.random.random_range(0..LONGEST_HOLDUP) } else { 0 };
        while self.random.random_bool(self.slowness) {
            delay += 1;
        }
        let due = &mut self.due[message.to];
        due.resize(due.len().max(delay + 1), Vec::new());
        due[delay].push(copy);
    }
}
