//! `mpc`: one round of communication (survey, sections 3 and 4).
//!
//! A `query` is a union of conjunctive queries, and a `policy` says which node is responsible for which fact. `minimal`
//! has clingo find minimal valuations, on which `correct` and `transfer` rest. `negation` needs whole instances in their
//! place. `shares` tunes HyperCube, and `load` measures a program.

mod correct;
mod load;
mod minimal;
mod negation;
mod policy;
mod query;
mod shares;
#[cfg(test)]
mod tests;
mod transfer;
pub(crate) mod wire;

use std::path::{Path, PathBuf};

use crate::cli::console::{self, Console};
use crate::cli::files;
use crate::cli::flags::{Flags, Format};
use crate::cli::folder::{Folder, Results};
use crate::cli::status::{Failure, Status};
use crate::query::Verdict;
use crate::render::json;
use crate::render::layout::Document;
use crate::syntax::printable;

const EXAMPLES: &str = "\
Examples:
  dedalus-sm mpc shares triangle.dl --servers 8 --out hypercube.ded
  dedalus-sm mpc correct triangle.dl --policy hypercube.ded
  dedalus-sm mpc transfer triangle.dl path.dl
  dedalus-sm mpc load join.ded --facts R@=r.csv --facts S@=s.csv";

/// What every file that `mpc` saves starts with.
const OPENING: &str = "// Made by dedalus-sm mpc.\n";

/// Judge one round of communication: parallel-correctness, its transfer, HyperCube's shares, and load
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES, disable_help_subcommand = true)]
pub(crate) struct Args {
    #[command(subcommand)]
    question: Question,
}

#[derive(Debug, clap::Subcommand)]
enum Question {
    Correct(correct::Args),
    Transfer(transfer::Args),
    Shares(shares::Args),
    Load(load::Args),
}

/// What one question comes to.
struct Answer {
    holds: Verdict,
    text: Document,
    details: wire::Details,
}

impl Args {
    pub(crate) fn run(self, flags: &Flags, console: &Console) -> Result<Status, Failure> {
        let Answer { holds, text, details } = match self.question {
            Question::Correct(args) => args.run(flags, console)?,
            Question::Transfer(args) => args.run(flags, console)?,
            Question::Shares(args) => args.run(flags, console)?,
            Question::Load(args) => args.run(flags, console)?,
        };
        match flags.display.format {
            Format::Json => {
                console::print_data(json::line(&wire::Report::new(holds, details)) + "\n")?
            }
            _ => console::print(text)?,
        }
        Ok(holds.into())
    }
}

/// Where `--out` saves the one file of a command.
enum Destination {
    Nowhere,
    File(PathBuf),
    Folder(Folder, &'static str),
}

impl Destination {
    /// A path that ends in `.ded` is the file. Any other is a folder, in which the file has this title.
    fn new(
        path: Option<&Path>,
        command: &'static str,
        title: &'static str,
    ) -> Result<Self, Failure> {
        Ok(match path {
            None => Self::Nowhere,
            Some(path) if path.extension().is_some_and(|it| it == "ded") => {
                files::probe(path, OPENING).map(|()| Self::File(path.to_owned()))?
            }
            Some(path) => Self::Folder(
                Folder::create_for(path, Results::of(command, "ded").titled([title]))?,
                title,
            ),
        })
    }

    fn save(self, text: Option<&str>, console: &Console) -> Result<(), Failure> {
        match (self, text.map(|text| format!("{OPENING}{text}"))) {
            (Self::Nowhere, _) => {}
            (Self::File(path), None) => console.mention(format_args!(
                "There is no witness, so {} is not written.",
                printable(&path.to_string_lossy())
            )),
            (Self::File(path), Some(text)) => {
                files::write(&path, OPENING, text.as_bytes())?;
                console.mention(format_args!("Saved {}.", printable(&path.to_string_lossy())));
            }
            (Self::Folder(mut folder, title), text) => {
                text.map(|text| folder.save(title, "ded", text)).transpose()?;
                console.mention(folder.finish()?);
            }
        }
        Ok(())
    }
}
