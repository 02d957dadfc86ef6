//! The outputs that `check` found, and what varies among them.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::data::Ordered;
use crate::model::trace::Output;
use crate::query::Report;
use crate::query::check::{Outputs, Subject};
use crate::render::layout::{self, Document};
use crate::render::outputs::{Entry, facts, has, set};
use crate::syntax::counted;

/// Outputs are written out in full if together they are no wider than this.
const WIDEST_LIST: usize = 72;

/// Up to this many outputs get a row each.
const MOST_ROWS: usize = 4;

const MOST_FACTS: usize = 20;

/// The causal and the SZ outputs.
pub(super) fn section(report: &Report) -> Document {
    let (causal, sz) = (listed(&report.causal), listed(&report.sz));
    let same = !sz.is_empty() && sz == causal;
    let sz_summary = match (same, report.sz.complete) {
        (true, true) => "the same".to_owned(),
        (true, false) => "the same so far".to_owned(),
        (false, complete) => summary(&sz, complete),
    };
    let rows = [
        (
            Subject::Consistent,
            ["causal".to_owned(), count(&report.causal), summary(&causal, report.causal.complete)],
        ),
        (Subject::Tolerant, ["SZ".to_owned(), count(&report.sz), sz_summary]),
    ];
    let rows = rows.into_iter().filter(|(subject, _)| report.questions.is_asked(*subject));
    let mut text = layout::table(&rows.map(|(_, row)| row).collect_vec());
    if (report.causal.truncated || report.sz.truncated) && report.stopped.is_none() {
        text += &"The list of outputs is cut short; `--max-outputs 0` lists all.\n".into();
    }
    text
}

fn listed(outputs: &Outputs) -> Vec<&Output> {
    outputs.listed.iter().map(|found| &found.output).collect()
}

fn count(outputs: &Outputs) -> String {
    match (outputs.listed.len(), outputs.complete) {
        (0, true) => "no output".to_owned(),
        (0, false) => "no output found".to_owned(),
        (count, true) => counted(count, "output"),
        (count, false) => format!("at least {}", counted(count, "output")),
    }
}

fn summary(outputs: &[&Output], complete: bool) -> String {
    let sets = outputs.iter().map(|output| set(output)).join("  ");
    match outputs {
        _ if outputs.len() <= MOST_ROWS && layout::width(&sets) <= WIDEST_LIST => sets,
        [only] => format!("{{{}}}", facts(only.entries(), MOST_FACTS)),
        _ => variation(outputs, complete),
    }
}

/// The facts that all outputs share, and then the others: by output if there are few.
fn variation(outputs: &[&Output], complete: bool) -> String {
    let all: BTreeSet<&Entry> = outputs.iter().flat_map(|output| output.entries()).collect_tree();
    let (shared, varying): (BTreeSet<_>, BTreeSet<_>) =
        all.into_iter().partition(|entry| outputs.iter().all(|output| has(output, entry)));
    let caveat = if complete || shared.is_empty() { "" } else { "   (of those listed)" };
    let mut lines = vec![format!("all have   {}{caveat}", facts(shared, MOST_FACTS))];
    if outputs.len() > MOST_ROWS {
        lines.push(format!("some have  {}", facts(varying, MOST_FACTS)));
    } else {
        lines.extend(outputs.iter().map(|output| {
            let own = output.entries().iter().filter(|entry| varying.contains(entry));
            format!("one adds   {}", facts(own, MOST_FACTS / 2))
        }));
    }
    lines.join("\n")
}
