//! The rules to blame for a failure, and the smallest change to the text that mends it.
//!
//! Both try small changes on the schedules of known runs first, and search only where those do not
//! tell. Suspects stop at a fixed effort. A repair goes on until a whole check of the new text passes.

mod changes;
mod evidence;
mod obligations;
mod probe;
mod schedule;
mod search;
mod suspects;
mod version;

use std::time::{Duration, Instant};

use self::search::Searcher;
pub(crate) use self::suspects::{Standing, Suspect, Suspects};
use self::version::Version;
use super::check::{Questions, Subject, check_until};
use super::{Error, Options, Report, Verdict};
use crate::cancel::{CancelToken, Stop};
use crate::pool;
use crate::program::Program;
use crate::syntax::{Dialect, Span};

/// The time limit of a search that is given none.
const USUAL_TIMEOUT: Duration = Duration::from_secs(60);

/// A check of a changed program first gets so many times the time of the original's, and at least
/// `LEAST_FIRST_TIMEOUT`. If that does not settle it, it waits until all others have been tried.
const SLOWDOWN: u32 = 4;
const LEAST_FIRST_TIMEOUT: Duration = Duration::from_secs(4);

pub(crate) struct Repairs {
    /// That of the program as it is.
    pub(crate) report: Report,
    pub(crate) ending: Ending,
    /// The best first. All are of one size.
    pub(crate) found: Vec<Repair>,
    pub(crate) counts: Counts,
    pub(crate) stopped: Option<Stop>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    NothingFails,
    Mended,
    /// No change that the search makes is a repair.
    Exhausted,
    /// The program, or some change to it, could be neither passed nor failed.
    Unsettled,
}

pub(crate) struct Repair {
    pub(crate) steps: Vec<Step>,
    /// The check of the new text, in which every verdict that was asked holds.
    pub(crate) report: Report,
}

/// One change.
#[derive(Clone, Debug)]
pub(crate) struct Step {
    /// The rule or the directive of the original that it is about.
    pub(crate) site: Span,
    /// What to do, as an order.
    pub(crate) instruction: String,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Counts {
    /// The changed programs that were tried.
    pub(crate) programs: usize,
    /// Those of them that needed a search.
    pub(crate) searches: usize,
}

impl Repairs {
    /// The verdicts that a repair mends.
    pub(crate) fn failed(&self) -> Vec<Subject> {
        search::failed(&self.report)
    }
}

/// Looks for up to `most` repairs of the least size.
pub(crate) fn repair(
    program: &Program,
    options: &Options,
    most: usize,
    cancel: &CancelToken,
) -> Result<Repairs, Error> {
    if program.dialect() != Dialect::Native {
        return Err(Error::Option("`repair` edits only programs in the native dialect".into()));
    }
    if Questions::new(program, options)?.is_asked(Subject::Confluent) {
        let cause = "`repair` does not mend `confluent`; require `consistent` with `--per-node` in its place";
        return Err(Error::Option(cause.into()));
    }
    let work = |cancel: &CancelToken| {
        // What passed must still pass, so every question is settled first.
        let options = &Options { fail_fast: false, caveats: false, ..options.clone() };
        let start = Instant::now();
        let report = check_until(program, options, cancel)?;
        let first_timeout = LEAST_FIRST_TIMEOUT.max(SLOWDOWN * start.elapsed());
        let (ending, found, counts) = match report.outcome() {
            Verdict::Yes => (Ending::NothingFails, Vec::new(), Counts::default()),
            Verdict::No => {
                let unread = || Error::Internal("the program's text cannot be read again".into());
                let original = (&report, Version::of(program).ok_or_else(unread)?);
                let mut searcher = Searcher::new(original, options, (most, first_timeout), cancel);
                searcher.run()?;
                let ending = match searcher.found.is_empty() {
                    false => Ending::Mended,
                    true if searcher.open.is_empty() && cancel.stopped().is_none() => {
                        Ending::Exhausted
                    }
                    true => Ending::Unsettled,
                };
                (ending, searcher.found, searcher.counts)
            }
            _ => (Ending::Unsettled, Vec::new(), Counts::default()),
        };
        let stopped = cancel.stopped().or(report.stopped).filter(|_| ending == Ending::Unsettled);
        Ok(Repairs { report, ending, found, counts, stopped })
    };
    pool::with_default_timeout(&options.limits, cancel, USUAL_TIMEOUT, work)
}
