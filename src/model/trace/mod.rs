//! Windows and lassos, and their wire form. It does not know how they were found.

mod json;
mod order;
mod output;
mod schedule;
mod steps;
pub(crate) mod wire;

pub(crate) use self::order::{Clocks, IntoPast};
pub use self::output::Output;
pub(crate) use self::steps::StepId;

use crate::data::{Fact, NodeId, PerNode, PerStep, Text, Time};

/// Which stable models count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Semantics {
    /// The models of pure(P): no step comes before itself.
    Causal,
    /// The models of pure_SZ(P): a message may arrive in the past.
    Sz,
}

/// How many faults a lasso may have.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Faults {
    /// Messages, sent in stems between different nodes, that never arrive.
    pub(crate) lose: usize,
    /// Nodes, never all of them, that stop for good.
    pub(crate) crash: usize,
}

/// What each node holds, receives and sends at each of its steps.
///
/// It is a lasso if some node has a loop, and then the nodes without one have crashed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trace {
    pub(crate) semantics: Semantics,
    pub(crate) node_traces: PerNode<NodeTrace>,
}

/// The steps of one node.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct NodeTrace {
    pub(crate) node: Text,
    pub(crate) steps: PerStep<Step>,
    /// The steps from here on repeat for ever.
    pub(crate) loop_start: Option<Time>,
}

/// One local step. Each list is sorted and has no repeats.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Step {
    /// All facts of the relations that head a rule: given, remembered, received or deduced.
    pub(crate) facts: Vec<Fact>,
    pub(crate) received: Vec<Fact>,
    pub(crate) sent: Vec<Message>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Message {
    pub(crate) to: NodeId,
    pub(crate) fact: Fact,
    pub(crate) arrives: Arrival,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Arrival {
    /// At this step of the addressee.
    At(Time),
    /// Not within the window.
    InFlight,
    Lost,
}

impl Trace {
    pub(crate) fn is_lasso(&self) -> bool {
        self.node_traces.iter().any(|node_trace| node_trace.loop_start.is_some())
    }

    /// The least horizon that the trace fits in.
    pub(crate) fn horizon(&self) -> usize {
        self.node_traces.iter().map(|node_trace| node_trace.steps.len()).max().unwrap_or(0)
    }
}
