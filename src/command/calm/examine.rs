//! Examines one instance on one network, in each of its distributions.

use super::Notion::{self, *};
use super::distribution::{Distribution, Distributions};
use super::heartbeat::Heartbeats;
use super::scope::CaseId;
use super::search::Search;
use super::sieve::{BATCH, MOST_OPEN, Sieve};
use super::sifting::Sifting;
use super::symmetry;
use super::tally::Site;
use super::yardstick::Yardstick;
use crate::cancel::CancelToken;
use crate::encode::tuned::Window;
use crate::ground;
use crate::model::trace::{Output, Semantics};
use crate::query::{Encoding, Error, Report, Verdict};

/// One thread's share of a search.
pub(super) struct Examiner<'a> {
    search: &'a Search,
    cancel: &'a CancelToken,
    /// By network, once it has been needed.
    sieves: Vec<Option<Sieve<'a>>>,
}

impl<'a> Examiner<'a> {
    pub(super) fn new(search: &'a Search, cancel: &'a CancelToken) -> Self {
        Self { search, cancel, sieves: search.scope.networks.iter().map(|_| None).collect() }
    }

    pub(super) fn examine(&mut self, id: CaseId) -> Result<(), Error> {
        let scope = &self.search.scope;
        let case = scope.cases[id];
        let mut yardstick =
            Yardstick { case: id, output: None, expected: scope.expected(case.instance)? };
        let mut sieve = self.sieve(id)?;
        yardstick.output = self.central_output(&yardstick, sieve.as_ref())?;
        if let Some(output) = &yardstick.output {
            self.search.tally().outputs.insert(id, output.facts());
        }
        self.each_distribution(
            &yardstick,
            sieve.as_mut().map(|one| Sifting::new(one, &yardstick)),
        )?;
        self.sieves[case.network] = sieve.filter(|_| scope.instances.searched.len() <= MOST_OPEN);
        self.look_for_ideal(&yardstick)
    }

    /// The literal encoding takes no shortcut.
    fn sieve(&mut self, id: CaseId) -> Result<Option<Sieve<'a>>, Error> {
        let scope = &self.search.scope;
        let (case, possible) = (scope.cases[id], &scope.instances.searched);
        let instance = || scope.instances.facts_of(case.instance);
        let new = |open| Sieve::new(scope, case.network, open, self.cancel);
        let is_handled = || {
            let handles = |one| Sieve::handles(one) && ground::handles(one) && Window::handles(one);
            scope.networks[case.network].unhandled(None, handles).is_none()
        };
        let mut sieve = match self.sieves[case.network].take() {
            Some(sieve) => sieve,
            None if scope.options.encoding == Encoding::Literal => return Ok(None),
            None if !is_handled() => return Ok(None),
            None if possible.len() <= MOST_OPEN => new(possible.clone())?,
            None => new(instance().cloned().collect())?,
        };
        sieve.load(instance());
        Ok(Some(sieve))
    }

    fn central_output(
        &self,
        yardstick: &Yardstick,
        sieve: Option<&Sieve<'_>>,
    ) -> Result<Option<Output>, Error> {
        let central = Distribution::central(self.facts(yardstick));
        if let Some(sieve) = sieve
            && let Some(pattern) = sieve.lassos(std::slice::from_ref(&central))?.output(0)
        {
            return Ok(Some(sieve.output(&pattern)));
        }
        let report = self.judge(yardstick, &central)?;
        Ok(report.outputs(Semantics::Causal).next().map(|(output, _)| output.clone()))
    }

    /// Judges, in order, all that the sieve does not clear, until one is inconsistent.
    fn each_distribution(
        &self,
        yardstick: &Yardstick,
        mut sifting: Option<Sifting<'_, '_>>,
    ) -> Result<(), Error> {
        let agenda = || self.search.tally().agenda(yardstick.case);
        let distributions = self.distributions(yardstick);
        distributions.any_batch(self.facts(yardstick), BATCH, |batch| {
            let mut rest = batch;
            while !rest.is_empty() && agenda().is_open(Consistent) {
                let suspect = match &mut sifting {
                    Some(sifting) => sifting.first_suspect(rest, &agenda())?,
                    None => Some(0),
                };
                let Some(at) = suspect else { break };
                self.judge(yardstick, &rest[at])?;
                rest = &rest[at + 1..];
            }
            Ok::<_, Error>(!agenda().is_open(Consistent))
        })?;
        Ok(())
    }

    fn facts(&self, yardstick: &Yardstick) -> usize {
        self.search.scope.facts_in(self.search.scope.cases[yardstick.case])
    }

    fn is_open(&self, notion: Notion, case: CaseId) -> bool {
        self.search.tally().is_open(notion, case)
    }

    /// Permuting the nodes renames them in the instance and the output too, so those must name none.
    fn distributions(&self, yardstick: &Yardstick) -> Distributions {
        let scope = &self.search.scope;
        let network = &scope.networks[scope.cases[yardstick.case].network];
        let facts = yardstick.output.iter().chain(&yardstick.expected).flat_map(Output::facts);
        let facts = facts.chain(scope.instances.facts_of(scope.cases[yardstick.case].instance));
        let mut values = facts.flat_map(|fact| &fact.args);
        let interchangeable = scope.options.encoding == Encoding::Tuned
            && symmetry::has_interchangeable_nodes(network)
            && values.all(|value| network.node_id(*value).is_none());
        Distributions::new(network.nodes().len(), interchangeable)
    }

    /// Runs `check`, and adds what it finds to the tally.
    fn judge(&self, yardstick: &Yardstick, distribution: &Distribution) -> Result<Report, Error> {
        let Search { scope, checker, .. } = self.search;
        let site = Site { case: yardstick.case, distribution: distribution.clone() };
        let mut program = scope.distributed(scope.cases[site.case], distribution);
        if let Some(output) = yardstick.output.as_ref().filter(|_| self.is_open(Sound, site.case)) {
            program = program.confined_to(output.facts());
        }
        let report = checker.check(&program)?;
        let mut tally = self.search.tally();
        tally.checked += 1;
        for (notion, verdict) in yardstick.verdicts(&report) {
            match verdict {
                Verdict::No => tally.failures.note(notion, &site),
                Verdict::Unknown if report.stopped.is_none() => tally.doubts.note(notion, &site),
                _ => {}
            }
        }
        report.stopped.map_or(Ok(report), |stop| Err(stop.into()))
    }

    fn look_for_ideal(&self, yardstick: &Yardstick) -> Result<(), Error> {
        let (scope, id) = (&self.search.scope, yardstick.case);
        let Some(output) = yardstick.output.as_ref().filter(|_| self.is_open(CoordinationFree, id))
        else {
            return Ok(());
        };
        let mut heartbeats = Heartbeats::new(scope, scope.cases[id], output);
        let replicated = heartbeats.replicated();
        let mut is_ideal = |distribution: &Distribution| {
            self.cancel.check().map(|()| heartbeats.missing(distribution).is_none())
        };
        let facts = self.facts(yardstick);
        if !is_ideal(&replicated)? && !self.distributions(yardstick).any(facts, is_ideal)? {
            let site = Site { case: id, distribution: replicated };
            self.search.tally().failures.note(CoordinationFree, &site);
        }
        Ok(())
    }
}
