//! Windows and lassos, and their wire form. It does not know how they were found.

mod clocks;
mod json;
mod order;
mod output;
mod steps;
pub(crate) mod wire;

pub(crate) use self::clocks::{Clocks, Latest};
pub(crate) use self::order::IntoPast;
pub use self::output::Output;
pub(crate) use self::steps::{Sent, StepId};

use crate::data::{Fact, NodeId, PerNode, PerStep, Text, Time};
use crate::program::Program;

/// Which stable models count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Semantics {
    /// The models of pure(P): no step comes before itself.
    Causal,
    /// The models of pure_SZ(P): a message may arrive in the past.
    Sz,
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
    /// The steps of other nodes at which a detector first tells of this node's crash, in order. They
    /// come after all its steps. [`Trace::link_notices`] finds them.
    pub(crate) notices: Vec<StepId>,
}

/// One local step. Each list is sorted and has no repeats.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Step {
    /// All facts of the relations that head a rule: given, remembered, received or deduced. Among them
    /// are the [hidden](crate::data::Relation::is_hidden) ones.
    pub(crate) facts: Vec<Fact>,
    pub(crate) received: Vec<Fact>,
    pub(crate) sent: Vec<Message>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Message<M = Fact> {
    pub(crate) to: NodeId,
    pub(crate) fact: M,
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
    /// A trace in which no node has taken a step yet.
    pub(crate) fn empty(program: &Program, semantics: Semantics) -> Self {
        let node_traces = program.nodes().iter().map(|node| NodeTrace::new(node.name)).collect();
        Self { semantics, node_traces }
    }

    /// Sets [`NodeTrace::notices`] from the receipts.
    pub(crate) fn link_notices(&mut self, program: &Program) {
        let detectors: Vec<_> = program.marked(|it| it.detector).collect();
        let mut notices: PerNode<_> = self.node_traces.iter().map(|_| Vec::new()).collect();
        let mut heard = rustc_hash::FxHashSet::default();
        for (at, step) in self.steps().take_while(|_| !detectors.is_empty()) {
            for fact in step.received.iter().filter(|fact| detectors.contains(&fact.relation)) {
                let crashed = fact.args.first().and_then(|name| program.node_id(*name));
                if let Some(crashed) = crashed.filter(|_| heard.insert((at.node, fact))) {
                    notices[crashed].push(at);
                }
            }
        }
        for (node_trace, mut notices) in self.node_traces.iter_mut().zip(notices) {
            notices.sort_unstable();
            notices.dedup();
            node_trace.notices = notices;
        }
    }

    pub(crate) fn is_lasso(&self) -> bool {
        self.node_traces.iter().any(|node_trace| node_trace.loop_start.is_some())
    }

    /// Its steps, facts and messages together.
    pub(crate) fn size(&self) -> usize {
        self.steps().map(|(_, step)| 1 + step.facts.len() + step.sent.len()).sum()
    }

    /// The least horizon that the trace fits in.
    pub(crate) fn horizon(&self) -> usize {
        self.node_traces.iter().map(|node_trace| node_trace.steps.len()).max().unwrap_or(0)
    }
}
