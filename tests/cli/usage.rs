//! What all commands share: arguments, help and bad input.

use std::process::Command;

use crate::harness::{ROOT, Scratch, command, finish, run};

/// The commands that `--help` lists.
pub fn commands() -> Vec<String> {
    let help = run(&["--help"]).exits(0).stdout;
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let listed = listed.take_while(|line| !line.is_empty()).filter(|line| !line.starts_with("   "));
    let names = listed.map(|line| line.split_whitespace().next().unwrap().to_owned());
    let names: Vec<_> = names.filter(|name| name != "help").collect();
    assert!(names.iter().any(|name| name == "check"), "{help}");
    names
}

#[test]
fn the_version_names_clingo() {
    run(&["--version"]).exits(0).says(env!("CARGO_PKG_VERSION")).says("(clingo 5.");
}

#[test]
fn every_command_has_help_with_examples() {
    for name in commands() {
        let help = run(&[&name, "--help"]).exits(0).says(&format!("dedalus-sm {name} "));
        let examples = help.stdout.split_once("Examples:").map(|(_, examples)| examples);
        assert!(
            examples.is_some_and(|text| text.contains(&format!("dedalus-sm {name}"))),
            "{name}"
        );
    }
}

#[test]
fn every_command_has_a_manual_page() {
    let scratch = Scratch::new();
    run(&["manual", "--out", &scratch.path("man1")]).exits(0);
    for name in commands().iter().map(String::as_str).chain(["mpc-shares"]) {
        assert!(scratch.read(&format!("man1/dedalus-sm-{name}.1")).contains(".TH"), "{name}");
    }
    assert!(scratch.read("man1/dedalus-sm-check.1").contains(r"\-\-horizon"));
    assert_eq!(run(&["manual"]).exits(0).stdout, scratch.read("man1/dedalus-sm.1"));
}

#[test]
fn bash_completes_a_command_and_a_flag() {
    let script = run(&["completions", "bash"]).exits(0).stdout;
    let complete = |words: &[&str]| {
        let (at, last) = (words.len(), words[words.len() - 1]);
        let ask = format!(
            "{script}\nCOMP_WORDS=(dedalus-sm {}); COMP_CWORD={at}\n\
             $(complete -p dedalus-sm | sed 's/.*-F //; s/ .*//') dedalus-sm {last}\n\
             echo \"${{COMPREPLY[*]}}\"",
            words.join(" ")
        );
        finish(&mut Command::new("bash"), ask).exits(0).stdout
    };
    assert_eq!(complete(&["mod"]), "models\n");
    assert_eq!(complete(&["check", "--hor"]), "--horizon\n");
}

#[test]
fn a_mistyped_command_gets_a_suggestion() {
    run(&["modles", "examples/lock.ded"]).exits(2).complains("did you mean `models`?");
    let mut bare = command(&["lock"]);
    finish(bare.current_dir(format!("{ROOT}/examples")), "").exits(2).complains("`lock.ded`?");
}

#[test]
fn a_mistyped_flag_gets_a_suggestion() {
    run(&["examples/lock.ded", "--horizn", "3"]).exits(2).complains("--horizon");
}

#[test]
fn no_arguments_is_bad_usage() {
    run(&[]).exits(2).complains("Usage:");
}

#[test]
fn a_missing_file_is_bad_input() {
    run(&["absent.ded"]).exits(2).complains("absent.ded");
}

#[test]
fn a_value_out_of_range_names_its_flag() {
    let refused = [
        ("--horizon", "0"),
        ("--horizon", "99999999"),
        ("--timeout", "soon"),
        ("--max-memory", "lots"),
        ("--threads", "0"),
        ("--const", "3"),
    ];
    for (flag, value) in refused {
        run(&["examples/lock.ded", flag, value]).exits(2).complains(flag);
    }
}

#[test]
fn flags_may_come_before_the_command() {
    let after = run(&["run", "examples/lock.ded", "--horizon", "3", "--color"]).exits(0);
    assert_eq!(run(&["--horizon", "3", "--color", "run", "examples/lock.ded"]), after);
}

#[test]
fn colour_is_used_only_where_it_is_wanted() {
    let is_coloured = |flags: &[&str], variables: &[&str]| {
        let mut command = command(&["run", "examples/lock.ded"]);
        command.args(flags).envs(variables.iter().map(|name| (name, "1")));
        finish(&mut command, "").exits(0).stdout.contains('\x1b')
    };
    assert!(!is_coloured(&[], &[]));
    assert!(is_coloured(&["--color"], &[]));
    assert!(is_coloured(&[], &["CLICOLOR_FORCE"]));
    assert!(!is_coloured(&[], &["CLICOLOR_FORCE", "NO_COLOR"]));
}
