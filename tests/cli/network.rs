//! `verify` on messages that are not received, on properties, and on long logs.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::harness::{Outcome, Scratch, run, run_with_input};

const WAIT: &str = "examples/logs/wait.ded";
const DROPPED: &str = include_str!("../../examples/logs/wait.jsonl");

fn verify(files: &[&str], log: &str, flags: &[&str]) -> Outcome {
    run_with_input(&[&["verify", "--trace", "-"], files, flags].concat(), log)
}

fn delivered() -> String {
    format!("{DROPPED}{}", json!({"node": "c", "step": 3, "received": [["hi", "b"]]}))
}

#[test]
fn a_dropped_message_is_listed_and_rejects_a_drained_log() {
    verify(&[WAIT], DROPPED, &["--complete"]).exits(0).says("hi(b) to c, sent at step 0 of b");
    let report = verify(&[WAIT], DROPPED, &["--drained", "--format", "json"]).exits(1).json();
    assert_eq!(report["kind"], "not-delivered");
    assert_eq!(report["unreceived"][0]["fact"], json!(["hi", "b"]));
    assert!(
        !verify(&[WAIT], &delivered(), &["--drained"]).exits(0).stdout.contains("not received")
    );
}

#[test]
fn a_drained_network_may_lose_what_the_flags_and_directives_allow() {
    let (scratch, both) =
        (Scratch::new(), DROPPED.replace(r#""received":[["hi","a"]]"#, r#""received":[]"#));
    verify(&[WAIT], DROPPED, &["--drained", "--lose", "1"]).exits(0);
    verify(&[WAIT], &both, &["--drained", "--lose", "1"]).exits(1);
    verify(&[WAIT], &both, &["--drained", "--crash", "1"]).exits(0);
    verify(&[WAIT, &scratch.write("lossy.ded", "#lossy hi.")], &both, &["--drained"]).exits(0);
}

#[test]
fn a_drained_log_needs_every_node() {
    let without_c = DROPPED.lines().take(2).join("\n");
    verify(&[WAIT], &without_c, &["--drained"]).exits(2).complains("c has no line");
}

#[test]
fn a_property_fails_only_if_every_run_that_fits_breaks_it() {
    let scratch = Scratch::new();
    let never = scratch.write("never.ded", "#never \"b is late\": hi(\"a\"), not hi(\"b\").");
    let judge =
        |log: &str| verify(&[WAIT, &never], log, &["--complete", "--require", "properties"]);
    judge(DROPPED).exits(1).says("It is broken at step 1 of c (line 4 of the log)");
    judge(&DROPPED.replace(r#""received":[["hi","a"]]"#, r#""received":[["hi","a"],["hi","b"]]"#))
        .exits(0);
    judge(&DROPPED.replace(r#","received":[["hi","a"]]"#, "")).exits(3).says("Another may not");
    verify(&[WAIT, &never], DROPPED, &["--complete"]).exits(0);
}

#[test]
fn properties_that_no_log_could_break_are_refused() {
    verify(&[WAIT], DROPPED, &["--require", "properties"]).exits(2).complains("no `#never`");
    verify(&[WAIT], DROPPED, &["--require", "consistent"])
        .exits(2)
        .complains("one run cannot show");
}

/// b receives `put(i)` at step i, and keeps them all.
fn store(steps: usize) -> Vec<Value> {
    let a = (0..steps).map(|step| json!({"node": "a", "step": step, "received": []}));
    a.chain((0..steps).map(|step| json!({"node": "b", "step": step, "received": [["put", step]]})))
        .collect()
}

#[test]
fn a_log_whose_memory_grows_is_judged_in_little_memory() {
    let (files, flags) = (["benches/programs/store.ded"], ["--drained", "--max-memory", "300M"]);
    let mut log = store(8_000);
    verify(&files, &log.iter().join("\n"), &flags).exits(0);
    let never = "#never got(7000), not got(7001).";
    let scratch = Scratch::new();
    verify(
        &[files[0], &scratch.write("never.ded", never), "--require", "properties"],
        &log.iter().join("\n"),
        &flags,
    )
    .exits(1)
    .says("step 7000 of b");
    log[15_000]["received"] = json!([["put", 3]]);
    verify(&files, &log.iter().join("\n"), &flags).exits(1).says("step 7000 of b");
}

#[test]
fn a_missing_line_of_a_long_log_is_filled_in_and_hides_no_fault() {
    let ring = "examples/ring.ded";
    let trace = run(&["run", ring, "--steps", "1500", "--format", "json"]).exits(0).json();
    let line = |step: &Value| json!({"node": step["node"], "step": step["step"], "received": step["received"]});
    let log = trace["steps"].as_array().unwrap().iter().map(line).collect_vec();
    let receipts = log.iter().positions(|it| it["received"] != json!([])).collect_vec();
    for gap in [receipts[3], receipts[20] + 1, receipts[receipts.len() / 2]] {
        let mut log = log.clone();
        log.remove(gap);
        verify(&[ring], &log.iter().join("\n"), &["--complete"]).exits(0);
        log.iter_mut().rev().take(30).for_each(|it| it["received"] = json!([["token"]]));
        log.iter_mut()
            .rev()
            .take(300)
            .filter(|it| it["node"] == "a")
            .for_each(|it| it["received"] = json!([["token"]]));
        verify(&[ring], &log.iter().join("\n"), &["--complete"]).exits(1);
    }
}

/// `verify --trace` on a program and on lines, each with a node, a step and further keys.
fn judged(text: &str, lines: &[(&str, usize, Value)], flags: &[&str]) -> Outcome {
    let line = |(node, step, rest): &(&str, usize, Value)| {
        let mut line = rest.clone();
        (line["node"], line["step"]) = (json!(node), json!(step));
        line
    };
    let scratch = Scratch::new();
    verify(&[&scratch.write("p.ded", text)], &lines.iter().map(line).join("\n"), flags)
}

fn gets(facts: &[&str]) -> Value {
    json!({"received": facts.iter().map(|name| [name]).collect_vec()})
}

#[test]
fn under_serial_a_receipt_takes_the_copy_that_leaves_least() {
    let text = r#"#serial. #node a, b, c.
        m() | "a" <- Start(), Id(x), x != "c". k(1) | "c" <- Start(), Id("b"). k(2) | "c" <- Start(), Id("b")."#;
    let log =
        [("a", 0, gets(&[])), ("b", 0, gets(&[])), ("c", 0, gets(&[])), ("a", 1, gets(&["m"]))];
    judged(text, &log, &["--drained", "--lose", "1", "--crash", "1"]).exits(0);
    judged(text, &log, &["--drained", "--crash", "1"]).exits(1);

    let text = r#"#serial. #logged m. #reliable b. m() | "a" <- Go(). k() | "b" <- K().
        #node a { K()@1. } #node b { Go()@0..1. }"#;
    let restarts = json!({"received": [], "restarted": true});
    let log = [
        ("b", 0, gets(&[])),
        ("b", 1, gets(&["k"])),
        ("a", 0, gets(&["m"])),
        ("a", 1, restarts),
        ("a", 2, gets(&["m"])),
    ];
    judged(text, &log, &["--drained", "--restart", "1"]).exits(0);
}

#[test]
fn steps_that_a_log_does_not_show_do_not_clear_a_property() {
    let required = ["--require", "properties", "--complete"];
    let text = r#"leader() <- Start(), Id(x), x != "c". #node a, b, c. #never n = count<x>{ leader()@x }, n > 1."#;
    let log = ["a", "b", "c"].map(|node| (node, 0, gets(&[])));
    judged(text, &log, &required).exits(1);
    judged(text, &log[..2], &required).exits(3).says("c has no line");

    let text = r#"t()@next <- Start(). m() | "b" <- t(), Id("a"). #node a, b. #never m()."#;
    let log = [("a", 0, gets(&[])), ("b", 1, gets(&[]))];
    judged(text, &log, &required).exits(0);
    judged(text, &log, &required[..2]).exits(3).says("give `--complete`");

    let scratch = Scratch::new();
    let program = scratch.write(
        "p.ded",
        r#"m() | "b" <- Id("a"). p() <- Id("a"). #node a, b. #never p()@"a", m()@"b"."#,
    );
    let lasso = r#"{"loop":{"a":0,"b":0}}
        {"node":"a","step":0,"received":[],"sent":[{"to":"b","fact":["m"],"arrives":0}]}
        {"node":"b","step":0,"received":[["m"]],"sent":[]}"#;
    verify(&[&program], lasso, &required).exits(3).says("different rounds");
}
