//! `check`: verdicts, exit statuses, limits and the shape of its report.

use std::process::Command;

use serde_json::json;
use unicode_width::UnicodeWidthStr;

use crate::harness::{BINARY, Outcome, ROOT, Scratch, files_in, finish, run, run_with_input};

/// Far more than the literal encoding can ground.
const ENDLESS: [&str; 5] = ["examples/paxos.ded", "--encoding", "literal", "--horizon", "300"];

fn check(program: &str) -> Outcome {
    run_with_input(&["-"], program)
}

#[test]
fn the_three_algorithms_of_the_thesis_get_their_verdicts() {
    let expected = [
        ("emptiness", 0, "yes", "yes"),
        ("nonemptiness", 1, "yes", "no"),
        ("coincidence", 1, "no", "n/a"),
    ];
    for (name, status, consistent, tolerant) in expected {
        let file = format!("examples/{name}.ded");
        let report = run(&[&file, "--horizon", "20", "--format", "json"]).exits(status).json();
        assert_eq!(report["format"], "dedalus-report/1");
        assert_eq!(
            (&report["consistent"], &report["tolerant"]),
            (&json!(consistent), &json!(tolerant))
        );
    }
}

#[test]
fn a_bounded_yes_states_its_bound() {
    let flags = ["examples/emptiness.ded", "--horizon", "5", "--encoding", "literal"];
    run(&flags).exits(0).says("up to 5 steps");
}

#[test]
fn a_failure_names_its_rule_on_one_screen() {
    let outcome = run(&["examples/nonemptiness.ded"]).exits(1);
    assert!(outcome.stdout.lines().count() <= 40, "{}", outcome.stdout);
    outcome.says("T() <- A(), B(). (line 8)").says("B goes into the past");
}

#[test]
fn the_next_command_keeps_the_question_and_runs() {
    let scratch = Scratch::new();
    let name = format!("it's a {} name.ded", "long ".repeat(20));
    let file = scratch.write(&name, include_str!("../../examples/nonemptiness.ded"));
    let outcome =
        run(&["--horizon=5", &file, "--per-node", "--out", &scratch.path("out")]).exits(1);
    assert!(outcome.stdout.lines().all(|line| line.width() <= 100), "{}", outcome.stdout);
    let (_, next) = outcome.stdout.split_once("  dedalus-sm").unwrap();
    let words = finish(&mut Command::new("sh"), format!("printf '%s\\n' {next}")).exits(0).stdout;
    let words: Vec<_> = words.lines().collect();
    assert_eq!(words, ["diff", &file, "--per-node", "--horizon", "5"]);
    run(&words).exits(1).says("(line 8)");
}

#[test]
fn require_chooses_what_decides_the_exit_status() {
    run(&["examples/nonemptiness.ded", "--require", "consistent"])
        .exits(0)
        .says("decided by consistent.");
    run(&["examples/coincidence.ded", "--require", "tolerant"]).exits(1);
}

#[test]
fn out_saves_witnesses_that_are_those_of_the_report() {
    let scratch = Scratch::new();
    let folder = scratch.path("out");
    let report =
        run(&["examples/nonemptiness.ded", "--format", "json", "--out", &folder]).exits(1).json();
    assert_eq!(files_in(&folder, "json").len(), 5);
    let saved: serde_json::Value = serde_json::from_str(&scratch.read("out/sz-1.json")).unwrap();
    assert_eq!(saved, report["sz"]["outputs"][0]["witness"]);
}

#[test]
fn auto_deepens_to_a_counterexample() {
    run(&["tests/cases/patience.ded", "--horizon", "6"]).exits(0);
    let report = run(&[
        "tests/cases/patience.ded",
        "--horizon",
        "auto",
        "--timeout",
        "100",
        "--format",
        "json",
    ]);
    assert_eq!(report.exits(1).json()["consistent"], "no");
}

#[test]
fn auto_is_about_every_run() {
    let outcome = run(&["examples/emptiness.ded", "--horizon=auto", "--format=json"]);
    let report = outcome.exits(0).json();
    assert_eq!(report["tolerant"], "yes");
    assert_eq!(report["unbounded"]["consistent"], true);
}

#[test]
fn stats_are_shown_only_on_request() {
    assert!(run(&["examples/emptiness.ded", "--format", "json"]).json().get("stats").is_none());
    let report = run(&["examples/emptiness.ded", "--format", "json", "--stats"]).exits(0).json();
    assert!(!report["stats"]["work"].as_array().unwrap().is_empty());
}

#[test]
fn the_time_taken_is_on_a_line_of_its_own() {
    let both = format!("'{BINARY}' examples/emptiness.ded --stats 2>&1");
    let text = finish(Command::new("sh").current_dir(ROOT), both).exits(0).stdout;
    assert!(text.lines().any(|line| line.starts_with("The work took")), "{text}");
    assert!(text.ends_with('\n'), "{text}");
}

#[test]
fn a_faulty_program_is_bad_input_with_its_line() {
    let faulty = [
        "R(1).\nT(x <- R(x).",
        "R(1).\nT(y) <- R(x).",
        "R(1).\nT(x) <- R(x), not T(x).",
        "R(2147483647).\nT(x + 1) <- R(x).",
        "R(0).\nT(1 / x) <- R(x).",
    ];
    for program in faulty {
        for encoding in ["tuned", "literal"] {
            let outcome = run_with_input(&["-", "--horizon", "2", "--encoding", encoding], program);
            assert_eq!(outcome.exits(2).complains("<stdin>:2").stdout, "");
        }
    }
}

#[test]
fn values_without_end_are_unknown_and_name_the_rule() {
    check("n(0).\nn(i + 1) <- n(i).").exits(3).says("line 2");
    check("n(0)@0.\nn(i + 1)@next <- n(i).").exits(3).says("line 2");
}

#[test]
fn a_horizon_at_which_nothing_closes_is_unknown() {
    run(&["examples/nonemptiness.ded", "--horizon", "1"])
        .exits(3)
        .says("No run closes into a loop");
}

#[test]
fn a_limit_is_never_a_pass() {
    for (limit, stopped) in [("--timeout=0.3", "timeout"), ("--max-memory=60M", "memory")] {
        let report = run(&[&ENDLESS[..], &[limit, "--format", "json"]].concat()).exits(3).json();
        assert_eq!((&report["outcome"], &report["stopped"]), (&json!("unknown"), &json!(stopped)));
    }
}

#[test]
fn columns_align_around_wide_characters() {
    let program =
        "#output 完了. #persist 完了.\n甲() | x <- Id(x). 乙() | x <- Id(x). 完了() <- 甲(), 乙().";
    let report = check(program).exits(1).stdout;
    let mut table = report.lines().skip_while(|line| !line.starts_with("step"));
    let second = table.next().unwrap().find("run 2").unwrap();
    let row = table.next().unwrap();
    let (left, _) = row.rsplit_once("  ").unwrap();
    assert!(left.contains('甲'), "{report}");
    assert_eq!(left.width() + 2, second, "{report}");
}

#[test]
fn retrying_survives_losses_and_a_single_send_does_not() {
    run(&["examples/broadcast.ded", "--lose", "2", "--require", "consistent,properties"])
        .exits(0)
        .says("lose 2");
    run(&["examples/once.ded"]).exits(0);
    let report = run(&["examples/once.ded", "--lose", "2"]).exits(1).says("(line 6)").stdout;
    assert_eq!(report.matches("(lost)").count(), 1, "{report}");
}

#[test]
fn two_phase_commit_agrees_but_blocks_after_a_crash() {
    let arguments = ["examples/commit.ded", "--crash", "1", "--require", "properties"];
    let report = run(&[&arguments[..], &["--format", "json"]].concat()).exits(1).json();
    let verdicts = report["properties"]
        .as_array()
        .unwrap()
        .iter()
        .map(|one| json!([one["name"], one["holds"]]));
    let expected = json!([
        ["nodes disagree", "yes"],
        ["a refusal is ignored", "yes"],
        ["a node stays undecided", "no"]
    ]);
    assert_eq!(verdicts.collect::<serde_json::Value>(), expected);
    run(&arguments).exits(1).says("crashes");
}
