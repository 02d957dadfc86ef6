//! Random valid programs go through every command that reads a program, which must end in a verdict.

#[path = "../../src/generator/environment.rs"]
mod environment;
#[path = "../../src/generator/protocol/mod.rs"]
mod protocol;
#[path = "../../src/testing/shapes/mod.rs"]
mod shapes;

use std::collections::BTreeMap;
use std::path::Path;

use itertools::Itertools;
use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;

use crate::conform::{RUNTIME, conform};
use crate::harness::{Scratch, files_in, run};

const SEEDS: u64 = 8;
const HAVE_NO_HORIZON: [&str; 3] = ["fmt", "prove", "certify"];
const READ_NO_PROGRAM: [&str; 4] = ["completions", "manual", "help", "lsp"];
/// These take only narrow classes of programs, which their own tests make at random.
const NARROW: [&str; 2] = ["decide", "mpc"];

/// Runs commands on programs, and notes which command took which program.
struct Runner {
    scratch: Scratch,
    taken: BTreeMap<String, Vec<String>>,
}

impl Runner {
    /// The command must exit with one of `statuses`, unless the program's arithmetic fails.
    #[track_caller]
    fn run(&mut self, text: &str, command: &str, flags: &[&str], statuses: &[i32]) {
        let program = self.scratch.write("program.ded", text);
        let bound = if command == "faults" { "--eot" } else { "--horizon" };
        let bound: &[_] = if HAVE_NO_HORIZON.contains(&command) { &[] } else { &[bound, "3"] };
        let outcome = run(&[&[command, &program, "--quiet"], bound, flags].concat());
        if outcome.status != 2 || !outcome.stderr.starts_with("error[arithmetic]") {
            assert!(statuses.contains(&outcome.status), "{command} {flags:?}\n{text}{outcome:#?}");
            self.taken.entry(command.to_owned()).or_default().push(text.to_owned());
        }
    }
}

fn commands_in_help() -> Vec<String> {
    let help = run(&["--help"]).exits(0).stdout;
    let section = help.split_once("Commands:\n").unwrap().1.split("\n\n").next().unwrap();
    // A description that is wrapped goes on further to the right.
    let names = section.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    names.filter(|name| !name.is_empty()).map(str::to_owned).collect()
}

/// A broadcast in Molly's language, which `faults` reads.
fn random_broadcast(seed: u64) -> String {
    const RULES: [&str; 7] = [
        "has(B, V)@async :- publish(A, V), peer(A, B);",
        "has(B, V)@async :- has(A, V), peer(A, B);",
        "has(B, V)@async :- has(A, V), peer(A, B), notin publish(A, V);",
        "has(B, V)@async :- has(A, V), peer(A, B), notin crash(A, B, _);",
        "publish(A, V)@next :- publish(A, V);",
        "publish(A, V)@next :- has(A, V), notin publish(A, V);",
        "held(A, count<V>) :- has(A, V); publish(A, V)@next :- has(A, V), held(A, 1);",
    ];
    let rules = RULES.choose_multiple(&mut ChaCha8Rng::seed_from_u64(seed), 3).join("\n");
    format!("{}{rules}\n", include_str!("../../examples/molly/group.ded"))
}

#[test]
fn every_command_takes_random_programs() {
    let mut runner = Runner { scratch: Scratch::new(), taken: BTreeMap::new() };
    for seed in 0..SEEDS {
        let generate =
            if seed % 4 == 3 { shapes::random_protocol } else { protocol::random_program };
        let text = &generate(seed);
        let [saved, page, other] =
            ["saved", "page", "other"].map(|name| runner.scratch.path(&format!("{name}{seed}")));
        runner.run(text, "check", &["--out", &saved, "--html", &page], &[0, 1, 3]);
        runner.run(text, "repair", &["--timeout", "1"], &[0, 1, 3]);
        runner.run(text, "diff", &[], &[0, 1, 3]);
        runner.run(text, "fmt", &[], &[0]);
        runner.run(text, "equiv", &[&runner.scratch.path("program.ded")], &[0, 3]);
        runner.run(text, "models", &["--semantics", "sz", "--format", "svg"], &[0, 3]);
        runner.run(text, "emit", &["--ground"], &[0]);
        runner.run(text, "run", &["--out", &saved], &[0, 3]);
        runner.run(text, "vectors", &["-n", "2", "--out", &other], &[0, 3]);
        let conform = ["-n", "2", "--out", &other, "--", "python3", RUNTIME];
        runner.run(text, "conform", &conform, &[0, 3]);
        let send = text.lines().find(|line| line.contains('|')).unwrap();
        let message = send.split_once('(').unwrap().0;
        for trace in files_in(&saved, "json") {
            let trace = trace.to_str().unwrap();
            runner.run(text, "explain", &["--trace", trace, "--fact", message], &[0]);
            runner.run(text, "verify", &["--trace", trace, "--semantics", "sz"], &[0]);
        }
        let with_input = format!("{text}#input R/1.\n");
        runner.run(&with_input, "calm", &["--values", "1", "--max-facts", "1"], &[0, 1, 3]);
        let text = &[shapes::random_machine, shapes::random_race][seed as usize % 2](seed);
        let certificate = runner.scratch.path(&format!("certificate{seed}.json"));
        let flags = ["--only", "properties", "--certificate", &certificate];
        runner.run(text, "prove", &flags, &[0, 1, 3]);
        if Path::new(&certificate).exists() {
            runner.run(text, "certify", &flags[2..], &[0, 3]);
        }
        runner.run(&random_broadcast(seed), "faults", &["-N", "a,b,c", "-c", "1"], &[0, 1, 3]);
    }

    let mut commands = commands_in_help();
    commands.retain(|command| !READ_NO_PROGRAM.iter().chain(&NARROW).any(|it| it == command));
    commands.sort();
    assert_eq!(runner.taken.keys().cloned().collect_vec(), commands, "a command is left out");
    for (command, programs) in runner.taken {
        let taken = programs.iter().unique().count() as u64;
        assert!(2 * taken > SEEDS, "{command} took only {taken} of {SEEDS} programs");
    }
}

#[test]
fn the_python_runtime_passes_random_environments() {
    let scratch = Scratch::new();
    for seed in 0..3 * SEEDS {
        let (text, [_, crash, restart]) = environment::random_environment(seed);
        // With nothing to read it, one of these would be taken for a misspelling of another.
        let text = format!("{text}#never hadp(), hadq(), hadr(), went().\n");
        let program = scratch.write("program.ded", &text);
        let [crash, restart] = [crash, restart].map(|count| count.to_string());
        let mut arguments = vec![program.as_str(), "-n", "4", "--restart", &restart];
        if text.contains("#detector") {
            arguments.extend(["--crash", &crash]);
        }
        let outcome = conform(&scratch, &arguments, &["python3", RUNTIME]);
        assert_eq!(outcome.status, 0, "{arguments:?}\n{text}{outcome:#?}");
    }
}
