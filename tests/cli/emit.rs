//! `emit`, solved by the `clingo` on the path, which `scripts/setup.sh test` installs.

use std::process::Command;

use crate::harness::{Scratch, files_in, finish, run};

/// The number of stable models of what `emit` prints, told apart by its `#project` statements.
fn stock_count(arguments: &[&str]) -> u64 {
    let program = run(&[&["emit"], arguments].concat()).exits(0).stdout;
    // A ground rule may read an atom whose rules the grounder has dropped.
    let is_ground = arguments.contains(&"--ground");
    let warn = if is_ground { "--warn=no-atom-undefined" } else { "--warn=all" };
    let flags = ["--eq=0", "--project", "--outf=2", "--quiet=2", warn, "0"];
    let solved = finish(Command::new("clingo").args(flags), program);
    assert_eq!(solved.stderr, "", "{arguments:?}");
    assert_eq!(solved.json()["Models"]["More"], "no");
    solved.json()["Models"]["Number"].as_u64().unwrap()
}

#[track_caller]
fn assert_same_count(question: &[&str]) {
    let ours = run(&[&["models", "--count"], question].concat()).stdout;
    assert_eq!(format!("{}\n", stock_count(question)), ours, "{question:?}");
}

#[test]
fn a_stock_clingo_finds_as_many_outputs_of_each_example_as_we_do() {
    for file in files_in("examples", "ded") {
        for semantics in ["causal", "sz"] {
            assert_same_count(&[
                file.to_str().unwrap(),
                "--semantics",
                semantics,
                "--horizon",
                "3",
            ]);
        }
    }
}

#[test]
fn it_finds_as_many_prefixes() {
    for name in ["emptiness", "nonemptiness", "coincidence", "register"] {
        let file = format!("examples/{name}.ded");
        for semantics in ["causal", "sz"] {
            assert_same_count(&[&file, "--semantics", semantics, "--horizon", "2", "--prefix"]);
        }
    }
}

#[test]
fn it_finds_the_outputs_that_faults_add() {
    for (fault, outputs) in [("--lose=0", 1), ("--lose=1", 3), ("--lose=2", 4), ("--crash=1", 4)] {
        let question = ["examples/once.ded", "--horizon", "3", fault];
        assert_eq!(stock_count(&question), outputs, "{fault}");
        assert_same_count(&question);
    }
}

#[test]
fn the_ground_program_has_the_same_models() {
    let question = ["examples/nonemptiness.ded", "--semantics", "sz", "--horizon", "4"];
    assert_eq!(stock_count(&question), 2);
    assert_eq!(stock_count(&[&question[..], &["--ground"]].concat()), 2);
}

#[test]
fn a_property_keeps_the_models_that_satisfy_it() {
    let count =
        |file| stock_count(&[file, "--horizon", "2", "--property", "two nodes work at once"]);
    assert_eq!(count("examples/ring.ded"), 0);
    assert_ne!(count("examples/bugs/ring.ded"), 0);
    run(&["emit", "examples/ring.ded", "--property", "mutex"]).exits(2).complains("a node starves");
}

#[test]
fn rules_are_marked_with_their_origin() {
    let text = run(&["emit", "examples/nonemptiness.ded"]).exits(0).says("line 8").says("5.10");
    let json = run(&["emit", "examples/nonemptiness.ded", "--format", "json"]).exits(0).json();
    assert_eq!(json["program"], text.stdout);
}

#[test]
fn the_head_of_the_text_and_the_help_say_how_to_solve_it() {
    run(&["emit", "--help"]).exits(0).says("clingo --eq=0");
    for flags in [&[][..], &["--ground"]] {
        let emit = ["emit", "examples/nonemptiness.ded", "--horizon", "2"];
        let text = run(&[&emit, flags].concat()).exits(0).stdout;
        assert!(text.starts_with("% Solve with: clingo --eq=0 "), "{text}");
    }
}

/// The one output of `program`, by the literal encoding and the linked clingo.
fn literal_output(program: &str, flags: &[&str]) -> String {
    let scratch = Scratch::new();
    let file = scratch.write("program.ded", program);
    let check = ["check", &file, "--encoding=literal", "--horizon=3", "--format=json"];
    let report = run(&[&check, flags].concat()).exits(0).json();
    report["causal"]["outputs"][0]["facts"].to_string()
}

#[test]
fn comparisons_that_cannot_all_hold_do_not_reach_the_grounders_bounds() {
    let program = "#output T, U, V. R(1..2).
        T() <- R(x), R(y), x <= y, 1 < y, x > y.
        U() <- R(x), R(y), x < 0, x < y, x > y.
        V(x) <- R(x), R(y), x < y.";
    let scratch = Scratch::new();
    let file = scratch.write("program.ded", program);
    run(&["emit", &file]).exits(0).says("(Vx,) <= (Vy,), (1,) < (Vy,), (Vx,) > (Vy,)");
    assert_eq!(stock_count(&[&file, "--horizon", "2"]), 1);
    assert_eq!(literal_output(program, &[]), r#"[["V",1]]"#);
}

#[test]
fn bounds_far_apart_neither_drop_a_rule_nor_trap() {
    let wide = "R(1). T(x) <- R(x), -2000000000 < x, x < 2000000000.";
    assert_eq!(literal_output(wide, &[]), r#"[["T",1]]"#);
    let least = "R(-2147483648). T() <- R(x), x == -2147483648.";
    assert_eq!(literal_output(least, &[]), r#"[["T"]]"#);
    let growing = "#output T. R(1). T(x) <- R(x). T(x * x) <- T(x).";
    assert_eq!(literal_output(growing, &["--max-int", "2147483647"]), r#"[["T",1]]"#);
}

#[test]
fn characters_that_do_not_show_are_escaped() {
    let program = "R(\"a\\u202eb\"). R(\"a\\u200fb\"). R(\"a\\tb\"). R(\"Zoë\").
        T(x) <- R(x), x != \"a\u{200f}b\", x > \"a\\u0001\".";
    let scratch = Scratch::new();
    let file = scratch.write("a\u{202e}.ded", program);
    for flags in [&[][..], &["--ground"]] {
        let question = [&[&file, "--horizon", "2"], flags].concat();
        let text = run(&[&["emit"], &question[..]].concat()).exits(0).says(r"a\\u{202e}b").stdout;
        let is_plain = |c: char| c.is_ascii_graphic() || " \në".contains(c);
        assert_eq!(text.chars().find(|c| !is_plain(*c)), None);
        assert_eq!(stock_count(&question), 1);
    }
    let output: serde_json::Value = literal_output(program, &[]).parse().unwrap();
    assert_eq!(output, serde_json::json!([["T", "a\tb"], ["T", "a\u{202e}b"]]));
}
