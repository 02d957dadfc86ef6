//! `check --semantics sz`.

use crate::harness::{Outcome, Scratch, run, run_with_input};

const COLLECTOR: &str = "examples/collector.ded";

fn properties(text: &str, semantics: &str) -> Outcome {
    run_with_input(&["-", "--only", "properties", "--semantics", semantics], text)
}

#[test]
fn safety_that_rests_on_causality_fails_and_each_claim_names_its_runs() {
    let flags = [COLLECTOR, "--horizon", "20", "--only", "properties"];
    run(&flags).exits(0).says("no causal run has");
    let scratch = Scratch::new();
    let folder = scratch.path("");
    let report =
        run(&[&flags[..], &["--semantics", "sz", "--format", "json", "--out", &folder]].concat())
            .exits(1)
            .json();
    assert_eq!(report["semantics"], "sz");
    let witness = scratch.path("property-a-live-object-is-freed.json");
    run(&["verify", COLLECTOR, "--trace", &witness, "--complete"]).exits(1);
    run(&["verify", COLLECTOR, "--trace", &witness, "--complete", "--semantics", "sz"]).exits(0);
    let text = run(&[&flags[..], &["--semantics", "sz", "--full"]].concat())
        .exits(1)
        .says("an SZ-model has");
    assert_eq!(text.stdout.matches("closes the cycle").count(), 1, "{}", text.stdout);
}

#[test]
fn safety_that_needs_no_causality_holds() {
    let text = "m(u) | x <- R(u), Id(x). got(u) <- m(u). R(1). S(2). #never got(u), S(u).";
    properties(text, "sz").exits(0).says("no SZ-model has");
}

#[test]
fn a_model_that_borrows_for_ever_is_no_pass() {
    // Each beat may be borrowed from a later one, so that no step lacks it. No lasso shows that.
    let text = "started() <- Start(), Id(\"a\"). #persist started, missed.
        beat() | \"a\" <- started().
        beat() | \"b\" <- beat(), Id(\"a\").
        beat() | \"a\" <- beat(), Id(\"b\").
        missed() <- started(), not beat().
        #node a, b.
        #never finally started(), not missed().";
    properties(text, "causal").exits(0);
    assert_ne!(properties(text, "sz").status, 0);
}

#[test]
fn a_replay_is_not_its_own_cause() {
    let scratch = Scratch::new();
    let program = scratch.write(
        "p.ded",
        r#"#logged q. #fifo p, q. #node a, b. p() | "b" <- Start(), Id("a").
        then()@next <- Start(). q() | "b" <- then(), Id("a")."#,
    );
    let log = r#"{"node":"a","step":0,"received":[]} {"node":"a","step":1,"received":[]}
        {"node":"b","step":0,"received":[["q"]]} {"node":"b","step":1,"received":[],"restarted":true}"#;
    let flags = ["--trace", "-", "--complete", "--semantics", "sz", "--restart", "1"];
    run_with_input(&[&["verify", &program], &flags[..]].concat(), log).exits(1);
}
