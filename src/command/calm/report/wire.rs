//! The JSON form of `calm`'s report. A key, once released, keeps its name and its meaning.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use crate::command::calm::Notion;
use crate::model::trace::wire::{Fact, Name, Output, Trace};
use crate::render::wire::{Faults, Note, Stop, Verdict};

/// What `calm` found.
#[derive(Debug, Serialize, JsonSchema)]
pub(crate) struct Report {
    pub(super) format: Format,
    /// What was searched, in words.
    #[schemars(skip_serializing_if = "added_later")]
    pub(super) searched: String,
    /// Each input column has the integers from 1 up to this.
    pub(super) values: usize,
    /// For each input relation, all the values of each column.
    #[schemars(skip_serializing_if = "added_later")]
    pub(super) columns: BTreeMap<&'static str, Vec<Vec<Argument>>>,
    /// The nodes of the largest network.
    pub(super) nodes: usize,
    pub(super) horizon: usize,
    pub(super) max_facts: Option<usize>,
    pub(super) faults: Faults,
    pub(super) instances: usize,
    pub(super) networks: Vec<Network>,
    /// `complete` for the networks of `--nodes`, and `own` for the file's.
    #[schemars(skip_serializing_if = "added_later")]
    pub(super) topology: &'static str,
    /// A second scope that was searched, since the defaults did not reach all of the program.
    #[schemars(skip_serializing_if = "added_later")]
    pub(super) wider: Option<Wider>,
    /// The required verdicts as one. It decides the exit status.
    pub(super) outcome: Verdict,
    pub(super) required: Vec<Notion>,
    /// All ten. A yes holds within the scope and the horizon.
    pub(super) verdicts: BTreeMap<Notion, Judgement>,
    pub(super) points_of_order: Vec<PointOfOrder>,
    pub(super) classes: BTreeMap<&'static str, Class>,
    /// Empty without a specification.
    pub(super) spec_classes: BTreeMap<&'static str, Class>,
    pub(super) notes: Vec<Note>,
    /// The limit that ended the search, if one did.
    pub(super) stopped: Option<Stop>,
    /// How many distributions went to `check`. Only on request, since it differs from run to run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) checked: Option<usize>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub(super) enum Format {
    #[serde(rename = "dedalus-calm/1")]
    First,
}

#[derive(Debug, Serialize, JsonSchema)]
pub(crate) struct Network {
    pub(super) nodes: usize,
    pub(super) distributions: usize,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(untagged)]
pub(super) enum Argument {
    Int(i32),
    Str(&'static str),
}

#[derive(Debug, Serialize, JsonSchema)]
pub(crate) struct Wider {
    pub(super) values: usize,
    /// The nodes of the largest network.
    pub(super) nodes: usize,
    pub(super) max_facts: Option<usize>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub(crate) struct Judgement {
    pub(super) holds: Verdict,
    /// What the text report has beside the verdict.
    #[schemars(skip_serializing_if = "added_later")]
    pub(super) reason: String,
    /// What the text report adds to the witness.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) remark: Option<String>,
    /// For a no: one, or the two that disagree.
    pub(super) witnesses: Vec<Witness>,
    /// The output fact that comes too early, does not come without a message, or is taken away.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) fact: Option<Fact>,
    /// What the specification answers on the witness.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) expected: Option<Output>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub(crate) struct Witness {
    /// Every node of the network, with its input facts.
    pub(super) input: BTreeMap<Name, Vec<Fact>>,
    /// Null only if a limit was reached.
    pub(super) output: Option<Output>,
    /// A lasso with that output, or a prefix against soundness. Null only if a limit was reached.
    pub(super) trace: Option<Trace>,
}

/// A negation or an aggregate that a message can reach.
#[derive(Debug, Serialize, JsonSchema)]
pub(crate) struct PointOfOrder {
    pub(super) file: String,
    pub(super) line: usize,
    /// `negation` or `aggregate`.
    pub(super) kind: &'static str,
    /// The relation that is negated or aggregated.
    pub(super) relation: &'static str,
    /// A nearest message relation that reaches it.
    pub(super) message: &'static str,
}

#[derive(Debug, Serialize, JsonSchema)]
pub(crate) struct Class {
    pub(super) member: bool,
    /// Why not, in words.
    pub(super) reason: Option<String>,
    /// Those that apply.
    pub(super) theorems: Vec<Theorem>,
    /// For each theorem of the class that does not apply, why not, in words.
    #[schemars(skip_serializing_if = "added_later")]
    pub(super) obstacles: Vec<String>,
}

/// If the premise holds at all sizes, so do the conclusions. Without a premise, they hold of the
/// specification's query.
#[derive(Debug, Serialize, JsonSchema)]
pub(crate) struct Theorem {
    pub(super) premise: Option<Notion>,
    pub(super) conclusions: Vec<Notion>,
    pub(super) source: &'static str,
}
