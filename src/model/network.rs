//! What may happen to messages and nodes.

use crate::data::NodeId;

/// The rules of the network. A message arrives once, after any delay and in any order, and any
/// number of them may arrive at one step. The default has no faults.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Network {
    /// How many messages, sent in stems between different nodes, may never arrive.
    pub(crate) lose: usize,
    /// How many nodes, never all of them, may stop for good.
    pub(crate) crash: usize,
}

impl Network {
    /// Whether a message may be lost when `lost` others have been.
    pub(crate) fn may_lose(self, lost: usize, from: NodeId, to: NodeId) -> bool {
        let Self { lose, crash: _ } = self;
        from != to && lost < lose
    }

    /// Whether one more of so many `nodes` may crash when `crashed` others have.
    pub(crate) fn may_crash(self, crashed: usize, nodes: usize) -> bool {
        let Self { lose: _, crash } = self;
        crashed < crash && crashed + 1 < nodes
    }
}
