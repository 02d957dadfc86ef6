//! The JSON forms of results. A key, once released, keeps its name and its meaning.

use schemars::JsonSchema;
use serde::Serialize;

use crate::model::trace::wire::{Output, Trace};

/// What `check` found.
#[derive(Debug, Serialize, JsonSchema)]
pub(crate) struct Report {
    pub(crate) format: ReportFormat,
    /// The most steps that a node took. A verdict without a witness holds up to it.
    pub(crate) horizon: usize,
    /// The required verdicts as one. It decides the exit status.
    pub(crate) outcome: Verdict,
    pub(crate) required: Vec<Requirement>,
    pub(crate) consistent: Verdict,
    pub(crate) tolerant: Verdict,
    pub(crate) causal: Outputs,
    pub(crate) sz: Outputs,
    /// Two causal lassos if `consistent` is no; a causal and an SZ one if `tolerant` is no.
    pub(crate) counterexample: Option<[Witnessed; 2]>,
    pub(crate) properties: Vec<Property>,
    pub(crate) notes: Vec<Note>,
    /// The limit that ended the work, if one did. When deepening, it ended the next horizon.
    pub(crate) stopped: Option<Stop>,
    /// Whether each fact of an output comes with its node.
    pub(crate) per_node: bool,
    pub(crate) faults: Faults,
    /// How many facts were read from tables.
    pub(crate) facts_read: usize,
    /// Only on request, since it differs from run to run. Its contents may change.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) stats: Option<Stats>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub(crate) enum ReportFormat {
    #[serde(rename = "dedalus-report/1")]
    First,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Verdict {
    Yes,
    No,
    Unknown,
    #[serde(rename = "n/a")]
    NotApplicable,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Requirement {
    Consistent,
    Tolerant,
    Properties,
}

/// The outputs under one semantics.
#[derive(Debug, Serialize, JsonSchema)]
pub(crate) struct Outputs {
    /// False if there are more, or may be.
    pub(crate) complete: bool,
    pub(crate) outputs: Vec<Witnessed>,
}

/// An output, and a lasso that has it.
#[derive(Debug, Serialize, JsonSchema)]
pub(crate) struct Witnessed {
    pub(crate) facts: Output,
    pub(crate) witness: Trace,
}

#[derive(Debug, Serialize, JsonSchema)]
pub(crate) struct Property {
    /// The name that was given, or else the property's own text.
    pub(crate) name: String,
    pub(crate) claim: Claim,
    /// The property in words.
    pub(crate) reading: String,
    pub(crate) holds: Verdict,
    /// A causal trace that satisfies the body.
    pub(crate) witness: Option<Trace>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Claim {
    Never,
    Sometimes,
}

/// Why a verdict is unknown, or what must be read beside it.
#[derive(Debug, Serialize, JsonSchema)]
pub(crate) struct Note {
    /// A fixed word for programs to test, such as `no-lasso`. More may be added.
    pub(crate) kind: &'static str,
    pub(crate) text: String,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Stop {
    Timeout,
    Memory,
    Interrupted,
}

/// How many messages could be lost, and how many nodes could crash.
#[derive(Debug, Serialize, JsonSchema)]
pub(crate) struct Faults {
    pub(crate) lose: usize,
    pub(crate) crash: usize,
}

#[derive(Debug, Serialize, JsonSchema)]
pub(crate) struct Stats {
    pub(crate) work: Vec<Work>,
    pub(crate) settled: Vec<Settled>,
    #[schemars(skip_serializing_if = "added_later")]
    pub(crate) most_facts: Option<MostFacts>,
}

/// The rule that made the most facts in grounding, even if that was cut off.
#[derive(Debug, Serialize, JsonSchema)]
pub(crate) struct MostFacts {
    pub(crate) file: String,
    pub(crate) line: usize,
    pub(crate) text: String,
    pub(crate) facts: usize,
}

#[derive(Debug, Serialize, JsonSchema)]
pub(crate) struct Work {
    pub(crate) kind: &'static str,
    pub(crate) seconds: f64,
    pub(crate) calls: usize,
}

/// A question, and the kind of work that answered it.
#[derive(Debug, Serialize, JsonSchema)]
pub(crate) struct Settled {
    pub(crate) question: String,
    pub(crate) by: &'static str,
}

/// What `emit` printed.
#[derive(Debug, Serialize, JsonSchema)]
pub(crate) struct Emission<'a> {
    #[schemars(extend("const" = "dedalus-emit/1"))]
    pub(crate) format: &'static str,
    pub(crate) program: &'a str,
}
