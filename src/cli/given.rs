//! What the user typed, as opposed to what has a default.

use std::ffi::{OsStr, OsString};

use clap::parser::ValueSource;
use clap::{ArgMatches, Command};

use super::status::Failure;

/// The command, and the values of each argument by its long name, or by its id if it has none.
#[derive(Debug, Default)]
pub(crate) struct Given {
    pub(super) command: String,
    arguments: Vec<(String, Vec<OsString>)>,
}

impl Given {
    /// `cli` is the command that made `matches`.
    pub(crate) fn new(cli: &Command, matches: &ArgMatches) -> Self {
        let (mut command, mut matches, mut names) = (cli, matches, Vec::new());
        while let Some((name, inner)) = matches.subcommand()
            && let Some(next) = command.find_subcommand(name)
        {
            (command, matches) = (next, inner);
            names.push(name);
        }
        let known = command.get_arguments();
        let arguments = known.filter_map(|argument| {
            let id = argument.get_id().as_str();
            let values = matches.try_get_raw(id).ok()??.map(OsStr::to_owned).collect();
            let name = argument.get_long().unwrap_or(id).to_owned();
            (matches.value_source(id) == Some(ValueSource::CommandLine)).then_some((name, values))
        });
        Self { command: names.join(" "), arguments: arguments.collect() }
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.arguments.iter().any(|(given, _)| given == name)
    }

    pub(crate) fn values(&self, name: &str) -> &[OsString] {
        self.arguments.iter().find(|(given, _)| given == name).map_or(&[], |(_, values)| values)
    }

    pub(crate) fn value(&self, name: &str) -> Option<&OsStr> {
        self.values(name).last().map(OsString::as_os_str)
    }

    /// Refuses the first of `flags` that is given. `reason` says why it would have no effect.
    pub(crate) fn refuse(&self, flags: &[&str], reason: &str) -> Result<(), Failure> {
        let found = flags.iter().find(|flag| self.has(flag));
        found.map_or(Ok(()), |flag| Err(Failure::input(format!("{reason}; leave out `--{flag}`"))))
    }
}
