//! The three classes of monotone queries (survey, Definitions 5.2, 5.5 and 5.9).
//!
//! Any I ∪ J shrinks to I by *removals* of the same kind as J: of one fact, of all facts with one
//! value, or of one connected component. If Q loses a fact on the whole way it does on one removal,
//! so the smallest counterexample is among those.

use itertools::Itertools;

use super::Notion;
use super::instances::{Instance, InstanceId, Instances};
use crate::data::{Fact, Value};

/// The first I and I ∪ J for which Q(I) has a fact that Q(I ∪ J) lacks, and that fact. `query` gives
/// Q, sorted, of the representatives.
pub(super) fn counterexample(
    notion: Notion,
    instances: &Instances,
    query: impl Fn(InstanceId) -> Vec<Fact>,
) -> Option<([InstanceId; 2], Fact)> {
    instances.representatives.iter().find_map(|&larger| {
        let kept = query(larger);
        let smaller = removals(notion, instances, larger).map(|rest| instances.id(&rest));
        smaller.sorted().find_map(|smaller| {
            let mut before = instances.transfer(smaller, &query).into_iter();
            Some(([smaller, larger], before.find(|fact| kept.binary_search(fact).is_err())?))
        })
    })
}

/// Whether Q(I) has a fact at all, for some I that a J of this kind extends.
pub(super) fn could_lose(
    notion: Notion,
    instances: &Instances,
    query: impl Fn(InstanceId) -> Vec<Fact>,
) -> bool {
    let larger = instances.representatives.iter();
    let mut smaller = larger.flat_map(|larger| removals(notion, instances, *larger));
    smaller.any(|rest| !instances.transfer(instances.id(&rest), &query).is_empty())
}

/// What is left of the instance after each removal.
fn removals(
    notion: Notion,
    instances: &Instances,
    id: InstanceId,
) -> impl Iterator<Item = Instance> {
    let facts = instances.facts_of(id).collect_vec();
    let without = |gone: &dyn Fn(&Fact) -> bool| {
        let kept = instances.get(id).iter().zip(&facts).filter(|(_, fact)| !gone(fact));
        kept.map(|(position, _)| *position).collect()
    };
    let values = facts.iter().flat_map(|fact| fact.args.iter().copied()).unique();
    let rests: Vec<_> = match notion {
        Notion::DistinctMonotone => values.map(|v| without(&|fact| touches(fact, &[v]))).collect(),
        Notion::DisjointMonotone => {
            let components = values.map(|value| component(&facts, value));
            components.map(|values| without(&|fact| touches(fact, &values))).collect()
        }
        _ => facts.iter().map(|one| without(&|fact| fact == *one)).collect(),
    };
    rests.into_iter()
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
