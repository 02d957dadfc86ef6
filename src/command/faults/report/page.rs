//! The two runs as diagrams, below the verdict and the chain of causes.

use super::runs::TITLES;
use super::{trail, verdict};
use crate::command::faults::{Fault, Findings, Outcome, Run};
use crate::data::Time;
use crate::model::trace::{StepId, Trace};
use crate::render::diagram::Panel;
use crate::render::page::{Figure, Page};

/// The run with no fault and then the failed one, as far as there are any.
fn runs(findings: &Findings) -> impl Iterator<Item = &Run> {
    let failed = match &findings.outcome {
        Outcome::Broken(found) => Some(&found.first),
        _ => None,
    };
    findings.baseline.iter().chain(failed)
}

pub(crate) fn traces(findings: &Findings) -> Vec<Trace> {
    runs(findings).map(|run| run.network(&findings.lockstep)).collect()
}

/// A crashed node goes on, so its lane does not end.
fn crashes(run: &Run) -> impl Iterator<Item = (StepId, String)> {
    run.faults.iter().filter_map(|fault| {
        let Fault::Crash { time, node } = *fault else { return None };
        Some((StepId { node, time: Time::new(time) }, "crashes".to_owned()))
    })
}

/// `traces` are the [`traces`] of `findings`.
pub(crate) fn page<'a>(findings: &'a Findings, traces: &'a [Trace]) -> Page<'a> {
    let Findings { lockstep, outcome, baseline, .. } = findings;
    let cause = match (outcome, baseline) {
        (Outcome::Broken(found), Some(baseline)) => trail::section(lockstep, baseline, found),
        _ => String::new(),
    };
    let panels = itertools::izip!(TITLES, traces, runs(findings)).map(|(title, trace, run)| {
        let panel = Panel::bare(format!("the run {title}"), trace);
        Panel { lockstep: Some((&run.program, &run.world)), ..panel }.flagged(crashes(run))
    });
    let title = format!("faults {}", crate::command::faults::report::header(findings));
    Page { title, ..Page::new("faults", &lockstep.program) }
        .result(verdict::section(findings))
        .with(Figure { cause, ..Figure::new("Step t is time t", panels) })
}
