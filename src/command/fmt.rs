//! `fmt`: programs in the standard layout.

use std::path::{Path, PathBuf};

use clap::ValueHint;

use crate::cli::console::{self, Console};
use crate::cli::files;
use crate::cli::flags::Flags;
use crate::cli::status::{Failure, Status};
use crate::load::{Disk, Layout, Origin, programs_under};
use crate::syntax::{Dialect, counted, printable};

const EXAMPLES: &str = "\
Examples:
  dedalus-sm fmt program.ded
  dedalus-sm fmt --check .
  dedalus-sm fmt - < program.ded

Exit status:
  0   all files are formatted
  1   with --check, some file is not
  2   some file does not parse, or cannot be read or written; it is left as it was";

/// Put programs in the standard layout. Only white space changes
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// The files to rewrite. A folder stands for the .ded and .dl files under it, and `-` formats
    /// standard input to standard output
    #[arg(required = true, value_name = "FILE", value_hint = ValueHint::AnyPath)]
    files: Vec<PathBuf>,
    /// Change nothing, and list the files that would change
    #[arg(long)]
    check: bool,
    /// The language of the files [default: molly for a file that only Molly could read, and else native]
    #[arg(long)]
    dialect: Option<Dialect>,
}

impl Args {
    pub(super) fn run(self, flags: &Flags, console: &Console) -> Result<Status, Failure> {
        let (mut changed, mut failed) = (0, None);
        for path in &self.paths()? {
            flags.cancel.check()?;
            match self.format(path, flags) {
                Ok(differs) => changed += usize::from(differs),
                Err(failure) => failed = Some(console::fail(failure)),
            }
        }
        let files = counted(changed, "file");
        match (changed, self.check) {
            (0, _) => {}
            (_, true) => console.mention(format_args!("Without `--check`, {files} would change.")),
            (_, false) => console.mention(format_args!("Formatted {files}.")),
        }
        let differs = self.check && changed > 0;
        Ok(failed.unwrap_or(if differs { Status::Counterexample } else { Status::Holds }))
    }

    fn paths(&self) -> Result<Vec<PathBuf>, Failure> {
        let mut paths = Vec::new();
        for path in &self.files {
            if !path.is_dir() {
                paths.push(path.clone());
                continue;
            }
            let refusal = |cause| Failure::input(format!("{}: {cause}", shown(path)));
            let found = programs_under(path).collect::<Result<Vec<_>, _>>();
            let found = found.map_err(|error| refusal(printable(&error.to_string())))?;
            if found.is_empty() {
                return Err(refusal("there is no .ded or .dl file in this folder".into()));
            }
            paths.extend(found);
        }
        Ok(paths)
    }

    /// Says whether a file has changed, or with `--check` would change.
    fn format(&self, path: &Path, flags: &Flags) -> Result<bool, Failure> {
        let origin = Origin::argument(path);
        let Layout { old, new } =
            flags.reading.load(|errors| Layout::of(&origin, &Disk, self.dialect, errors))?;
        match origin {
            Origin::StandardInput if !self.check => console::print_data(new).map(|()| false),
            _ if old == new => Ok(false),
            _ if self.check => console::print(shown(path) + "\n").map(|()| true),
            _ => files::rewrite(path, &old, &new).map(|()| true),
        }
    }
}

fn shown(path: &Path) -> String {
    printable(&path.to_string_lossy())
}
