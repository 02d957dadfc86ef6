//! `check --semantics sz` against brute force.

use std::collections::BTreeSet;

use super::differential::with_brute_force;
use super::{BruteForce, Trial, assert_most_compared, environment, seeds};
use crate::model::trace::Semantics;
use crate::program::Claim;
use crate::query::{Encoding, Options, Verdict, check};

fn compare(trials: impl Iterator<Item = (Trial, BruteForce)>, tried: usize) {
    let (mut seen, mut compared) = (BTreeSet::new(), 0);
    for (trial, brute) in trials
        .filter(|(it, brute)| !brute.meets_eval_error() && !it.program.properties().is_empty())
    {
        let options = Options {
            semantics: Semantics::Sz,
            only: vec!["properties".into()],
            ..trial.scope.options(Encoding::Tuned)
        };
        let report =
            check(&trial.program, &options).unwrap_or_else(|error| panic!("{error}\n{trial}"));
        let prepared = trial.scope.faults.prepare(&trial.program);
        for (property, (name, verdict, witness)) in
            prepared.properties().iter().zip(report.properties())
        {
            let is_satisfied =
                brute.is_satisfied_under(Semantics::Sz, property, trial.scope.faults);
            assert_eq!(witness.is_some(), is_satisfied, "{name}\n{trial}");
            let right = if is_satisfied == (property.claim == Claim::Never) {
                Verdict::No
            } else {
                Verdict::Yes
            };
            assert!(
                verdict == right || verdict == Verdict::Unknown && !is_satisfied,
                "{name}\n{trial}"
            );
            seen.insert(format!("{:?} {verdict:?}", property.claim));
        }
        compared += 1;
    }
    assert_most_compared(compared, tried);
    assert!(["Never Yes", "Never No"].iter().all(|it| seen.contains(*it)), "{seen:?}");
}

#[test]
fn properties_of_sz_models_are_those_of_brute_force() {
    compare(with_brute_force(100, 4, 8), seeds(100).count());
}

#[test]
fn so_are_those_with_choices_queues_and_cuts() {
    compare(environment::with_brute_force(60), seeds(60).count() * 2 / 3);
}
