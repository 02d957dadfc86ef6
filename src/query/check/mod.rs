//! The main job: outputs, consistency, tolerance and properties.

mod caveats;
mod deepening;
mod findings;
mod inquiry;
mod questions;
mod trimming;

pub(crate) use self::findings::{Outputs, PropertyVerdict, Witnessed};
pub use self::findings::{Report, Verdict};
use self::inquiry::Request;
use self::questions::Questions;
pub(crate) use self::questions::Subject;
use super::{Error, Options};
use crate::cancel::CancelToken;
pub(crate) use crate::engine::Stats;
use crate::pool;
use crate::program::Program;
pub(crate) use crate::query::note::Note;

/// Finds the program's causal and SZ outputs, and judges its verdicts and properties.
///
/// If a limit is reached, the report has what was known by then, and the rest is unknown. Every
/// thread that the call starts has ended when it returns.
///
/// # Errors
///
/// If an option is out of range, what is required has nothing to judge, or arithmetic fails in a causal run:
///
/// ```
/// use dedalus_sm::{Error, Options, Program, check};
///
/// let program = Program::parse("T(1 / x) <- R(x). R(0).")?;
/// assert!(matches!(check(&program, &Options::default()), Err(Error::Arithmetic(_))));
/// # Ok::<(), dedalus_sm::Diagnostics>(())
/// ```
pub fn check(program: &Program, options: &Options) -> Result<Report, Error> {
    pool::supervise(&options.limits, |cancel| check_until(program, options, cancel))
}

/// As [`check`], under the caller's token in place of [`Options::limits`].
pub(crate) fn check_until(
    program: &Program,
    options: &Options,
    cancel: &CancelToken,
) -> Result<Report, Error> {
    options.bounded().bounds(program)?;
    let (questions, profiler) = (Questions::new(program, options)?, options.profiler());
    let request = Request { program, options, questions: &questions, profiler: &profiler };
    let mut report = if options.deepen {
        deepening::until_stopped(request, cancel)?
    } else if options.has_horizon() {
        request.answer(options.horizon, cancel)?
    } else {
        deepening::while_steps_matter(request, cancel)?
    };
    let options = &Options { horizon: report.horizon, ..options.clone() };
    let is_over = cancel.stopped().is_some();
    // Deepening always ends at a limit, and its report needs its notes as much as any.
    let searches = !(is_over && !options.deepen || report.notes.contains(&Note::FailedFast));
    let mut finish = |cancel: &CancelToken| {
        profiler.time("trimming", || report.trim(options.max_int(program), cancel));
        if options.caveats {
            let caveats =
                profiler.time("notes", || caveats::of(&report, options, searches, cancel));
            report.notes.extend(caveats);
        }
    };
    if is_over {
        pool::with_overtime(cancel, finish)
    } else {
        finish(cancel)
    }
    if options.caveats && !request.options.has_horizon() && !options.deepen {
        report.heed_notes();
    }
    report.stats.work = profiler.work();
    Ok(report)
}
