//! One runtime on one program or on a suite of them.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::Serialize;

use super::dialogue::{Dialogue, Failure};
use super::execution::{Execution, Move};
use super::plan::{Plan, Source};
use super::protocol::{Request, observable};
use super::runtime::{Breakdown, Runtime};
use super::shrink::{Mismatch, Shrinker};
use crate::cancel::CancelToken;
use crate::data::Relation;
use crate::generator::Construct;
use crate::program::Program;
use crate::query::difference::Difference;
use crate::query::{Error, Options, Verdict};

/// A runtime that breaks down on so many programs in a row is not started again.
const MOST_BREAKDOWNS: usize = 3;

/// What a run on generated programs has tried.
#[derive(Debug, Default)]
pub(super) struct Campaign {
    pub(super) seed: u64,
    /// The programs that the runtime got right, and the steps that it was asked for.
    pub(super) passed: usize,
    pub(super) steps: usize,
    /// The programs that it called unsupported, though they have only what it takes alone.
    pub(super) declined: usize,
    pub(super) constructs: Vec<Construct>,
    /// The rules and the steps of the failing program, before it was shrunk.
    pub(super) found_with: Option<(usize, usize)>,
    /// A limit ended the shrinking.
    pub(super) is_cut_short: bool,
}

/// A program to test, and where its schedules come from.
#[derive(Debug)]
pub(crate) struct Subject {
    pub(crate) name: String,
    pub(crate) program: Program,
    pub(crate) source: Source,
    /// One of its steps is much work, so a reply may take longer.
    pub(crate) is_heavy: bool,
}

#[derive(Debug, Default)]
pub(super) struct Session {
    /// If the programs were generated. `results` then has only one that did not pass.
    pub(super) campaign: Option<Campaign>,
    pub(super) results: Vec<Findings>,
    /// The names of the programs that were not reached.
    pub(super) left_out: Vec<String>,
    /// What went wrong outside any program: a limit, the runtime's reaction to `end`, or that
    /// nothing was compared.
    pub(super) ending: Option<Breakdown>,
}

/// How a runtime did on one program.
#[derive(Debug)]
pub(super) struct Findings {
    pub(super) name: String,
    pub(super) plan: Plan,
    /// The schedules that it got right before the outcome was known.
    pub(super) passed: usize,
    /// The relations that head a rule and that the runtime does not report.
    pub(super) unobserved: Vec<Relation>,
    /// Those relations had all the facts of the seeded schedules, and no message was sent.
    is_blind: bool,
    pub(super) outcome: Outcome,
    /// The file that has the failing schedule.
    pub(super) saved: Option<PathBuf>,
}

#[derive(Debug)]
pub(super) enum Outcome {
    Agrees,
    Differs(Mismatch),
    /// The run ends with the step that had no proper reply. It is empty if `init` had none.
    Broke(Breakdown, Execution),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub(super) enum Status {
    Passed,
    Failed,
    Unsupported,
    /// The runtime broke down, or a limit was reached.
    Unknown,
    #[default]
    NotRun,
}

impl Session {
    /// One runtime serves all the programs. It is launched anew only
    /// after it has broken down.
    pub(super) fn run(
        programs: &[Subject],
        launch: &dyn Fn() -> Result<Runtime, Error>,
        options: &Options,
        cancel: &CancelToken,
    ) -> Result<Self, Error> {
        let (mut session, mut running, mut breakdowns) = (Self::default(), None, 0);
        for Subject { name, program, source, is_heavy } in programs {
            let plan = match Plan::new(program, source, options, cancel) {
                Err(Error::Stopped(stop)) if !session.results.is_empty() => {
                    (session.ending, running) = (Some(Breakdown::Stopped(stop)), None);
                    break;
                }
                plan => plan?,
            };
            let mut runtime = running.take().map_or_else(launch, Ok)?;
            runtime.is_heavy = *is_heavy;
            let is_seeded = matches!(source, Source::Seeded { .. });
            let findings = Findings::new(name, plan, is_seeded, &mut runtime, options, cancel);
            running = findings.breakdown().is_none_or(Breakdown::is_orderly).then_some(runtime);
            session.results.push(findings);
            breakdowns = if running.is_some() { 0 } else { breakdowns + 1 };
            if breakdowns == MOST_BREAKDOWNS {
                break;
            }
        }
        if let Some(mut runtime) = running {
            session.ending = runtime.close(&Request::End.line()).err();
        }
        let mut tested = session.results.iter().filter(|one| one.status() != Status::Unsupported);
        if tested.clone().count() > 0
            && tested.all(|one| one.is_blind && one.status() == Status::Passed)
        {
            session.ending.get_or_insert(Breakdown::NothingCompared);
        }
        let left_out = programs.iter().skip(session.results.len());
        session.left_out = left_out.map(|it| it.name.clone()).collect();
        Ok(session)
    }

    /// With `allow_unsupported`, programs that the runtime declines do not count, unless all are.
    pub(super) fn verdict(&self, allow_unsupported: bool) -> Verdict {
        let has = |status| self.results.iter().any(|findings| findings.status() == status);
        let is_finished = self.left_out.is_empty() && self.ending.is_none();
        let is_open = has(Status::Unknown) || has(Status::Unsupported) && !allow_unsupported;
        if has(Status::Failed) {
            Verdict::No
        } else if is_finished
            && !is_open
            && (has(Status::Passed)
                || self
                    .campaign
                    .as_ref()
                    .is_some_and(|it| it.passed > 0 && self.results.is_empty()))
        {
            Verdict::Yes
        } else {
            Verdict::Unknown
        }
    }
}

impl Outcome {
    /// A wrong step is explained, and first its schedule `shrinks`. `passed` is one that passed.
    pub(super) fn of(
        Failure { execution, cause }: Failure,
        dialogue: &mut Dialogue<'_>,
        shrinks: bool,
        passed: Option<&Vec<Move>>,
    ) -> Self {
        match cause {
            Err(breakdown) => Self::Broke(breakdown, execution),
            Ok(differences) => Self::Differs(
                Shrinker { dialogue, best: execution, differences }.study(shrinks, passed),
            ),
        }
    }
}

impl Findings {
    /// Takes `runtime` through the schedules, up to the first that it does not get right.
    fn new(
        name: &str,
        plan: Plan,
        is_seeded: bool,
        runtime: &mut Runtime,
        options: &Options,
        cancel: &CancelToken,
    ) -> Self {
        let dialogue = &mut Dialogue::new(&plan.interpreter, cancel, runtime);
        let total = plan.schedules.len();
        let failure = plan.schedules.iter().enumerate().find_map(|(index, schedule)| {
            options.progress.report(&format!("schedule {} of {total}", index + 1));
            Some((index, dialogue.play(schedule)?))
        });
        let (passed, outcome) = match failure {
            None => (total, Outcome::Agrees),
            Some((passed, failure)) => {
                options.progress.report("shrinking");
                (
                    passed,
                    Outcome::of(failure, dialogue, is_seeded, plan.schedules[..passed].first()),
                )
            }
        };
        let (observed, is_blind) = (dialogue.observed.clone(), is_seeded && dialogue.is_blind());
        Self { passed, is_blind, ..Self::of(name, plan, &observed, outcome) }
    }

    /// For a failure at the first schedule.
    pub(super) fn of(
        name: &str,
        plan: Plan,
        observed: &BTreeSet<Relation>,
        outcome: Outcome,
    ) -> Self {
        let unobserved =
            observable(plan.program()).filter(|relation| !observed.contains(relation)).collect();
        Self {
            name: name.to_owned(),
            plan,
            passed: 0,
            unobserved,
            is_blind: false,
            outcome,
            saved: None,
        }
    }

    /// What the runtime got wrong at the last step of [`Self::failing_run`].
    pub(super) fn differences(&self) -> Vec<Difference> {
        match &self.outcome {
            Outcome::Differs(mismatch) => {
                mismatch.differences.iter().map(|(it, _)| it.clone()).collect()
            }
            Outcome::Agrees | Outcome::Broke(..) => Vec::new(),
        }
    }

    pub(super) fn status(&self) -> Status {
        match self.outcome {
            Outcome::Agrees if self.plan.cut_by.is_none() => Status::Passed,
            Outcome::Differs(_) => Status::Failed,
            Outcome::Broke(Breakdown::Unsupported(_), _) => Status::Unsupported,
            _ => Status::Unknown,
        }
    }

    /// What has ended the conversation, if anything.
    fn breakdown(&self) -> Option<&Breakdown> {
        match &self.outcome {
            Outcome::Agrees => None,
            Outcome::Differs(mismatch) => mismatch.breakdown.as_ref(),
            Outcome::Broke(breakdown, _) => Some(breakdown),
        }
    }

    /// The run that is worth replaying.
    pub(super) fn failing_run(&self) -> Option<&Execution> {
        match &self.outcome {
            Outcome::Differs(mismatch) => Some(&mismatch.execution),
            Outcome::Broke(Breakdown::Stopped(_), _) => None,
            Outcome::Broke(_, execution) => Some(execution).filter(|run| !run.order.is_empty()),
            Outcome::Agrees => None,
        }
    }
}
