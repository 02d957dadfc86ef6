//! The items of a tuple or a set, interned so that a value stays small and cheap to compare.

use std::cmp::Ordering;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::{LazyLock, Mutex, PoisonError};

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Value;

/// A list of values. Like a string, it is never freed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Compound(&'static Interned);

#[derive(Debug)]
struct Interned {
    items: &'static [Value],
    /// Of the items and not of the address, so that the order of a hash table is the same in every run.
    hash: u64,
    depth: usize,
    magnitude: u32,
}

static TABLE: LazyLock<Mutex<FxHashMap<&'static [Value], Compound>>> =
    LazyLock::new(Mutex::default);

impl Compound {
    pub(super) fn new(items: &[Value]) -> Self {
        let mut table = TABLE.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = table.get(items) {
            return *known;
        }
        let compound = Self(Box::leak(Box::new(Interned {
            items: items.to_vec().leak(),
            hash: FxBuildHasher.hash_one(items),
            depth: 1 + items.iter().map(|item| item.depth()).max().unwrap_or(0),
            magnitude: items.iter().map(|item| item.magnitude()).max().unwrap_or(0),
        })));
        table.insert(compound.items(), compound);
        compound
    }

    pub(crate) fn items(self) -> &'static [Value] {
        self.0.items
    }

    pub(super) fn depth(self) -> usize {
        self.0.depth
    }

    pub(super) fn magnitude(self) -> u32 {
        self.0.magnitude
    }
}

impl PartialEq for Compound {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Compound {}

impl Hash for Compound {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.hash);
    }
}

/// Item by item, and a prefix comes first.
impl Ord for Compound {
    fn cmp(&self, other: &Self) -> Ordering {
        if self == other { Ordering::Equal } else { self.items().cmp(other.items()) }
    }
}

impl PartialOrd for Compound {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
