//! Standard output and standard error. Everything is flushed as it is written.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::pictures::Record;
use super::status::{Failure, Status};
use crate::query::{Options, Progress};
use crate::syntax::printable;

/// Work that ends sooner than this shows no spinner.
const PATIENCE: Duration = Duration::from_millis(400);

const SECONDS_PER_LINE: u64 = 5;

const TICK: Duration = Duration::from_millis(100);

/// What a command says beside its result, unless it was told to be quiet.
#[derive(Debug)]
pub(crate) struct Console {
    quiet: bool,
    stats: bool,
    pub(crate) record: Record,
}

impl Console {
    pub(crate) fn new(color: clap::ColorChoice, quiet: bool, stats: bool) -> Self {
        let color = match color {
            clap::ColorChoice::Auto => anstream::ColorChoice::Auto,
            clap::ColorChoice::Always => anstream::ColorChoice::Always,
            clap::ColorChoice::Never => anstream::ColorChoice::Never,
        };
        color.write_global();
        Self { quiet, stats, record: Record::default() }
    }

    /// Writes a line to standard error, and keeps it for the page of `--html`.
    pub(crate) fn remark(&self, text: impl Display) {
        let text = text.to_string();
        self.mention(&text);
        self.record.note(text);
    }

    /// Writes a line to standard error that has no place on a page.
    pub(crate) fn mention(&self, text: impl Display) {
        if !self.quiet {
            complain(format_args!("{text}\n"));
        }
    }

    /// Progress as a line now and then, for long work that may run where no spinner is shown.
    pub(crate) fn log(&self) -> Progress {
        if self.quiet {
            return Progress::default();
        }
        let (start, lines) = (Instant::now(), AtomicU64::new(0));
        Progress::new(move |activity| {
            let seconds = start.elapsed().as_secs();
            let due = seconds / SECONDS_PER_LINE;
            if lines.fetch_max(due, Ordering::Relaxed) < due {
                complain(format_args!("{seconds} s: {}\n", printable(activity)));
            }
        })
    }

    /// Runs `work`, with a spinner if it takes long and standard error is a terminal.
    pub(crate) fn working<T>(&self, options: &Options, work: impl FnOnce(&Options) -> T) -> T {
        let start = Instant::now();
        let hidden = self.quiet || ProgressDrawTarget::stderr().is_hidden();
        let result = if hidden { work(options) } else { with_spinner(options.clone(), work) };
        if self.stats {
            complain(format_args!("The work took {:.3} s.\n", start.elapsed().as_secs_f64()));
        }
        result
    }
}

fn with_spinner<T>(mut options: Options, work: impl FnOnce(&Options) -> T) -> T {
    let style = ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}");
    let spinner = ProgressBar::hidden().with_style(style.expect("the template is well formed"));
    options.progress = Progress::new({
        let spinner = spinner.clone();
        move |activity| spinner.set_message(printable(activity))
    });
    let (working, done) = mpsc::channel::<()>();
    thread::scope(|scope| {
        scope.spawn(move || {
            let timed_out = Err(mpsc::RecvTimeoutError::Timeout);
            if done.recv_timeout(PATIENCE) == timed_out {
                spinner.set_draw_target(ProgressDrawTarget::stderr());
                while done.recv_timeout(TICK) == timed_out {
                    spinner.tick();
                }
                spinner.finish_and_clear();
                // Work that was left behind may still report progress.
                spinner.set_draw_target(ProgressDrawTarget::hidden());
            }
        });
        let result = work(&options);
        drop(working);
        result
    })
}

/// Writes text to standard output. Its styles are dropped unless colour is wanted.
pub(crate) fn print(text: impl Display) -> Result<(), Failure> {
    write_result(anstream::stdout().lock(), text.to_string().as_bytes())
}

/// Writes to standard output exactly these bytes, which are for a program to read.
pub(crate) fn print_data(data: impl AsRef<[u8]>) -> Result<(), Failure> {
    write_result(io::stdout().lock(), data.as_ref())
}

/// A reader that has gone away is no failure, so that the exit status stays that of the verdict.
fn write_result(mut out: impl Write, bytes: &[u8]) -> Result<(), Failure> {
    match out.write_all(bytes).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::input(format!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}

/// Says why a command has no result.
pub(crate) fn fail(failure: Failure) -> Status {
    complain(failure.text);
    failure.status
}

/// Writes to standard error. If that fails, there is nowhere left to say so.
fn complain(text: impl Display) {
    anstream::stderr().write_all(text.to_string().as_bytes()).ok();
}
