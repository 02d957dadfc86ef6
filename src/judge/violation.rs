//! Why a trace is no window or lasso of a program.

use crate::cancel::Stop;
use crate::data::{Fact, NodeId, Time, Value};
use crate::model::trace::{StepId, Trace};

pub(super) type Checked = Result<(), Ended>;

/// Why a replay ended early.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub(super) enum Ended {
    Violation(#[from] Violation),
    Stop(#[from] Stop),
}

/// The first thing found wrong with a trace.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("node {node}{}: {kind}", step.map(|step| format!(", step {step}")).unwrap_or_default())]
pub(crate) struct Violation {
    /// The node's name.
    pub(crate) node: Value,
    /// `None` if no one step is at fault.
    pub(crate) step: Option<Time>,
    pub(crate) kind: ViolationKind,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum ViolationKind {
    #[error("the trace's nodes are not those of the program, in their order")]
    WrongNodes,
    #[error("it takes no step")]
    NoSteps,
    #[error("the loop starts after the last step")]
    EmptyLoop,
    #[error("a list is out of order or has a repeat")]
    Unsorted,
    #[error("{0} is sent to a node that does not exist, or arrives at a step that does not")]
    ArrivesNowhere(Fact),
    #[error("{0} follows from the rules, but the trace lacks it")]
    MissingFact(Fact),
    #[error("{0} does not follow from the rules")]
    UnfoundedFact(Fact),
    #[error("the rules send {fact} to {to}, but the trace does not")]
    MissingMessage { to: Value, fact: Fact },
    #[error("no rule sends {fact} to {to}")]
    UnfoundedMessage { to: Value, fact: Fact },
    #[error("{0} arrives, but is not received")]
    NotReceived(Fact),
    #[error("{0} is received, but no message brings it")]
    NotSent(Fact),
    #[error("{fact} arrives at step {arrives} of {to}, before it is sent")]
    IntoThePast { to: Value, fact: Fact, arrives: Time },
    #[error("{0} has no cause but a cycle of messages")]
    Unsupported(Fact),
    #[error("the loop does not close: memory has {0} at only one of its ends")]
    MemoryOpen(Fact),
    #[error("the timed fact {0} does not lie in the stem")]
    TimedAfterStem(Fact),
    #[error("{0} is in flight or sent in a loop, but does not arrive in this node's loop")]
    Unfair(Fact),
    #[error("the loop takes more copies of {0} from stems than loops leave in flight")]
    Unpaid(Fact),
    #[error("{0} is lost, but only a message from a stem to another node can be")]
    CannotBeLost(Fact),
    #[error("too many messages are lost: the limit is {0}")]
    TooManyLost(usize),
    #[error("too many nodes crash: the limit is {0}")]
    TooManyCrashed(usize),
    #[error("it is reliable, so it neither crashes nor restarts")]
    Reliable,
    #[error("a node restarts only between two steps of its stem")]
    CannotRestart,
    #[error("there are too many restarts: the limit is {0}")]
    TooManyRestarts(usize),
    #[error("it hears of a crash that can only come after this step")]
    EarlyNotice,
    #[error(
        "{0} is put in flight by a crash or a restart, but does not arrive in this node's stem"
    )]
    Undelivered(Fact),
    #[error("the step has two events, and `#serial` allows one")]
    TwoEvents,
    #[error("{0} is fair and is offered in the loop, but never chosen there")]
    NeverChosen(Fact),
    #[error("{fact} overtakes {earlier}, which is ahead of it in its queue")]
    Overtakes { fact: Fact, earlier: Box<Fact> },
    #[error("the queue that has {0} is not the same when the loops end as when they begin")]
    QueueOpen(Fact),
}

impl ViolationKind {
    pub(super) fn at(self, trace: &Trace, at: StepId) -> Ended {
        self.on(trace, at.node, Some(at.time))
    }

    pub(super) fn on(self, trace: &Trace, node: NodeId, step: Option<Time>) -> Ended {
        Violation { node: trace.name(node), step, kind: self }.into()
    }
}
