//! The files in `tests/formats/saved` are from the release that brought each format, and never change. We still read
//! each that we read then, and still write each key that we wrote.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use serde_json::Value;

use crate::conform::RUNTIME;
use crate::harness::{ROOT, Scratch, files_in, run};

const PROGRAM: &str = "tests/formats/program.ded";

fn saved(name: &str) -> String {
    format!("{ROOT}/tests/formats/saved/{name}")
}

/// The path to each key in a file of JSON values, with each `format` and its value.
fn keys(text: &str) -> BTreeSet<String> {
    let values = serde_json::Deserializer::from_str(text).into_iter::<Value>();
    let mut open: Vec<_> = values.map(|value| (String::new(), value.unwrap())).collect();
    let mut found = BTreeSet::new();
    while let Some((path, value)) = open.pop() {
        match value {
            Value::Array(items) => open.extend(items.into_iter().map(|one| (path.clone(), one))),
            Value::Object(members) => {
                open.extend(members.into_iter().map(|(key, one)| (format!("{path}.{key}"), one)));
            }
            Value::String(name) if path.ends_with(".format") => {
                found.insert(path.clone() + &name);
            }
            _ => {}
        }
        found.insert(path);
    }
    found
}

#[track_caller]
fn has_the_keys_of(name: &str, text: &str) {
    let (then, now) = (keys(&fs::read_to_string(saved(name)).unwrap()), keys(text));
    let gone: Vec<_> = then.difference(&now).collect();
    assert!(gone.is_empty(), "{name} had {gone:?}");
}

#[test]
fn every_key_is_still_written() {
    let commands = include_str!("../formats/commands.json");
    for (name, command) in serde_json::from_str::<BTreeMap<&str, &str>>(commands).unwrap() {
        let scratch = Scratch::new();
        let folder = scratch.path("out");
        let words = command.split(' ').map(|word| if word == "SCRATCH" { &folder } else { word });
        let mut words: Vec<&str> = words.collect();
        words.splice(1..1, ["--format", "json"]);
        has_the_keys_of(&format!("{name}.json"), &run(&words).stdout);
        if name == "vectors" {
            let vector = fs::read_to_string(&files_in(&folder, "jsonl")[0]).unwrap();
            has_the_keys_of("vector.jsonl", &vector);
        }
    }
}

#[test]
fn a_certificate_still_has_every_key() {
    let scratch = Scratch::new();
    run(&["prove", PROGRAM, "--only=properties", "--certificate", &scratch.path("c")]).exits(0);
    has_the_keys_of("certificate.json", &scratch.read("c"));
}

#[test]
fn every_input_is_still_read() {
    let [trace, log, output, part, vector] =
        ["trace.json", "log.jsonl", "output.json", "calm-part.json", "vector.jsonl"].map(saved);
    run(&["verify", PROGRAM, "--trace", &trace, "--complete"]).exits(0);
    run(&["verify", PROGRAM, "--trace", &log]).exits(0).says("facts of B, T");
    run(&["verify", PROGRAM, "--output", &output]).exits(0);
    run(&["diff", &trace, &trace]).exits(0);
    run(&["explain", PROGRAM, "--trace", &trace, "--fact", "T(1)"]).exits(0);
    run(&["conform", PROGRAM, "--replay", &vector, "--", "python3", RUNTIME]).exits(0);
    run(&["certify", PROGRAM, "--certificate", &saved("certificate.json")]).exits(0);
    let merged = run(&["calm", "--merge", &part, "--format", "json"]).json();
    assert_eq!(merged["format"], "dedalus-calm/1");
}
