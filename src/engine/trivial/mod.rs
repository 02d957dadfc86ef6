//! Proofs that need no search: nothing in the rules, or in the circuit, could meet the goal, or give
//! a second output.

use itertools::Itertools;

use super::interface::{Answer, Engine, Entry, Known, Start, Started, Turn, Validity};
use super::{Query, Search, SearchError};
use crate::encode::{Goal, Question};
use crate::ground::{self, Circuit, Signal};
use crate::model::Network;
use crate::model::trace::Semantics;
use crate::program::{Feature, Rule};

pub(super) const RULES: Entry = Entry { handles: |_| true, start: Start::OnProgram(by_rules) };

pub(super) const CIRCUIT: Entry =
    Entry { handles: ground::handles, start: Start::OnCircuit(by_circuit) };

/// The argument needs that each message arrives, and that no step can refuse to fire a rule.
pub(super) const NO_RACE: Entry =
    Entry { handles: Feature::is_plain, start: Start::OnProgram(by_one_run) };

struct Proved(&'static str, Validity);

impl Engine for Proved {
    fn turn(&self, _: &Known) -> Option<Turn> {
        Some(Turn::ready(self.0))
    }

    fn work(&mut self, _: &Known, _: usize) -> Result<Answer, SearchError> {
        Ok(Answer::Proof(self.1))
    }
}

fn by_rules<'a>(search: &'a Search, query: &'a Query) -> Started<'a> {
    let goal = query.question.goal;
    let features = match goal {
        Goal::PropertyArithmetic(id) => search.program().properties()[id].features(),
        _ => search.features.clone(),
    };
    let could_cause = |feature| match feature {
        Feature::Arithmetic => goal != Goal::PastMaxInt,
        Feature::Aggregates => {
            goal == Goal::Arithmetic && search.program().rules().iter().any(Rule::can_fail)
        }
        Feature::GrowingValues => goal == Goal::PastMaxInt,
        Feature::Negation
        | Feature::Memory
        | Feature::Messages
        | Feature::TimedInput
        | Feature::LooseChannels
        | Feature::Assertion
        | Feature::Compounds
        | Feature::ViewRules
        | Feature::Flying
        | Feature::Choice
        | Feature::Fairness
        | Feature::Serial
        | Feature::Queues
        | Feature::Lossy
        | Feature::Duplicating
        | Feature::Restarts
        | Feature::Replays
        | Feature::Detector
        | Feature::ReliableNodes => false,
    };
    let is_error =
        matches!(goal, Goal::Arithmetic | Goal::PastMaxInt | Goal::PropertyArithmetic(_));
    let is_proved = is_error && !features.into_iter().any(could_cause);
    Ok(is_proved.then(|| Box::new(Proved("the rules", Validity::ALL)) as _))
}

fn by_circuit<'a>(search: &'a Search, query: &'a Query, circuit: &'a Circuit) -> Started<'a> {
    let (horizon, semantics) = (search.bounds.horizon, query.question.semantics);
    let (mut nodes, mut validity) =
        (circuit.nodes.iter(), Validity::of_circuit(circuit, semantics));
    let is_proved = match (query.question.goal, semantics) {
        (Goal::Arithmetic, _) => nodes.all(|node| node.bad_arithmetic == Signal::FALSE),
        (Goal::PastMaxInt, _) if !circuit.may_pass_max_int() => true,
        (Goal::PastMaxInt, Semantics::Sz) => false,
        (Goal::PastMaxInt, Semantics::Causal) => {
            validity.horizon = validity.horizon.min(horizon);
            !circuit.may_causally_pass_max_int(horizon, &search.cancel)?
        }
        (Goal::Property(id), _) => circuit.queries[id].matches.is_empty(),
        (Goal::PropertyArithmetic(id), _) => circuit.queries[id].failures.is_empty(),
        (Goal::Outputs | Goal::Prefixes, _) => false,
    };
    let is_proved = is_proved && validity.covers(horizon, semantics);
    Ok(is_proved.then(|| Box::new(Proved("grounding", validity)) as _))
}

impl Search {
    /// Whether any one run shows all the outputs that `question` asks for.
    pub(super) fn needs_one_run(&self, question: Question) -> bool {
        question.goal == Goal::Outputs
            && question.faults == Network::default()
            && self.is_plain
            && *self.has_no_race.get_or_init(|| self.program().has_no_race())
    }
}

/// Waits for the first witness, before which so many outputs are excluded.
struct OneRun(usize);

impl Engine for OneRun {
    fn turn(&self, known: &Known) -> Option<Turn> {
        (known.excluded.len() > self.0).then(|| Turn::ready("the rules"))
    }

    fn work(&mut self, _: &Known, _: usize) -> Result<Answer, SearchError> {
        Ok(Answer::Proof(Validity::ALL))
    }
}

fn by_one_run<'a>(search: &'a Search, query: &'a Query) -> Started<'a> {
    let engine = || Box::new(OneRun(query.besides.iter().unique().count())) as _;
    Ok(search.needs_one_run(query.question).then(engine))
}
