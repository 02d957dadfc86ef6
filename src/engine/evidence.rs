//! What lets others check a proof: an invariant, or the circuit itself.

use super::ic3::{self, Outcome, Refinement};
use super::{Search, explicit};
use crate::cancel::Stop;

use crate::encode::Goal;
use crate::encode::transition::System;
use crate::judge::certificate::wire::Invariant;
use crate::program::{Feature, PropertyId};

/// The effort that goes into choosing the values and the caps of a circuit for others. More finds
/// spurious runs that are longer, and delays the circuit.
const EFFORT_ON_VALUES: usize = 50_000_000;
const EFFORT_ON_CAPS: usize = 1_000_000;

fn goals(properties: &[PropertyId]) -> Vec<Goal> {
    properties.iter().flat_map(|id| [Goal::Property(*id), Goal::PropertyArithmetic(*id)]).collect()
}

impl Search {
    fn is_handled(&self, properties: &[PropertyId], handles: fn(Feature) -> bool) -> bool {
        let asked = properties.iter().flat_map(|id| self.program().properties()[*id].features());
        self.features.iter().copied().chain(asked).all(handles)
    }

    /// An invariant in which no step has an evaluation error, and nothing meets any of `properties`.
    /// They must be judged on prefixes, and be known to hold. `None` if no engine can make one.
    pub(crate) fn invariant(&self, properties: &[PropertyId]) -> Result<Option<Invariant>, Stop> {
        let (shared, faults) = (self.shared.with(self.window_faults()), self.window_faults());
        let mut states = self.is_handled(properties, explicit::handles).then_some((0, 0));
        let mut clauses = self
            .is_handled(properties, ic3::handles)
            .then(|| Refinement::new(self, goals(properties), faults));
        while states.is_some() || clauses.is_some() {
            let clauses_due = clauses.as_ref().map_or(usize::MAX, |it| ic3::DELAY + it.spent());
            if let Some((slice, _)) = states.filter(|(_, due)| *due <= clauses_due) {
                match shared.follow_to_invariant(self, slice)? {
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

    /// The circuit for `properties` of prefixes, with two goals for each: its body, and a failure of its arithmetic.
    /// Unless it is told how many `copies` to count, it counts only where a short search shows a need. `None` if the program has no such circuit.
    pub(crate) fn export(
        &self,
        properties: &[PropertyId],
        copies: Option<u32>,
    ) -> Result<Option<System>, Stop> {
        if !self.is_handled(properties, |it| System::handles(it) && explicit::handles(it)) {
            return Ok(None);
        }
        let mut work = Refinement::new(self, goals(properties), self.window_faults());
        // IC3 could not tell a path that needs counts from one that needs what the circuit lacks.
        let is_exact = self.is_handled(properties, ic3::handles);
        work.usual_cap = copies.unwrap_or(u32::from(!is_exact));
        if self.lacks_closed_circuit()? {
            let met = self.shared.with(self.window_faults()).values_met(self, EFFORT_ON_VALUES)?;
            work.values = met.map(|(facts, _)| facts);
        }
        if copies.is_none() && is_exact {
            work.work(EFFORT_ON_CAPS)?;
        }
        work.into_system()
    }
}
