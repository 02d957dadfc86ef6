//! Cheap causal witnesses, from random runs.

mod events;
mod random;
mod runs;

pub(super) use self::random::AT_RANDOM;
use self::runs::Runs;
use super::interface::{Answer, Engine, Entry, Known, Start, Started, Turn, WIRES_PER_UNIT};
use super::{Query, Search, SearchError};
use crate::encode::Goal;

use crate::model::Stepper;
use crate::program::Feature;

pub(super) const ON_CIRCUIT: Entry = Entry {
    handles: Feature::is_plain,
    start: Start::OnCircuit(|search, query, circuit| start(search, query, circuit, false)),
};

/// Slower, but it works while the program is not grounded.
pub(super) const ON_INTERPRETER: Entry = Entry {
    handles: Feature::is_plain,
    start: Start::OnProgram(|search, query| start(search, query, &search.interpreter, true)),
};

/// After this many runs that find nothing, each run is charged its cost once more. More finds rarer
/// witnesses, and delays the proofs that there are none.
const BACKOFF_RUNS: usize = 100;

struct Simulation<'a, S> {
    search: &'a Search,
    query: &'a Query,
    runs: Runs<'a, S>,
    /// It gives way to a simulation on the circuit, once there is one.
    is_stand_in: bool,
    /// The runs since the last that found something.
    failed_runs: usize,
    /// What the runs have been charged, in wires.
    spent: usize,
}

/// A run has no fault and is causal, so it adds nothing to the outputs of an earlier search.
fn start<'a, S: Stepper + Sync>(
    search: &'a Search,
    query: &'a Query,
    stepper: &'a S,
    is_stand_in: bool,
) -> Started<'a> {
    let runs = Runs::new(stepper, search.bounds.horizon);
    // The first attempt at grounding goes before a stand-in, unless one run may be all that it takes.
    let waits = is_stand_in && !search.needs_one_run(query.question);
    let spent = usize::from(waits) * (search.grounding_due(0) + 1) * WIRES_PER_UNIT;
    let simulation = Simulation { search, query, runs, is_stand_in, failed_runs: 0, spent };
    Ok(query.besides.is_empty().then(|| Box::new(simulation) as _))
}

impl<S: Stepper + Sync> Engine for Simulation<'_, S> {
    fn turn(&self, known: &Known) -> Option<Turn> {
        let spent = (self.spent + self.runs.last_effort()) / WIRES_PER_UNIT;
        match self.is_stand_in {
            true => (!known.is_grounded).then(|| Turn::weighted("simulation", spent, 1)),
            false => Some(Turn::weighted("simulation", spent, known.witness_weight())),
        }
    }

    fn may_prove(&self) -> bool {
        false
    }

    fn work(&mut self, known: &Known, _: usize) -> Result<Answer, SearchError> {
        let (search, question) = (self.search, self.query.question);
        let lasso = question.goal.on_lassos(search.program());
        let run = self.runs.run(question, lasso, &search.cancel)?;
        // Most runs show nothing new, and to see that costs less than their replay.
        let is_news = match (&run, question.goal) {
            (None, _) => false,
            (Some(run), Goal::Outputs) => known.is_wanted(&search.output(Goal::Outputs, run)),
            (Some(run), goal) => search.meets_property(goal, run)?,
        };
        // Any other goal ends with its first witness. The longer runs find nothing, the dearer they
        // become, and one that the interpreter must judge costs three times as much.
        let lists_outputs = question.goal == Goal::Outputs;
        self.failed_runs = if is_news && lists_outputs { 0 } else { self.failed_runs + 1 };
        let price = self.runs.last_effort() * if lists_outputs { 1 } else { 3 };
        self.spent += price * (1 + self.failed_runs / BACKOFF_RUNS);
        Ok(Answer::Candidate(None, run.filter(|_| is_news)))
    }
}
