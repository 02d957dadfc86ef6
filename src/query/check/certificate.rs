//! Gathers the evidence for the verdicts of a report.

use super::{Report, Verdict};
use crate::cancel::Stop;
use crate::engine::Search;
use crate::judge::certificate::wire::{Certificate, Format, Witness};
use crate::program::Claim;

impl Report {
    /// For each yes that can have it. `None` if a `#never` of prefixes is yes, and no engine can
    /// make its invariant. `search` is the one that gave the report.
    pub(super) fn certificate(&self, search: &Search) -> Result<Option<Certificate>, Stop> {
        let (mut never, mut sometimes) = (Vec::new(), Vec::new());
        for judged in self.properties.iter().filter(|judged| judged.holds == Verdict::Yes) {
            let property = &self.program.properties()[judged.property];
            match (&judged.witness, property.claim) {
                (Some(trace), _) => {
                    sometimes.push(Witness { name: property.name.clone(), trace: trace.into() })
                }
                (None, Claim::Never) if !property.mode.on_lassos() => never.push(judged.property),
                (None, _) => {}
            }
        }
        let invariant = if never.is_empty() { None } else { search.invariant(&never)? };
        let is_whole = never.is_empty() || invariant.is_some();
        let never =
            never.into_iter().map(|id| self.program.properties()[id].name.clone()).collect();
        Ok(is_whole.then_some(Certificate {
            format: Format::First,
            max_int: self.max_int,
            never,
            sometimes,
            invariant,
        }))
    }
}
