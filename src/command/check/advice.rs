//! The command to run after a failed check, ready to paste into a shell.

use std::ffi::OsString;

use itertools::Itertools;
use textwrap::core::Word;

use crate::query::{Report, Verdict};
use crate::render::layout::{self, WIDTH};
use crate::syntax::printable;

/// The flags of `check`, each with a value, that do not carry over to the next command.
const SPENT: [&str; 5] = ["--certificate", "--out", "--format", "--horizon", "--require"];

/// The same for a next command that has its own questions, and lists no outputs.
const CHOOSING: [&str; 2] = ["--max-outputs", "--only"];

const INDENT: &str = "  ";

/// What is left of a line beside its indent and its backslash.
const ROOM: usize = WIDTH - 2 * INDENT.len() - 2;

/// A line on what to do after the command `own`, and the next command; nothing if there is no counterexample to study.
/// `given` is the command line, with the command as its second word.
pub(super) fn next(given: &[OsString], own: &str, report: &Report) -> Option<String> {
    let (purpose, command, more) = match report.decisive_pair() {
        Some(_) => ("to see the closest two runs that differ", "diff", &[][..]),
        None if report.breaks_property() => {
            ("to click through that run", own, &["--html", "report.html"][..])
        }
        None => return None,
    };
    let given: Vec<_> = given.iter().skip(2).map(|word| word.to_str()).collect::<Option<_>>()?;
    let horizon = report.horizon.to_string();
    let horizon = report.has_horizon.then_some(["--horizon", &horizon]);
    // Another run with `--fail-fast` could stop at another failure, so it asks for this one.
    let mut broken =
        report.properties().filter(|(_, holds, run)| *holds == Verdict::No && run.is_some());
    let is_race = command != "diff" && given.contains(&"--fail-fast");
    let only = broken.next().filter(|_| is_race).map(|(name, ..)| format!("--only={name}"));
    let added = horizon.into_iter().flatten().chain(only.as_deref()).chain(more.iter().copied());
    let (before, after) =
        given.split_at(given.iter().position(|word| *word == "--").unwrap_or(given.len()));
    let spent = [
        &SPENT[..],
        if command == "diff" || is_race { &CHOOSING } else { &[] },
        if command == "diff" { &["--semantics"] } else { &[] },
    ]
    .concat();
    let words = ["dedalus-sm", command].into_iter().chain(unspent(before, &spent)).chain(added);
    let lines = lines(words.chain(after.iter().copied()))?;
    let piped = if given.contains(&"-") { ", with the same standard input" } else { "" };
    Some(format!("\nNext, {purpose}{piped}:\n{INDENT}{lines}\n"))
}

/// The words that carry over, without the flags that are `spent` and their values.
fn unspent<'a>(words: &[&'a str], spent: &[&str]) -> Vec<&'a str> {
    let is_spent = |flag| spent.contains(&flag);
    let (mut words, mut kept) = (words.iter().copied(), Vec::new());
    while let Some(word) = words.next() {
        match word.split_once('=') {
            Some((flag, _)) if is_spent(flag) => {}
            None if is_spent(word) => drop(words.next()),
            None if ["--fail-fast", "--full", "--no-suspects", "--watch"].contains(&word) => {}
            _ => kept.push(word),
        }
    }
    kept
}

/// The words as a shell reads them, on lines that fit. `None` if one cannot be shown as it is.
fn lines<'a>(words: impl Iterator<Item = &'a str>) -> Option<String> {
    let lines =
        words.map(quoted).collect::<Option<Vec<_>>>()?.into_iter().coalesce(|line, word| {
            let fits = layout::width(&line) + layout::width(&word) < ROOM;
            if fits { Ok(format!("{line} {word}")) } else { Err((line, word)) }
        });
    Some(lines.format(&format!(" \\\n{INDENT}{INDENT}")).to_string())
}

/// One word for a shell. If it is wider than a line, it goes on after a backslash.
fn quoted(word: &str) -> Option<String> {
    (printable(word) == word).then_some(())?;
    let whole = shlex::try_quote(word).ok()?;
    if layout::width(&whole) <= ROOM {
        return Some(whole.into());
    }
    let word = Word::from(word);
    let parts = word.break_apart(ROOM / 2).map(|part| shlex::try_quote(part.word).ok());
    Some(parts.collect::<Option<Vec<_>>>()?.join("\\\n"))
}
