//! IC3 on the whole network as one circuit, for the causal goals that need no loop.
//!
//! It suits networks with too many states to list, whose invariant still has short clauses.

mod frames;
mod lifting;
mod refinement;

pub(super) use self::refinement::{Outcome, Refinement};
use super::interface::{Answer, Engine, Entry, Extent, Known, Start, Started, Turn, Validity};
use super::{Query, Search, SearchError};
use crate::encode::{Goal, Question};
use crate::model::trace::Semantics;
use crate::program::Feature;

pub(super) const ENTRY: Entry = Entry { handles, start: Start::OnProgram(start) };

pub(super) const NAME: &str = "IC3";

/// When its first slice is due. Most questions are settled sooner by the other engines.
pub(super) const DELAY: usize = 150_000;

/// Its latches count the messages on each channel, and know nothing else of the network.
pub(super) fn handles(feature: Feature) -> bool {
    match feature {
        Feature::Negation
        | Feature::Aggregates
        | Feature::Arithmetic
        | Feature::GrowingValues
        | Feature::Memory
        | Feature::Messages
        | Feature::TimedInput
        | Feature::LooseChannels => true,
        Feature::Assertion => false,
    }
}

/// The effort of a slice after `spent`.
pub(super) fn slice(spent: usize) -> usize {
    (spent / 8).clamp(5_000, 100_000)
}

struct Ic3<'a> {
    search: &'a Search,
    /// `None` once it has answered.
    goal: Option<Goal>,
    work: Option<Refinement<'a>>,
}

fn start<'a>(search: &'a Search, query: &'a Query) -> Started<'a> {
    let Question { semantics, goal, faults: _ } = query.question;
    let fits = semantics == Semantics::Causal
        && goal != Goal::Prefixes
        && !goal.on_lassos(search.program());
    Ok(fits.then(|| Box::new(Ic3 { search, goal: Some(goal), work: None }) as _))
}

impl Engine for Ic3<'_> {
    fn turn(&self, _: &Known) -> Option<Turn> {
        self.goal?;
        // With a horizon, the relaxations with time are there too.
        let weight = if self.search.bounds.has_horizon() { 2 } else { 1 };
        let spent = self.work.as_ref().map_or(0, Refinement::spent);
        Some(Turn { name: NAME, spent, due: (DELAY + spent) * weight, is_timed: true })
    }

    fn work(&mut self, _: &Known, _: usize) -> Result<Answer, SearchError> {
        let work = self
            .work
            .get_or_insert_with(|| Refinement::new(self.search, Vec::from_iter(self.goal)));
        let answer = match work.work(slice(work.spent()))? {
            Outcome::Open => return Ok(Answer::NotYet),
            Outcome::Proved(_) => Answer::Proof(Validity::CAUSAL),
            Outcome::Reached(window) => Answer::Candidate(None, Some(window)),
            Outcome::GivenUp => Answer::NotYet,
        };
        (self.goal, self.work) = (None, None);
        Ok(answer)
    }

    fn extent(&self) -> Option<Extent> {
        self.work.as_ref()?.depth().map(Extent::Frames)
    }
}
