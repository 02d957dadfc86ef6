//! Schedules, and the runs that they give.

use crate::cancel::{CancelToken, Stop};
use crate::data::{Fact, NodeId, Ordered};
use crate::model::interpreter::{EvalError, Interpreter};
use crate::model::trace::{StepId, Trace};
use crate::model::{self, Network, StepInput};

pub(super) type Executor<'a> = model::Executor<'a, Interpreter>;

/// A schedule is finite, so a late message stands for a lost one, and a slow node for a crashed one.
pub(super) fn executor<'a>(interpreter: &'a Interpreter, cancel: &'a CancelToken) -> Executor<'a> {
    Executor::new(interpreter, Network { lose: 0, crash: 0 }, cancel)
}

/// A node takes its next step. A list of moves is a *schedule*.
#[derive(Clone, Debug)]
pub(crate) struct Move {
    pub(super) node: NodeId,
    /// Sorted, each once.
    pub(super) received: Vec<Fact>,
}

impl Move {
    /// Receipts that are not in flight are passed over. A step whose evaluation fails is not taken.
    pub(super) fn make(&self, run: &mut Executor<'_>) -> Result<Result<StepId, EvalError>, Stop> {
        for fact in &self.received {
            run.deliver(self.node, fact, None).ok();
        }
        let transition = run.preview(self.node)?;
        Ok(match transition.eval_errors.first() {
            Some(error) => Err(error.clone()),
            None => Ok(run.commit(self.node, transition).at),
        })
    }
}

/// The facts in flight to `node`, each with the turn at which its oldest copy was sent.
pub(super) fn in_flight<'a>(
    run: &'a Executor<'_>,
    node: NodeId,
) -> impl ExactSizeIterator<Item = (&'a Fact, usize)> {
    run.in_flight().to(node).iter().map(|(fact, copies)| (fact, run.turn(copies[0].from)))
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
}

impl From<Executor<'_>> for Execution {
    fn from(run: Executor<'_>) -> Self {
        let order = run.trace().steps().map(|(at, _)| at).ordered_by_key(|at| run.turn(*at));
        Self { order: order.collect(), trace: run.into_trace() }
    }
}

impl Execution {
    pub(super) fn schedule(&self) -> Vec<Move> {
        let made = |&at: &StepId| {
            let StepInput { received } = self.trace[at].input();
            Move { node: at.node, received: received.to_vec() }
        };
        self.order.iter().map(made).collect()
    }
}

/// Follows a schedule up to its first step whose evaluation fails.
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
