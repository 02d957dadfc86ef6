//! `conform`: drives another runtime, and judges each of its steps.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::ValueHint;
use itertools::Itertools;

use super::child::Child;
use super::report::Account;
use super::schedules::Choice;
use super::wire::{self, Saved, SavedRequest};
use super::{Schedules, Session, Subject, suite};
use crate::cancel::supervise;
use crate::cli::console::{self, Console};
use crate::cli::flags::{Flags, seconds};
use crate::cli::folder::{Folder, Results};
use crate::cli::input::Files;
use crate::cli::pictures;
use crate::cli::status::{Failure, Status};
use crate::load::{JsonFile, Loader, Origin};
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
    choice: Choice,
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

impl Args {
    pub(crate) fn run(self, flags: &Flags, console: &Console) -> Result<Status, Failure> {
        let subjects = self.subjects(flags)?;
        let saved = self.replay.as_deref().map(saved_steps).transpose()?;
        let options = flags.options()?;
        let seeded = self.choice.seeded(SCHEDULES, &options);
        let schedules = saved.map_or(seeded, Schedules::Saved);
        let failures = self.failures(&subjects, flags)?;
        let session =
            console.working(&options, |options| self.drive(subjects, schedules, options))?;
        let verdict = session.verdict(self.allow_unsupported);
        let account = Account {
            // The verdict is worth more than the files, so it stands if they cannot be written.
            saved: failures
                .and_then(|folder| save(folder, &session, verdict).map_err(console::fail).ok())
                .unwrap_or_default(),
            verdict,
            is_suite: self.suite || self.folder().is_some(),
            session: &session,
        };
        pictures::present(flags, console, || account.text(), || account.json(), || account.page())?;
        Ok(account.verdict.into())
    }

    fn folder(&self) -> Option<&Path> {
        self.files.iter().exactly_one().ok().map(PathBuf::as_path).filter(|path| path.is_dir())
    }

    fn subjects(&self, flags: &Flags) -> Result<Vec<Subject>, Failure> {
        let load = |paths: Vec<PathBuf>| {
            let stem = paths[0].file_stem().filter(|&stem| stem != "-");
            let name = stem.map_or("program".into(), |stem| printable(&stem.to_string_lossy()));
            Ok(Subject { name, program: Files::from(paths).load(&flags.reading)? })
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

    fn drive(
        &self,
        subjects: Vec<Subject>,
        schedules: Schedules,
        options: &Options,
    ) -> Result<Session, Error> {
        let (command, patience, own) = (self.command.clone(), self.reply_timeout, options.clone());
        supervise(&options.limits, move |cancel| {
            let name = printable(&command[0].to_string_lossy());
            let hint = match command.len() == 1 && name.contains(' ') {
                true => "; no shell reads the command, so put no quotes around all of it",
                false => "",
            };
            let launch = || {
                Child::start(&command, patience, cancel.clone())
                    .map_err(|error| Error::Option(format!("cannot start `{name}`: {error}{hint}")))
            };
            Session::run(&subjects, &schedules, launch, &own, &cancel)
        })?
    }

    /// Where failing schedules go. The default folder is shared by runs on different programs, so
    /// there a run replaces only the failures of its own.
    fn failures(&self, subjects: &[Subject], flags: &Flags) -> Result<Option<Folder>, Failure> {
        let results = Results::of("conform", "jsonl")
            .titled(subjects.iter().map(|subject| &subject.name))
            .sparing_other_names(!flags.given.has("out"));
        self.replay.is_none().then(|| Folder::on_demand(&self.out, results)).transpose()
    }
}

/// For each result, the file that has its failing schedule.
fn save(
    mut folder: Folder,
    session: &Session,
    verdict: Verdict,
) -> Result<Vec<Option<PathBuf>>, Failure> {
    let saved = session.results.iter().map(|(name, findings)| {
        let vector = findings.failing_run().map(|run| wire::vector(findings.trial.program(), run));
        vector.map(|vector| folder.save(name, "jsonl", vector)).transpose()
    });
    let saved = saved.collect::<Result<_, _>>()?;
    // A session that broke off has not shown that the earlier failures are mended.
    if verdict != Verdict::Unknown && session.left_out.is_empty() {
        folder.finish()?;
    }
    Ok(saved)
}

fn built_in(&(name, text): &(&str, &str)) -> Result<Subject, Failure> {
    let program = Loader::new().text(format!("suite/{name}.ded"), text).load()?;
    Ok(Subject { name: name.to_owned(), program })
}

fn programs_in(folder: &Path) -> Result<Vec<PathBuf>, Failure> {
    let name = printable(&folder.to_string_lossy());
    let paths =
        fs::read_dir(folder).and_then(|entries| entries.map_ok(|entry| entry.path()).collect());
    let mut paths: Vec<PathBuf> =
        paths.map_err(|error| Failure::input(format!("cannot read {name}: {error}")))?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "ded"));
    paths.sort();
    if paths.is_empty() {
        Err(Failure::input(format!("{name} has no .ded file")))
    } else {
        Ok(paths)
    }
}

fn saved_steps(path: &Path) -> Result<Vec<wire::Step>, Failure> {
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
