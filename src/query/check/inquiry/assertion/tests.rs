//! The verdict on `pre` and `post` against a brute force, which judges every lasso.

use itertools::Itertools;
use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;

use super::Note;
use crate::model::Network;
use crate::query::{Encoding, Options, Verdict};
use crate::testing::{Answers, BruteForce, Scope, assert_most_compared, seeds};
use crate::{Loader, check};

/// A question from `a` to `b`, a reply, and a claim on what they end with: one line of each group.
fn random_program(seed: u64) -> String {
    const GROUPS: [&[&str]; 5] = [
        &[
            "ask(B)@async :- go(A), peer(A, B);",
            "ask(B)@async :- began(A), peer(A, B);",
            "ask(B)@async :- began(A), peer(A, B), notin done(A);",
        ],
        &[
            "asked(B) :- ask(B); asked(B)@next :- asked(B);",
            "asked(B) :- ask(B);",
            "asked(B)@next :- ask(B), notin asked(B); asked(B)@next :- asked(B), notin ask(B);",
        ],
        &[
            "reply(A)@async :- ask(B), peer(B, A);",
            "reply(A)@async :- asked(B), peer(B, A);",
            "reply(A)@async :- peer(B, A), notin asked(B), notin began(B);",
        ],
        &[
            "pre(A) :- began(A);",
            "pre(A) :- done(A);",
            "pre(A) :- asked(B), peer(B, A), notin crash(B, A, _);",
            "pre(A) :- began(A), notin crash(A, _, _);",
            "pre(A) :- go(A)@1, crash(A, _, _);",
        ],
        &[
            "post(A) :- done(A);",
            "post(A) :- peer(A, B), asked(B);",
            "post(A) :- peer(A, B), notin behind(B); behind(B) :- peer(B, A), done(A), notin asked(B);",
            "post(A) :- began(A), notin reply(A);",
            "post(A) :- began(A); post(A)@next :- post(A);",
        ],
    ];
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let fixed = r#"
        peer("a", "b")@1; peer("b", "a")@1; peer(A, B)@next :- peer(A, B);
        go("a")@1; began(A) :- go(A); began(A)@next :- began(A);
        done(A) :- reply(A); done(A)@next :- done(A);"#;
    let chosen = GROUPS.map(|group| *group.choose(&mut random).unwrap());
    [fixed].into_iter().chain(chosen).join("\n")
}

#[test]
fn random_programs_have_the_verdict_of_a_brute_force() {
    let mut kinds = Vec::new();
    for seed in seeds(60) {
        let text = random_program(seed);
        let program = Loader::new().text("test", &*text).molly(["a", "b"]).load().unwrap();
        let faults = Network { lose: seed as usize % 2, crash: seed as usize / 2 % 2, restart: 0 };
        let scope = Scope { faults, ..Scope::new(3) };
        let expected = BruteForce::new(&program, 3, 12).unwrap().answers(scope).properties;
        for encoding in [Encoding::Tuned, Encoding::Literal] {
            let options = Options { caveats: false, ..scope.options(encoding) };
            let report = check(&program, &options).unwrap();
            let found = Answers::from(&report).properties;
            // The brute force does not ask whether anything is owed.
            let vacuous = report.notes.iter().any(|note| matches!(note, Note::Vacuous));
            let claimed = if vacuous { vec![Verdict::Yes] } else { found.clone() };
            assert_eq!(claimed, expected, "seed {seed}, {encoding:?}, {faults:?}\n{text}");
            assert!(!vacuous || found == [Verdict::Unknown], "seed {seed}");
            let settled = report.stats.settled.iter();
            let mut by = settled.filter(|(question, _)| question.contains("property"));
            kinds.push((found[0], by.next().map(|(_, by)| *by)));
        }
    }
    let settled = kinds.iter().filter(|(found, _)| *found != Verdict::Unknown);
    assert_most_compared(settled.count(), kinds.len());
    let has = |verdict| kinds.iter().any(|(found, _)| *found == verdict);
    assert!(has(Verdict::No) && has(Verdict::Unknown), "{kinds:?}");
    assert!(kinds.contains(&(Verdict::Yes, Some("explicit states"))), "{kinds:?}");
}
