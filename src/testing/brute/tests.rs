//! Brute force is held to the cases before anything is held to it.

use std::collections::BTreeSet;

use crate::model::Network;
use crate::model::trace::Semantics;
use crate::query::Verdict;
use crate::testing::{BruteForce, Scope, assert_most_compared, cases, parse, random_program};

#[test]
fn meets_the_expected_answers_that_it_can_afford() {
    let mut met = 0;
    for line in cases::expected().iter().filter(|line| line.horizon <= 6) {
        let Some(brute) = BruteForce::new(&cases::load(&line.case), line.horizon, 9) else {
            continue;
        };
        assert_eq!(brute.answers(Scope::new(line.horizon)), line.answers(), "{line:?}");
        met += 1;
    }
    assert!(met >= 20, "only {met} lines");
}

#[test]
fn meets_the_numbers_of_prefixes_that_it_can_afford() {
    let mut met = 0;
    for line in cases::prefixes() {
        let Some(brute) = BruteForce::new(&cases::load(&line.case), line.horizon, 12) else {
            continue;
        };
        let counts = [Semantics::Causal, Semantics::Sz]
            .map(|s| brute.prefix_traces(s, Network::default()).len());
        assert_eq!(counts, [line.causal, line.sz], "{line:?}");
        met += 1;
    }
    assert!(met >= 36, "only {met} lines");
}

#[test]
fn a_loss_or_a_crash_adds_an_output() {
    let text = "#output m. m() | y <- Start(), To(y). #persist m. #node a { To(b). } #node b.";
    let brute = BruteForce::new(&parse(text), 3, 12).unwrap();
    let count = |lose, crash| {
        let scope = Scope { faults: Network { lose, crash, restart: 0 }, ..Scope::new(3) };
        brute.outputs(Semantics::Causal, scope).len()
    };
    assert_eq!([count(0, 0), count(1, 0), count(0, 1)], [1, 2, 2]);
}

#[test]
fn random_programs_are_valid_and_get_every_verdict() {
    let (mut seen, mut answered) = (BTreeSet::new(), 0);
    for seed in 0..150 {
        let program = parse(&random_program(seed));
        let Some(brute) = BruteForce::deepest(&program, 4, 8) else { continue };
        let answers = brute.answers(Scope::new(brute.horizon()));
        answered += 1;
        seen.insert(format!("{:?}", (answers.consistent, answers.tolerant)));
        for (property, verdict) in program.properties().iter().zip(answers.properties) {
            if verdict != Verdict::Unknown {
                seen.insert(format!("{:?}", (property.claim, property.mode, verdict)));
            }
        }
    }
    assert_most_compared(answered, 150);
    assert_eq!(seen.len(), 4 + 2 * 4 * 2, "{seen:#?}");
}
