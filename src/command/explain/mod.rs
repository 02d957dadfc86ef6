//! `explain`: why a fact holds at a step of a trace, or why it does not.

mod question;
mod tree;
pub(super) mod wire;

use std::path::PathBuf;

use clap::ValueHint;

use super::recording::{self, Recording};
use crate::cli::console::Console;
use crate::cli::flags::Flags;
use crate::cli::input::Files;
use crate::cli::pictures;
use crate::cli::status::{Failure, Status};
use crate::query::explain::{Explainer, Goal, Reach};
use crate::render::diagram::Panel;
use crate::render::page::Page;

const EXAMPLES: &str = "\
Examples:
  dedalus-sm program.ded --out witnesses
  dedalus-sm explain program.ded --trace witnesses/causal-1.json --fact 'T()' --at z:3
  dedalus-sm explain program.ded --trace log.jsonl --fact done
  dedalus-sm run program.ded --format json | dedalus-sm explain program.ded --trace - --fact vote";

/// Say why a fact holds at a step of a trace, or why it does not
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(flatten)]
    files: Files,
    /// A trace as `--out` saves it, a log, or a failure of `conform`. `-` is standard input
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    trace: PathBuf,
    /// The fact, such as 'vote(a, 1)'. `_` stands for any value, and a name alone for any fact
    #[arg(long)]
    fact: String,
    /// The step [default: the wrong step of a failure; the latest at which the fact holds; or the last
    /// of the node that comes closest]
    #[arg(long, value_name = "NODE:STEP")]
    at: Option<String>,
    /// Explain absent facts up to N levels deep [default: 4, or 0 if the fact holds, and on to a message
    /// into the past]
    #[arg(long, value_name = "N")]
    depth: Option<usize>,
}

impl Args {
    pub(crate) fn run(self, flags: &Flags, console: &Console) -> Result<Status, Failure> {
        let program = self.files.load(&flags.reading)?;
        let pattern = question::pattern(&program, &self.fact)?;
        let options = flags.options()?;
        let Recording { trace, fault, remark, .. } =
            recording::read(&self.trace, Some(&program), &options, flags)?;
        remark.iter().for_each(|remark| console.remark(remark));
        let steps = question::steps(&program, &trace, &pattern, self.at.as_deref(), fault)?;
        let found = console.working(&options, |_| {
            let mut explainer = Explainer::new(&program, &trace).under(&flags.cancel);
            let at = explainer.closest(&pattern, &steps);
            let questions = explainer.questions(&pattern, at);
            let reach = self.reach(&questions[0]);
            explainer.explain_with_past(questions, reach, self.depth.is_none())
        });
        let text = || tree::text(&program, &trace, &found);
        let panel = || Panel::new("the trace", &program, &trace);
        let page = || Page::new("explain", &program).figure("The trace", [panel()]);
        pictures::present(flags, console, text, || wire::json(&program, &found), page)?;
        match found.stopped {
            Some(stop) => Err(Failure::unknown(format!("some causes are left out: {stop}"))),
            None => Ok(Status::Holds),
        }
    }

    fn reach(&self, question: &Goal) -> Reach {
        let usual = Reach::usual(question);
        let least = usize::from(matches!(question, Goal::Absent(..)));
        Reach { absences: self.depth.map_or(usual.absences, |depth| depth.max(least)), ..usual }
    }
}
