//! A report says only what is true, gives only advice that helps, and has its caveats in JSON too.

use serde_json::{Value, json};

use crate::harness::{Scratch, run, run_with_input};

#[track_caller]
fn fails_with_no_advice_to_persist(program: &str) {
    let report =
        run_with_input(&["-", "--horizon=10", "--full", "--no-suspects"], program).exits(1).stdout;
    assert!(!report.contains("`#persist"), "{report}");
}

#[test]
fn a_guard_is_not_to_be_kept_though_that_would_silence_the_output() {
    fails_with_no_advice_to_persist(
        r#"#output Even. #persist seen, Even.
           V(u) | y <- R(u), Id("a"), Node(y), not Id(y).
           V(u) | "a" <- V(u), Id("b").
           new(u) <- V(u), Id("a"), not seen(u).
           seen(u)@next <- new(u).
           odd()@next <- new(_), not odd().
           odd()@next <- odd(), not new(_).
           left() <- R(u), not seen(u).
           Even() <- Id("a"), not left(), not odd().
           #node a { R(1..2). } #node b."#,
    );
    let report = run(&["examples/bugs/commit.ded", "--full", "--no-suspects"]).exits(1).stdout;
    assert!(!report.contains("`#persist"), "{report}");
}

#[test]
fn a_crash_is_not_to_be_kept_though_that_would_stop_the_recovery() {
    fails_with_no_advice_to_persist(
        "#output up. #require properties. up(x) <- Id(x).
         boom() | x <- Start(), Id(x).
         down()@next <- boom().
         lost() <- down(), not boom().
         #never lost().",
    );
}

#[test]
fn a_message_is_not_to_be_kept_if_the_outputs_would_still_differ() {
    let meeting = "#output T. #persist T, stop.
                   A() | x <- Start(), Id(x). B() | x <- Start(), Id(x).";
    let racing = "stop() | x <- Start(), Id(x). T() <- A(), B(), not stop().";
    fails_with_no_advice_to_persist(&format!("{meeting} {racing}"));
    let plain = meeting.replace(", stop", "") + " T() <- A(), B().";
    run_with_input(&["-"], &plain).exits(1).says("`#persist A, B.`");
    run_with_input(&["-"], plain + " #persist A, B.").exits(0);
}

#[test]
fn a_message_is_not_to_be_kept_if_that_would_break_another_property() {
    let meeting = "#output T. #persist T.
                   A() | x <- Start(), Id(x). B() | x <- Start(), Id(x). T() <- A(), B().
                   seen()@next <- A(). #never \"handled twice\": A(), seen().";
    fails_with_no_advice_to_persist(meeting);
}

#[test]
fn a_message_stands_under_the_rule_that_sent_it() {
    let program = "#output T. #require properties. #node a { Soon(). } #node b.\n\
                   m() | \"b\" <- Id(\"a\"), Start(), not Soon().\n\
                   m() | \"b\" <- Id(\"a\"), Start().\n\
                   T() <- m().\n\
                   #never finally not T()@\"b\".";
    let report = run_with_input(&["-"], program).exits(1).stdout;
    let (_, provenance) = report.split_once("That comes from").unwrap();
    let entry =
        |line: &str| provenance.split("  line ").find(|entry| entry.starts_with(line)).unwrap();
    assert!(entry("3").contains("m() from a:0 arrives"), "{report}");
    assert!(!entry("2").contains("arrives"), "{report}");
}

#[test]
fn a_claim_says_that_it_is_of_causal_runs() {
    run_with_input(&["examples/nonemptiness.ded", "-", "--full"], "#never B(), not A().")
        .exits(1)
        .says("claim: no causal run has a step");
}

#[test]
fn a_property_without_atoms_gets_a_whole_sentence() {
    run_with_input(&["-"], "T(x) <- Id(x). #sometimes 1 < 2.")
        .exits(0)
        .says("its body has no atom, and is true in every run");
    run_with_input(&["-"], "T(x) <- Id(x). #never 1 < 2.")
        .exits(1)
        .says("but its body has no atom");
}

#[test]
fn a_list_that_is_cut_short_claims_nothing_of_the_other_outputs() {
    let subsets = "#output T. #persist T. R(1..4). T(0) <- Id(x).
                   m(i) | x <- Start(), R(i), Id(x). go() | x <- Start(), Id(x). T(i) <- m(i), go().";
    run_with_input(&["-", "--max-outputs", "6"], subsets)
        .exits(1)
        .says("(of those listed)")
        .says("the same so far");
}

#[test]
fn the_next_command_runs_as_it_is_printed() {
    let flags = ["--max-outputs", "5", "--horizon", "10", "--require", "tolerant", "--per-node"];
    let report = run(&[&["examples/nonemptiness.ded"][..], &flags].concat()).exits(1).stdout;
    let (_, command) = report.split_once("  dedalus-sm ").unwrap();
    let words: Vec<_> = command.split_whitespace().collect();
    assert_eq!(words, ["diff", "examples/nonemptiness.ded", "--per-node", "--horizon", "10"]);
    run(&words).exits(1);
    run_with_input(&["-"], "T(x) <- Id(x). #never T(_).").says("with the same standard input:");
}

#[test]
fn stats_name_the_rule_that_makes_the_most_facts() {
    let program = "#output T. R(1..5).\nm(u) | x <- Start(), R(u), Id(x).\nT(u, v) <- m(u), R(v).";
    run_with_input(&["-", "--stats"], program).says("(line 3) made the most facts: 25.");
}

#[test]
fn stats_have_the_work_that_a_limit_cut_off() {
    let endless = "#output T. R(1..1000).\nm(u) | x <- Start(), R(u), Id(x).\n\
                   T(u, v, w) <- m(u), m(v), m(w).";
    let flags = ["-", "--stats", "--max-memory", "150M", "--format", "json"];
    let stats = &run_with_input(&flags, endless).exits(3).json()["stats"];
    assert_eq!(stats["work"][0]["kind"], "grounding");
    assert_eq!((&stats["most_facts"]["line"], &stats["settled"]), (&json!(3), &json!([])));
}

#[test]
fn stats_do_not_call_a_question_settled_that_is_open() {
    let counting =
        "#output T. T() <- Id(x). n(0) | x <- Start(), Id(x). n(i + 1) | x <- n(i), Id(x).
                    #never finally not T().";
    let flags = ["-", "--stats", "--horizon", "6", "--max-int", "2", "--format", "json"];
    let report = run_with_input(&flags, counting).exits(3).json();
    assert_eq!(report["stats"]["settled"], json!([]));
}

fn explanation(file: &str, flags: &[&str], trace: &str, question: &[&str]) -> Vec<Value> {
    let scratch = Scratch::new();
    run(&[&[file, "--out", &scratch.path("")], flags].concat()).exits(1);
    let explain = ["explain", file, "--format", "json", "--trace", &scratch.path(trace)];
    let answer = run(&[&explain[..], question].concat()).exits(0).json();
    answer["entries"].as_array().unwrap().clone()
}

#[test]
fn an_explanation_in_json_lists_the_senders_that_crashed() {
    let (trace, question) = ("property-sending-never-stops.json", ["--fact", "ack", "--at", "a"]);
    let entries = explanation("examples/retry.ded", &["--crash", "1"], trace, &question);
    let crashed = &entries[0]["crashed"][0];
    assert_eq!((&crashed["node"], &crashed["rule"]["line"]), (&json!("b"), &json!(8)));
}

#[test]
fn an_explanation_in_json_marks_a_message_into_the_past() {
    let ask = |at| {
        let question = ["--fact", "B()", "--at", at];
        explanation("examples/nonemptiness.ded", &[], "counterexample-2.json", &question)
    };
    assert_eq!(ask("z:0")[0]["into_past"], true);
    assert_eq!(ask("z:1")[0]["sent"][0]["into_past"], true);
}

#[test]
fn a_diff_in_json_has_its_verdicts_and_bounds() {
    let flags = ["--lose", "1", "--per-node", "--format", "json"];
    let diff = run(&[&["diff", "examples/retry.ded"][..], &flags].concat()).json();
    assert_eq!(diff["faults"], json!({"lose": 1, "crash": 0}));
    assert_eq!((&diff["per_node"], &diff["consistent"]), (&json!(true), &json!("yes")));
}
