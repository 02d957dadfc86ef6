//! `run`: one random run on the interpreter.

use clap::builder::RangedU64ValueParser;

use crate::cancel::CancelToken;
use crate::cli::console::Console;
use crate::cli::flags::Flags;
use crate::cli::folder::Results;
use crate::cli::input::Files;
use crate::cli::status::{Failure, Status};
use crate::cli::traces::{self, Saving};
use crate::limits::RUN_LENGTH;
use crate::model::interpreter::{EvalError, EvalErrorKind, Interpreter};
use crate::model::random;
use crate::model::trace::{Semantics, Trace};
use crate::program::Program;
use crate::query::check::Note;
use crate::query::{Error, Options};
use crate::render::notes;
use crate::syntax::counted;

const EXAMPLES: &str = "\
Examples:
  dedalus-sm run program.ded
  dedalus-sm run program.ded --seed 7 --steps 100 --format json > run.json
  dedalus-sm run program.ded --lose 2 --crash 1";

/// Make one random run on the interpreter, with no solver
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    #[command(flatten)]
    files: Files,
    /// The same seed gives the same run
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How many steps each node takes [default: the horizon]
    #[arg(long, value_name = "N", value_parser = steps())]
    steps: Option<usize>,
    #[command(flatten)]
    saving: Saving,
}

fn steps() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=RUN_LENGTH.max as u64)
}

impl Args {
    pub(super) fn run(self, flags: &Flags, console: &Console) -> Result<Status, Failure> {
        let program = self.files.load(&flags.reading)?;
        let title = format!("seed {}", self.seed);
        let folder = self.saving.folder(Results::of("run", "json").titled([&title]))?;
        let mut options = flags.options()?;
        options.horizon = self.steps.unwrap_or(options.horizon);
        let trace = console
            .working(&options, |options| run(&program, options, self.seed, &flags.cancel))?;
        let steps = counted(options.horizon, "step");
        let result = format!("One random run of {steps} a node, with {title}. It judges nothing.");
        traces::deliver(&program, &options, flags, console, folder, &[(title, trace)], &result)?;
        Ok(Status::Holds)
    }
}

fn run(
    program: &Program,
    options: &Options,
    seed: u64,
    cancel: &CancelToken,
) -> Result<Trace, Failure> {
    let (steps, faults) = (options.horizon, options.faults());
    let max_int = options.max_int(program);
    options.progress.report("running");
    let run = random::run(&Interpreter::new(program, max_int), seed, steps, faults, cancel)?;
    match run.eval_error {
        None => Ok(run.trace),
        Some((_, EvalError { kind: EvalErrorKind::PastMaxInt, span: rule, .. })) => {
            let note = Note::PastMaxInt { semantics: Semantics::Causal, rule, max_int };
            Err(Failure::unknown(notes::sentence(program, steps, &note)))
        }
        Some((_, eval_error)) => Err(Error::arithmetic(program, &eval_error).into()),
    }
}
