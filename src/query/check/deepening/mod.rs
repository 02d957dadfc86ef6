//! Chooses the horizon when none is given, and withholds a verdict that more steps could change.

mod rounds;
mod signs;

use std::ops::ControlFlow;
use std::time::Duration;

use super::inquiry::Request;
use super::{Note, Report, Subject, Verdict};
use crate::cancel::{CancelToken, Stop};
use crate::data::Relation;
use crate::limits::HORIZON;
use crate::pool;
use crate::query::{Error, USUAL_HORIZON};

/// The steps that a run needs after an event: to answer it, and to close a loop.
const AFTERMATH: usize = 3;

/// Something that shows that more steps would matter.
#[derive(Debug, Default)]
struct Sign {
    /// Those that need the steps, if that is known.
    relations: Vec<Relation>,
    /// A horizon that is known to be worth trying, or else 0.
    steps: usize,
}

/// Below this, few programs have a lasso.
const FIRST_HORIZON: usize = 3;

/// How long the horizons after the first may take if no timeout is given. More settles more slow
/// programs, and keeps the user of one that never settles waiting.
const PATIENCE: Duration = Duration::from_secs(30);

/// Memory that never comes to rest is followed at least this far before the answer is unknown.
const LEAST_DEPTH: usize = 80;

/// Starts at the usual horizon, and goes on while there is a sign that more steps would matter.
pub(super) fn while_steps_matter(
    request: Request<'_>,
    cancel: &CancelToken,
) -> Result<Report, Error> {
    let first = request.answer(USUAL_HORIZON, cancel)?;
    let (mut report, mut sign) = match look_ahead(request, first, None, cancel)? {
        ControlFlow::Break(report) => return Ok(report),
        ControlFlow::Continue(next) => next,
    };
    let deepen = |cancel: &CancelToken| loop {
        let deeper = request.answer(sign.steps.max(2 * report.horizon).min(HORIZON.max), cancel)?;
        if deeper.stopped.is_some() && !deeper.has_required_counterexample() {
            return Ok(report.unfinished(Some(sign), deeper.stopped));
        }
        (report, sign) = match look_ahead(request, deeper, Some(&sign), cancel)? {
            ControlFlow::Break(report) => return Ok(report),
            ControlFlow::Continue(next) => next,
        };
    };
    match request.options.limits.timeout {
        Some(_) => deepen(cancel),
        None => pool::with_timeout(cancel, PATIENCE, deepen),
    }
}

/// Ends with the report, or goes on with a sign that it needs a larger horizon. `last` is the sign
/// that led to this one.
fn look_ahead(
    request: Request<'_>,
    report: Report,
    last: Option<&Sign>,
    cancel: &CancelToken,
) -> Result<ControlFlow<Report, (Report, Sign)>, Error> {
    if report.has_required_counterexample() {
        return Ok(ControlFlow::Break(report));
    }
    if report.stopped.is_some() {
        return Ok(ControlFlow::Break(report.unfinished(None, None)));
    }
    // A counter may be compared with any constant, so it is followed well past the largest.
    let largest = request.program.default_max_int(0) as usize;
    let depth = (2 * largest + 2 * USUAL_HORIZON).max(LEAST_DEPTH);
    Ok(ControlFlow::Break(match signs::find(request, &report, last, cancel) {
        Ok(None) => report.finished(),
        Ok(Some(sign)) if report.horizon < depth.max(sign.steps).min(HORIZON.max) => {
            return Ok(ControlFlow::Continue((report, sign)));
        }
        Ok(sign) => report.unfinished(sign, None),
        Err(Error::Stopped(stop)) => report.unfinished(None, Some(stop)),
        Err(error) => return Err(error),
    }))
}

/// Tries ever larger horizons, up to that of `options`, until a counterexample or a limit.
pub(super) fn until_stopped(request: Request<'_>, cancel: &CancelToken) -> Result<Report, Error> {
    let deepest = request.options.horizon.min(HORIZON.max);
    let mut horizon = FIRST_HORIZON.min(deepest);
    let mut finished: Option<Report> = None;
    // Whether some horizon has shown no sign that more steps would matter, and else the last sign.
    let (mut is_enough, mut sign) = (false, None);
    loop {
        let report = request.answer(horizon, cancel)?;
        if report.has_required_counterexample() {
            return Ok(report);
        }
        if let Some(stop) = report.stopped {
            let Some(mut finished) = finished else { return Ok(report.unfinished(None, None)) };
            finished.notes.push(Note::Deepest(stop));
            finished.stopped = Some(stop);
            return Ok(if is_enough { finished } else { finished.unfinished(sign, None) });
        }
        if horizon == deepest {
            return Ok(report);
        }
        if !is_enough && horizon >= USUAL_HORIZON {
            match signs::find(request, &report, sign.as_ref(), cancel) {
                Ok(found) => (is_enough, sign) = (found.is_none(), found),
                Err(Error::Stopped(_)) => {}
                Err(error) => return Err(error),
            }
        }
        finished = Some(report);
        horizon = deepest.min(horizon + (horizon / 4).max(1));
    }
}

impl Report {
    fn has_required_counterexample(&self) -> bool {
        self.required().any(|subject| self.is_refuted(subject))
    }

    /// The required verdicts that a larger horizon could overturn.
    fn at_stake(&self) -> impl Iterator<Item = Subject> {
        self.bounded.iter().copied().filter(|one| self.questions.is_required(*one))
    }

    /// Nothing shows that more steps would matter to a required verdict, so no note warns of that.
    fn finished(mut self) -> Self {
        self.bounded.retain(|one| !self.questions.is_required(*one));
        self
    }

    /// Makes unknown each verdict that rests on the horizon, if a required one does.
    fn unfinished(mut self, sign: Option<Sign>, stop: Option<Stop>) -> Self {
        self.stopped = self.stopped.or(stop);
        if self.at_stake().next().is_none() {
            return self;
        }
        self.withhold();
        self.notes.push(Note::Unfinished(sign.map(|sign| sign.relations).unwrap_or_default()));
        self
    }

    /// After a pass, leaves no doubt standing beside a yes. Only the required verdicts were
    /// deepened, so a restless node makes the others unknown.
    pub(super) fn heed_notes(&mut self) {
        if self.outcome() != Verdict::Yes {
            return;
        }
        if self.notes.iter().any(|note| matches!(note, Note::Restless { .. })) {
            self.withhold();
        }
        for note in &mut self.notes {
            if let Note::Dormant(rules) = note {
                *note = Note::Unused(std::mem::take(rules));
            }
        }
    }

    fn withhold(&mut self) {
        for subject in std::mem::take(&mut self.bounded) {
            match subject {
                Subject::Consistent => self.consistent = Verdict::Unknown,
                Subject::Tolerant => self.tolerant = Verdict::Unknown,
                Subject::Property(id) => self.properties[id.index()].holds = Verdict::Unknown,
            }
        }
        if self.consistent == Verdict::Unknown {
            (self.tolerant, self.counterexample) = (Verdict::Unknown, None);
        }
    }
}
