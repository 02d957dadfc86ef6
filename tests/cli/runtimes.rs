//! The Python runtime: right without a bug, and caught with each.

use std::fs;
use std::process::Command;

use crate::conform::{RUNTIME, conform};
use crate::harness::{Outcome, ROOT, Scratch, files_in, finish, run, run_with_input};

/// Each seeded bug, a program of the suite that shows it, and the words that lead to it.
const BUGS: [(&str, &str, &str); 5] = [
    ("persistent-messages", "message", "A message holds only at the step at which it arrives."),
    ("next-at-once", "next", "derives it for the next step, so it does not hold yet"),
    ("early-negation", "strata", "A relation must be complete before its negation is read."),
    ("drop-to-self", "message-to-self", "A message to the node itself is sent like any other."),
    ("one-message", "messages-together", "arrive together, and a step takes all of them"),
];

#[test]
fn it_passes_the_suite_which_exercises_every_rule() {
    let arguments = ["--suite", "-n", "5", "--format", "json"];
    let report = conform(&Scratch::new(), &arguments, &["python3", RUNTIME]).exits(0).json();
    for program in report["programs"].as_array().unwrap() {
        for rule in program["coverage"]["rules"].as_array().unwrap() {
            // Some rules are there to show that they derive nothing.
            assert!(rule["fired"] == true || rule["blocked"] == true, "{rule}");
        }
    }
}

#[test]
fn it_passes_the_cases() {
    conform(&Scratch::new(), &["tests/cases", "-n", "3"], &["python3", RUNTIME]).exits(0);
}

#[test]
fn conform_catches_each_bug() {
    for (bug, name, words) in BUGS {
        let program = format!("suite/{name}.ded");
        conform(&Scratch::new(), &[&program], &["python3", RUNTIME, "--bug", bug])
            .exits(1)
            .says(words)
            .says("No shorter schedule fails.");
    }
}

const ENVIRONMENT: &str = "tests/cases/environment";

/// `conform` takes `--crash` only where a detector shows it.
fn faults_for(program: &str) -> &'static [&'static str] {
    match program.ends_with("detector.ded") {
        true => &["--restart", "1", "--crash", "1"],
        false => &["--restart", "1"],
    }
}

#[test]
fn it_passes_the_cases_with_choices_restarts_and_compounds() {
    conform(&Scratch::new(), &[ENVIRONMENT, "-n", "3"], &["python3", RUNTIME]).exits(0);
    for program in files_in(ENVIRONMENT, "ded") {
        let program = program.to_str().unwrap();
        let arguments = [&[program, "-n", "5"], faults_for(program)].concat();
        conform(&Scratch::new(), &arguments, &["python3", RUNTIME]).exits(0);
    }
}

#[test]
fn it_passes_saved_vectors_with_choices_restarts_and_notices() {
    for (name, key) in [("revote", "chosen"), ("replay", "restarted"), ("detector", "down")] {
        let (scratch, program) = (Scratch::new(), format!("{ENVIRONMENT}/{name}.ded"));
        let (faults, folder) = (faults_for(&program), scratch.path("vectors"));
        run(&[&["vectors", &program, "-n", "6", "--out", &folder], faults].concat()).exits(0);
        let mut has_key = false;
        for vector in files_in(&folder, "jsonl") {
            let text = fs::read_to_string(&vector).unwrap();
            has_key |= text.lines().skip(1).any(|step| step.contains(&format!("\"{key}\"")));
            let replay = ["conform", &program, "--replay", vector.to_str().unwrap()];
            run(&[&replay[..], faults, &["--", "python3", RUNTIME]].concat()).exits(0);
        }
        assert!(has_key, "no step of {name} has `{key}`");
    }
}

#[test]
fn it_computes_with_tuples_and_sets() {
    let scratch = Scratch::new();
    let program = scratch.write(
        "p.ded",
        "R(3). R(a). R((1, 2)). R((1, 2, 0)). R((2, (a, 1))). R({}). R({2}). R({1, 3}). R({(1, a)}).
         less(x, y) <- R(x), R(y), x < y.
         ends(min<x>, max<x>) <- R(x).
         pairs(set<x, y>) <- R((x, y)).
         first(x) <- R(s), (x, _) in s.
         other({x, 2}, (x, x)) <- R(x), not x in {3, {}}.",
    );
    conform(&scratch, &[&program, "-n", "1", "--steps", "1"], &["python3", RUNTIME]).exits(0);
}

#[test]
fn conform_catches_each_bug_in_choices_restarts_and_compounds() {
    let bugs = [
        ("ignores-chosen", "choose", "missing fact pick(ann, 2, 2)"),
        ("ignores-chosen", "optional", "missing fact take("),
        ("trusts-chosen", "optional", "extra fact take("),
        ("survives-restart", "restart", "extra fact lost()"),
        ("tuples-backwards", "values", "extra fact top((1, c))"),
    ];
    for (bug, name, words) in bugs {
        let program = format!("{ENVIRONMENT}/{name}.ded");
        let runtime = ["python3", RUNTIME, "--bug", bug];
        conform(&Scratch::new(), &[&program, "--restart", "1"], &runtime).exits(1).says(words);
    }
}

/// A run that the runtime makes on its own network.
fn simulate(program: &str, flags: &[&str]) -> Outcome {
    let scratch = Scratch::new();
    run(&["vectors", program, "-n", "1", "--out", &scratch.path("")]).exits(0);
    let mut python = Command::new("python3");
    python.args(["-B", "runtimes/python/simulate.py", &scratch.path("vector-0001.jsonl")]);
    finish(python.args(["--steps", "40"]).args(flags).current_dir(ROOT), "")
}

/// `verify` on the log of such a run.
fn verify_own_run(program: &str, flags: &[&str]) -> Outcome {
    let log = simulate(program, flags).exits(0).stdout;
    run_with_input(&["verify", program, "--trace", "-", "--complete"], log)
}

#[test]
fn its_network_makes_choices_and_refuses_directives_that_it_would_break() {
    let case = |name: &str| format!("{ENVIRONMENT}/{name}.ded");
    for name in ["choose", "fair", "revote", "update", "values"] {
        verify_own_run(&case(name), &[]).exits(0);
    }
    simulate(&case("fair"), &[]).exits(0).says(r#"["ring"]"#);
    simulate(&case("fifo"), &[]).exits(1).complains("cannot keep to `#fifo`");
    simulate(&case("serial"), &[]).exits(1).complains("cannot keep to `#serial`");
}

#[test]
fn verify_catches_each_bug() {
    for (bug, name, words) in BUGS {
        let program = format!("suite/{name}.ded");
        verify_own_run(&program, &[]).exits(0);
        verify_own_run(&program, &["--bug", bug]).exits(1).says(words);
    }
}

#[test]
fn verify_catches_a_network_that_duplicates() {
    verify_own_run("examples/once.ded", &[]).exits(0);
    verify_own_run("examples/once.ded", &["--bug", "duplicates"]).exits(1).says("twice");
}
