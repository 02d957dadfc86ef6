//! Finds the windows that a [`Question`] asks for, by either encoding, and replays each one.

mod explore;
mod faults;
mod judge;
mod literal;
mod prefixes;
mod profiler;
mod rung;
mod simulate;
mod squeeze;
mod tally;
#[cfg(test)]
mod tests;

use std::sync::{Arc, OnceLock};

pub(crate) use self::profiler::{Profiler, Stats};
pub(crate) use self::tally::{Found, Reliance, Tally};
use crate::cancel::{CancelToken, Stop};
use crate::encode::tuned::Decomposition;
use crate::encode::{Bounds, Goal, Question};
use crate::ground::Circuit;
use crate::model::interpreter::Interpreter;
use crate::model::trace::Output;
use crate::program::{Body, Program};
use crate::solver::Failure;

/// Why a search did not end.
#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum SearchError {
    #[error(transparent)]
    Stopped(#[from] Stop),
    #[error("{0}")]
    Internal(String),
}

impl From<Failure> for SearchError {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Stopped(stop) => Self::Stopped(stop),
            Failure::Clingo(_) => Self::Internal(failure.to_string()),
        }
    }
}

/// One window for each output. A goal other than outputs has just the empty one.
#[derive(Clone, Debug)]
pub(crate) struct Query {
    pub(crate) question: Question,
    /// Stop after this many.
    pub(crate) most: usize,
    /// Outputs that are not wanted.
    pub(crate) besides: Vec<Output>,
    /// The only outputs that are wanted, or that are possible.
    pub(crate) among: Option<Vec<Output>>,
}

impl Query {
    pub(crate) fn new(question: Question, most: usize) -> Self {
        Self { question, most, besides: Vec::new(), among: None }
    }
}

/// One program at one horizon, ready for any number of queries, from any thread.
pub(crate) struct Search {
    interpreter: Interpreter,
    /// `None` under the literal encoding.
    circuit: Option<Circuit>,
    outline: OnceLock<Result<Decomposition, SearchError>>,
    bounds: Bounds,
    cancel: CancelToken,
    profiler: Arc<Profiler>,
}

impl Search {
    pub(crate) fn literal(
        program: &Program,
        bounds: Bounds,
        cancel: CancelToken,
        profiler: Arc<Profiler>,
    ) -> Self {
        Self {
            interpreter: Interpreter::new(program, bounds.max_int),
            circuit: None,
            outline: OnceLock::new(),
            bounds,
            cancel,
            profiler,
        }
    }

    pub(crate) fn tuned(
        program: &Program,
        bounds: Bounds,
        cancel: CancelToken,
        profiler: Arc<Profiler>,
    ) -> Result<Self, Stop> {
        profiler.announce("grounding");
        let counts = profiler.count_facts(program);
        let circuit = profiler.time("grounding", || {
            Circuit::counting(program, bounds.horizon, bounds.max_int, &cancel, &counts)
        })?;
        Ok(Self { circuit: Some(circuit), ..Self::literal(program, bounds, cancel, profiler) })
    }

    pub(crate) fn interpreter(&self) -> &Interpreter {
        &self.interpreter
    }

    pub(crate) fn program(&self) -> &Program {
        self.interpreter.program()
    }

    pub(crate) fn bounds(&self) -> Bounds {
        self.bounds
    }

    pub(crate) fn cancel(&self) -> &CancelToken {
        &self.cancel
    }

    /// Adds windows to the empty `tally` as they are found, each with as few faults as its output
    /// allows. What is found does not depend on timing.
    pub(crate) fn find(&self, query: &Query, tally: &Tally) -> Result<(), SearchError> {
        if !self.can_arise(query.question.goal) {
            tally.exhaust_relying_on(Reliance::Circuit, "the rules");
            return Ok(());
        }
        faults::fewest_first(self, query, tally)?;
        tally.end();
        Ok(())
    }

    /// Whether the tuned encoding proves, within about `effort` units for each of its steps, that no
    /// window answers `question`.
    pub(crate) fn refutes(&self, question: Question, effort: usize) -> Result<bool, SearchError> {
        Ok(self.find_within(&Query::new(question, 1), effort)?.exhausted)
    }

    /// What the tuned encoding finds within about `effort` units for each of its steps.
    pub(crate) fn find_within(&self, query: &Query, effort: usize) -> Result<Found, SearchError> {
        let tally = Tally::default();
        if let Some(circuit) = self.circuit.as_ref().filter(|_| self.can_arise(query.question.goal))
        {
            squeeze::find(self, circuit, query, &tally, effort)?;
        }
        Ok(tally.take())
    }

    /// Whether a proof that relies on [`Reliance::Circuit`] alone holds at every horizon.
    pub(crate) fn is_closed(&self) -> bool {
        self.circuit.as_ref().is_some_and(Circuit::is_closed)
    }

    /// As [`Self::find`], with any number of faults that the question allows.
    fn find_any(&self, query: &Query, tally: &Tally) -> Result<(), SearchError> {
        match &self.circuit {
            Some(circuit) => squeeze::find(self, circuit, query, tally, usize::MAX),
            None => literal::find(self, query, tally),
        }
    }

    fn outline(&self, circuit: &Circuit) -> Result<&Decomposition, SearchError> {
        let outline =
            || Ok(self.profiler.time("outline", || Decomposition::new(circuit, &self.cancel))?);
        self.outline.get_or_init(outline).as_ref().map_err(Clone::clone)
    }

    /// False for a mishap that nothing in the program's text could cause.
    fn can_arise(&self, goal: Goal) -> bool {
        let mut rules = self.program().rules().iter();
        match goal {
            Goal::Arithmetic => {
                rules.any(|rule| rule.body.has_arithmetic() || rule.head.has_aggregate())
            }
            Goal::PastMaxInt => rules.any(|rule| !rule.growing.is_empty()),
            Goal::PropertyArithmetic(id) => {
                Body::has_arithmetic(&self.program().properties()[id].body)
            }
            Goal::Outputs | Goal::Prefixes | Goal::Property(_) => true,
        }
    }
}
