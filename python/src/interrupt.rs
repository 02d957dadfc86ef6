//! Long work, without the GIL and open to Ctrl-C.

use std::sync::Mutex;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use dedalus_sm::Limits;
use pyo3::prelude::*;

use crate::failure::Failure;

/// How often Python is asked for signals. Less answers Ctrl-C sooner, and takes the GIL more often.
const TICK: Duration = Duration::from_millis(50);

/// How long interrupted work gets to end. clingo cannot be stopped while it grounds, so after this
/// the work is left to end by itself.
const GRACE: Duration = Duration::from_secs(1);

/// As much as a main thread usually has.
const STACK_SIZE: usize = 8 << 20;

/// Runs `work` on a thread of its own. If a signal handler raises, as Ctrl-C's does, the flag of
/// `limits` is set and the exception is passed on.
pub(crate) fn run<T: Send + 'static>(
    py: Python<'_>,
    limits: &Limits,
    work: impl FnOnce() -> Result<T, Failure> + Send + 'static,
) -> PyResult<T> {
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new().stack_size(STACK_SIZE).spawn(move || sender.send(work()).is_ok())?;
    let receiver = Mutex::new(receiver);
    let wait = |time| py.detach(|| receiver.lock().expect("only one waits").recv_timeout(time));
    loop {
        match wait(TICK) {
            Ok(result) => return result.map_err(|failure| failure.raised(py)),
            Err(RecvTimeoutError::Disconnected) => return Err(Failure::panic().raised(py)),
            Err(RecvTimeoutError::Timeout) => {}
        }
        if let Err(signal) = py.check_signals() {
            limits.cancel.store(true, Ordering::Relaxed);
            wait(GRACE).ok();
            return Err(signal);
        }
    }
}
