//! Lets several questions share the threads, so that none starves another.
//!
//! The work on a question is a future, only so that it can be suspended between two slices and keep
//! its state. It never waits for anything.

use std::future::{Future, poll_fn};
use std::pin::{Pin, pin};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::task::{Context, Poll, Waker};

use crate::pool;

/// The effort of one turn. With more, easy questions end in their first turn and fewer solvers are
/// in memory at once. With less, an easy question waits less behind hard ones.
const QUANTUM: usize = 200_000;

/// An urgent question gets this many turns for each turn of another.
const URGENCY: usize = 8;

/// The effort that one question has had.
#[derive(Debug, Default)]
pub(crate) struct Task(AtomicUsize);

pub(crate) type Work<'a> = Pin<Box<dyn Future<Output = ()> + Send + 'a>>;

impl Task {
    /// Counts `effort`, and gives way to other questions if that ends the turn.
    pub(super) async fn spend(&self, effort: usize) {
        let turns = self.turns();
        self.0.store(self.0.load(Ordering::Relaxed).saturating_add(effort), Ordering::Relaxed);
        if self.turns() > turns {
            self.pause().await;
        }
    }

    /// Gives way at once, so that news can be acted on.
    pub(super) async fn pause(&self) {
        let mut answer = Poll::Pending;
        poll_fn(|_| std::mem::replace(&mut answer, Poll::Ready(()))).await;
    }

    fn turns(&self) -> usize {
        self.0.load(Ordering::Relaxed) / QUANTUM
    }
}

/// Does the work on a question that has the thread to itself.
pub(crate) fn alone<T>(work: impl AsyncFnOnce(&Task) -> T) -> T {
    let task = Task::default();
    let mut work = pin!(work(&task));
    loop {
        if let Poll::Ready(result) = work.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            return result;
        }
    }
}

/// Does all of `works`, each of which spends on the task with its index. The turn goes to the one
/// that is furthest behind its share, and among equals to the first. The first turn of all is taken
/// before any other starts. `after_turn` is called after each.
pub(crate) fn take_turns(
    threads: usize,
    tasks: &[Task],
    works: Vec<Work<'_>>,
    is_urgent: &(dyn Fn(usize) -> bool + Sync),
    after_turn: &(dyn Fn() + Sync),
) {
    let waiting = Mutex::new(works.into_iter().enumerate().collect::<Vec<_>>());
    let lock = || waiting.lock().unwrap_or_else(PoisonError::into_inner);
    let rank = |at: usize| ((tasks[at].turns() + 1) * if is_urgent(at) { 1 } else { URGENCY }, at);
    let take_turn = || {
        let (at, mut work) = {
            let mut waiting = lock();
            let next = (0..waiting.len()).min_by_key(|place| rank(waiting[*place].0))?;
            waiting.swap_remove(next)
        };
        if work.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending() {
            lock().push((at, work));
        }
        after_turn();
        Some(())
    };
    take_turn();
    let threads = threads.min(lock().len());
    pool::run(threads, &|| while take_turn().is_some() {});
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The order of the turns on one thread, if each task needs so many and the last is urgent.
    fn turns(needs: [usize; 3]) -> String {
        let (tasks, order) = (<[Task; 3]>::default(), Mutex::new(String::new()));
        let works = tasks.iter().zip(needs).zip('a'..).map(|((task, need), name)| {
            let order = &order;
            Box::pin(async move {
                for _ in 0..need {
                    order.lock().unwrap().push(name);
                    task.spend(QUANTUM).await;
                }
            }) as Work<'_>
        });
        take_turns(1, &tasks, works.collect(), &|at| at == 2, &|| {});
        order.into_inner().unwrap()
    }

    #[test]
    fn an_urgent_task_goes_first_and_starves_no_other() {
        assert_eq!(turns([3, 1, 2]), "ccabaa");
        assert_eq!(turns([1, 1, 10]), "cccccccabccc");
    }
}
