//! The explicit-state engine: all causal states of the network, with no horizon and no grounding.
//!
//! A node's moves are computed when a state first needs them, and are then only looked up. A state
//! is dropped if another has the same memories and more messages. "The explicit engine" in
//! `docs/shortcuts.md` has the argument for each reduction.

mod automata;
mod batches;
mod cycles;
mod effects;
mod flow;
mod graph;
mod invariant;
mod liveness;
mod menus;
mod orbits;
mod pace;
mod relevance;
mod safety;
mod schedule;
mod scope;
mod shared;
mod space;
mod state;
mod store;
mod target;
mod thresholds;
mod walk;

use self::liveness::{Liveness, News};
use self::pace::{Pace, slice};
use self::safety::{Outcome, Safety};
pub(super) use self::shared::Shared;
pub(super) use self::thresholds::Thresholds;
use super::interface::{Answer, Engine, Entry, Extent, Known, Start, Started, Turn, Validity};
use super::{Query, Search, SearchError};
use crate::encode::{Goal, Question};
use crate::model::trace::Semantics;
use crate::program::Feature;

pub(super) const ENTRY: Entry = Entry { handles, start: Start::OnProgram(start) };

const NAME: &str = "explicit states";

/// Its states count the messages on each channel, and know nothing else of the network.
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

/// Declines a question that is not about causal runs.
fn start<'a>(search: &'a Search, query: &'a Query) -> Started<'a> {
    let question @ Question { semantics, goal, faults: _ } = query.question;
    Ok(match goal {
        _ if semantics == Semantics::Sz => None,
        _ if goal.on_lassos(search.program()) => Some(Box::new(Loops {
            search,
            question,
            pace: Some(Pace::new(search, false)),
            work: None,
        })),
        _ if Safety::goals(search.program()).contains(&goal) => Some(Box::new(Steps {
            search,
            goal,
            own: None,
            slices: 0,
            pace: Some(Pace::new(search, true)),
            extent: None,
        })),
        _ => None,
    })
}

/// Follows the search that all goals without a loop share.
struct Steps<'a> {
    search: &'a Search,
    goal: Goal,
    /// The search that it follows once its goal is set aside, and its pace until then.
    own: Option<(Shared, Pace)>,
    slices: usize,
    /// `None` once it has answered.
    pace: Option<Pace>,
    extent: Option<Extent>,
}

impl Engine for Steps<'_> {
    fn turn(&self, known: &Known) -> Option<Turn> {
        let (turn, before) =
            (self.pace?.turn(known, false), self.own.as_ref().map(|(_, pace)| pace));
        let (spent, due) =
            before.map_or((0, 0), |pace| (pace.spent, pace.due(known.replaces_memory)));
        Some(Turn { spent: turn.spent + spent, due: turn.due + due, ..turn })
    }

    fn work(&mut self, _: &Known, _: usize) -> Result<Answer, SearchError> {
        let shared = self.own.as_ref().map_or(&self.search.shared, |(own, _)| own);
        let (pace, extent, outcome) = shared.follow(self.search, self.slices, self.goal)?;
        (self.slices, self.extent) = (self.slices + 1, Some(extent));
        self.pace = outcome.is_none().then_some(pace);
        Ok(match outcome {
            Some(Outcome::Reached(witness)) => Answer::Candidate(None, Some(witness)),
            Some(Outcome::Unreachable) => Answer::Proof(Validity::CAUSAL),
            Some(Outcome::SetAside) => {
                self.own = Some((Shared::only_for(self.goal), pace));
                (self.slices, self.pace) = (0, Some(Pace::new(self.search, false)));
                Answer::NotYet
            }
            Some(Outcome::GivenUp) | None => Answer::NotYet,
        })
    }

    fn extent(&self) -> Option<Extent> {
        self.extent
    }
}

struct Loops<'a> {
    search: &'a Search,
    question: Question,
    /// `None` once it has nothing to add.
    pace: Option<Pace>,
    work: Option<Liveness>,
}

impl Engine for Loops<'_> {
    fn turn(&self, known: &Known) -> Option<Turn> {
        Some(self.pace?.turn(known, true))
    }

    fn work(&mut self, known: &Known, _: usize) -> Result<Answer, SearchError> {
        let search = self.search;
        let liveness = self.work.get_or_insert_with(|| Liveness::new(search, self.question));
        let until = liveness.walk.spent + slice(liveness.walk.spent);
        let mut news = News::None;
        while matches!(news, News::None) && liveness.walk.spent < until {
            search.cancel.check()?;
            news = liveness.advance(search, known)?;
        }
        self.pace = self.pace.map(|pace| pace.after(&liveness.walk));
        Ok(match news {
            News::None => Answer::NotYet,
            News::Witness(lasso) => Answer::Candidate(None, Some(lasso)),
            News::Bound(outputs) => Answer::Bound(outputs, Validity::CAUSAL),
            News::GivenUp => {
                (self.pace, self.work) = (None, None);
                Answer::NotYet
            }
        })
    }

    fn extent(&self) -> Option<Extent> {
        self.work.as_ref().map(|liveness| liveness.walk.extent())
    }
}
