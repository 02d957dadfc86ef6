//! Finds the windows that a [`Question`] asks for, by a portfolio of engines, and replays each one.
//!
//! An engine is a folder that implements [`interface::Engine`], and a line in [`TUNED`].

mod bmc;
mod explicit;
mod ic3;
mod literal;
mod refine;
mod simulate;
mod trivial;

mod evidence;
mod faults;
mod grounding;
mod instance;
mod interface;
mod portfolio;
mod prefixes;
mod profiler;
mod tally;
mod tasks;
#[cfg(test)]
mod tests;
mod witness;

use std::sync::{Arc, OnceLock};

use index_vec::IndexVec;

use self::grounding::Grounding;
use self::interface::Entry;
pub(crate) use self::interface::Extent;
use self::portfolio::Portfolio;
pub(crate) use self::profiler::{Profiler, Stats};
pub(crate) use self::tally::{Found, Tally};
pub(crate) use self::tasks::{Task, Work, alone, take_turns};
use crate::cancel::{CancelToken, Stop};
use crate::encode::tuned::Decomposition;
use crate::encode::{Bounds, Question};
use crate::model::Network;
use crate::model::interpreter::Interpreter;
use crate::model::trace::Output;
use crate::program::{Feature, Program, PropertyId};
use crate::solver::Failure;

/// The engines of the default encoding. Of two that are due together, the earlier goes first.
const TUNED: &[Entry] = &[
    trivial::RULES,
    trivial::NO_RACE,
    trivial::CIRCUIT,
    explicit::ENTRY,
    simulate::ON_INTERPRETER,
    simulate::ON_CIRCUIT,
    simulate::AT_RANDOM,
    refine::ENTRY,
    bmc::ENTRY,
    ic3::ENTRY,
    refine::BLURRED,
];

const LITERAL: &[Entry] = &[trivial::RULES, literal::ENTRY];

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

/// Asks for one window for each output. A goal other than outputs has just the empty one.
#[derive(Clone, Debug)]
pub(crate) struct Query {
    pub(crate) question: Question,
    /// Stop after this many.
    pub(crate) most: usize,
    /// Outputs that are not wanted.
    pub(crate) besides: Vec<Output>,
    /// If given, no other output is wanted.
    pub(crate) among: Option<Vec<Output>>,
    /// Once it has `assured` witnesses, no engine goes on past about `effort` units.
    pub(crate) assured: usize,
    pub(crate) effort: usize,
}

impl Query {
    pub(crate) fn new(question: Question, most: usize) -> Self {
        Self { question, most, besides: Vec::new(), among: None, assured: 0, effort: usize::MAX }
    }
}

/// How a search is run.
#[derive(Clone)]
pub(crate) struct Settings {
    /// It uses the literal encoding alone, if there is a horizon.
    pub(crate) is_literal: bool,
    /// A witness is wanted soon, even if one with fewer faults has the same output.
    pub(crate) is_hasty: bool,
    /// The most that any question allows. The program must be [prepared](Network::prepare) for them.
    pub(crate) faults: Network,
    pub(crate) threads: usize,
    /// An engine that would hold more bytes gives up, and leaves the question to the others.
    pub(crate) memory: usize,
    pub(crate) thresholds: explicit::Thresholds,
    pub(crate) profiler: Arc<Profiler>,
}

impl Default for Settings {
    fn default() -> Self {
        let (thresholds, profiler) = Default::default();
        Self {
            is_literal: false,
            is_hasty: false,
            faults: Network::default(),
            threads: 1,
            memory: 1 << 30,
            thresholds,
            profiler,
        }
    }
}

/// One program at one horizon, or at all, ready for any number of queries, from any thread.
pub(crate) struct Search {
    interpreter: Interpreter,
    features: Vec<Feature>,
    /// Some memory that messages influence can be lost again. The summaries are weak there.
    replaces_memory: OnceLock<bool>,
    has_no_race: OnceLock<bool>,
    is_plain: bool,
    settings: Settings,
    /// The circuit with all values, and the one with those of causal runs.
    groundings: [Grounding; 2],
    /// For each circuit, what the summaries of all queries share.
    decompositions: [OnceLock<Result<Decomposition, Failure>>; 2],
    shared: explicit::Searches,
    /// For each `#whenever`, a search of [`Program::monitoring`].
    monitored: IndexVec<PropertyId, [OnceLock<Box<Search>>; 2]>,
    /// A search of [`Program::blurred`].
    blurred: OnceLock<Option<Box<Search>>>,
    bounds: Bounds,
    cancel: CancelToken,
}

impl Search {
    /// A search by the default engines, on one thread. Nothing is grounded yet.
    pub(crate) fn new(program: &Program, bounds: Bounds, cancel: CancelToken) -> Self {
        let (settings, groundings, decompositions, shared, blurred) = Default::default();
        Self {
            interpreter: Interpreter::new(program, bounds.max_int),
            features: program.features(),
            replaces_memory: OnceLock::new(),
            has_no_race: OnceLock::new(),
            is_plain: program.is_plain(),
            monitored: program.properties().iter().map(|_| Default::default()).collect(),
            settings,
            groundings,
            decompositions,
            shared,
            blurred,
            bounds,
            cancel,
        }
    }

    pub(crate) fn configured(self, settings: Settings) -> Self {
        Self { settings, ..self }
    }

    /// The same search by the default engines.
    pub(crate) fn tuned(mut self) -> Self {
        self.settings.is_literal = false;
        self
    }

    /// A search of another program, in the same way and under the same token.
    pub(crate) fn of_variant(&self, program: &Program, bounds: Bounds) -> Self {
        Self::new(program, bounds, self.cancel.clone()).configured(self.settings.clone())
    }

    pub(crate) fn interpreter(&self) -> &Interpreter {
        &self.interpreter
    }

    pub(crate) fn program(&self) -> &Program {
        self.interpreter.program()
    }

    /// The faults of the questions that are not about lassos.
    pub(crate) fn window_faults(&self) -> Network {
        self.settings.faults.on_windows(self.program())
    }

    pub(crate) fn bounds(&self) -> Bounds {
        self.bounds
    }

    pub(crate) fn cancel(&self) -> &CancelToken {
        &self.cancel
    }

    pub(crate) fn profiler(&self) -> &Profiler {
        &self.settings.profiler
    }

    /// Adds windows to the empty `tally` as they are found, each with as few faults as its output
    /// allows. What is found does not depend on timing.
    pub(crate) fn find(&self, query: &Query, tally: &Tally) -> Result<(), SearchError> {
        alone(async |task| self.find_in_turns(query, tally, task).await)
    }

    /// As [`Self::find`], and gives way to other tasks between its slices of work.
    pub(crate) async fn find_in_turns(
        &self,
        query: &Query,
        tally: &Tally,
        task: &Task,
    ) -> Result<(), SearchError> {
        tally.end(faults::fewest_first(self, query, tally, task).await?);
        Ok(())
    }

    /// What the engines find within about `effort` units each.
    pub(crate) fn find_within(&self, query: &Query, effort: usize) -> Result<Found, SearchError> {
        let (query, tally) = (&Query { effort, ..query.clone() }, Tally::default());
        tally.end(alone(async |task| self.portfolio(query, &tally).run(task).await)?);
        Ok(tally.take())
    }

    fn portfolio<'a>(&'a self, query: &'a Query, tally: &'a Tally) -> Portfolio<'a> {
        let is_literal = self.settings.is_literal && self.bounds.has_horizon();
        Portfolio::new(self, if is_literal { LITERAL } else { TUNED }, query, tally)
    }
}
