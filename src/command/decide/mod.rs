//! `decide`: whether a transducer network is simple, and if so, whether it is confluent on every input (thesis, 4.5 to 4.8).
//!
//! `simple` tests the conditions. Then each output fact of each node, up to renaming, is a `target` by itself: the rules
//! that lead to it are `ground`ed over a small domain, and clingo looks for an input and two `runs` that show diffluence.
//! The domain and the runs grow until they reach the target's bounds.

mod ground;
pub(crate) mod report;
mod runs;
mod search;
mod simple;
mod target;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

use clap::ValueHint;

use self::search::{Decision, decide};
use crate::cli::console::Console;
use crate::cli::flags::Flags;
use crate::cli::folder::{Folder, Results};
use crate::cli::input::Paths;
use crate::cli::status::{Failure, Status};
use crate::cli::{pictures, traces};
use crate::query::Options;
use crate::syntax::Dialect;

const EXAMPLES: &str = "\
Examples:
  dedalus-sm decide network.ded --dialect transducer
  dedalus-sm decide network.ded --dialect transducer --out witness
  dedalus-sm check witness/diffluent.ded --require confluent";

/// Decide whether a simple transducer network is confluent on every input
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(flatten)]
    files: Paths,
    /// Save a witness in DIR: the network with its input, and the two runs
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    out: Option<PathBuf>,
}

impl Args {
    pub(crate) fn run(self, flags: &Flags, console: &Console) -> Result<Status, Failure> {
        let program = self.files.load(&flags.reading)?;
        if program.dialect() != Dialect::Transducer {
            return Err(Failure::input(
                "`decide` takes a transducer, with `--dialect transducer`. For a Dedalus program, `calm --require confluent` tries every input in a scope",
            ));
        }
        let results = Results::of("decide", "ded")
            .titled(["diffluent"])
            .with_extension("json")
            .titled(["run 1", "run 2"]);
        let folder =
            self.out.as_deref().map(|path| Folder::create_for(path, results)).transpose()?;
        let options = Options { progress: console.log(), ..flags.options()? };
        let decision =
            console.working(&options, |options| decide(&program, options, &flags.cancel))?;
        let (text, json) =
            (|| report::text(&program, &decision), || report::json(&program, &decision));
        pictures::present(flags, console, text, json, || report::page(&program, &decision))?;
        if let Some(mut folder) = folder {
            if let Decision::Diffluent(witness, runs) = &decision {
                folder.save(
                    "diffluent",
                    "ded",
                    format!(
                        "// To see it: dedalus-sm check FILE --require confluent\n\n{}",
                        witness.standalone()
                    ),
                )?;
                (1..).zip(runs.runs()).try_for_each(|(number, run)| {
                    traces::save(&mut folder, &format!("run {number}"), run).map(drop)
                })?;
            }
            console.mention(folder.finish()?);
        }
        Ok(decision.verdict().into())
    }
}
