//! Choices, directives and restarts: the cases, and random programs by each way of answering.

use super::differential::assert_same_prefix_traces;
use super::{
    Answers, BruteForce, Scope, StateGraph, Trial, assert_most_compared, cases, environment_trials,
    seeds,
};
use crate::cancel::CancelToken;
use crate::encode::Goal;
use crate::judge::replay;
use crate::model::interpreter::Interpreter;
use crate::model::random;
use crate::model::trace::{Semantics, Trace, wire};
use crate::program::Claim;
use crate::query::Encoding::{self, Literal, Tuned};
use crate::query::{Options, Verdict, check};

/// The most windows that brute force looks at for one program.
const WINDOWS: usize = 200_000;

/// The trials that brute force can afford, each at its deepest horizon.
pub(super) fn with_brute_force(usual: u64) -> impl Iterator<Item = (Trial, BruteForce)> {
    environment_trials(usual, 4).filter_map(|mut trial| {
        trial.scope.faults.restart = trial.scope.faults.restart.min(1);
        let program = trial.scope.faults.prepare(&trial.program);
        let mut all = (2..=4).rev().filter_map(|horizon| BruteForce::new(&program, horizon, 9));
        let brute = all.find(|brute| brute.size() <= WINDOWS)?;
        trial.scope.horizon = brute.horizon();
        Some((trial, brute))
    })
}

fn meets_the_cases(encoding: Encoding, horizon: Option<usize>) {
    let lines = cases::environment();
    assert_eq!(lines.len(), 17);
    for line in lines {
        let scope = Scope { horizon: line.horizon, faults: line.faults(), per_node: false };
        let only = line.properties.keys().cloned().chain(["consistent".to_owned()]).collect();
        let options = Options {
            only,
            horizon: horizon.unwrap_or(Options::default().horizon),
            ..scope.options(encoding)
        };
        let report = check(&cases::load(&format!("environment/{}", line.case)), &options);
        let report = report.unwrap_or_else(|error| panic!("{}: {error}", line.case));
        assert_eq!(Answers::from(&report).causal, line.outputs(), "{}", line.case);
        let verdicts = report
            .properties()
            .map(|(name, holds, _)| (name.to_owned(), cases::word(holds).to_owned()));
        assert_eq!(line.properties, verdicts.collect(), "{}", line.case);
    }
}

#[test]
fn the_cases_get_their_answers_at_horizon_12() {
    meets_the_cases(Tuned, Some(12));
}

#[test]
fn the_cases_get_their_answers_with_no_horizon() {
    meets_the_cases(Tuned, None);
}

#[test]
fn the_cases_get_their_answers_from_the_literal_encoding() {
    meets_the_cases(Literal, Some(7));
}

#[test]
fn both_encodings_agree_with_brute_force() {
    let mut compared = 0;
    for (trial, brute) in with_brute_force(60) {
        let [causal, sz] =
            [Semantics::Causal, Semantics::Sz].map(|it| brute.outputs(it, trial.scope));
        let is_met =
            trial.program.properties().iter().map(|it| brute.is_satisfied(it, trial.scope.faults));
        let is_met: Vec<_> = is_met.collect();
        for encoding in [Tuned, Literal] {
            let found = trial.answers(encoding).unwrap();
            assert_eq!((&found.causal, &found.sz), (&causal, &sz), "{encoding:?}\n{trial}");
            let is_broken: Vec<_> = found.properties.iter().map(|it| *it == Verdict::No).collect();
            assert_eq!(is_broken, is_met, "{encoding:?}\n{trial}");
        }
        compared += 1;
    }
    assert_most_compared(compared, seeds(60).count());
}

#[test]
fn both_encodings_list_the_prefix_traces_of_brute_force() {
    let mut compared = 0;
    for (trial, brute) in with_brute_force(40) {
        assert_same_prefix_traces(&trial, &brute);
        compared += 1;
    }
    assert_most_compared(compared, seeds(40).count());
}

/// At these horizons most programs have all their outputs.
#[test]
fn tuned_agrees_with_literal() {
    let mut compared = 0;
    for mut trial in environment_trials(30, 0) {
        trial.scope.horizon = [7, 5][trial.program.nodes().len() - 1];
        let answers = trial.answers(Tuned);
        assert_eq!(answers, trial.answers(Literal), "\n{trial}");
        compared += usize::from(answers.is_some_and(|answers| !answers.sz.is_empty()));
    }
    assert_most_compared(compared, seeds(30).count());
}

/// The graph knows nothing of the lasso conditions. It has the fair cycles of the states themselves.
#[test]
fn the_lassos_have_just_the_outputs_of_the_fair_runs() {
    let mut compared = 0;
    for trial in environment_trials(40, 14) {
        let Trial { program, scope, .. } = &trial;
        let interpreter = Interpreter::new(program, program.default_max_int(scope.horizon));
        let graph = StateGraph::new(&interpreter, scope.faults, &[]);
        let only = program
            .properties()
            .iter()
            .map(|it| it.name.clone())
            .chain(["consistent".to_owned()])
            .collect();
        let report = check(program, &Options { only, ..scope.options(Tuned) })
            .unwrap_or_else(|error| panic!("{error}\n{trial}"));
        let (found, real) = (Answers::from(&report), graph.outputs(Goal::Outputs, scope.per_node));
        assert!(
            real == found.causal || !graph.is_whole() && real.is_subset(&found.causal),
            "{real:?}, not {:?}\n{trial}",
            found.causal
        );
        for (id, property) in
            program.properties().iter_enumerated().filter(|(_, it)| graph.judges(it))
        {
            assert_eq!(property.claim, Claim::Never);
            let (is_met, is_broken) = (
                !graph.outputs(Goal::Property(id), false).is_empty(),
                found.properties[id.index()] == Verdict::No,
            );
            assert!(
                is_met == is_broken || is_broken && !graph.is_whole(),
                "{}: {is_broken}\n{trial}",
                property.name
            );
        }
        compared += usize::from(graph.is_whole());
    }
    // Many of these programs have no finite graph, and are compared in one direction only.
    assert_most_compared(compared, seeds(40).count() * 2 / 3);
}

#[test]
fn a_random_run_passes_its_replay_also_after_it_is_saved() {
    let mut restarts = 0;
    for trial in environment_trials(300, 12) {
        let interpreter = Interpreter::new(&trial.program, 20);
        let run =
            random::run(&interpreter, trial.seed, 12, trial.scope.faults, &CancelToken::default())
                .unwrap();
        let replayed = replay(&interpreter, &run.trace, trial.scope.faults);
        assert!(replayed.is_ok(), "{replayed:?}\n{trial}");
        let mut saved =
            Trace::try_from(serde_json::from_str::<wire::Trace>(&run.trace.to_json()).unwrap())
                .unwrap();
        interpreter.complete(&mut saved);
        assert_eq!(saved, run.trace, "\n{trial}");
        restarts += saved.faults(&trial.program).restart;
    }
    assert!(10 * restarts > seeds(300).count());
}
