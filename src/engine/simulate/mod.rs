//! Cheap causal witnesses, from random runs.

mod events;
mod runs;

use self::runs::Runs;
use super::interface::{Answer, Engine, Entry, Known, Start, Started, Turn, WIRES_PER_UNIT};
use super::{Query, Search, SearchError};
use crate::encode::Goal;
use crate::ground;
use crate::model::Stepper;
use crate::program::Feature;

pub(super) const ON_CIRCUIT: Entry = Entry {
    handles: ground::handles,
    start: Start::OnCircuit(|search, query, circuit| start(search, query, circuit, false)),
};

/// Slower, but it works while the program is not grounded.
pub(super) const ON_INTERPRETER: Entry = Entry {
    handles,
    start: Start::OnProgram(|search, query| start(search, query, &search.interpreter, true)),
};

/// After this many runs that find nothing, each run is charged its cost once more. More finds rarer
/// witnesses, and delays the proofs that there are none.
const PATIENCE: usize = 100;

fn handles(feature: Feature) -> bool {
    match feature {
        Feature::Negation
        | Feature::Aggregates
        | Feature::Arithmetic
        | Feature::GrowingValues
        | Feature::Memory
        | Feature::Messages
        | Feature::TimedInput
        | Feature::LooseChannels => true,
        Feature::Assertion => false,
    }
}

struct Simulation<'a, S> {
    search: &'a Search,
    query: &'a Query,
    runs: Runs<'a, S>,
    /// It gives way to a simulation on the circuit, once there is one.
    is_stand_in: bool,
    /// How many outputs were excluded before the last run. More means that it found one.
    excluded: usize,
    /// The runs before the last that have found nothing, since one that did.
    barren: usize,
    /// What the runs before the last were charged, in wires.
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
    // The first attempt at grounding is due at once, and goes before a stand-in.
    let spent = usize::from(is_stand_in) * WIRES_PER_UNIT;
    let simulation = Simulation { search, query, runs, is_stand_in, excluded: 0, barren: 0, spent };
    Ok(query.besides.is_empty().then(|| Box::new(simulation) as _))
}

impl<S: Stepper> Simulation<'_, S> {
    /// `barren` and `spent` with the last run. The longer runs find nothing, the dearer they become.
    fn charged(&self, known: &Known) -> (usize, usize) {
        let is_first = self.runs.last_effort() == 0;
        let barren =
            if is_first || known.excluded.len() > self.excluded { 0 } else { self.barren + 1 };
        // Unless outputs are wanted, the interpreter must see whether the run meets the goal.
        let judged = if self.query.question.goal == Goal::Outputs { 1 } else { 3 };
        (barren, self.spent + self.runs.last_effort() * judged * (1 + barren / PATIENCE))
    }
}

impl<S: Stepper + Sync> Engine for Simulation<'_, S> {
    fn turn(&self, known: &Known) -> Option<Turn> {
        let spent = (self.charged(known).1 + self.runs.last_effort()) / WIRES_PER_UNIT;
        match self.is_stand_in {
            true => (!known.is_grounded).then(|| Turn::weighted("simulation", spent, 1)),
            false => Some(Turn::weighted("simulation", spent, known.witness_weight())),
        }
    }

    fn work(&mut self, known: &Known, _: usize) -> Result<Answer, SearchError> {
        (self.barren, self.spent) = self.charged(known);
        self.excluded = known.excluded.len();
        let question = self.query.question;
        let lasso = question.goal.on_lassos(self.search.program());
        // Most runs miss the goal, and to see that costs less than their replay.
        Ok(match self.runs.run(question, lasso, &self.search.cancel)? {
            Some(run) if self.search.meets_property(question.goal, &run)? => {
                Answer::Candidate(None, Some(run))
            }
            _ => Answer::NotYet,
        })
    }
}
