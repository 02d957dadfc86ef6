//! `certify`: whether a program bears out a certificate.

use std::path::PathBuf;

use itertools::Itertools;
use serde::Serialize;

use crate::cli::console::{self, Console};
use crate::cli::flags::{Flags, Format};
use crate::cli::input::Files;
use crate::cli::status::{Failure, Status};
use crate::judge::certificate::wire::Certificate;
use crate::judge::certificate::{Objection, certify};
use crate::load::{JsonFile, Origin};
use crate::model::Network;
use crate::pool;
use crate::program::Program;
use crate::render::layout::{self, Document};
use crate::render::wire::Verdict;
use crate::render::{json, style};
use crate::syntax::{counted, printable};

const EXAMPLES: &str = "\
Examples:
  dedalus-sm prove raft.ded --certificate c.json
  dedalus-sm certify raft.ded --certificate c.json

Exit status:
  0   all that the certificate claims is borne out
  1   something is not
  2   bad usage, or a malformed file
  3   it claims nothing, or a limit was reached";

/// Check a certificate of `prove` against the program, with no search
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(flatten)]
    files: Files,
    /// What `prove --certificate` saved
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    certificate: PathBuf,
}

/// What `certify` found.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct Certification {
    #[cfg_attr(test, schemars(extend("const" = "dedalus-certification/1")))]
    format: &'static str,
    /// Whether the program bears out all that the certificate claims. Unknown if it claims nothing.
    accepted: Verdict,
    /// The properties that it shows to hold in every run, by name. None unless it is accepted.
    covered: Vec<String>,
    /// The program's other properties. `consistent` and `tolerant` are never covered.
    not_covered: Vec<String>,
    /// Why it is not accepted.
    cause: Option<String>,
}

impl Args {
    pub(crate) fn run(self, flags: &Flags, console: &Console) -> Result<Status, Failure> {
        let program = self.files.load(&flags.reading)?;
        let certificate: Certificate =
            JsonFile::read(&Origin::argument(&self.certificate))?.value()?;
        let result = console.working(&flags.options()?, |options| {
            options.progress.report("checking the certificate");
            let map =
                |count, work: &(dyn Fn(usize) -> _ + Sync)| pool::map(options.threads, count, work);
            certify(&program, &certificate, options.faults(), &map, &flags.cancel)
        });
        let (status, accepted, ids, cause) = match result {
            Ok(ids) if ids.is_empty() => {
                (Status::Unknown, Verdict::Unknown, ids, Some("it claims no verdict".into()))
            }
            Ok(ids) => (Status::Holds, Verdict::Yes, ids, None),
            Err(Objection::Refuted(cause)) => {
                (Status::Counterexample, Verdict::No, Vec::new(), Some(cause))
            }
            Err(Objection::TooLarge(cause)) => {
                (Status::Unknown, Verdict::Unknown, Vec::new(), Some(cause))
            }
            Err(Objection::Stopped(stop)) => return Err(stop.into()),
            Err(Objection::Malformed(cause)) => {
                let file = self.certificate.to_string_lossy();
                return Err(Failure::input(printable(&format!(
                    "{file} is no certificate: {cause}"
                ))));
            }
        };
        let (covered, not_covered) =
            program.properties().iter_enumerated().partition_map(|(id, property)| {
                if ids.contains(&id) {
                    itertools::Either::Left(property.name.clone())
                } else {
                    itertools::Either::Right(property.name.clone())
                }
            });
        let found = Certification {
            format: "dedalus-certification/1",
            accepted,
            covered,
            not_covered,
            cause,
        };
        match flags.display.format {
            Format::Json => console::print_data(json::line(&found) + "\n")?,
            _ => console::print(found.text(flags.options()?.faults(), &program))?,
        }
        Ok(status)
    }
}

impl Certification {
    fn text(&self, faults: Network, program: &Program) -> Document {
        // Other faults change no prefix, so the invariant covers any number of them.
        let Network { lose, crash, restart } = faults;
        let shown = Network { lose: 1, crash: 1, restart: 0 }.on_windows(program);
        let restarts = restart > 0 || program.marked(|it| it.durable || it.logged).next().is_some();
        let flags = [
            ("lose", lose, shown.lose > 0),
            ("crash", crash, shown.crash > 0),
            ("restart", restart, restarts),
        ];
        let flags = flags
            .iter()
            .filter(|it| it.2)
            .map(|(flag, count, _)| format!("--{flag} {count}"))
            .join(" ");
        let under = if flags.is_empty() { flags } else { format!(" under `{flags}`") };
        let cause = printable(self.cause.as_deref().unwrap_or_default());
        let row = |word: String, name: &String| [word, format!("\"{name}\"")];
        let covered = self.covered.iter().map(|name| row(style::good("covered"), name));
        let others = self.not_covered.iter().map(|name| row("not covered".into(), name));
        match self.accepted {
            Verdict::Yes => layout::sections([
                layout::table(&covered.chain(others).collect_vec()),
                layout::paragraph(&format!(
                    "{} The certificate proves {} for every run{under}. It says nothing of consistent or tolerant.",
                    style::good("Accepted."),
                    counted(self.covered.len(), "verdict"),
                )),
            ]),
            Verdict::No => layout::paragraph(&format!(
                "{} This program does not bear out the certificate: {cause}. If it should, give the \
                 files and the flags, such as `--const`, that `prove` was given.",
                style::bad("Rejected."),
            )),
            Verdict::Unknown | Verdict::NotApplicable => layout::paragraph(&format!(
                "{} The certificate covers nothing: {cause}.",
                style::doubtful("Unknown.")
            )),
        }
    }
}
