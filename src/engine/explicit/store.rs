//! The states that a search has met, without those that another covers.

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::space::Action;
use super::state::{Counting, Key, State};

/// About the bytes that a key takes in the table.
const BYTES_PER_KEY: usize = 130;

pub(super) struct Store {
    counting: Counting,
    /// For each key, its states one after another: a word with the state's number and its length,
    /// and then its words.
    buckets: FxHashMap<Key, Vec<u64>>,
    /// For each state but the first, the state from which it was reached, and how.
    origins: Vec<(u32, Action)>,
    covered: FixedBitSet,
    words: usize,
}

/// The states of a bucket, each with its number.
fn entries(mut bucket: &[u64]) -> impl Iterator<Item = (u32, &[u64])> {
    std::iter::from_fn(move || {
        let (header, rest) = bucket.split_first()?;
        let (words, later) = rest.split_at((header >> 32) as usize);
        bucket = later;
        Some((*header as u32, words))
    })
}

impl Store {
    /// `start` gets the number 0.
    pub(super) fn new(counting: Counting, start: &State) -> Self {
        let buckets = [(start.key.clone(), vec![0])].into_iter().collect();
        Self { counting, buckets, origins: Vec::new(), covered: FixedBitSet::new(), words: 0 }
    }

    /// How many states have been added, those that were covered later too.
    pub(super) fn len(&self) -> usize {
        self.origins.len() + 1
    }

    /// On average, how many states that none covers share a key.
    pub(super) fn crowding(&self) -> usize {
        (self.len() - self.covered.count_ones(..)) / self.buckets.len()
    }

    /// About how many bytes it takes.
    pub(super) fn size(&self) -> usize {
        self.buckets.len() * BYTES_PER_KEY + self.words * 12 + self.len() * 24
    }

    /// The number of a state that covers `state`. The states compared are added to `compared`.
    pub(super) fn cover(&self, state: &State, compared: &mut usize) -> Option<u32> {
        let mut rivals = entries(self.buckets.get(&state.key)?).inspect(|_| *compared += 1);
        Some(rivals.find(|(_, words)| self.counting.covers(words, &state.words))?.0)
    }

    pub(super) fn is_covered(&self, number: u32) -> bool {
        self.covered[number as usize]
    }

    /// Adds a state that none covers, in place of those that it covers, and returns its number.
    pub(super) fn add(&mut self, state: &State, parent: u32, action: Action) -> u32 {
        self.origins.push((parent, action));
        let number = self.origins.len() as u32;
        let bucket = self.buckets.entry(state.key.clone()).or_default();
        self.words -= bucket.len().min(self.words);
        let (mut read, mut kept) = (0, 0);
        while let Some(&header) = bucket.get(read) {
            let end = read + 1 + (header >> 32) as usize;
            if self.counting.covers(&state.words, &bucket[read + 1..end]) {
                self.covered.grow_and_insert(header as u32 as usize);
            } else {
                bucket.copy_within(read..end, kept);
                kept += end - read;
            }
            read = end;
        }
        bucket.truncate(kept);
        bucket.push((state.words.len() as u64) << 32 | u64::from(number));
        bucket.extend_from_slice(&state.words);
        self.words += bucket.len();
        number
    }

    /// The actions from the start to a state.
    pub(super) fn path(&self, mut number: u32) -> Vec<Action> {
        let mut path = Vec::new();
        while let Some(earlier) = number.checked_sub(1) {
            let (parent, action) = self.origins[earlier as usize];
            path.push(action);
            number = parent;
        }
        path.reverse();
        path
    }

    /// The states that none covers and that are `wanted`, by number.
    pub(super) fn states(&self, wanted: &dyn Fn(&State) -> bool) -> Vec<(u32, State)> {
        let states = self.buckets.iter().flat_map(|(key, bucket)| {
            entries(bucket)
                .map(|(number, words)| (number, State { key: key.clone(), words: words.into() }))
        });
        let mut states: Vec<_> = states.filter(|(_, state)| wanted(state)).collect();
        states.sort_unstable_by_key(|(number, _)| *number);
        states
    }
}
