//! How many facts each rule makes while a program is grounded.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicUsize, Ordering};

use index_vec::IndexVec;

use crate::program::{Program, RuleId};

/// Another thread can read the counts, so they are known even if grounding never ends.
#[derive(Debug, Default)]
pub(crate) struct FactCounts(IndexVec<RuleId, AtomicUsize>);

impl FactCounts {
    pub(crate) fn new(program: &Program) -> Self {
        Self(program.rules().iter().map(|_| AtomicUsize::new(0)).collect())
    }

    pub(super) fn add(&self, rule: RuleId, facts: usize) {
        self.0[rule].fetch_add(facts, Ordering::Relaxed);
    }

    /// The first of the rules that have made the most facts, and how many.
    pub(crate) fn largest(&self) -> Option<(RuleId, usize)> {
        let counts = self.0.iter().map(|count| count.load(Ordering::Relaxed));
        let counts = self.0.indices().zip(counts).filter(|&(_, facts)| facts > 0);
        counts.min_by_key(|&(_, facts)| Reverse(facts))
    }
}
