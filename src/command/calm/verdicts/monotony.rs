//! The three classes of monotone queries (survey, Definitions 5.2, 5.5 and 5.9).
//!
//! Any I ∪ J shrinks to I by *removals* of the same kind as J: of one fact, of all facts with one
//! value, or of one connected component. If Q loses a fact on the whole way it does on one removal,
//! so the smallest counterexample is among those.

use itertools::Itertools;

use crate::cancel::{CancelToken, Stop};
use crate::command::calm::notion::Notion;
use crate::command::calm::scope::instances::{Instance, InstanceId, Instances};
use crate::data::{Fact, Ordered, Value};

pub(super) enum Monotony {
    /// The first I and I ∪ J for which Q(I) has a fact that Q(I ∪ J) lacks, and that fact.
    Loses([InstanceId; 2], Fact),
    Keeps,
    /// Q(I) is empty for each I that a J of this kind extends.
    NothingToLose,
}

/// `query` gives Q, sorted, of the representatives.
pub(super) fn test(
    notion: Notion,
    instances: &Instances,
    query: &dyn Fn(InstanceId) -> Vec<Fact>,
    cancel: &CancelToken,
) -> Result<Monotony, Stop> {
    let mut found = Monotony::NothingToLose;
    for &larger in &instances.representatives {
        cancel.check()?;
        let kept = query(larger);
        for smaller in
            removals(notion, instances, larger).iter().map(|rest| instances.id(rest)).ordered()
        {
            for fact in instances.transfer(smaller, query) {
                if kept.binary_search(&fact).is_err() {
                    return Ok(Monotony::Loses([smaller, larger], fact));
                }
                found = Monotony::Keeps;
            }
        }
    }
    Ok(found)
}

/// What is left of the instance after each removal.
fn removals(notion: Notion, instances: &Instances, id: InstanceId) -> Vec<Instance> {
    let facts = instances.facts_of(id).collect_vec();
    let without = |gone: &dyn Fn(&Fact) -> bool| {
        let kept = instances.get(id).iter().zip(&facts).filter(|(_, fact)| !gone(fact));
        kept.map(|(position, _)| *position).collect()
    };
    let values = facts.iter().flat_map(|fact| fact.args.iter().copied()).unique();
    match notion {
        Notion::DistinctMonotone => values.map(|v| without(&|fact| touches(fact, &[v]))).collect(),
        Notion::DisjointMonotone => {
            let components = values.map(|value| component(&facts, value));
            components.map(|values| without(&|fact| touches(fact, &values))).collect()
        }
        _ => facts.iter().map(|one| without(&|fact| fact == *one)).collect(),
    }
}

fn touches(fact: &Fact, values: &[Value]) -> bool {
    fact.args.iter().any(|value| values.contains(value))
}

/// The values that chains of `facts` link to `value`.
fn component(facts: &[&Fact], value: Value) -> Vec<Value> {
    let mut values = vec![value];
    loop {
        let linked = facts.iter().filter(|fact| touches(fact, &values)).flat_map(|fact| &fact.args);
        match linked.copied().find(|value| !values.contains(value)) {
            Some(new) => values.push(new),
            None => return values,
        }
    }
}
