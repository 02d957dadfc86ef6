//! Asks about every run, with no horizon.
//!
//! Counters then need a bound of their own. It starts at the usual `max-int`, and is raised while a
//! short run passes it. If a long one does, the values are taken to grow without end.

use std::ops::RangeInclusive;
use std::time::Duration;

use super::inquiry::{Request, Stage};
use super::{Note, Report, Verdict};
use crate::cancel::CancelToken;
use crate::pool;
use crate::query::{Error, Options, USUAL_HORIZON};

/// How long `check` goes on if no timeout is given. More proves more, and keeps the user waiting
/// where there is no proof. `prove` has no such limit.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

/// The bound is raised by this factor, unless the step that passes it is this late, or the bound
/// is this large and has been raised before. Values that need only a few steps more each time soon
/// overflow, and are followed until they do.
const RAISE: u32 = 8;
const LATE: usize = 300;
const LARGE: u32 = 20_000;
const FEW_STEPS: RangeInclusive<usize> = 1..=6;

/// What each engine may spend on a witness once values are known to grow. More finds deeper ones,
/// and delays the answer unknown.
const EFFORT_ON_WITNESSES: usize = 400_000;

pub(super) fn answer(request: Request<'_>, cancel: &CancelToken) -> Result<Report, Error> {
    within_default_timeout(request.options, cancel, |it| raise_bound(request, it))
}

/// Runs `work`, with the default time limit if these options call for it.
pub(super) fn within_default_timeout<T: Send>(
    options: &Options,
    cancel: &CancelToken,
    work: impl FnOnce(&CancelToken) -> T + Send,
) -> T {
    match options.is_proof {
        true => work(cancel),
        false => pool::with_default_timeout(&options.limits, cancel, DEFAULT_TIMEOUT, work),
    }
}

fn raise_bound(request: Request<'_>, cancel: &CancelToken) -> Result<Report, Error> {
    let first = request.options.bounded().max_int(request.program);
    let (mut max_int, mut last_step) = (first, 0);
    loop {
        let options = &Options { max_int: Some(max_int), ..request.options.clone() };
        let report = Request { options, ..request }.answer(usize::MAX, cancel)?;
        let Some((note, step)) = report.growth.clone().filter(|_| report.stopped.is_none()) else {
            return Ok(report);
        };
        let may_raise = request.options.max_int.is_none() && max_int < i32::MAX.unsigned_abs();
        let multiplies = FEW_STEPS.contains(&step.saturating_sub(last_step));
        last_step = step;
        if !may_raise || step >= LATE || max_int >= LARGE && max_int > first && !multiplies {
            let stage =
                Stage { horizon: usize::MAX, effort: EFFORT_ON_WITNESSES, growth: Some(note) };
            return report_growth(
                request,
                Request { options, ..request }.answer_at(stage, cancel)?,
                cancel,
            );
        }
        max_int = max_int.saturating_mul(RAISE).min(i32::MAX.unsigned_abs());
    }
}

/// Says how far the verdicts of `report` hold, of which none can be proved.
fn report_growth(
    request: Request<'_>,
    mut report: Report,
    cancel: &CancelToken,
) -> Result<Report, Error> {
    if report.outcome() != Verdict::Unknown || report.stopped.is_some() {
        return Ok(report);
    }
    let mut bounded = request.answer(USUAL_HORIZON, cancel)?;
    let is_cleared = bounded.required().all(|subject| bounded.verdict(subject) != Verdict::Unknown);
    let unfinished = Note::Unfinished { cleared: is_cleared.then_some(USUAL_HORIZON) };
    bounded.withhold();
    if bounded.has_required_counterexample() {
        (bounded.causal.complete, bounded.sz.complete) = (false, false);
        return Ok(Report { has_horizon: false, notes: report.notes, ..bounded });
    }
    report.notes.push(unfinished);
    Ok(Report { stopped: bounded.stopped, ..report })
}
