//! Limits, and the token that tells work to stop. [`pool`](crate::pool) enforces the limits.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};
use std::time::Duration;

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

/// Tells running work that it should stop. Clones are the same token, and a new one is not stopped.
#[derive(Clone, Debug, Default)]
pub(crate) struct CancelToken(Arc<State>);

#[derive(Debug, Default)]
struct State {
    stop: OnceLock<Stop>,
    hooks: Mutex<Vec<Weak<dyn OnStop>>>,
    /// How many more checks pass, if that is limited.
    checks_left: Option<AtomicUsize>,
    /// Held so that a stop reaches this token even if nothing else holds its parent.
    parent: Option<CancelToken>,
}

/// Work that cannot call [`CancelToken::check`], and has to be told.
pub(crate) trait OnStop: Send + Sync {
    /// Called on the thread that stops the token, perhaps more than once. It must not block.
    fn on_stop(&self, stop: Stop);
}

impl OnStop for State {
    fn on_stop(&self, stop: Stop) {
        let stop = *self.stop.get_or_init(|| stop);
        let hooks = std::mem::take(&mut *self.hooks.lock().unwrap_or_else(PoisonError::into_inner));
        hooks.iter().filter_map(Weak::upgrade).for_each(|hook| hook.on_stop(stop));
    }
}

impl CancelToken {
    /// Cheap enough for an inner loop.
    pub(crate) fn check(&self) -> Result<(), Stop> {
        if self.0.checks_left.as_ref().is_some_and(|left| left.fetch_sub(1, Ordering::Relaxed) == 0)
        {
            self.cancel(Stop::Timeout);
        }
        self.stopped().map_or(Ok(()), Err)
    }

    /// Why the token has stopped, if it has. Unlike a check, this spends no budget.
    pub(crate) fn stopped(&self) -> Option<Stop> {
        self.0.stop.get().copied()
    }

    /// Stops this token and its children. The first reason stays.
    pub(crate) fn cancel(&self, stop: Stop) {
        self.0.on_stop(stop);
    }

    /// A token that stops when this one does, and can be stopped alone.
    pub(crate) fn child(&self) -> Self {
        self.child_with(None)
    }

    /// A child that also stops, as by a timeout, at its check after this many. That bounds the
    /// effort of work on one thread, alike on every machine. The checks of its own children are
    /// not counted, and clingo makes none while it searches.
    pub(crate) fn with_budget(&self, checks: usize) -> Self {
        self.child_with(Some(AtomicUsize::new(checks)))
    }

    /// Whether this child has stopped while its parent goes on: its budget ran out, or it was
    /// cancelled by itself.
    pub(crate) fn stopped_alone(&self) -> bool {
        self.stopped().is_some() && self.0.parent.as_ref().is_some_and(|it| it.stopped().is_none())
    }

    /// Tells `hook`, if it still lives, when the token stops; at once, if it has.
    pub(crate) fn register(&self, hook: Weak<dyn OnStop>) {
        let mut hooks = self.0.hooks.lock().unwrap_or_else(PoisonError::into_inner);
        hooks.retain(|hook| hook.strong_count() > 0);
        hooks.push(hook);
        drop(hooks);
        if let Some(stop) = self.stopped() {
            self.cancel(stop);
        }
    }

    fn child_with(&self, checks_left: Option<AtomicUsize>) -> Self {
        let child = Arc::new(State { checks_left, parent: Some(self.clone()), ..State::default() });
        self.register(Arc::<State>::downgrade(&child));
        Self(child)
    }
}

#[test]
fn a_stop_reaches_every_descendant_and_no_parent() {
    let root = CancelToken::default();
    let (grandchild, limited) = (root.child().child(), root.with_budget(1));
    assert_eq!([limited.check(), limited.check()], [Ok(()), Err(Stop::Timeout)]);
    assert!(limited.stopped_alone());
    assert_eq!(grandchild.check(), Ok(()));
    root.cancel(Stop::Memory);
    assert_eq!([grandchild.check(), root.child().check()], [Err(Stop::Memory); 2]);
    assert!(!grandchild.stopped_alone());
}
