//! One runtime on one program or on a suite of them.

use super::wire::Request;
use super::{Breakdown, Findings, Runtime, Schedules, Trial};
use crate::cancel::CancelToken;
use crate::program::Program;
use crate::query::{Error, Options, Verdict};

/// A runtime that breaks down on so many programs in a row is not started again.
const MOST_BREAKDOWNS: usize = 3;

#[derive(Clone, Debug)]
pub(crate) struct Subject {
    pub(crate) name: String,
    pub(crate) program: Program,
}

#[derive(Debug, Default)]
pub(crate) struct Session {
    /// By the name of the program.
    pub(crate) results: Vec<(String, Findings)>,
    /// The programs that were not reached.
    pub(crate) left_out: Vec<String>,
    /// What went wrong outside any program: a limit, the runtime's reaction to `end`, or that
    /// nothing was compared.
    pub(crate) ending: Option<Breakdown>,
}

impl Session {
    /// One runtime serves all the programs. It is launched anew only after it has broken down.
    pub(crate) fn run<R: Runtime>(
        subjects: &[Subject],
        schedules: &Schedules,
        mut launch: impl FnMut() -> Result<R, Error>,
        options: &Options,
        cancel: &CancelToken,
    ) -> Result<Self, Error> {
        let (mut session, mut running, mut breakdowns) = (Self::default(), None, 0);
        for Subject { name, program } in subjects {
            let trial = match Trial::new(program, schedules, options, cancel) {
                Err(Error::Stopped(stop)) if !session.results.is_empty() => {
                    session.ending = Some(Breakdown::Stopped(stop));
                    running = None;
                    break;
                }
                trial => trial?,
            };
            let mut runtime = running.take().map_or_else(&mut launch, Ok)?;
            let findings = trial.drive(&mut runtime, options);
            running = findings.breakdown().is_none_or(Breakdown::is_orderly).then_some(runtime);
            session.results.push((name.clone(), findings));
            breakdowns = if running.is_some() { 0 } else { breakdowns + 1 };
            if breakdowns == MOST_BREAKDOWNS {
                break;
            }
        }
        if let Some(mut runtime) = running {
            session.ending = runtime.close(&Request::End.line()).err();
        }
        let results = session.results.iter().map(|(_, findings)| findings);
        let tested: Vec<_> = results.filter(|findings| !findings.is_unsupported()).collect();
        let is_blind =
            |findings: &&Findings| findings.is_blind && findings.verdict() == Verdict::Yes;
        if !tested.is_empty() && tested.iter().all(is_blind) {
            session.ending.get_or_insert(Breakdown::NothingCompared);
        }
        let left_out = subjects.iter().skip(session.results.len());
        session.left_out = left_out.map(|subject| subject.name.clone()).collect();
        Ok(session)
    }

    /// With `allow_unsupported`, programs that the runtime declines do not count, unless all are.
    pub(crate) fn verdict(&self, allow_unsupported: bool) -> Verdict {
        let results = self.results.iter().map(|(_, findings)| findings);
        let counted = results.filter(|findings| !(allow_unsupported && findings.is_unsupported()));
        let verdicts: Vec<_> = counted.map(Findings::verdict).collect();
        let finished = self.left_out.is_empty() && self.ending.is_none() && !verdicts.is_empty();
        if verdicts.contains(&Verdict::No) {
            Verdict::No
        } else if finished && !verdicts.contains(&Verdict::Unknown) {
            Verdict::Yes
        } else {
            Verdict::Unknown
        }
    }
}
