//! Grounds a property over the facts that the nodes could hold.

use index_vec::IndexVec;
use itertools::Itertools;

use super::plan::Plans;
use super::table::{FactId, Layout, Table};
use crate::cancel::{CancelToken, Stop};
use crate::data::Fact;
use crate::ground::{Circuit, Query, Reading};
use crate::program::Body;

pub(super) fn ground(circuit: &Circuit, body: &Body, cancel: &CancelToken) -> Result<Query, Stop> {
    let mut layout = Layout::default();
    let plans = Plans::new(body, &mut layout, &[]);
    let mut table = Table::new(&layout);
    let mut readings = IndexVec::<FactId, Reading>::new();
    for (node, gates) in circuit.nodes.iter_enumerated() {
        let location = circuit.program.nodes()[node].value();
        for (fact, signal) in &gates.facts {
            cancel.check()?;
            if body.atoms().any(|atom| atom.relation == fact.relation) {
                table.insert(Fact::new(
                    fact.relation,
                    [location].into_iter().chain(fact.args.iter().copied()),
                ));
                readings.push(Reading { node, fact: *signal, present: true });
            }
        }
    }

    let mut query = Query::default();
    for instance in plans.join(&table, None, cancel)? {
        cancel.check()?;
        let present = instance.matched.iter().map(|fact| readings[*fact]);
        let absent = plans
            .blockers(&table, &instance)
            .map(|fact| Reading { present: false, ..readings[fact] });
        let instances = if instance.failed { &mut query.failures } else { &mut query.matches };
        instances.push(present.chain(absent).sorted_unstable().dedup().collect());
    }
    for instances in [&mut query.matches, &mut query.failures] {
        instances.sort_unstable();
        instances.dedup();
    }
    Ok(query)
}
