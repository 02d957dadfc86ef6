//! Each example of `examples/calm` has the verdicts that its paper gives.

use serde_json::{Value, json};

use crate::harness::run;

/// Judges an example, and asserts the verdicts in `expected`, where `!` means no.
#[track_caller]
fn judge(example: &str, flags: &str, expected: &str) -> Value {
    let flags = flags.replace("--spec ", "--spec examples/calm/");
    let line = format!("calm examples/calm/{example}.ded --format json {flags}");
    let report = run(&line.split_whitespace().collect::<Vec<_>>()).json();
    for verdict in expected.split_whitespace() {
        let (notion, holds) =
            verdict.strip_prefix('!').map_or((verdict, "yes"), |name| (name, "no"));
        assert_eq!(report["verdicts"][notion]["holds"], holds, "{notion} of {example}");
    }
    report
}

fn witness<'a>(report: &'a Value, notion: &str, at: usize) -> &'a Value {
    &report["verdicts"][notion]["witnesses"][at]["input"]
}

#[test]
fn thesis_3_3_selection_is_consistent() {
    judge("selection", "--nodes 3", "consistent network-independent coordination-free monotone");
}

#[test]
fn thesis_3_4_closure_is_oblivious_inflationary_and_monotone() {
    let expected = "consistent tolerant network-independent coordination-free monotone computes";
    let report = judge("closure", "--nodes 2 --values 3 --spec closure.dl", expected);
    assert_eq!(report["networks"][1]["distributions"], 262_144);
    for class in ["oblivious", "inflationary", "positive"] {
        assert_eq!(report["classes"][class]["member"], true, "{class}");
    }
}

#[test]
fn thesis_3_5_is_inconsistent_on_two_nodes_and_two_facts() {
    let report = judge("first", "--nodes 3 --values 3", "!consistent");
    assert_eq!(witness(&report, "consistent", 0), &json!({"n1": [["R", 1], ["R", 2]], "n2": []}));
    // One node outputs nothing, whatever its input.
    assert_eq!(judge("first", "--nodes 1", "")["notes"][0]["kind"], "empty-output");
    judge("first", "--nodes 3 --values 1", "consistent");
}

#[test]
fn thesis_3_14_is_coordination_free_though_not_by_replication() {
    judge("either", "--nodes 3", "network-independent coordination-free monotone");
}

#[test]
fn thesis_3_15_emptiness_needs_coordination() {
    judge("emptiness", "--nodes 3", "network-independent sound !coordination-free !monotone");
}

#[test]
fn thesis_3_16_is_coordination_free_but_not_network_independent() {
    judge("lonely", "--nodes 3", "consistent coordination-free !network-independent");
}

#[test]
fn thesis_4_2_is_diffluent() {
    let report = judge("diffluent", "", "!consistent");
    assert_eq!(witness(&report, "consistent", 0), &json!({"x": [["A", 1], ["B", 1]], "y": []}));
}

#[test]
fn thesis_lemma_3_8_a_ready_node_has_the_whole_input() {
    let expected = "network-independent sound computes !coordination-free";
    let report = judge("ready", "--nodes 2 --spec ready.dl", expected);
    assert_eq!(report["classes"]["oblivious"]["member"], false);
}

#[test]
fn survey_3_2_hypercube_is_correct_and_its_twin_is_not() {
    let flags = "--max-facts 3 --spec hypercube.dl";
    judge("hypercube", flags, "computes");
    let report = judge("hypercube-wrong", flags, "consistent !computes");
    assert_eq!(report["verdicts"]["computes"]["expected"].as_array().unwrap().len(), 1);
}

#[test]
fn survey_4_1_only_the_first_policy_is_parallel_correct() {
    judge("policy", "--spec policy.dl", "computes");
    let report = judge("policy", "--spec policy.dl --const policy=2", "!computes");
    assert_eq!(report["verdicts"]["computes"]["expected"], json!([["H", 1, 1]]));
}

#[test]
fn survey_4_3_is_parallel_correct_though_two_facts_never_meet() {
    judge("minimal", "--spec minimal.dl", "computes");
}

#[test]
fn survey_5_1_triangles_need_no_coordination() {
    judge("triangles", "--nodes 2 --values 3", "network-independent coordination-free monotone");
}

#[test]
fn survey_5_1_and_5_6_open_triangles_are_only_distinct_monotone() {
    let expected = "computes sound !coordination-free !monotone distinct-monotone";
    let report = judge("open-triangles", "--nodes 2 --spec open-triangles.dl", expected);
    assert_eq!(report["spec_classes"]["semi-positive"]["member"], true);
    judge("open-triangles", "--nodes 1 --values 3", "!monotone distinct-monotone");
}

#[test]
fn survey_5_6_and_5_10_unreachability_is_only_disjoint_monotone() {
    judge("unreachable", "--nodes 2 --spec unreachable.dl", "network-independent computes");
    let expected = "computes !distinct-monotone disjoint-monotone";
    let report = judge("unreachable", "--nodes 1 --values 3 --spec unreachable.dl", expected);
    assert_eq!(report["spec_classes"]["semi-positive"]["member"], false);
    assert_eq!(report["spec_classes"]["semi-connected"]["member"], true);
}

#[test]
fn survey_5_10_no_triangle_is_not_disjoint_monotone() {
    judge("no-triangle", "--nodes 2", "network-independent");
    let report = judge("no-triangle", "--nodes 1 --values 4 --max-facts 4", "!disjoint-monotone");
    let facts = |at| witness(&report, "disjoint-monotone", at)["n1"].as_array().unwrap().len();
    assert_eq!([facts(0), facts(1)], [1, 4]);
    assert_eq!(report["classes"]["semi-connected"]["member"], false);
}

#[test]
fn an_output_that_is_taken_back_is_not_sound() {
    judge("difference", "--nodes 2", "network-independent !sound !coordination-free !monotone");
}
