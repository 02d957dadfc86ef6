//! What a search has found so far.

use std::sync::{Mutex, MutexGuard, PoisonError};

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::model::trace::{Output, Trace};

/// What a proof that there are no more windows has made use of. Each includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reliance {
    /// Only the circuit. If that is closed, the proof holds at every horizon.
    Circuit,
    /// The number of steps.
    Horizon,
    /// How many messages those steps send. A proof about SZ windows that does without this holds
    /// for loose ones too.
    #[default]
    Counts,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Found {
    /// In the order in which they were found. Each has passed its replay.
    pub(crate) witnesses: IndexMap<Output, Trace, FxBuildHasher>,
    /// Proved: there are no more.
    pub(crate) exhausted: bool,
    /// The search has ended by itself: there are no more, or no more are wanted.
    pub(crate) ended: bool,
    pub(crate) reliance: Reliance,
    /// The kind of work that found the last witness, or that there are no more.
    pub(crate) settled_by: Option<&'static str>,
    /// All that an SZ lasso with the same faults could output, if that came to light.
    pub(crate) sz_bound: Option<Vec<Output>>,
}

/// [`Found`], which another thread can read if the search is stopped and does not return.
#[derive(Debug, Default)]
pub(crate) struct Tally(Mutex<Found>);

impl Tally {
    pub(crate) fn lock(&self) -> MutexGuard<'_, Found> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn take(&self) -> Found {
        std::mem::take(&mut self.lock())
    }

    pub(crate) fn outputs(&self) -> Vec<Output> {
        self.lock().witnesses.keys().cloned().collect()
    }

    pub(super) fn len(&self) -> usize {
        self.lock().witnesses.len()
    }

    pub(crate) fn add(&self, output: Output, witness: Trace, by: &'static str) {
        let mut found = self.lock();
        found.witnesses.entry(output).or_insert(witness);
        found.settled_by = Some(by);
    }

    pub(super) fn end(&self) {
        self.lock().ended = true;
    }

    /// As [`Self::exhaust`], for a proof that may need less than everything.
    pub(super) fn exhaust_relying_on(&self, reliance: Reliance, by: &'static str) {
        self.lock().reliance = reliance;
        self.exhaust(by);
    }

    pub(crate) fn exhaust(&self, by: &'static str) {
        let mut found = self.lock();
        (found.exhausted, found.settled_by) = (true, Some(by));
    }
}
