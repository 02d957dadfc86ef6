//! `--facts`, `--separator`, `--header` and `--no-header`.

use serde_json::{Value, json};

use crate::harness::{Outcome, Scratch, run, run_with_input};

/// Runs one step of a program that copies `R` to `T`, with a table that `target` names.
fn copy(target: &str, table: &str, flags: &[&str]) -> Outcome {
    let scratch = Scratch::new();
    let program = scratch.write("copy.ded", "T(u, v) <- R(u, v).");
    let facts = format!("{target}={}", scratch.write("mes données.csv", table));
    run(&[&["run", &program, "--steps", "1", "--format", "json", "--facts", &facts], flags]
        .concat())
}

fn facts(outcome: Outcome) -> Value {
    let trace = outcome.exits(0).json();
    let steps = trace["steps"].as_array().unwrap().iter();
    Value::Object(
        steps.map(|it| (it["node"].as_str().unwrap().into(), it["facts"].clone())).collect(),
    )
}

#[test]
fn a_table_gives_facts_to_every_node_or_to_those_that_it_names() {
    assert_eq!(facts(copy("R", "1;x7\r\n", &[])), json!({"n0": [["T", 1, "x7"]]}));
    let by_node = facts(copy("R@", "a,1,2\nb,3,4\n", &[]));
    assert_eq!(by_node, json!({"a": [["T", 1, 2]], "b": [["T", 3, 4]]}));
}

#[test]
fn each_refusal_names_a_flag_that_lifts_it() {
    copy("R", "from,to\n1,2\n", &[]).exits(2).complains("`--header`");
    assert_eq!(facts(copy("R", "from,to\n1,2\n", &["--header"])), json!({"n0": [["T", 1, 2]]}));

    copy("R", "a,b\tc\n", &[]).exits(2).complains("`--separator`");
    for tab in ["tab", "\t", "\\t"] {
        let read = facts(copy("R", "a,b\tc\n", &["--separator", tab, "--no-header"]));
        assert_eq!(read, json!({"n0": [["T", "a,b", "c"]]}));
    }
}

#[test]
fn malformed_flags_are_bad_usage() {
    copy("", "1,2", &[]).exits(2).complains("RELATION=FILE");
    copy("S", "1,2", &[]).exits(2).complains("no rule or fact has the relation `S`");
    copy("R", "1,2", &["--separator", ";;"]).exits(2).complains("one character");
}

#[test]
fn standard_input_is_read_only_once() {
    let outcome = run_with_input(&["run", "-", "--facts", "R=-"], "T(u) <- R(u).");
    outcome.exits(2).complains("only one file");
}

/// Checks the properties of `program` with tables, each a target such as `R@` and a file's text.
fn check(program: &str, tables: &[(&str, &str)], flags: &[&str]) -> Outcome {
    let scratch = Scratch::new();
    let mut words = vec![scratch.write("program.ded", program), "--require=properties".into()];
    for (target, text) in tables {
        words.push(format!("--facts={target}={}", scratch.write(&format!("{target}.csv"), text)));
    }
    run(&words.iter().map(String::as_str).chain(flags.iter().copied()).collect::<Vec<_>>())
}

#[test]
fn the_declaration_that_a_refusal_shows_gives_the_right_verdict() {
    let ring = "seen(v) | y <- Token(v), Next(y). #never seen(_).";
    let cases: [(_, &[_], _); 5] = [
        (ring, &[("Next@", "1,2\n2,1"), ("Token@", "1,gold")], "#input Next(string)."),
        (
            r#"open(d) <- Grant(_, d). #never Grant("900", _)."#,
            &[("Grant", "\"100\",\"hall\"\n\"900\",\"vault\"")],
            "#input Grant(string, string).",
        ),
        (
            r#"Banned("7"). leak() <- Login(u), Banned(u). #never leak()."#,
            &[("Login", "7\n8")],
            "#input Login(string).",
        ),
        (
            "under(w) <- Balance(w, a), a < 0. #never under(_).",
            &[("Balance", "ann,10.0\nbob,-250.0")],
            "#input Balance(string, int).",
        ),
        ("ten() <- R(10). #never ten().", &[("R", "009\n010")], "#input R(int)."),
    ];
    for (program, tables, declaration) in cases {
        check(program, tables, &[]).exits(2).complains(declaration);
        check(&format!("{declaration} {program}"), tables, &[]).exits(1);
    }
}

#[test]
fn an_integer_past_32_bits_is_refused_unless_its_column_is_a_string() {
    let (rules, tables) = ("T(k) <- Write(k, _). #never T(_).", [("Write", "k1,10000000500")]);
    check(rules, &tables, &[]).exits(2).complains("32 bits");
    let declared = |types| check(&format!("#input Write({types}). {rules}"), &tables, &[]);
    declared("string, int").exits(2).complains("32 bits");
    declared("string, string").exits(1);
}

#[test]
fn a_first_row_of_text_needs_a_flag_unless_one_of_its_cells_occurs_again() {
    let rules = "size(count<y>) <- Node(y), Choice(_). #never size(3).";
    let headed = [("Choice@", "node,choice\na,tea\nb,tea\nc,coffee")];
    check(rules, &headed, &[]).exits(2).complains("`--header`").complains("`--no-header`");
    check(rules, &headed, &["--header"]).exits(1);
    check(rules, &headed, &["--no-header"]).exits(0);
    check(rules, &headed, &["--header", "--no-header"]).exits(2).complains("not both");
    check(rules, &[("Choice@", "a,tea\nb,tea\nc,coffee")], &[]).exits(1);
    check(&format!("{rules} #node a, b, c."), &[("Choice@", "a,tea")], &[]).exits(1);
}

#[test]
fn with_several_tables_the_flag_names_those_with_a_header() {
    let rules = "leak(u) <- Login(u), Banned(u). #never leak(\"mallory\").";
    let tables = [("Login", "user\nmallory\nann"), ("Banned", "mallory\neve")];
    check(rules, &tables, &[]).exits(2).complains("`--header=Login`");
    check(rules, &tables, &["--header"]).exits(2).complains("`--header=Login,Banned`");
    check(rules, &tables, &["--header=Logins"]).exits(2).complains("no `--facts` gives it");
    check(rules, &tables, &["--header=Login"]).exits(1).says("4 facts from tables");

    let tables = [("Login", "user\nmallory"), ("Banned", "user\nmallory")];
    check(rules, &tables, &[]).exits(2).complains("could be a header");
    for flags in [&["--header=Login,Banned"][..], &["--header=Login", "--header=Banned"]] {
        check(rules, &tables, flags).exits(1).says("2 facts from tables");
    }
}

#[test]
fn a_header_does_not_pass_for_a_fact_by_occurring_twice() {
    copy("R", "user,role\nann,dev\nuser,role\nbob,ops\n", &[])
        .exits(2)
        .complains("could be a header");
    let scratch = Scratch::new();
    let program = scratch.write("both.ded", "T(u) <- B(u), not A(u).");
    let [a, b] = ["A", "B"].map(|name| format!("{name}={}", scratch.write(name, "user\nann\n")));
    let both = |header| run(&[&program, "--facts", &a, "--facts", &b, header]);
    both("--header=A").exits(2).complains("the same as the header of `A`");
    both("--header=A,B").exits(0);
}

#[test]
fn a_hash_that_reads_as_a_number_is_text_among_others() {
    let read = facts(copy("R", "1,a3f9c1\n2,12e456\n", &[]));
    assert_eq!(read, json!({"n0": [["T", 1, "a3f9c1"], ["T", 2, "12e456"]]}));
}
