//! Random windows of a program that is not plain: with choices, queues and faults.

use super::super::interface::{Answer, Engine, Entry, Known, Start, Started, Turn, WIRES_PER_UNIT};
use super::super::{Query, Search, SearchError};
use super::BACKOFF_RUNS;
use crate::encode::Question;
use crate::model::random;
use crate::model::trace::Semantics;
use crate::program::Feature;

pub(in crate::engine) const AT_RANDOM: Entry = Entry { handles, start: Start::OnProgram(start) };

/// With no horizon, the steps of each node. Longer runs go deeper, and fewer of them are tried.
const STEPS: usize = 30;
/// About what it costs to derive and to judge a fact, in wires.
const WIRES_PER_FACT: usize = 300;

/// It leaves out the view rules, since a random run seldom ends in a cut.
fn handles(feature: Feature) -> bool {
    use Feature::*;
    feature.is_plain()
        || matches!(
            feature,
            Choice
                | Fairness
                | Serial
                | Queues
                | Lossy
                | Duplicating
                | Restarts
                | Replays
                | Detector
                | ReliableNodes
        )
}

struct Random<'a> {
    search: &'a Search,
    question: Question,
    runs: usize,
    /// In wires.
    spent: usize,
}

fn start<'a>(search: &'a Search, &Query { question, .. }: &'a Query) -> Started<'a> {
    let fits = !search.is_plain
        && question.semantics == Semantics::Causal
        && !question.goal.on_lassos(search.program());
    Ok(fits.then(|| {
        Box::new(Random {
            search,
            question,
            runs: 0,
            spent: search.grounding_due(0) * WIRES_PER_UNIT,
        }) as _
    }))
}

impl Engine for Random<'_> {
    fn turn(&self, known: &Known) -> Option<Turn> {
        Some(Turn::weighted("simulation", self.spent / WIRES_PER_UNIT, known.witness_weight()))
    }

    fn may_prove(&self) -> bool {
        false
    }

    fn work(&mut self, _: &Known, _: usize) -> Result<Answer, SearchError> {
        let (search, Question { goal, faults, semantics: _ }) = (self.search, self.question);
        let steps = search.bounds.horizon.min(STEPS);
        let run =
            random::run(&search.interpreter, self.runs as u64, steps, faults, &search.cancel)?;
        self.runs += 1;
        self.spent += run.trace.size() * WIRES_PER_FACT * (1 + self.runs / BACKOFF_RUNS);
        let is_news = match goal.property() {
            Some(_) => search.meets_property(goal, &run.trace)?,
            None => run.eval_error.is_some(),
        };
        Ok(Answer::Candidate(None, is_news.then_some(run.trace)))
    }
}
