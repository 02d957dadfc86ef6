//! `verify`: whether a log, or a final output, is allowed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use clap::{ArgGroup, ValueHint};

use super::decide::verify_log;
use super::findings::{Judgement, Subject};
use super::text;
use crate::cli::console::Console;
use crate::cli::flags::{Flags, Format};
use crate::cli::folder::{Folder, Results};
use crate::cli::idle;
use crate::cli::input::Files;
use crate::cli::pictures;
use crate::cli::status::{Failure, Status};
use crate::cli::traces::{self, Saving};
use crate::limits::WITNESS_SIZE;
use crate::load::Origin;
use crate::log::{Log, Names, Reading};
use crate::model::trace::{Output, Semantics};
use crate::program::{Program, Requirement};
use crate::render::style;

const EXAMPLES: &str = "\
Examples:
  dedalus-sm verify program.ded --trace log.jsonl --complete
  dedalus-sm verify program.ded --trace log.jsonl --drained --require properties
  dedalus-sm verify program.ded --trace log.jsonl --observe vote,decided --format json
  dedalus-sm verify program.ded --trace tail-lost.jsonl --partial --ignore-key spans
  dedalus-sm verify program.ded --output final.json --horizon 20";

/// Judge whether a logged execution, or a final output, is allowed
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(group(ArgGroup::new("subject").required(true).args(["trace", "output"])))]
pub(crate) struct Args {
    #[command(flatten)]
    files: Files,
    /// The log: a trace, or JSON Lines of steps in any order. `-` is standard input
    #[arg(long, value_name = "LOG", value_hint = ValueHint::FilePath)]
    trace: Option<PathBuf>,
    /// A final output to judge, as a JSON list of facts. `-` is standard input
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    output: Option<PathBuf>,
    /// Which models count: under `sz` a message may arrive in the past
    #[arg(long, default_value = "causal")]
    semantics: Semantics,
    /// The relations that the log's `facts` list [default: the log's `observe`, or else all that
    /// head a rule]
    #[arg(long, value_name = "LIST", value_delimiter = ',', conflicts_with = "output")]
    observe: Option<Vec<String>>,
    /// No node took a step after its last one in the log
    #[arg(long, conflicts_with = "output")]
    complete: bool,
    /// A node may have taken steps after its last one in the log, and they may explain the rest
    #[arg(long, conflicts_with_all = ["output", "complete"])]
    partial: bool,
    /// The network has delivered all that it will, so the log is complete, and a message that is not
    /// received is a fault
    #[arg(long, conflicts_with_all = ["output", "partial"])]
    drained: bool,
    /// Ignore this key of the log, though its value could be facts or messages
    #[arg(long, value_name = "NAME", conflicts_with = "output")]
    ignore_key: Vec<String>,
    #[command(flatten)]
    saving: Saving,
}

impl Args {
    pub(crate) fn run(self, flags: &Flags, console: &Console) -> Result<Status, Failure> {
        let program = self.files.load(&flags.reading)?;
        idle::refuse_faults(&flags.given, &program)?;
        let subject = match (&self.trace, &self.output) {
            (Some(path), _) => Subject::Log(self.read_log(&program, path, flags, console)?),
            (None, Some(path)) => Subject::Output(read_output(&program, path, flags)?),
            (None, None) => return Err(Failure::input("give `--trace` or `--output`")),
        };
        let results = Results::of("verify", "json").titled(["witness", "prefix", "sz"]);
        let folder = self.saving.folder(results)?;
        let with_prefix = folder.is_some() || flags.display.format == Format::Json;
        let judgement = console.working(&flags.options()?, |options| match &subject {
            Subject::Log(log) => {
                verify_log(log, self.semantics, options, with_prefix, &flags.cancel)
            }
            Subject::Output(output) => {
                super::output::judge(&program, output, self.semantics, options, &flags.cancel)
            }
        })?;
        let (text, page) = (|| text::text(&judgement), || text::page(&judgement));
        pictures::present(flags, console, text, || judgement.to_json(), page)?;
        if let Some(folder) = folder {
            console.mention(save(&judgement, folder, console)?);
        }
        Ok(judgement.outcome().into())
    }

    fn read_log(
        &self,
        program: &Program,
        path: &Path,
        flags: &Flags,
        console: &Console,
    ) -> Result<Log, Failure> {
        let observed = self.observe.as_deref().map(|names| Names(program).observed(Some(names)));
        let observed = observed.transpose().map_err(|refusal| {
            Failure::input(format!("--observe: {}; {}", refusal.cause, refusal.remedy))
        })?;
        if observed.as_ref().is_some_and(BTreeSet::is_empty) {
            return Err(Failure::input(
                "--observe: no rule derives these relations, so it observes nothing; name one that \
                 heads a rule",
            ));
        }
        let (ignored, cancel) = (self.ignore_key.iter().cloned().collect(), flags.cancel.clone());
        let log =
            Log::read(program, &Origin::argument(path), Reading { observed, ignored, cancel });
        // A log that was not read to its end is not bad input.
        let log = log
            .map_err(|error| flags.cancel.check().map_or_else(Failure::from, |()| error.into()))?;
        if self.observe.is_some() && log.entries().all(|(_, entry)| entry.facts.is_none()) {
            return Err(Failure::input("no step of this log has `facts`; leave out `--observe`"));
        }
        for warning in log.warnings() {
            console.remark(format_args!("{}: {warning}", style::doubtful("warning")));
        }
        if let Some(node) = log.silent_nodes().next().filter(|_| self.drained && !self.complete) {
            return Err(Failure::input(format!(
                "`--drained` needs the last step of every node, but {} has no line; join its log to this one, or add `--complete` if it took no step",
                program.nodes()[node].value()
            )));
        }
        let required = flags.required::<Requirement>()?.unwrap_or_default();
        if let Some(other) = required.iter().find(|it| **it != Requirement::Properties) {
            return Err(Failure::input(format!(
                "one run cannot show `{}`; `verify` takes only `--require properties`",
                other.word()
            )));
        }
        Ok(log
            .complete(self.complete)
            .partial(self.partial)
            .drained(self.drained)
            .with_properties(!required.is_empty()))
    }
}

fn read_output(program: &Program, path: &Path, flags: &Flags) -> Result<Output, Failure> {
    let output = Output::read(program, &Origin::argument(path))?;
    if output.entries().iter().any(|(node, _)| node.is_none()) {
        flags.given.refuse(&["per-node"], "the facts of this output have no nodes")?;
    }
    Ok(output)
}

fn save(judgement: &Judgement, mut folder: Folder, console: &Console) -> Result<String, Failure> {
    let [witness, prefix] = [judgement.fitting_run(), judgement.legal_prefix()].map(|run| {
        let whole = run?.whole(&judgement.program, 1);
        whole.or_else(|| {
            console.complain(format_args!("The run is not saved: it passes {WITNESS_SIZE}."));
            None
        })
    });
    let found = [("witness", witness), ("prefix", prefix), ("sz", judgement.under_sz())];
    for (title, trace) in found {
        trace.map(|trace| traces::save(&mut folder, title, trace)).transpose()?;
    }
    folder.finish()
}
