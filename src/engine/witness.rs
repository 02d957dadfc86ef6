//! No window counts until the interpreter agrees that it is one, and meets the goal.

use super::{Search, SearchError};
use crate::cancel::Stop;
use crate::encode::{Goal, Question};
use crate::ground::Circuit;
use crate::judge::{Replayed, try_replay};
use crate::model::interpreter::EvalErrorKind;
use crate::model::trace::{Output, Trace};

impl Search {
    /// The output by which `goal` tells `trace` from others.
    pub(crate) fn output(&self, goal: Goal, trace: &Trace) -> Output {
        match goal {
            Goal::Outputs => trace
                .output(|relation| self.program().signature(relation).output, self.bounds.per_node),
            _ => Output::default(),
        }
    }

    /// Whether `trace` shows what `goal` asks of a property, if it names one.
    pub(super) fn meets_property(&self, goal: Goal, trace: &Trace) -> Result<bool, Stop> {
        let Some(id) = goal.property() else { return Ok(true) };
        let met = self.interpreter.try_satisfies(
            trace,
            &self.program().properties()[id],
            &self.cancel,
        )?;
        Ok(if goal == Goal::Property(id) { met.found.is_some() } else { met.eval_error.is_some() })
    }

    /// Why `trace` does not answer `question` at its own horizon, if it does not.
    pub(super) fn objection(
        &self,
        question: Question,
        trace: &Trace,
    ) -> Result<Option<String>, Stop> {
        let Question { semantics, faults, goal } = question;
        let lasso = goal.on_lassos(self.program());
        if trace.semantics != semantics || trace.is_lasso() != lasso {
            return Ok(Some("it is not the kind of window that was asked for".into()));
        }
        let replayed = self
            .profiler()
            .time("replay", || try_replay(&self.interpreter, trace, faults, &self.cancel))?;
        let Replayed { eval_errors, free } = match replayed {
            Ok(replayed) => replayed,
            Err(violation) => return Ok(Some(violation.to_string())),
        };
        // Such a trace is a real model. But the exact encodings lack it, and all must agree.
        let is_bound =
            |circuit: &Circuit| free.iter().any(|(to, fact)| !circuit.is_free(*to, fact));
        if self.grounded().is_some_and(is_bound) {
            return Ok(Some("it borrows on a channel that is not free in every run".into()));
        }
        let past_max_int =
            eval_errors.iter().any(|(_, eval_error)| eval_error.kind == EvalErrorKind::PastMaxInt);
        let meets_goal = match goal {
            Goal::PastMaxInt => past_max_int,
            Goal::Arithmetic => !past_max_int && !eval_errors.is_empty(),
            _ => eval_errors.is_empty() && self.meets_property(goal, trace)?,
        };
        Ok((!meets_goal).then(|| "it does not show what was claimed".into()))
    }

    /// For the model of an exact encoding, which is at fault if the interpreter objects.
    pub(crate) fn confirm(&self, question: Question, trace: &Trace) -> Result<(), SearchError> {
        let failure =
            |objection| SearchError::Internal(format!("a witness fails its replay: {objection}"));
        let is_long = trace.horizon() > self.bounds.horizon;
        let objection = self.objection(question, trace)?;
        let objection = objection.or_else(|| is_long.then(|| "it is past the horizon".into()));
        objection.map(failure).map_or(Ok(()), Err)
    }
}
