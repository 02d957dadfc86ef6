//! Hands the cases of a shard to threads, the smallest first.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{panic, thread};

use itertools::Itertools;

use super::checker::Checker;
use super::examine::Examiner;
use super::scope::CaseId;
use super::tally::Tally;
use super::{Notion, Scope, Shard};
use crate::cancel::{CancelToken, Stop, supervise};
use crate::query::Error;
use crate::syntax::counted;

const STACK_SIZE: usize = 256 << 20;

/// What the threads share.
pub(super) struct Search {
    pub(super) scope: Arc<Scope>,
    pub(super) checker: Checker,
    cases: Vec<CaseId>,
    /// How many distributions come before each case, and last how many there are.
    milestones: Vec<u64>,
    taken: AtomicUsize,
    tally: Mutex<Tally>,
}

/// A limit ends the search, and the tally says so.
pub(super) fn search(scope: &Arc<Scope>, shard: Shard, checker: &Checker) -> Result<Tally, Error> {
    let search = Search::new(scope, checker, shard.cases(scope).collect());
    let result = supervise(&checker.limits(), {
        let search = search.clone();
        move |cancel| search.side_by_side(&cancel)
    });
    let tally = search.tally().clone();
    match result.unwrap_or_else(|stop| Err(stop.into())) {
        Ok(()) => Ok(tally),
        Err(Error::Stopped(stop)) => Ok(Tally { stopped: Some(stop), ..tally }),
        Err(error) => Err(error),
    }
}

/// The error that a case was noted for.
pub(super) fn error_in(scope: &Arc<Scope>, case: CaseId, checker: &Checker) -> Error {
    let search = Search::new(scope, checker, Vec::new());
    let examine = move |cancel| Examiner::new(&search, &cancel).examine(case);
    match supervise(&checker.limits(), examine) {
        Ok(Err(error)) => error,
        Ok(Ok(())) => Error::Internal("an error in one case does not come again".into()),
        Err(stop) => stop.into(),
    }
}

impl Search {
    fn new(scope: &Arc<Scope>, checker: &Checker, cases: Vec<CaseId>) -> Arc<Self> {
        let (taken, tally) = Default::default();
        let mut milestones = vec![0];
        for (at, id) in cases.iter().enumerate() {
            milestones.push(milestones[at] + scope.distributions_in(scope.cases[*id]));
        }
        let (scope, checker) = (scope.clone(), checker.clone());
        Arc::new(Self { scope, checker, cases, milestones, taken, tally })
    }

    pub(super) fn tally(&self) -> MutexGuard<'_, Tally> {
        self.tally.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn side_by_side(&self, cancel: &CancelToken) -> Result<(), Error> {
        let work = || {
            self.work(cancel).inspect_err(|_| self.taken.store(self.cases.len(), Ordering::Relaxed))
        };
        thread::scope(|threads| {
            let spawn =
                |_| thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(threads, work);
            let others = (1..self.scope.options.threads.min(self.cases.len())).map(spawn);
            let others: Vec<_> = others.try_collect().map_err(|_| Stop::Memory)?;
            work()?;
            others
                .into_iter()
                .try_for_each(|other| other.join().unwrap_or_else(|why| panic::resume_unwind(why)))
        })
    }

    fn work(&self, cancel: &CancelToken) -> Result<(), Error> {
        let mut examiner = Examiner::new(self, cancel);
        while let Some(case) = self.take() {
            cancel.check()?;
            match examiner.examine(case) {
                // A smaller case may yet be inconsistent, and then that is the answer.
                Err(Error::Arithmetic(_) | Error::Option(_)) => self.tally().note_broken(case),
                other => other?,
            }
        }
        Ok(())
    }

    fn take(&self) -> Option<CaseId> {
        let taken = self.taken.fetch_add(1, Ordering::Relaxed);
        let id = *self.cases.get(taken)?;
        let case = self.scope.cases[id];
        self.scope.options.progress.report(&format!(
            "{}% of the distributions, case {} of {}: {} on {}",
            100 * self.milestones[taken] / self.milestones[self.cases.len()],
            taken + 1,
            self.cases.len(),
            counted(self.scope.facts_in(case), "fact"),
            counted(self.scope.networks[case.network].nodes().len(), "node"),
        ));
        self.tally().is_open(Notion::Consistent, id).then_some(id)
    }
}
