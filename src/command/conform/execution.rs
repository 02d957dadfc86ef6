//! Schedules, and the runs that they give.

use itertools::Itertools;

use crate::cancel::{CancelToken, Stop};
use crate::data::{Fact, NodeId, Ordered};
use crate::model::interpreter::{EvalError, Interpreter};
use crate::model::trace::{StepId, Trace};
use crate::model::{self, Network};

pub(super) type Executor<'a> = model::Executor<'a, Interpreter>;

/// A schedule is finite, so a late message stands for a lost one, and a slow node for a crashed one.
/// It is the scheduler that keeps to the limits on the faults that show.
pub(super) fn executor<'a>(interpreter: &'a Interpreter, cancel: &'a CancelToken) -> Executor<'a> {
    Executor::new(
        interpreter,
        Network { lose: usize::MAX, crash: usize::MAX, restart: usize::MAX },
        cancel,
    )
}

/// A node takes its next step. A list of moves is a *schedule*.
#[derive(Clone, Debug)]
pub(crate) struct Move {
    pub(super) node: NodeId,
    /// Sorted, each once.
    pub(super) received: Vec<Fact>,
    /// As [`model::StepInput::chosen`] has them, with a restart. Some may not be offered.
    pub(super) chosen: Vec<Fact>,
}

/// Why a move is not made, and its schedule ends.
pub(super) enum Halt {
    EvalError(EvalError),
    /// Its node has crashed or cannot restart, or the step would have two events.
    Forbidden,
}

impl Move {
    pub(super) fn restarts(&self) -> bool {
        self.chosen.binary_search(&Fact::start()).is_ok()
    }

    /// Receipts that cannot arrive are passed over.
    pub(super) fn make(&self, run: &mut Executor<'_>) -> Result<Result<StepId, Halt>, Stop> {
        let (program, node) = (run.stepper().program(), self.node);
        if run.has_crashed(node) || self.restarts() && run.restart(node).is_err() {
            return Ok(Err(Halt::Forbidden));
        }
        // The order of a queue is not that of the facts, so those that can arrive at once go first.
        let mut waiting: Vec<_> = self.received.iter().collect();
        while !waiting.is_empty() {
            let ready = waiting.iter().position(|fact| run.deliver(node, fact, None).is_ok());
            let fact = waiting.remove(ready.unwrap_or(0));
            if ready.is_none() {
                force(run, node, fact);
            }
        }
        run.choose(node, self.chosen.iter().cloned());
        let transition = run.preview(node)?;
        let is_crowded =
            program.is_serial() && program.events(run.input(node).received, &transition.facts) > 1;
        Ok(match transition.eval_errors.first() {
            Some(error) => Err(Halt::EvalError(error.clone())),
            None if is_crowded => Err(Halt::Forbidden),
            None => Ok(run.commit(node, transition).at),
        })
    }
}

/// Delivers a fact, if a crash or some losses allow that.
fn force(run: &mut Executor<'_>, node: NodeId, fact: &Fact) {
    let program = run.stepper().program();
    if program.marks(fact.relation).detector {
        let crashed = fact.args.first().and_then(|name| program.node_id(*name));
        _ = crashed.filter(|crashed| *crashed != node).map(|crashed| run.crash(crashed));
    }
    let oldest = run.in_flight().to(node).get(fact).map(|copies| copies[0]);
    for copy in Vec::from_iter(oldest.into_iter().flat_map(|copy| run.ahead_of(copy))) {
        _ = run.lose(&run.trace()[copy].fact.clone(), copy);
    }
    _ = run.deliver(node, fact, None);
}

/// The facts that could arrive at `node`, each with the turn at which its oldest copy was sent. They
/// are those in flight that only lossy messages hold up, and then the replays, notices and repeats.
pub(super) fn in_flight<'a>(
    run: &'a Executor<'_>,
    node: NodeId,
) -> std::vec::IntoIter<(&'a Fact, usize)> {
    let sent = run.in_flight().to(node).iter().filter_map(|(fact, copies)| {
        let copy =
            copies.iter().find(|copy| run.ahead_of(**copy).all(|ahead| run.is_lossy(ahead)))?;
        Some((fact, run.turn(copy.from)))
    });
    let unsent = run.unsent(node).iter().chain(run.repeatable(node)).ordered().dedup();
    let unsent = unsent.filter(|fact| !run.in_flight().to(node).contains_key(fact));
    Vec::from_iter(sent.chain(unsent.map(|fact| (fact, last_turn(run, node).unwrap_or(0)))))
        .into_iter()
}

/// The turn of the node's last step, if it has taken one.
pub(super) fn last_turn(run: &Executor<'_>, node: NodeId) -> Option<usize> {
    (run.time(node) > 0).then(|| run.turn(StepId { node, time: run.time(node) - 1 }))
}

/// A causal run, with the order in which its steps were taken. A node may have taken none.
#[derive(Debug)]
pub(crate) struct Execution {
    pub(crate) trace: Trace,
    pub(crate) order: Vec<StepId>,
    /// The move of each of those steps, with only the receipts that arrived.
    pub(super) schedule: Vec<Move>,
}

impl Execution {
    /// `run` has made the first moves of `schedule`.
    pub(crate) fn new(run: Executor<'_>, schedule: &[Move]) -> Self {
        let order: Vec<_> =
            run.trace().steps().map(|(at, _)| at).ordered_by_key(|at| run.turn(*at)).collect();
        let made = |(at, planned): (&StepId, &Move)| Move {
            received: run.trace()[*at].received.clone(),
            ..planned.clone()
        };
        Self {
            schedule: order.iter().zip(schedule).map(made).collect(),
            order,
            trace: run.into_trace(),
        }
    }
}

/// Follows a schedule up to its first move that cannot be made.
pub(crate) fn follow<'a>(
    interpreter: &'a Interpreter,
    schedule: &[Move],
    cancel: &'a CancelToken,
) -> Result<Executor<'a>, Stop> {
    let mut run = executor(interpreter, cancel);
    for next in schedule {
        if next.make(&mut run)?.is_err() {
            break;
        }
    }
    Ok(run)
}
