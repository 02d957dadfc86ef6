//! One shard's share of a search, as a file that another machine can merge.

pub(super) mod merge;
mod question;

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use self::question::Question;
use super::notion::Notion;
use super::scope::{CaseId, Scope};
use super::search::search;
use super::search::tally::{Firsts, Outputs, Tally};
use crate::cancel::CancelToken;
use crate::model::trace::wire;
use crate::query::Error;

/// Every `of`-th case, from the `number`-th on. Cases of one size thus spread over all shards.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub(crate) struct Shard {
    number: usize,
    of: usize,
}

impl Shard {
    fn cases(self, scope: &Scope) -> impl Iterator<Item = CaseId> {
        scope.cases.indices().skip(self.number - 1).step_by(self.of)
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text.split_once('/').and_then(|(i, n)| i.parse().ok().zip(n.parse().ok()));
        let shard = numbers.map(|(number, of)| Self { number, of });
        let shard = shard.filter(|shard| (1..=shard.of).contains(&shard.number));
        shard.ok_or("a shard is I/N with I from 1 up to N, such as 2/8")
    }
}

impl TryFrom<String> for Shard {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        format!("{}/{}", shard.number, shard.of)
    }
}

/// A finished shard. Its cases are numbered as in [`Scope::cases`], so a change to that order, or
/// to the symmetries that it leaves out, needs a new format.
#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[cfg_attr(
    test,
    schemars(description = "A finished shard of `calm`. Its other keys are only for `--merge`.")
)]
#[serde(expecting = "a part, as `calm --shard` prints it")]
pub(crate) struct Part {
    format: Format,
    #[cfg_attr(test, schemars(with = "String"))]
    shard: Shard,
    #[cfg_attr(test, schemars(skip))]
    question: Question,
    required: Vec<Notion>,
    #[cfg_attr(test, schemars(skip))]
    failures: Firsts,
    #[cfg_attr(test, schemars(skip))]
    doubts: Firsts,
    #[cfg_attr(test, schemars(skip))]
    broken: Option<CaseId>,
    checked: usize,
    facts: Vec<wire::Fact>,
    /// Each case with its output, as positions among the facts.
    #[cfg_attr(test, schemars(skip))]
    outputs: Vec<(CaseId, Vec<usize>)>,
}

#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
enum Format {
    #[serde(rename = "dedalus-calm-part/1")]
    First,
}

impl Part {
    /// Searches one shard. A limit leaves no part, so that none can be merged by mistake.
    pub(crate) fn search(scope: &Scope, shard: Shard, cancel: &CancelToken) -> Result<Self, Error> {
        // A stop may have cut the choice of the horizon short, and this shard may have no case.
        cancel.check()?;
        let found = search(scope, &shard.cases(scope).collect::<Vec<_>>(), cancel)?;
        if let Some(stop) = found.stopped {
            return Err(stop.into());
        }
        // This numbers the facts in the order of the cases, and not in that of the threads.
        let mut tally = Tally::default();
        tally.absorb(&found);
        let Tally { failures, doubts, broken, outputs, checked, .. } = tally;
        Ok(Self {
            format: Format::First,
            shard,
            question: Question::of(scope),
            required: scope.required.clone(),
            failures,
            doubts,
            broken,
            checked,
            facts: outputs.facts.into_iter().map(wire::Fact).collect(),
            outputs: outputs.by_case.into_iter().collect(),
        })
    }

    /// `None` if the part is not what a search of its shard of `scope` could have given.
    fn into_tally(self, scope: &Scope) -> Option<Tally> {
        let Self { shard, failures, doubts, broken, checked, facts, outputs, .. } = self;
        let facts = facts.into_iter().map(|fact| fact.0).collect();
        let outputs = Outputs { facts, by_case: outputs.into_iter().collect() };
        let tally = Tally { failures, doubts, broken, outputs, checked, stopped: None };

        let is_own = |case: CaseId| {
            case < scope.cases.next_idx() && case.index() % shard.of == shard.number - 1
        };
        let Outputs { facts, by_case } = &tally.outputs;
        let mut sites = tally.failures.0.values().chain(tally.doubts.0.values());
        let is_whole = sites.all(|site| is_own(site.case) && scope.contains(site))
            && tally.broken.iter().chain(by_case.keys()).all(|case| is_own(*case))
            && by_case.values().flatten().all(|at| *at < facts.len())
            && (tally.broken.is_some()
                || tally.failures.get(Notion::Consistent).is_some()
                || tally.doubts.get(Notion::Consistent).is_some()
                || shard.cases(scope).all(|case| by_case.contains_key(&case)));
        is_whole.then_some(tally)
    }
}
