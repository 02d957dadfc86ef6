//! Why a log is rejected.

use super::run::Run;
use crate::data::{Fact, NodeId, Time};
use crate::judge::Violation;
use crate::model::interpreter::Blocked;
use crate::model::trace::{StepId, Trace};
use crate::query::difference::{Cause, Difference};

/// The first step that cannot be explained.
#[derive(Clone, Debug)]
pub(super) struct Rejection {
    pub(super) at: StepId,
    pub(super) fault: Fault,
    /// What the rules make of the log, as far as that step. It may be no window.
    pub(super) run: Run,
    /// The legal part of the log, if it has one and that was asked for.
    pub(super) prefix: Option<Run>,
    /// An SZ window that fits a log which no causal one does.
    pub(super) under_sz: Option<Trace>,
}

impl Rejection {
    pub(super) fn new(at: StepId, fault: Fault, run: Run) -> Self {
        Self { at, fault, run, prefix: None, under_sz: None }
    }
}

/// What stops a rule at one step.
#[derive(Clone, Debug)]
pub(super) struct Miss {
    pub(super) at: StepId,
    pub(super) blocked: Blocked,
}

#[derive(Clone, Debug)]
pub(super) enum Fault {
    /// How the step departs from the only possible one, or if there are `several`, from a nearest.
    Differs {
        differences: Vec<(Difference, Cause)>,
        several: bool,
    },
    Message(Fact, Flaw),
    /// The step has two events, though the program is `#serial`.
    TwoEvents,
    /// The step follows a restart that cannot be, for this reason.
    Restart(&'static str),
    /// The loops that the log claims cannot repeat.
    Loop(Violation),
}

/// What is wrong with a message to the step at fault.
#[derive(Clone, Debug)]
pub(super) enum Flaw {
    /// With the step at which a rule comes nearest to sending it.
    NeverSent(Option<Miss>),
    /// The step at fault sends it to that node, and the network is drained.
    Undelivered(NodeId),
    /// All of the copies `sent` are spent on the `earlier` receipts, or said to arrive elsewhere.
    Overdrawn { sent: Vec<StepId>, earlier: Vec<Time> },
    /// The step that sends it cannot come first.
    Early(StepId),
    /// Under SZ: that step sends it only because it is received.
    OwnCause(StepId),
    /// It is sent at that step, and is held up in its queue.
    Overtakes(StepId),
    /// It tells of a crash that cannot have come before, or has been told already.
    NoCrash,
    /// The step at fault says that it is lost, and `--lose` does not allow that.
    Lost,
    /// That step says that it arrives here, but it is not among the receipts.
    Unreceived(StepId),
    /// The step at fault says that it arrives at this step, which a complete log lacks.
    PastEnd(StepId),
}
