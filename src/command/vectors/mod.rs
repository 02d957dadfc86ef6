//! `vectors`: the dialogues of `conform`, as files.

mod itf;

use std::path::PathBuf;

use clap::ValueHint;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::conform::args::Schedules;
use super::conform::coverage::Coverage;
use super::conform::execution::{Execution, follow};
use super::conform::plan::{Plan, Source};
use super::conform::session::Subject;
use super::conform::{json, protocol, suite, text};
use crate::cli::console::{self, Console};
use crate::cli::flags::{Flags, Format};
use crate::cli::folder::{self, Folder, Results};
use crate::cli::idle;
use crate::cli::input::Paths;
use crate::cli::status::{Failure, Status};
use crate::render::layout::{self, Document};
use crate::syntax::counted;

const VECTORS: usize = 10;

const EXAMPLES: &str = "\
Examples:
  dedalus-sm vectors program.ded --out vectors
  dedalus-sm vectors --suite --out vectors
  dedalus-sm vectors program.ded --out traces -n 50 --format itf";

/// Write schedules with their expected facts, for another runtime's tests
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The program, its network and its input, read as one text. `-` is standard input
    #[arg(value_name = "FILE", value_hint = ValueHint::FilePath)]
    #[arg(required_unless_present = "suite", conflicts_with = "suite")]
    files: Vec<PathBuf>,
    /// The language of the files [default: native]
    #[arg(long)]
    dialect: Option<crate::syntax::Dialect>,
    /// Write vectors for each program of the built-in conformance suite
    #[arg(long)]
    suite: bool,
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
        let program = (!self.suite)
            .then(|| Paths::new(self.files, self.dialect).load(&flags.reading))
            .transpose()?;
        let options = flags.options()?;
        let source = self.schedules.source(VECTORS, &options);
        let subjects = match program {
            None => suite::subjects(&source)?,
            Some(program) => {
                idle::refuse_faults(&flags.given, &program)?;
                vec![Subject { name: "vector".to_owned(), program, source, is_heavy: false }]
            }
        };
        let is_itf = flags.given.value("format").is_some_and(|name| name == "itf");
        let extension = if is_itf { "itf.json" } else { "jsonl" };
        let results = Results::of("vectors", extension).titled(subjects.iter().flat_map(titles));
        let (mut folder, mut saved) = (Folder::create_for(&self.out, results)?, 0);
        let (mut coverage, mut summary) = (Coverage::default(), Document::default());
        for subject @ Subject { program, source, .. } in &subjects {
            let plan = console
                .working(&options, |options| Plan::new(program, source, options, &flags.cancel))?;
            if let Some(cut) = text::past_max_int(&plan) {
                return Err(Failure::unknown(cut));
            }
            for (schedule, title) in plan.schedules.iter().zip(titles(subject)) {
                let execution = follow(&plan.interpreter, schedule, &flags.cancel)
                    .map(|run| Execution::new(run, schedule))
                    .inspect_err(|_| console.mention(folder::saved(saved, &self.out)))?;
                let contents = match is_itf {
                    true => itf::trace(program, &execution.trace, &execution.order),
                    false => protocol::vector(program, &execution, &[]),
                };
                folder.save(&title, extension, contents)?;
                saved += 1;
            }
            summary = text::coverage(&plan);
            coverage.add(plan.coverage);
        }
        match flags.display.format {
            Format::Json => console::print_data(json::vectors(&coverage) + "\n")?,
            _ if self.suite => {
                let sizes = [counted(subjects.len(), "program"), counted(saved, "schedule")];
                console::print(layout::table(&[["suite".to_owned(), sizes.join(", ")]]))?;
            }
            _ => console::print(summary)?,
        }
        console.mention(folder.finish()?);
        Ok(Status::Holds)
    }
}

/// One for each schedule.
fn titles(Subject { name, source, .. }: &Subject) -> impl Iterator<Item = String> {
    let count = if let Source::Seeded { count, .. } = source { *count } else { 1 };
    (1..=count).map(move |number| format!("{name} {number:04}"))
}
