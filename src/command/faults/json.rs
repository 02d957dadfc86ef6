//! The format `dedalus-faults/1`.

use serde::Serialize;

use super::fault::{Bounds, Fault};
use super::findings::{Findings, Outcome};
use super::text;
use crate::data::{Fact, NodeId, Relation};
use crate::model::trace::wire::Fact as WireFact;
use crate::program::Lockstep;
use crate::query::Verdict;
use crate::render::{json, wire};

/// What `faults` found.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Report {
    format: Format,
    counterexample: wire::Verdict,
    /// The grounds of that answer, in words.
    #[serde(skip_serializing_if = "String::is_empty")]
    reason: String,
    /// Those of the counterexample.
    #[serde(flatten)]
    faults: FaultSet,
    /// Whether no counterexample has fewer faults.
    smallest: bool,
    /// The facts of `post` that the counterexample breaks.
    missing: Vec<WireFact>,
    /// What the answer speaks of. In a sweep, the last bounds that gave one.
    bounds: Bounds,
    /// Whether no run could fail: `post` is empty at the end of the run with no fault, or no run
    /// ends with one of its tuples in `pre`.
    vacuous: bool,
    /// The facts of `pre` that `post` does not match even with no fault, if there are any.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    unmet: Vec<WireFact>,
    /// With `--all`, the minimal fault sets, smallest first. They are all, unless it was stopped.
    #[serde(skip_serializing_if = "Option::is_none")]
    all: Option<Vec<FaultSet>>,
    /// With `--sweep`, the last bounds that have no counterexample.
    #[serde(skip_serializing_if = "Option::is_none")]
    cleared: Option<Bounds>,
    /// The limit that ended the work, if one did.
    stopped: Option<wire::Stop>,
    notes: Vec<String>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
enum Format {
    #[serde(rename = "dedalus-faults/1")]
    First,
}

#[derive(Debug, Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct FaultSet {
    crashes: Vec<Crash>,
    omissions: Vec<Omission>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Crash {
    node: String,
    time: usize,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Omission {
    from: String,
    to: String,
    time: usize,
}

impl FaultSet {
    fn new(lockstep: &Lockstep, faults: &[Fault]) -> Self {
        let (mut set, name) = (Self::default(), |node: NodeId| lockstep.nodes[node].to_string());
        for fault in faults {
            match *fault {
                Fault::Crash { time, node } => set.crashes.push(Crash { node: name(node), time }),
                Fault::Omission { time, from, to } => {
                    set.omissions.push(Omission { from: name(from), to: name(to), time });
                }
            }
        }
        set
    }
}

pub(super) fn json(findings: &Findings) -> String {
    let Findings { lockstep, request, outcome, .. } = findings;
    let found = findings.counterexamples();
    let minimal = found.iter().flat_map(|found| &found.minimal);
    let broken = found.iter().flat_map(|found| &found.broken);
    let unmet = findings.unmet().into_iter();
    json::line(&Report {
        format: Format::First,
        counterexample: match findings.verdict() {
            Verdict::Yes => wire::Verdict::No,
            Verdict::No => wire::Verdict::Yes,
            _ => wire::Verdict::Unknown,
        },
        reason: text::grounds(findings),
        faults: found.map(|found| FaultSet::new(lockstep, &found.first.faults)).unwrap_or_default(),
        smallest: found.is_some_and(|found| !found.minimal.is_empty()),
        missing: broken.map(|args| WireFact(Fact::new(Relation::post(), args.clone()))).collect(),
        bounds: findings.bounds,
        vacuous: matches!(outcome, Outcome::Vacuous | Outcome::NeverOwed),
        unmet: unmet.map(|args| WireFact(Fact::new(Relation::pre(), args))).collect(),
        all: request.all.then(|| minimal.map(|set| FaultSet::new(lockstep, set)).collect()),
        cleared: findings.cleared,
        stopped: findings.stopped.map(Into::into),
        notes: text::notes(findings),
    })
}
