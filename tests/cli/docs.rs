//! Runs the commands in the manual, and compares what they print with what it says they print.
//!
//! A block marked `console` has commands after `$ `, each followed by its output. A line `...`
//! stands for any lines. The commands of one page run in turn, in a folder with a copy of
//! the examples, and `echo $?` gives the exit status of the one before.

use std::path::Path;
use std::process::Command;
use std::{env, fs, iter};

use crate::harness::{BINARY, ROOT, Scratch, files_in, finish};

/// Each command of a page, with the lines that follow it.
fn transcript(page: &str) -> Vec<(String, Vec<&str>)> {
    let mut commands: Vec<(String, Vec<&str>)> = Vec::new();
    for block in page.split("```console\n").skip(1) {
        for line in block.lines().take_while(|line| *line != "```") {
            match (line.strip_prefix("$ "), commands.last_mut()) {
                (Some(command), _) => commands.push((command.to_owned(), Vec::new())),
                (None, Some((command, _))) if command.ends_with('\\') => {
                    *command += &format!("\n{line}");
                }
                (None, last) => last.expect("a block starts with a command").1.push(line),
            }
        }
    }
    commands
}

fn matches(expected: &[&str], printed: &[&str]) -> bool {
    match expected.split_first() {
        None => printed.is_empty(),
        Some((&"...", rest)) => (0..=printed.len()).any(|skip| matches(rest, &printed[skip..])),
        Some((line, rest)) => printed.first() == Some(line) && matches(rest, &printed[1..]),
    }
}

/// What differs from the page, for each command.
fn mismatches(page: &str) -> Vec<String> {
    let scratch = Scratch::new();
    finish(
        Command::new("cp")
            .args([
                "-R",
                "--parents",
                "examples",
                "suite",
                "runtimes/python",
                "runtimes/seminaive",
                "runtimes/tiny",
            ])
            .arg(scratch.path(""))
            .current_dir(ROOT),
        "",
    )
    .exits(0);
    let tools = env::var_os("PATH").unwrap();
    let path =
        iter::once(Path::new(BINARY).parent().unwrap().into()).chain(env::split_paths(&tools));
    let path = env::join_paths(path).unwrap();
    let mut status = 0;
    let mismatch = |(command, expected): (String, Vec<&str>)| {
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("exec 2>&1; (exit {status}); {command}")]);
        let outcome =
            finish(shell.current_dir(scratch.path("")).env("PATH", &path).env("NO_COLOR", "1"), "");
        status = outcome.status;
        let printed: Vec<_> = outcome.stdout.lines().collect();
        let sound = matches(&expected, &printed) && status != 70 && status < 126;
        (!sound).then(|| format!("$ {command}\n{}", outcome.stdout))
    };
    transcript(page).into_iter().filter_map(mismatch).collect()
}

#[test]
fn the_manual_shows_what_its_commands_print() {
    let pages = files_in("docs", "md").into_iter().chain(["README.md".into()]);
    let stale = pages.flat_map(|page| {
        let text = fs::read_to_string(Path::new(ROOT).join(&page)).unwrap();
        mismatches(&text).into_iter().map(move |now| format!("{}:\n{now}", page.display()))
    });
    let stale: Vec<_> = stale.collect();
    assert!(stale.is_empty(), "these commands now print:\n\n{}", stale.join("\n"));
}

#[test]
fn a_wrong_line_or_status_is_noticed() {
    let page = "```console\n$ seq 3; false\n...\n3\n$ echo $?\n0\n$ seq 2\n1\n```\n";
    assert_eq!(mismatches(page), ["$ echo $?\n1\n", "$ seq 2\n1\n2\n"]);
}

/// The anchor that GitHub gives each heading of a page.
fn anchors(page: &str) -> Vec<String> {
    let headings = page.lines().filter_map(|line| line.strip_prefix('#')?.split_once(' '));
    let is_kept = |c: &char| c.is_alphanumeric() || " -_".contains(*c);
    let words = headings.map(|(_, title)| title.chars().filter(is_kept).collect::<String>());
    words.map(|title| title.to_lowercase().replace(' ', "-")).collect()
}

#[test]
fn every_link_leads_to_a_file_and_to_its_heading() {
    let others = ["README.md", "CHANGELOG.md", "examples/README.md"].map(Into::into);
    for page in files_in("docs", "md").into_iter().chain(others) {
        let page = Path::new(ROOT).join(page);
        let text = fs::read_to_string(&page).unwrap();
        let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains(':')) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_anchor =
                || anchors(&fs::read_to_string(&target).unwrap()).contains(&anchor.into());
            assert!(target.exists() && (anchor.is_empty() || has_anchor()), "{page:?}: {link}");
        }
    }
}

#[test]
fn the_command_line_page_names_every_command_and_shared_flag() {
    let page = fs::read_to_string(Path::new(ROOT).join("docs/command-line.md")).unwrap();
    let help = crate::harness::run(&["--help"]).exits(0).stdout;
    let flags = help.split([' ', '\n', '`', ',', '[', '=']).filter(|word| word.starts_with("--"));
    for word in flags.map(String::from).chain(crate::usage::commands()) {
        assert!(page.contains(&format!("`{word}")), "{word}");
    }
}
