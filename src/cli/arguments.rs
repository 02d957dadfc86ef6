//! What clap cannot parse by itself: a command that may be left out, and a flag whose value may be.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use clap::{ColorChoice, Command, ValueEnum};

use super::status::Failure;

const DEFAULT_COMMAND: &str = "check";

/// Rewrites the arguments so that they start with a command, which is `check` if none is named.
pub(crate) fn command_first(
    cli: &Command,
    mut words: Vec<OsString>,
) -> Result<Vec<OsString>, Failure> {
    complete_color(&mut words);
    let Some(at) = first_operand(cli, &words) else { return Ok(words) };
    let command = if command_names(cli).any(|name| words[at] == name) {
        words.remove(at)
    } else {
        refuse_misspelling(cli, &words[at])?;
        DEFAULT_COMMAND.into()
    };
    words.insert(1, command);
    Ok(words)
}

/// A bare `--color` must not take the next file for its value.
fn complete_color(words: &mut [OsString]) {
    let is_choice = |word: &OsString| ColorChoice::from_str(&word.to_string_lossy(), false).is_ok();
    let end = words.iter().position(|word| word == "--").unwrap_or(words.len());
    for at in 1..end {
        if words[at] == "--color" && !words.get(at + 1).is_some_and(is_choice) {
            words[at] = "--color=always".into();
        }
    }
}

/// The position of the first word that is neither a flag nor the value of one.
fn first_operand(cli: &Command, words: &[OsString]) -> Option<usize> {
    let mut at = 1;
    loop {
        let word = words.get(at)?.to_string_lossy();
        if !word.starts_with('-') || word == "-" || word == "--" {
            return Some(at);
        }
        at += 1 + usize::from(takes_value(cli, &word));
    }
}

fn takes_value(cli: &Command, flag: &str) -> bool {
    let inner = cli.get_subcommands().flat_map(Command::get_subcommands);
    let flags = cli.get_subcommands().chain(inner).chain([cli]).flat_map(Command::get_arguments);
    let flags = flags.filter(|known| !known.is_require_equals_set());
    flags.filter(|known| known.get_action().takes_values()).any(|known| {
        known.get_long().is_some_and(|long| flag == format!("--{long}"))
            || known.get_short().is_some_and(|short| flag == format!("-{short}"))
    })
}

fn command_names(cli: &Command) -> impl Iterator<Item = &str> {
    cli.get_subcommands().map(Command::get_name).chain(["help"])
}

/// A plain word that names no file, and is close to a command, was meant as that command.
fn refuse_misspelling(cli: &Command, word: &OsStr) -> Result<(), Failure> {
    let plain = word.to_str().filter(|word| word.chars().all(char::is_alphabetic));
    let Some(word) = plain.filter(|word| !Path::new(word).exists()) else { return Ok(()) };
    let nearest = command_names(cli)
        .map(|name| (strsim::jaro(&word.to_lowercase(), name), name))
        .max_by(|a, b| a.0.total_cmp(&b.0));
    let file = format!("{word}.ded");
    let remedy = match nearest {
        _ if Path::new(&file).exists() => format!("did you mean `{file}`?"),
        Some((likeness, name)) if likeness > 0.7 => format!("did you mean `{name}`?"),
        _ => "`dedalus-sm --help` lists the commands".to_owned(),
    };
    Err(Failure::input(format!("`{word}` is neither a command nor a file; {remedy}")))
}
