//! The ground instances of a property.

use index_vec::IndexVec;
use itertools::Itertools;

use super::{GateMaker, Join, nothing_given};
use crate::cancel::{CancelToken, Stop};
use crate::data::{Fact, NodeId};
use crate::model::interpreter::join::{Meter, Scope};
use crate::model::interpreter::table::{Layout, Slot};
use crate::model::interpreter::view::located;
use crate::program::Property;

/// A literal of an instance of a property: one of `facts` is in its node's view, or none is.
pub(crate) struct GroundLiteral {
    pub(crate) node: NodeId,
    /// Positions in the list of facts.
    pub(crate) facts: Vec<usize>,
    pub(crate) is_negated: bool,
}

impl GateMaker<'_> {
    /// The instances of the property's body, and those whose arithmetic fails, if only `facts`
    /// could be in view. Those must be distinct, and fit the program.
    pub(crate) fn instances(
        &self,
        property: &Property,
        facts: &[(NodeId, &Fact)],
        cancel: &CancelToken,
    ) -> Result<Vec<Vec<GroundLiteral>>, Stop> {
        let (program, mut layout, meter) = (self.program, Layout::default(), Meter::new(cancel));
        let join = Join::new(program, &property.body, &mut layout);
        let mut held = layout.database();
        let mut places: IndexVec<Slot, _> = layout.relations().map(|_| Vec::new()).collect();
        for (place, (node, fact)) in facts.iter().enumerate() {
            if let Some(slot) = layout.slot(fact.relation) {
                let position = layout.insert(
                    slot,
                    &mut held[slot],
                    located(program.nodes()[*node].value(), fact),
                );
                assert_eq!(position, places[slot].len(), "the facts are distinct");
                places[slot].push(place);
            }
        }
        let mut instances = Vec::new();
        join.run(Scope::new(&nothing_given(&layout), &held, &meter), &mut |_, atoms, _| {
            // A negated atom with no row says nothing.
            let literals = atoms.into_iter().filter_map(|(slot, rows, is_negated)| {
                let rows = rows.into_iter().map(|row| places[slot][row]).collect_vec();
                Some(GroundLiteral { node: facts[*rows.first()?].0, facts: rows, is_negated })
            });
            instances.push(literals.collect());
        });
        meter.rows().map(|_| instances)
    }
}
