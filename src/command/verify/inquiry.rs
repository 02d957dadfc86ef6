//! Judges a log: on the interpreter as far as that goes, and only then with the solver.

use super::reconstruction::{Halt, Reconstruction};
use super::solving::{Effort, Rest};
use super::witness::Objection;
use super::{Doubt, Fault, Finding, Flaw, Rejection};
use crate::cancel::CancelToken;
use crate::data::NodeId;
use crate::log::Log;
use crate::model::interpreter::{EvalError, EvalErrorKind, Interpreter};
use crate::model::trace::{Semantics, StepId, Trace};
use crate::program::RuleKind;
use crate::query::check::Note;
use crate::query::{Error, Options};

#[derive(Clone, Copy)]
pub(super) struct Inquiry<'a> {
    pub(super) log: &'a Log,
    pub(super) interpreter: &'a Interpreter,
    pub(super) semantics: Semantics,
    pub(super) horizon: usize,
    pub(super) options: &'a Options,
    pub(super) cancel: &'a CancelToken,
    /// Whether the runs that are searched may go on after a node's last line.
    pub(super) overruns: bool,
}

/// One step makes finitely many values unless a deductive rule grows, and then needs no bound.
pub(super) fn interpreter(log: &Log, max_int: Option<u32>, horizon: usize) -> Interpreter {
    let (program, mut rules) = (&log.program, log.program.rules().iter());
    let usual = match rules.any(|one| one.kind == RuleKind::Deductive && !one.growing.is_empty()) {
        true => program.max_int_beyond(log.entries().flat_map(|(_, one)| one.named()), horizon),
        false => u32::MAX,
    };
    Interpreter::new(program, max_int.unwrap_or(usual))
}

impl<'a> Inquiry<'a> {
    /// `keep` is shown each rejection as soon as it is certain.
    pub(super) fn judge(self, keep: &dyn Fn(&Rejection)) -> Result<Finding, Error> {
        self.options.progress.report("following the log");
        let run = self.follow()?;
        if let Some(rejection) = run.first_slip(true) {
            return Ok(rejection.into());
        }
        if let Some(eval_error) = self.certain_eval_error(&run) {
            return self.eval_error(eval_error, Semantics::Causal);
        }
        if let Some(slip) = run.first_slip(false) {
            keep(&slip);
            return Ok(self.earlier_fault(&run, slip.at)?.unwrap_or(slip).into());
        }
        let broken_loop = match run.lasso() {
            Some(Ok(lasso)) => return Ok(Finding::Accepted(lasso)),
            Some(Err(violation)) => Some(self.broken_loop(violation, run.trace.clone())),
            None => None,
        };
        broken_loop.iter().for_each(keep);
        let finding = match (self.decide(run, Effort::Full)?, broken_loop) {
            (rejected @ Finding::Rejected(_), _) => rejected,
            (_, Some(broken_loop)) => broken_loop.into(),
            (Finding::Accepted(window), None) => match self.without_overruns(window)? {
                Finding::Accepted(window) => self.close_loops(window),
                doubt => doubt,
            },
            (doubt, None) => doubt,
        };
        match finding {
            Finding::Rejected(mut rejection) if self.semantics == Semantics::Causal => {
                keep(&rejection);
                self.try_sz(&mut rejection)?;
                Ok(Finding::Rejected(rejection))
            }
            finding => Ok(finding),
        }
    }

    /// A window that ends with the last line of each node that has one, unless the log is partial.
    /// `window` fits the log, but the search that found it was free to add steps.
    fn without_overruns(self, window: Trace) -> Result<Finding, Error> {
        let overruns = self.log.overruns(&window);
        if self.log.partial || overruns.is_empty() {
            return Ok(Finding::Accepted(window));
        }
        let strict = Self { overruns: false, ..self };
        Ok(match strict.decide(strict.follow()?, Effort::Full)? {
            Finding::Accepted(other) if self.log.overruns(&other).is_empty() => {
                Finding::Accepted(other)
            }
            _ => Finding::Unknown(Doubt::FurtherSteps(overruns)),
        })
    }

    /// How many steps of the node are searched.
    pub(super) fn most_steps(self, node: NodeId) -> usize {
        let has_ended =
            self.log.complete || !self.overruns && self.log.logged_length(node).is_some();
        if has_ended { self.log.length(node) } else { self.horizon }
    }

    fn follow(self) -> Result<Reconstruction<'a>, Error> {
        let mut run = Reconstruction::new(self.interpreter, self.log, self.semantics);
        run.follow(self.cancel)?;
        Ok(run)
    }

    /// For a log whose steps agree with the rules as far as they are worked out.
    fn decide(self, run: Reconstruction<'a>, effort: Effort) -> Result<Finding, Error> {
        if run.unserved() == 0 {
            return self.accept(run);
        }
        if self.semantics == Semantics::Causal {
            let deadlock = run.deadlock().map(|rejection| Ok(rejection.into()));
            return deadlock.unwrap_or_else(|| Rest::new(self, &run).decide(effort));
        }
        if run.is_whole() {
            let mut paired = run.clone();
            match run.post.clone().serve_anyhow(self.log, &mut paired.trace) {
                Some((at, fact)) if self.log.complete => return Ok(run.shortfall(at, fact).into()),
                Some(_) => {}
                None => {
                    if let Ok(window) = paired.into_window() {
                        return Ok(Finding::Accepted(window));
                    }
                }
            }
        }
        // Another pairing, or a receipt that brings nothing new, may be what supports a fact.
        let from_scratch = Reconstruction::new(self.interpreter, self.log, self.semantics);
        Rest::new(self, &from_scratch).decide(effort)
    }

    pub(super) fn accept(self, run: Reconstruction<'_>) -> Result<Finding, Error> {
        self.options.progress.report("replaying the witness");
        match run.into_window() {
            Ok(window) => Ok(Finding::Accepted(window)),
            Err(Objection::EvalError(eval_error)) => self.eval_error(&eval_error, self.semantics),
            Err(Objection::Unfit(cause)) => {
                Err(Error::Internal(format!("a witness fails its replay: {cause}")))
            }
        }
    }

    /// The mishap of a step that every causal run which fits the log would take.
    fn certain_eval_error<'r>(self, run: &'r Reconstruction<'_>) -> Option<&'r EvalError> {
        run.halts.iter_enumerated().find_map(|(node, halt)| match halt {
            Some((time, Halt::EvalError(eval_error))) => {
                run.is_ready(StepId { node, time: *time }).then_some(eval_error)
            }
            _ => None,
        })
    }

    fn eval_error(self, eval_error: &EvalError, semantics: Semantics) -> Result<Finding, Error> {
        let note = match (eval_error.kind, semantics) {
            (EvalErrorKind::PastMaxInt, _) => {
                let max_int = self.interpreter.max_int();
                Note::PastMaxInt { semantics, rule: eval_error.span, max_int }
            }
            (_, Semantics::Causal) => return Err(Error::arithmetic(&self.log.program, eval_error)),
            _ => Note::SzArithmetic { at: eval_error.span, cause: eval_error.detail.clone() },
        };
        Ok(Finding::Unknown(Doubt::Note(note)))
    }

    /// A receipt that cannot be served, no later than a step that is known to be wrong.
    fn earlier_fault(
        self,
        run: &Reconstruction<'_>,
        at: StepId,
    ) -> Result<Option<Rejection>, Error> {
        if self.semantics != Semantics::Causal {
            return Ok(None);
        }
        let found = match run.deadlock() {
            Some(rejection) => Some(rejection),
            None => {
                let log = &self.log.ending_at(&run.mismatches().collect::<Vec<_>>());
                let inquiry = Inquiry { log, ..self };
                Rest::new(inquiry, &inquiry.follow()?).refute_early()?
            }
        };
        Ok(found.filter(|earlier| earlier.at <= at))
    }

    /// Looks briefly for an SZ window, which also knows the step that sends a message into the past.
    fn try_sz(self, rejection: &mut Rejection) -> Result<(), Error> {
        self.options.progress.report("trying SZ");
        let sz = Inquiry { semantics: Semantics::Sz, ..self };
        let run = sz.follow()?;
        rejection.under_sz = match run.lasso() {
            Some(Ok(lasso)) => Some(lasso),
            _ if matches!(rejection.fault, Fault::Loop(_)) => return Ok(()),
            _ => match sz.decide(run, Effort::Glance)? {
                Finding::Accepted(window) => Some(window),
                _ => return Ok(()),
            },
        };
        if let Fault::Message(fact, flaw @ (Flaw::NeverSent | Flaw::Overdrawn { .. })) =
            &mut rejection.fault
            && let Some(from) = (rejection.under_sz.iter().flat_map(Trace::deliveries))
                .find_map(|(from, to, other)| (to == rejection.at && other == fact).then_some(from))
        {
            *flaw = Flaw::Early(from);
        }
        Ok(())
    }
}
