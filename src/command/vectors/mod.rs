//! `vectors`: the dialogues of `conform`, as files.

mod itf;

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Arg, ArgMatches, Command, FromArgMatches, ValueHint};

use super::conform::schedules::Choice;
use super::conform::{Trial, report as conform, wire};
use crate::cancel::supervise;
use crate::cli::console::{self, Console};
use crate::cli::flags::{Flags, Format};
use crate::cli::folder::{Folder, Results};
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
    choice: Choice,
    #[command(flatten)]
    form: Form,
}

/// The shared `--format`, with one more value that this command alone knows.
#[derive(Debug)]
struct Form {
    itf: bool,
}

impl clap::Args for Form {
    fn augment_args(command: Command) -> Command {
        let shared = |name: String| if name == "json" { Format::Json } else { Format::Text };
        let format = Arg::new("format").long("format").value_name("FORMAT").default_value("text");
        let values = PossibleValuesParser::new(["text", "json", "itf"]).map(shared);
        command.arg(format.value_parser(values).help(
            "The form of the summary. With `itf`, the files are in the Informal Trace Format",
        ))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Form {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self { itf: matches.get_raw("format").into_iter().flatten().any(|name| name == "itf") })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|form| *self = form)
    }
}

impl Args {
    pub(crate) fn run(self, flags: &Flags, console: &Console) -> Result<Status, Failure> {
        let program = self.files.load(&flags.reading)?;
        let options = flags.options()?;
        let schedules = self.choice.seeded(VECTORS, &options);
        let extension = if self.form.itf { "itf.json" } else { "jsonl" };
        let titles = (1..=self.choice.count(VECTORS)).map(|number| format!("vector {number:04}"));
        let results = Results::of("vectors", extension).titled(titles.clone());
        let mut folder = Folder::create_for(&self.out, results)?;
        let trial = console.working(&options, |options| {
            let (program, own) = (program.clone(), options.clone());
            supervise(&options.limits, move |cancel| {
                Trial::new(&program, &schedules, &own, &cancel)
            })?
        })?;
        if let Some(cut) = conform::past_max_int(&trial) {
            return Err(Failure::unknown(cut));
        }
        for (execution, title) in trial.executions().zip(titles) {
            let contents = match self.form.itf {
                true => itf::trace(&program, &execution.trace, &execution.order),
                false => wire::vector(&program, &execution),
            };
            folder.save(&title, extension, contents)?;
        }
        match flags.display.format {
            Format::Json => console::print_data(conform::wire::vectors(&trial) + "\n")?,
            _ => console::print(conform::coverage(&trial))?,
        }
        console.mention(folder.finish()?);
        Ok(Status::Holds)
    }
}
