//! `prove`, and what `check` says of every run.

use std::process::Command;

use serde_json::{Value, json};

use crate::harness::{Outcome, ROOT, Scratch, command, finish, run, run_with_input};

fn prove(program: &str, flags: &[&str]) -> Outcome {
    run_with_input(&[&["prove", "-", "--format", "json"], flags].concat(), program)
}

fn check(program: &str, flags: &[&str]) -> Outcome {
    run_with_input(&[&["check", "-"], flags].concat(), program)
}

fn note<'a>(report: &'a Value, kind: &str) -> &'a Value {
    let mut notes = report["notes"].as_array().unwrap().iter();
    notes.find(|note| note["kind"] == kind).unwrap_or_else(|| panic!("no {kind} in {report}"))
}

/// It fails only after `$last` rounds of messages.
const ROUNDS: &str = r#"
    #const last = 30.
    #require properties.
    round(0) | x     <- Start(), Id(x).
    round(i + 1) | x <- round(i), Id(x), i < $last.
    #never "late": round(30).
"#;

#[test]
fn real_protocols_are_proved_and_their_twins_refuted() {
    for name in ["bracha", "chain", "multipaxos", "snapshot", "wal"] {
        let report = run(&["prove", &format!("benches/programs/{name}.ded"), "--format", "json"]);
        for property in report.exits(0).json()["properties"].as_array().unwrap() {
            assert_eq!([&property["holds"], &property["unbounded"]], [&json!("yes"), &json!(true)]);
        }
        run(&["prove", &format!("benches/programs/{name}_bug.ded"), "--fail-fast"]).exits(1);
    }
    run(&["prove", "benches/programs/raft_bug.ded", "--fail-fast"]).exits(1);
}

#[test]
fn consistency_is_settled_on_every_case_that_has_a_verdict_at_horizon_20() {
    let expected = std::fs::read_to_string(format!("{ROOT}/tests/cases/expected.jsonl")).unwrap();
    let lines = expected.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    for line in lines.filter(|line| line["horizon"] == 20) {
        let file = format!("tests/cases/{}.ded", line["case"].as_str().unwrap());
        let report = run(&["prove", &file, "--only", "consistent", "--format", "json"]).json();
        assert_eq!(report["consistent"], line["consistent"], "{file}");
    }
}

#[test]
fn a_failure_is_found_at_any_depth_and_gives_the_horizon() {
    let report = prove(ROUNDS, &[]).exits(1).json();
    assert_eq!(report["horizon"], 32);
    assert_eq!(prove(ROUNDS, &["--const", "last=29"]).exits(0).json()["horizon"], 1);
    prove(ROUNDS, &["--horizon", "5"]).exits(2).complains("--horizon");
}

#[test]
fn a_horizon_keeps_its_meaning_and_the_report_says_what_lies_beyond() {
    let report = check(ROUNDS, &["--horizon", "8", "--format", "json"]).exits(0).json();
    assert_eq!(report["properties"][0]["unbounded"], false);
    assert!(note(&report, "fails-beyond")["text"].as_str().unwrap().contains("32"), "{report}");
    check(ROUNDS, &["--horizon", "8"]).says("up to 8 steps");
    check(ROUNDS, &["--horizon", "8", "--const", "last=29"]).exits(0).says("in every run");
}

#[test]
fn a_value_that_grows_without_end_is_unknown_and_its_rule_is_named() {
    let counter = "#require properties. #never n(i), i < 0.\nn(0)@0.\nn(i + 1)@next <- n(i).";
    for flags in [&[][..], &["--max-int", "50"]] {
        let report = prove(counter, flags).exits(3).json();
        assert!(note(&report, "past-max-int")["text"].as_str().unwrap().contains("line 3"));
        assert!(note(&report, "unfinished")["text"].as_str().unwrap().contains("10 steps"));
    }
    // A division by zero lies beyond the bound, so the witness is not enough for a pass.
    let late = "n(0)@0. n(x + 1)@next <- n(x). K(40). q(10 / (x - k * k)) <- n(x), K(k).
                #require properties. #sometimes n(3).";
    assert_eq!(prove(late, &[]).exits(3).json()["properties"][0]["holds"], "yes");
}

#[test]
fn tolerance_is_yes_only_with_a_proof_for_every_model() {
    for (name, tolerant) in [("closure", "yes"), ("emptiness", "yes"), ("nonemptiness", "no")] {
        let report = run(&["prove", &format!("examples/{name}.ded"), "--format", "json"]).json();
        assert_eq!(report["tolerant"], tolerant, "{name}");
        assert_eq!(report["unbounded"], json!({"consistent": true, "tolerant": true}));
    }
    // Only a search with time shows that no second token comes from the future.
    let report = run(&["prove", "tests/cases/twice.ded", "--format", "json"]).exits(3).json();
    assert_eq!([&report["consistent"], &report["tolerant"]], ["yes", "unknown"]);
}

#[test]
fn a_limit_says_how_far_each_question_got() {
    let flags = ["--const", "terms=4", "--const", "entries=4", "--timeout", "3", "--format=json"];
    let report = run(&[&["prove", "examples/raft.ded"], &flags[..]].concat()).exits(3).json();
    assert!(note(&report, "open")["text"].as_str().unwrap().contains("election safety"));
}

#[test]
fn a_step_that_stores_one_message_and_disarms_another_is_not_put_off() {
    let program = r#"#output bad. #persist p, r, bad. #node a { Go()@0. } #node b.
        p() | "b" <- Go(). q() | "b" <- Go(). r() | "b" <- Go().
        bad() <- q(), not p(). bad() <- q(), r()."#;
    assert_eq!(prove(program, &[]).exits(1).json()["consistent"], "no");
}

/// The other engines are slow here, so the circuit of real values decides.
#[test]
fn a_computed_value_that_no_rule_looks_at_stays_in_the_circuit() {
    let lock = r#"#persist c, dead. #output won. c(0)@0.
        a() | y <- Id(y). b() | y <- Id(y). top(max<x>) <- c(x). done() <- c(20).
        c(x + 1)@next <- top(x), a(), not b(), not done(), not dead().
        dead()@next <- b(), not done()."#;
    let blank = "v(x + 1) <- c(x), done(). won() <- v(_). #never won().";
    prove(&format!("{lock} {blank}"), &["--only", "properties"]).exits(1);
    let ignored = "#persist m, won, p, w. m(7)@next <- done(). s(sum<x>) <- m(x).
        won() <- s(7), p(1), p(2), p(3), p(4), p(5). P(1..5). p(x) | y <- P(x), Id(y).
        W(1..2). w(x) | y <- W(x), Id(y). #never w(x), x > 5. #require consistent, properties.";
    assert_eq!(prove(&format!("{lock} {ignored}"), &[]).exits(1).json()["consistent"], "no");
}

#[test]
fn another_prover_agrees_on_the_circuit() {
    let scratch = Scratch::new();
    for (name, verdict) in [("wal", "Property proved"), ("wal_bug", "was asserted")] {
        let file = format!("benches/programs/{name}.ded");
        let emitted = command(&["emit", &file, "--format", "aiger"]).output().unwrap();
        assert!(String::from_utf8_lossy(&emitted.stderr).contains("any number of times"));
        let script = format!("read {}; pdr", scratch.write("circuit.aig", emitted.stdout));
        finish(Command::new("berkeley-abc").args(["-c", &script]), "").says(verdict);
    }
    run(&["emit", "examples/closure.ded", "--format", "aiger"]).exits(2).complains("#never");
}
