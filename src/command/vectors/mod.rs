//! `vectors`: the dialogues of `conform`, as files.

mod itf;

use std::path::PathBuf;

use clap::ValueHint;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::conform::args::Schedules;
use super::conform::execution::{Execution, follow};
use super::conform::plan::Plan;
use super::conform::{json, protocol, text};
use crate::cli::console::{self, Console};
use crate::cli::flags::{Flags, Format};
use crate::cli::folder::{self, Folder, Results};
use crate::cli::idle;
use crate::cli::input::Paths;
use crate::cli::status::{Failure, Status};

const VECTORS: usize = 10;

const EXAMPLES: &str = "\
Examples:
  dedalus-sm vectors program.ded --out vectors
  dedalus-sm vectors program.ded --out traces -n 50 --format itf";

/// Write schedules with their expected facts, for another runtime's tests
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(flatten)]
    files: Paths,
    /// The folder for the vectors, which take the place of earlier ones
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    out: PathBuf,
    #[command(flatten)]
    schedules: Schedules,
    /// The form of the summary. With `itf`, the files are in the Informal Trace Format
    #[arg(id = "format", long = "format", value_name = "FORMAT", default_value = "text")]
    #[arg(value_parser = PossibleValuesParser::new(["text", "json", "itf"]).map(shared))]
    _format: Format,
}

/// This command's `--format` takes the place of the shared one, which does not know `itf`.
fn shared(name: String) -> Format {
    if name == "json" { Format::Json } else { Format::Text }
}

impl Args {
    pub(crate) fn run(self, flags: &Flags, console: &Console) -> Result<Status, Failure> {
        let program = self.files.load(&flags.reading)?;
        idle::refuse_faults(&flags.given, &program)?;
        let options = flags.options()?;
        let source = self.schedules.source(VECTORS, &options);
        let is_itf = flags.given.value("format").is_some_and(|name| name == "itf");
        let extension = if is_itf { "itf.json" } else { "jsonl" };
        let titles =
            (1..=self.schedules.count(VECTORS)).map(|number| format!("vector {number:04}"));
        let results = Results::of("vectors", extension).titled(titles.clone());
        let mut folder = Folder::create_for(&self.out, results)?;
        let plan = console
            .working(&options, |options| Plan::new(&program, &source, options, &flags.cancel))?;
        if let Some(cut) = text::past_max_int(&plan) {
            return Err(Failure::unknown(cut));
        }
        for (saved, (schedule, title)) in plan.schedules.iter().zip(titles).enumerate() {
            let execution = follow(&plan.interpreter, schedule, &flags.cancel)
                .map(|run| Execution::new(run, schedule))
                .inspect_err(|_| console.mention(folder::saved(saved, &self.out)))?;
            let contents = match is_itf {
                true => itf::trace(&program, &execution.trace, &execution.order),
                false => protocol::vector(&program, &execution),
            };
            folder.save(&title, extension, contents)?;
        }
        match flags.display.format {
            Format::Json => console::print_data(json::vectors(&plan.coverage) + "\n")?,
            _ => console::print(text::coverage(&plan))?,
        }
        console.mention(folder.finish()?);
        Ok(Status::Holds)
    }
}
