//! Stable sorts that share one copy of the sorting code.
//!
//! The standard sorts are compiled again for each element type and each closure, at about 10 KB
//! and a quarter of a second a copy. These sort positions instead, and call the comparison through
//! a pointer, which can take five times as long to run. Inner loops use `sort_unstable`.

use std::cmp::Ordering;
use std::vec;

/// Stable sorts of a slice.
pub(crate) trait Order<T> {
    fn order_by(&mut self, compare: impl FnMut(&T, &T) -> Ordering);

    fn order_by_key<K: Ord>(&mut self, mut key: impl FnMut(&T) -> K) {
        self.order_by(|left, right| key(left).cmp(&key(right)));
    }

    fn order(&mut self)
    where
        T: Ord,
    {
        self.order_by(T::cmp);
    }
}

impl<T> Order<T> for [T] {
    fn order_by(&mut self, mut compare: impl FnMut(&T, &T) -> Ordering) {
        let swaps = swaps(self.len(), &mut |left, right| compare(&self[left], &self[right]));
        for (position, &other) in swaps.iter().enumerate() {
            self.swap(position, other);
        }
    }
}

/// Stable sorts of an iterator's items.
pub(crate) trait Ordered: Iterator + Sized {
    fn ordered_by(
        self,
        compare: impl FnMut(&Self::Item, &Self::Item) -> Ordering,
    ) -> vec::IntoIter<Self::Item> {
        let mut items: Vec<_> = self.collect();
        items.order_by(compare);
        items.into_iter()
    }

    fn ordered_by_key<K: Ord>(
        self,
        mut key: impl FnMut(&Self::Item) -> K,
    ) -> vec::IntoIter<Self::Item> {
        self.ordered_by(|left, right| key(left).cmp(&key(right)))
    }

    fn ordered(self) -> vec::IntoIter<Self::Item>
    where
        Self::Item: Ord,
    {
        self.ordered_by(Ord::cmp)
    }

    /// `collect` for a `BTreeSet` or a `BTreeMap`, whose own `collect` brings a copy of the sort.
    fn collect_tree<C: Default + Extend<Self::Item>>(self) -> C {
        let mut tree = C::default();
        tree.extend(self);
        tree
    }
}

impl<I: Iterator> Ordered for I {}

/// For each position in turn, the position to swap it with, so that the items end up sorted.
fn swaps(len: usize, compare: &mut dyn FnMut(usize, usize) -> Ordering) -> Vec<usize> {
    let mut sources: Vec<usize> = (0..len).collect();
    sources.sort_by(|&left, &right| compare(left, right));
    for position in 0..len {
        // An item that stood before this position has been swapped away, perhaps several times.
        while sources[position] < position {
            sources[position] = sources[sources[position]];
        }
    }
    sources
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use rand::{Rng, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::Ordered;

    #[test]
    fn the_shared_sort_agrees_with_the_standard_stable_sort() {
        let mut random = ChaCha8Rng::seed_from_u64(0);
        for len in 0..200 {
            let mut items: Vec<(u8, usize)> =
                (0..len).map(|position| (random.random_range(0..20), position)).collect();
            let ordered: Vec<_> = items.iter().copied().ordered_by_key(|item| item.0).collect();
            items.sort_by_key(|item| item.0);
            assert_eq!(ordered, items);
        }
    }

    #[test]
    fn the_last_value_of_a_key_wins_as_in_collect() {
        let map: BTreeMap<_, _> = [(2, 'a'), (1, 'b'), (2, 'c')].into_iter().collect_tree();
        assert_eq!(Vec::from_iter(map), [(1, 'b'), (2, 'c')]);
    }
}
