//! The notes that prevent a wrong reading: each is given where it applies, and only there.

use crate::harness::{Outcome, run, run_with_input};

const REPLICAS: &str = "value(v) <- Own(v).\n#node a { Own(1). }\n#node b { Own(2). }\n";

fn kinds(arguments: &[&str], input: &str) -> Vec<String> {
    let report = run_with_input(&[arguments, &["--format", "json"]].concat(), input).json();
    let notes = report["notes"].as_array().unwrap().iter();
    notes.map(|note| note["kind"].as_str().unwrap().to_owned()).collect()
}

fn has(arguments: &[&str], input: &str, kind: &str) -> bool {
    kinds(arguments, input).iter().any(|found| found == kind)
}

#[test]
fn a_plain_program_gets_no_note() {
    assert_eq!(kinds(&["examples/emptiness.ded"], ""), [""; 0]);
}

#[test]
fn replicas_that_disagree_are_pointed_out_with_a_property_that_catches_them() {
    let Outcome { stdout, .. } = run_with_input(&["-"], REPLICAS).exits(0).says("`--per-node`");
    let property = stdout.split('`').find(|part| part.starts_with("#never")).unwrap();
    run_with_input(&["-"], format!("{REPLICAS}{property}")).exits(1);
    assert!(!has(&["-", "--per-node"], REPLICAS, "nodes-differ"));
}

#[test]
fn a_disagreement_is_found_though_the_usual_run_has_none() {
    let once = "#output has. #persist has. #node a { Own(1). } #node b.\n\
                has(m) <- Own(m). has(m) | y <- Start(), Own(m), Node(y).";
    assert!(!has(&["-"], once, "nodes-differ"));
    assert!(has(&["-", "--lose", "1"], once, "nodes-differ"));
    let always = "#output has. #node a, b. has() <- Id(x).";
    assert!(!has(&["-", "--crash", "1"], always, "nodes-differ"));
}

#[test]
fn a_client_need_not_agree_with_its_server() {
    assert_eq!(kinds(&["examples/cart.ded"], ""), [""; 0]);
}

#[test]
fn agreement_is_not_asked_of_a_node_that_can_have_no_output() {
    let served = "#output got. #persist got. #node c, w. got(1) | \"w\" <- Start(), Id(\"c\").";
    assert_eq!(kinds(&["-"], served), [""; 0]);
    let by_role = "#output got. #persist m. #node c, w. Worker(w).\n\
                   m() | y <- Start(), Node(y). got() <- m(), Id(x), Worker(x).";
    assert_eq!(kinds(&["-"], by_role), [""; 0]);
}

#[test]
fn agreement_is_not_asked_on_facts_that_name_their_own_node() {
    assert_eq!(kinds(&["-"], "#output passed. #node a, b. passed(x) <- Id(x)."), [""; 0]);
}

#[test]
fn the_advised_agreement_holds_once_the_replicas_agree_though_their_clients_have_nothing() {
    for clients in ["#node c.", "#node c[1..5]."] {
        let faulty = format!("{REPLICAS}{clients}\n");
        let report = run_with_input(&["-", "--format", "json"], &faulty).exits(0).json();
        let note = report["notes"][0]["text"].as_str().unwrap();
        let property = note.split('`').find(|part| part.starts_with("#never")).unwrap();
        run_with_input(&["-"], format!("{faulty}{property}")).exits(1);
        run_with_input(&["-"], faulty.replace("Own(2)", "Own(1)") + property).exits(0);
    }
}

#[test]
fn a_rule_that_the_sz_counterexample_fires_is_not_called_dormant() {
    let early = "#output early. #persist finished, early.\n\
                 work() | x <- Start(), Id(x). finished() <- work().\n\
                 early() <- go(), not finished().\n\
                 go() | x <- work(), Id(x).";
    run_with_input(&["-"], early).exits(1).says("In the SZ-model this rule gives early()");
    assert!(!has(&["-"], early, "dormant-rule"));
    run_with_input(&["-", "--require", "consistent", "--horizon", "8"], early)
        .exits(0)
        .says("(line 3) can fire at no step within the horizon, in any causal run.");
}

#[test]
fn a_larger_horizon_is_not_advised_for_a_rule_that_lacks_input() {
    let unfed = "#input R/1. #output T. T(x) <- R(x).";
    let report = run_with_input(&["-"], unfed).exits(0).says("at no step on this input").stdout;
    assert!(!report.contains("--horizon"), "{report}");
}

#[test]
fn an_output_that_nobody_keeps_is_pointed_out() {
    run_with_input(&["-"], "T() <- Start().").exits(0).says("`#persist T.`");
    assert!(!has(&["-"], "T() <- Start(). #persist T.", "empty-output"));
    assert!(!has(&["-"], "T() <- Start(), not Id(_).", "empty-output"));
}

#[test]
fn a_rule_behind_a_long_wait_is_named() {
    run(&["tests/cases/patience.ded", "--horizon", "6"])
        .exits(0)
        .says("line 8, line 9 can fire at no step within the horizon")
        .says("still changes at the horizon, after 3 steps with no message");
}

#[test]
fn a_rule_that_too_few_messages_reach_is_dormant_until_the_horizon_allows_them() {
    let hops = "#output T. T() <- Id(x).\nn(0)@0.\nn(i + 1) | x <- n(i), i < 9, Id(x).\nfar() <- n(5).\n\
                #never T(), not T().";
    assert!(has(&["-", "--horizon", "5"], hops, "dormant-rule"));
    assert!(!has(&["-", "--horizon", "6"], hops, "dormant-rule"));
}

#[test]
fn persistence_is_not_called_a_dormant_rule() {
    run_with_input(&["-"], "#persist T.\nT() <- Start(), not Start().")
        .says("(line 2) can fire at no");
}

#[test]
fn a_timer_that_a_message_starts_is_restless_until_it_runs_out() {
    let timer = "#output T. T() <- Id(x). go() | x <- Start(), Id(x).\n\
                 t(0) <- go(). t(i + 1)@next <- t(i), i < 6, not stop().\n\
                 stop() | x <- Start(), Id(x).";
    assert!(has(&["-", "--horizon", "6"], timer, "restless-memory"));
    assert!(!has(&["-", "--horizon", "20"], timer, "restless-memory"));
}

#[test]
fn a_fact_that_is_never_persisted_is_blamed_only_where_it_is_the_cause() {
    run(&["tests/cases/ring.ded"]).exits(1).says("is never persisted");
    assert!(!has(&["examples/coincidence.ded"], "", "transient-fact"));
    assert!(!has(&["tests/cases/election.ded"], "", "transient-fact"));
}

#[test]
fn many_outputs_are_shown_as_what_they_share_and_what_varies() {
    let program = "#output T. #persist T. R(1..3). T(0) <- Id(x).\n\
                   m(i) | x <- Start(), R(i), Id(x). go() | x <- Start(), Id(x). T(i) <- m(i), go().";
    run_with_input(&["-"], program)
        .exits(1)
        .says("8 outputs all have T(0) some have T(1), T(2), T(3)");
}
