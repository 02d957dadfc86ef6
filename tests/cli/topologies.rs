//! `#edge`, `Neighbor`, and the networks and policies of `calm`.

use serde_json::{Value, json};

use crate::harness::{Scratch, run, run_with_input, run_words};

/// Runs `calm`, and asserts the verdicts in `expected`, where `!` means no.
#[track_caller]
fn judge(line: &str, expected: &str) -> Value {
    let report = run_words(&format!("calm {line} --format json")).json();
    for verdict in expected.split_whitespace() {
        let (notion, holds) = verdict.strip_prefix('!').map_or((verdict, "yes"), |it| (it, "no"));
        assert_eq!(report["verdicts"][notion]["holds"], holds, "{notion} of {line}");
    }
    report
}

fn thesis(name: &str, flags: &str) -> String {
    format!("examples/thesis/{name}.ded --dialect transducer {flags}")
}

#[test]
fn a_message_past_the_neighbours_is_dropped() {
    let program = r#"#output T. #persist T. #edge a -- b, b -- c.
        m(x) | y <- Start(), Id(x), Node(y). T(x, y) <- m(x), Id(y)."#;
    run_with_input(&["-", "--only=consistent"], program)
        .exits(0)
        .says("{T(a, a), T(a, b), T(b, a), T(b, b), T(b, c), T(c, b), T(c, c)}");
}

#[test]
fn the_new_names_and_signs_mean_what_they_did_where_no_feature_needs_them() {
    let program = "#output T. Neighbor(1, 2). R(3). policy_R(4).
                   T(x--1) <- R(x), Neighbor(_, _), policy_R(_).";
    run_with_input(&["-"], program).exits(0).says("{T(4)}");
}

#[test]
fn there_are_as_many_networks_as_connected_graphs() {
    let report = judge(&thesis("closure", "--nodes 5 --max-facts 1"), "network-independent");
    let sizes = report["networks"].as_array().unwrap().iter();
    let sizes: Vec<_> = sizes.map(|it| it["nodes"].as_u64().unwrap()).collect();
    let count = |nodes| sizes.iter().filter(|it| **it == nodes).count();
    assert_eq!([1, 2, 3, 4, 5].map(count), [1, 1, 2, 6, 21]);
}

#[test]
fn thesis_3_4_is_network_independent_and_oblivious() {
    let report = judge(&thesis("closure", ""), "network-independent coordination-free monotone");
    assert_eq!(report["topology"], "connected");
    assert_eq!(report["classes"]["oblivious"]["member"], true);
}

#[test]
fn thesis_3_6_tells_a_complete_graph_from_a_path() {
    judge(&thesis("complete", "--topology complete --nodes 3"), "network-independent");
    let scratch = Scratch::new();
    let flags = format!("--out {}", scratch.path(""));
    judge(&thesis("complete", &flags), "consistent !network-independent");
    let [triangle, path] = [1, 2].map(|at| scratch.path(&format!("network-independent-{at}.ded")));
    run(&[&triangle]).exits(0).says("gives {T(1)}");
    run(&[&path]).exits(0).says("gives {}");
}

#[test]
fn thesis_3_22_and_3_32_need_no_id() {
    judge(&thesis("greeting", ""), "network-independent monotone !coordination-free");
    judge(&thesis("anonymous", ""), "network-independent !monotone");
}

#[test]
fn thesis_3_30_two_nodes_compute_parity_only_if_one_message_arrives_at_a_time() {
    judge(&thesis("parity", "--spec examples/thesis/parity.dl"), "consistent computes");
    let text = include_str!("../../examples/thesis/parity.ded").replace("#serial.", "");
    let report = run_with_input(&["calm", "-", "--dialect=transducer", "--format=json"], text);
    assert_eq!(report.exits(1).json()["verdicts"]["consistent"]["holds"], "no");
}

#[test]
fn the_default_topology_follows_the_program() {
    let topology = |addressee: &str| {
        let program = format!(
            "#input R/1. #output T. #persist T. T(u) <- R(u). T(u) | y <- R(u), {addressee}."
        );
        run_with_input(&["calm", "-", "--format=json"], program).exits(0).json()["topology"].clone()
    };
    assert_eq!(
        [topology("Neighbor(y)"), topology("Node(y)")],
        [json!("connected"), json!("complete")]
    );
}

#[test]
fn every_placing_is_tried_if_the_rules_order_the_nodes() {
    // On a path, all can reach the least node only if that is in the middle.
    let program = "#input R/1. #output T. #persist T. leader(min<n>) <- Node(n).
                   m(x) | n <- Start(), R(x), leader(n). T(x) <- m(x).";
    run_with_input(&["calm", "-", "--topology=connected", "--values=1"], program).exits(1);
    run_with_input(&["calm", "-", "--topology=line", "--nodes=6"], program).exits(2);
}

#[test]
fn constants_reach_the_scope_through_arithmetic_and_well_founded_negation() {
    let scratch = Scratch::new();
    let computes = |rest: &str, spec: &str, flag: &str| {
        let program = format!("#input R/1. #output T. T(x) <- R(x). {rest}");
        let spec = scratch.write("spec.dl", spec);
        run_with_input(&["calm", "-", "--nodes=1", "--spec", &spec, flag], program).status
    };
    assert_eq!(computes("", "B(x) <- R(x). T(x) <- R(x), not B(7).", "--well-founded"), 1);
    let guarded = "Z(x) <- R(x), x == 1. U(6 / (x - 1)) <- R(x), not Z(x). T(x) <- R(x).";
    assert_eq!(computes("", guarded, "--well-founded"), 0);
    let asking = "c(3 + 4) <- Id(_). T(x) <- c(x), policy_R(x).";
    assert_eq!(computes(asking, "T(x) <- R(x).", "--policy=any"), 1);
}

#[test]
fn survey_5_4_open_triangles_need_no_coordination_under_a_policy() {
    let line = "examples/policy/open-triangles.ded --spec examples/calm/open-triangles.dl";
    judge(&format!("{line} --policy any"), "coordination-free computes !monotone");
}

#[test]
fn survey_5_2_and_5_3_need_a_domain_guided_policy() {
    for line in [
        "examples/policy/unreachable.ded --spec examples/calm/unreachable.dl",
        "examples/policy/win.ded --spec examples/policy/win.dl --well-founded",
    ] {
        let expected = "coordination-free computes !distinct-monotone";
        judge(&format!("{line} --policy domain-guided"), expected);
        judge(&format!("{line} --policy any"), "!computes");
    }
    run_words("calm examples/policy/win.ded --policy any --spec examples/policy/win.dl")
        .exits(2)
        .complains("`--well-founded`");
}
