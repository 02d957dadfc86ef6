//! The two runs as diagrams, below the verdict and the chain of causes.

use super::comparison::TITLES;
use super::fault::Fault;
use super::findings::Findings;
use super::text;
use crate::data::Time;
use crate::model::trace::StepId;
use crate::render::diagram::Panel;
use crate::render::page::{Figure, Page};

pub(super) fn page(findings: &Findings) -> Page<'_> {
    let runs = itertools::izip!(TITLES, &findings.traces, findings.runs());
    let panels = runs.map(|(title, trace, run)| {
        // A crashed node goes on taking steps, so only a flag shows the crash.
        let crashes = run.faults.iter().filter_map(|fault| {
            let Fault::Crash { time, node } = *fault else { return None };
            Some((StepId { node, time: Time::new(time) }, "crashes".to_owned()))
        });
        let panel = Panel::bare(format!("the run {title}"), trace);
        Panel { lockstep: Some((&run.program, &run.world)), ..panel }.flagged(crashes)
    });
    let title = format!("faults {}", text::header(findings).unwrapped());
    Page { title, ..Page::new("faults", &findings.lockstep.program) }
        .result(text::verdict(findings))
        .with(Figure { cause: text::causes(findings), ..Figure::new("Step t is time t", panels) })
}
