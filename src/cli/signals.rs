//! Ctrl-C and SIGTERM.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use super::status::{Failure, Status};

/// Signals this close together are one request: `timeout` sends its signal to the process, and
/// then again to the process group.
const ECHO: Duration = Duration::from_millis(100);

/// How long the process may take to report after a signal.
const GRACE: Duration = Duration::from_secs(15);

/// From now on, a first signal sets `cancel`. A second one ends the process, and so does a report
/// that takes too long.
pub(crate) fn cancel_on_signal(cancel: Arc<AtomicBool>) -> Result<(), Failure> {
    let refused = |error| Failure::internal(format!("cannot listen for signals: {error}"));
    let mut signals = Signals::new([SIGINT, SIGTERM]).map_err(refused)?;
    let listen = move || {
        signals.forever().next();
        cancel.store(true, Ordering::Relaxed);
        thread::sleep(ECHO);
        signals.pending().for_each(drop);
        let start = Instant::now();
        while signals.pending().next().is_none() && start.elapsed() < GRACE {
            thread::sleep(ECHO);
        }
        Status::Unknown.exit()
    };
    thread::Builder::new().spawn(listen).map(drop).map_err(refused)
}
