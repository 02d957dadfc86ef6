//! `completions`: a script for a shell.

use clap::CommandFactory;
use clap_complete::Shell;

use super::Cli;
use crate::cli::console::{self, Console};
use crate::cli::flags::Flags;
use crate::cli::status::{Failure, Status};

const EXAMPLES: &str = "\
Examples:
  dedalus-sm completions bash > ~/.local/share/bash-completion/completions/dedalus-sm
  dedalus-sm completions fish > ~/.config/fish/completions/dedalus-sm.fish";

/// Print a script that completes commands and flags in a shell
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// The shell that will read the script
    shell: Shell,
}

impl Args {
    pub(super) fn run(self, _: &Flags, _: &Console) -> Result<Status, Failure> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "dedalus-sm", &mut script);
        // For bash, clap_complete 4.6 spells the hyphen of our name in two ways, which never match.
        let script = String::from_utf8_lossy(&script).replace("dedalus__subcmd__sm", "dedalus__sm");
        console::print_data(script)?;
        Ok(Status::Holds)
    }
}
