//! The JSON form of a log: that of a trace and its steps, with nearly every key optional.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::model::trace::wire::{Arrival, Fact, Format, Name, Semantics};

pub(super) type Unknown = BTreeMap<String, Value>;

/// What a log starts with: a line that has `observe`, a whole trace, or else its first step.
#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(expecting = "a step such as {\"node\": \"a\", \"step\": 0, \"facts\": []}, or a trace")]
pub(crate) struct Heading {
    #[serde(rename = "format")]
    _format: Option<Format>,
    /// Not read: the semantics to judge by is the caller's choice.
    #[serde(rename = "semantics")]
    _semantics: Option<Semantics>,
    /// The relations that `facts` lists. By default, all that head a rule.
    pub(super) observe: Option<Vec<String>>,
    #[serde(rename = "loop")]
    pub(super) loops: Option<BTreeMap<Name, Option<u32>>>,
    /// If it is there, no line follows.
    // They are only counted here, and read one by one, so that a limit can stop a long trace.
    #[cfg_attr(test, schemars(with = "Option<Vec<Step>>"))]
    pub(super) steps: Option<Vec<IgnoredAny>>,
    #[serde(flatten)]
    #[cfg_attr(test, schemars(skip))]
    pub(super) unknown: Unknown,
}

/// One step of one node. A key that is missing or null is unobserved.
#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(expecting = "a step: an object with node, step, and any of facts, received and sent")]
pub(crate) struct Step {
    pub(super) node: Name,
    /// The time on the node's own clock, from 0.
    pub(super) step: u32,
    /// The node has restarted since its last step. If the key is missing, it has not.
    pub(super) restarted: Option<bool>,
    /// All facts of the observed relations, the received ones too.
    pub(super) facts: Option<Vec<Fact>>,
    /// All facts that arrive at this step.
    pub(super) received: Option<Vec<Fact>>,
    /// All messages, each once, and none to a value that is no node.
    pub(super) sent: Option<Vec<Message>>,
    #[serde(flatten)]
    #[cfg_attr(test, schemars(skip))]
    pub(super) unknown: Unknown,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(expecting = "a message: an object with to, fact and perhaps arrives")]
pub(super) struct Message {
    pub(super) to: Name,
    pub(super) fact: Fact,
    pub(super) arrives: Option<Arrival>,
    #[serde(flatten)]
    #[cfg_attr(test, schemars(skip))]
    pub(super) unknown: Unknown,
}
