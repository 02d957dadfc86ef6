//! A log, with all that it is judged by.

use super::findings::{Doubt, Finding};
use crate::cancel::{CancelToken, Stop};
use crate::data::{Fact, NodeId};
use crate::encode::observed::NETWORK;
use crate::judge::{Replayed, Violation, try_replay};
use crate::log::Log;
use crate::model::interpreter::{EvalError, EvalErrorKind, Interpreter};
use crate::model::trace::{Semantics, StepId, Trace};
use crate::model::{StepInput, Stepper, Transition};
use crate::query::check::Note;
use crate::query::{Error, Options};

#[derive(Clone, Copy)]
pub(super) struct Problem<'a> {
    pub(super) log: &'a Log,
    pub(super) interpreter: &'a Interpreter,
    pub(super) semantics: Semantics,
    pub(super) horizon: usize,
    pub(super) options: &'a Options,
    pub(super) cancel: &'a CancelToken,
    /// Whether the runs that are searched may go on after a node's last line.
    pub(super) overruns: bool,
}

impl Problem<'_> {
    /// How many steps of the node are searched.
    pub(super) fn most_steps(self, node: NodeId) -> usize {
        let has_ended =
            self.log.complete || !self.overruns && self.log.logged_length(node).is_some();
        if has_ended { self.log.length(node) } else { self.horizon }
    }

    pub(super) fn step(
        self,
        at: StepId,
        memory: &Vec<Fact>,
        received: &[Fact],
    ) -> Result<Transition, Stop> {
        self.cancel.check()?;
        self.interpreter.try_step(at.node, at.time, memory, StepInput { received }, self.cancel)
    }

    pub(super) fn replay(self, trace: &Trace) -> Result<Result<Replayed, Violation>, Stop> {
        try_replay(self.interpreter, trace, NETWORK, self.cancel)
    }

    /// What it means that a step of a run under `semantics` has this error.
    pub(super) fn eval_error(
        self,
        eval_error: &EvalError,
        semantics: Semantics,
    ) -> Result<Finding, Error> {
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
}
