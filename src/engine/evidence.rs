//! What lets others check a proof: an invariant, or the circuit itself.

use std::collections::BTreeMap;

use super::ic3::{self, Outcome, Refinement};
use super::{Search, explicit};
use crate::cancel::Stop;
use crate::data::Relation;
use crate::encode::Goal;
use crate::encode::transition::System;
use crate::judge::certificate::wire::Invariant;
use crate::program::{Feature, PropertyId};

/// The effort that goes into choosing the values and the caps of a circuit for others. More finds
/// spurious runs that are longer, and delays the circuit.
const EFFORT_ON_VALUES: usize = 5_000_000;
const EFFORT_ON_CAPS: usize = 1_000_000;

/// A circuit for a hardware model checker.
pub(crate) struct Export {
    /// It has two goals for each property: its body, and a failure of its arithmetic.
    pub(crate) system: System,
    /// The relations for which more copies are counted than were asked for.
    pub(crate) caps: BTreeMap<Relation, u32>,
}

fn goals(properties: &[PropertyId]) -> Vec<Goal> {
    properties.iter().flat_map(|id| [Goal::Property(*id), Goal::PropertyArithmetic(*id)]).collect()
}

impl Search {
    /// An invariant in which no step has an evaluation error, and nothing meets any of `properties`.
    /// They must be judged on prefixes, and be known to hold. `None` if no engine can make one.
    pub(crate) fn invariant(&self, properties: &[PropertyId]) -> Result<Option<Invariant>, Stop> {
        let handled = |handles: fn(Feature) -> bool| self.features.iter().copied().all(handles);
        let mut states = handled(explicit::handles).then_some((0, 0));
        let mut clauses = handled(ic3::handles).then(|| Refinement::new(self, goals(properties)));
        while states.is_some() || clauses.is_some() {
            let clauses_due = clauses.as_ref().map_or(usize::MAX, |it| ic3::DELAY + it.spent());
            if let Some((slice, _)) = states.filter(|(_, due)| *due <= clauses_due) {
                match self.shared.follow_to_invariant(self, slice)? {
                    Ok(invariant) => return Ok(Some(invariant)),
                    Err(due) => states = due.map(|due| (slice + 1, due)),
                }
            } else if let Some(work) = &mut clauses {
                match self.profiler().time(ic3::NAME, || work.work(ic3::slice(work.spent())))? {
                    Outcome::Open => {
                        self.profiler().report(work.depth().map(super::Extent::Frames))
                    }
                    Outcome::Proved(invariant) => return Ok(Some(invariant)),
                    Outcome::Reached(_) | Outcome::GivenUp => clauses = None,
                }
            }
        }
        Ok(None)
    }

    /// The circuit for `properties` of prefixes. Unless it is told how many `copies` to count, it
    /// counts only where a short search shows a need. `None` if the program has no such circuit.
    pub(crate) fn export(
        &self,
        properties: &[PropertyId],
        copies: Option<u32>,
    ) -> Result<Option<Export>, Stop> {
        if !self.features.iter().copied().all(|it| ic3::handles(it) && explicit::handles(it)) {
            return Ok(None);
        }
        let mut work = Refinement::new(self, goals(properties));
        work.usual_cap = copies.unwrap_or(0);
        if self.lacks_closed_circuit()? {
            work.values = self.shared.computed(self, EFFORT_ON_VALUES)?;
        }
        if copies.is_none() {
            work.work(EFFORT_ON_CAPS)?;
        }
        let caps = work.caps.clone();
        Ok(work.into_system()?.map(|system| Export { system, caps }))
    }
}
