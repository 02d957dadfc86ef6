//! No window counts until the interpreter agrees that it is one, and meets the goal.

use super::{Search, SearchError};
use crate::encode::{Goal, Question};
use crate::ground::Circuit;
use crate::judge::Replayed;
use crate::judge::replay;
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

    /// Why `trace` does not answer `question`, if it does not.
    pub(super) fn objection(&self, question: Question, trace: &Trace) -> Option<String> {
        let Question { semantics, faults, goal } = question;
        let lasso = goal.on_lassos(self.program());
        if trace.semantics != semantics
            || trace.is_lasso() != lasso
            || trace.horizon() > self.bounds.horizon
        {
            return Some("it is not the kind of window that was asked for".into());
        }
        let replayed = self.profiler.time("replay", || replay(&self.interpreter, trace, faults));
        let Replayed { eval_errors, free } = match replayed {
            Ok(replayed) => replayed,
            Err(violation) => return Some(violation.to_string()),
        };
        // Such a trace is a real model. But the exact encodings lack it, and all must agree.
        let is_bound =
            |circuit: &Circuit| free.iter().any(|(to, fact)| !circuit.is_free(*to, fact));
        if self.circuit.as_ref().is_some_and(is_bound) {
            return Some("it borrows on a channel that is not free in every run".into());
        }
        let past_max_int =
            eval_errors.iter().any(|(_, eval_error)| eval_error.kind == EvalErrorKind::PastMaxInt);
        let satisfaction = |id| self.interpreter.satisfies(trace, &self.program().properties()[id]);
        let meets_goal = match goal {
            Goal::PastMaxInt => past_max_int,
            Goal::Arithmetic => !past_max_int && !eval_errors.is_empty(),
            _ if !eval_errors.is_empty() => false,
            Goal::Outputs | Goal::Prefixes => true,
            Goal::Property(id) => satisfaction(id).found.is_some(),
            Goal::PropertyArithmetic(id) => satisfaction(id).eval_error.is_some(),
        };
        (!meets_goal).then(|| "it does not show what was claimed".into())
    }

    /// For the model of an exact encoding, which is at fault if the interpreter objects.
    pub(crate) fn confirm(&self, question: Question, trace: &Trace) -> Result<(), SearchError> {
        let failure =
            |objection| SearchError::Internal(format!("a witness fails its replay: {objection}"));
        self.objection(question, trace).map(failure).map_or(Ok(()), Err)
    }
}
