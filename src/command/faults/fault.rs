//! Molly's failure model: which faults there may be, and what each does.

use itertools::iproduct;
use serde::Serialize;

use crate::data::{Fact, NodeId, Relation, Value};
use crate::program::Lockstep;

// Molly's three settings. Doc comments here would become part of the schema.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct Bounds {
    // The end of time: rules fire at 1 to `eot`.
    pub(super) eot: usize,
    // The end of finite failures: only what is sent before it can be lost.
    pub(super) eff: usize,
    // The most nodes that crash.
    pub(super) crashes: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Fault {
    /// From `time` on, the node sends nothing to other nodes. It goes on in every other way.
    Crash { time: usize, node: NodeId },
    /// All that `from` sends to `to` at `time` is lost.
    Omission { time: usize, from: NodeId, to: NodeId },
}

impl Bounds {
    /// Every fault that could make a difference.
    pub(super) fn faults(self, lockstep: &Lockstep) -> impl Iterator<Item = Fault> {
        let nodes = lockstep.nodes.indices().collect::<Vec<_>>();
        let crashes = iproduct!(1..self.eot, nodes.clone()).filter(move |_| self.crashes > 0);
        let losses = iproduct!(1..self.eff.min(lockstep.last_read(self.eot)), nodes.clone(), nodes);
        let losses = losses.filter(|(_, from, to)| from != to);
        (crashes.map(|(time, node)| Fault::Crash { time, node }))
            .chain(losses.map(|(time, from, to)| Fault::Omission { time, from, to }))
    }
}

impl Fault {
    /// Whether it stops what `sender` sends to `addressee` at `now`.
    pub(super) fn cuts(self, sender: NodeId, addressee: NodeId, now: usize) -> bool {
        match self {
            Self::Crash { time, node } => node == sender && node != addressee && time <= now,
            Self::Omission { time, from, to } => (from, to, time) == (sender, addressee, now),
        }
    }

    pub(super) fn crashed(self) -> Option<NodeId> {
        match self {
            Self::Crash { node, .. } => Some(node),
            Self::Omission { .. } => None,
        }
    }

    /// Its `crash` facts, which every node holds at all times.
    pub(super) fn notices(self, lockstep: &Lockstep) -> Vec<Fact> {
        let Self::Crash { time, node } = self else { return Vec::new() };
        let notice = |observer| {
            let args = [lockstep.name(observer), lockstep.name(node), Value::Int(time as i32)];
            Fact::new(Relation::crash(), args)
        };
        lockstep.nodes.indices().map(notice).collect()
    }
}

/// The input that cuts a link.
pub(super) fn cut(lockstep: &Lockstep, from: NodeId, to: NodeId) -> Fact {
    Fact::new(Relation::cut(), [lockstep.name(from), lockstep.name(to)])
}
