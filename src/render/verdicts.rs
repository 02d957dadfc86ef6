//! What the reports of `check` and `diff` share: the header, two verdicts, and the notes.

use itertools::Itertools;

use super::layout::{self, Document};
use super::{notes, outputs, style};
use crate::model::Network;
use crate::model::trace::{Semantics, Trace};
use crate::program::Program;
use crate::query::check::{Note, Subject};
use crate::query::{Report, Verdict};
use crate::syntax::{counted, listed};

/// The lines for `consistent`, `tolerant` and, if it is asked, `confluent`.
pub(crate) fn section(report: &Report) -> Document {
    let row = |subject: Subject, grounds: fn(&Report) -> String| {
        let grounds =
            if report.questions.is_asked(subject) { grounds(report) } else { String::new() };
        [subject.name(&report.program), answer(report, subject), grounds]
    };
    let mut rows = vec![row(Subject::Consistent, consistency), row(Subject::Tolerant, tolerance)];
    rows.extend(report.confluence.as_ref().map(|_| row(Subject::Confluent, confluence)));
    layout::table(&rows)
}

pub(super) const NOT_ASKED: &str = "not asked";

/// The verdict on one question, as a word.
pub(crate) fn answer(report: &Report, subject: Subject) -> String {
    if report.questions.is_asked(subject) {
        word(report.verdict(subject))
    } else {
        NOT_ASKED.into()
    }
}

pub(crate) fn word(verdict: Verdict) -> String {
    match verdict {
        Verdict::Yes => style::good("yes"),
        Verdict::No => style::bad("NO"),
        Verdict::Unknown => style::doubtful("unknown"),
        Verdict::NotApplicable => "n/a".to_owned(),
    }
}

/// What a verdict without a witness covers.
pub(crate) fn bound(report: &Report, subject: Subject) -> String {
    let name = subject.name(&report.program);
    let beyond = report.notes.iter().find_map(|note| match note {
        Note::FailsBeyond { question, horizon } if *question == name => {
            Some(format!("; not at {horizon}"))
        }
        _ => None,
    });
    match report.verdict(subject) {
        _ if report.is_unbounded(subject)
            && report.semantics == Semantics::Sz
            && matches!(subject, Subject::Property(_)) =>
        {
            "(this input, in every SZ-model)".to_owned()
        }
        _ if report.is_unbounded(subject) => "(this input, in every run)".to_owned(),
        Verdict::Unknown if !report.has_horizon => "(this input)".to_owned(),
        _ => format!(
            "(this input, up to {} a node{})",
            counted(report.horizon, "step"),
            beyond.unwrap_or_default()
        ),
    }
}

pub(crate) fn consistency(report: &Report) -> String {
    let bound = bound(report, Subject::Consistent);
    match (report.consistent, &report.counterexample, report.causal.listed.first()) {
        (Verdict::Yes, _, first) => {
            let output = first.and_then(|found| outputs::inline(&found.output));
            format!(
                "every causal run gives {}   {bound}",
                output.as_deref().unwrap_or("one output")
            )
        }
        (Verdict::No, Some([first, second]), _) => {
            let faults = faults(&report.program, [&first.witness, &second.witness]);
            match outputs::inline(&first.output).zip(outputs::inline(&second.output)) {
                Some((first, second)) => {
                    format!("causal run 1 gives {first}, run 2 gives {second}{faults}")
                }
                None => {
                    let contrast = outputs::contrast(&second.output, &first.output);
                    format!("against causal run 1, the output of run 2 {contrast}{faults}")
                }
            }
        }
        _ if report.notes.iter().any(|note| matches!(note, Note::NoLasso { .. })) => {
            format!("no causal run closes into a loop   {bound}")
        }
        _ => format!("not settled   {bound}"),
    }
}

/// Such as "   (run 2 has 1 loss)", or nothing.
fn faults(program: &Program, runs: [&Trace; 2]) -> String {
    let told = (1..).zip(runs).filter_map(|(number, run)| {
        let Network { lose, crash, restart } = run.faults(program);
        let kinds = [(lose, "loss", "es"), (crash, "crash", "es"), (restart, "restart", "s")]
            .into_iter()
            .filter(|&(count, ..)| count > 0);
        let kinds =
            kinds.map(|(n, kind, plural)| format!("{n} {kind}{}", if n > 1 { plural } else { "" }));
        (lose + crash + restart > 0).then(|| format!("run {number} has {}", listed(kinds, "and")))
    });
    let told = told.collect_vec();
    if told.is_empty() { String::new() } else { format!("   ({})", told.join("; ")) }
}

pub(crate) fn confluence(report: &Report) -> String {
    let grounds = report
        .confluence
        .as_ref()
        .map(|it| super::confluence::grounds(&report.program, it))
        .unwrap_or_default();
    if report.confluent() == Verdict::Yes {
        grounds + "   (this input, in every run)"
    } else {
        grounds
    }
}

pub(crate) fn tolerance(report: &Report) -> String {
    let bound = bound(report, Subject::Tolerant);
    match (report.tolerant, &report.counterexample) {
        (Verdict::Yes, _) => format!("so does every SZ-model   {bound}"),
        (Verdict::No, Some([causal, sz])) => match outputs::inline(&sz.output) {
            Some(output) => format!("an SZ-model gives {output}"),
            None => {
                let contrast = outputs::contrast(&sz.output, &causal.output);
                format!("the output of an SZ-model {contrast}")
            }
        },
        (Verdict::NotApplicable, _) => "only a consistent program can be tolerant".to_owned(),
        _ => format!("not settled   {bound}"),
    }
}

pub(crate) fn header(report: &Report) -> Document {
    let Report { program, horizon, faults, per_node, .. } = report;
    let files = program.sources().iter().map(|source| source.name()).collect_vec();
    let outputs = match program.output_relations().collect_vec().as_slice() {
        [] => "no output".to_owned(),
        relations => format!("output {}", layout::some_of(relations, ", ", 6)),
    };
    let parts = [
        Some(style::heading(layout::some_of(&files, " ", 3))),
        Some(counted(program.nodes().len(), "node")),
        Some(if report.has_horizon {
            format!("horizon {horizon}")
        } else {
            "no horizon".to_owned()
        }),
        (report.semantics == Semantics::Sz).then(|| "properties under SZ".to_owned()),
        (faults.lose > 0).then(|| format!("lose {}", faults.lose)),
        (faults.crash > 0).then(|| format!("crash {}", faults.crash)),
        (faults.restart > 0).then(|| format!("restart {}", faults.restart)),
        program.table_facts().map(|facts| format!("{} from tables", counted(facts, "fact"))),
        Some(outputs + if *per_node { " per node" } else { "" }),
    ];
    layout::paragraph(&parts.into_iter().flatten().join("   "))
}

pub(crate) fn remarks(report: &Report) -> Document {
    let notes =
        report.notes.iter().map(|note| notes::sentence(&report.program, report.horizon, note));
    let is_told = report.notes.iter().any(|note| matches!(note, Note::Deepest(_)));
    let stopped = report.stopped.filter(|_| !is_told).map(if report.has_horizon {
        notes::stopped_early
    } else {
        notes::stopped_unbounded
    });
    layout::notes(notes.chain(stopped))
}
