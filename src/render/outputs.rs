//! Outputs in words: one, the difference between two, and what varies among many.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::layout::{self, some_of};
use crate::data::{Fact, Text, Value};
use crate::model::trace::Output;
use crate::query::Report;
use crate::query::check::Outputs;
use crate::syntax::counted;

type Entry = (Option<Text>, Fact);

/// An output this narrow is written out inside a sentence.
const WIDEST_INLINE: usize = 36;

/// Outputs are written out in full if together they are no wider than this.
const WIDEST_LIST: usize = 72;

/// Up to this many outputs get a row each.
const MOST_ROWS: usize = 4;

const MOST_FACTS: usize = 20;

/// The output as a set, such as `{T(1), T(2)}`.
pub(crate) fn set(output: &Output) -> String {
    format!("{{{}}}", output.entries().iter().map(entry).format(", "))
}

/// The output as a set, if that is short enough to stand in a sentence.
pub(crate) fn inline(output: &Output) -> Option<String> {
    Some(set(output)).filter(|set| layout::width(set) <= WIDEST_INLINE)
}

/// How `output` differs from `other`, such as "has T(1) and lacks T(2)".
pub(crate) fn contrast(output: &Output, other: &Output) -> String {
    let sides = [("has", output, other), ("lacks", other, output)];
    let clauses = sides.into_iter().filter_map(|(verb, these, those)| {
        let only = these.entries().iter().filter(|entry| !has(those, entry)).collect_vec();
        (!only.is_empty()).then(|| format!("{verb} {}", facts(only, 4)))
    });
    clauses.collect_vec().join(" and ")
}

/// The causal and the SZ outputs.
pub(crate) fn section(report: &Report) -> String {
    let (causal, sz) = (listed(&report.causal), listed(&report.sz));
    let same = !sz.is_empty() && sz == causal;
    let sz_summary = match (same, report.sz.complete) {
        (true, true) => "the same".to_owned(),
        (true, false) => "the same so far".to_owned(),
        (false, complete) => summary(&sz, complete),
    };
    let mut text = layout::table(&[
        ["causal".to_owned(), count(&report.causal), summary(&causal, report.causal.complete)],
        ["SZ".to_owned(), count(&report.sz), sz_summary],
    ]);
    if (report.causal.truncated || report.sz.truncated) && report.stopped.is_none() {
        text += "The list of outputs is cut short; `--max-outputs 0` lists all.\n";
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
    let all: BTreeSet<&Entry> = outputs.iter().flat_map(|output| output.entries()).collect();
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

fn has(output: &Output, entry: &Entry) -> bool {
    output.entries().binary_search(entry).is_ok()
}

fn facts<'a>(entries: impl IntoIterator<Item = &'a Entry>, most: usize) -> String {
    let entries = entries.into_iter().map(entry).collect_vec();
    if entries.is_empty() { "nothing".to_owned() } else { some_of(&entries, ", ", most) }
}

fn entry((node, fact): &Entry) -> String {
    match node {
        Some(node) => format!("{fact}@{}", Value::Str(*node)),
        None => fact.to_string(),
    }
}
