//! Tries out advice to `#persist` before it is given, within a fixed effort.

use std::cell::OnceCell;
use std::slice;

use rustc_hash::FxHashMap;

use super::Options;
use super::options::EXTRA_STEPS;
use crate::cancel::CancelToken;
use crate::data::Relation;
use crate::encode::{Goal, Question};
use crate::engine::{Found, Query, Search};
use crate::model::Network;
use crate::model::trace::{Semantics, Trace};
use crate::program::{Claim, Program, PropertyId};

/// More effort gives advice on larger programs, and delays their reports. `CHECKS` bounds the
/// grounding of one program, and `UNITS` each question on it.
const CHECKS: usize = 1_000_000;
const UNITS: usize = 200_000;

/// A program with more input facts is not tried, since one check could follow a long join.
const MOST_INPUT: usize = 2_000;

/// A failure of a program, and the bounds within which a change must remove it.
pub(super) struct Trial<'a> {
    program: &'a Program,
    failure: Failure,
    options: Options,
    cancel: &'a CancelToken,
    /// The search on the unchanged program, once it is needed.
    original: OnceCell<Option<Search>>,
    /// What [`Self::seems_broken`] has said of the unchanged program.
    broken_before: FxHashMap<PropertyId, Option<bool>>,
    /// What [`Self::helps`] has said.
    tried: Vec<(Vec<Relation>, bool)>,
}

#[derive(Clone, Copy, Debug)]
enum Failure {
    /// Two models have different outputs.
    Outputs(Semantics),
    /// A run breaks this `#never`.
    Property(PropertyId),
}

impl<'a> Trial<'a> {
    /// For two lassos with different outputs.
    pub(super) fn of_pair(
        program: &'a Program,
        pair: [&Trace; 2],
        per_node: bool,
        cancel: &'a CancelToken,
    ) -> Self {
        let semantics = pair[0].semantics.max(pair[1].semantics);
        let mut trial = Self::new(program, Failure::Outputs(semantics), &pair, cancel);
        trial.options.per_node = per_node;
        trial
    }

    /// For a run that breaks a `#never`.
    pub(super) fn of_property(
        program: &'a Program,
        broken: PropertyId,
        run: &Trace,
        cancel: &'a CancelToken,
    ) -> Self {
        Self::new(program, Failure::Property(broken), &[run], cancel)
    }

    fn new(
        program: &'a Program,
        failure: Failure,
        runs: &[&Trace],
        cancel: &'a CancelToken,
    ) -> Self {
        let mut options = Options::default().bounded();
        for run in runs {
            options.horizon = options.horizon.max(run.horizon() + EXTRA_STEPS);
            let Network { lose, crash, restart } = run.faults(program);
            options.lose = options.lose.max(lose);
            options.crash = options.crash.max(crash);
            options.restart = options.restart.max(restart);
        }
        let (original, broken_before, tried) = Default::default();
        Self { program, failure, options, cancel, original, broken_before, tried }
    }

    /// The first of `relations` that it helps to persist, or else all of them if that helps.
    pub(super) fn helpful<'r>(&mut self, relations: &'r [Relation]) -> &'r [Relation] {
        let mut choices = relations.iter().map(slice::from_ref).chain([relations]);
        choices.find(|choice| self.helps(choice)).unwrap_or_default()
    }

    /// Whether persisting all of `relations` is proved to remove the failure, and is not seen to
    /// break a property that held.
    pub(super) fn helps(&mut self, relations: &[Relation]) -> bool {
        if let Some((_, helps)) = self.tried.iter().find(|(tried, _)| tried == relations) {
            return *helps;
        }
        let helps = !relations.is_empty()
            && self.program.input_size() <= MOST_INPUT
            && self.passes(&self.program.persisting(relations)) == Some(true);
        self.tried.push((relations.to_vec(), helps));
        helps
    }

    /// `None` if the effort is spent first.
    fn passes(&mut self, mended: &Program) -> Option<bool> {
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
            if self.seems_broken(&after, id)? && !self.was_broken(id)? {
                return Some(false);
            }
        }
        Some(true)
    }

    fn was_broken(&mut self, id: PropertyId) -> Option<bool> {
        if !self.broken_before.contains_key(&id) {
            let original = self.original.get_or_init(|| self.search(self.program)).as_ref()?;
            self.broken_before.insert(id, self.seems_broken(original, id));
        }
        self.broken_before[&id]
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
        self.options.modest_search(program, self.cancel.with_budget(CHECKS)).ok()
    }

    fn ask(&self, search: &Search, semantics: Semantics, goal: Goal, most: usize) -> Option<Found> {
        let question = Question::new(self.program, semantics, self.options.faults(), goal);
        search.find_within(&Query::new(question, most), UNITS).ok()
    }
}
