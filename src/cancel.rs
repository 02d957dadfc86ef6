//! Time, memory and cancellation, for work that may not stop when asked.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};
use std::{panic, thread};

use crate::solver::ffi::Interrupter;

/// How often the limits are tested.
const TICK: Duration = Duration::from_millis(5);

/// How long stopped work gets to return before it is left behind.
const GRACE: Duration = Duration::from_millis(200);

/// clingo recurses on terms and on dependency graphs.
pub(crate) const STACK_SIZE: usize = 256 << 20;

/// When to give up. The default sets no limit.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Limits {
    /// Wall-clock time.
    pub timeout: Option<Duration>,
    /// The resident memory of the whole process, in bytes.
    pub max_memory: Option<u64>,
    /// Set it, from any thread, to stop the work.
    pub cancel: Arc<AtomicBool>,
}

/// Why work ended before it had its answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Stop {
    /// [`Limits::timeout`] has passed.
    #[error("the time limit was reached")]
    Timeout,
    /// The process has outgrown [`Limits::max_memory`], or the machine.
    #[error("the memory limit was reached")]
    Memory,
    /// [`Limits::cancel`] was set.
    #[error("the work was interrupted")]
    Cancelled,
}

impl Limits {
    fn exceeded(&self, start: Instant) -> Option<Stop> {
        let resident = || memory_stats::memory_stats().map_or(0, |usage| usage.physical_mem as u64);
        if self.cancel.load(Ordering::Relaxed) {
            Some(Stop::Cancelled)
        } else if self.timeout.is_some_and(|timeout| start.elapsed() >= timeout) {
            Some(Stop::Timeout)
        } else if self.max_memory.is_some_and(|most| resident() > most) {
            Some(Stop::Memory)
        } else {
            None
        }
    }
}

/// Tells running work that it should stop. The default never does.
#[derive(Clone, Debug, Default)]
pub(crate) struct CancelToken(Arc<Shared>);

#[derive(Debug, Default)]
struct Shared {
    stop: OnceLock<Stop>,
    searches: Mutex<Vec<Interrupter>>,
    /// How many more checks pass, if that is limited.
    checks_left: Option<AtomicUsize>,
}

impl CancelToken {
    /// Stops work at its check after this many, as a timeout would. It bounds the effort of work on
    /// one thread, alike on every machine, but does not interrupt clingo.
    pub(crate) fn allowing(checks: usize) -> Self {
        Self(Arc::new(Shared { checks_left: Some(AtomicUsize::new(checks)), ..Shared::default() }))
    }

    /// Cheap enough for an inner loop.
    pub(crate) fn check(&self) -> Result<(), Stop> {
        if self.0.checks_left.as_ref().is_some_and(|left| left.fetch_sub(1, Ordering::Relaxed) == 0)
        {
            self.0.stop.get_or_init(|| Stop::Timeout);
        }
        self.0.stop.get().map_or(Ok(()), |stop| Err(*stop))
    }

    /// Has `search` interrupted when the work is stopped.
    pub(crate) fn register(&self, search: Interrupter) {
        let mut searches = self.0.searches.lock().unwrap_or_else(PoisonError::into_inner);
        searches.retain(Interrupter::is_alive);
        searches.push(search);
    }

    fn raise(&self, stop: Stop) {
        self.0.stop.get_or_init(|| stop);
        let searches = self.0.searches.lock().unwrap_or_else(PoisonError::into_inner);
        searches.iter().for_each(Interrupter::interrupt);
    }
}

/// Runs `work` on a thread of its own, and returns soon after a limit is reached.
///
/// Work that was told to stop may still return a value, such as what it knows so far. clingo's
/// grounder can be stopped only between two of its rules; if that takes too long the result is
/// `Err`, and the thread ends by itself later.
pub(crate) fn supervise<T: Send + 'static>(
    limits: &Limits,
    work: impl FnOnce(CancelToken) -> T + Send + 'static,
) -> Result<T, Stop> {
    let start = Instant::now();
    let cancel = CancelToken::default();
    if let Some(stop) = limits.exceeded(start) {
        return Err(stop);
    }
    let (sender, receiver) = mpsc::channel();
    let worker = thread::Builder::new().stack_size(STACK_SIZE).spawn({
        let cancel = cancel.clone();
        move || drop(sender.send(work(cancel)))
    });
    let worker = worker.map_err(|_| Stop::Memory)?;
    let mut stopped = None;
    loop {
        match receiver.recv_timeout(if stopped.is_some() { GRACE } else { TICK }) {
            Ok(result) => return Ok(result),
            Err(RecvTimeoutError::Disconnected) => match worker.join() {
                Err(payload) => panic::resume_unwind(payload),
                Ok(()) => unreachable!("the worker sends its result before it ends"),
            },
            Err(RecvTimeoutError::Timeout) => {}
        }
        if let Some(stop) = stopped {
            return Err(stop);
        }
        stopped = limits.exceeded(start).inspect(|stop| cancel.raise(*stop));
    }
}
