//! What `verify` finds.

use super::rejection::{Fault, Rejection};
use super::run::Run;
use crate::cancel::Stop;
use crate::data::{Fact, NodeId};
use crate::log::Log;
use crate::model::interpreter::Instance;
use crate::model::trace::{Output, Semantics, StepId, Trace};
use crate::program::{Program, PropertyId};
use crate::query::Verdict;
use crate::query::check::Note;
use crate::query::difference::Difference;

/// The verdict on a log or on an output. `Display` gives it in words.
#[derive(Clone, Debug)]
pub struct Judgement {
    pub(super) program: Program,
    pub(super) subject: Subject,
    pub(super) semantics: Semantics,
    /// The most steps of a node that were searched.
    pub(super) horizon: usize,
    pub(super) finding: Finding,
    pub(super) unreceived: Vec<Unreceived>,
    /// The log decides the receipts and choices of every step.
    pub(super) is_decided: bool,
    /// If they were asked for, and the log is accepted.
    pub(super) properties: Option<Properties>,
}

/// A message that no receipt of the log accounts for.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Unreceived {
    pub(super) from: StepId,
    pub(super) to: NodeId,
    pub(super) fact: Fact,
}

/// What the runs that fit a log make of the program's `#never` properties.
#[derive(Clone, Debug)]
pub(super) struct Properties {
    pub(super) each: Vec<(PropertyId, Standing)>,
    /// Every run that fits breaks one, though perhaps not the same.
    pub(super) are_broken: bool,
    /// The limit that ended the work on them, if one did.
    pub(super) stopped: Option<Stop>,
}

#[derive(Clone, Debug)]
pub(super) enum Standing {
    /// No run that fits breaks it.
    Holds,
    /// Every run that fits does.
    Broken(Instance),
    /// One run that fits does, and perhaps not all.
    Doubtful(Instance),
    /// No run was found that does, and there may be one.
    Open,
    /// It is judged on lassos, and the log is none.
    Infinite,
}

impl Standing {
    pub(super) fn verdict(&self) -> Verdict {
        match self {
            Self::Holds => Verdict::Yes,
            Self::Broken(_) => Verdict::No,
            Self::Doubtful(_) | Self::Open => Verdict::Unknown,
            Self::Infinite => Verdict::NotApplicable,
        }
    }

    /// The last of the steps at which the property's body is read.
    pub(super) fn place(&self, program: &Program) -> Option<StepId> {
        let (Self::Broken(instance) | Self::Doubtful(instance)) = self else { return None };
        let steps = instance
            .literals
            .iter()
            .filter_map(|it| Some(StepId { node: program.node_id(it.node?)?, time: it.step? }));
        steps.max()
    }
}

#[derive(Clone, Debug)]
pub(super) enum Subject {
    Log(Log),
    Output(Output),
}

#[derive(Clone, Debug)]
pub(super) enum Finding {
    /// A window or lasso that fits, and has been replayed.
    Accepted(Run),
    Rejected(Box<Rejection>),
    /// No lasso has the output. `nearest` is the output most like it among those that were found.
    NoSuchOutput {
        nearest: Option<(Output, Trace)>,
        under_sz: Option<Trace>,
    },
    Unknown(Doubt),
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
    /// The steps fit, but whether the network can have been drained is not settled.
    Undrained,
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

    /// As [`Self::accepted`], unless the log is judged [with the properties](Log::with_properties). Then it
    /// is `No` if every run that fits breaks a `#never`, and `Yes` only if none does.
    pub fn outcome(&self) -> Verdict {
        match &self.properties {
            None => self.accepted(),
            Some(Properties { are_broken: true, .. }) => Verdict::No,
            Some(_) if self.properties().any(|(_, holds)| holds == Verdict::Unknown) => {
                Verdict::Unknown
            }
            Some(_) => Verdict::Yes,
        }
    }

    /// The name of each `#never` that was judged, and whether it holds on the logged run. One that is about
    /// infinite runs is `NotApplicable`, unless the log is a lasso.
    pub fn properties(&self) -> impl Iterator<Item = (&str, Verdict)> {
        let each = self.properties.iter().flat_map(|it| &it.each);
        each.map(|(id, standing)| {
            (self.program.properties()[*id].name.as_str(), standing.verdict())
        })
    }

    /// The messages that were sent and not received: each with its sender, that node's step, and its addressee.
    pub fn unreceived(&self) -> impl Iterator<Item = (&str, usize, &str, &Fact)> {
        let name = |node: NodeId| self.program.nodes()[node].name.as_str();
        self.unreceived
            .iter()
            .map(move |it| (name(it.from.node), it.from.time.index(), name(it.to), &it.fact))
    }

    /// The node and the step at which a rejected log first cannot be explained.
    pub fn first_unexplained(&self) -> Option<(&str, usize)> {
        let at = self.rejection()?.at;
        Some((self.program.nodes()[at.node].name.as_str(), at.time.index()))
    }

    /// If it is accepted, a run that fits, with all that was not observed filled in. `None` too if
    /// that would list over 30 million facts which the log does not.
    pub fn witness(&self) -> Option<&Trace> {
        self.fitting_run()?.whole(&self.program, 1)
    }

    pub(super) fn fitting_run(&self) -> Option<&Run> {
        match &self.finding {
            Finding::Accepted(run) => Some(run),
            _ => None,
        }
    }

    /// What the rules make of the log, and for a rejected one the step at fault, which is the last of its node.
    pub(crate) fn run(&self) -> Option<(&Trace, Option<StepId>)> {
        match self.rejection() {
            Some(rejection) => Some((rejection.run.whole(&self.program, 1)?, Some(rejection.at))),
            None => Some((self.witness()?, None)),
        }
    }

    pub(crate) fn is_decided(&self) -> bool {
        self.is_decided
    }

    /// How the step at fault departs from the right one.
    pub(crate) fn differences(&self) -> Vec<Difference> {
        match self.rejection().map(|it| &it.fault) {
            Some(Fault::Differs { differences, .. }) => {
                differences.iter().map(|(it, _)| it.clone()).collect()
            }
            _ => Vec::new(),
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

    pub(super) fn legal_prefix(&self) -> Option<&Run> {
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
