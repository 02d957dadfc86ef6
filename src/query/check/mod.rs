//! The main job: outputs, consistency, tolerance and properties.

mod assertion;
mod caveats;
mod deepening;
mod findings;
mod inquiry;
mod loose;
mod required;
mod trimming;
mod verdicts;

use std::sync::Arc;
use std::time::Instant;

pub(crate) use self::findings::{Note, Outputs, PropertyVerdict, Subject, Witnessed};
pub use self::findings::{Report, Verdict};
pub(crate) use crate::engine::Stats;

use self::inquiry::Inquiry;
use super::{Error, Options};
use crate::cancel::{CancelToken, supervise};
use crate::engine::Profiler;
use crate::program::Program;

/// Finds the program's causal and SZ outputs, and judges its verdicts and properties.
///
/// If a limit is reached, the report has what was known by then, and the rest is unknown.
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
    options.bounded().bounds(program)?;
    required::refuse_nothing(program, options)?;
    let start = Instant::now();
    let profiler = options.profiler();
    let mut report = if options.deepen {
        deepening::until_stopped(program, options, &profiler)?
    } else if options.has_horizon() {
        inquire(program, options.clone(), &profiler)?
    } else {
        deepening::while_steps_matter(program, options, &profiler)?
    };
    let max_int = Options { horizon: report.horizon, ..options.clone() }.bounds(program)?.max_int;
    profiler.time("trimming", || report.trim(max_int, &CancelToken::default()));
    if options.caveats {
        let caveats = profiler.time("notes", || caveats::of(&report, &options.remaining(start)));
        report.notes.extend(caveats);
        if !options.has_horizon() && !options.deepen {
            report.heed_notes();
        }
    }
    report.stats.work = profiler.work();
    Ok(report)
}

fn inquire(program: &Program, options: Options, profiler: &Arc<Profiler>) -> Result<Report, Error> {
    let inquiry = Arc::new(Inquiry::new(program, options, profiler.clone()));
    let shared = inquiry.clone();
    match supervise(&inquiry.options.limits, move |cancel| shared.run(cancel)) {
        Ok(Ok(())) => Ok(inquiry.report(None)),
        Ok(Err(Error::Stopped(stop))) | Err(stop) => Ok(inquiry.report(Some(stop))),
        Ok(Err(error)) => Err(error),
    }
}
