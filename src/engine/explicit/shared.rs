//! Lets all questions without a loop, and with the same faults, share one search.
//!
//! The search goes the same way whoever drives it. Each question follows it slice by slice, and
//! learns of its goal at the slice that settled it, so no answer depends on the other questions.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashSet;

use super::NAME;
use super::invariant::invariant;
use super::pace::{Pace, slice};
use super::safety::{Outcome, Safety};
use crate::cancel::Stop;
use crate::data::Fact;
use crate::encode::Goal;
use crate::engine::Search;
use crate::engine::interface::Extent;
use crate::judge::certificate::wire::Invariant;
use crate::model::Network;

pub(in crate::engine) struct Shared(Mutex<History>);

/// The shared search for each number of faults that has been asked about.
#[derive(Default)]
pub(in crate::engine) struct Searches(Mutex<Vec<(Network, Arc<Shared>)>>);

impl Searches {
    pub(in crate::engine) fn with(&self, faults: Network) -> Arc<Shared> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if known.iter().all(|(other, _)| *other != faults) {
            known.push((faults, Arc::new(Shared::new(faults, None))));
        }
        known.iter().find(|(other, _)| *other == faults).expect("it is there now").1.clone()
    }
}

#[derive(Default)]
struct History {
    faults: Network,
    /// The one goal, if it is not for all.
    set_aside: Option<Goal>,
    safety: Option<Safety>,
    /// How far the search had got after each slice.
    slices: Vec<(Pace, Extent)>,
    /// Each with the slice that settled it.
    outcomes: Vec<(Goal, Outcome, usize)>,
}

impl Shared {
    /// A search for all goals, or for one that such a search has set aside.
    pub(super) fn new(faults: Network, set_aside: Option<Goal>) -> Self {
        Self(Mutex::new(History { faults, set_aside, ..History::default() }))
    }

    /// The history, with the slice of this number in it. All before it must have been asked for.
    fn up_to(&self, search: &Search, slice: usize) -> Result<MutexGuard<'_, History>, Stop> {
        let mut history = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if slice == history.slices.len() {
            search.profiler().time(NAME, || history.extend(search))?;
        }
        Ok(history)
    }

    /// What was known after a slice.
    pub(super) fn follow(
        &self,
        search: &Search,
        slice: usize,
        goal: Goal,
    ) -> Result<(Pace, Extent, Option<Outcome>), Stop> {
        let history = self.up_to(search, slice)?;
        let settled = history.outcomes.iter().find(|it| it.0 == goal && it.2 <= slice);
        let (pace, extent) = history.slices[slice];
        Ok((pace, extent, settled.map(|(_, outcome, _)| outcome.clone())))
    }

    /// The invariant if a slice ended the search with one. Otherwise when the next is due, if ever.
    pub(in crate::engine) fn follow_to_invariant(
        &self,
        search: &Search,
        slice: usize,
    ) -> Result<Result<Invariant, Option<usize>>, Stop> {
        let history = self.up_to(search, slice)?;
        let (pace, extent) = history.slices[slice];
        search.profiler().report(Some(extent));
        Ok(match history.ended_at(slice) {
            Some(safety) => safety.is_proof().then(|| invariant(&safety.walk)).ok_or(None),
            None => Err(Some(pace.due(true))),
        })
    }

    /// All that rules which can fail derive in any causal run, if the search shows that within
    /// about `effort`, and that none of them fails.
    pub(in crate::engine) fn computed(
        &self,
        search: &Search,
        effort: usize,
    ) -> Result<Option<FxHashSet<Fact>>, Stop> {
        Ok(self.values_met(search, effort)?.and_then(|(facts, is_all)| is_all.then_some(facts)))
    }

    /// As above, but the set may lack what those rules derive from facts that the search ignores. The flag
    /// says that it lacks nothing. An incomplete set will do only for a circuit that reports a missing value.
    pub(in crate::engine) fn values_met(
        &self,
        search: &Search,
        effort: usize,
    ) -> Result<Option<(FxHashSet<Fact>, bool)>, Stop> {
        for slice in 0.. {
            let history = self.up_to(search, slice)?;
            if let Some(safety) = history.ended_at(slice) {
                let automata = &safety.walk.space.automata;
                let (program, renamings) = (search.program(), &automata.scope.group.renamings);
                let images =
                    |fact| renamings.iter().map(move |renaming| renaming.fact(program, fact));
                let computed = safety.is_proof().then(|| automata.computed());
                return Ok(computed
                    .map(|(facts, is_all)| (facts.iter().flat_map(images).collect(), is_all)));
            }
            if history.slices[slice].0.spent >= effort {
                break;
            }
        }
        Ok(None)
    }
}

impl History {
    fn ended_at(&self, slice: usize) -> Option<&Safety> {
        self.safety.as_ref().filter(|safety| safety.has_ended() && slice + 1 == self.slices.len())
    }

    fn extend(&mut self, search: &Search) -> Result<(), Stop> {
        search.cancel.check()?;
        let safety =
            self.safety.get_or_insert_with(|| Safety::new(search, self.faults, self.set_aside));
        let (until, known) = (safety.walk.spent + slice(safety.walk.spent), self.outcomes.len());
        while safety.walk.spent < until && self.outcomes.len() == known && !safety.has_ended() {
            let settled = safety.advance(search)?.into_iter();
            self.outcomes.extend(settled.map(|(goal, outcome)| (goal, outcome, self.slices.len())));
        }
        let pace = self
            .slices
            .last()
            .map_or_else(|| Pace::new(search, self.set_aside.is_none()), |(pace, _)| *pace);
        self.slices.push((pace.after(&safety.walk), safety.walk.extent()));
        Ok(())
    }
}
