//! The report of `check`, for a reader.

use std::fmt;

use itertools::Itertools;

use super::contrast::{self, Labels};
use super::timeline::Room;
use super::{layout, notes, outputs, properties, style, verdicts};
use crate::program::{Program, Requirement};
use crate::query::check::{Note, Witnessed};
use crate::query::{Report, Verdict};
use crate::syntax::counted;

/// The report as the command prints it, without colour.
impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}", anstream::adapter::strip_str(&self.styled(false)))
    }
}

impl Report {
    /// The two lassos with different outputs, if they fail a verdict that is required.
    pub(crate) fn decisive_pair(&self) -> Option<&[Witnessed; 2]> {
        let fails = |requirement: &Requirement| match requirement {
            Requirement::Consistent => self.consistent == Verdict::No,
            Requirement::Tolerant => true,
            Requirement::Properties => false,
        };
        self.counterexample.as_ref().filter(|_| self.required.iter().any(fails))
    }

    /// Whether some run breaks a `#never`.
    pub(crate) fn breaks_property(&self) -> bool {
        self.properties.iter().any(|judged| judged.holds == Verdict::No && judged.witness.is_some())
    }

    pub(crate) fn styled(&self, stats: bool) -> String {
        layout::sections([
            header(self),
            verdicts::section(self),
            outputs::section(self),
            properties::section(self),
            counterexample(self),
            properties::counterexample(self),
            remarks(self),
            if stats { statistics(self) } else { String::new() },
            verdicts::outcome(self),
        ])
    }
}

pub(crate) fn header(report: &Report) -> String {
    let Report { program, horizon, faults, per_node, .. } = report;
    let files = program.sources().iter().map(|source| source.name()).collect_vec();
    let parts = [
        Some(style::heading(layout::some_of(&files, " ", 3))),
        Some(counted(program.nodes().len(), "node")),
        Some(format!("horizon {horizon}")),
        (faults.lose > 0).then(|| format!("lose {}", faults.lose)),
        (faults.crash > 0).then(|| format!("crash {}", faults.crash)),
        program.table_facts().map(|facts| format!("{} from tables", counted(facts, "fact"))),
        Some(output_relations(program) + if *per_node { " per node" } else { "" }),
    ];
    layout::paragraph(&parts.into_iter().flatten().join("   "))
}

fn output_relations(program: &Program) -> String {
    let outputs = program.relations().iter().filter(|(_, signature)| signature.output);
    match outputs.map(|(relation, _)| relation).collect_vec().as_slice() {
        [] => "no output".to_owned(),
        relations => format!("output {}", layout::some_of(relations, ", ", 6)),
    }
}

fn counterexample(report: &Report) -> String {
    let Some(pair) = report.decisive_pair() else { return String::new() };
    let traces = pair.each_ref().map(|found| &found.witness);
    let (program, labels) = (Some(&report.program), Labels::of(report));
    let shared = report.required.contains(&Requirement::Properties) && report.breaks_property();
    let room = if shared { Room::SHARED } else { Room::SCREEN };
    contrast::section(program, labels, traces, report.per_node, room)
}

pub(crate) fn remarks(report: &Report) -> String {
    let rows = remark_sentences(report).map(|text| [style::doubtful("note:"), text]);
    layout::table(&rows.collect_vec())
}

pub(crate) fn remark_sentences(report: &Report) -> impl Iterator<Item = String> {
    let notes =
        report.notes.iter().map(|note| notes::sentence(&report.program, report.horizon, note));
    let is_told = report.notes.iter().any(|note| matches!(note, Note::Deepest(_)));
    let stopped = report
        .stopped
        .filter(|_| !is_told)
        .map(|stop| format!("Stopped early: {}.", notes::stopped(stop)));
    notes.chain(stopped)
}

fn statistics(report: &Report) -> String {
    let work = report.stats.work.iter().map(|(kind, time, calls)| {
        [(*kind).to_owned(), format!("{:.3} s", time.as_secs_f64()), counted(*calls, "call")]
    });
    let settled = report.stats.settled.iter();
    let settled = settled
        .map(|(question, kind)| [crate::syntax::printable(question), format!("settled by {kind}")]);
    let most_facts = report.stats.most_facts.map(|(rule, facts)| {
        let rule = notes::cited(&report.program, rule);
        layout::paragraph(&format!("In grounding, the rule {rule} made the most facts: {facts}."))
    });
    layout::sections([
        layout::table(&work.collect_vec()),
        layout::table(&settled.collect_vec()),
        most_facts.unwrap_or_default(),
    ])
}
