//! Puts the parts of one search together, and refuses any other set of parts.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;

use super::Part;
use crate::cancel::CancelToken;
use crate::command::calm::notion::Notion;
use crate::command::calm::scope::ScopeError;
use crate::command::calm::search::tally::Tally;
use crate::command::calm::verdicts::coverage::qualify;
use crate::command::calm::verdicts::definitions::conclude;
use crate::command::calm::verdicts::{Findings, Gap};
use crate::limits::HORIZON;
use crate::query::{Error, Options};

const MOST_NAMED: usize = 10;

/// The parts so far, each with the name of its file.
#[derive(Debug, Default)]
pub(crate) struct Merger(BTreeMap<usize, (String, Part)>);

impl Merger {
    pub(crate) fn add(&mut self, name: String, part: Part) -> Result<(), Error> {
        if let Some((other, first)) = self.0.values().next() {
            let split = (first.shard.of != part.shard.of).then_some("number of shards");
            if let Some(what) = first.question.difference(&part.question).or(split) {
                return Err(Error::Option(format!(
                    "{name} and {other} are not parts of one search: they differ in their {what}"
                )));
            }
        }
        if let Some((other, _)) = self.0.get(&part.shard.number) {
            let shard = String::from(part.shard);
            return Err(Error::Option(format!("shard {shard} is repeated, in {other} and {name}")));
        }
        self.0.insert(part.shard.number, (name, part));
        Ok(())
    }

    /// The verdicts of one whole search. Without `required`, all that any part requires decide.
    pub(crate) fn finish(
        self,
        required: Option<Vec<Notion>>,
        options: &Options,
        cancel: &CancelToken,
    ) -> Result<Findings, Error> {
        let Some((name, first)) = self.0.values().next() else {
            return Err(Error::Option("there are no parts to merge".into()));
        };
        self.require_all(first.shard.of)?;
        let damaged = |name: &str| {
            Error::Option(format!("{name} is not as `calm --shard` wrote it; run its shard again"))
        };
        if !(1..=HORIZON.max).contains(&first.question.horizon) {
            return Err(damaged(name));
        }
        let theirs = || self.0.values().flat_map(|(_, part)| part.required.clone()).collect();
        let scope = first.question.scope(required.unwrap_or_else(theirs), options, cancel);
        let mut scope = scope.map_err(|error| match error {
            ScopeError::Refused(why) => Error::Option(format!("in {name}:\n{why}")),
            ScopeError::Stopped(stop) => stop.into(),
        })?;
        if scope.cases.len() != first.question.cases {
            return Err(damaged(name));
        }
        // A part with no context was saved by a release whose search looked only at lassos.
        let misses_models = first.question.context.is_none()
            && (scope.program().unfree_messages().next().is_some()
                || scope.program().without_stray_counters().is_some());
        let mut tally = Tally::default();
        for (name, part) in self.0.into_values() {
            tally.absorb(&part.into_tally(&scope).ok_or_else(|| damaged(&name))?);
        }
        let is_too_short = |needed| needed > scope.options.horizon;
        scope.is_shallow =
            scope.context.default_horizon && scope.needed_horizon(cancel).is_none_or(is_too_short);
        let mut findings = conclude(&Arc::new(scope), &tally, cancel)?;
        findings.withhold(misses_models.then_some(Notion::Tolerant), &Gap::OnlyLassos);
        qualify(findings, cancel)
    }

    fn require_all(&self, shards: usize) -> Result<(), Error> {
        let missing = (1..=shards).filter(|number| !self.0.contains_key(number));
        let named = missing.take(MOST_NAMED).map(|number| format!("{number}/{shards}")).join(", ");
        let cause = match shards - self.0.len() {
            0 => return Ok(()),
            1 => format!("shard {named} is missing"),
            2..=MOST_NAMED => format!("shards {named} are missing"),
            count => format!("shards {named} and {} more are missing", count - MOST_NAMED),
        };
        Err(Error::Option(cause + "; a merge needs the part of every shard"))
    }
}
