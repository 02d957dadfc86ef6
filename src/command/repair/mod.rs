//! `repair`: the smallest change after which all required verdicts hold.

mod api;
mod patch;
mod text;
pub(super) mod wire;

use self::api::ALTERNATIVES;
pub use self::api::{Repairs, repair};
use super::check::Questions;
use crate::cli::console::{self, Console};
use crate::cli::flags::{Flags, Format};
use crate::cli::status::{Failure, Status};
use crate::query::{self, Verdict};

const EXAMPLES: &str = "\
Examples:
  dedalus-sm repair program.ded | patch -p0
  dedalus-sm repair program.ded --restart 1 --require properties --timeout 600
  dedalus-sm repair program.ded --format json

Exit status:
  0   a repair, or an empty diff if nothing fails
  1   no change that it tries is a repair
  3   a limit was reached first; without --timeout, that is 60 seconds";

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
        let is_json = flags.display.format == Format::Json;
        let most = if is_json { ALTERNATIVES } else { 1 };
        let search = |options: &_| query::repair::repair(&program, options, most, &flags.cancel);
        let repairs = Repairs::new(console.working(&options, search)?);
        match is_json {
            true => console::print_data(repairs.to_json() + "\n")?,
            false => console::print_data(repairs.diffs.concat())?,
        }
        let account = text::account(&repairs.search).to_string();
        match repairs.outcome() {
            Verdict::Yes => console.mention(account.trim_end()),
            _ => console.complain(account.trim_end()),
        }
        Ok(repairs.outcome().into())
    }
}
