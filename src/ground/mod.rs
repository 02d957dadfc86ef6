//! Each node's step as a Boolean circuit over the facts that it could ever hold.
//!
//! The program is grounded once, without time. The tuned encodings copy these gates for each step
//! that they need, and the simulator evaluates them. No code is shared with the interpreter.

mod builder;
mod clock;
mod counts;
mod depth;
mod gate;
mod grounder;
mod influence;
mod playback;
#[cfg(test)]
mod tests;

use index_vec::IndexVec;

pub(crate) use self::builder::Builder;
pub(crate) use self::clock::Clock;
pub(crate) use self::counts::FactCounts;
pub(crate) use self::gate::{Gate, GateId, Gates, Input, Signal, Values, all};
pub(crate) use self::grounder::query::body_instances;
pub(crate) use self::grounder::symbolic::{SymbolicRules, SymbolicStep};
pub(crate) use self::grounder::unrolling::{Held, Unroller};
pub(crate) use self::grounder::{Channels, Extras, free_channels, handles};
pub(crate) use self::influence::Ternary;
pub(crate) use self::playback::NodeSchedule;
use crate::data::{Fact, NodeId, PerNode};
use crate::program::{Program, PropertyId};

index_vec::define_index_type! {
    pub(crate) struct ChannelId = u32;
}

/// A whole network. It is exact for every window within the horizon that it was built for.
#[derive(Debug)]
pub(crate) struct Circuit {
    pub(crate) program: Program,
    pub(crate) horizon: usize,
    /// It has only the values of [`Extras::values`]. Those of causal runs need not do for SZ.
    pub(crate) follows_values: bool,
    pub(crate) nodes: PerNode<NodeCircuit>,
    pub(crate) channels: IndexVec<ChannelId, Channel>,
    pub(crate) queries: IndexVec<PropertyId, Query>,
}

/// One step of one node: from its phase, memory and receipts to its facts, next memory and sends.
#[derive(Debug)]
pub(crate) struct NodeCircuit {
    pub(crate) gates: Gates,
    pub(crate) clock: Clock,
    /// What [`Input::Memory`] reads at the next step. Memory that no message can influence is in
    /// the clock instead.
    pub(crate) next: Vec<Signal>,
    /// The fact of each of those cells.
    pub(crate) cells: Vec<Fact>,
    /// The channel that [`Input::Receipt`] reads.
    pub(crate) inbox: Vec<ChannelId>,
    /// The facts that [`Input::Choice`] reads, as a step's input has them: those that rules could offer,
    /// and `Start()` for a restart. Sorted.
    pub(crate) choices: Vec<Fact>,
    /// Sorted by addressee, then by fact.
    pub(crate) sends: Vec<(ChannelId, Signal)>,
    /// The facts of the relations that head a rule or that a property reads. Sorted.
    pub(crate) facts: Vec<(Fact, Signal)>,
    pub(crate) bad_arithmetic: Signal,
    pub(crate) past_max_int: Signal,
    /// The horizon has kept out a fact that a later step could hold.
    pub(crate) cut_short: bool,
}

/// An addressee and a fact that could be sent to it.
#[derive(Debug)]
pub(crate) struct Channel {
    pub(crate) to: NodeId,
    pub(crate) fact: Fact,
    /// Its place in the addressee's inbox.
    pub(crate) slot: usize,
    pub(crate) senders: Vec<(NodeId, Signal)>,
    /// `None` in a circuit with open input.
    free: Option<bool>,
}

impl Channel {
    /// No send on it rests on a receipt from it, so under SZ it is ample once it is sent in a loop.
    pub(crate) fn is_free(&self) -> bool {
        self.free.expect("a circuit with open input is not asked for free channels")
    }
}

/// The ground instances of a property's body, each a conjunction over the view.
#[derive(Debug, Default)]
pub(crate) struct Query {
    pub(crate) matches: Vec<Vec<Reading>>,
    /// The instances whose arithmetic fails.
    pub(crate) failures: Vec<Vec<Reading>>,
}

/// That a node's fact is in the view, or is not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Reading {
    pub(crate) node: NodeId,
    pub(crate) fact: Signal,
    pub(crate) present: bool,
}

impl Circuit {
    /// Whether it is the same at every larger horizon.
    pub(crate) fn is_closed(&self) -> bool {
        self.nodes.iter().all(|node| !node.cut_short && node.clock.repeats_from.is_some())
    }

    pub(crate) fn may_pass_max_int(&self) -> bool {
        self.nodes.iter().any(|node| node.past_max_int != Signal::FALSE)
    }

    pub(crate) fn is_free(&self, to: NodeId, fact: &Fact) -> bool {
        let mut inbox = self.nodes[to].inbox.iter().map(|id| &self.channels[*id]);
        inbox.any(|channel| channel.fact == *fact && channel.is_free())
    }

    /// The number of wires, which is what one step of every node costs.
    pub(crate) fn size(&self) -> usize {
        self.nodes.iter().map(NodeCircuit::size).sum()
    }

    /// Each node's facts of output relations.
    pub(crate) fn outputs(&self) -> impl Iterator<Item = (NodeId, &Fact, Signal)> {
        let facts = self.nodes.iter_enumerated().flat_map(|(id, node)| {
            node.facts.iter().map(move |(fact, signal)| (id, fact, *signal))
        });
        facts.filter(|(_, fact, _)| self.program.signature(fact.relation).output)
    }
}

impl NodeCircuit {
    /// The position of the restart among the choices, if there can be one.
    pub(crate) fn restart(&self) -> Option<usize> {
        self.choices.binary_search(&Fact::start()).ok()
    }

    /// Where `fact` holds. Its relation must be listed.
    pub(crate) fn signal(&self, fact: &Fact) -> Signal {
        self.facts
            .binary_search_by(|(other, _)| other.cmp(fact))
            .map_or(Signal::FALSE, |at| self.facts[at].1)
    }

    pub(crate) fn size(&self) -> usize {
        self.gates.wires() + self.next.len() + self.sends.len() + self.facts.len()
    }
}
