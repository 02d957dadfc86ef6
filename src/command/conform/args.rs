//! `conform`: drives another runtime, and judges each of its steps.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::ValueHint;
use clap::builder::RangedU64ValueParser;
use itertools::Itertools;

use super::plan::Source;
use super::protocol::{self, Saved, SavedRequest, Step};
use super::runtime::Runtime;
use super::session::Session;
use super::{json, suite, text};
use crate::cli::console::{self, Console};
use crate::cli::flags::{Flags, seconds};
use crate::cli::folder::{Folder, Results};
use crate::cli::idle;
use crate::cli::input::Files;
use crate::cli::pictures;
use crate::cli::status::{Failure, Status};
use crate::data::Order;
use crate::limits::{self, Limit};
use crate::load::{JsonFile, Loader, Origin};
use crate::program::Program;
use crate::query::{Error, Options, Verdict};
use crate::syntax::printable;

const SCHEDULES: usize = 100;

const EXAMPLES: &str = "\
Examples:
  dedalus-sm conform --suite -- python3 runtime.py       every feature of the language
  dedalus-sm conform program.ded -- ./my-runtime         one program
  dedalus-sm conform programs/ -- ./my-runtime           each .ded file in a folder
  dedalus-sm conform program.ded --replay conform-failures/program.jsonl -- ./my-runtime

Exit status:
  0   every step agrees
  1   a step differs
  2   bad input, or the command cannot start
  3   the runtime hangs, dies, prints garbage, observes nothing or says `unsupported`";

/// Drive another runtime over standard input and output, and judge each step
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The program, read as one text; or one folder, in which each .ded file is a program
    #[arg(value_name = "FILE", value_hint = ValueHint::AnyPath)]
    #[arg(required_unless_present = "suite", conflicts_with = "suite")]
    files: Vec<PathBuf>,
    /// Run the built-in conformance suite
    #[arg(long)]
    suite: bool,
    /// Let programs that the runtime calls unsupported pass, if some other program passes
    #[arg(long)]
    allow_unsupported: bool,
    #[command(flatten)]
    schedules: Schedules,
    /// Run only the schedule in this file: a saved failure, or a vector
    #[arg(long, value_name = "FILE.jsonl", value_hint = ValueHint::FilePath)]
    #[arg(conflicts_with_all = ["suite", "schedules", "steps", "seed", "out"])]
    replay: Option<PathBuf>,
    /// The folder for failing schedules. It is made only if there is one
    #[arg(long, value_name = "DIR", default_value = "conform-failures")]
    #[arg(value_hint = ValueHint::DirPath)]
    out: PathBuf,
    /// How long the runtime may take over one reply
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    reply_timeout: Duration,
    /// The runtime and its arguments. No shell reads them
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

// The flags that choose schedules, which `vectors` has too.
#[derive(Debug, clap::Args)]
pub(crate) struct Schedules {
    /// How many schedules [default: 100 for `conform`, 10 for `vectors`]
    #[arg(short = 'n', long, value_name = "N", value_parser = up_to(limits::SCHEDULES))]
    schedules: Option<usize>,
    /// How many steps each node takes in a schedule [default: the horizon]
    #[arg(long, value_name = "N", value_parser = up_to(limits::HORIZON))]
    steps: Option<usize>,
    /// The same seed gives the same schedules
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

fn up_to(limit: Limit) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=limit.max as u64)
}

impl Schedules {
    pub(crate) fn count(&self, by_default: usize) -> usize {
        self.schedules.unwrap_or(by_default)
    }

    pub(crate) fn source(&self, by_default: usize, options: &Options) -> Source {
        let steps = self.steps.unwrap_or(options.horizon);
        Source::Seeded { count: self.count(by_default), steps, seed: self.seed }
    }
}

impl Args {
    pub(crate) fn run(self, flags: &Flags, console: &Console) -> Result<Status, Failure> {
        let programs = self.programs(flags)?;
        let saved = self.replay.as_deref().map(saved_steps).transpose()?;
        let options = flags.options()?;
        let source = saved.map_or(self.schedules.source(SCHEDULES, &options), Source::Saved);
        // The default folder is shared by runs on different programs, so there a run replaces only
        // the failures of its own.
        let results = Results::of("conform", "jsonl")
            .titled(programs.iter().map(|(name, _)| name))
            .sparing_other_names(!flags.given.has("out"));
        let failures =
            self.replay.is_none().then(|| Folder::on_demand(&self.out, results)).transpose()?;
        let mut session = console.working(&options, |options| {
            Session::run(&programs, &source, &|| self.launch(flags), options, &flags.cancel)
        })?;
        let verdict = session.verdict(self.allow_unsupported);
        // The verdict is worth more than the files, so it stands if they cannot be written.
        if let Some(Err(failure)) = failures.map(|folder| save(folder, &mut session, verdict)) {
            console::fail(failure);
        }
        let text = || text::text(&session, verdict, self.suite || self.folder().is_some());
        let (json, page) = (|| json::json(&session, verdict), || text::page(&session, verdict));
        pictures::present(flags, console, text, json, page)?;
        Ok(verdict.into())
    }

    fn folder(&self) -> Option<&Path> {
        self.files.iter().exactly_one().ok().map(PathBuf::as_path).filter(|path| path.is_dir())
    }

    /// Each with its name.
    fn programs(&self, flags: &Flags) -> Result<Vec<(String, Program)>, Failure> {
        let load = |paths: Vec<PathBuf>| {
            let stem = paths[0].file_stem().filter(|&stem| stem != "-");
            let name = stem.map_or("program".into(), |stem| printable(&stem.to_string_lossy()));
            let program = Files::from(paths).load(&flags.reading)?;
            idle::refuse_faults(&flags.given, &program)?;
            Ok((name, program))
        };
        match self.folder() {
            None if self.suite => suite::PROGRAMS.iter().map(built_in).collect(),
            None => Ok(vec![load(self.files.clone())?]),
            Some(_) if self.replay.is_some() => {
                Err(Failure::input("`--replay` needs the files of one program, not a folder"))
            }
            Some(folder) => programs_in(folder)?.into_iter().map(|path| load(vec![path])).collect(),
        }
    }

    fn launch(&self, flags: &Flags) -> Result<Runtime, Error> {
        Runtime::start(&self.command, self.reply_timeout, flags.cancel.clone()).map_err(|error| {
            let name = printable(&self.command[0].to_string_lossy());
            let hint = match self.command.len() == 1 && name.contains(' ') {
                true => "; no shell reads the command, so put no quotes around all of it",
                false => "",
            };
            Error::Option(format!("cannot start `{name}`: {error}{hint}"))
        })
    }
}

/// Saves each failing schedule, and notes its file in the findings.
fn save(mut folder: Folder, session: &mut Session, verdict: Verdict) -> Result<(), Failure> {
    for findings in &mut session.results {
        if let Some(run) = findings.failing_run() {
            let vector = protocol::vector(findings.plan.program(), run);
            findings.saved = Some(folder.save(&findings.name, "jsonl", vector)?);
        }
    }
    // A session that broke off has not shown that the earlier failures are mended.
    if verdict != Verdict::Unknown && session.left_out.is_empty() {
        folder.finish()?;
    }
    Ok(())
}

fn built_in(&(name, text): &(&str, &str)) -> Result<(String, Program), Failure> {
    let program = Loader::new().text(format!("suite/{name}.ded"), text).load()?;
    Ok((name.to_owned(), program))
}

fn programs_in(folder: &Path) -> Result<Vec<PathBuf>, Failure> {
    let name = printable(&folder.to_string_lossy());
    let paths =
        fs::read_dir(folder).and_then(|entries| entries.map_ok(|entry| entry.path()).collect());
    let mut paths: Vec<PathBuf> =
        paths.map_err(|error| Failure::input(format!("cannot read {name}: {error}")))?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "ded"));
    paths.order();
    if paths.is_empty() {
        Err(Failure::input(format!("{name} has no .ded file")))
    } else {
        Ok(paths)
    }
}

fn saved_steps(path: &Path) -> Result<Vec<Step>, Failure> {
    let file = JsonFile::read(&Origin::argument(path))?;
    let (mut steps, mut last) = (Vec::new(), None);
    for line in file.values() {
        let (Saved { send }, bytes) = line?;
        last = Some((matches!(send, SavedRequest::End {}), bytes));
        if let SavedRequest::Step(step) = send {
            steps.push(step);
        }
    }
    let remedy = "give a whole file that `conform` or `vectors` wrote";
    match last {
        Some((false, bytes)) => {
            Err(file.error(bytes, "the vector stops before `end`", remedy).into())
        }
        _ if steps.is_empty() => Err(file.error(0..0, "this file has no step", remedy).into()),
        _ => Ok(steps),
    }
}
