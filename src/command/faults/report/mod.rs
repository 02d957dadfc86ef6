//! What `faults` found, as text, as JSON and as a page.

mod page;
mod runs;
mod trail;
mod verdict;
pub(crate) mod wire;

use itertools::Itertools;

pub(crate) use self::page::{page, traces};
pub(crate) use self::wire::json;
use super::{Bounds, Counterexamples, Fault, Findings, Outcome};
use crate::program::Lockstep;
use crate::render::{layout, style};
use crate::syntax::{counted, listed};

pub(crate) fn text(findings: &Findings) -> String {
    let mut sections = vec![header(findings), verdict::section(findings)];
    if let (Outcome::Broken(found), Some(baseline)) = (&findings.outcome, &findings.baseline) {
        sections.push(runs::side_by_side(&findings.lockstep, baseline, &found.first));
        sections.push(trail::section(&findings.lockstep, baseline, found));
        sections.extend(findings.request.all.then(|| minimal_sets(findings, found)));
    }
    let notes = verdict::notes(findings).into_iter().map(|text| [style::doubtful("note:"), text]);
    sections.push(layout::table(&notes.collect_vec()));
    layout::sections(sections)
}

fn header(Findings { lockstep, bounds, .. }: &Findings) -> String {
    let files = lockstep.program.sources().iter().map(|source| source.name()).collect_vec();
    let files = style::heading(layout::some_of(&files, " ", 2));
    let (nodes, Bounds { eot, eff, crashes }) = (counted(lockstep.nodes.len(), "node"), bounds);
    let setting = format!("{nodes}   EOT {eot}   EFF {eff}   crashes {crashes}");
    let line = format!("{files}   {setting}");
    layout::paragraph(&if layout::fits(&[[line.clone()]]) { line } else { files + "\n" + &setting })
}

fn minimal_sets(findings: &Findings, found: &Counterexamples) -> String {
    let count = counted(found.minimal.len(), "minimal fault set");
    let heading = if findings.stopped.is_some() { format!("{count} so far") } else { count };
    let rows = found.minimal.iter().zip(1_usize..);
    let rows = rows.map(|(set, number)| [number.to_string(), in_words(&findings.lockstep, set)]);
    layout::paragraph(&style::heading(heading)) + &layout::table(&rows.collect_vec())
}

fn in_words(lockstep: &Lockstep, faults: &[Fault]) -> String {
    let words = faults.iter().map(|fault| match *fault {
        Fault::Crash { time, node } => format!("{} crashes at time {time}", lockstep.name(node)),
        Fault::Omission { time, from, to } => {
            format!("{} → {} is lost at time {time}", lockstep.name(from), lockstep.name(to))
        }
    });
    listed(words, "and")
}
