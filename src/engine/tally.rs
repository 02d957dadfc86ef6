//! What a search has found so far.

use std::sync::{Mutex, MutexGuard, PoisonError};

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::interface::{Extent, Validity};
use crate::model::trace::{Output, Trace};

#[derive(Clone, Debug, Default)]
pub(crate) struct Found {
    /// In the order in which they were found. Each has passed its replay.
    pub(crate) witnesses: IndexMap<Output, Trace, FxBuildHasher>,
    /// It is proved that there are no more, up to the horizon.
    pub(crate) exhausted: bool,
    /// That proof holds at every horizon.
    pub(crate) unbounded: bool,
    /// That proof holds for loose windows too.
    pub(crate) covers_loose: bool,
    /// Witnesses that the horizon is too small for, in the order in which they were found.
    pub(crate) beyond: IndexMap<Output, Trace, FxBuildHasher>,
    /// Short of that proof: the largest horizon at which there are no more, or 0. It says nothing
    /// if faults are allowed, since those are added one by one.
    pub(crate) cleared: usize,
    /// How far the engines have got that can tell.
    pub(crate) extents: Vec<Extent>,
    /// The search has ended by itself: there are no more, no more are wanted, or its effort is spent.
    pub(crate) ended: bool,
    /// The kind of work that found the last witness, or that there are no more.
    pub(crate) settled_by: Option<&'static str>,
    /// All that an SZ lasso with the same faults could output, if that came to light. If the proof
    /// is `unbounded`, so is this.
    pub(crate) sz_bound: Option<Vec<Output>>,
}

impl Found {
    /// The largest horizon at which there are no more, given that of the search.
    pub(crate) fn clear_up_to(&self, horizon: usize) -> usize {
        match (self.exhausted, self.unbounded) {
            (true, true) => usize::MAX,
            (true, false) => horizon,
            (false, _) => self.cleared,
        }
    }
}

/// How a query ended.
#[derive(Default)]
pub(super) struct Ending {
    /// That no more outputs are wanted, and the kind of work that showed it.
    pub(super) proof: Option<(Validity, &'static str)>,
    pub(super) sz_bound: Option<Vec<Output>>,
}

/// [`Found`], which other tasks can read while the search goes on.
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

    pub(crate) fn len(&self) -> usize {
        self.lock().witnesses.len()
    }

    pub(crate) fn add(&self, output: Output, witness: Trace, by: &'static str) {
        let mut found = self.lock();
        found.witnesses.entry(output).or_insert(witness);
        found.settled_by = Some(by);
    }

    /// Records a proof that no engine gave, for this horizon or if `unbounded` for all.
    pub(crate) fn exhaust(&self, by: &'static str, unbounded: bool) {
        let mut found = self.lock();
        (found.ended, found.exhausted, found.unbounded, found.settled_by) =
            (true, true, unbounded, Some(by));
    }

    pub(super) fn end(&self, Ending { proof, sz_bound }: Ending) {
        let mut found = self.lock();
        (found.ended, found.sz_bound) = (true, sz_bound);
        if let Some((validity, by)) = proof {
            (found.exhausted, found.settled_by) = (true, Some(by));
            (found.unbounded, found.covers_loose) =
                (validity.horizon == usize::MAX, validity.loose);
        }
    }
}
