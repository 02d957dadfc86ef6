//! Molly's question: can a few lost messages and crashes break `post`?
//!
//! Time is global and delivery takes one tick, so a set of faults decides the whole run. The goals
//! are the tuples of `post` at the end of the run with no fault. A counterexample is a set after
//! which some goal is in `pre` and not in `post`. That there is none is a pass only if the run with
//! no fault meets `pre`, and the claim is put to the test in some run.

pub(crate) mod args;
mod fault;
pub(crate) mod report;
mod run;
mod search;
#[cfg(test)]
mod tests;
mod trail;
mod unroll;

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

pub(crate) use self::fault::{Bounds, Fault};
pub(crate) use self::run::Run;
use self::search::{Aim, Search};
pub(crate) use self::trail::{Difference, trail};
use crate::cancel::{CancelToken, Stop, supervise};
use crate::data::{Relation, Tuple};
use crate::limits::HORIZON;
use crate::model::interpreter::{EvalError, EvalErrorKind};
use crate::program::Lockstep;
use crate::query::{Error, Options, Verdict};
use crate::syntax::Span;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Request {
    pub(crate) bounds: Bounds,
    /// List every counterexample of which no part is one.
    pub(crate) all: bool,
    /// Raise the bounds until there is a counterexample, or a limit is reached.
    pub(crate) sweep: bool,
    /// The end of time was left to its default, so it may not hide a time that the program names.
    pub(crate) default_eot: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Findings {
    pub(crate) lockstep: Lockstep,
    pub(crate) request: Request,
    /// What `outcome` speaks of. In a sweep, the last bounds that gave an answer.
    pub(crate) bounds: Bounds,
    pub(crate) outcome: Outcome,
    /// The run with no fault, if it was finished.
    pub(crate) baseline: Option<Run>,
    /// In a sweep, the last bounds that have no counterexample.
    pub(crate) cleared: Option<Bounds>,
    pub(crate) stopped: Option<Stop>,
}

#[derive(Clone, Debug)]
pub(crate) enum Outcome {
    /// No set of faults within the bounds is a counterexample.
    Tolerated,
    Broken(Box<Counterexamples>),
    /// There is no goal, so no run could fail.
    Vacuous,
    /// No run ends with a goal in `pre`, so none could fail.
    NeverOwed,
    /// There is no counterexample, but the run with no fault ends with a tuple in `pre` that `post`
    /// lacks. That is no goal, so no run could fail on it.
    Unmet,
    /// There is no counterexample, but the program names a time past the default end of time.
    CutShort,
    /// In some run the rule derives an integer past `max_int`.
    PastMaxInt {
        rule: Span,
        max_int: u32,
    },
    Unfinished,
}

/// Each has been replayed.
#[derive(Clone, Debug)]
pub(crate) struct Counterexamples {
    pub(crate) first: Run,
    /// The goals that `first` breaks.
    pub(crate) broken: BTreeSet<Tuple>,
    /// The minimal sets so far, none larger than the next. If there are any, `first` has one.
    pub(crate) minimal: Vec<Vec<Fault>>,
}

impl Findings {
    /// What is in `pre` and not in `post` at the end of the run with no fault.
    pub(crate) fn unmet(&self) -> BTreeSet<Tuple> {
        self.baseline.as_ref().map(Run::unmet).unwrap_or_default()
    }

    /// Whether the program withstands the faults. A sweep that a limit ends has not settled that.
    pub(crate) fn verdict(&self) -> Verdict {
        match self.outcome {
            Outcome::Tolerated if self.request.sweep && self.stopped.is_some() => Verdict::Unknown,
            Outcome::Tolerated => Verdict::Yes,
            Outcome::Broken(_) => Verdict::No,
            Outcome::Vacuous | Outcome::NeverOwed | Outcome::Unmet => Verdict::Unknown,
            Outcome::CutShort | Outcome::PastMaxInt { .. } | Outcome::Unfinished => {
                Verdict::Unknown
            }
        }
    }
}

/// Searches all sets of faults. Of `options` it reads the limits, `max_int` and `progress`.
pub(crate) fn faults(
    lockstep: &Lockstep,
    request: Request,
    options: &Options,
) -> Result<Findings, Error> {
    let known = Arc::new(Mutex::new(Findings {
        lockstep: lockstep.clone(),
        request,
        bounds: request.bounds,
        outcome: Outcome::Unfinished,
        baseline: None,
        cleared: None,
        stopped: None,
    }));
    let ended = supervise(&options.limits, {
        let (lockstep, options, known) = (lockstep.clone(), options.clone(), known.clone());
        move |cancel| Inquiry { lockstep, request, options, cancel, known }.sweep()
    });
    let stopped = match ended {
        Ok(Ok(())) => None,
        Err(stop) | Ok(Err(Error::Stopped(stop))) => Some(stop),
        Ok(Err(error)) => return Err(error),
    };
    let mut known = known.lock().unwrap_or_else(PoisonError::into_inner).clone();
    if let Outcome::Broken(found) = &mut known.outcome {
        found.minimal.sort_by(|one, other| (one.len(), one).cmp(&(other.len(), other)));
    }
    Ok(Findings { stopped, ..known })
}

struct Inquiry {
    lockstep: Lockstep,
    request: Request,
    options: Options,
    cancel: CancelToken,
    /// What to report if the work is cut short now.
    known: Arc<Mutex<Findings>>,
}

impl Inquiry {
    fn update<T>(&self, change: impl FnOnce(&mut Findings) -> T) -> T {
        change(&mut self.known.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn sweep(&self) -> Result<(), Error> {
        let mut bounds = self.request.bounds;
        loop {
            self.options.progress.report(&format!("EOT {}, EFF {}", bounds.eot, bounds.eff));
            self.decide(bounds)?;
            let more_loss = self.update(|known| match known.outcome {
                _ if !self.request.sweep || bounds.eot >= HORIZON.max => None,
                Outcome::Tolerated => {
                    known.cleared = Some(bounds);
                    Some(1)
                }
                // The protocol needs more time before it has anything to lose.
                Outcome::Vacuous | Outcome::Unmet | Outcome::CutShort => Some(0),
                // `pre` may need more time, or more losses.
                Outcome::NeverOwed => Some(1),
                _ => None,
            });
            let Some(more_loss) = more_loss else { return Ok(()) };
            bounds = Bounds { eot: bounds.eot + 1, eff: bounds.eff + more_loss, ..bounds };
        }
    }

    fn decide(&self, bounds: Bounds) -> Result<(), Error> {
        let Self { lockstep, cancel, .. } = self;
        let ticks = bounds.eot.saturating_mul(lockstep.nodes.len());
        let max_int = self.options.max_int.unwrap_or(lockstep.program.default_max_int(ticks));
        let run = |faults: &[Fault]| Run::new(lockstep, faults, bounds.eot, max_int, cancel);
        let baseline = run(&[])?;
        let conclude = |outcome| {
            let baseline = Some(baseline.clone());
            self.update(|known| {
                (known.bounds, known.outcome, known.baseline) = (bounds, outcome, baseline)
            });
        };
        let goals = baseline.finally(Relation::post());
        if let Some(eval_error) = &baseline.eval_error {
            return self.judge_eval_error(eval_error, max_int).map(conclude);
        } else if goals.is_empty() {
            conclude(Outcome::Vacuous);
            return Ok(());
        }

        let runs = unroll::unroll(lockstep, bounds, &goals, max_int, cancel)?;
        let asks_owed = baseline.finally(Relation::pre()).is_empty();
        let mut search = Search::new(&runs, bounds.crashes, asks_owed, cancel)?;
        drop(runs);
        let Some(found) = search.any(Aim::Violation)? else {
            let Some(faults) = search.any(Aim::EvalError)? else {
                conclude(if !baseline.unmet().is_empty() {
                    Outcome::Unmet
                } else if asks_owed && !is_put_to_the_test(&mut search)? {
                    Outcome::NeverOwed
                } else if self.request.default_eot && lockstep.latest > bounds.eot {
                    Outcome::CutShort
                } else {
                    Outcome::Tolerated
                });
                return Ok(());
            };
            let eval_error = run(&faults)?.eval_error.ok_or_else(|| disagreement(&faults))?;
            return self.judge_eval_error(&eval_error, max_int).map(conclude);
        };
        let replay = |faults: &[Fault]| {
            let first = run(faults)?;
            let broken = &first.unmet() & &goals;
            match broken.is_empty() {
                true => Err(disagreement(faults)),
                false => Ok(Box::new(Counterexamples { first, broken, minimal: Vec::new() })),
            }
        };
        conclude(Outcome::Broken(replay(&found)?));
        self.minimise(search, found, replay)
    }

    fn minimise(
        &self,
        mut search: Search,
        found: Vec<Fault>,
        replay: impl Fn(&[Fault]) -> Result<Box<Counterexamples>, Error>,
    ) -> Result<(), Error> {
        let mut next = Some(found);
        while let Some(found) = next {
            let smallest = search.shrink(found)?;
            let replayed = replay(&smallest)?;
            search.exclude(&smallest);
            self.update(|known| {
                if let Outcome::Broken(found) = &mut known.outcome {
                    if found.minimal.is_empty() {
                        *found = replayed;
                    }
                    found.minimal.push(smallest);
                }
            });
            next = if self.request.all { search.any(Aim::Violation)? } else { None };
        }
        Ok(())
    }

    fn judge_eval_error(&self, eval_error: &EvalError, max_int: u32) -> Result<Outcome, Error> {
        match eval_error.kind {
            EvalErrorKind::PastMaxInt => Ok(Outcome::PastMaxInt { rule: eval_error.span, max_int }),
            _ => Err(Error::arithmetic(&self.lockstep.program, eval_error)),
        }
    }
}

/// Whether some run owes a goal, or else some run owes another tuple and every run meets `pre`.
fn is_put_to_the_test(search: &mut Search) -> Result<bool, Error> {
    Ok(search.any(Aim::GoalOwed)?.is_some()
        || (search.any(Aim::Owed)?.is_some() && search.any(Aim::Unmet)?.is_none()))
}

fn disagreement(faults: &[Fault]) -> Error {
    Error::Internal(format!("the interpreter does not confirm the solver's run under {faults:?}"))
}
