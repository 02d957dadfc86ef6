//! `models`: lassos or prefixes, as traces.

use std::ops::ControlFlow;

use itertools::Itertools;

use crate::cli::console::{self, Console};
use crate::cli::flags::Flags;
use crate::cli::folder::Results;
use crate::cli::idle;
use crate::cli::input::Files;
use crate::cli::status::{Failure, Status};
use crate::cli::traces::{Printer, Saving};
use crate::model::trace::Semantics;
use crate::program::Program;
use crate::query::check::Note;
use crate::query::models::{Models, Selection, visit_models};
use crate::render::notes;
use crate::syntax::counted;

const EXAMPLES: &str = "\
Examples:
  dedalus-sm models program.ded
  dedalus-sm models program.ded --semantics sz -n 0 --format json
  dedalus-sm models program.ded --prefix --count --horizon 3";

/// List a run for each distinct output, or the distinct prefix traces
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    #[command(flatten)]
    files: Files,
    /// The semantics: under `sz` a message may arrive in the past
    #[arg(long, default_value = "causal")]
    semantics: Semantics,
    /// Stop after N; 0 is all [default: `--max-outputs`, or all with `--count`]
    #[arg(short = 'n', value_name = "N")]
    most: Option<usize>,
    /// List the distinct traces of exactly H steps a node, and not lassos
    #[arg(long)]
    prefix: bool,
    /// Print only how many there are
    #[arg(long, conflicts_with = "out")]
    count: bool,
    #[command(flatten)]
    saving: Saving,
}

impl Args {
    pub(super) fn run(self, flags: &Flags, console: &Console) -> Result<Status, Failure> {
        let program = self.files.load(&flags.reading)?;
        idle::refuse_faults(&flags.given, &program)?;
        let options = flags.options()?;
        let selection = Selection {
            semantics: self.semantics,
            prefix: self.prefix,
            most: self.most.unwrap_or(if self.count { 0 } else { options.max_outputs }),
            count_only: self.count,
        };
        let noun = if self.prefix { "prefix" } else { "model" };
        let results = Results::of("models", "json").numbered(noun, selection.most);
        let folder = self.saving.folder(results)?;
        let mut printer = Printer::new(&program, &options, flags, console, folder);
        let (mut number, mut wants_more) = (0, Ok(true));
        let found = console.working(&options, |options| {
            visit_models(&program, options, selection, None, &flags.cancel, &mut |trace| {
                number += 1;
                wants_more = printer.add(&format!("{noun} {number}"), &trace);
                match wants_more {
                    Ok(true) => ControlFlow::Continue(()),
                    _ => ControlFlow::Break(()),
                }
            })
        })?;
        let wants_more = wants_more?;
        let kind = if self.prefix { "distinct trace" } else { "model" };
        let result =
            format!("Found {} at horizon {}.", counted(found.count, kind), options.horizon);
        printer.finish(&result)?;
        if self.count && is_whole(&found) {
            console::print_data(format!("{}\n", found.count))?;
        }
        if let Some(doubt) = doubt(&program, options.horizon, &found) {
            return Err(Failure::unknown(doubt));
        }
        if found.more && wants_more {
            console.remark(format!("There are more than {}; `-n 0` takes all.", found.count));
        }
        Ok(Status::Holds)
    }
}

/// Whether no limit hid any model that was asked for.
fn is_whole(found: &Models) -> bool {
    found.stopped.is_none() && found.notes.iter().all(|note| matches!(note, Note::NoLasso { .. }))
}

/// Why there is no model, or why some may be missing.
pub(super) fn doubt(program: &Program, horizon: usize, found: &Models) -> Option<String> {
    let so_far = format!("Found {} so far, and there may be more.", counted(found.count, "model"));
    let so_far = (!is_whole(found)).then_some(so_far);
    let stopped = found.stopped.map(notes::stopped_early);
    let notes = found.notes.iter().map(|note| notes::sentence(program, horizon, note));
    let mut sentences = notes.chain(stopped).chain(so_far).peekable();
    sentences.peek().is_some().then(|| sentences.join(" "))
}
