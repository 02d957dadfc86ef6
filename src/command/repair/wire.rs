//! The format `dedalus-repair/1`. A key, once released, keeps its name and its meaning.

use serde::Serialize;

use crate::query::repair::{self, Ending};
use crate::render::json;
use crate::render::wire::Stop;

/// What `repair` found.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Repairs {
    format: RepairFormat,
    outcome: Outcome,
    /// The required verdicts that fail without a repair: `consistent`, `tolerant`, and properties by name.
    failed: Vec<String>,
    /// Alternatives of one size, the best first. Each mends the program by itself.
    repairs: Vec<Repair>,
    /// How many changed programs were tried.
    candidates: usize,
    /// How many of those needed a search.
    searches: usize,
    /// The limit that left the outcome unknown, if one did.
    stopped: Option<Stop>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
enum RepairFormat {
    #[serde(rename = "dedalus-repair/1")]
    First,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
enum Outcome {
    NothingFails,
    Repaired,
    Exhausted,
    Unknown,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Repair {
    /// A unified diff.
    diff: String,
    changes: Vec<Change>,
    /// Whether all its verdicts are proved for every run.
    unbounded: bool,
    /// If not, they hold up to so many steps a node.
    horizon: Option<usize>,
}

/// A rule or a directive as it is now, and what to do to it.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Change {
    file: String,
    line: usize,
    text: String,
    change: String,
}

/// `diffs` has one for each repair.
pub(super) fn json(repairs: &repair::Repairs, diffs: Vec<String>) -> String {
    let program = &repairs.report.program;
    let change = |step: &repair::Step| {
        let (file, line) = program.sources().place(step.site);
        Change {
            file: file.to_owned(),
            line,
            text: program.quote(step.site),
            change: step.instruction.clone(),
        }
    };
    let found = repairs.found.iter().zip(diffs).map(|(repair::Repair { steps, report }, diff)| {
        let unbounded = report.required().all(|subject| report.is_unbounded(subject));
        let horizon = (!unbounded).then_some(report.horizon);
        Repair { diff, changes: steps.iter().map(change).collect(), unbounded, horizon }
    });
    json::line(&Repairs {
        format: RepairFormat::First,
        outcome: match repairs.ending {
            Ending::NothingFails => Outcome::NothingFails,
            Ending::Mended => Outcome::Repaired,
            Ending::Exhausted => Outcome::Exhausted,
            Ending::Unsettled => Outcome::Unknown,
        },
        failed: repairs.failed().iter().map(|subject| subject.name(program)).collect(),
        repairs: found.collect(),
        candidates: repairs.counts.programs,
        searches: repairs.counts.searches,
        stopped: repairs.stopped.map(Into::into),
    })
}
