//! Finds the windows that a [`Question`] asks for, by either encoding, and replays each one.

mod exploration;
mod faults;
mod judge;
mod literal;
mod prefixes;
mod rung;
mod simulation;
mod squeeze;
mod stats;
mod tally;
#[cfg(test)]
mod tests;

use std::sync::{Arc, OnceLock};

pub(crate) use self::stats::{Ledger, Stats};
pub(crate) use self::tally::{Found, Reliance, Tally};
use crate::circuit::Circuit;
use crate::interpreter::Interpreter;
use crate::program::{Body, Program};
use crate::rewrite::tuned::Outline;
use crate::rewrite::{Bounds, Goal, Question};
use crate::solver::{Failure, Stop, Watch};
use crate::trace::Output;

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
    outline: OnceLock<Result<Outline, SearchError>>,
    bounds: Bounds,
    watch: Watch,
    ledger: Arc<Ledger>,
}

impl Search {
    pub(crate) fn literal(
        program: &Program,
        bounds: Bounds,
        watch: Watch,
        ledger: Arc<Ledger>,
    ) -> Self {
        Self {
            interpreter: Interpreter::new(program, bounds.max_int),
            circuit: None,
            outline: OnceLock::new(),
            bounds,
            watch,
            ledger,
        }
    }

    pub(crate) fn tuned(
        program: &Program,
        bounds: Bounds,
        watch: Watch,
        ledger: Arc<Ledger>,
    ) -> Result<Self, Stop> {
        ledger.announce("grounding");
        let counts = ledger.count_facts(program);
        let circuit = ledger.time("grounding", || {
            Circuit::counting(program, bounds.horizon, bounds.max_int, &watch, &counts)
        })?;
        Ok(Self { circuit: Some(circuit), ..Self::literal(program, bounds, watch, ledger) })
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

    pub(crate) fn watch(&self) -> &Watch {
        &self.watch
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

    fn outline(&self, circuit: &Circuit) -> Result<&Outline, SearchError> {
        let outline = || Ok(self.ledger.time("outline", || Outline::new(circuit, &self.watch))?);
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
