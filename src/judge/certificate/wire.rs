//! The format `dedalus-certificate/1`. Every number that stands for a thing is its position in a list.

use serde::{Deserialize, Serialize};

use crate::model::trace::wire::{Fact, Name, Trace};

/// The evidence for some verdicts on properties, in every run.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(
    expecting = "a certificate: an object with format, max_int, never, sometimes and invariant"
)]
pub(crate) struct Certificate {
    pub(crate) format: Format,
    /// No value that could grow without end passes this, in any run.
    pub(crate) max_int: u32,
    /// The names of the `#never` properties of prefixes that nothing in the invariant breaks.
    pub(crate) never: Vec<String>,
    pub(crate) sometimes: Vec<Witness>,
    /// It holds at the start, each step keeps it, and no step in it has an evaluation error.
    #[serde(deserialize_with = "Option::deserialize")]
    pub(crate) invariant: Option<Invariant>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[cfg_attr(test, schemars(rename = "CertificateFormat"))]
pub(crate) enum Format {
    #[serde(rename = "dedalus-certificate/1")]
    First,
}

/// A `#sometimes` property, and a causal trace that satisfies it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Witness {
    pub(crate) name: String,
    pub(crate) trace: Trace,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Invariant {
    /// It speaks of the part of the program on which these relations, and the rules that can fail,
    /// depend. In that part, a column that nothing looks at is 0.
    pub(crate) reads: Vec<String>,
    pub(crate) form: Form,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub(crate) enum Form {
    States(States),
    Clauses(Clauses),
}

/// The network is in one of these states, or in one with fewer messages.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct States {
    /// A token that a state has more often than this stands for any number of copies.
    pub(crate) copies: u8,
    pub(crate) facts: Vec<Fact>,
    pub(crate) tokens: Vec<Token>,
    pub(crate) ignored: Vec<Ignored>,
    pub(crate) locals: Vec<Local>,
    /// Each is a local state for every node that has not crashed, and then its tokens, each as often as it has it.
    pub(crate) states: Vec<(Vec<u32>, Vec<u32>)>,
    /// The rest of each state. It is left out if no state has a loss, a restart or a queue.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) networks: Vec<Network>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Network {
    /// At least so many messages that are not lossy have been lost.
    pub(crate) lost: u32,
    /// There have been at least so many restarts.
    pub(crate) restarts: u32,
    pub(crate) queues: Vec<Queue>,
}

/// A `#fifo` queue, or all copies of one message that `flying` reads. Any of its lossy messages may be gone.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Queue {
    /// The sender, if it is a `#fifo` queue.
    pub(crate) from: Option<Name>,
    /// Oldest first: the tokens that one step has sent, and how many steps in a row have sent just those.
    /// Null is more than 1, and more than `copies`.
    pub(crate) runs: Vec<(Vec<u32>, Option<u32>)>,
}

/// A copy of a message in flight to the node, or that the node has held the fact.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Token {
    pub(crate) node: Name,
    pub(crate) fact: u32,
    pub(crate) held: bool,
}

/// Facts that may or may not be in a node's memory, and in flight to it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Ignored {
    pub(crate) memory: Vec<u32>,
    pub(crate) messages: Vec<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Local {
    pub(crate) node: Name,
    /// The node's next step, or the first after all its timed facts if that is earlier.
    pub(crate) step: u32,
    /// It also has `logged:T(…)` for each fact in the node's log, and `Start()` if it has just restarted.
    pub(crate) memory: Vec<u32>,
    pub(crate) ignored: u32,
}

/// All of the clauses hold, and nothing is remembered, in flight or held that no atom names.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Clauses {
    pub(crate) atoms: Vec<Atom>,
    /// As in DIMACS: n is the n-th atom, counted from 1, and -n is its negation.
    pub(crate) clauses: Vec<Vec<i32>>,
}

/// Something that is true or false of a state, and false at the start.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub(crate) enum Atom {
    /// The node has taken at least this many steps.
    Steps(Name, u32),
    /// The fact is in the node's memory.
    Memory(Name, Fact),
    /// At least this many copies are in flight to the node. The last such atom of a channel stands
    /// for any number, and stays true.
    Copies(Name, Fact, u32),
    /// The node has held the fact at some step.
    Held(Name, Fact),
    /// There have been at least this many restarts.
    Restarts(u32),
    /// The node has crashed. Only a circuit for another checker has this.
    #[serde(skip)]
    Crashed(Name),
}
