//! Seeded random causal runs on the interpreter.

use std::collections::VecDeque;

use rand::seq::{IndexedRandom, SliceRandom};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::interpreter::{EvalError, Interpreter};
use super::trace::{Sent, StepId, Trace};
use super::{Executor, Network};
use crate::cancel::{CancelToken, Stop};
use crate::data::{Fact, NodeId, PerNode, Tuple};
use crate::program::Rule;

/// The chance that a message is lost, while one still may be.
const LOSS: f64 = 0.2;

/// The chance that a message is held up by fewer than [`LONGEST_HOLDUP`] further steps. Long delays
/// reorder more, and leave less to happen within a short run.
const HOLDUP: f64 = 0.1;
const LONGEST_HOLDUP: usize = 8;
/// The chances, at one step, that a node restarts while one still may, that it gets a repeat, and that
/// it takes an optional fact. Higher ones leave a protocol less time to get anywhere.
const RESTART: f64 = 0.08;
const REPEAT: f64 = 0.15;
const OPTION: f64 = 0.35;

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
    let (Network { lose: _, crash, restart }, program) = (network, interpreter.program());
    let survivors = usize::from(!program.nodes().iter().any(|node| node.is_reliable));
    let mortal = running.iter_mut().skip(survivors).filter(|(node, _)| !program.is_reliable(*node));
    for (_, lifetime) in mortal.take(crash) {
        *lifetime = 1 + random.random_range(0..steps);
    }
    let due = executor.nodes().map(|_| VecDeque::new()).collect();
    let late = executor.nodes().map(|_| VecDeque::new()).collect();
    let mut scheduler = Scheduler {
        interpreter,
        cancel,
        executor,
        random,
        slowness,
        due,
        late,
        may_restart: restart > 0,
    };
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
    interpreter: &'a Interpreter,
    cancel: &'a CancelToken,
    executor: Executor<'a, Interpreter>,
    random: ChaCha8Rng,
    /// The chance that a message waits one step more. It differs from run to run.
    slowness: f64,
    /// What will arrive at each of a node's next steps. Fixing that at the send keeps a run linear
    /// in its length.
    due: PerNode<VecDeque<Vec<Sent>>>,
    /// What was due, and has had to wait in its queue or for a step of its own.
    late: PerNode<VecDeque<Sent>>,
    may_restart: bool,
}

impl Scheduler<'_> {
    fn advance(&mut self, node: NodeId) -> Result<Option<(StepId, EvalError)>, Stop> {
        if self.may_restart && self.random.random_bool(RESTART) {
            // It is refused if the node is reliable, or all restarts are spent.
            _ = self.executor.restart(node);
        }
        self.late[node].extend(self.due[node].pop_front().unwrap_or_default());
        let program = self.interpreter.program();
        let has_choices = program.choice_rules().next().is_some();
        // Under `#serial`, a step is left free now and then for an event of the node's own.
        if !(has_choices && program.is_serial() && self.random.random_bool(OPTION)) {
            self.deliver(node)?;
        }
        if has_choices {
            let chosen = self.draw(node)?;
            self.executor.choose(node, chosen);
        }
        let taken = self.executor.step(node)?;
        for position in 0..self.executor.trace()[taken.at].sent.len() {
            self.schedule(Sent { from: taken.at, position });
        }
        Ok(taken.eval_errors.into_iter().next().map(|error| (taken.at, error)))
    }

    fn deliver(&mut self, node: NodeId) -> Result<(), Stop> {
        let mut extras = self.executor.unsent(node).to_vec();
        extras.retain(|_| !self.random.random_bool(self.slowness));
        let repeats: Vec<_> = self.executor.repeatable(node).collect();
        if !repeats.is_empty() && self.random.random_bool(REPEAT) {
            extras.extend(repeats.choose(&mut self.random).copied().cloned());
        }
        for fact in extras {
            if !self.executor.must_choose_event(node, &fact, self.cancel)? {
                _ = self.executor.deliver_unsent(node, &fact);
            }
        }
        let is_serial = self.interpreter.program().is_serial();
        let mut place = 0;
        while let Some(&copy) = self.late[node].get(place) {
            if is_serial && !self.executor.input(node).received.is_empty() {
                break;
            }
            let fact = self.executor.trace()[copy].fact.clone();
            match !self.executor.must_choose_event(node, &fact, self.cancel)?
                && self.executor.deliver(node, &fact, Some(copy)).is_ok()
            {
                true => drop(self.late[node].remove(place)),
                false => place += 1,
            }
        }
        Ok(())
    }

    /// Random choices for the node's next step, or else none if those make too many events.
    fn draw(&mut self, node: NodeId) -> Result<Vec<Fact>, Stop> {
        let Self { interpreter, executor, random, cancel, .. } = self;
        let is_event = |relation| interpreter.program().marks(relation).serial;
        let mut events = executor.input(node).received.len();
        let mut pick = |rule: &Rule, group: &[Tuple]| {
            let counts = is_event(rule.head.relation);
            let holds =
                !rule.is_optional() || !(counts && events > 0) && random.random_bool(OPTION);
            events += usize::from(holds && counts);
            holds.then(|| random.random_range(0..group.len()))
        };
        let at = (node, executor.time(node));
        let chosen = interpreter.choose(
            at,
            executor.memory(node),
            executor.input(node),
            &mut pick,
            cancel,
        )?;
        Ok(if events > 1 && interpreter.program().is_serial() { Vec::new() } else { chosen })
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
