//! The replay: says whether a trace is a window or lasso of a program.
//!
//! No witness counts until it has passed here. So this code takes only a node's step from the
//! interpreter, and has its own account of the network: it uses neither the executor, nor the code
//! that pairs sends with receipts, nor the methods of `Network`.

pub(crate) mod certificate;
mod delivery;
mod events;
mod faults;
mod freeness;
mod queues;
mod replay;
mod support;
mod violation;

use self::violation::Ended;
pub(crate) use self::violation::{Violation, ViolationKind};
use crate::cancel::{CancelToken, Stop};
use crate::data::{Fact, NodeId};
use crate::model::Network;
use crate::model::interpreter::{EvalError, Interpreter};
use crate::model::trace::{StepId, Trace};

/// What the replay of a valid trace met.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Replayed {
    /// By node, then by step.
    pub(crate) eval_errors: Vec<(StepId, EvalError)>,
    /// The channels that have to be ample and are free in this trace, though their relation is not.
    pub(crate) free: Vec<(NodeId, Fact)>,
}

#[derive(Clone, Copy)]
struct Replay<'a> {
    interpreter: &'a Interpreter,
    trace: &'a Trace,
    network: Network,
    cancel: &'a CancelToken,
    /// The facts and messages of each step are derived again.
    takes_steps: bool,
}

/// Checks all that makes `trace` a window under its own semantics, and a lasso if it has loops.
pub(crate) fn try_replay(
    interpreter: &Interpreter,
    trace: &Trace,
    network: Network,
    cancel: &CancelToken,
) -> Result<Result<Replayed, Violation>, Stop> {
    Replay { interpreter, trace, network, cancel, takes_steps: true }.judge()
}

/// As [`try_replay`], for a causal window whose steps are taken on trust. They need list no facts but
/// those of [`StepInput::chosen`](crate::model::StepInput::chosen).
pub(crate) fn try_replay_network(
    interpreter: &Interpreter,
    trace: &Trace,
    network: Network,
    cancel: &CancelToken,
) -> Result<Result<Replayed, Violation>, Stop> {
    Replay { interpreter, trace, network, cancel, takes_steps: false }.judge()
}

impl Replay<'_> {
    fn judge(self) -> Result<Result<Replayed, Violation>, Stop> {
        match self.check() {
            Ok(replayed) => Ok(Ok(replayed)),
            Err(Ended::Violation(violation)) => Ok(Err(violation)),
            Err(Ended::Stop(stop)) => Err(stop),
        }
    }
}

/// [`try_replay`], for work that cannot be stopped.
pub(crate) fn replay(
    interpreter: &Interpreter,
    trace: &Trace,
    network: Network,
) -> Result<Replayed, Violation> {
    let judged = try_replay(interpreter, trace, network, &CancelToken::default());
    judged.expect("the default token never stops")
}
