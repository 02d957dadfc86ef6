//! Examines one instance on one network, in each of its distributions.

use rustc_hash::FxHashMap;

use super::heartbeat::Heartbeats;
use super::prefilter::{BATCH, Prefilter};
use super::{Search, check};
use crate::command::calm::notion::Notion::{self, *};
use crate::command::calm::scope::distribution::{Distribution, Distributions};
use crate::command::calm::scope::horizon::MOST_OPEN;
use crate::command::calm::scope::policy::Placement;
use crate::command::calm::scope::{Case, CaseId, Scope, Site};
use crate::model::trace::{Output, Semantics};
use crate::query::{Error, Report, Verdict};

/// One thread's prefilters, by network. Each serves all the instances of the scope.
pub(super) type Prefilters<'a> = FxHashMap<usize, Prefilter<'a>>;

/// A case, and the reference answers that each of its distributions must give.
struct Examination<'a> {
    search: &'a Search<'a>,
    scope: &'a Scope,
    id: CaseId,
    case: Case,
    placement: Placement,
    /// A causal output of the central distribution, if it has one.
    output: Option<Output>,
    /// The answer of the specification, if there is one.
    expected: Option<Output>,
}

pub(super) fn examine<'a>(
    search: &Search<'a>,
    id: CaseId,
    prefilters: &mut Prefilters<'a>,
) -> Result<(), Error> {
    let Search { scope, cancel, .. } = *search;
    cancel.check()?;
    let case = scope.cases[id];
    let expected = scope.expected(case.instance)?;
    let placement = scope.placement(case.instance);
    let shared = Some(&search.open).filter(|all| all.len() <= MOST_OPEN);
    let is_shared = shared.is_some();
    let mut prefilter = match prefilters.remove(&case.network) {
        None => Prefilter::new(scope, case.network, shared.unwrap_or(&placement.facts), cancel)?,
        known => known,
    };
    prefilter.iter_mut().for_each(|prefilter| prefilter.load(&placement));

    let mut examination =
        Examination { search, scope, id, case, placement, output: None, expected };
    examination.output = examination.central_output(prefilter.as_ref())?;
    if let Some(output) = &examination.output {
        search.tally().outputs.insert(id, output.facts());
    }
    examination.each_distribution(prefilter.as_mut())?;
    prefilters.extend(prefilter.filter(|_| is_shared).map(|prefilter| (case.network, prefilter)));
    examination.look_for_ideal()
}

impl Examination<'_> {
    fn central_output(&self, prefilter: Option<&Prefilter<'_>>) -> Result<Option<Output>, Error> {
        let central = Distribution::central(self.placement.slots);
        if let Some(prefilter) = prefilter
            && let Some(output) = prefilter.some_output(&central)?
        {
            return Ok(Some(output));
        }
        let report = self.judge(&central)?;
        Ok(report.outputs(Semantics::Causal).next().map(|(output, _)| output.clone()))
    }

    /// Judges, in order, all that the prefilter does not clear, until one is inconsistent.
    fn each_distribution(&self, mut prefilter: Option<&mut Prefilter<'_>>) -> Result<(), Error> {
        if let Some(prefilter) = &mut prefilter {
            prefilter.compare_with(self.output.as_ref(), self.expected.as_ref());
        }
        self.distributions().any_batch(self.placement.slots, BATCH, &mut |mut rest| {
            while !rest.is_empty() && self.is_open(Consistent) {
                let agenda = self.search.tally().agenda(self.id);
                let suspect = match &mut prefilter {
                    Some(prefilter) => prefilter.first_suspect(rest, &agenda)?,
                    None => Some(0),
                };
                let Some(at) = suspect else { break };
                self.judge(&rest[at])?;
                rest = &rest[at + 1..];
            }
            Ok(!self.is_open(Consistent))
        })?;
        Ok(())
    }

    fn is_open(&self, notion: Notion) -> bool {
        self.search.tally().is_open(notion, self.id)
    }

    fn distributions(&self) -> Distributions {
        let facts = self.output.iter().chain(&self.expected).flat_map(Output::facts);
        self.scope.distributions(self.case, facts.chain(&self.placement.facts))
    }

    /// Runs `check`, and adds what it finds to the tally. Its properties stand for soundness.
    fn judge(&self, distribution: &Distribution) -> Result<Report, Error> {
        let mut program = self.scope.distributed(self.case, distribution);
        if let Some(output) = self.output.as_ref().filter(|_| self.is_open(Sound)) {
            program = program.confined_to(output.facts());
        }
        let report = check(self.scope, &program, self.search.cancel)?;
        let gives_only = |output: &Output| {
            let all_agree = report.outputs(Semantics::Causal).all(|(other, _)| other == output);
            if all_agree { report.consistent } else { Verdict::No }
        };
        let mut verdicts = vec![(Consistent, report.consistent), (Tolerant, report.tolerant)];
        verdicts.extend(self.output.iter().map(|one| (DistributionIndependent, gives_only(one))));
        verdicts.extend(self.expected.iter().map(|one| (Computes, gives_only(one))));
        verdicts.extend(report.properties.iter().map(|one| (Sound, one.holds)));

        let site = Site { case: self.id, distribution: distribution.clone() };
        let mut tally = self.search.tally();
        tally.checked += 1;
        for (notion, verdict) in verdicts {
            match verdict {
                Verdict::No => tally.failures.note(notion, &site),
                Verdict::Unknown if report.stopped.is_none() => tally.doubts.note(notion, &site),
                _ => {}
            }
        }
        report.stopped.map_or(Ok(report), |stop| Err(stop.into()))
    }

    /// An *ideal* distribution is one on which the nodes reach the output with no message.
    fn look_for_ideal(&self) -> Result<(), Error> {
        let Some(output) = self.output.as_ref().filter(|_| self.is_open(CoordinationFree)) else {
            return Ok(());
        };
        let mut heartbeats = Heartbeats::new(self.scope, self.case, output, self.search.cancel);
        let mut is_ideal = |one: &Distribution| Ok::<_, Error>(heartbeats.missing(one)?.is_none());
        let facts = self.placement.slots;
        // This one is ideal for most programs that have an ideal distribution.
        let replicated =
            Distribution::replicated(facts, self.scope.networks[self.case.network].nodes().len());
        if !is_ideal(&replicated)? && !self.distributions().any(facts, &mut is_ideal)? {
            let site = Site { case: self.id, distribution: replicated };
            self.search.tally().failures.note(CoordinationFree, &site);
        }
        Ok(())
    }
}
