//! The command line: arguments, files, progress and exit codes.
//!
//! A command is a module with an `Args` type that has a `run` method, and a line in [`Command`].

pub(crate) mod calm;
pub(crate) mod certify;
pub(crate) mod check;
pub(crate) mod completions;
pub(crate) mod conform;
pub(crate) mod decide;
pub(crate) mod diff;
pub(crate) mod emit;
pub(crate) mod equiv;
pub(crate) mod explain;
pub(crate) mod faults;
mod fmt;
mod lsp;
pub(crate) mod manual;
pub(crate) mod models;
pub(crate) mod mpc;
pub(crate) mod prove;
mod recording;
pub(crate) mod repair;
pub(crate) mod run;
#[cfg(test)]
pub(crate) mod schemas;
pub(crate) mod vectors;
pub(crate) mod verify;

use std::ffi::OsString;
use std::panic;
use std::path::{Path, absolute};
use std::sync::LazyLock;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::cli::console::Console;
use crate::cli::flags::{Flags, Presentation};
use crate::cli::given::Given;
use crate::cli::status::{Failure, Status};
use crate::cli::{arguments, console, files, idle, pictures, supervisor, watch};
use crate::solver::clingo_version;

macro_rules! commands {
    ($($name:ident($args:ty),)*) => {
        #[derive(Debug, Subcommand)]
        enum Command {
            $($name($args),)*
        }

        impl Command {
            fn run(self, flags: &Flags, console: &Console) -> Result<Status, Failure> {
                match self {
                    $(Self::$name(args) => args.run(flags, console),)*
                }
            }
        }
    };
}

commands! {
    Check(check::Args),
    Prove(prove::Args),
    Certify(certify::Args),
    Repair(repair::Args),
    Diff(diff::Args),
    Models(models::Args),
    Emit(emit::Args),
    Explain(explain::Args),
    Run(run::Args),
    Verify(verify::args::Args),
    Vectors(vectors::Args),
    Conform(conform::args::Args),
    Faults(faults::args::Args),
    Calm(calm::args::Args),
    Equiv(equiv::Args),
    Decide(decide::Args),
    Mpc(mpc::Args),
    Fmt(fmt::Args),
    Lsp(lsp::Args),
    Completions(completions::Args),
    Manual(manual::Args),
}

impl Command {
    fn draws(&self) -> bool {
        !matches!(
            self,
            Self::Certify(_)
                | Self::Repair(_)
                | Self::Emit(_)
                | Self::Mpc(_)
                | Self::Vectors(_)
                | Self::Fmt(_)
                | Self::Lsp(_)
                | Self::Completions(_)
                | Self::Manual(_)
        )
    }
}

static VERSION: LazyLock<String> =
    LazyLock::new(|| format!("{} (clingo {})", env!("CARGO_PKG_VERSION"), clingo_version()));

const EXAMPLES: &str = "\
Examples:
  dedalus-sm program.ded                   the main job; the same as `check`
  dedalus-sm prove program.ded             what is required, for every run
  dedalus-sm repair program.ded            the smallest change that mends a failure
  dedalus-sm models program.ded            a run for each output
  dedalus-sm program.ded --watch           again at each change of the file
  dedalus-sm help check                    more on one command

Exit status:
  0   all that is required holds
  1   a counterexample
  2   bad usage or bad input
  3   unknown: values grow, no run closes within the horizon, or a limit was reached
  70  internal error";

/// Says what a Dedalus program can do on an asynchronous network
#[derive(Debug, Parser)]
#[command(
    name = "dedalus-sm",
    version = VERSION.as_str(),
    propagate_version = true,
    args_override_self = true,
    max_term_width = 100,
    override_usage = "dedalus-sm [COMMAND] [OPTIONS] <FILE>...",
    after_help = EXAMPLES,
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    flags: Flags,
}

/// Runs the `dedalus-sm` command, and ends the process. The first of the `words` starts it again.
pub fn run_command_line(words: Vec<OsString>) -> ! {
    panic::set_hook(Box::new(|panic| {
        let cause = panic.payload_as_str().unwrap_or("a panic");
        let place = panic.location().map(|place| format!(" ({place})")).unwrap_or_default();
        console::fail(Failure::internal(format!("internal error: {cause}{place}"))).exit()
    }));
    dispatch(words).unwrap_or_else(console::fail).exit()
}

fn dispatch(words: Vec<OsString>) -> Result<Status, Failure> {
    let mut cli = Cli::command();
    let words = arguments::command_first(&cli, words)?;
    let matches = match cli.try_get_matches_from_mut(&words) {
        Ok(matches) => matches,
        Err(refusal) if refusal.use_stderr() => return Err(refusal.into()),
        Err(help) => return console::print(help.render().ansi()).map(|()| Status::Holds),
    };
    let Cli { command, mut flags } = Cli::from_arg_matches(&matches)?;
    let Presentation { color, quiet, stats, .. } = flags.display;
    let console = Console::new(color, quiet, stats);
    (flags.given, flags.words) = (Given::new(&cli, &matches), words);
    flags.reading.cancel = flags.cancel.clone();
    idle::refuse(&flags.given)?;
    make_room_for_page(&flags.given)?;
    pictures::admit(&flags.display, command.draws())?;
    if flags.display.watch && !watch::join()? {
        return watch::watch(&flags.words, &console);
    }
    // A server outlives its checks, so the limits are for each of those.
    if let Command::Lsp(server) = command {
        return server.run(&flags, &console);
    }
    supervisor::supervise(&flags, || {
        pictures::finish(&flags, &console, command.run(&flags, &console))
    })
}

/// Makes the folder of `--out` at once if the path of `--html` depends on it.
fn make_room_for_page(given: &Given) -> Result<(), Failure> {
    let [Some(out), Some(page)] = ["out", "html"].map(|flag| absolute(given.value(flag)?).ok())
    else {
        return Ok(());
    };
    let is_made = |folder| out.starts_with(folder) && !Path::exists(folder);
    if page.ancestors().any(is_made) { files::create_folder(&out) } else { Ok(()) }
}
