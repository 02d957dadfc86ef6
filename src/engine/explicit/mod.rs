//! The explicit-state engine: all causal states of the network, with no horizon and no grounding.
//!
//! A node's moves are computed when a state first needs them, and are then only looked up. A state
//! is dropped if another has the same memories and more messages. "The explicit engine" in
//! `docs/shortcuts.md` has the argument for each reduction.

mod automata;
mod cycles;
mod effects;
mod flow;
mod liveness;
mod menus;
mod orbits;
mod relevance;
mod safety;
mod schedule;
mod scope;
mod shared;
mod space;
mod state;
mod store;
mod target;
mod walk;

use self::liveness::{Liveness, News};
use self::safety::{Outcome, Safety};
pub(super) use self::shared::Shared;
use super::interface::{
    Answer, Engine, Entry, Extent, Known, Start, Started, Turn, Validity, WIRES_PER_UNIT,
};
use super::{Query, Search, SearchError};
use crate::encode::{Goal, Question};
use crate::ground::SymbolicRules;
use crate::model::trace::Semantics;
use crate::program::Feature;

pub(super) const ENTRY: Entry = Entry { handles, start: Start::OnProgram(start) };

const NAME: &str = "explicit states";

const PROVED: Validity = Validity { semantics: Semantics::Causal, ..Validity::ALL };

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
    let set_up = set_up(search);
    Ok(match goal {
        _ if semantics == Semantics::Sz => None,
        _ if goal.on_lassos(search.program()) => {
            Some(Box::new(Loops { search, question, spent: Some(set_up), work: None }))
        }
        _ if Safety::goals(search.program()).contains(&goal) => {
            Some(Box::new(Steps { search, goal, slices: 0, spent: Some(set_up), extent: None }))
        }
        _ => None,
    })
}

/// About what the first step of every node costs.
fn set_up(search: &Search) -> usize {
    let (rules, nodes) = (search.program().rules().len(), search.program().nodes().iter());
    nodes.map(|node| rules + node.facts.len()).sum::<usize>() / 2 + 1
}

/// The wires that a slice takes after `spent`: few at first, so that an easy question ends soon.
fn slice(spent: usize) -> usize {
    (spent / 8).clamp(200_000, 20_000_000)
}

fn turn(search: &Search, spent: usize, sharers: usize) -> Turn {
    let due = match search.replaces_memory {
        true => spent / (8 * sharers),
        false => spent * 4 / sharers,
    };
    Turn { name: NAME, spent, due: due + 1, is_timed: true }
}

/// Follows the search that all goals without a loop share.
struct Steps<'a> {
    search: &'a Search,
    goal: Goal,
    slices: usize,
    /// `None` once it has answered.
    spent: Option<usize>,
    extent: Option<Extent>,
}

impl Engine for Steps<'_> {
    fn turn(&self, _: &Known) -> Option<Turn> {
        Some(Turn { is_timed: false, ..turn(self.search, self.spent?, 4) })
    }

    fn work(&mut self, _: &Known, _: usize) -> Result<Answer, SearchError> {
        let (spent, extent, outcome) = self.search.shared.follow(self.search, self.slices, self.goal)?;
        (self.slices, self.extent) = (self.slices + 1, Some(extent));
        self.spent = outcome.is_none().then(|| set_up(self.search) + spent);
        Ok(match outcome {
            Some(Outcome::Reached(witness)) => Answer::Candidate(None, Some(witness)),
            Some(Outcome::Unreachable) => Answer::Proof(PROVED),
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
    spent: Option<usize>,
    work: Option<(Liveness, SymbolicRules<'a>)>,
}

impl Engine for Loops<'_> {
    fn turn(&self, _: &Known) -> Option<Turn> {
        Some(turn(self.search, self.spent?, 1))
    }

    fn work(&mut self, known: &Known, _: usize) -> Result<Answer, SearchError> {
        let search = self.search;
        let (liveness, rules) = self.work.get_or_insert_with(|| {
            let rules = SymbolicRules::new(search.program(), search.bounds.max_int);
            (Liveness::new(search, self.question), rules)
        });
        let until = liveness.walk.spent + slice(liveness.walk.spent);
        let mut news = News::None;
        while matches!(news, News::None) && liveness.walk.spent < until {
            search.cancel.check()?;
            news = liveness.advance(search, rules, known)?;
        }
        self.spent = Some(set_up(search) + liveness.walk.spent / WIRES_PER_UNIT);
        Ok(match news {
            News::None => Answer::NotYet,
            News::Witness(lasso) => Answer::Candidate(None, Some(lasso)),
            News::Bound(outputs) => Answer::Bound(outputs, PROVED),
            News::GivenUp => {
                (self.spent, self.work) = (None, None);
                Answer::NotYet
            }
        })
    }

    fn extent(&self) -> Option<Extent> {
        self.work.as_ref().map(|(liveness, _)| liveness.walk.extent())
    }
}
