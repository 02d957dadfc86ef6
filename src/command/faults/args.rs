//! `faults`: Molly's programs in Molly's failure model.

use clap::builder::RangedU64ValueParser;

use super::fault::Bounds;
use super::findings::Request;
use super::json::json;
use super::page::page;
use super::sweep::faults;
use super::text::text;
use crate::cli::console::Console;
use crate::cli::flags::Flags;
use crate::cli::input::Files;
use crate::cli::pictures;
use crate::cli::status::{Failure, Status};
use crate::limits::HORIZON;

const EXAMPLES: &str = "\
Examples:
  dedalus-sm faults protocol.ded assertions.ded --eot 6 --eff 3 --crashes 1 --nodes a,b,c
  dedalus-sm faults protocol.ded -t 6 -f 0 -c 2 -N a,b,c --all
  dedalus-sm faults protocol.ded -N a,b,c --sweep --timeout 60 --html report.html";

/// Find the fewest lost messages and crashes that break a Molly program, in Molly's synchronous model
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES, mut_arg("dialect", |flag| flag.hide(true)))]
pub(crate) struct Args {
    #[command(flatten)]
    files: Files,
    /// The end of time: rules fire at the times 1 to N
    #[arg(short = 't', long, visible_alias = "EOT", value_name = "N", default_value_t = 3, value_parser = time(1))]
    eot: usize,
    /// The end of finite failures: what is sent before time N may be lost
    #[arg(short = 'f', long, visible_alias = "EFF", value_name = "N", default_value_t = 2, value_parser = time(0))]
    eff: usize,
    /// The most nodes that crash
    #[arg(short, long, value_name = "N", default_value_t = 0)]
    crashes: usize,
    /// List every minimal set of faults that breaks the program
    #[arg(long, alias = "find-all-counterexamples")]
    all: bool,
    /// Raise EOT and EFF until a counterexample or the timeout, which is 10 s unless given
    #[arg(long)]
    sweep: bool,
    #[command(flatten)]
    _tuning: Tuning,
}

/// Molly's flags that choose how it searches and draws. They are accepted, and change nothing.
#[derive(Debug, clap::Args)]
struct Tuning {
    #[arg(long, hide = true)]
    solver: Option<String>,
    #[arg(long, hide = true)]
    strategy: Option<String>,
    #[arg(long, hide = true, aliases = ["prov-diagrams", "disable-dot-rendering", "negative-support"])]
    use_symmetry: bool,
}

fn time(least: u64) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(least..=HORIZON.max as u64)
}

impl Args {
    pub(crate) fn run(self, flags: &Flags, console: &Console) -> Result<Status, Failure> {
        let lockstep = self.files.load_lockstep(&flags.reading)?;
        let options = flags.options()?;
        let Self { eot, eff, crashes, all, sweep, .. } = self;
        let request = Request {
            bounds: Bounds { eot, eff, crashes },
            all,
            sweep,
            default_eot: !flags.given.has("eot"),
        };
        let found = console
            .working(&options, |options| faults(&lockstep, request, options, &flags.cancel))?;
        pictures::present(flags, console, || text(&found), || json(&found), || page(&found))?;
        Ok(found.verdict().into())
    }
}
