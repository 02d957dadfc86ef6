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
mod inspection;
mod invariant;
mod judged;
mod links;
mod liveness;
mod menus;
mod monitor;
mod moves;
mod orbits;
mod pace;
mod player;
mod relevance;
mod safety;
mod schedule;
mod scope;
mod shared;
mod space;
mod state;
mod store;
mod successors;
mod symmetry;
mod tabulation;
mod target;
mod thresholds;
mod transitions;
mod walk;

use std::sync::Arc;

use self::liveness::{Finding, Liveness};
use self::pace::{Pace, slice};
use self::safety::{Outcome, Safety};
pub(super) use self::shared::Searches;
use self::shared::Shared;
pub(super) use self::thresholds::Thresholds;
use super::interface::{Answer, Engine, Entry, Extent, Known, Start, Started, Turn, Validity};
use super::{Query, Search, SearchError};
use crate::encode::Question;
use crate::model::trace::Semantics;
use crate::program::{Feature, Mode};

pub(super) const ENTRY: Entry = Entry { handles, start: Start::OnProgram(start) };

const NAME: &str = "explicit states";

pub(super) fn handles(feature: Feature) -> bool {
    use Feature::*;
    match feature {
        Negation | Aggregates | Arithmetic | GrowingValues | Memory | Messages | TimedInput
        | Compounds | LooseChannels | ViewRules | Flying | Choice | Fairness | Serial | Queues
        | Lossy | Duplicating | Restarts | Replays | Detector | ReliableNodes => true,
        Assertion => false,
    }
}

fn start<'a>(search: &'a Search, query: &'a Query) -> Started<'a> {
    match query.question.goal.property() {
        Some(id) if search.program().properties()[id].mode == Mode::Whenever => {
            monitor::start(search, query.question, id)
        }
        _ => Ok(engine(search, query.question)),
    }
}

/// Declines a question that is not about causal runs.
fn engine(search: &Search, question: Question) -> Option<Box<dyn Engine + '_>> {
    let Question { semantics, goal, faults } = question;
    match goal {
        _ if semantics == Semantics::Sz => None,
        _ if goal.on_lassos(search.program()) => Some(Box::new(Loops {
            search,
            question,
            pace: Some(Pace::new(search, false)),
            work: None,
        })),
        _ if Safety::goals(search.program()).contains(&goal) => Some(Box::new(Steps {
            search,
            question,
            shared: search.shared.with(faults),
            before: None,
            slices: 0,
            pace: Some(Pace::new(search, true)),
            extent: None,
        })),
        _ => None,
    }
}

/// Follows the search that all goals without a loop share.
struct Steps<'a> {
    search: &'a Search,
    question: Question,
    shared: Arc<Shared>,
    /// Once its goal is set aside it follows a search of its own, and this was its pace until then.
    before: Option<Pace>,
    slices: usize,
    /// `None` once it has answered.
    pace: Option<Pace>,
    extent: Option<Extent>,
}

impl Engine for Steps<'_> {
    fn turn(&self, known: &Known) -> Option<Turn> {
        let turn = self.pace?.turn(known, false);
        let (spent, due) =
            self.before.map_or((0, 0), |pace| (pace.spent, pace.due(known.replaces_memory)));
        Some(Turn { spent: turn.spent + spent, due: turn.due + due, ..turn })
    }

    fn work(&mut self, _: &Known, _: usize) -> Result<Answer, SearchError> {
        let Question { goal, faults, semantics: _ } = self.question;
        let (pace, extent, outcome) = self.shared.follow(self.search, self.slices, goal)?;
        (self.slices, self.extent) = (self.slices + 1, Some(extent));
        self.pace = outcome.is_none().then_some(pace);
        Ok(match outcome {
            Some(Outcome::Reached(witness)) => Answer::Candidate(None, Some(witness)),
            Some(Outcome::Unreachable) => Answer::Proof(Validity::CAUSAL),
            Some(Outcome::SetAside) => {
                (self.shared, self.before) =
                    (Arc::new(Shared::new(faults, Some(goal))), Some(pace));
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
        let mut finding = Finding::None;
        while matches!(finding, Finding::None) && liveness.walk.spent < until {
            search.cancel.check()?;
            finding = liveness.advance(search, known)?;
        }
        self.pace = self.pace.map(|pace| pace.after(&liveness.walk));
        Ok(match finding {
            Finding::None => Answer::NotYet,
            Finding::Witness(lasso) => Answer::Candidate(None, Some(lasso)),
            Finding::Bound(outputs) => Answer::Bound(outputs, Validity::CAUSAL),
            Finding::GivenUp => {
                (self.pace, self.work) = (None, None);
                Answer::NotYet
            }
        })
    }

    fn extent(&self) -> Option<Extent> {
        self.work.as_ref().map(|liveness| liveness.walk.extent())
    }
}
