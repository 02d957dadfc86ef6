//! The main job: outputs, consistency, tolerance and properties.

mod caveats;
mod certificate;
pub(crate) mod confluence;
mod deepening;
mod every_run;
mod findings;
mod inquiry;
mod questions;
mod trimming;

pub(crate) use self::findings::{Argument, Confluence, Outputs, PropertyVerdict, Witnessed};
pub use self::findings::{Report, Verdict};
use self::inquiry::Request;
pub(super) use self::questions::Questions;
pub(crate) use self::questions::Subject;
use super::{Error, Options, USUAL_HORIZON};
use crate::cancel::CancelToken;
pub(crate) use crate::engine::Stats;
use crate::limits::HORIZON;
use crate::pool;
use crate::program::Program;
pub(crate) use crate::query::note::Note;

/// Finds the program's causal and SZ outputs, and judges its verdicts and properties.
///
/// With no [`Options::horizon`] it is about every run, and stops after 30 seconds unless it is given a
/// timeout. If a limit is reached, the report has what was known by then, and the rest is unknown. Every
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

/// Judges just the required verdicts, for every run of any length. Each yes is proved, and what can
/// be neither proved nor refuted is unknown. It runs until it knows, or until a limit is reached.
///
/// ```
/// use dedalus_sm::{Options, Program, Verdict, prove};
///
/// let program = Program::parse(
///     r#"token() | y <- Start(), First(), Next(y).
///        token() | y <- token(), Next(y).
///        #node a { First(). Next(b). }
///        #node b { Next(a). }
///        #require properties.
///        #never "two holders": token()@x, token()@y, x != y."#,
/// )?;
/// assert_eq!(prove(&program, &Options::default())?.outcome(), Verdict::Yes);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// As for [`check`], and if the options have a horizon.
pub fn prove(program: &Program, options: &Options) -> Result<Report, Error> {
    if options.has_horizon() {
        return Err(Error::Option("a proof is about every run, and takes no horizon".into()));
    }
    check(program, &Options { is_proof: true, ..options.clone() })
}

/// As [`check`], under the caller's token in place of [`Options::limits`].
pub(crate) fn check_until(
    program: &Program,
    options: &Options,
    cancel: &CancelToken,
) -> Result<Report, Error> {
    options.bounds(program)?;
    let horizon =
        if options.deepen && options.horizon >= HORIZON.max { usize::MAX } else { options.horizon };
    let options = &Options { horizon, ..options.clone() };
    let (questions, profiler) = (Questions::new(program, options)?, options.profiler());
    let request = Request { program, options, questions: &questions, profiler: &profiler };
    let confluence = questions
        .is_asked(Subject::Confluent)
        .then(|| profiler.time("confluence", || confluence::judge(program, options, cancel)));
    let (confluence, stopped) = match confluence.transpose() {
        Err(Error::Stopped(stop)) => (Some(Confluence::Open), Some(stop)),
        other => (other?, None),
    };
    let mut report = match (options.has_horizon(), options.deepen) {
        (false, _) => every_run::answer(request, cancel)?,
        (true, true) => deepening::until_stopped(request, cancel)?,
        (true, false) => request.answer(horizon, cancel)?,
    };
    (report.confluence, report.stopped) = (confluence, report.stopped.or(stopped));
    let is_over = cancel.stopped().is_some();
    let searches =
        !(report.stopped.is_some() || options.is_proof || report.notes.contains(&Note::FailedFast));
    let mut finish = |cancel: &CancelToken| {
        profiler.time("trimming", || report.trim(options.caveats, cancel));
        if !report.has_horizon && report.bounded.is_empty() {
            report.horizon =
                report.longest_witness().max(if options.is_proof { 1 } else { USUAL_HORIZON });
        }
        if options.caveats {
            let horizon = if report.has_horizon {
                report.horizon
            } else {
                report.horizon.clamp(USUAL_HORIZON, HORIZON.max)
            };
            let options = &Options { horizon, max_int: Some(report.max_int), ..options.clone() };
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
    report.stats.work = profiler.work();
    Ok(report)
}
