//! Lets all questions without a loop share one search.
//!
//! The search goes the same way whoever drives it. Each question follows it slice by slice, and
//! learns of its goal at the slice that settled it, so no answer depends on the other questions.

use std::sync::{Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashSet;

use super::safety::{Outcome, Safety};
use super::{NAME, slice};
use crate::cancel::Stop;
use crate::data::Fact;
use crate::encode::Goal;
use crate::engine::Search;
use crate::engine::interface::{Extent, WIRES_PER_UNIT};
use crate::ground::SymbolicRules;

#[derive(Default)]
pub(in crate::engine) struct Shared(Mutex<History>);

#[derive(Default)]
struct History {
    safety: Option<Safety>,
    /// After each slice, the effort so far and how far it had got.
    slices: Vec<(usize, Extent)>,
    /// Each with the slice that settled it.
    outcomes: Vec<(Goal, Outcome, usize)>,
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, History> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// What was known after the slice with this number, for a question that has seen all before it.
    pub(super) fn follow(
        &self,
        search: &Search,
        slice: usize,
        goal: Goal,
    ) -> Result<(usize, Extent, Option<Outcome>), Stop> {
        let mut history = self.lock();
        if slice == history.slices.len() {
            history.extend(search)?;
        }
        let settled = history.outcomes.iter().find(|it| it.0 == goal && it.2 <= slice);
        let (spent, extent) = history.slices[slice];
        Ok((spent, extent, settled.map(|(_, outcome, _)| outcome.clone())))
    }

    /// All that rules which can fail derive in any causal run, if the search shows that within
    /// `effort`, and that none of them fails.
    pub(in crate::engine) fn computed(
        &self,
        search: &Search,
        effort: usize,
    ) -> Result<Option<FxHashSet<Fact>>, Stop> {
        let mut history = self.lock();
        while history.slices.last().is_none_or(|(spent, _)| *spent < effort) && !history.has_ended() {
            history.extend(search)?;
        }
        let is_in_time = history.slices.iter().rev().nth(1).is_none_or(|(spent, _)| *spent < effort);
        let safety = history.safety.as_ref().filter(|it| is_in_time && it.is_complete && !it.has_error);
        Ok(safety.map(|safety| {
            let automata = &safety.walk.space.automata;
            let (program, renamings) = (search.program(), &automata.scope.group.renamings);
            let images = |fact| renamings.iter().map(move |renaming| renaming.fact(program, fact));
            automata.computed.iter().flat_map(images).collect()
        }))
    }
}

impl History {
    fn has_ended(&self) -> bool {
        self.safety.as_ref().is_some_and(Safety::has_ended)
    }

    fn extend(&mut self, search: &Search) -> Result<(), Stop> {
        search.profiler().time(NAME, || {
            search.cancel.check()?;
            let rules = SymbolicRules::new(search.program(), search.bounds.max_int);
            let safety = self.safety.get_or_insert_with(|| Safety::new(search));
            let (until, known) = (safety.walk.spent + slice(safety.walk.spent), self.outcomes.len());
            while safety.walk.spent < until && self.outcomes.len() == known && !safety.has_ended() {
                let settled = safety.advance(search, &rules)?.into_iter();
                self.outcomes.extend(settled.map(|(goal, outcome)| (goal, outcome, self.slices.len())));
            }
            self.slices.push((safety.walk.spent / WIRES_PER_UNIT, safety.walk.extent()));
            Ok(())
        })
    }
}
