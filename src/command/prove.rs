//! `prove`: the required verdicts, for every run.

use std::path::{Path, PathBuf};

use super::check;
use crate::cli::console::Console;
use crate::cli::files;
use crate::cli::flags::Flags;
use crate::cli::status::{Failure, Status};
use crate::query::{Options, Report};
use crate::render::{json, notes};
use crate::syntax::{counted, printable};

const EXAMPLES: &str = "\
Examples:
  dedalus-sm prove raft.ded
  dedalus-sm prove raft.ded --const terms=3 --only 'election safety' --timeout 600
  dedalus-sm prove raft.ded --certificate c.json && dedalus-sm certify raft.ded --certificate c.json";

/// What every certificate starts with.
const OPENING: &str = r#"{"format":"dedalus-certificate/1","#;

/// Judge the required verdicts for every run, of any length
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(flatten)]
    asking: check::Asking,
    /// Save the evidence for the properties that hold, for `certify`
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    certificate: Option<PathBuf>,
}

impl Args {
    pub(crate) fn run(self, flags: &Flags, console: &Console) -> Result<Status, Failure> {
        let program = self.asking.load(flags)?;
        let path = self.certificate.as_deref();
        if let Some(path) = path {
            if flags.display.html.as_deref() == Some(path) {
                return Err(Failure::input("`--html` and `--certificate` name the same file"));
            }
            files::probe(path, OPENING)?;
        }
        let options =
            Options { is_proof: true, certifies: path.is_some(), ..flags.deepening_options()? };
        let report = self.asking.answer(&program, options, flags, console)?;
        let is_saved = path.map_or(Ok(true), |path| save(&report, path, console))?;
        Ok(match report.outcome().into() {
            Status::Holds if !is_saved => Status::Unknown,
            status => status,
        })
    }
}

/// False if there is no certificate to save.
fn save(report: &Report, path: &Path, console: &Console) -> Result<bool, Failure> {
    let name = printable(&path.to_string_lossy());
    let Some(certificate) = &report.certificate else {
        let cause = report.stopped.map_or("no invariant could be made".into(), notes::limit);
        console.complain(format_args!("{name} is not written: {cause}."));
        return Ok(false);
    };
    files::write(path, OPENING, (json::line(certificate) + "\n").as_bytes())?;
    let covered = counted(certificate.never.len() + certificate.sometimes.len(), "verdict");
    console.mention(format_args!("Saved the evidence for {covered} in {name}."));
    Ok(true)
}
