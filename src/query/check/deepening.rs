//! Tries ever larger horizons, up to the one that is given.

use super::inquiry::Request;
use super::{Note, Report};
use crate::cancel::CancelToken;
use crate::query::Error;

/// Below this, few programs have a lasso.
const FIRST_HORIZON: usize = 3;

/// Ends at a counterexample, at the horizon of the options, or at a limit.
pub(super) fn until_stopped(request: Request<'_>, cancel: &CancelToken) -> Result<Report, Error> {
    let deepest = request.options.horizon;
    let (mut horizon, mut finished) = (FIRST_HORIZON.min(deepest), None::<Report>);
    loop {
        let mut report = request.answer(horizon, cancel)?;
        if report.has_required_counterexample() || horizon == deepest && report.stopped.is_none() {
            return Ok(report);
        }
        if let Some(stop) = report.stopped {
            if let Some(finished) = finished {
                report = Report { stopped: Some(stop), ..finished };
                report.notes.push(Note::Deepest(stop));
            }
            report.withhold();
            return Ok(report);
        }
        finished = Some(report);
        horizon = deepest.min(horizon + (horizon / 4).max(1));
    }
}
