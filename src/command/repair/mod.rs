//! `repair`: the smallest change after which all required verdicts hold.

mod patch;
mod text;
pub(super) mod wire;

use super::check::Questions;
use crate::cli::console::{self, Console};
use crate::cli::flags::{Flags, Format};
use crate::cli::status::{Failure, Status};
use crate::query::repair::{Ending, repair};

const EXAMPLES: &str = "\
Examples:
  dedalus-sm repair program.ded | patch -p0
  dedalus-sm repair program.ded --restart 1 --require properties --timeout 600
  dedalus-sm repair program.ded --format json

Exit status:
  0   a repair, or an empty diff if nothing fails
  1   no change that it tries is a repair
  3   a limit was reached first; without --timeout, that is 60 seconds";

/// How many repairs are listed in JSON.
const ALTERNATIVES: usize = 5;

/// Print the smallest change that makes the required verdicts hold, as a diff
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(flatten)]
    questions: Questions,
}

impl Args {
    pub(crate) fn run(self, flags: &Flags, console: &Console) -> Result<Status, Failure> {
        let program = self.questions.load(flags)?;
        let options = self.questions.options(flags.deepening_options()?);
        let confluent = crate::program::Requirement::Confluent;
        let required = options.require.as_deref().or(program.required()).unwrap_or_default();
        let is_named = program
            .only()
            .is_some_and(|it| it.contains(&crate::program::Asked::Verdict(confluent)))
            || options
                .only
                .iter()
                .flat_map(|it| it.split(','))
                .any(|it| it.trim() == confluent.word());
        if required.contains(&confluent) || is_named {
            return Err(Failure::input(
                "`repair` does not mend `confluent`; require `consistent` with `--per-node` in its place",
            ));
        }
        let is_json = flags.display.format == Format::Json;
        let most = if is_json { ALTERNATIVES } else { 1 };
        let repairs = console.working(&options, |it| repair(&program, it, most, &flags.cancel))?;
        let diffs = repairs.found.iter().map(|it| patch::diff(&program, &it.report.program));
        let diffs: Vec<_> = diffs.collect();
        match is_json {
            true => console::print_data(wire::json(&repairs, diffs) + "\n")?,
            false => console::print_data(diffs.concat())?,
        }
        let account = text::account(&repairs).to_string();
        Ok(match repairs.ending {
            Ending::NothingFails | Ending::Mended => {
                console.mention(account.trim_end());
                Status::Holds
            }
            ending => {
                console.complain(account.trim_end());
                if ending == Ending::Exhausted { Status::Counterexample } else { Status::Unknown }
            }
        })
    }
}
