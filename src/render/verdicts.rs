//! The verdicts in words, and the outcome that they add up to.

use itertools::Itertools;

use super::{layout, outputs, style};
use crate::model::trace::{Faults, Trace};
use crate::program::Requirement;
use crate::query::check::Note;
use crate::query::{Report, Verdict};
use crate::syntax::{counted, listed};

/// The lines for `consistent` and `tolerant`.
pub(crate) fn section(report: &Report) -> String {
    layout::table(&[
        ["consistent".to_owned(), word(report.consistent), consistency(report)],
        ["tolerant".to_owned(), word(report.tolerant), tolerance(report)],
    ])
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
pub(crate) fn bound(report: &Report) -> String {
    format!("(this input, up to {} a node)", counted(report.horizon, "step"))
}

pub(crate) fn consistency(report: &Report) -> String {
    let bound = bound(report);
    match (report.consistent, &report.counterexample, report.causal.listed.first()) {
        (Verdict::Yes, _, first) => {
            let output = first.and_then(|found| outputs::inline(&found.output));
            format!(
                "every causal run gives {}   {bound}",
                output.as_deref().unwrap_or("one output")
            )
        }
        (Verdict::No, Some([first, second]), _) => {
            let faults = faults([&first.witness, &second.witness]);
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
fn faults(runs: [&Trace; 2]) -> String {
    let told = (1..).zip(runs).filter_map(|(number, run)| {
        let Faults { lose, crash } = run.faults();
        let kinds = [(lose, "loss"), (crash, "crash")].into_iter().filter(|&(count, _)| count > 0);
        let kinds = kinds.map(|(n, kind)| format!("{n} {kind}{}", if n > 1 { "es" } else { "" }));
        (lose + crash > 0).then(|| format!("run {number} has {}", listed(kinds, "and")))
    });
    let told = told.collect_vec();
    if told.is_empty() { String::new() } else { format!("   ({})", told.join("; ")) }
}

pub(crate) fn tolerance(report: &Report) -> String {
    let bound = bound(report);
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

/// The last line: the outcome, and the verdicts that decided it.
pub(crate) fn outcome(report: &Report) -> String {
    let required = report.required.iter().copied().filter(|&requirement| {
        requirement != Requirement::Properties || !report.properties.is_empty()
    });
    let required = required.collect_vec();
    let names = |keep: fn(Verdict) -> bool| {
        let kept = required.iter().filter(|&&one| verdicts(report, one).into_iter().any(keep));
        listed(kept.map(|&requirement| name(requirement)), "and")
    };
    let result = match report.outcome() {
        Verdict::Yes => {
            format!("{} up to {} a node.", style::good("Holds"), counted(report.horizon, "step"))
        }
        Verdict::Unknown => {
            let open = names(|verdict| verdict == Verdict::Unknown);
            format!("{} on {open}.", style::doubtful("Unknown"))
        }
        Verdict::No | Verdict::NotApplicable => {
            let failed = match required.contains(&Requirement::Consistent) {
                true => names(|verdict| verdict == Verdict::No),
                false => names(|verdict| matches!(verdict, Verdict::No | Verdict::NotApplicable)),
            };
            format!("{} on {failed}.", style::bad("Fails"))
        }
    };
    layout::paragraph(&format!("{result} The exit status is decided by {}.", names(|_| true)))
}

fn verdicts(report: &Report, requirement: Requirement) -> Vec<Verdict> {
    match requirement {
        Requirement::Consistent => vec![report.consistent],
        Requirement::Tolerant => vec![report.tolerant],
        Requirement::Properties => report.properties.iter().map(|judged| judged.holds).collect(),
    }
}

fn name(requirement: Requirement) -> &'static str {
    match requirement {
        Requirement::Consistent => "consistent",
        Requirement::Tolerant => "tolerant",
        Requirement::Properties => "properties",
    }
}
