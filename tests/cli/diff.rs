//! `diff`.

use serde_json::{Value, json};

use crate::harness::{Scratch, run, run_with_input};

const PROGRAM: &str = "examples/nonemptiness.ded";

fn diff(arguments: &[&str]) -> Value {
    run(&[&["diff", "--format", "json"], arguments].concat()).json()
}

#[test]
fn an_intolerant_program_shows_the_cycle_and_the_rule() {
    run(&["diff", PROGRAM])
        .exits(1)
        .says("closes the cycle")
        .says("(line 8)")
        .says("first difference");
    let found = diff(&[PROGRAM]);
    assert_eq!(found["sides"][0]["output"], json!([["T"]]));
    assert_eq!(found["sides"][1]["output"], json!([]));
    assert_eq!(found["sides"][1]["into_past"][0]["fact"], json!(["B"]));
    assert_eq!((&found["cause"]["line"], &found["closest"]), (&json!(8), &json!(true)));
}

#[test]
fn the_pair_is_the_closest_at_the_least_horizon() {
    // One of three messages must move, so one receipt goes and one comes.
    let program = "#output T. #persist T. m(i) | x <- Start(), R(i), Id(x). R(1..3).\n\
                   T() <- m(1), m(2), m(3).";
    let found = run_with_input(&["diff", "-", "--format", "json"], program).exits(1).json();
    assert_eq!(found["distance"], 2);
    for side in found["sides"].as_array().unwrap() {
        assert_eq!(side["trace"]["semantics"], "causal");
        assert!(side["trace"]["steps"].as_array().unwrap().len() <= 4);
    }
}

#[test]
fn a_tolerant_program_has_no_difference() {
    run(&["diff", "examples/emptiness.ded"])
        .exits(0)
        .says("No two models differ")
        .says("in every run");
}

#[test]
fn properties_do_not_count_as_a_difference() {
    run_with_input(&["diff", "-"], "T() <- Id(x). #never T(). #require properties.").exits(0);
    run_with_input(&["diff", "-"], include_str!("../../examples/register.ded")).exits(1);
}

#[test]
fn an_only_directive_hides_no_difference() {
    let program = format!(
        "{}\n#never T(). #only properties.",
        include_str!("../../examples/coincidence.ded")
    );
    run_with_input(&["diff", "-"], &program).exits(1).says("first difference");
}

#[test]
fn no_lasso_is_unknown() {
    run(&["diff", "tests/cases/counter.ded"]).exits(3);
    assert_eq!(diff(&["tests/cases/counter.ded"])["differ"], "unknown");
}

#[test]
fn saved_traces_are_compared_with_or_without_their_program() {
    let scratch = Scratch::new();
    let found = diff(&[PROGRAM, "--out", &scratch.path("")]);
    let (causal, sz) = (scratch.path("causal.json"), scratch.path("sz.json"));
    run(&["diff", &causal, &causal]).exits(0).says("the same trace");
    run(&["diff", &causal, &sz]).exits(1).says("closes the cycle");
    run(&["diff", PROGRAM, &causal, &sz]).exits(1).says("(line 8)");
    assert_eq!(diff(&[&causal, &sz])["distance"], found["distance"]);
}

#[test]
fn traces_that_cannot_be_compared_are_bad_input() {
    let scratch = Scratch::new();
    let save =
        |name, program| scratch.write(name, run(&["run", program, "--format", "json"]).stdout);
    let (one, three) = (save("one.json", PROGRAM), save("three.json", "examples/lock.ded"));
    run(&["diff", &one]).exits(2).complains("give two .json files");
    run(&["diff", &one, &three]).exits(2).complains("different nodes");
    run(&["diff", "examples/coincidence.ded", &one, &one]).exits(2).complains("one.json");
    run(&["diff", &one, &scratch.write("cut.json", "{\"format\":")]).exits(2).complains("cut.json");
}

#[test]
fn prefix_lists_exactly_the_traces_that_causality_removes() {
    let question = [PROGRAM, "--prefix", "--horizon", "3"];
    let count = |semantics| {
        let outcome =
            run(&[&["models", "--count", "--semantics", semantics], &question[..]].concat());
        outcome.stdout.trim().parse::<usize>().unwrap()
    };
    let listed = |most| {
        let outcome = run(&[&["diff", "-n", most, "--format", "json"], &question[..]].concat());
        outcome.exits(1).json_lines().len()
    };
    assert_eq!(listed("0"), count("sz") - count("causal"));
    assert_eq!(listed("2"), 2);
    run_with_input(&["diff", "-", "--prefix"], "T() <- Id(x).").exits(0);
}

#[test]
fn a_crash_comes_before_its_effects() {
    let program = "#output T. #persist T. T() | y <- Start(), To(y). #node a. #node b { To(a). }";
    let found =
        run_with_input(&["diff", "-", "--crash", "1", "--format", "json"], program).exits(1);
    let found = found.json();
    let loops = found["sides"].as_array().unwrap().iter().map(|side| &side["trace"]["loop"]);
    let first = found["first"]["node"].as_str().unwrap();
    assert!(loops.into_iter().any(|starts| starts[first].is_null()), "{found}");
}
