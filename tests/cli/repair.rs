//! `repair`.

use std::fs;
use std::process::Command;

use crate::harness::{Outcome, ROOT, Scratch, finish, run};

fn example(path: &str) -> String {
    fs::read_to_string(format!("{ROOT}/{path}")).unwrap()
}

/// Repairs the program, and gives the patched text once `check` has passed it.
#[track_caller]
fn mend(program: &str, flags: &[&str]) -> (String, Outcome) {
    let scratch = Scratch::new();
    let file = scratch.write("my program.ded", program);
    run(&[&["check", &file, "--no-suspects"], flags].concat()).exits(1);
    let outcome = run(&[&["repair", &file], flags].concat()).exits(0);
    assert_eq!(scratch.read("my program.ded"), program);
    finish(Command::new("patch").args(["--binary", &file]), &outcome.stdout).exits(0);
    run(&[&["check", &file], flags].concat()).exits(0);
    (scratch.read("my program.ded"), outcome)
}

fn repair(program: &str, flags: &[&str]) -> Outcome {
    let scratch = Scratch::new();
    run(&[&["repair", &scratch.write("p.ded", program)], flags].concat())
}

#[test]
fn a_message_that_must_meet_another_is_persisted() {
    let (mended, outcome) = mend(&example("examples/nonemptiness.ded"), &[]);
    assert!(mended.contains("#output T.\n#persist B.\n"), "{mended}");
    outcome.complains("add `#persist B.`").complains("`tolerant`");
}

#[test]
fn the_cart_gets_its_variable_back() {
    let (mended, outcome) = mend(&example("examples/bugs/cart.ded"), &[]);
    assert!(mended.contains("checkout(n), upto(n)."), "{mended}");
    outcome.complains("line 11").complains("proved for every");
}

#[test]
fn a_vote_is_made_durable() {
    let flags = ["--restart", "1", "--require", "properties"];
    let (mended, _) = mend(&example("tests/cases/environment/revote.ded"), &flags);
    assert!(mended.contains("\n#durable voted.\n"), "{mended}");
}

#[test]
fn messages_are_put_in_a_queue() {
    let (mended, _) = mend(&example("examples/protocols/bugs/abp.ded"), &[]);
    assert!(mended.lines().any(|line| line.starts_with("#fifo")), "{mended}");
}

#[test]
fn a_count_is_held_back_until_its_messages_have_arrived() {
    // No small change tells the teller whether more is to come.
    let program = "#output total.
#persist vote, total.
vote(x) | y <- Start(), Voter(x), Teller(y).
total(count<x>) <- vote(x).
Teller(t).
#node a { Voter(1..2). }
#node b { Voter(3). }
#node t.
#sometimes \"all are counted\": total(3).
";
    let (mended, outcome) = mend(program, &[]);
    assert!(mended.contains("<- vote(x), vote_sealed()."), "{mended}");
    outcome.complains("line 4").complains("until every `vote` has arrived");
}

#[test]
fn two_slips_get_two_changes() {
    let program = r#"#output small, large. #require properties. R(1..4).
small(x) <- R(x), x <= 2.
large(x) <- R(x), x >= 3.
#never "small": small(2). #never "large": large(3).
#sometimes "both": small(1), large(4).
"#;
    let found = repair(program, &["--format=json"]).exits(1).json();
    assert_eq!(found["outcome"], "exhausted", "the only output would change");
    let program = program.replace("#output small, large.", "#output R2. R2(x) <- R(x).");
    let (mended, _) = mend(&program, &[]);
    assert!(!mended.contains("x <= 2") && !mended.contains("x >= 3"), "{mended}");
}

#[test]
fn a_file_keeps_its_mark_and_its_line_ends() {
    let program = format!("\u{feff}{}", example("examples/nonemptiness.ded").replace('\n', "\r\n"));
    let (mended, _) = mend(&program, &[]);
    assert_eq!(mended, program.replace("#output T.", "#output T.\r\n#persist B."));
}

#[test]
fn includes_constants_and_tables_are_read_as_check_reads_them() {
    let scratch = Scratch::new();
    let rules = "#output all.\nall(x) <- R(x).\nlow(x) <- R(x), x <= $most.\n#sometimes \"some\": low(4).\n";
    let rules = scratch.write("rules.ded", rules);
    let main = "#const most = 1. #input R(int).\n#include \"rules.ded\".\n#never \"at the bound\": low($most).\n";
    let table = format!("--facts=R={}", scratch.write("r.csv", "4\n5\n"));
    let arguments = ["repair", &scratch.write("main.ded", main), "--const=most=5", &table];
    run(&arguments).exits(0).says(&format!("+++ {rules}")).says("+low(x) <- R(x), x < $most.");
}

#[test]
fn a_correct_program_gets_an_empty_diff() {
    let outcome =
        run(&["repair", "examples/cart.ded"]).exits(0).complains("Nothing that is required fails");
    assert_eq!(outcome.stdout, "");
}

#[test]
fn to_derive_nothing_is_no_repair() {
    let program = "#output o. #require properties. R(1). S(2).\nbad(x) <- R(x).\no() <- bad(9).\n#never \"n\": bad(_).";
    let outcome = repair(program, &[]).exits(1).complains("No repair");
    assert_eq!(outcome.stdout, "");
}

#[test]
fn a_sometimes_that_is_not_asked_still_binds() {
    let program = r#"#output o. o() <- Id(_). R(1..2). p(x) <- R(x), x > 0.
        #never "n": p(1). #sometimes "s": p(1), p(2)."#;
    repair(program, &["--only", "n"]).exits(1);
}

#[test]
fn a_limit_is_no_repair_and_no_exhaustion() {
    let outcome =
        run(&["repair", "examples/protocols/bugs/raft.ded", "--timeout", "0.05"]).exits(3);
    assert_eq!(outcome.stdout, "");
}

#[test]
fn json_lists_the_alternatives_with_their_bounds() {
    let found = run(&["repair", "examples/nonemptiness.ded", "--format=json", "--horizon=6"])
        .exits(0)
        .json();
    assert_eq!((&found["outcome"], &found["failed"][0]), (&"repaired".into(), &"tolerant".into()));
    let best = &found["repairs"][0];
    assert!(best["diff"].as_str().unwrap().contains("+#persist B."));
    assert_eq!(best["changes"][0]["line"], 6);
    assert_eq!(best["horizon"].is_null(), best["unbounded"] == true);
    assert!(found["searches"].as_u64() < found["candidates"].as_u64());
}

#[test]
fn what_it_cannot_do_is_refused() {
    run(&["repair", "examples/cart.ded", "--html", "x.html"]).exits(2);
    let molly = "a(X)@next :- a(X); a(\"n\")@1;";
    repair(molly, &["--dialect=molly", "--nodes=n"]).exits(2);
}

#[test]
fn any_way_of_writing_a_program_is_mended() {
    let program = example("examples/nonemptiness.ded");
    let (_, rules) = program.split_once('\n').unwrap();
    mend(&rules.replace('\n', "\r"), &[]);
    mend(&rules.replace('.', ";"), &[]);
    mend(&rules.replace("#output T.", "#output T. /* one\n two */"), &[]);
    mend(rules.replace("T()", "T").trim_end(), &[]);
}

#[test]
fn an_include_keeps_its_place() {
    let scratch = Scratch::new();
    scratch.write("first.ded", "#const k = 1. #node z.\n");
    let main = r#"#include "first.ded". #include "first.ded". #const j = $k + 1. #node a. R(1..3).
        #output all. all(x) <- R(x). low(x) <- R(x), x <= $j. #never "n": low(2). #sometimes "s": low(1)."#;
    run(&["repair", &scratch.write("main.ded", main)]).exits(0).says("x < $j");
}

#[test]
fn a_change_that_leaves_only_dead_rules_is_no_repair() {
    let start = r#"#output o. o() <- Id(_). #never "n": m(_)."#;
    repair(&format!("{start} A(1). m(x) | y <- A(x), Node(y). m(x) | y <- m(x), Id(y)."), &[])
        .exits(1);
    let blocks = "#node a { C(2). m(x) <- C(x), x >= 2. } #node b { C(1). m(x) <- C(x), x > 2. }";
    repair(&format!("{start} {blocks}"), &["--format=json"]).exits(1);
}
