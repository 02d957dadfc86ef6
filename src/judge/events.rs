//! The part of a replay that concerns `#serial` and `#fair`.

use itertools::Itertools;

use super::Replay;
use super::violation::{Checked, ViolationKind};
use crate::data::Auxiliary;

impl Replay<'_> {
    /// That no step has two events. Two copies of one message are two.
    pub(super) fn check_events(self) -> Checked {
        let (trace, program) = (self.trace, self.interpreter.program());
        if !program.is_serial() {
            return Ok(());
        }
        let arrivals = trace.deliveries().map(|(_, to, _)| to).counts();
        for (at, step) in trace.steps() {
            let messages = step.received.len().max(arrivals.get(&at).copied().unwrap_or(0));
            let choices = step.facts.iter().filter(|fact| program.marks(fact.relation).serial);
            if messages + choices.count() > 1 {
                return Err(ViolationKind::TwoEvents.at(trace, at));
            }
        }
        Ok(())
    }

    /// That each fair fact which a loop offers holds in that loop.
    pub(super) fn check_fair_choices(self) -> Checked {
        let trace = self.trace;
        let looping = || trace.steps().filter(|(at, _)| trace.in_loop(*at));
        for (at, step) in looping() {
            for offer in &step.facts {
                let Some((Auxiliary::Offered, relation)) = offer.relation.as_auxiliary() else {
                    continue;
                };
                let fact = offer.under(relation);
                if !looping().any(|(other, step)| {
                    other.node == at.node && step.facts.binary_search(&fact).is_ok()
                }) {
                    return Err(ViolationKind::NeverChosen(fact).at(trace, at));
                }
            }
        }
        Ok(())
    }
}
