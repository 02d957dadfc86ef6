//! The instances of a scope, and which of them are renamings of each other.

use index_vec::{IndexVec, index_vec};
use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use crate::cancel::{CancelToken, Stop};
use crate::data::{Fact, Ordered, Value};

index_vec::define_index_type! {
    /// An instance's position in its scope. Smaller instances come first.
    pub(crate) struct InstanceId = u32;
}

/// Positions among the possible facts. Sorted.
pub(crate) type Instance = SmallVec<[u16; 8]>;

/// A scope with fewer instances is listed whatever the limits, and so always gets its report. A
/// larger number lets `calm` run further past a limit; this one takes a few tenths of a second.
const ALWAYS_LISTED: usize = 1 << 17;

/// Two values that trade places.
type Swap = (Value, Value);

#[derive(Clone, Debug)]
pub(crate) struct Instances {
    /// The possible facts. Sorted.
    facts: Vec<Fact>,
    /// The facts that some representative has. Sorted.
    pub(crate) searched: Vec<Fact>,
    all: IndexSet<Instance, FxBuildHasher>,
    /// The first instance of each class of renamings. Only these are searched.
    pub(crate) representatives: Vec<InstanceId>,
    /// For each of the others, a swap that leads towards its representative, and where it leads.
    origins: IndexVec<InstanceId, Option<(usize, InstanceId)>>,
    swaps: Vec<Swap>,
}

impl Instances {
    /// All sets of up to `largest` of `facts`, which are sorted and closed under renaming.
    pub(crate) fn new(
        facts: Vec<Fact>,
        largest: usize,
        interchangeable: &[Value],
        cancel: &CancelToken,
    ) -> Result<Self, Stop> {
        let poll = |listed: usize| if listed < ALWAYS_LISTED { Ok(()) } else { cancel.check() };
        let positions = (0..).take(facts.len());
        let all = (0..=largest).flat_map(|size| positions.clone().combinations(size));
        let all = all.enumerate().map(|(at, one)| poll(at).map(|()| Instance::from_vec(one)));
        let all: IndexSet<_, _> = all.try_collect()?;
        let swaps = interchangeable.iter().copied().tuple_windows().collect();
        let (origins, count) = (index_vec![None; all.len()], all.len());
        let (searched, representatives) = Default::default();
        let mut instances = Self { facts, searched, all, representatives, origins, swaps };
        instances.find_classes(&|| poll(count))?;
        let used = instances.representatives.iter().flat_map(|id| instances.get(*id));
        let used = used.unique().ordered().map(|fact| instances.facts[usize::from(*fact)].clone());
        instances.searched = used.collect();
        Ok(instances)
    }

    /// Swaps of neighbours generate every renaming, so a class is all that they reach.
    fn find_classes(&mut self, poll: &dyn Fn() -> Result<(), Stop>) -> Result<(), Stop> {
        let image = |swap: &Swap| {
            let swapped = self.facts.iter().map(|fact| swapped(fact, *swap));
            swapped.map(|fact| self.facts.partition_point(|other| *other < fact) as u16).collect()
        };
        let images: Vec<Vec<u16>> = self.swaps.iter().map(image).collect();
        for first in self.origins.indices() {
            if self.origins[first].is_some() {
                continue;
            }
            self.representatives.push(first);
            let mut open = std::collections::VecDeque::from([first]);
            while let Some(known) = open.pop_front() {
                poll()?;
                for (swap, image) in images.iter().enumerate() {
                    let renamed = self.get(known).iter().map(|fact| image[usize::from(*fact)]);
                    let renamed = self.id(&renamed.sorted_unstable().collect());
                    if renamed != first && self.origins[renamed].is_none() {
                        self.origins[renamed] = Some((swap, known));
                        open.push_back(renamed);
                    }
                }
            }
        }
        Ok(())
    }

    pub(crate) fn get(&self, id: InstanceId) -> &Instance {
        &self.all[id.index()]
    }

    pub(crate) fn id(&self, instance: &Instance) -> InstanceId {
        let position = self.all.get_index_of(instance);
        InstanceId::new(position.expect("a scope is closed under subsets and renaming"))
    }

    pub(crate) fn facts_of(&self, id: InstanceId) -> impl Iterator<Item = &Fact> {
        self.get(id).iter().map(|fact| &self.facts[usize::from(*fact)])
    }

    /// What holds of `id`, in order, given what `of` says holds of its representative.
    pub(crate) fn transfer(
        &self,
        id: InstanceId,
        of: impl FnOnce(InstanceId) -> Vec<Fact>,
    ) -> Vec<Fact> {
        let path = std::iter::successors(self.origins[id], |(_, next)| self.origins[*next]);
        let path = path.collect_vec();
        let mut facts = of(path.last().map_or(id, |(_, representative)| *representative));
        for (swap, _) in path.iter().rev() {
            facts.iter_mut().for_each(|fact| *fact = swapped(fact, self.swaps[*swap]));
        }
        facts.sort_unstable();
        facts
    }
}

fn swapped(fact: &Fact, (one, other): Swap) -> Fact {
    let args = fact.args.iter().map(|&value| match value {
        _ if value == one => other,
        _ if value == other => one,
        _ => value,
    });
    Fact::new(fact.relation, args)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::Relation;

    #[test]
    fn graphs_on_three_values_fall_into_the_known_classes() {
        let values = [1, 2, 3].map(Value::Int);
        let edges = values.into_iter().cartesian_product(values);
        let edges = edges.map(|(from, to)| Fact::new(Relation::new("R"), [from, to]));
        let instances =
            Instances::new(edges.collect(), 9, &values, &CancelToken::default()).unwrap();
        // The number of binary relations on three unlabelled points.
        assert_eq!(instances.representatives.len(), 104);
        let facts = |id| instances.facts_of(id).cloned().collect_vec();
        for id in instances.origins.indices() {
            assert_eq!(instances.transfer(id, facts), facts(id));
        }
    }
}
