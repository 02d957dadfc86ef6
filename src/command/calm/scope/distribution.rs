//! The ways to give each fact of an instance to one node or more.

use serde::{Deserialize, Serialize};

use crate::data::NodeId;
use crate::program::Program;
use crate::query::Error;

/// A set of nodes, one to a bit.
pub(crate) type Holders = u16;

/// For each [slot](super::policy) of an instance, its nodes. With no policy, the slots are its facts in order.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Distribution(pub(crate) Vec<Holders>);

impl Distribution {
    /// Everything at the first node. No distribution comes before it.
    pub(crate) fn central(facts: usize) -> Self {
        Self(vec![1; facts])
    }

    pub(crate) fn replicated(facts: usize, nodes: usize) -> Self {
        Self(vec![everyone(nodes); facts])
    }

    /// The same on a network that has the same nodes, perhaps in another order.
    pub(crate) fn renumbered(&self, from: &Program, to: &Program) -> Self {
        let holders = |slot| {
            let nodes = from.nodes().iter_enumerated().filter(|(id, _)| self.gives(slot, *id));
            nodes
                .filter_map(|(_, node)| to.node_id(node.value()))
                .map(|id| 1 << id.index())
                .sum::<Holders>()
        };
        Self((0..self.0.len()).map(holders).collect())
    }

    pub(crate) fn gives(&self, fact: usize, node: NodeId) -> bool {
        self.0[fact] >> node.index() & 1 == 1
    }
}

pub(super) fn everyone(nodes: usize) -> Holders {
    Holders::MAX >> (Holders::BITS as usize - nodes)
}

/// Lists the distributions on one network, those with the fewest copies first.
#[derive(Debug)]
pub(crate) struct Distributions {
    /// The sets of 0 nodes, of 1 node, and so on.
    by_size: Vec<Vec<Holders>>,
    /// Bit i says that nodes i and i + 1 are interchangeable.
    ties: Holders,
}

impl Distributions {
    /// With `interchangeable` nodes, one distribution stands for all that permute them: that in
    /// which the first fact that tells two neighbours apart is at the earlier one.
    pub(crate) fn new(nodes: usize, interchangeable: bool) -> Self {
        let mut by_size = vec![Vec::new(); nodes + 1];
        (1..=everyone(nodes)).for_each(|set| by_size[set.count_ones() as usize].push(set));
        Self { by_size, ties: if interchangeable { everyone(nodes) >> 1 } else { 0 } }
    }

    /// Whether `test` accepts a distribution of `facts` facts. It sees none after that.
    pub(crate) fn any(
        &self,
        facts: usize,
        test: &mut dyn FnMut(&Distribution) -> Result<bool, Error>,
    ) -> Result<bool, Error> {
        let mut distribution = Distribution::central(facts);
        for copies in facts..=facts * self.nodes() {
            if self.complete(&mut distribution, 0, copies, self.ties, test)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The same, with up to `size` distributions at a time.
    pub(crate) fn any_batch(
        &self,
        facts: usize,
        size: usize,
        test: &mut dyn FnMut(&[Distribution]) -> Result<bool, Error>,
    ) -> Result<bool, Error> {
        let (mut batch, mut filled) = (vec![Distribution(Vec::new()); size], 0);
        let found = self.any(facts, &mut |distribution| {
            batch[filled].0.clone_from(&distribution.0);
            filled = (filled + 1) % size;
            Ok(filled == 0 && test(&batch)?)
        })?;
        Ok(found || (filled > 0 && test(&batch[..filled])?))
    }

    fn nodes(&self) -> usize {
        self.by_size.len() - 1
    }

    /// Places the facts from `fact` on in exactly `copies` copies.
    fn complete(
        &self,
        distribution: &mut Distribution,
        fact: usize,
        copies: usize,
        ties: Holders,
        test: &mut dyn FnMut(&Distribution) -> Result<bool, Error>,
    ) -> Result<bool, Error> {
        let Some(later) = distribution.0.len().checked_sub(fact + 1) else {
            return test(distribution);
        };
        let fewest = copies.saturating_sub(later * self.nodes()).max(1);
        for size in fewest..=self.nodes().min(copies - later) {
            for &set in self.by_size[size].iter().filter(|&&set| ties & !set & (set >> 1) == 0) {
                distribution.0[fact] = set;
                let ties = ties & !(set ^ (set >> 1));
                if self.complete(distribution, fact + 1, copies - size, ties, test)? {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::data::Ordered;

    fn listed(facts: usize, nodes: usize, interchangeable: bool) -> Vec<Distribution> {
        let mut all = Vec::new();
        let found = Distributions::new(nodes, interchangeable).any(facts, &mut |one| {
            all.push(one.clone());
            Ok(false)
        });
        assert!(!found.unwrap());
        all
    }

    #[test]
    fn each_distribution_or_class_is_listed_once_with_the_fewest_copies_first() {
        for (facts, nodes) in (0..4).cartesian_product(1..5) {
            let all = listed(facts, nodes, false);
            assert_eq!(all.len(), usize::from(everyone(nodes)).pow(facts as u32));
            let copies = |one: &Distribution| one.0.iter().map(|set| set.count_ones()).sum::<u32>();
            assert!(all.iter().all_unique() && all.is_sorted_by_key(copies));
            assert_eq!(all[0], Distribution::central(facts));

            let class = |one: &Distribution| {
                let share = |node| (0..facts).filter(|f| one.gives(*f, node)).collect_vec();
                (0..nodes).map(NodeId::new).map(share).ordered().collect_vec()
            };
            let classes = listed(facts, nodes, true).iter().map(class).ordered().collect_vec();
            assert_eq!(classes, all.iter().map(class).ordered().dedup().collect_vec());
        }
    }
}
