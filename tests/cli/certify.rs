//! `prove --certificate` and `certify`.

use serde_json::{Value, json};

use crate::harness::{Outcome, Scratch, run};

const WAL: &str = "benches/programs/wal.ded";

fn certificate(file: &str) -> Value {
    let scratch = Scratch::new();
    run(&["prove", file, "--only", "properties", "--certificate", &scratch.path("c")]).exits(0);
    serde_json::from_str(&scratch.read("c")).unwrap()
}

fn certify(file: &str, certificate: &Value) -> Outcome {
    let scratch = Scratch::new();
    run(&["certify", file, "--certificate", &scratch.write("c.json", certificate.to_string())])
}

#[test]
fn a_certificate_says_what_it_covers() {
    let covered = certify("examples/lock.ded", &certificate("examples/lock.ded")).exits(0);
    covered.says("covered \"two holders\"").says("not covered \"a client starves\"");
}

#[test]
fn a_good_certificate_is_rejected_for_the_twin() {
    for name in ["bracha", "chain", "snapshot", "wal"] {
        let [sound, twin] = ["", "_bug"].map(|end| format!("benches/programs/{name}{end}.ded"));
        let certificate = certificate(&sound);
        certify(&sound, &certificate).exits(0);
        certify(&twin, &certificate).exits(1).says("Rejected");
    }
}

#[test]
fn the_check_is_of_the_rules_and_not_of_the_text() {
    let scratch = Scratch::new();
    let text = include_str!("../../benches/programs/wal.ded");
    let file = scratch.write("wal.ded", format!("// A new comment.\n{text}"));
    certify(&file, &certificate(WAL)).exits(0);
    certify("examples/lock.ded", &certificate(WAL)).exits(1);
}

#[test]
fn a_tampered_certificate_is_rejected() {
    let good = certificate(WAL);
    let tampered = |pointer: &str, change: &dyn Fn(&mut Vec<Value>)| {
        let mut copy = good.clone();
        change(copy.pointer_mut(pointer).unwrap().as_array_mut().unwrap());
        certify(WAL, &copy)
    };
    let states = "/invariant/form/states/states";
    tampered(states, &|all| all.clear()).exits(1).says("start");
    tampered(states, &|all| all.truncate(all.len() / 2)).exits(1);
    tampered(states, &|all| all.iter_mut().for_each(|state| state[1] = json!([]))).exits(1);
    tampered("/invariant/form/states/locals", &|all| {
        all.iter_mut().for_each(|local| local["memory"] = json!([]));
    })
    .exits(1);
    tampered("/never", &|all| all.push("no such property".into())).exits(1);
    tampered("/sometimes/0/trace/steps", &|all| all[0]["facts"] = json!([])).exits(1);
    tampered(states, &|all| all[0][0] = json!([1_000_000])).exits(2).complains("no certificate");
}

#[test]
fn a_certificate_that_claims_nothing_is_no_pass() {
    let mut empty = certificate(WAL);
    (empty["never"], empty["sometimes"]) = (json!([]), json!([]));
    certify(WAL, &empty).exits(3);
    empty = certificate(WAL);
    empty["invariant"] = Value::Null;
    assert_ne!(certify(WAL, &empty).status, 0);
    certify(WAL, &json!({"format": "dedalus-certificate/1"})).exits(2);
}

#[test]
fn a_fact_that_is_only_said_to_have_held_refutes_no_negation() {
    let scratch = Scratch::new();
    let program = r#"#persist T. T(1) <- Start(). Ok(2). #never "bad": ever T(x), not Ok(x)."#;
    let local = |step: u32, memory: Value| json!({"node": "n0", "step": step, "memory": memory, "ignored": 0});
    let held = |fact: u32| json!({"node": "n0", "fact": fact, "held": true});
    let states = json!({
        "copies": 1,
        "facts": [["T", 1], ["Ok", 1]],
        "tokens": [held(0), held(1)],
        "ignored": [{"memory": [], "messages": []}],
        "locals": [local(0, json!([])), local(1, json!([0]))],
        "states": [[[0], [0, 1]], [[1], [0, 1]]],
    });
    let forged = json!({
        "format": "dedalus-certificate/1", "max_int": 10, "never": ["bad"], "sometimes": [],
        "invariant": {"reads": [], "form": {"states": states}},
    });
    certify(&scratch.write("ever.ded", program), &forged).exits(1).says("bad");
}

#[test]
fn fail_fast_does_not_keep_a_pass_from_its_certificate() {
    let scratch = Scratch::new();
    let flags = ["--fail-fast", "--certificate", &scratch.path("c.json")];
    run(&[&["prove", "benches/programs/wal_bug.ded"], &flags[..]].concat()).exits(1);
    run(&[&["prove", WAL], &flags[..]].concat()).exits(0);
    run(&["certify", WAL, "--certificate", flags[2]]).exits(0);
}

#[test]
fn a_certificate_replaces_only_a_certificate() {
    let scratch = Scratch::new();
    let notes = scratch.write("notes.json", "{}");
    run(&["prove", WAL, "--certificate", &notes]).exits(2);
    assert_eq!(scratch.read("notes.json"), "{}");
    for _ in 0..2 {
        run(&["prove", WAL, "--certificate", &scratch.path("c.json")]).exits(0);
    }
}
