//! What `faults` is asked, and what it finds.

use std::collections::BTreeSet;

use super::fault::{Bounds, Fault};
use super::provenance::Difference;
use super::run::Run;
use crate::cancel::Stop;
use crate::data::Tuple;
use crate::model::trace::Trace;
use crate::program::Lockstep;
use crate::query::Verdict;
use crate::syntax::Span;

#[derive(Clone, Copy, Debug)]
pub(super) struct Request {
    pub(super) bounds: Bounds,
    /// List every counterexample of which no part is one.
    pub(super) all: bool,
    /// Raise the bounds until there is a counterexample, or a limit is reached.
    pub(super) sweep: bool,
    /// The end of time was left to its default, so it may not hide a time that the program names.
    pub(super) default_eot: bool,
}

#[derive(Debug)]
pub(super) struct Findings {
    pub(super) lockstep: Lockstep,
    pub(super) request: Request,
    /// What `outcome` speaks of. In a sweep, the last bounds that gave an answer.
    pub(super) bounds: Bounds,
    pub(super) outcome: Outcome,
    /// The run with no fault, if it was finished.
    pub(super) baseline: Option<Run>,
    /// In a sweep, the last bounds that have no counterexample.
    pub(super) cleared: Option<Bounds>,
    pub(super) stopped: Option<Stop>,
    /// Each of [`Self::runs`], node by node.
    pub(super) traces: Vec<Trace>,
    /// Why the counterexample breaks its first goal.
    pub(super) provenance: Vec<Difference>,
}

#[derive(Debug)]
pub(super) enum Outcome {
    /// No set of faults within the bounds is a counterexample.
    Tolerated,
    Broken(Box<Counterexamples>),
    /// There is no goal, so no run could fail.
    Vacuous,
    /// No run ends with a goal in `pre`, so none could fail.
    NeverOwed,
    /// There is no counterexample, but the run with no fault ends with a tuple in `pre` that `post`
    /// lacks. That is no goal, so no run could fail on it.
    Unmet,
    /// There is no counterexample, but the program names a time past the default end of time.
    CutShort,
    /// In some run the rule derives an integer past `max_int`.
    PastMaxInt {
        rule: Span,
        max_int: u32,
    },
    Unfinished,
}

/// Each has been replayed.
#[derive(Debug)]
pub(super) struct Counterexamples {
    pub(super) first: Run,
    /// The goals that `first` breaks.
    pub(super) broken: BTreeSet<Tuple>,
    /// The minimal sets so far, none larger than the next. If there are any, `first` has one.
    pub(super) minimal: Vec<Vec<Fault>>,
}

impl Findings {
    pub(super) fn counterexamples(&self) -> Option<&Counterexamples> {
        match &self.outcome {
            Outcome::Broken(found) => Some(found),
            _ => None,
        }
    }

    /// The run with no fault and then the failed one, as far as there are any.
    pub(super) fn runs(&self) -> impl Iterator<Item = &Run> {
        self.baseline.iter().chain(self.counterexamples().map(|found| &found.first))
    }

    /// What is in `pre` and not in `post` at the end of the run with no fault.
    pub(super) fn unmet(&self) -> BTreeSet<Tuple> {
        self.baseline.as_ref().map(Run::unmet).unwrap_or_default()
    }

    /// Whether the program withstands the faults. A sweep that a limit ends has not settled that.
    pub(super) fn verdict(&self) -> Verdict {
        match self.outcome {
            Outcome::Tolerated if self.request.sweep && self.stopped.is_some() => Verdict::Unknown,
            Outcome::Tolerated => Verdict::Yes,
            Outcome::Broken(_) => Verdict::No,
            _ => Verdict::Unknown,
        }
    }
}
