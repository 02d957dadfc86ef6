//! Which windows an encoding has, and how closely it follows their messages.

use crate::encode::{Goal, Question};
use crate::ground::Circuit;
use crate::model::Network;
use crate::model::trace::Semantics;
use crate::program::{Mode, Program};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Shape {
    pub(crate) semantics: Semantics,

    pub(crate) faults: Network,
    /// At most that of the circuit.
    pub(crate) horizon: usize,
    pub(crate) extent: Extent,
    pub(crate) precision: Precision,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Extent {
    /// Every node takes every step.
    Prefix,
    /// Each node has an end of its own.
    Window,
    /// A window in which nodes may be *frozen*: nothing that they send at their last step arrives,
    /// so the last steps of frozen nodes are causally unordered. Under SZ a step may need a message that
    /// its own node sends later, so there a frozen node is read at any one step, and goes on.
    Cut,
    Lasso,
}

/// Each has all the constraints of those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Precision {
    /// Which channels are used, and causality between first events. Linear in the horizon.
    Flow,
    /// Also small counts of sends and receipts.
    Counted,
    /// Also all counts, and causality between the k-th send and the k-th receipt.
    Ordered,
    /// Exact: each message chooses its arrival.
    Paired,
}

impl Shape {
    pub(crate) fn new(
        program: &Program,
        question: Question,
        horizon: usize,
        precision: Precision,
    ) -> Self {
        let Question { semantics, faults, goal } = question;
        let extent = match goal.property().map(|id| program.properties()[id].mode) {
            _ if goal.on_lassos(program) => Extent::Lasso,
            _ if goal == Goal::Prefixes => Extent::Prefix,
            Some(Mode::Now) => Extent::Cut,
            _ => Extent::Window,
        };
        let faults = if extent == Extent::Lasso { faults } else { faults.on_windows(program) };
        Self { semantics, faults, horizon, extent, precision }
    }

    pub(super) fn is_lasso(self) -> bool {
        self.extent == Extent::Lasso
    }

    pub(super) fn is_causal(self) -> bool {
        self.semantics == Semantics::Causal
    }

    /// Whether every loop ends at the horizon. Any lasso can be made so by repeating steps of its
    /// loops, and at the weakest precision that changes nothing.
    pub(super) fn is_rotated(self) -> bool {
        self.is_lasso() && self.precision == Precision::Flow
    }

    /// How far messages are counted.
    pub(super) fn cap(self) -> usize {
        match self.precision {
            Precision::Flow => 1,
            Precision::Counted => self.horizon.min(3),
            Precision::Ordered | Precision::Paired => self.horizon,
        }
    }

    /// About how many literals the encoding has.
    pub(crate) fn size(self, circuit: &Circuit) -> usize {
        let senders: usize = circuit.channels.iter().map(|channel| channel.senders.len()).sum();
        let step = circuit.size() + 3 * (senders + circuit.channels.len()) * self.cap();
        step.saturating_mul(self.horizon)
    }
}
