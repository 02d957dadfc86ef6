//! What `verify` finds.

use crate::cancel::Stop;
use crate::data::{Fact, NodeId, Time};
use crate::judge::Violation;
use crate::log::Log;
use crate::model::trace::{Output, Semantics, StepId, Trace};
use crate::program::Program;
use crate::query::Verdict;
use crate::query::check::Note;
use crate::query::difference::{Cause, Difference};

/// The verdict on a log or on an output. `Display` gives it in words.
#[derive(Clone, Debug)]
pub struct Judgement {
    pub(super) program: Program,
    pub(super) subject: Subject,
    pub(super) semantics: Semantics,
    /// The most steps of a node that were searched.
    pub(super) horizon: usize,
    pub(super) finding: Finding,
}

#[derive(Clone, Debug)]
pub(super) enum Subject {
    Log(Log),
    Output(Output),
}

#[derive(Clone, Debug)]
pub(super) enum Finding {
    /// A window or lasso that fits, and has been replayed.
    Accepted(Trace),
    Rejected(Box<Rejection>),
    /// No lasso has the output. `nearest` is, of some that exist, the one that is most like it.
    NoSuchOutput {
        nearest: Option<(Output, Trace)>,
        under_sz: Option<Trace>,
    },
    Unknown(Doubt),
}

/// The first step that cannot be explained.
#[derive(Clone, Debug)]
pub(super) struct Rejection {
    pub(super) at: StepId,
    pub(super) fault: Fault,
    /// What the rules make of the log, as far as that step. It may be no window.
    pub(super) run: Trace,
    /// The legal part of the log, if it has one and that was asked for.
    pub(super) prefix: Option<Trace>,
    /// An SZ window that fits a log which no causal one does.
    pub(super) under_sz: Option<Trace>,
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
    NeverSent,
    /// All of the copies `sent` are spent on the `earlier` receipts, or said to arrive elsewhere.
    Overdrawn {
        sent: Vec<StepId>,
        earlier: Vec<Time>,
    },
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

#[derive(Clone, Debug)]
pub(super) enum Doubt {
    /// No window within the horizon fits, and a longer one might.
    Horizon,
    /// A run was found that fits, but only with these many steps after these nodes' last lines.
    FurtherSteps(Vec<(NodeId, usize)>),
    /// The steps fit, but too little is logged to tell whether the loops can repeat.
    Loops,
    /// Too many steps are left to the solver, from this one on.
    TooLong(StepId),
    Note(Note),
    Stopped(Stop),
}

impl From<Rejection> for Finding {
    fn from(rejection: Rejection) -> Self {
        Self::Rejected(Box::new(rejection))
    }
}

impl Judgement {
    /// `Yes`, `No` or `Unknown`.
    pub fn accepted(&self) -> Verdict {
        match self.finding {
            Finding::Accepted(_) => Verdict::Yes,
            Finding::Rejected(_) | Finding::NoSuchOutput { .. } => Verdict::No,
            Finding::Unknown(_) => Verdict::Unknown,
        }
    }

    /// The node and the step at which a rejected log first cannot be explained.
    pub fn first_unexplained(&self) -> Option<(&str, usize)> {
        let at = self.rejection()?.at;
        Some((self.program.nodes()[at.node].name.as_str(), at.time.index()))
    }

    /// If it is accepted, a run that fits, with all that was not observed filled in.
    pub fn witness(&self) -> Option<&Trace> {
        match &self.finding {
            Finding::Accepted(trace) => Some(trace),
            _ => None,
        }
    }

    pub(super) fn rejection(&self) -> Option<&Rejection> {
        match &self.finding {
            Finding::Rejected(rejection) => Some(rejection),
            _ => None,
        }
    }

    pub(super) fn log(&self) -> Option<&Log> {
        match &self.subject {
            Subject::Log(log) => Some(log),
            Subject::Output(_) => None,
        }
    }

    /// The line of the log that has the step at fault.
    pub(super) fn line(&self) -> Option<usize> {
        self.log()?.entry(self.rejection()?.at).line
    }

    pub(super) fn legal_prefix(&self) -> Option<&Trace> {
        self.rejection()?.prefix.as_ref()
    }

    /// An SZ-model that fits, if one was found though no causal run does.
    pub(crate) fn under_sz(&self) -> Option<&Trace> {
        match &self.finding {
            Finding::Rejected(rejection) => rejection.under_sz.as_ref(),
            Finding::NoSuchOutput { under_sz, .. } => under_sz.as_ref(),
            _ => None,
        }
    }
}
