//! What the text of a program shows, with no search: its points of order and its classes.

mod classes;
mod datalog;
mod order;
mod transducer;

pub(crate) use self::classes::{Breach, Membership, Theorem};
pub(crate) use self::order::{PointOfOrder, points_of_order};

use super::{Findings, Notion, Scope};
use crate::query::Verdict;

#[derive(Clone, Debug)]
pub(crate) struct Picture {
    pub(crate) points: Vec<PointOfOrder>,
    pub(crate) classes: Vec<Membership>,
    /// The classes of the specification, if there is one.
    pub(crate) spec_classes: Vec<Membership>,
}

impl Picture {
    pub(crate) fn new(scope: &Scope) -> Self {
        Self {
            points: points_of_order(scope.program()),
            classes: classes::of_program(scope.program(), scope.options.faults()),
            spec_classes: scope.spec().map(classes::of_query).unwrap_or_default(),
        }
    }

    /// Each theorem whose premise holds in the scope though a conclusion fails, with those two. That
    /// premise must fail at some larger size. Coordination-freeness fails only up to the horizon.
    pub(crate) fn beyond_scope(&self, findings: &Findings) -> Vec<(Theorem, [Notion; 2])> {
        let is_refuted = |notion: &&Notion| {
            **notion != Notion::CoordinationFree && findings.holds(**notion) == Verdict::No
        };
        let theorems = self.classes.iter().flat_map(|class| &class.theorems);
        let clash = |theorem: &Theorem| {
            let premise = theorem.premise.filter(|one| findings.holds(*one) == Verdict::Yes)?;
            Some((*theorem, [premise, *theorem.conclusions.iter().find(is_refuted)?]))
        };
        theorems.filter(|theorem| theorem.obstacle.is_none()).filter_map(clash).collect()
    }
}
