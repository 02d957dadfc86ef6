//! A flag that is given takes effect or is refused.

use crate::harness::{Outcome, Scratch, run, run_with_input};

/// Runs a line of words, in which `P`, `T`, `O` and `D` are a program, a trace of it, an output of
/// it and a folder.
fn run_line(line: &str) -> Outcome {
    let scratch = Scratch::new();
    let folder = scratch.path("out");
    let words = line.split(' ').map(|word| match word {
        "P" => "tests/formats/program.ded",
        "T" => "tests/formats/saved/trace.json",
        "O" => "tests/formats/saved/output.json",
        "D" => &folder,
        word => word,
    });
    run(&words.collect::<Vec<_>>())
}

#[test]
fn a_flag_that_would_have_no_effect_is_refused() {
    let idle = [
        ("check P", "--header, --separator ;"),
        (
            "verify P --trace T",
            "--lose 0, --crash 1, --per-node, --max-outputs 16, --encoding tuned",
        ),
        ("verify P --output O", "--require consistent, --max-outputs 1, --per-node"),
        ("diff P", "--require consistent, --max-outputs 1"),
        ("diff P --prefix", "--lose 1, --per-node, --require tolerant"),
        ("diff P --prefix -n 1", "--max-outputs 2"),
        (
            "diff T T",
            "--out D, --const n=1, --horizon 3, --lose 0, --per-node, --dialect molly, --max-int 3",
        ),
        ("diff P T T", "--out D, --encoding literal, --require tolerant"),
        ("equiv P P", "--require consistent, --max-outputs 1"),
        ("decide P", "--horizon 3, --lose 1, --per-node"),
        ("mpc transfer P P", "--horizon 3, --crash 1, --facts R=r.csv"),
        ("mpc load P", "--lose 1, --require consistent"),
        ("models P", "--require consistent"),
        ("models P --prefix", "--crash 1, --per-node"),
        ("models P --count", "--max-outputs 1, --format svg"),
        ("emit P", "--require consistent, --encoding tuned, --max-outputs 1"),
        ("emit P --prefix", "--lose 1, --per-node"),
        ("explain P --trace T --fact T(1)", "--per-node, --encoding literal, --require properties"),
        ("run P", "--require properties, --per-node, --encoding literal, --max-outputs 1"),
        ("run P --steps 5", "--horizon 3"),
        ("vectors P --out D", "--lose 0, --require properties, --per-node"),
        ("conform --suite -- true", "--const n=1, --facts R=r.csv, --crash 0, --encoding literal"),
        (
            "faults examples/molly/send_once.ded -Na,b,c",
            "--lose 0, --crash 0, --horizon 5, --per-node, --encoding literal",
        ),
        ("conform --fuzz -- true", "--const n=1, --restart 1, --horizon 3"),
        ("calm P", "--per-node, --max-outputs 1"),
        ("calm P --format dot", "--values 2, --nodes 2, --horizon 5, --spec P, --lose 0"),
        ("calm P --shard 1/2", "--format text"),
        ("completions bash", "--horizon 3, --format json, --stats"),
        ("manual", "--require properties, --const n=1"),
    ];
    for (command, flags) in idle {
        let (name, rest) = command
            .split_once(' ')
            .map_or((command, String::new()), |(name, rest)| (name, format!(" {rest}")));
        for flag in flags.split(", ") {
            let advice = format!("leave out `{}`", flag.split(' ').next().unwrap());
            let outcome = run_line(&format!("{name} {flag}{rest}")).exits(2).complains(&advice);
            assert_eq!(outcome.stdout, "", "{command} {flag}");
        }
    }
}

#[test]
fn a_flag_before_the_command_counts_too() {
    run_line("--lose 0 verify P --trace T").exits(2).complains("leave out `--lose`");
}

#[test]
fn flags_that_only_forbid_something_go_with_every_command() {
    for command in ["verify P --trace T", "diff T T", "run P", "emit P", "completions bash"] {
        run_line(&format!("{command} -q --color never --threads 1 --timeout 99 --max-memory 2G"))
            .exits(0);
    }
    run_line("run P --steps 3 --horizon 3").exits(0);
    run_line("emit P --encoding literal").exits(0);
}

#[test]
fn a_saved_trace_is_held_to_the_faults_that_are_given() {
    let scratch = Scratch::new();
    let program = "#output T. m() | y <- Start(), Peer(y). T() <- m(). #persist T.
                   #node a { Peer(b). } #node b.";
    let program = scratch.write("lossy.ded", program);
    let runs = run(&["models", &program, "--lose", "1", "--format", "json"]).exits(0).stdout;
    let lossy = runs.lines().find(|trace| trace.contains("\"lost\"")).unwrap();
    let explain = |flags: &[&str]| {
        run_with_input(
            &[&["explain", &program, "--trace", "-", "--fact", "T"], flags].concat(),
            lossy,
        )
    };
    explain(&[]).exits(0);
    explain(&["--lose", "1"]).exits(0);
    explain(&["--lose", "0"]).exits(2).complains("too many messages are lost");
}

#[test]
fn the_mode_of_a_property_decides_which_flags_emit_takes() {
    let program = r#"T() <- Start(). #never "now": T(). #never "end": finally T()."#;
    let emit =
        |flags: &[&str]| run_with_input(&[&["emit", "-", "--property"], flags].concat(), program);
    emit(&["now", "--prefix"]).exits(0);
    emit(&["now", "--lose", "1"]).exits(2).complains("leave out `--lose`");
    emit(&["end", "--lose", "1"]).exits(0);
    emit(&["end", "--prefix"]).exits(2).complains("leave out `--prefix`");
}
