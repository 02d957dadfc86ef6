//! Has `check` show a failure again, with its traces. One that it does not show is our fault.

use super::{Doubt, Judgement, Witness};
use crate::cancel::CancelToken;
use crate::command::calm::notion::Notion::{self, *};
use crate::command::calm::scope::distribution::Distribution;
use crate::command::calm::scope::{Case, Scope, Site};
use crate::command::calm::search::heartbeat::Heartbeats;
use crate::command::calm::search::tally::Outputs;
use crate::command::calm::search::{check, confluence};
use crate::model::trace::{Output, Trace};
use crate::program::Program;
use crate::query::check::Witnessed;
use crate::query::{Error, Report, Verdict};

pub(super) struct Witnesses<'a> {
    pub(super) scope: &'a Scope,
    pub(super) outputs: &'a Outputs,
    pub(super) cancel: &'a CancelToken,
}

impl Witnesses<'_> {
    pub(super) fn failure(&self, notion: Notion, site: &Site) -> Result<Judgement, Error> {
        let case = self.scope.cases[site.case];
        let program = self.scope.distributed(case, &site.distribution);
        match notion {
            DistributionIndependent => {
                let output = self.outputs.get(site.case);
                let other = self.lasso(&program, |other| *other != output)?;
                Ok(refuted(vec![self.central(case, output)?, other]))
            }
            Confluent => self.diffluent(program),
            Sound => self.unsound(program, self.outputs.get(site.case)),
            CoordinationFree => {
                let output = self.outputs.get(site.case);
                let mut heartbeats = Heartbeats::new(self.scope, case, &output, self.cancel);
                let fact = heartbeats.missing(&site.distribution).ok().flatten().cloned();
                Ok(Judgement { fact, ..refuted(vec![self.giving(&program, output.clone())?]) })
            }
            Computes => {
                let expected = self.scope.expected(case.instance)?;
                let wrong = self.lasso(&program, |output| Some(output) != expected.as_ref())?;
                Ok(Judgement { expected, ..refuted(vec![wrong]) })
            }
            _ => {
                let pair = self.find(&program, |report| report.counterexample)?;
                let pair = pair.map_or(vec![None], |pair| pair.map(Some).into());
                Ok(refuted(pair.into_iter().map(|found| witness(&program, found)).collect()))
            }
        }
    }

    pub(super) fn doubt(&self, notion: Notion, site: &Site) -> Result<Judgement, Error> {
        let program = self.scope.distributed(self.scope.cases[site.case], &site.distribution);
        let asked = match notion {
            Confluent => {
                return Ok(Judgement {
                    doubt: Some(Doubt { program, notes: Vec::new() }),
                    ..Verdict::Unknown.into()
                });
            }
            Sound => program.confined_to(self.outputs.facts_of(site.case)),
            _ => program.clone(),
        };
        let notes = self.find(&asked, |report| Some(report.notes))?.unwrap_or_default();
        Ok(Judgement { doubt: Some(Doubt { program, notes }), ..Verdict::Unknown.into() })
    }

    /// Two cases that disagree, each with its output.
    pub(super) fn contrast(&self, pair: [(Case, Output); 2]) -> Result<Judgement, Error> {
        let witnesses = pair.into_iter().map(|(case, output)| self.central(case, output));
        Ok(refuted(witnesses.collect::<Result<_, _>>()?))
    }

    fn diffluent(&self, program: Program) -> Result<Judgement, Error> {
        let found = match confluence::judge(self.scope, &program, self.cancel) {
            Err(Error::Stopped(_)) => return Ok(Verdict::Unknown.into()),
            other => other?,
        };
        let witness = |run: &Trace| {
            let ends = run.node_traces.iter().flat_map(|own| {
                own.steps
                    .last()
                    .into_iter()
                    .flat_map(|step| &step.facts)
                    .map(|fact| (Some(own.node), fact.clone()))
            });
            let output =
                Output::new(ends.filter(|(_, fact)| program.signature(fact.relation).output));
            Witness { program: program.clone(), output: Some(output), trace: Some(run.clone()) }
        };
        let (witnesses, fact) =
            (found.runs().map(witness).collect(), found.holding().map(|it| it.fact.clone()));
        Ok(Judgement {
            witnesses,
            fact,
            node: found.holding().map(|it| program.nodes()[it.node].value()),
            ..found.verdict().into()
        })
    }

    fn unsound(&self, program: Program, output: Output) -> Result<Judgement, Error> {
        let prefix = |report: Report| report.properties.into_iter().find_map(|one| one.witness);
        let trace = self.find(&program.confined_to(output.facts()), prefix)?;
        let held = trace.iter().flat_map(|trace| trace.steps()).flat_map(|(_, step)| &step.facts);
        let held = held.filter(|fact| program.signature(fact.relation).output);
        let fact = held.filter(|fact| output.facts().all(|other| other != *fact)).min().cloned();
        Ok(Judgement { fact, ..refuted(vec![Witness { program, output: Some(output), trace }]) })
    }

    fn central(&self, case: Case, output: Output) -> Result<Witness, Error> {
        let central = Distribution::central(self.scope.slots_in(case));
        self.giving(&self.scope.distributed(case, &central), output)
    }

    fn giving(&self, program: &Program, output: Output) -> Result<Witness, Error> {
        let found = self.lasso(program, |other| *other == output)?;
        Ok(Witness { output: Some(output), ..found })
    }

    fn lasso(&self, program: &Program, fits: impl Fn(&Output) -> bool) -> Result<Witness, Error> {
        let fitting =
            |report: Report| report.causal.listed.into_iter().find(|one| fits(&one.output));
        Ok(witness(program, self.find(program, fitting)?))
    }

    /// What `pick` takes from the report, unless a limit is reached first.
    fn find<T>(
        &self,
        program: &Program,
        pick: impl FnOnce(Report) -> Option<T>,
    ) -> Result<Option<T>, Error> {
        let (stopped, found) = match check(self.scope, program, self.cancel) {
            Ok(report) => (report.stopped.is_some(), pick(report)),
            Err(Error::Stopped(_)) => (true, None),
            Err(error) => return Err(error),
        };
        if found.is_none() && !stopped {
            let input = program.input_blocks();
            return Err(Error::Internal(format!("`check` does not confirm a witness on\n{input}")));
        }
        Ok(found)
    }
}

fn refuted(witnesses: Vec<Witness>) -> Judgement {
    Judgement { witnesses, ..Verdict::No.into() }
}

fn witness(program: &Program, found: Option<Witnessed>) -> Witness {
    let (output, trace) = found.map(|found| (found.output, found.witness)).unzip();
    Witness { program: program.clone(), output, trace }
}
