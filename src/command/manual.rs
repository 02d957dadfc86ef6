//! `manual`: the manual pages.

use std::path::PathBuf;

use clap::{Command, CommandFactory};
use clap_mangen::Man;

use super::Cli;
use crate::cli::console::{self, Console};
use crate::cli::flags::Flags;
use crate::cli::status::{Failure, Status};
use crate::cli::{files, folder};

const EXAMPLES: &str = "\
Examples:
  dedalus-sm manual | man -l -
  dedalus-sm manual --out ~/.local/share/man/man1";

/// Print the manual page, in roff
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// Save it in DIR instead, with a page for each command
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl Args {
    pub(super) fn run(self, _: &Flags, console: &Console) -> Result<Status, Failure> {
        let mut cli = Cli::command().disable_help_subcommand(true);
        cli.build();
        let Some(path) = self.out else {
            return console::print_data(page(&cli)?).map(|()| Status::Holds);
        };
        files::create_folder(&path)?;
        let mut pages = Vec::new();
        let inner = cli.get_subcommands().flat_map(Command::get_subcommands);
        for command in cli.get_subcommands().chain(inner).chain([&cli]) {
            let title = command.get_display_name().unwrap_or(command.get_name());
            let (file, page) = (path.join(format!("{title}.1")), page(command)?);
            files::admit(&file, |file| files::opens_with(file, &opening(&page)))?;
            pages.push((file, page));
        }
        pages.iter().try_for_each(|(file, page)| files::replace(file, page))?;
        files::sweep(&path);
        console.mention(folder::saved(pages.len(), &path));
        Ok(Status::Holds)
    }
}

fn page(command: &Command) -> Result<Vec<u8>, Failure> {
    let mut roff = Vec::new();
    Man::new(command.clone()).render(&mut roff).map_err(Failure::internal)?;
    Ok(roff)
}

/// A page up to the section in its title, which is the same in every release. It tells our pages
/// from others with no manifest, for which a folder that `man` searches is no place.
fn opening(page: &[u8]) -> String {
    String::from_utf8_lossy(page).split_inclusive(" 1 ").take(1).collect()
}
