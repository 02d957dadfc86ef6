//! `conform --fuzz`, and what the suite and its vectors catch in the semi-naive runtime.

use std::fs;
use std::process::Command;

use itertools::Itertools;
use serde_json::Value;

use crate::conform::{RUNTIME, conform};
use crate::harness::{ROOT, Scratch, files_in, finish, run};

const SEMINAIVE: [&str; 3] = ["python3", "-B", "runtimes/seminaive/runtime.py"];

fn with_bug(bug: &str) -> Vec<&str> {
    [&SEMINAIVE[..], &["--bug", bug]].concat()
}

#[test]
fn right_runtimes_pass_within_what_they_declare() {
    let fuzz = |runtime: &[&str]| {
        conform(&Scratch::new(), &["--fuzz", "-n", "40", "--seed", "7"], runtime)
            .exits(0)
            .says("40 programs passed")
    };
    fuzz(&SEMINAIVE).says("left out compounds, choice, restarts,");
    assert!(!fuzz(&["python3", RUNTIME]).stdout.contains("left out"));
}

#[test]
fn a_failure_is_shrunk_and_saved_and_runs_again() {
    for bug in
        ["delta-first-atom", "rounds-5", "strata-merged", "forget-after-12", "floor-division"]
    {
        let scratch = Scratch::new();
        let report =
            conform(&scratch, &["--fuzz"], &with_bug(bug)).exits(1).says("The smallest case");
        let [program, vector] = ["ded", "jsonl"].map(|extension| {
            let saved = files_in(scratch.path("failures"), extension).into_iter().exactly_one();
            saved.unwrap().to_str().unwrap().to_owned()
        });
        assert!(
            fs::read_to_string(&program).unwrap().matches("<-").count() <= 8,
            "{}",
            report.stdout
        );
        let replay =
            |runtime: &[&str]| run(&[&["conform", "--replay", &vector, "--"], runtime].concat());
        replay(&with_bug(bug)).exits(1);
        replay(&SEMINAIVE).exits(0);
        run(&["diff", &program, &vector]).exits(1).says("the semantics");
    }
}

#[test]
fn a_seed_decides_the_failure() {
    let found = |seed| {
        let scratch = Scratch::new();
        conform(&scratch, &["--fuzz", "--seed", seed], &with_bug("count-bag")).exits(1);
        fs::read_to_string(&files_in(scratch.path("failures"), "jsonl")[0]).unwrap()
    };
    assert_eq!(found("3"), found("3"));
    assert_ne!(found("3"), found("4"));
}

#[test]
fn a_timeout_is_a_budget_unless_a_number_of_programs_is_asked_for() {
    conform(&Scratch::new(), &["--fuzz", "--timeout", "5"], &SEMINAIVE).exits(0);
    conform(&Scratch::new(), &["--fuzz", "--timeout", "1", "-n", "9999"], &SEMINAIVE).exits(3);
}

#[test]
fn a_runtime_that_takes_nothing_does_not_pass() {
    let script = r#"while read -r _; do echo '{"unsupported":"all"}'; done"#;
    for flags in [&["--fuzz"][..], &["--fuzz", "--allow-unsupported"]] {
        conform(&Scratch::new(), flags, &["sh", "-c", script]).exits(3);
    }
}

#[test]
fn the_suite_names_the_missing_fact_of_a_fixpoint_that_is_cut_short() {
    let bugs = [
        ("delta-first-atom", "late-join"),
        ("rounds-5", "chain"),
        ("strata-merged", "deep-strata"),
        ("forget-after-12", "idle"),
    ];
    for (bug, name) in bugs {
        let program = format!("suite/{name}.ded");
        let report =
            conform(&Scratch::new(), &[&program, "--steps", "60"], &with_bug(bug)).exits(1);
        assert!(bug == "strata-merged" || !report.stdout.contains("negation"), "{}", report.stdout);
    }
    let arguments = ["suite/negation-after-recursion.ded"];
    let report =
        conform(&Scratch::new(), &arguments, &with_bug("rounds-5")).exits(1).says("missing fact");
    assert!(!report.stdout.contains("must be complete"), "{}", report.stdout);
}

/// The number of steps in a folder of vectors at which the runtime's reply is not the expected one.
fn wrong_steps(folder: &str, runtime: &[&str]) -> usize {
    let texts = files_in(folder, "jsonl")
        .into_iter()
        .map(|path| fs::read_to_string(path).unwrap())
        .join("");
    let lines = texts.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let lines = lines.filter(|line| line["send"]["op"] != "end").collect_vec();
    let requests = lines.iter().map(|line| format!("{}\n", line["send"])).join("");
    let replies = finish(Command::new(runtime[0]).args(&runtime[1..]).current_dir(ROOT), requests)
        .exits(0)
        .json_lines();
    let sets = |reply: &Value| {
        ["facts", "sent"].map(|key| {
            reply[key].as_array().unwrap().iter().map(Value::to_string).sorted().collect_vec()
        })
    };
    let steps = lines.iter().zip_eq(&replies).filter(|(line, _)| line["send"]["op"] == "step");
    steps.filter(|(line, reply)| sets(&line["expect"]) != sets(reply)).count()
}

#[test]
fn the_vectors_of_the_suite_catch_bugs_with_no_driver() {
    let (scratch, programs) = (Scratch::new(), files_in("suite", "ded").len());
    let folder = scratch.path("vectors");
    run(&["vectors", "--suite", "-n", "2", "--out", &folder])
        .exits(0)
        .says(&format!("{programs} programs"));
    assert_eq!(wrong_steps(&folder, &SEMINAIVE), 0);
    for bug in ["delta-first-atom", "forget-after-100"] {
        assert_ne!(wrong_steps(&folder, &with_bug(bug)), 0, "{bug}");
    }
}
