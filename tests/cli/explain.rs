//! `explain`.

use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use crate::harness::{Outcome, Scratch, files_in, run, run_with_input};

const NONEMPTINESS: &str = "tests/cases/nonemptiness.ded";

fn step(step: u32, facts: &[&str], received: &[&str], sent: &[(&str, Value)]) -> Value {
    let list = |names: &[&str]| names.iter().map(|name| json!([name])).collect::<Vec<_>>();
    let sent = sent.iter().map(|(name, at)| json!({"to": "z", "fact": [name], "arrives": at}));
    let sent: Vec<_> = sent.collect();
    json!({"node": "z", "step": step, "facts": list(facts), "received": list(received), "sent": sent})
}

fn trace(semantics: &str, start: Value, steps: &[Value]) -> String {
    json!({"format": "dedalus-trace/1", "semantics": semantics, "loop": start, "steps": steps})
        .to_string()
}

/// The SZ-model of the thesis's Algorithm 6.2, in which B arrives before any A.
fn into_the_past() -> String {
    let steps = [
        step(0, &["B"], &["B"], &[("A", json!(1))]),
        step(1, &["A"], &["A"], &[("A", json!(2)), ("B", json!(0))]),
        step(2, &["A", "sentB"], &["A"], &[("A", json!("in-flight"))]),
    ];
    trace("sz", json!({"z": 2}), &steps)
}

fn explain(program: &str, trace: &str, more: &[&str]) -> Outcome {
    run_with_input(&[&["explain", program, "--trace", "-"], more].concat(), trace)
}

/// Explains a fact of a random run of `text`.
fn explain_run(text: &str, steps: &str, more: &[&str]) -> Outcome {
    let scratch = Scratch::new();
    let program = scratch.write("program.ded", text);
    let trace = run(&["run", &program, "--steps", steps, "--format", "json"]).exits(0);
    explain(&program, &trace.stdout, more).exits(0)
}

#[test]
fn a_fact_is_derived_across_steps_and_messages_down_to_the_input() {
    let outcome = explain(NONEMPTINESS, &into_the_past(), &["--fact", "B()", "--at", "z:0"]);
    insta::assert_snapshot!(outcome.exits(0).stdout);
}

#[test]
fn an_absent_fact_names_each_rule_and_the_literal_that_blocks_it() {
    let outcome = explain(NONEMPTINESS, &into_the_past(), &["--fact", "T", "--at", "z:2"]);
    insta::assert_snapshot!(outcome.exits(0).stdout);
}

#[test]
fn copies_with_one_fate_share_a_line() {
    let waiting = |number| step(number, &[], &[], &[("A", json!("in-flight"))]);
    let trace = trace("causal", Value::Null, &[0, 1, 2].map(waiting));
    let outcome = explain(NONEMPTINESS, &trace, &["--fact", "A"]).exits(0);
    outcome.says("A() is sent from z:0-2, but is still in flight");
}

#[test]
fn json_has_the_same_graph() {
    let more = ["--fact", "T", "--at", "z:2", "--format", "json"];
    let json = explain(NONEMPTINESS, &into_the_past(), &more).exits(0).json();
    assert_eq!((&json["format"], &json["holds"]), (&json!("dedalus-explanation/1"), &json!(false)));
    let blocked = &json["entries"][0]["blocked"][1];
    assert_eq!((&blocked["rule"]["line"], &blocked["literal"]), (&json!(8), &json!("B()")));
    let cause = &json["entries"][blocked["causes"][0].as_u64().unwrap() as usize];
    let sent = json!({"node": "z", "step": 1, "fact": ["B"], "arrives": 0, "into_past": true});
    assert_eq!(cause["sent"], json!([sent]));
}

#[test]
fn persistence_is_folded_however_it_is_written() {
    for (rules, by) in [
        ("#persist T.", "line 2"),
        ("T(u)@next <- T(u), not Drop(u). Drop(2).", "line 2"),
        ("M(u)@next <- T(u).\nT(u) <- M(u).", "line 2 and line 3"),
    ] {
        let outcome = explain_run(&format!("T(1)@1.\n{rules}"), "500", &["--fact", "T(1)"]);
        assert!(outcome.stdout.lines().count() < 8, "{}", outcome.stdout);
        outcome.says(&format!("T(1) at n0:499 is kept from n0:1 by {by}")).says("input at n0:1");
    }
}

#[test]
fn a_deep_derivation_fits_the_screen() {
    let outcome = explain_run("n(0)@0. n(i + 1)@next <- n(i).", "300", &["--fact", "n(299)"]);
    assert!(outcome.stdout.lines().all(|line| line.width() <= 100));
    outcome.says("(see below)").says("n(0) is input at n0:0");
}

#[test]
fn a_comparison_and_an_aggregate_show_their_values() {
    let program = "V(1). V(2).\nvotes(count<v>) <- V(v).\nwon() <- votes(n), n > 2.";
    explain_run(program, "1", &["--fact", "won"])
        .says("line 3 is blocked by `n > 2`, with n = 2")
        .says("V(2) is input");
    explain_run(program, "1", &["--fact", "votes(3)"]).says("line 2 gives votes(2) instead");
}

#[test]
fn a_negated_atom_is_followed_on_request() {
    let program = "R().\nbusy() <- Job(_).\nfree() <- R(), not busy().\n#input Job/1.";
    let brief = explain_run(program, "1", &["--fact", "free"]).says("busy() is absent at n0:0");
    assert!(!brief.stdout.contains("Job"));
    explain_run(program, "1", &["--fact", "free", "--depth", "1"]).says("blocked by `Job(_)`");
}

/// Whether every path from `entry` ends in the input.
fn is_founded(entries: &[Value], entry: usize, depth: usize) -> bool {
    let premises = entries[entry]["premises"].as_array().into_iter().flatten();
    let mut premises = premises.map(|premise| premise.as_u64().unwrap() as usize);
    let explained = entries[entry]["holds"] == false || entries[entry]["reason"] != "not-followed";
    explained && depth <= entries.len() && premises.all(|next| is_founded(entries, next, depth + 1))
}

#[track_caller]
fn assert_founded(outcome: Outcome) {
    let json = outcome.exits(0).json();
    let entries = json["entries"].as_array().unwrap();
    assert_eq!(json["holds"], true);
    let roots = json["roots"].as_array().unwrap().len();
    assert!((0..roots).all(|root| is_founded(entries, root, 0)), "{json}");
}

#[test]
fn no_fact_rests_on_itself_through_recursion() {
    let program = "T(x, y) <- T(y, x). T(x, z) <- T(x, y), T(y, z).\n\
                   T(x, y) <- U(x, y). U(x, y) <- T(x, y). U(x, y) <- E(x, y). E(1, 2). E(2, 3).";
    assert_founded(explain_run(program, "1", &["--fact", "T", "--format", "json"]));
}

#[test]
fn no_fact_rests_on_itself_through_a_message_into_the_past() {
    let scratch = Scratch::new();
    let text = "M() | x <- K(), Id(x). K()@next <- K(). K() <- M(). K() <- Go(). Go()@1. #node z.";
    let steps = [
        step(0, &["K", "M"], &["M"], &[("M", json!("in-flight"))]),
        step(1, &["K"], &[], &[("M", json!(0))]),
    ];
    let (program, trace) = (scratch.write("p.ded", text), trace("sz", Value::Null, &steps));
    assert_founded(explain(&program, &trace, &["--fact", "K", "--at", "0", "--format", "json"]));
}

#[test]
fn the_facts_of_every_case_are_founded() {
    for path in files_in("tests/cases", "ded") {
        let program = path.to_str().unwrap();
        let trace = run(&["run", program, "--steps", "8", "--format", "json"]).exits(0);
        let json = trace.json();
        let facts = json["steps"].as_array().unwrap().iter().map(|step| &step["facts"]);
        let facts = facts.flat_map(|facts| facts.as_array().unwrap());
        let relations: std::collections::BTreeSet<_> =
            facts.map(|f| f[0].as_str().unwrap()).collect();
        for relation in relations {
            assert_founded(explain(
                program,
                &trace.stdout,
                &["--fact", relation, "--format", "json"],
            ));
        }
    }
}

#[test]
fn a_bad_question_is_refused_with_its_cause() {
    for (more, cause) in [
        (&["--fact", "sentb()"][..], "did you mean `sentB`?"),
        (&["--fact", "T(1)"], "`T` takes 0 arguments"),
        (&["--fact", "T() <- A()"], "write one fact"),
        (&["--fact", "T", "--at", "y:0"], "NODE is one of z"),
        (&["--fact", "T", "--at", "z:3"], "steps 0 to 2"),
        (&["--fact", "T", "--at", "z:-1"], "such as `a:3`"),
    ] {
        explain(NONEMPTINESS, &into_the_past(), more).exits(2).complains(cause);
    }
}

#[test]
fn a_trace_of_another_program_is_refused() {
    let forged =
        trace("causal", Value::Null, &[step(0, &["T"], &[], &[("A", json!("in-flight"))])]);
    let outcome = explain(NONEMPTINESS, &forged, &["--fact", "T"]).exits(2);
    outcome.complains("no trace of this program: node z, step 0");
}
