//! What `diff` and `explain` lead with, and that they read logs.

use crate::harness::{Scratch, run};

const BARRIER: &str = "tests/cases/oracle/barrier.ded";
const COLLECTOR: &str = "examples/collector.ded";
const WAIT: &str = "examples/logs/wait.ded";
const DROPPED: &str = "examples/logs/wait.jsonl";

#[test]
fn one_message_goes_into_the_past_where_one_is_enough() {
    for program in [BARRIER, COLLECTOR] {
        let report = run(&["diff", program, "--horizon", "20", "--format", "json"]).exits(1).json();
        assert_eq!(report["sides"][1]["into_past"].as_array().unwrap().len(), 1, "{program}");
    }
}

#[test]
fn a_diff_leads_with_that_message_and_the_rules_that_it_reaches() {
    let text = run(&["diff", BARRIER, "--horizon", "20"]).exits(1).stdout;
    let at = |words| text.find(words).unwrap_or_else(|| panic!("{words}\n{text}"));
    assert!(
        at("go() goes into the past: line 9 sends it") < at("line 11")
            && at("line 11") < at("\nstep ")
    );
    assert!(at("\nc:0") < at("\nw1:0") && at("\nw1:0") < at("\nc:1"));
    run(&["diff", "examples/nonemptiness.ded"])
        .exits(1)
        .says("line 8 T() <- A(), B(). at step 0 needs A()");
}

#[test]
fn an_explanation_reaches_the_message_into_the_past_at_its_default_depth() {
    for (program, fact) in [(BARRIER, "early"), (COLLECTOR, "garbage(3)")] {
        let scratch = Scratch::new();
        run(&[program, "--out", &scratch.path("")]).exits(1);
        let trace = scratch.path("counterexample-2.json");
        let text = run(&["explain", program, "--trace", &trace, "--fact", fact])
            .exits(0)
            .says("is sent into the past")
            .stdout;
        assert!(text.starts_with("This rests on"), "{text}");
    }
}

#[test]
fn explain_reads_a_log_and_answers_about_the_step_that_was_asked() {
    let explain = |flags: &[&str]| {
        run(&[&["explain", WAIT, "--trace", DROPPED, "--fact", "done"], flags].concat()).exits(0)
    };
    let text = explain(&["--at", "c:2"]).says("waiting() at c:2").says("hi(b) is absent").stdout;
    assert!(!text.contains("hi(a)"), "{text}");
    // Of the three nodes, c comes closest.
    assert_eq!(explain(&[]).stdout, text);
}

#[test]
fn diff_reads_logs_and_compares_only_what_both_observe() {
    let scratch = Scratch::new();
    run(&["verify", WAIT, "--trace", DROPPED, "--complete", "--out", &scratch.path("")]).exits(0);
    let other = include_str!("../../examples/logs/wait.jsonl")
        .replace(r#"[["hi","a"]]"#, r#"[["hi","b"]]"#);
    let other = scratch.write("other.jsonl", other);
    for program in [&[WAIT][..], &[]] {
        run(&[&["diff", DROPPED, &scratch.path("witness.json")], program].concat()).exits(0);
        run(&[&["diff", DROPPED, &other], program].concat()).exits(1).says("c:1*");
    }
}

#[test]
fn a_difference_that_is_no_news_is_still_told() {
    let scratch = Scratch::new();
    let log = |name, last: &str| {
        let first = r#"{"node":"a","step":0,"facts":[["S",36]]}"#;
        scratch.write(name, format!(r#"{first} {{"node":"a","step":1,"facts":[{last}]}}"#))
    };
    let (right, stale) =
        (log("right.jsonl", r#"["S",37]"#), log("stale.jsonl", r#"["S",36],["S",37]"#));
    run(&["diff", &right, &stale]).exits(1).says("S(36)");
}
