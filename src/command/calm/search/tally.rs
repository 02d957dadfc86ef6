//! What the cases that were examined have shown. The order in which they come makes no difference.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use crate::cancel::Stop;
use crate::command::calm::notion::Notion;
use crate::command::calm::scope::{CaseId, Site};
use crate::data::Fact;
use crate::model::trace::Output;

/// For each notion, the first site at which something is the matter.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Firsts(pub(crate) BTreeMap<Notion, Site>);

impl Firsts {
    /// The distributions of one case must come in order.
    pub(crate) fn note(&mut self, notion: Notion, site: &Site) {
        if !self.has(notion, site.case) {
            self.0.insert(notion, site.clone());
        }
    }

    pub(crate) fn get(&self, notion: Notion) -> Option<&Site> {
        self.0.get(&notion)
    }

    /// Whether there is a site in `case`, or before it.
    pub(crate) fn has(&self, notion: Notion, case: CaseId) -> bool {
        self.get(notion).is_some_and(|site| site.case <= case)
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Tally {
    pub(crate) failures: Firsts,
    /// Where `check` says unknown.
    pub(crate) doubts: Firsts,
    /// The first case in which arithmetic fails.
    pub(crate) broken: Option<CaseId>,
    pub(crate) outputs: Outputs,
    /// How many distributions went to `check`.
    pub(crate) checked: usize,
    pub(crate) stopped: Option<Stop>,
}

impl Tally {
    /// Whether `case` could still change the verdict on `notion`, or its witness.
    pub(super) fn is_open(&self, notion: Notion, case: CaseId) -> bool {
        let is_clean = |notion| self.failures.get(notion).or(self.doubts.get(notion)).is_none();
        self.broken.is_none_or(|broken| case < broken)
            && !self.failures.has(Notion::Consistent, case)
            && !self.failures.has(notion, case)
            && notion.premises().all(is_clean)
    }

    pub(super) fn agenda(&self, case: CaseId) -> Agenda {
        Agenda {
            open: Notion::ALL.map(|notion| self.is_open(notion, case)),
            in_doubt: self.doubts.has(Notion::Consistent, case),
        }
    }

    pub(super) fn note_broken(&mut self, case: CaseId) {
        self.broken = Some(self.broken.map_or(case, |first| first.min(case)));
    }

    /// Adds what other cases have shown.
    pub(crate) fn absorb(&mut self, other: &Self) {
        other.failures.0.iter().for_each(|(notion, site)| self.failures.note(*notion, site));
        other.doubts.0.iter().for_each(|(notion, site)| self.doubts.note(*notion, site));
        other.broken.into_iter().for_each(|case| self.note_broken(case));
        for &case in other.outputs.by_case.keys() {
            self.outputs.insert(case, other.outputs.facts_of(case));
        }
        self.checked += other.checked;
        self.stopped = self.stopped.or(other.stopped);
    }
}

/// What one case could still change, at one moment. It only ever shrinks.
pub(crate) struct Agenda {
    open: [bool; Notion::ALL.len()],
    /// Consistency is unknown on this case or an earlier one.
    pub(super) in_doubt: bool,
}

impl Agenda {
    pub(super) fn is_open(&self, notion: Notion) -> bool {
        self.open[notion as usize]
    }
}

/// A causal output of each case's central distribution. It is Q(I), if there is such a thing.
#[derive(Clone, Debug, Default)]
pub(crate) struct Outputs {
    pub(crate) facts: IndexSet<Fact, FxBuildHasher>,
    /// Positions among the facts.
    pub(crate) by_case: BTreeMap<CaseId, Vec<usize>>,
}

impl Outputs {
    pub(crate) fn insert<'a>(&mut self, case: CaseId, facts: impl Iterator<Item = &'a Fact>) {
        let positions = facts.map(|fact| self.facts.insert_full(fact.clone()).0).collect();
        self.by_case.insert(case, positions);
    }

    pub(crate) fn facts_of(&self, case: CaseId) -> impl Iterator<Item = &Fact> {
        self.by_case[&case].iter().map(|at| &self.facts[*at])
    }

    pub(crate) fn get(&self, case: CaseId) -> Output {
        Output::new(self.facts_of(case).map(|fact| (None, fact.clone())))
    }
}
