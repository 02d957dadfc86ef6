//! Tries out advice to `#persist` before it is given, within a fixed effort.

use std::slice;

use itertools::Itertools;

use super::Options;
use crate::cancel::{CancelToken, Limits, supervise};
use crate::data::Relation;
use crate::encode::{Goal, Question};
use crate::engine::{Found, Query, Search};
use crate::model::Network;
use crate::model::trace::{Semantics, Trace};
use crate::program::{Claim, Program, Property, PropertyId};

/// More effort gives advice on larger programs, and delays their reports. `CHECKS` bounds the
/// grounding of one program, and `UNITS` each question on it.
const CHECKS: usize = 1_000_000;
const UNITS: usize = 200_000;

/// A program with more input facts is not tried, since one check could follow a long join.
const MOST_INPUT: usize = 2_000;

/// The steps that a mended run may need beyond those of the run that failed.
const SLACK: usize = 4;

/// A failure of a program, and the bounds within which a change must remove it.
#[derive(Clone, Debug)]
pub(crate) struct Trial {
    program: Program,
    failure: Failure,
    options: Options,
    faults: Network,
}

#[derive(Clone, Copy, Debug)]
enum Failure {
    /// Two models have different outputs.
    Outputs(Semantics),
    /// A run breaks this `#never`.
    Property(PropertyId),
}

impl Trial {
    /// For two lassos with different outputs.
    pub(crate) fn of_pair(program: &Program, pair: [&Trace; 2], per_node: bool) -> Self {
        let semantics = pair[0].semantics.max(pair[1].semantics);
        let mut trial = Self::new(program, Failure::Outputs(semantics), &pair);
        trial.options.per_node = per_node;
        trial
    }

    /// For a run that breaks one of the program's properties. Molly's `pre` and `post` have none.
    pub(crate) fn of_property(program: &Program, broken: &Property, run: &Trace) -> Option<Self> {
        let id = program.properties().position(|property| property.name == broken.name)?;
        broken.assertion.is_none().then(|| Self::new(program, Failure::Property(id), &[run]))
    }

    fn new(program: &Program, failure: Failure, runs: &[&Trace]) -> Self {
        let (mut options, mut faults) = (Options::default().bounded(), Network::default());
        for run in runs {
            options.horizon = options.horizon.max(run.horizon() + SLACK);
            faults.lose = faults.lose.max(run.faults().lose);
            faults.crash = faults.crash.max(run.faults().crash);
        }
        Self { program: program.clone(), failure, options, faults }
    }

    /// The first of `relations` that it helps to persist, or else all of them if that helps.
    pub(crate) fn helpful(&self, relations: &[Relation]) -> Vec<Relation> {
        let singles = relations.iter().map(slice::from_ref);
        let mut choices = singles.chain([relations]).dedup();
        choices.find(|choice| self.helps(choice)).unwrap_or_default().to_vec()
    }

    /// Whether persisting all of `relations` is proved to remove the failure, and is not seen to
    /// break a property that held.
    pub(crate) fn helps(&self, relations: &[Relation]) -> bool {
        let input = self.program.nodes().iter().map(|node| node.facts.len() + node.timed.len());
        if relations.is_empty() || input.sum::<usize>() > MOST_INPUT {
            return false;
        }
        let (trial, mended) = (self.clone(), self.program.persisting(relations));
        // No limit is set. The thread is for the stack that clingo needs.
        supervise(&Limits::default(), move |_| trial.passes(&mended)) == Ok(Some(true))
    }

    /// `None` if the effort is spent first.
    fn passes(&self, mended: &Program) -> Option<bool> {
        let after = self.search(mended)?;
        let is_mended = match self.failure {
            Failure::Outputs(semantics) => {
                let outputs = self.ask(&after, semantics, Goal::Outputs, 2)?;
                outputs.exhausted && outputs.witnesses.len() == 1 && self.has_lasso(&after)?
            }
            Failure::Property(id) => {
                let goal = Goal::Property(id);
                self.ask(&after, Semantics::Causal, goal, 1)?.exhausted
                    && (!goal.on_lassos(mended) || self.has_lasso(&after)?)
            }
        };
        if !is_mended {
            return Some(false);
        }
        let properties = mended.properties().iter_enumerated();
        for (id, _) in properties.filter(|(_, property)| property.assertion.is_none()) {
            if self.seems_broken(&after, id)?
                && !self.seems_broken(&self.search(&self.program)?, id)?
            {
                return Some(false);
            }
        }
        Some(true)
    }

    fn has_lasso(&self, search: &Search) -> Option<bool> {
        Some(!self.ask(search, Semantics::Causal, Goal::Outputs, 1)?.witnesses.is_empty())
    }

    /// Whether a run is found for a `#never`, or none for a `#sometimes`.
    fn seems_broken(&self, search: &Search, id: PropertyId) -> Option<bool> {
        let found = self.ask(search, Semantics::Causal, Goal::Property(id), 1)?;
        let claim = search.program().properties()[id].claim;
        Some(found.witnesses.is_empty() == (claim == Claim::Sometimes))
    }

    fn search(&self, program: &Program) -> Option<Search> {
        Some(Search::new(
            program,
            self.options.bounds(program).ok()?,
            CancelToken::allowing(CHECKS),
        ))
    }

    fn ask(&self, search: &Search, semantics: Semantics, goal: Goal, most: usize) -> Option<Found> {
        let question = Question::new(&self.program, semantics, self.faults, goal);
        search.find_within(&Query::new(question, most), UNITS).ok()
    }
}
