//! Outputs in words: one, and the difference between two.

use itertools::Itertools;

use super::layout::{self, some_of};
use crate::data::{Fact, Text, Value};
use crate::model::trace::Output;

pub(crate) type Entry = (Option<Text>, Fact);

/// An output this narrow is written out inside a sentence.
const WIDEST_INLINE: usize = 36;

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

pub(crate) fn has(output: &Output, entry: &Entry) -> bool {
    output.entries().binary_search(entry).is_ok()
}

pub(crate) fn facts<'a>(entries: impl IntoIterator<Item = &'a Entry>, most: usize) -> String {
    let entries = entries.into_iter().map(entry).collect_vec();
    if entries.is_empty() { "nothing".to_owned() } else { some_of(&entries, ", ", most) }
}

fn entry((node, fact): &Entry) -> String {
    match node {
        Some(node) => format!("{fact}@{}", Value::Str(*node)),
        None => fact.to_string(),
    }
}
