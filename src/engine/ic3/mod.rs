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
use crate::model::Network;
use crate::model::trace::Semantics;
use crate::program::Feature;

pub(super) const ENTRY: Entry = Entry { handles, start: Start::OnProgram(start) };

pub(super) const NAME: &str = "IC3";

/// When its first slice is due. Most questions are settled sooner by the other engines.
pub(super) const DELAY: usize = 150_000;

/// The features for which the circuit, with enough copies counted, has just the program's windows.
pub(super) fn handles(feature: Feature) -> bool {
    use Feature::*;
    feature.is_plain()
        || matches!(
            feature,
            ViewRules | Choice | Fairness | Serial | Lossy | Duplicating | Restarts | ReliableNodes
        )
}

/// The effort of a slice after `spent`.
pub(super) fn slice(spent: usize) -> usize {
    (spent / 8).clamp(5_000, 100_000)
}

struct Ic3<'a> {
    search: &'a Search,
    faults: Network,
    /// `None` once it has answered.
    goal: Option<Goal>,
    work: Option<Refinement<'a>>,
}

fn start<'a>(search: &'a Search, query: &'a Query) -> Started<'a> {
    let Question { semantics, goal, faults } = query.question;
    let fits = semantics == Semantics::Causal
        && goal != Goal::Prefixes
        && !goal.on_lassos(search.program());
    Ok(fits.then(|| Box::new(Ic3 { search, faults, goal: Some(goal), work: None }) as _))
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
        let work = self.work.get_or_insert_with(|| {
            Refinement::new(self.search, Vec::from_iter(self.goal), self.faults)
        });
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
