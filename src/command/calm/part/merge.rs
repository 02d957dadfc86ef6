//! Puts the parts of one search together, and refuses any other set of parts.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;

use super::Part;
use crate::cancel::CancelToken;
use crate::command::calm::notion::Notion;
use crate::command::calm::search::tally::Tally;
use crate::command::calm::verdicts::coverage::qualify;
use crate::command::calm::verdicts::definitions::conclude;
use crate::command::calm::verdicts::{Findings, Gap};
use crate::data::Order;
use crate::limits::HORIZON;
use crate::query::{Error, Options};

const MOST_NAMED: usize = 10;

/// The verdicts of one whole search, from its parts, each with the name of its file. Without
/// `required`, all that any part requires decide.
pub(crate) fn merge(
    mut parts: Vec<(String, Part)>,
    required: Option<Vec<Notion>>,
    options: &Options,
    cancel: &CancelToken,
) -> Result<Findings, Error> {
    require_one_search(&parts).map_err(Error::Option)?;
    parts.order_by_key(|(_, part)| part.shard.number);
    let (name, first) = &parts[0];
    let damaged = |name: &str| {
        Error::Option(format!("{name} is not as `calm --shard` wrote it; run its shard again"))
    };
    if !(1..=HORIZON.max).contains(&first.question.horizon) {
        return Err(damaged(name));
    }
    let theirs = || parts.iter().flat_map(|(_, part)| part.required.clone()).collect();
    let scope = first.question.scope(required.unwrap_or_else(theirs), options, cancel);
    let mut scope = scope.map_err(|error| match error {
        Error::Input(why) => Error::Option(format!("in {name}:\n{why}")),
        other => other,
    })?;
    let is_lacking = |part: &Part| {
        scope.required.contains(&Notion::Confluent) && !part.required.contains(&Notion::Confluent)
    };
    if let Some((name, _)) = parts.iter().find(|(_, part)| is_lacking(part)) {
        return Err(Error::Option(format!(
            "{name} was searched without `--require confluent`; run its shard again with it"
        )));
    }
    if scope.cases.len() != first.question.cases {
        return Err(damaged(name));
    }
    // A part with no context was saved by a release whose search looked only at lassos.
    let misses_models = first.question.context.is_none()
        && (scope.program().unfree_messages().next().is_some()
            || scope.program().without_stray_counters().is_some());
    let mut tally = Tally::default();
    for (name, part) in parts {
        tally.absorb(&part.into_tally(&scope).ok_or_else(|| damaged(&name))?);
    }
    let is_too_short = |needed| needed > scope.options.horizon;
    scope.is_shallow =
        scope.context.default_horizon && scope.needed_horizon(cancel).is_none_or(is_too_short);
    let mut findings = conclude(&Arc::new(scope), &tally, cancel)?;
    findings.withhold(misses_models.then_some(Notion::Tolerant), &Gap::OnlyLassos);
    qualify(findings, cancel)
}

fn require_one_search(parts: &[(String, Part)]) -> Result<(), String> {
    let (other, first) = parts.first().ok_or("there are no parts to merge")?;
    let (shards, mut names) = (first.shard.of, BTreeMap::new());
    for (name, Part { shard, question, .. }) in parts {
        let split = (shard.of != shards).then_some("number of shards");
        if let Some(what) = first.question.difference(question).or(split) {
            return Err(format!(
                "{name} and {other} are not parts of one search: they differ in their {what}"
            ));
        }
        if let Some(other) = names.insert(shard.number, name) {
            return Err(format!(
                "shard {} is repeated, in {other} and {name}",
                String::from(*shard)
            ));
        }
    }
    let missing = (1..=shards).filter(|number| !names.contains_key(number));
    let named = missing.take(MOST_NAMED).map(|number| format!("{number}/{shards}")).join(", ");
    let cause = match shards - parts.len() {
        0 => return Ok(()),
        1 => format!("shard {named} is missing"),
        2..=MOST_NAMED => format!("shards {named} are missing"),
        count => format!("shards {named} and {} more are missing", count - MOST_NAMED),
    };
    Err(cause + "; a merge needs the part of every shard")
}
