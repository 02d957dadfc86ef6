//! Holds a whole command to `--timeout`, `--max-memory`, Ctrl-C and SIGTERM.

use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};
use std::{mem, ptr, thread};

use signal_hook::consts::{SIGINT, SIGTERM};

use super::flags::Flags;
use super::status::{Failure, Status};
use super::{console, files, pictures};
use crate::cancel::Stop;
use crate::pool;

/// How long a stopped command gets to report. The rest of the promised two seconds is for the exit.
const GRACE: Duration = Duration::from_millis(1600);

/// Signals this close together are one request: `timeout` sends its signal to the process, and
/// then again to the process group. It is also how long the last message may wait for a reader.
const MOMENT: Duration = Duration::from_millis(200);

/// Runs `command`, and stops `flags.cancel` at a limit or a signal. If the command has not returned
/// [`GRACE`] later, or a second signal comes, the process ends.
pub(crate) fn supervise(
    flags: &Flags,
    command: impl FnOnce() -> Result<Status, Failure> + Send,
) -> Result<Status, Failure> {
    let signal = listen()?;
    pool::allow_abandoning();
    let (limits, start) = (flags.limits(), Instant::now());
    let (mut polled, mut overdue, mut interrupted) = (start, Duration::ZERO, None);
    pool::monitor(&flags.cancel, |_| command(), &mut || {
        let now = Instant::now();
        let passed = now - mem::replace(&mut polled, now);
        if signal.swap(false, Ordering::Relaxed) && now - *interrupted.get_or_insert(now) > MOMENT {
            give_up(flags, Stop::Cancelled);
        }
        let Some(stop) = flags.cancel.stopped() else {
            return interrupted.map(|_| Stop::Cancelled).or_else(|| pool::exceeded(&limits, start));
        };
        // A report is not cut off because someone reads it slowly, as in a pager.
        if interrupted.is_some() || !console::is_writing() {
            overdue += passed;
        }
        if overdue > GRACE {
            give_up(flags, stop);
        }
        None
    })
}

/// A flag that Ctrl-C and SIGTERM set from now on, in place of ending the process.
pub(super) fn listen() -> Result<Arc<AtomicBool>, Failure> {
    let signal = Arc::new(AtomicBool::new(false));
    for number in [SIGINT, SIGTERM].into_iter().filter(|number| !is_ignored(*number)) {
        signal_hook::flag::register(number, signal.clone())
            .map_err(|error| Failure::internal(format!("cannot listen for signals: {error}")))?;
    }
    Ok(signal)
}

fn give_up(flags: &Flags, stop: Stop) -> ! {
    let failure = Failure::unknown(format!(
        "{stop}, and the command was ended before it could report in full"
    ));
    if let Some(path) = &flags.display.html {
        // If this fails, the exit status still says that there is no result.
        pictures::save_failure(path, &failure).ok();
    }
    // Standard error may be blocked too.
    let (writing, written) = mpsc::channel::<()>();
    thread::Builder::new().spawn(move || drop((console::fail(failure), writing))).ok();
    written.recv_timeout(MOMENT).ok();
    files::discard_drafts_and_exit(Status::Unknown)
}

/// Whether our parent had the signal ignored, as a shell does for a job in the background.
#[allow(unsafe_code, reason = "neither std nor signal-hook reads the action of a signal")]
fn is_ignored(signal: c_int) -> bool {
    // SAFETY: all zeros is a valid action, and with no new action the call only reads the current one.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &raw mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}
