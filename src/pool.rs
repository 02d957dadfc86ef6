//! The threads that work runs on, and the supervisor that enforces [`Limits`].
//!
//! Every thread is joined before the call that started it returns. The one exception is
//! [`abandonable`], on the command line.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{panic, thread};

use crate::cancel::{CancelToken, Limits, Stop};

/// How often the limits are tested. A shorter time overshoots them by less, and costs more reads
/// of the process's memory use.
const TICK: Duration = Duration::from_millis(5);

/// clingo recurses on terms and on dependency graphs. Only the pages that are used take memory.
const STACK_SIZE: usize = 256 << 20;

/// How long [`with_overtime`] goes on after a stop. More shows more of what was found in time, and
/// delays the report.
const OVERTIME: Duration = Duration::from_millis(400);

static MAY_ABANDON: AtomicBool = AtomicBool::new(false);

/// Calls `work` once on each of `threads` threads, and returns what they return. The caller is the
/// first of them, so it should be supervised. If the system refuses a thread, there are fewer.
pub(crate) fn run<T: Send>(threads: usize, work: &(dyn Fn() -> T + Sync)) -> Vec<T> {
    thread::scope(|scope| {
        let others: Vec<_> =
            (1..threads).map_while(|_| worker().spawn_scoped(scope, work).ok()).collect();
        std::iter::once(work()).chain(others.into_iter().map(join)).collect()
    })
}

/// What `work` gives for each number below `count`, in order, computed on up to `threads` threads.
pub(crate) fn map<T: Send + Sync>(
    threads: usize,
    count: usize,
    work: &(dyn Fn(usize) -> T + Sync),
) -> Vec<T> {
    let (results, next) =
        (Vec::from_iter((0..count).map(|_| OnceLock::new())), AtomicUsize::new(0));
    run::<()>(threads.min(count), &|| {
        let numbers = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        for number in numbers.take_while(|number| *number < count) {
            results[number].get_or_init(|| work(number));
        }
    });
    results.into_iter().filter_map(OnceLock::into_inner).collect()
}

/// Runs `work` on a worker thread, and stops its token when a limit is reached. The time counts
/// from this call. It always waits for `work`, which should then return soon with what it knows.
pub(crate) fn supervise<T: Send>(
    limits: &Limits,
    work: impl FnOnce(&CancelToken) -> T + Send,
) -> T {
    let start = Instant::now();
    monitor(&CancelToken::default(), work, &mut || exceeded(limits, start))
}

/// The same for a part of the work that has a time limit of its own. It also stops with `parent`.
pub(crate) fn with_timeout<T: Send>(
    parent: &CancelToken,
    timeout: Duration,
    work: impl FnOnce(&CancelToken) -> T + Send,
) -> T {
    let start = Instant::now();
    monitor(&parent.child(), work, &mut || (start.elapsed() >= timeout).then_some(Stop::Timeout))
}

/// The same, unless the `limits` have a timeout, which `parent` already keeps.
pub(crate) fn with_default_timeout<T: Send>(
    limits: &Limits,
    parent: &CancelToken,
    timeout: Duration,
    work: impl FnOnce(&CancelToken) -> T + Send,
) -> T {
    if limits.timeout.is_some() { work(parent) } else { with_timeout(parent, timeout, work) }
}

/// The same under a token that stops a moment after `cancel` does. A search often ends at its
/// limit, and what it found by then can usually be put into a report in far less time than that.
pub(crate) fn with_overtime<T: Send>(
    cancel: &CancelToken,
    work: impl FnOnce(&CancelToken) -> T + Send,
) -> T {
    let mut since = None;
    monitor(&CancelToken::default(), work, &mut || {
        cancel.stopped().filter(|_| since.get_or_insert_with(Instant::now).elapsed() >= OVERTIME)
    })
}

/// Runs `work` on a worker thread. Before it starts and until it ends, this thread asks `poll`
/// whether to stop `cancel`.
pub(crate) fn monitor<T: Send>(
    cancel: &CancelToken,
    work: impl FnOnce(&CancelToken) -> T + Send,
    poll: &mut dyn FnMut() -> Option<Stop>,
) -> T {
    let (mut work, mut result) = (Some(work), None);
    monitor_dyn(cancel, &mut || result = work.take().map(|work| work(cancel)), poll);
    result.expect("the work has run")
}

fn monitor_dyn(
    cancel: &CancelToken,
    work: &mut (dyn FnMut() + Send),
    poll: &mut dyn FnMut() -> Option<Stop>,
) {
    let mut poll = || poll().map(|stop| cancel.cancel(stop));
    poll();
    let (running, ended) = mpsc::channel::<()>();
    let spawned = thread::scope(|scope| {
        let worker = worker().spawn_scoped(scope, || {
            let _running = running;
            work();
        });
        while ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
            poll();
        }
        worker.map(join)
    });
    if spawned.is_err() {
        // There is no memory for a stack, so the work only gets to report that.
        cancel.cancel(Stop::Memory);
        work();
    }
}

/// Lets [`abandonable`] leave threads running, in a process that exits once it has reported.
pub(crate) fn allow_abandoning() {
    MAY_ABANDON.store(true, Ordering::Relaxed);
}

/// Makes a call that may take long and cannot be interrupted. The library waits for it. After
/// [`allow_abandoning`], it gets a thread of its own, which is left running if `cancel` stops.
pub(crate) fn abandonable<T: Send + 'static>(
    cancel: &CancelToken,
    call: Box<dyn FnOnce() -> T + Send>,
) -> Result<T, Stop> {
    if !MAY_ABANDON.load(Ordering::Relaxed) {
        return Ok(call());
    }
    let (running, ended) = mpsc::channel::<()>();
    let worker = worker().spawn(move || {
        let _running = running;
        call()
    });
    let worker = worker.map_err(|_| Stop::Memory)?;
    while ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
        cancel.stopped().map_or(Ok(()), Err)?;
    }
    Ok(worker.join().unwrap_or_else(|payload| panic::resume_unwind(payload)))
}

/// The limit that work which began at `start` has reached.
pub(crate) fn exceeded(limits: &Limits, start: Instant) -> Option<Stop> {
    let resident = || memory_stats::memory_stats().map_or(0, |usage| usage.physical_mem as u64);
    if limits.cancel.load(Ordering::Relaxed) {
        Some(Stop::Cancelled)
    } else if limits.timeout.is_some_and(|timeout| start.elapsed() >= timeout) {
        Some(Stop::Timeout)
    } else if limits.max_memory.is_some_and(|most| resident() > most) {
        Some(Stop::Memory)
    } else {
        None
    }
}

fn worker() -> thread::Builder {
    thread::Builder::new().stack_size(STACK_SIZE)
}

fn join<T>(worker: thread::ScopedJoinHandle<'_, T>) -> T {
    worker.join().unwrap_or_else(|payload| panic::resume_unwind(payload))
}
