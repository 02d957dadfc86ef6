//! What may happen to messages and nodes.

use crate::data::NodeId;
use crate::program::{Feature, Program};

/// The faults that a run may have. The default has none. The rest of the network's rules are in the
/// program's [`Marks`](crate::program::Marks): without those, a message arrives once, after any delay and
/// in any order, and any number of them may arrive at one step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Network {
    /// How many messages, sent in stems between different nodes, may never arrive. Those of lossy
    /// relations do not count.
    pub(crate) lose: usize,
    /// How many nodes, never all of them, may stop for good.
    pub(crate) crash: usize,
    /// How often nodes may restart, in all.
    pub(crate) restart: usize,
}

impl Network {
    /// The faults that make a difference to a window that is no lasso. Otherwise a lost message looks
    /// like one in flight, and a node that has crashed like a slow one.
    pub(crate) fn on_windows(self, program: &Program) -> Self {
        let Self { lose, crash, restart } = self;
        let losses_show =
            lose > 0 && (program.uses(Feature::Queues) || program.flying().next().is_some());
        let crashes_show = crash > 0 && program.uses(Feature::Detector);
        Self {
            lose: if losses_show { lose } else { 0 },
            crash: if crashes_show { crash } else { 0 },
            restart,
        }
    }

    /// The program as circuits and encodings need it for these faults.
    pub(crate) fn prepare(self, program: &Program) -> Program {
        if self.restart > 0 && !program.restarts() { program.restarting() } else { program.clone() }
    }

    /// Whether a message that is not lossy may be lost when `lost` others have been.
    pub(crate) fn may_lose(self, lost: usize, from: NodeId, to: NodeId) -> bool {
        let Self { lose, crash: _, restart: _ } = self;
        from != to && lost < lose
    }

    /// Whether one more of so many `nodes` may crash when `crashed` others have.
    pub(crate) fn may_crash(self, crashed: usize, nodes: usize) -> bool {
        let Self { lose: _, crash, restart: _ } = self;
        crashed < crash && crashed + 1 < nodes
    }
}
