//! The rules that a failed `check` blames, and the length of its report.

use serde_json::Value;

use crate::harness::{Scratch, run};

fn lines(suspects: &Value) -> Vec<u64> {
    suspects.as_array().unwrap().iter().map(|it| it["line"].as_u64().unwrap()).collect()
}

#[test]
fn the_faulty_rule_is_the_first_suspect_of_each_verdict() {
    let report = run(&["check", "examples/bugs/cart.ded", "--format=json"]).exits(1).json();
    for suspects in [&report["suspects"], &report["properties"][0]["suspects"]] {
        assert!(lines(suspects).len() <= 3);
        assert_eq!(lines(suspects)[0], 11);
        assert_eq!(suspects[0]["file"], "examples/bugs/cart.ded");
        assert_eq!(suspects[0]["text"], "closed() <- checkout(n), upto(_).");
    }
    assert!(report["properties"][1].get("suspects").is_none());
}

#[test]
fn a_missing_guard_far_from_the_property_is_blamed() {
    let outcome = run(&["check", "examples/protocols/bugs/lease.ded"]).exits(1);
    let (_, suspects) = outcome.stdout.split_once("Suspects for").unwrap();
    assert!(suspects.contains("accept(n) <- write(n, _)."), "{suspects}");
}

#[test]
fn a_sometimes_that_fails_has_suspects() {
    let scratch = Scratch::new();
    let file = scratch
        .write("p.ded", "R(1..2).\na(x) <- R(x).\nb(x) <- a(x), x > 2.\n#sometimes \"s\": b(2).");
    run(&["check", &file]).exits(1).says("line 3 b(x) <- a(x), x > 2. Some run has it if you");
}

#[test]
fn a_change_says_that_it_leaves_a_variable_alone() {
    let scratch = Scratch::new();
    let rules = "#output T. #persist up. #node a, b. up(x) | y <- Start(), Id(x), Node(y).
                 missing() <- Node(x), not up(x).
                 T() <- Id(_), not missing().";
    run(&[&scratch.write("p.ded", rules), "--crash", "1"])
        .exits(1)
        .says("write `Node(_)` for `Node(x)`, and write `_` for the other `x`.");
}

#[test]
fn they_do_not_depend_on_the_threads_and_can_be_left_out() {
    let check = |flag| run(&["check", "examples/bugs/commit.ded", flag]).exits(1).stdout;
    let list =
        |flag| Some(check(flag).split_once("Suspects for")?.1.split("\n\n").next()?.to_owned());
    assert!(list("--threads=1").is_some());
    assert_eq!(list("--threads=1"), list("--threads=2"));
    assert_eq!(list("--no-suspects"), None);
}

#[test]
fn the_page_marks_them_in_the_source() {
    let scratch = Scratch::new();
    run(&["check", "examples/bugs/cart.ded", "--html", &scratch.path("p.html")]).exits(1);
    let page = scratch.read("p.html");
    let (_, line) = page.split_once(r#"<li id="file-0-line-11""#).unwrap();
    assert!(line.split("</li>").next().unwrap().contains("Suspect 1 for"));
}

#[test]
fn a_long_failure_is_told_on_one_screen() {
    let arguments =
        ["check", "examples/protocols/bugs/wal.ded", "--restart=1", "--only=properties"];
    let brief = run(&arguments).exits(1).says("Suspects for").says("`--full`").stdout;
    let full = run(&[&arguments[..], &["--full"]].concat()).exits(1).says("claim:").stdout;
    assert!(brief.lines().count() <= 45 && brief.len() < full.len(), "{brief}");
}
