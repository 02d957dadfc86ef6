//! Examines cases side by side, the smallest first, and tallies what they show.

mod case;
pub(super) mod confluence;
pub(super) mod heartbeat;
mod prefilter;
pub(super) mod tally;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use self::case::{Prefilters, examine};
use self::tally::Tally;
use super::notion::Notion;
use super::scope::{CaseId, Scope};
use crate::cancel::CancelToken;
use crate::data::Fact;
use crate::pool;
use crate::program::Program;
use crate::query::check::check_until;
use crate::query::{Error, Options, Progress, Report};
use crate::syntax::counted;

/// What the threads share.
struct Search<'a> {
    scope: &'a Scope,
    cancel: &'a CancelToken,
    /// The facts that some case has, with those of the policy. Sorted.
    open: Vec<Fact>,
    tally: Mutex<Tally>,
}

impl<'a> Search<'a> {
    fn new(scope: &'a Scope, cancel: &'a CancelToken) -> Self {
        Self {
            scope,
            cancel,
            open: scope.policies.extend(&scope.instances.searched),
            tally: Mutex::default(),
        }
    }
    fn tally(&self) -> MutexGuard<'_, Tally> {
        self.tally.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A limit ends the search, and the tally says so.
pub(super) fn search(
    scope: &Scope,
    cases: &[CaseId],
    cancel: &CancelToken,
) -> Result<Tally, Error> {
    // How many distributions come before each case, and last how many there are.
    let mut before = vec![0];
    for (at, id) in cases.iter().enumerate() {
        before.push(before[at] + scope.distributions_in(scope.cases[*id]));
    }
    let (search, taken) = (Search::new(scope, cancel), AtomicUsize::new(0));
    let work = || {
        let mut prefilters = Prefilters::default();
        while let at = taken.fetch_add(1, Ordering::Relaxed)
            && let Some(&id) = cases.get(at)
            && search.tally().is_open(Notion::Consistent, id)
        {
            scope.options.progress.report(&format!(
                "{}% of the distributions, case {} of {}: {} on {}",
                100 * before[at] / before[cases.len()],
                at + 1,
                cases.len(),
                counted(scope.facts_in(scope.cases[id]), "fact"),
                counted(scope.networks[scope.cases[id].network].nodes().len(), "node"),
            ));
            match examine(&search, id, &mut prefilters) {
                // A smaller case may yet be inconsistent, and then that is the answer.
                Err(Error::Arithmetic(_) | Error::Option(_)) => search.tally().note_broken(id),
                other => other.inspect_err(|_| taken.store(cases.len(), Ordering::Relaxed))?,
            }
        }
        Ok(())
    };
    let mut results = pool::run(scope.options.threads.min(cases.len()), &work);
    if scope.required.contains(&Notion::Confluent) && results.iter().all(Result::is_ok) {
        results = pool::map(scope.options.threads, cases.len(), &|at| {
            cancel.check()?;
            scope.options.progress.report(&format!(
                "confluence, case {} of {}",
                at + 1,
                cases.len()
            ));
            let is_open = !search.tally().failures.has(Notion::Confluent, cases[at]);
            if is_open { confluence::examine(&search, cases[at]) } else { Ok(()) }
        });
    }
    let mut tally = std::mem::take(&mut *search.tally());
    for result in results {
        match result {
            Err(Error::Stopped(stop)) => tally.stopped = Some(stop),
            other => other?,
        }
    }
    Ok(tally)
}

/// The error that a case was noted for.
pub(super) fn error_in(scope: &Scope, case: CaseId, cancel: &CancelToken) -> Error {
    let search = Search::new(scope, cancel);
    let error = examine(&search, case, &mut Prefilters::default()).err();
    error.unwrap_or(Error::Internal("an error in one case does not come again".into()))
}

/// Runs `check` on a program that has one distribution as its input.
pub(super) fn check(
    scope: &Scope,
    program: &Program,
    cancel: &CancelToken,
) -> Result<Report, Error> {
    let options = Options {
        threads: 1,
        max_outputs: 2,
        progress: Progress::default(),
        require: None,
        caveats: false,
        ..scope.options.clone()
    };
    check_until(program, &options, cancel).map_err(|error| match error {
        Error::Arithmetic(error) => {
            let input = program.input_blocks();
            Error::Arithmetic(error.followed_by(format!("This happens on the input\n{input}")))
        }
        other => other,
    })
}
