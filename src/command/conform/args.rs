//! `conform`: drives another runtime, and judges each of its steps.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::ValueHint;
use clap::builder::RangedU64ValueParser;
use itertools::Itertools;

use super::fuzz::{Budget, Fuzzer};
use super::plan::Source;
use super::protocol;
use super::runtime::Runtime;
use super::saved::Vector;
use super::session::{Session, Subject};
use super::{json, suite, text};
use crate::cli::console::{self, Console};
use crate::cli::flags::{Flags, seconds};
use crate::cli::folder::{Folder, Results};
use crate::cli::idle;
use crate::cli::input::Paths;
use crate::cli::pictures;
use crate::cli::status::{Failure, Status};
use crate::data::Order;
use crate::limits::{self, Limit};
use crate::load::{JsonFile, Origin};
use crate::query::{Error, Options, Verdict};
use crate::syntax::{Dialect, printable};

const SCHEDULES: usize = 100;

/// How many programs `--fuzz` tries if it is given no budget.
const PROGRAMS: usize = 500;

const EXAMPLES: &str = "\
Examples:
  dedalus-sm conform --suite -- python3 runtime.py       every feature of the language
  dedalus-sm conform --fuzz --timeout 60 -- ./my-runtime  random programs, for a minute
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
    #[arg(required_unless_present_any = ["suite", "fuzz", "replay"], conflicts_with_all = ["suite", "fuzz"])]
    files: Vec<PathBuf>,
    /// The language of the files [default: native]
    #[arg(long)]
    dialect: Option<Dialect>,
    /// Run the built-in conformance suite
    #[arg(long)]
    suite: bool,
    /// Generate programs: `-n` of them [default: 500], or for `--timeout` seconds. The first that fails
    /// is shrunk and saved
    #[arg(long, conflicts_with_all = ["suite", "steps", "replay"])]
    fuzz: bool,
    /// Let programs that the runtime calls unsupported pass, if some other program passes
    #[arg(long)]
    allow_unsupported: bool,
    #[command(flatten)]
    schedules: Schedules,
    /// Run only the schedule in this file: a saved failure, or a vector. With no FILE, on its own program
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
    /// How many schedules, or with `--fuzz` programs [default: 100 for `conform`, 10 for `vectors`]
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
        if self.fuzz {
            return self.fuzz(flags, console);
        }
        let saved = self
            .replay
            .as_deref()
            .map(|path| Vector::read(&JsonFile::read(&Origin::argument(path))?))
            .transpose()?;
        let programs = self.programs(saved.as_ref(), flags)?;
        let mut options = flags.options()?;
        options.restart = options.restart.max(saved.map_or(0, |it| it.restarts()));
        // The default folder is shared by runs on different programs, so there a run replaces only
        // the failures of its own.
        let results = Results::of("conform", "jsonl")
            .titled(programs.iter().map(|it| &it.name))
            .sparing_other_names(!flags.given.has("out"));
        let failures =
            self.replay.is_none().then(|| Folder::on_demand(&self.out, results)).transpose()?;
        let mut session = console.working(&options, |options| {
            Session::run(&programs, &|| self.launch(flags), options, &flags.cancel)
        })?;
        let verdict = session.verdict(self.allow_unsupported);
        // The verdict is worth more than the files, so it stands if they cannot be written.
        if let Some(Err(failure)) = failures.map(|folder| save(folder, &mut session, verdict)) {
            console::fail(failure);
        }
        self.present(&session, flags, console)
    }

    fn fuzz(&self, flags: &Flags, console: &Console) -> Result<Status, Failure> {
        let budget = match (self.schedules.schedules, flags.timeout()) {
            (None, Some(time)) => Budget::Time(time),
            (count, _) => Budget::Programs(count.unwrap_or(PROGRAMS)),
        };
        let mut session = console.working(&flags.options()?, |options| {
            Fuzzer { launch: &|| self.launch(flags), options, cancel: &flags.cancel }
                .run(self.schedules.seed, budget)
        })?;
        if let Err(failure) = save_case(&self.out, &mut session) {
            console::fail(failure);
        }
        self.present(&session, flags, console)
    }

    fn present(
        &self,
        session: &Session,
        flags: &Flags,
        console: &Console,
    ) -> Result<Status, Failure> {
        let verdict = session.verdict(self.allow_unsupported);
        let text = || text::text(session, verdict, self.suite || self.folder().is_some());
        let (json, page) = (|| json::json(session, verdict), || text::page(session, verdict));
        pictures::present(flags, console, text, json, page)?;
        Ok(verdict.into())
    }

    fn folder(&self) -> Option<&Path> {
        self.files.iter().exactly_one().ok().map(PathBuf::as_path).filter(|path| path.is_dir())
    }

    fn programs(&self, saved: Option<&Vector>, flags: &Flags) -> Result<Vec<Subject>, Failure> {
        let seeded = self.schedules.source(SCHEDULES, &flags.options()?);
        let source = saved.map_or(seeded, |it| Source::Saved(it.steps.clone()));
        let name = |path: &Path| {
            let stem = path.file_stem().filter(|&stem| stem != "-");
            stem.map_or("program".into(), |stem| printable(&stem.to_string_lossy()))
        };
        let load = |paths: Vec<PathBuf>| {
            let (name, program) =
                (name(&paths[0]), Paths::new(paths, self.dialect).load(&flags.reading)?);
            idle::refuse_faults(&flags.given, &program)?;
            Ok(Subject { name, program, source: source.clone(), is_heavy: false })
        };
        match (self.folder(), saved.zip(self.replay.as_deref())) {
            (None, Some((vector, path))) if self.files.is_empty() => {
                flags.given.refuse(&["const", "facts"], "the saved file has its own program")?;
                let refusal = "the saved file was made with includes, constants or tables; name the program's files too";
                let program = vector.program(&name(path)).ok_or_else(|| Failure::input(refusal))?;
                Ok(vec![Subject { name: name(path), program, source, is_heavy: false }])
            }
            (None, _) if self.suite => suite::subjects(&source),
            (None, _) => Ok(vec![load(self.files.clone())?]),
            (Some(_), Some(_)) => {
                Err(Failure::input("`--replay` needs the files of one program, not a folder"))
            }
            (Some(folder), None) => {
                programs_in(folder)?.into_iter().map(|path| load(vec![path])).collect()
            }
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
            let vector = protocol::vector(findings.plan.program(), run, &findings.differences());
            findings.saved = Some(folder.save(&findings.name, "jsonl", vector)?);
        }
    }
    // A session that broke off has not shown that the earlier failures are mended.
    if verdict != Verdict::Unknown && session.left_out.is_empty() {
        folder.finish()?;
    }
    Ok(())
}

/// Saves a generated program that fails, with its schedule. No run removes an earlier case, since another seed
/// or budget does not show that it is mended.
fn save_case(path: &Path, session: &mut Session) -> Result<(), Failure> {
    let Some(findings) = session.results.first_mut() else { return Ok(()) };
    let (name, program) = (&findings.name, findings.plan.program());
    let vector =
        findings.failing_run().map(|run| protocol::vector(program, run, &findings.differences()));
    for (extension, contents) in [("ded", Some(text::source(program))), ("jsonl", vector)] {
        let Some(contents) = contents else { continue };
        let mut folder = Folder::on_demand(
            path,
            Results::of("fuzz", extension).titled([name]).sparing_other_names(true),
        )?;
        findings.saved = Some(folder.save(name, extension, contents)?);
        folder.finish()?;
    }
    Ok(())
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
