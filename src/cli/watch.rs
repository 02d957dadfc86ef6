//! `--watch`: runs a command again whenever a file that it has read changes.
//!
//! Each run is a process of its own, with the same arguments. So it can be ended at once wherever it
//! is, and neither a limit nor a fault in one run ends the watching. The run lists what it reads in
//! a [`Journal`], which this process compares with the disk.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::process::{Child, Command};
use std::sync::atomic::Ordering;
use std::time::Duration;
use std::{env, thread};

use tempfile::NamedTempFile;

use super::console::{self, Console};
use super::status::{Failure, Status};
use super::supervisor;
use crate::load::Journal;
use crate::syntax::{counted, printable};

/// The variable that makes a process one run of a watch, and names its journal.
const JOURNAL: &str = "DEDALUS_SM_WATCH_JOURNAL";

/// How often the files are looked at. Less answers sooner, and costs more while nothing changes.
const INTERVAL: Duration = Duration::from_millis(100);

/// Clears a terminal, and moves to its first line.
const CLEAR: &str = "\x1b[2J\x1b[H";

/// Whether this process is one run of a watch. If so, it keeps a journal from now on.
pub(crate) fn join() -> Result<bool, Failure> {
    let Some(path) = env::var_os(JOURNAL) else { return Ok(false) };
    Journal::keep(path.as_ref()).map(|()| true).map_err(failure)
}

/// Watches until Ctrl-C or SIGTERM. `words` is the command line, with the program's name.
pub(crate) fn watch(words: &[OsString], console: &Console) -> Result<Status, Failure> {
    let signal = supervisor::listen()?;
    loop {
        let mut run = Run::start(words).map_err(failure)?;
        let changed = loop {
            thread::sleep(INTERVAL);
            if signal.load(Ordering::Relaxed) {
                // No verdict is given, as the last run may be of older files.
                return Ok(Status::Unknown);
            }
            let ended = run.newly_ended().map_err(failure)?;
            let journal = Journal::read(run.journal.path()).map_err(failure)?;
            match ended {
                Some(ending) if journal.len() == 0 => {
                    let cause = format!("the run read no file to watch, and ended with {ending}");
                    return Err(Failure::input(cause));
                }
                Some(ending) => console.mention(format_args!(
                    "\nThe run ended with {ending}. Watching {}; Ctrl-C stops.",
                    counted(journal.len(), "file")
                )),
                None => {}
            }
            if let Some(path) = journal.changed() {
                break printable(&path.to_string_lossy());
            }
        };
        let was_cancelled = !run.has_ended;
        drop(run);
        // An editor may save a file in several writes.
        thread::sleep(INTERVAL);
        if io::stdout().is_terminal() {
            console::print_data(CLEAR)?;
        }
        let before = if was_cancelled { ", and the run before is cancelled" } else { "" };
        console.mention(format_args!("{changed} has changed{before}.\n"));
    }
}

/// One run of the command. It is killed when this is dropped.
struct Run {
    process: Child,
    journal: NamedTempFile,
    has_ended: bool,
}

impl Run {
    fn start(words: &[OsString]) -> io::Result<Self> {
        let journal = NamedTempFile::with_prefix("dedalus-sm-watch-")?;
        let process =
            Command::new(&words[0]).args(&words[1..]).env(JOURNAL, journal.path()).spawn()?;
        Ok(Self { process, journal, has_ended: false })
    }

    /// How it ended, the first time that it is seen to have ended.
    fn newly_ended(&mut self) -> io::Result<Option<String>> {
        let status = self.process.try_wait()?.filter(|_| !self.has_ended);
        self.has_ended |= status.is_some();
        Ok(status.map(|it| it.code().map_or(it.to_string(), |code| format!("exit status {code}"))))
    }
}

impl Drop for Run {
    /// Files are replaced in one step, so a killed run leaves none half written.
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).ok();
    }
}

fn failure(error: io::Error) -> Failure {
    Failure::input(format!("`--watch` cannot run the command: {error}"))
}
