//! `vectors`. The crate in `tests/itf` reads its ITF files.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use serde_json::Value;

use crate::conform::RUNTIME;
use crate::harness::{ROOT, Scratch, files_in, finish, run};

const PROGRAM: &str = "suite/request-reply.ded";

/// The text of each file that `vectors` writes.
fn vectors(program: &str, flags: &[&str]) -> Vec<String> {
    let scratch = Scratch::new();
    let out = scratch.path("vectors");
    run(&[&["vectors", program, "--out", &out], flags].concat()).exits(0);
    files_in(&out, "jsonl").iter().map(|path| fs::read_to_string(path).unwrap()).collect()
}

fn exchanges(vector: &str) -> Vec<Value> {
    vector.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn as_set(list: &Value) -> BTreeSet<String> {
    list.as_array().into_iter().flatten().map(Value::to_string).collect()
}

#[test]
fn a_seed_fixes_the_vectors() {
    let with_seed = |seed| vectors(PROGRAM, &["-n", "3", "--seed", seed]);
    assert_eq!(with_seed("1").len(), 3);
    assert_eq!(with_seed("1"), with_seed("1"));
    assert_ne!(with_seed("1"), with_seed("2"));
}

#[test]
fn a_right_runtime_gives_what_a_vector_expects() {
    let exchanges = exchanges(&vectors("tests/cases/commit.ded", &["-n", "1"])[0]);
    let requests: Vec<_> = exchanges.iter().map(|line| line["send"].to_string()).collect();
    let mut python = Command::new("python3");
    let replies = finish(python.arg(RUNTIME).current_dir(ROOT), requests.join("\n")).json_lines();
    assert_eq!((replies.len(), exchanges.len()), (1 + 4 * 10, 2 + 4 * 10));
    for (reply, exchange) in replies.iter().zip(&exchanges) {
        for key in ["observe", "facts", "sent"] {
            assert_eq!(as_set(&reply[key]), as_set(&exchange["expect"][key]), "{exchange}");
        }
    }
}

#[test]
fn a_few_vectors_reach_the_end_of_a_protocol() {
    let out = Scratch::new();
    let arguments = ["vectors", "tests/cases/paxos.ded", "-n", "2", "--format", "json", "--out"];
    let summary = run(&[&arguments[..], &[&out.path("")]].concat()).exits(0).json();
    for rule in summary["coverage"]["rules"].as_array().unwrap() {
        assert!(
            rule["fired"] == true && (rule["blocked"] == true || rule["constant"] == true),
            "{rule}"
        );
    }
}

#[test]
fn no_other_command_knows_itf() {
    run(&["run", PROGRAM, "--format", "itf"]).exits(2);
}
