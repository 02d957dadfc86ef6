//! The two encodings and brute force give the same answers on random programs.

use std::collections::BTreeSet;

use super::{
    BruteForce, Scope, Trial, assert_most_compared, facts_of, parse, random_heartbeat, seeds,
    trials,
};
use crate::data::Ordered;
use crate::model::trace::Semantics;
use crate::query::Encoding::{self, Literal, Tuned};
use crate::query::Verdict;
use crate::query::models::{Selection, models};

/// The trials that brute force can afford within `bits`, each at its deepest horizon up to `most`.
pub(crate) fn with_brute_force(
    usual: u64,
    most: usize,
    bits: usize,
) -> impl Iterator<Item = (Trial, BruteForce)> {
    trials(usual, most).filter_map(move |mut trial| {
        let brute = BruteForce::deepest(&trial.program, most, bits)?;
        trial.scope.horizon = brute.horizon();
        Some((trial, brute))
    })
}

fn agrees_with_brute_force(encoding: Encoding, usual: u64, most: usize) {
    let mut compared = 0;
    for (trial, brute) in with_brute_force(usual, most, 9) {
        let answers = trial.answers(encoding);
        if brute.meets_eval_error() {
            assert!(answers.is_none() || !brute.arithmetic_fails(), "an error is missed\n{trial}");
        } else {
            assert_eq!(answers, Some(brute.answers(trial.scope)), "\n{trial}");
            compared += 1;
        }
    }
    assert_most_compared(compared, seeds(usual).count());
}

#[test]
fn tuned_agrees_with_brute_force() {
    agrees_with_brute_force(Tuned, 150, 6);
}

#[test]
fn literal_agrees_with_brute_force() {
    agrees_with_brute_force(Literal, 100, 4);
}

#[test]
fn all_agree_on_models_that_borrow_for_ever() {
    let mut verdicts = Vec::new();
    for seed in seeds(60) {
        let text = random_heartbeat(seed);
        let trial = Trial { seed, program: parse(&text), text, scope: Scope::new(4) };
        let expected = BruteForce::new(&trial.program, 4, 8).unwrap().answers(trial.scope);
        verdicts.extend((expected.consistent == Verdict::Yes).then_some(expected.tolerant));
        for encoding in [Tuned, Literal] {
            assert_eq!(trial.answers(encoding).as_ref(), Some(&expected), "{encoding:?}\n{trial}");
        }
    }
    for verdict in [Verdict::Yes, Verdict::No, Verdict::Unknown] {
        assert!(verdicts.contains(&verdict), "no program's tolerance is {verdict:?}");
    }
}

/// This reaches the programs that have too many channels for brute force, and those in which an
/// evaluation fails.
#[test]
fn tuned_agrees_with_literal() {
    let mut compared = 0;
    for mut trial in trials(80, 0) {
        trial.scope.horizon = [6, 4, 3][trial.program.nodes().len() - 1];
        let answers = trial.answers(Tuned);
        assert_eq!(answers, trial.answers(Literal), "\n{trial}");
        compared += usize::from(answers.is_some_and(|answers| !answers.sz.is_empty()));
    }
    assert_most_compared(compared, seeds(80).count());
}

/// Fails unless each encoding lists the prefix traces that brute force does, each once.
pub(super) fn assert_same_prefix_traces(trial: &Trial, brute: &BruteForce) {
    for semantics in [Semantics::Causal, Semantics::Sz] {
        let expected = brute.prefix_traces(semantics, trial.scope.faults);
        for encoding in [Tuned, Literal] {
            let selection = Selection { semantics, prefix: true, most: 0, count_only: false };
            let listed = models(
                &trial.program,
                &trial.scope.options(encoding),
                selection,
                &Default::default(),
            );
            let traces = listed.unwrap_or_else(|error| panic!("{error}\n{trial}")).traces;
            let found: BTreeSet<_> = traces.iter().map(facts_of).collect_tree();
            let stray: Vec<_> = found.symmetric_difference(&expected).take(1).collect();
            assert!(
                stray.is_empty(),
                "{encoding:?} {semantics:?} {} {}: {stray:?}\n{trial}",
                found.len(),
                expected.len()
            );
            assert_eq!(traces.len(), found.len(), "{encoding:?} repeats a trace\n{trial}");
        }
    }
}

#[test]
fn both_encodings_list_the_prefix_traces_of_brute_force() {
    let mut compared = 0;
    for (trial, brute) in with_brute_force(60, 3, 8).filter(|(_, brute)| !brute.meets_eval_error())
    {
        assert_same_prefix_traces(&trial, &brute);
        compared += 1;
    }
    assert_most_compared(compared, seeds(60).count());
}
