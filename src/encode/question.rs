//! What an encoding is asked.

use crate::limits::HORIZON;
use crate::model::Network;
use crate::model::trace::Semantics;
use crate::program::{Program, PropertyId};

/// What all questions of one analysis share.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bounds {
    /// `usize::MAX` asks about every horizon, and is never encoded.
    pub(crate) horizon: usize,
    /// At most `i32::MAX`.
    pub(crate) max_int: u32,
    pub(crate) per_node: bool,
}

impl Bounds {
    pub(crate) fn has_horizon(self) -> bool {
        self.horizon != usize::MAX
    }

    /// The largest horizon that is ever grounded or encoded.
    pub(crate) fn deepest(self) -> usize {
        self.horizon.min(HORIZON.max)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Question {
    pub(crate) semantics: Semantics,
    /// Unless the goal is judged on lassos, only those that make a difference to a window.
    pub(crate) faults: Network,
    pub(crate) goal: Goal,
}

impl Question {
    /// With those of `faults` that matter to the goal.
    pub(crate) fn new(
        program: &Program,
        semantics: Semantics,
        faults: Network,
        goal: Goal,
    ) -> Self {
        let faults = if goal.on_lassos(program) { faults } else { faults.on_windows(program) };
        Self { semantics, faults, goal }
    }
}

/// Which windows are wanted. Unless an evaluation error is the goal, they have none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Goal {
    /// Lassos, told apart by their outputs.
    Outputs,
    /// Prefixes, told apart by their traces.
    Prefixes,
    /// One that satisfies the property's body.
    Property(PropertyId),
    /// One on which the property's own arithmetic fails.
    PropertyArithmetic(PropertyId),
    /// One in which a rule's arithmetic fails, and no value passes `max_int`.
    Arithmetic,
    /// One in which a value passes `max_int`.
    PastMaxInt,
}

impl Goal {
    pub(crate) fn property(self) -> Option<PropertyId> {
        match self {
            Self::Property(id) | Self::PropertyArithmetic(id) => Some(id),
            _ => None,
        }
    }

    pub(crate) fn on_lassos(self, program: &Program) -> bool {
        self == Self::Outputs
            || self.property().is_some_and(|id| program.properties()[id].mode.on_lassos())
    }
}
