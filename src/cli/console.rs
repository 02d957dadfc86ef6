//! Standard output and standard error. Everything is flushed as it is written.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::status::{Failure, Status};
use crate::query::{Options, Progress};
use crate::render::page::Draft;
use crate::syntax::printable;

/// Work that ends sooner than this shows no spinner, which would only flicker.
const SPINNER_DELAY: Duration = Duration::from_millis(400);

const SPINNER_FRAME: Duration = Duration::from_millis(100);

const SECONDS_PER_LINE: u64 = 5;

static SPINNER: LazyLock<ProgressBar> = LazyLock::new(|| {
    let style = ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}");
    ProgressBar::hidden().with_style(style.expect("the template is well formed"))
});

static IS_WRITING: AtomicBool = AtomicBool::new(false);
static IS_CLOSED: AtomicBool = AtomicBool::new(false);

/// What a command says beside its result, unless it was told to be quiet.
#[derive(Debug, Default)]
pub(crate) struct Console {
    quiet: bool,
    stats: bool,
    record: Mutex<Record>,
}

/// What a command has shown and said so far, kept for the page of `--html`.
#[derive(Debug, Default)]
pub(super) struct Record {
    pub(super) draft: Option<Draft>,
    pub(super) remarks: Vec<String>,
}

impl Console {
    pub(crate) fn new(color: clap::ColorChoice, quiet: bool, stats: bool) -> Self {
        let color = match color {
            clap::ColorChoice::Auto => anstream::ColorChoice::Auto,
            clap::ColorChoice::Always => anstream::ColorChoice::Always,
            clap::ColorChoice::Never => anstream::ColorChoice::Never,
        };
        color.write_global();
        Self { quiet, stats, ..Self::default() }
    }

    pub(super) fn record(&self) -> MutexGuard<'_, Record> {
        self.record.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Writes a line to standard error, and keeps it for the page of `--html`.
    pub(crate) fn remark(&self, text: impl Display) {
        let text = text.to_string();
        self.mention(&text);
        self.record().remarks.push(text);
    }

    /// Writes a line to standard error that has no place on a page.
    pub(crate) fn mention(&self, text: impl Display) {
        if !self.quiet {
            complain(format_args!("{text}\n"));
        }
    }

    /// Writes a line to standard error even if it was told to be quiet.
    pub(crate) fn complain(&self, text: impl Display) {
        complain(format_args!("{text}\n"));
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
        let (mut work, mut result) = (Some(work), None);
        self.timed(options, &mut |options| result = work.take().map(|work| work(options)));
        result.expect("the work has run")
    }

    fn timed(&self, options: &Options, work: &mut dyn FnMut(&Options)) {
        let start = Instant::now();
        if self.quiet || ProgressDrawTarget::stderr().is_hidden() {
            work(options);
        } else {
            let progress = Progress::new(|activity| SPINNER.set_message(printable(activity)));
            thread::scope(|scope| {
                let (_working, ended) = mpsc::channel();
                scope.spawn(move || spin_until(&ended));
                work(&Options { progress, ..options.clone() });
            });
        }
        if self.stats {
            complain(format_args!("The work took {:.3} s.\n", start.elapsed().as_secs_f64()));
        }
    }
}

fn spin_until(ended: &mpsc::Receiver<()>) {
    SPINNER.reset();
    if ended.recv_timeout(SPINNER_DELAY) == Err(RecvTimeoutError::Timeout) {
        SPINNER.set_draw_target(ProgressDrawTarget::stderr());
        while ended.recv_timeout(SPINNER_FRAME) == Err(RecvTimeoutError::Timeout) {
            SPINNER.tick();
        }
        SPINNER.finish_and_clear();
        SPINNER.set_draw_target(ProgressDrawTarget::hidden());
    }
}

/// Writes text to standard output. Its styles are dropped unless colour is wanted.
pub(crate) fn print(text: impl Display) -> Result<(), Failure> {
    write_result(&mut anstream::stdout().lock(), text.to_string().as_bytes())
}

/// Writes to standard output exactly these bytes, which are for a program to read.
pub(crate) fn print_data(data: impl AsRef<[u8]>) -> Result<(), Failure> {
    write_result(&mut io::stdout().lock(), data.as_ref())
}

/// Whether a write to standard output is under way, which may be waiting for its reader.
pub(super) fn is_writing() -> bool {
    IS_WRITING.load(Ordering::Relaxed)
}

/// Whether a write has found that standard output has no reader any more.
pub(super) fn is_closed() -> bool {
    IS_CLOSED.load(Ordering::Relaxed)
}

/// A reader that has gone away is no failure, so that the exit status stays that of the verdict.
fn write_result(out: &mut dyn Write, bytes: &[u8]) -> Result<(), Failure> {
    IS_WRITING.store(true, Ordering::Relaxed);
    let written = SPINNER.suspend(|| out.write_all(bytes).and_then(|()| out.flush()));
    IS_WRITING.store(false, Ordering::Relaxed);
    match written {
        Ok(()) => {}
        Err(error) if error.kind() == ErrorKind::BrokenPipe => {
            IS_CLOSED.store(true, Ordering::Relaxed)
        }
        Err(error) => {
            return Err(Failure::input(format!("cannot write to standard output: {error}")));
        }
    }
    Ok(())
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
