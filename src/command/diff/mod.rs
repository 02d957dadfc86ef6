//! `diff`: the closest models with different outputs, or two saved traces.

mod api;
mod closest;
mod page;
mod prefixes;
pub(crate) mod report;

use std::path::PathBuf;

use itertools::Itertools;

pub use self::api::{Difference, diff};
use self::prefixes::sz_only;
use super::{models, recording};
use crate::cli::console::Console;
use crate::cli::flags::Flags;
use crate::cli::folder::Results;
use crate::cli::idle;
use crate::cli::input::Files;
use crate::cli::pictures;
use crate::cli::status::{Failure, Status};
use crate::cli::traces::{self, Saving};
use crate::program::Program;
use crate::query::explanations::Explanations;
use crate::render::contrast::{Comparison, Labels};
use crate::render::{layout, notes};
use crate::syntax::{counted, printable};

const EXAMPLES: &str = "\
Examples:
  dedalus-sm diff program.ded --horizon 20
  dedalus-sm diff program.ded --prefix --horizon 3
  dedalus-sm diff a.json b.json
  dedalus-sm diff program.ded a.json b.json      also names the rule that tells them apart
  dedalus-sm diff program.ded failure.jsonl      the wrong step, beside the right one

A file whose name ends in .json or .jsonl is a trace, a log or a failure of `conform`. The exit status is 1 if there is a difference.";

/// Show the closest two models with different outputs, or two saved traces or logs, side by side
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(flatten)]
    files: Files,
    /// List the traces of exactly H steps a node that only SZ-models have
    #[arg(long)]
    prefix: bool,
    /// With `--prefix`, stop after N; 0 is all [default: `--max-outputs`]
    #[arg(short = 'n', value_name = "N", requires = "prefix")]
    most: Option<usize>,
    #[command(flatten)]
    saving: Saving,
}

impl Args {
    pub(crate) fn run(mut self, flags: &Flags, console: &Console) -> Result<Status, Failure> {
        let saved = self.files.extract(traces::is_trace);
        if !saved.is_empty() {
            return self.saved(saved, flags, console);
        }
        let program = self.files.load(&flags.reading)?;
        idle::refuse_faults(&flags.given, &program)?;
        match self.prefix {
            true => self.prefixes(&program, flags, console),
            false => self.closest(&program, flags, console),
        }
    }

    fn closest(
        &self,
        program: &Program,
        flags: &Flags,
        console: &Console,
    ) -> Result<Status, Failure> {
        let results = Results::of("diff", "json").numbered("run", 2).titled(["causal", "SZ"]);
        let folder = self.saving.folder(results)?;
        let found = console.working(&flags.deepening_options()?, |options| {
            closest::closest(program, options, pictures::form(flags), &flags.cancel)
        })?;
        pictures::present(flags, console, || found.styled(), || found.json(), || found.page())?;
        if let Some(mut folder) = folder {
            let pair = found.comparison().into_iter();
            for (title, trace) in pair.flat_map(|one| one.labels.titles.into_iter().zip(one.traces))
            {
                traces::save(&mut folder, title, trace)?;
            }
            console.mention(folder.finish()?);
        }
        Ok(found.report.outcome().into())
    }

    fn prefixes(
        &self,
        program: &Program,
        flags: &Flags,
        console: &Console,
    ) -> Result<Status, Failure> {
        let options = flags.options()?;
        let most = self.most.unwrap_or(options.max_outputs);
        let folder = self.saving.folder(Results::of("diff", "json").numbered("only SZ", most))?;
        let mut found =
            console.working(&options, |options| sz_only(program, options, most, &flags.cancel))?;
        let titled = (1..).map(|number| format!("only SZ {number}")).zip(found.traces.drain(..));
        let (count, steps) = (counted(found.count, "trace"), counted(options.horizon, "step"));
        let result = format!("Found {count} of {steps} a node that only SZ-models have.");
        traces::deliver(program, &options, flags, console, folder, &titled.collect_vec(), &result)?;
        match (found.count, models::doubt(program, options.horizon, &found)) {
            (0, Some(doubt)) => return Err(Failure::unknown(doubt)),
            (0, None) => {
                console.remark(format!("Every SZ trace of {steps} a node is also a causal one."));
                return Ok(Status::Holds);
            }
            (_, Some(doubt)) => console.remark(doubt),
            (_, None) if found.more => console.remark("There may be more; `-n 0` takes all."),
            (_, None) => {}
        }
        Ok(Status::Counterexample)
    }

    fn saved(
        &self,
        paths: Vec<PathBuf>,
        flags: &Flags,
        console: &Console,
    ) -> Result<Status, Failure> {
        let refusal =
            || Failure::input("give at most two .json files, and no `--prefix` with them");
        if paths.len() > 2 || self.prefix {
            return Err(refusal());
        }
        let program = (!self.files.paths().is_empty()).then(|| self.files.load(&flags.reading));
        let program = program.transpose()?;
        let options = flags.options()?;
        let mut recordings = console.working(&options, |options| {
            paths
                .iter()
                .map(|path| recording::read(path, program.as_ref(), options, flags))
                .collect::<Result<Vec<_>, _>>()
        })?;
        if let [only] = &recordings[..]
            && only.observed.is_none()
        {
            let name = printable(&paths[0].to_string_lossy());
            return Err(Failure::input(format!(
                "no step of {name} has wrong facts or messages to set beside the right ones; give two .json files to compare, or ask `verify`"
            )));
        }
        recordings.iter().flat_map(|it| &it.remark).for_each(|remark| console.remark(remark));
        recording::keep_what_all_observe(&mut recordings);
        let (is_run, mut names) = (
            recordings.iter().all(|it| it.observed.is_none()),
            paths.iter().map(|path| printable(&path.to_string_lossy())).collect_vec(),
        );
        let sides = match recordings.into_iter().exactly_one() {
            Ok(only) => {
                names.insert(0, "the semantics".to_owned());
                vec![only.trace, only.observed.ok_or_else(refusal)?]
            }
            Err(both) => both.map(|it| it.observed.unwrap_or(it.trace)).collect(),
        };
        let ([left, right], names) = (
            sides.into_iter().collect_array().ok_or_else(refusal)?,
            [names[0].as_str(), names[1].as_str()],
        );
        let right = right
            .with_nodes(left.node_traces.iter().map(|node_trace| node_trace.node))
            .ok_or_else(|| {
                Failure::input(format!("{} and {} have different nodes", names[0], names[1]))
            })?;
        let (traces, per_node, form) = ([&left, &right], options.per_node, pictures::form(flags));
        let explain =
            |program| Explanations::of_pair(program, traces, per_node, form, &flags.cancel);
        let why = program.as_ref().filter(|_| is_run).map(explain).unwrap_or_default();
        let (program, labels) = (program.as_ref(), Labels { titles: names, names });
        let pair = Comparison {
            program,
            labels,
            traces,
            per_node,
            cause: why.cause.as_ref(),
            pivot: why.pivot.as_ref(),
        };
        let text = || layout::sections([pair.styled(), notes::unexplained(why.stopped)]);
        pictures::present(flags, console, text, || pair.json(), || pair.page())?;
        Ok(if pair.differs() { Status::Counterexample } else { Status::Holds })
    }
}
