//! `lsp`: a language server on standard input and output.
//!
//! [`server`] takes the editor's messages, and keeps its texts in [`documents`]. For each request
//! the file is read afresh, with all that it includes, as a [`unit`], in which [`symbols`] finds
//! each use of a name. [`navigation`] and [`assistance`] answer from those, and [`problems`] and
//! [`verdicts`] give the marks in the text.

mod assistance;
mod documents;
mod navigation;
mod problems;
mod protocol;
mod server;
mod symbols;
mod unit;
mod verdicts;

use lsp_server::Connection;

use self::server::Server;
use crate::cli::console::Console;
use crate::cli::flags::Flags;
use crate::cli::status::{Failure, Status};
use crate::pool;
use crate::syntax::printable;

const EXAMPLES: &str = "\
An editor starts this command. Flags such as --crash, --horizon and --timeout apply to each check
that the editor asks for.

Examples:
  dedalus-sm lsp
  dedalus-sm lsp --crash 1 --timeout 120";

/// Serve an editor: errors as you type, navigation, formatting, and checks
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {}

impl Args {
    pub(super) fn run(self, flags: &Flags, _: &Console) -> Result<Status, Failure> {
        let options = flags.deepening_options()?;
        pool::allow_abandoning();
        let (connection, threads) = Connection::stdio();
        let ended = Server::serve(connection, options);
        // Bytes that are no message end the reading, and say more than the server can.
        let cause = match ended {
            Err(server::Ending::Refused(cause)) => cause,
            Err(server::Ending::Closed) => match threads.join() {
                Ok(()) => "the editor left without a `shutdown`".into(),
                Err(error) => error.to_string(),
            },
            Ok(()) => return Ok(threads.join().map_or(Status::BadInput, |()| Status::Holds)),
        };
        Err(Failure::input(format!("`lsp` has stopped: {}", printable(&cause))))
    }
}
