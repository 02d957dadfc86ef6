//! The JSON forms of results. A key, once released, keeps its name and its meaning.

use schemars::JsonSchema;
use serde::Serialize;

use crate::trace::wire::{Output, Trace};

/// What `check` found.
#[derive(Debug, Serialize, JsonSchema)]
pub(super) struct Report {
    pub(super) format: ReportFormat,
    /// The most steps that a node took. A verdict without a witness holds up to it.
    pub(super) horizon: usize,
    /// The required verdicts as one. It decides the exit status.
    pub(super) outcome: Verdict,
    pub(super) required: Vec<Requirement>,
    pub(super) consistent: Verdict,
    pub(super) tolerant: Verdict,
    pub(super) causal: Outputs,
    pub(super) sz: Outputs,
    /// Two causal lassos if `consistent` is no; a causal and an SZ one if `tolerant` is no.
    pub(super) counterexample: Option<[Witnessed; 2]>,
    pub(super) properties: Vec<Property>,
    pub(super) notes: Vec<Note>,
    /// The limit that ended the work, if one did. When deepening, it ended the next horizon.
    pub(super) stopped: Option<Stop>,
    /// Whether each fact of an output comes with its node.
    pub(super) per_node: bool,
    pub(super) faults: Faults,
    /// How many facts were read from tables.
    pub(super) facts_read: usize,
    /// Only on request, since it differs from run to run. Its contents may change.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) stats: Option<Stats>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub(super) enum ReportFormat {
    #[serde(rename = "dedalus-report/1")]
    First,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum Verdict {
    Yes,
    No,
    Unknown,
    #[serde(rename = "n/a")]
    NotApplicable,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum Requirement {
    Consistent,
    Tolerant,
    Properties,
}

/// The outputs under one semantics.
#[derive(Debug, Serialize, JsonSchema)]
pub(super) struct Outputs {
    /// False if there are more, or may be.
    pub(super) complete: bool,
    pub(super) outputs: Vec<Witnessed>,
}

/// An output, and a lasso that has it.
#[derive(Debug, Serialize, JsonSchema)]
pub(super) struct Witnessed {
    pub(super) facts: Output,
    pub(super) witness: Trace,
}

#[derive(Debug, Serialize, JsonSchema)]
pub(super) struct Property {
    /// The name that was given, or else the property's own text.
    pub(super) name: String,
    pub(super) claim: Claim,
    /// The property in words.
    pub(super) reading: String,
    pub(super) holds: Verdict,
    /// A causal trace that satisfies the body.
    pub(super) witness: Option<Trace>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum Claim {
    Never,
    Sometimes,
}

/// Why a verdict is unknown, or what must be read beside it.
#[derive(Debug, Serialize, JsonSchema)]
pub(super) struct Note {
    /// A fixed word for programs to test, such as `no-lasso`. More may be added.
    pub(super) kind: &'static str,
    pub(super) text: String,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum Stop {
    Timeout,
    Memory,
    Interrupted,
}

/// How many messages could be lost, and how many nodes could crash.
#[derive(Debug, Serialize, JsonSchema)]
pub(super) struct Faults {
    pub(super) lose: usize,
    pub(super) crash: usize,
}

#[derive(Debug, Serialize, JsonSchema)]
pub(super) struct Stats {
    pub(super) work: Vec<Work>,
    pub(super) settled: Vec<Settled>,
    #[schemars(skip_serializing_if = "added_later")]
    pub(super) most_facts: Option<MostFacts>,
}

/// The rule that made the most facts in grounding, even if that was cut off.
#[derive(Debug, Serialize, JsonSchema)]
pub(super) struct MostFacts {
    pub(super) file: String,
    pub(super) line: usize,
    pub(super) text: String,
    pub(super) facts: usize,
}

#[derive(Debug, Serialize, JsonSchema)]
pub(super) struct Work {
    pub(super) kind: &'static str,
    pub(super) seconds: f64,
    pub(super) calls: usize,
}

/// A question, and the kind of work that answered it.
#[derive(Debug, Serialize, JsonSchema)]
pub(super) struct Settled {
    pub(super) question: String,
    pub(super) by: &'static str,
}

/// What `emit` printed.
#[derive(Debug, Serialize, JsonSchema)]
pub(super) struct Emission<'a> {
    #[schemars(extend("const" = "dedalus-emit/1"))]
    pub(super) format: &'static str,
    pub(super) program: &'a str,
}
