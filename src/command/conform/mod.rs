//! Does another runtime take the steps that the interpreter takes?
//!
//! We own the network, so a schedule and its right answers are fixed before the runtime is asked.

pub(crate) mod args;
mod child;
mod coverage;
mod dialogue;
mod execution;
mod network;
mod plan;
mod replay;
pub(crate) mod report;
mod rules;
pub(crate) mod schedules;
mod session;
mod shrink;
pub(crate) mod suite;
pub(crate) mod wire;

pub(crate) use self::coverage::{Coverage, RuleCoverage};
pub(crate) use self::dialogue::{Breakdown, Runtime};
pub(crate) use self::execution::{Delivery, Execution};
pub(crate) use self::plan::Scope;
pub(crate) use self::session::{Session, Subject};

use self::dialogue::{Dialogue, Slip};
use self::execution::Move;
use self::plan::Plan;
use self::shrink::{Failing, Shrinker};
use crate::cancel::CancelToken;
use crate::data::Relation;
use crate::model::interpreter::Interpreter;
use crate::program::Program;
use crate::query::difference::{self, Cause, Difference};
use crate::query::{Error, Options, Verdict};

/// Where the schedules come from.
#[derive(Clone, Debug)]
pub(crate) enum Schedules {
    Seeded(Scope),
    /// The steps of a vector. A failure among them is not shrunk.
    Saved(Vec<wire::Step>),
}

/// A program and the schedules to take a runtime through.
#[derive(Debug)]
pub(crate) struct Trial {
    interpreter: Interpreter,
    pub(crate) plan: Plan,
    pub(crate) max_int: u32,
    shrinks: bool,
}

/// How a runtime did on one program.
#[derive(Debug)]
pub(crate) struct Findings {
    pub(crate) trial: Trial,
    /// The schedules that it got right before the outcome was known.
    pub(crate) passed: usize,
    /// The relations that head a rule and that the runtime does not report.
    pub(crate) unobserved: Vec<Relation>,
    /// Those relations had all the facts of the seeded schedules, and no message was sent.
    is_blind: bool,
    pub(crate) outcome: Outcome,
}

#[derive(Debug)]
pub(crate) enum Outcome {
    Agrees,
    Differs(Mismatch),
    /// The run ends with the step that had no proper reply. It is empty if `init` had none.
    Broke(Breakdown, Execution),
}

#[derive(Debug)]
pub(crate) struct Mismatch {
    /// It ends with the wrong step.
    pub(crate) execution: Execution,
    pub(crate) differences: Vec<(Difference, Cause)>,
    /// The length of the schedule before it was shrunk.
    pub(crate) found_at: usize,
    /// Every schedule with fewer steps was seen to pass.
    pub(crate) is_shortest: bool,
    /// The runtime gave two answers to one dialogue.
    pub(crate) is_erratic: bool,
    /// What cut the shrinking short.
    pub(crate) breakdown: Option<Breakdown>,
}

impl Trial {
    pub(crate) fn new(
        program: &Program,
        schedules: &Schedules,
        options: &Options,
        cancel: &CancelToken,
    ) -> Result<Self, Error> {
        if program.rules().is_empty() {
            return Err(Error::Option(
                "the program has no rules, so there is nothing to test".into(),
            ));
        }
        let steps = match schedules {
            Schedules::Seeded(scope) => scope.steps,
            Schedules::Saved(steps) => steps.len().max(options.horizon),
        };
        let max_int = options.max_int.unwrap_or_else(|| program.default_max_int(steps));
        let interpreter = Interpreter::new(program, max_int);
        options.progress.report("choosing schedules");
        let plan = match schedules {
            Schedules::Seeded(scope) => Plan::new(&interpreter, *scope, cancel)?,
            Schedules::Saved(steps) => Plan::replay(&interpreter, steps, cancel)?,
        };
        Ok(Self { interpreter, plan, max_int, shrinks: matches!(schedules, Schedules::Seeded(_)) })
    }

    pub(crate) fn program(&self) -> &Program {
        self.interpreter.program()
    }

    /// The right run for each schedule.
    pub(crate) fn executions(&self) -> impl Iterator<Item = Execution> {
        self.plan.schedules.iter().map(|schedule| Execution::along(&self.interpreter, schedule))
    }

    /// Takes `runtime` through the schedules, up to the first that it does not get right.
    fn drive(self, runtime: &mut dyn Runtime, options: &Options) -> Findings {
        let mut dialogue = Dialogue::new(self.program(), runtime);
        let total = self.plan.schedules.len();
        let slip = self.executions().enumerate().find_map(|(index, execution)| {
            options.progress.report(&format!("schedule {} of {total}", index + 1));
            dialogue.play(&execution).err().map(|slip| (index, slip))
        });
        let passed = slip.as_ref().map_or(total, |(index, _)| *index);
        let start = |length: usize| &self.plan.schedules[passed][..length];
        let outcome = match slip {
            None => Outcome::Agrees,
            Some((_, Slip::Broke(length, breakdown))) => {
                Outcome::Broke(breakdown, Execution::along(&self.interpreter, start(length)))
            }
            Some((_, Slip::Differs(length, differences))) => {
                options.progress.report("shrinking");
                let failing = Failing { schedule: start(length).to_vec(), differences };
                let known_good = self.plan.schedules[..passed].first();
                Outcome::Differs(self.study(&mut dialogue, failing, known_good))
            }
        };
        let derived = self.program().relations().iter().filter(|(_, signature)| signature.derived);
        let derived = derived.map(|(&relation, _)| relation);
        let unobserved = derived.filter(|relation| !dialogue.observed.contains(relation)).collect();
        let is_blind = self.shrinks && dialogue.is_blind();
        Findings { trial: self, passed, unobserved, is_blind, outcome }
    }

    fn study(
        &self,
        dialogue: &mut Dialogue<'_>,
        failing: Failing,
        known_good: Option<&Vec<Move>>,
    ) -> Mismatch {
        let (interpreter, found_at) = (&self.interpreter, failing.schedule.len());
        let mut shrinker = Shrinker { interpreter, dialogue, best: failing };
        let mut is_erratic = false;
        let mut shrink = || {
            // Shrinking means nothing unless a schedule fares the same each time.
            let again = known_good.map(|good| (good, false));
            for (schedule, failed) in again.into_iter().chain([(&shrinker.best.schedule, true)]) {
                match shrinker.dialogue.play(&Execution::along(interpreter, schedule)) {
                    Err(Slip::Broke(_, breakdown)) => return Err(breakdown),
                    result => is_erratic |= result.is_err() != failed,
                }
            }
            if is_erratic { Ok(false) } else { shrinker.run() }
        };
        let shrunk = if self.shrinks { shrink() } else { Ok(false) };
        let execution = Execution::along(interpreter, &shrinker.best.schedule);
        let last = *execution.order.last().expect("a failing schedule has a step");
        Mismatch {
            differences: difference::explain(
                interpreter,
                &execution.trace,
                last,
                shrinker.best.differences,
            ),
            execution,
            found_at,
            is_shortest: shrunk == Ok(true),
            is_erratic,
            breakdown: shrunk.err(),
        }
    }
}

impl Findings {
    pub(crate) fn verdict(&self) -> Verdict {
        match self.outcome {
            Outcome::Agrees if self.trial.plan.cut_by.is_none() => Verdict::Yes,
            Outcome::Differs(_) => Verdict::No,
            _ => Verdict::Unknown,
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

    pub(crate) fn is_unsupported(&self) -> bool {
        matches!(self.outcome, Outcome::Broke(Breakdown::Unsupported(_), _))
    }

    /// The run that is worth replaying.
    pub(crate) fn failing_run(&self) -> Option<&Execution> {
        match &self.outcome {
            Outcome::Differs(mismatch) => Some(&mismatch.execution),
            Outcome::Broke(Breakdown::Stopped(_), _) => None,
            Outcome::Broke(_, execution) => Some(execution).filter(|run| !run.order.is_empty()),
            Outcome::Agrees => None,
        }
    }
}
