//! `equiv`: rewrites that keep the outputs, and rewrites that do not.

use crate::harness::{Outcome, Scratch, run, run_words};

/// `@` stands for the folder of the examples.
fn equiv(line: &str) -> Outcome {
    run_words(&format!("equiv {}", line.replace('@', "examples/rewrites/")))
}

#[test]
fn partitioning_keeps_the_outputs() {
    equiv("@shop.ded @partitioned.ded").exits(0).says("in every run");
    equiv("@shop.ded @partitioned.ded --values 2 --max-facts 1").exits(0);
}

#[test]
fn splitting_adds_an_output_which_other_commands_confirm() {
    let scratch = Scratch::new();
    let report = equiv(&format!("@shop.ded @split.ded --format json --out {}", scratch.path("")));
    let report = report.exits(1).json();
    assert_eq!([&report["holds"], &report["witness"]["program"]], ["no", "B"]);
    let [gives, lacks, trace, output] =
        ["gives.ded", "lacks.ded", "run.json", "output.json"].map(|name| scratch.path(name));
    run(&["verify", &gives, "--trace", &trace]).exits(0);
    run(&["verify", &gives, "--output", &output]).exits(0);
    run(&["verify", &lacks, "--output", &output]).exits(1);
}

#[test]
fn refinement_has_a_direction() {
    equiv("@split.ded @shop.ded --refines").exits(0);
    equiv("@shop.ded @split.ded --refines").exits(1);
}

#[test]
fn a_scope_finds_the_input_on_which_two_programs_differ() {
    let scratch = Scratch::new();
    let head = "#input R/2. #output T. R(1, 1).";
    let first = scratch.write("a.ded", format!("{head} T(x) <- R(x, _)."));
    let second = scratch.write("b.ded", format!("{head} T(x) <- R(_, x)."));
    equiv(&format!("{first} {second}")).exits(0);
    equiv(&format!("{first} {second} --nodes 1")).exits(1).says("R(1, 2)");
}

#[test]
fn no_default_hides_a_difference() {
    let scratch = Scratch::new();
    let (copy, table) = ("T(x) <- R(x).", "T(x) <- R(x), Ok(x). Ok(10). Ok(11).");
    let sending = "#persist T. #node a, b, c. T(x) | \"a\" <- R(x).";
    let three = "T(x) <- R(x). T(0) <- R(_), Node(a), Node(b), Node(c), a != b, b != c, a != c.";
    let counting = "T(x) <- R(x), not many(). many() <- R(x), R(y), R(z), x < y, y < z.";
    let rows = [
        (table, &*format!("{table} Ok(12)."), "--nodes 1", 1),
        (
            r#"#node a, b. T(x) <- R(x), Id("a")."#,
            r#"#node b, a. T(x) <- R(x), Id("b")."#,
            "--values 1",
            1,
        ),
        (sending, &format!("{sending} #edge a -- b, b -- c."), "--values 1", 1),
        (copy, three, "--max-facts 2", 1),
        (copy, counting, "--nodes 1", 1),
        (copy, "T(1) <- R(_).", "", 3),
    ];
    for (first, second, flags, status) in rows {
        let write = |name, text| scratch.write(name, format!("#input R/1. #output T. {text}"));
        equiv(&format!("{} {} {flags}", write("a.ded", first), write("b.ded", second)))
            .exits(status);
    }
}

#[test]
fn programs_that_cannot_be_compared_get_no_yes() {
    let scratch = Scratch::new();
    let first = scratch.write("a.ded", "#output T. R(1). T(x) <- R(x).");
    let second = scratch.write("b.ded", "#output U. R(1). U(x) <- R(x).");
    equiv(&format!("{first} {second}")).exits(2).complains("`#output`");
    let endless = scratch.write("c.ded", "#output T. T(0)@next <- Start(). T(x + 1)@next <- T(x).");
    equiv(&format!("{endless} {endless} --horizon 5")).exits(3);
}
