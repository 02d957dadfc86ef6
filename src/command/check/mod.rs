//! `check`: the main job.

mod advice;
mod annotations;
mod outputs;
mod page;
pub(super) mod properties;
mod suspects;
mod text;
pub(super) mod wire;

pub(super) use self::annotations::{Annotated, Remark};
pub(super) use self::suspects::name_of;
use self::text::Length;
use crate::cli::console::{self, Console};
use crate::cli::flags::{Flags, Format};
use crate::cli::folder::{Folder, Results};
use crate::cli::input::Files;
use crate::cli::pictures;
use crate::cli::status::{Failure, Status};
use crate::cli::traces::{self, Saving};
use crate::model::trace::Semantics;
use crate::program::Program;
use crate::query::check::check_until;
use crate::query::explanations::Explanations;
use crate::query::repair::Suspects;
use crate::query::{Options, Report};
use crate::render::layout;

const EXAMPLES: &str = "\
Examples:
  dedalus-sm check program.ded --horizon 20
  dedalus-sm rules.ded network.ded --const n=5 --require properties
  dedalus-sm program.ded --timeout 600 --out witnesses
  dedalus-sm program.ded --only properties --fail-fast
  dedalus-sm program.ded --only properties --semantics sz
  dedalus-sm program.ded --lose 1 --crash 1 --format json";

/// Find the outputs, and judge consistency, tolerance and the properties (the default command)
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(flatten)]
    asking: Asking,
    /// The models on which the properties are judged: under `sz` a message may arrive in the past
    #[arg(long, default_value = "causal")]
    semantics: Semantics,
}

// What `check` and `prove` share. A doc comment here would become their description.
#[derive(Debug, clap::Args)]
pub(super) struct Asking {
    #[command(flatten)]
    questions: Questions,
    #[command(flatten)]
    saving: Saving,
    /// Tell a failure in full, even if that does not fit a screen
    #[arg(long)]
    full: bool,
    /// Do not look for the rules to blame
    #[arg(long)]
    no_suspects: bool,
}

// What `repair` shares with them.
#[derive(Debug, clap::Args)]
pub(super) struct Questions {
    #[command(flatten)]
    files: Files,
    /// Ask just these questions: consistent, tolerant, properties, confluent, or properties by name
    #[arg(long, value_name = "LIST")]
    only: Vec<String>,
    /// Stop at the first required failure that has a witness
    #[arg(long)]
    fail_fast: bool,
}

impl Args {
    pub(crate) fn run(self, flags: &Flags, console: &Console) -> Result<Status, Failure> {
        let program = self.asking.load(flags)?;
        let options = Options { semantics: self.semantics, ..flags.deepening_options()? };
        Ok(self.asking.answer(&program, options, flags, console)?.outcome().into())
    }
}

impl Questions {
    pub(super) fn load(&self, flags: &Flags) -> Result<Program, Failure> {
        self.files.load(&flags.reading)
    }

    pub(super) fn options(self, options: Options) -> Options {
        Options { only: self.only, fail_fast: self.fail_fast, ..options }
    }
}

impl Asking {
    pub(super) fn load(&self, flags: &Flags) -> Result<Program, Failure> {
        self.questions.load(flags)
    }

    /// Gets the report, shows it, and saves its witnesses.
    pub(super) fn answer(
        self,
        program: &Program,
        options: Options,
        flags: &Flags,
        console: &Console,
    ) -> Result<Report, Failure> {
        let (command, progress) =
            if options.is_proof { ("prove", console.log()) } else { ("check", options.progress) };
        let options = self.questions.options(Options { progress, ..options });
        let folder = self.saving.folder(results(command, program, options.max_outputs))?;
        let report =
            console.working(&options, |options| check_until(program, options, &flags.cancel))?;
        let stats = flags.display.stats;
        let why = Explanations::of_report(&report, pictures::form(flags), &flags.cancel);
        let is_text = flags.display.format == Format::Text;
        let length = if self.full || !is_text { Length::Full } else { report.fitting_length(&why) };
        // The verdict does not wait for the suspects.
        if is_text {
            console::print(report.findings(&why, length))?;
        }
        let required_only = flags.display.format != Format::Json;
        let suspects = match self.no_suspects {
            true => Suspects::default(),
            false => Suspects::of_report(&report, required_only, options.threads, &flags.cancel),
        };
        let ending = |length| report.ending(&why, &suspects, length, stats);
        let text = || layout::sections([report.findings(&why, Length::Full), ending(Length::Full)]);
        let page = || report.page(command, &why, &suspects);
        if is_text {
            console::print(format_args!("\n{}", ending(length)))?;
            pictures::show(flags, console, || page().text(text()))?;
        } else {
            pictures::present(flags, console, text, || report.json(&suspects, stats), page)?;
        }
        if flags.display.format == Format::Text && flags.display.html.is_none() {
            console::print(advice::next(&flags.words, command, &report).unwrap_or_default())?;
        }
        if let Some(mut folder) = folder {
            save_witnesses(&report, &mut folder)?;
            console.mention(folder.finish()?);
        }
        Ok(report)
    }
}

fn results(command: &'static str, program: &Program, most: usize) -> Results {
    let properties = program.properties().iter().map(|one| format!("property {}", one.name));
    let outputs = Results::of(command, "json").numbered("causal", most).numbered("sz", most);
    outputs.numbered("counterexample", 2).numbered("confluent", 2).titled(properties)
}

fn save_witnesses(report: &Report, folder: &mut Folder) -> Result<(), Failure> {
    for (title, semantics) in [("causal", Semantics::Causal), ("sz", Semantics::Sz)] {
        for (number, (_, witness)) in (1..).zip(report.outputs(semantics)) {
            traces::save(folder, &format!("{title} {number}"), witness)?;
        }
    }
    for (number, found) in (1..).zip(report.counterexample.iter().flatten()) {
        traces::save(folder, &format!("counterexample {number}"), &found.witness)?;
    }
    for (number, run) in (1..).zip(report.confluence.iter().flat_map(|it| it.runs())) {
        traces::save(folder, &format!("confluent {number}"), run)?;
    }
    for (name, _, witness) in report.properties() {
        if let Some(witness) = witness {
            traces::save(folder, &format!("property {name}"), witness)?;
        }
    }
    Ok(())
}
