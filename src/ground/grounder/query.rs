//! Grounds a property over the facts that the nodes could hold.

use itertools::Itertools;

use super::plan::Plans;
use super::table::{Layout, Table};
use crate::cancel::{CancelToken, Stop};
use crate::data::{Fact, NodeId};
use crate::ground::{Circuit, Query, Reading};
use crate::program::{Body, Program};

/// An instance of a property's body, over a list of facts.
pub(crate) struct BodyInstance {
    /// The positions of facts in the list, each with whether it must be in the view.
    pub(crate) readings: Vec<(usize, bool)>,
    /// Its arithmetic fails.
    pub(crate) failed: bool,
}

/// The instances of `body` over `facts`, which are distinct and the only ones that could be in view.
pub(crate) fn body_instances(
    program: &Program,
    body: &Body,
    facts: &mut dyn Iterator<Item = (NodeId, &Fact)>,
    cancel: &CancelToken,
) -> Result<Vec<BodyInstance>, Stop> {
    let mut layout = Layout::default();
    let plans = Plans::new(body, &mut layout, &[]);
    let (mut table, mut positions) = (Table::new(&layout), Vec::new());
    for (position, (node, fact)) in facts.enumerate() {
        cancel.check()?;
        if body.atoms().any(|atom| atom.relation == fact.relation) {
            let args = [program.nodes()[node].value()].into_iter().chain(fact.args.iter().copied());
            positions.extend(table.insert(Fact::new(fact.relation, args)).map(|_| position));
        }
    }
    let instances = plans.join(&table, None, cancel)?.into_iter().map(|instance| {
        cancel.check()?;
        let present = instance.matched.iter().map(|fact| (positions[fact.index()], true));
        let absent = plans.blockers(&table, &instance).map(|fact| (positions[fact.index()], false));
        Ok(BodyInstance { readings: present.chain(absent).collect(), failed: instance.failed })
    });
    instances.collect()
}

pub(super) fn ground(circuit: &Circuit, body: &Body, cancel: &CancelToken) -> Result<Query, Stop> {
    let nodes = circuit.nodes.iter_enumerated();
    let facts = nodes.flat_map(|(id, node)| node.facts.iter().map(move |held| (id, held)));
    let facts = facts.collect_vec();
    let mut listed = facts.iter().map(|(node, (fact, _))| (*node, fact));
    let mut query = Query::default();
    for instance in body_instances(&circuit.program, body, &mut listed, cancel)? {
        let readings = instance.readings.iter().map(|&(position, present)| {
            let (node, &(_, fact)) = facts[position];
            Reading { node, fact, present }
        });
        let instances = if instance.failed { &mut query.failures } else { &mut query.matches };
        instances.push(readings.sorted_unstable().dedup().collect());
    }
    for instances in [&mut query.matches, &mut query.failures] {
        instances.sort_unstable();
        instances.dedup();
    }
    Ok(query)
}
