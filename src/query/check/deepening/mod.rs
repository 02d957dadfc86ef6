//! Chooses the horizon when none is given, and withholds a verdict that more steps could change.

mod rounds;
mod signs;

use std::sync::Arc;
use std::time::{Duration, Instant};

use self::signs::Sign;
use super::{Note, PropertyVerdict, Report, Subject, Verdict, inquire};
use crate::cancel::Stop;
use crate::engine::Profiler;
use crate::limits::HORIZON;
use crate::program::{Claim, Program, Requirement};
use crate::query::{Error, Options, USUAL_HORIZON};

/// Below this, few programs have a lasso.
const FIRST_HORIZON: usize = 3;

/// How long the horizons after the first may take if no timeout is given. More settles more slow
/// programs, and keeps the user of one that never settles waiting.
const PATIENCE: Duration = Duration::from_secs(30);

/// Memory that never comes to rest is followed at least this far before the answer is unknown.
const LEAST_DEPTH: usize = 80;

/// Starts at the usual horizon, and goes on while there is a sign that more steps would matter.
pub(super) fn while_steps_matter(
    program: &Program,
    options: &Options,
    profiler: &Arc<Profiler>,
) -> Result<Report, Error> {
    let start = Instant::now();
    let mut report = inquire(program, options.bounded(), profiler)?;
    let mut options = options.clone();
    // A counter may be compared with any constant, so it is followed well past the largest.
    let depth = (2 * program.default_max_int(0) as usize + 2 * USUAL_HORIZON).max(LEAST_DEPTH);
    let mut last = None;
    loop {
        if has_required_counterexample(&report) {
            return Ok(report);
        }
        if report.stopped.is_some() {
            return Ok(report.unfinished(None, None));
        }
        let sign = match signs::find(&report, last.as_ref(), &options.remaining(start), profiler) {
            Ok(None) => return Ok(report.finished()),
            Ok(Some(sign)) => sign,
            Err(Error::Stopped(stop)) => return Ok(report.unfinished(None, Some(stop))),
            Err(error) => return Err(error),
        };
        if report.horizon >= depth.max(sign.steps).min(HORIZON.max) {
            return Ok(report.unfinished(Some(sign), None));
        }
        options.limits.timeout.get_or_insert(start.elapsed() + PATIENCE);
        let horizon = sign.steps.max(2 * report.horizon).min(HORIZON.max);
        let deeper = inquire(program, Options { horizon, ..options.remaining(start) }, profiler)?;
        if deeper.stopped.is_some() && !has_required_counterexample(&deeper) {
            return Ok(report.unfinished(Some(sign), deeper.stopped));
        }
        (report, last) = (deeper, Some(sign));
    }
}

/// Tries ever larger horizons, up to that of `options`, until a counterexample or a limit.
pub(super) fn until_stopped(
    program: &Program,
    options: &Options,
    profiler: &Arc<Profiler>,
) -> Result<Report, Error> {
    let start = Instant::now();
    let deepest = options.horizon.min(HORIZON.max);
    let mut horizon = FIRST_HORIZON.min(deepest);
    let mut finished: Option<Report> = None;
    // Whether some horizon has shown no sign that more steps would matter, and else the last sign.
    let (mut is_enough, mut sign) = (false, None);
    loop {
        let report = inquire(program, Options { horizon, ..options.remaining(start) }, profiler)?;
        if has_required_counterexample(&report) {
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
            match signs::find(&report, sign.as_ref(), &options.remaining(start), profiler) {
                Ok(found) => (is_enough, sign) = (found.is_none(), found),
                Err(Error::Stopped(_)) => {}
                Err(error) => return Err(error),
            }
        }
        finished = Some(report);
        horizon = deepest.min(horizon + (horizon / 4).max(1));
    }
}

/// Whether a required verdict fails in a way that no larger horizon undoes.
fn has_required_counterexample(report: &Report) -> bool {
    let is_refuted = |judged: &PropertyVerdict| {
        judged.witness.is_some()
            && report.program.properties()[judged.property].claim == Claim::Never
    };
    report.required.iter().any(|requirement| match requirement {
        Requirement::Consistent => report.consistent == Verdict::No,
        Requirement::Tolerant => report.counterexample.is_some(),
        Requirement::Properties => report.properties.iter().any(is_refuted),
    })
}

impl Report {
    /// The required verdicts that a larger horizon could overturn.
    fn at_stake(&self) -> impl Iterator<Item = Subject> {
        self.bounded.iter().copied().filter(|one| self.required.contains(&one.requirement()))
    }

    /// Nothing shows that more steps would matter to a required verdict, so no note warns of that.
    fn finished(mut self) -> Self {
        self.bounded.retain(|one| !self.required.contains(&one.requirement()));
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
