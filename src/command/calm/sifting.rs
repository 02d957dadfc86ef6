//! Picks the distributions of one case on which `check` might change a verdict.

use std::collections::BTreeSet;

use super::Notion::{Computes, DistributionIndependent, Sound, Tolerant};
use super::distribution::Distribution;
use super::sieve::{BATCH, Concern, Pattern, Sieve};
use super::tally::Agenda;
use super::yardstick::Yardstick;
use crate::model::trace::Output;
use crate::model::trace::Semantics::{Causal, Sz};
use crate::query::Error;

pub(super) struct Sifting<'s, 'a> {
    sieve: &'s mut Sieve<'a>,
    /// The central distribution's output, or else an empty one.
    usual: Pattern,
    /// `Some(None)` if there is a specification, and no run could give its answer.
    expected: Option<Option<Pattern>>,
    /// With the usual output, these arise on no distribution at all. `None` until that is asked.
    cleared: Option<BTreeSet<Concern>>,
}

impl<'s, 'a> Sifting<'s, 'a> {
    pub(super) fn new(sieve: &'s mut Sieve<'a>, yardstick: &Yardstick) -> Self {
        let usual = sieve.pattern(yardstick.output.as_ref().unwrap_or(&Output::default()));
        let usual = usual.expect("the circuit has every output that a run has");
        let expected = yardstick.expected.as_ref().map(|answer| sieve.pattern(answer));
        Self { sieve, usual, expected, cleared: None }
    }

    pub(super) fn first_suspect(
        &mut self,
        batch: &[Distribution],
        agenda: &Agenda,
    ) -> Result<Option<usize>, Error> {
        let lassos = self.sieve.lassos(batch)?;
        let concerns = concerns(agenda);
        let all_as_usual = lassos.giving(&self.usual) == !0 >> (BATCH - batch.len());
        if all_as_usual && self.fits(&self.usual, agenda) {
            if self.cleared.is_none() {
                self.cleared =
                    Some(self.clear(&concerns, None, &self.usual.clone(), BTreeSet::new())?);
            }
            if self.cleared.as_ref().is_some_and(|all| concerns.iter().all(|one| all.contains(one)))
            {
                return Ok(None);
            }
        }
        for (at, distribution) in batch.iter().enumerate() {
            // Once one distribution has no lasso, another matters only if it has a wrong output.
            let right = self.expected.as_ref().and_then(Option::as_ref).unwrap_or(&self.usual);
            let stand_in = || agenda.in_doubt.then(|| right.clone());
            let output = lassos.output(at).or_else(stand_in);
            let Some(output) = output.filter(|output| self.fits(output, agenda)) else {
                return Ok(Some(at));
            };
            let known = self.cleared.clone().filter(|_| output == self.usual).unwrap_or_default();
            let cleared = self.clear(&concerns, Some(distribution), &output, known)?;
            if !concerns.iter().all(|concern| cleared.contains(concern)) {
                return Ok(Some(at));
            }
        }
        Ok(None)
    }

    /// Whether a distribution whose only output is `output` changes no verdict.
    fn fits(&self, output: &Pattern, agenda: &Agenda) -> bool {
        let is_expected = self.expected.as_ref().is_none_or(|one| one.as_ref() == Some(output));
        (*output == self.usual || !agenda.is_open(DistributionIndependent))
            && (is_expected || !agenda.is_open(Computes))
    }

    /// Adds to `cleared` those of `concerns` that the sieve clears.
    fn clear(
        &mut self,
        concerns: &[Concern],
        distribution: Option<&Distribution>,
        output: &Pattern,
        mut cleared: BTreeSet<Concern>,
    ) -> Result<BTreeSet<Concern>, Error> {
        for &concern in concerns {
            if !cleared.contains(&concern) && self.sieve.clears(concern, distribution, output)? {
                cleared.extend([concern, concern.causal()]);
            }
        }
        Ok(cleared)
    }
}

/// Those under SZ come first, since every causal window is an SZ window.
fn concerns(agenda: &Agenda) -> Vec<Concern> {
    let semantics = agenda.is_open(Tolerant).then_some(Sz).into_iter().chain([Causal]);
    let concerns = semantics.flat_map(|one| [Concern::EvalError(one), Concern::OtherOutput(one)]);
    concerns.chain(agenda.is_open(Sound).then_some(Concern::Excess)).collect()
}
