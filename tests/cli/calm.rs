//! `calm`: its report, its witnesses and its refusals.

use serde_json::json;

use crate::harness::{Outcome, Scratch, files_in, run, run_with_input};

fn calm(example: &str, flags: &[&str]) -> Outcome {
    run(&[&["calm", &format!("examples/calm/{example}.ded"), "--nodes", "2"], flags].concat())
}

fn calm_of(program: &str, flags: &[&str]) -> Outcome {
    run_with_input(&[&["calm", "-"], flags].concat(), program)
}

#[test]
fn the_report_keeps_what_was_searched_apart_from_what_is_proved() {
    calm("closure", &[])
        .exits(0)
        .complains(
            "16 instances (10 up to renaming): 16 distributions on 1 node, 256 distributions",
        )
        .says("Searched: values 1..2, 1 to 2 nodes, up to 10 steps a node")
        .says(
            "if network-independent, then coordination-free and monotone (thesis, Proposition 3.18",
        )
        .says("Holds within the scope");
    calm("first", &[]).exits(1).says("line 8 `not T(_)` depends on when U arrives");
}

#[test]
fn only_the_required_verdicts_decide_the_exit_status() {
    calm("emptiness", &[]).exits(0);
    calm("emptiness", &["--require", "sound,coordination-free"])
        .exits(1)
        .says("Fails on coordination-free.");
    calm("lonely", &["--require", "monotone"])
        .exits(1)
        .says("monotone n/a needs network-independent");
    calm("closure", &["--require", "computes"]).exits(2).complains("--spec");
    calm("closure", &["--require", "properties"]).exits(2).complains("coordination-free");
}

#[test]
fn a_witness_is_as_small_as_can_be() {
    let verdicts = calm("emptiness", &["--format", "json"]).json()["verdicts"].take();
    let [smaller, larger] = [0, 1].map(|at| &verdicts["monotone"]["witnesses"][at]);
    assert_eq!((&smaller["input"], &smaller["output"]), (&json!({"n1": []}), &json!([["T"]])));
    assert_eq!((&larger["input"], &larger["output"]), (&json!({"n1": [["R"]]}), &json!([])));
    assert_eq!(larger["trace"]["format"], "dedalus-trace/1");
    assert_eq!(verdicts["coordination-free"]["witnesses"][0]["input"], json!({"n1": [], "n2": []}));
}

#[test]
fn check_shows_the_same_on_a_saved_witness() {
    let scratch = Scratch::new();
    calm("first", &["--out", &scratch.path("")]).exits(1);
    let check = |name: &str| run(&["check", &scratch.path(name), "--format", "json"]);
    assert_eq!(check("consistent.ded").exits(1).json()["consistent"], "no");
    calm("difference", &["--out", &scratch.path("")]).exits(0);
    assert_eq!(check("sound.ded").exits(1).json()["properties"][0]["holds"], "no");
    let output = |name| check(name).exits(0).json()["causal"]["outputs"][0]["facts"].take();
    assert_eq!(
        [output("monotone-1.ded"), output("monotone-2.ded")],
        [json!([["T", 1]]), json!([])]
    );
}

#[test]
fn a_saved_witness_needs_no_other_file_or_flag() {
    let scratch = Scratch::new();
    scratch.write("rules.ded", "#const who = \"a\"; T($who)@next <- R(), not T($who), Start();");
    let main =
        scratch.write("main.ded", "#include \"rules.ded\". #input R/0. #node \"x y\" { R(). }");
    run(&["calm", &main, "--const", "who=b", "--out", &scratch.path("out")]).exits(3);
    let saved = std::fs::read(&files_in(scratch.path("out"), "ded")[0]).unwrap();
    let report = run_with_input(&["check", "-", "--format", "json"], saved).exits(1);
    assert!(report.stdout.contains(r#"["T","b"]"#), "{report:?}");
}

#[test]
fn a_short_horizon_or_a_timeout_is_never_a_pass() {
    calm("closure", &["--horizon", "1"])
        .exits(3)
        .says("On the input n1 {R(1, 1)}")
        .says("No run closes");
    let report =
        calm("closure", &["--values", "4", "--timeout", "0.2", "--format", "json"]).exits(3);
    let report = report.json();
    assert_eq!(report["stopped"], "timeout");
    assert!(report["verdicts"].as_object().unwrap().values().all(|one| one["holds"] != "yes"));
}

#[test]
fn bad_arithmetic_is_reported_with_its_input() {
    calm_of("#input R/1. T(6 / (u - 2)) <- R(u).", &[]).exits(2).complains("#node n1 { R(2). }");
}

#[test]
fn a_scope_that_cannot_be_searched_is_refused_with_a_remedy() {
    calm_of("T(u) <- R(u, _). R(1, 2).", &[]).exits(2).complains("#input R/2.");
    calm("closure", &["--values", "9"]).exits(2).complains("`--values 4` or `--max-facts 3`");
    calm("diffluent", &[]).exits(2).complains("`Sender` is given to a node by name");
    calm("closure", &["--values", "0"]).exits(2);
    calm("closure", &["--per-node"]).exits(2).complains("leave out `--per-node`");
}

#[test]
fn a_specification_must_be_plain_datalog_over_the_input() {
    let scratch = Scratch::new();
    let with = |spec| calm("closure", &["--spec", &scratch.write("spec.dl", spec)]);
    with("T(u, v)@next <- R(u, v).").exits(2).complains("a specification has no next step");
    with("T(u, v) <- E(u, v).").exits(2).complains("the inputs are R");
    with("T(u) <- R(u, _).").exits(2).complains("`T` has 1 argument in the specification");
    with("P(u, v) <- R(u, v).").exits(2).complains("share no output relation");
    with("T(u, v) <- R(u, v).").exits(1).says("The specification answers {T(1, 2), T(2, 1)}.");
}

#[test]
fn the_relation_graph_marks_points_of_order() {
    let graph = ["calm", "examples/calm/first.ded", "--format", "dot"];
    run(&graph)
        .exits(0)
        .says(r#""R" -> "U" [style=dashed, color=black"#)
        .says(r#""T" -> "T" [style=dotted, color=red, fontcolor=red, label="not, line 8"]"#);
    run(&[&graph[..], &["--require", "consistent"]].concat())
        .exits(2)
        .complains("searches nothing");
}

#[test]
fn the_page_has_every_verdict_and_draws_every_witness() {
    let scratch = Scratch::new();
    let html = ["--html", &scratch.path("page.html")];
    calm("difference", &[&html[..], &["--require", "sound,disjoint-monotone"]].concat()).exits(1);
    let page = scratch.read("page.html");
    assert!(page.contains(r#">sound</th><td class="no">"#), "{page}");
    assert!(page.contains(r#">disjoint-monotone</th><td class="yes">"#), "{page}");
    assert!(page.contains("Against monotone: more facts take T(1) away"), "{page}");
    assert_eq!(page.matches("<figcaption>").count(), 4);
    calm("difference", &[&html[..], &["--shard", "1/2"]].concat()).exits(2).complains("--merge");
}

#[test]
fn a_theorem_tells_of_a_failure_beyond_the_scope() {
    let program = "#input R/1, S/1. T(u) <- R(u), not S(u).";
    calm_of(program, &["--nodes", "1"])
        .exits(0)
        .says("not network-independent on some larger scope");
    calm_of(program, &["--nodes", "2"]).exits(1).says("distribution-independent NO");
}

#[test]
fn a_message_to_oneself_is_named_as_coordination() {
    let flood = "#input R/1. #persist T. T(u) | y <- R(u), Node(y).";
    let flags = ["--nodes", "2", "--require", "coordination-free"];
    calm_of(flood, &flags).exits(1).says("What it sends to itself counts as a message");
    calm_of(&format!("{flood} T(u) <- R(u)."), &flags).exits(0);
}

#[test]
fn many_values_with_few_facts_give_the_smallest_witness() {
    let report = calm("first", &["--values", "64", "--max-facts", "2", "--format", "json"]);
    let input = &report.exits(1).json()["verdicts"]["consistent"]["witnesses"][0]["input"];
    assert_eq!(input, &json!({"n1": [["R", 1], ["R", 2]], "n2": []}));
}

#[test]
fn faults_reach_every_distribution() {
    let program = "#input R/1. #persist T. T(u) | y <- Start(), R(u), Node(y), not Id(y).";
    calm_of(program, &["--nodes", "2"]).says("consistent yes");
    calm_of(program, &["--nodes", "2", "--lose", "1"]).exits(1).says("consistent NO");
    calm("closure", &["--crash", "1"]).exits(1).says("no theorem on tolerant applies");
}

#[test]
fn a_table_of_an_input_relation_is_refused() {
    let scratch = Scratch::new();
    let table = format!("R={}", scratch.write("r.csv", "1,2\n"));
    calm("closure", &["--facts", &table]).exits(2).complains("varies the facts of `R` itself");
}
