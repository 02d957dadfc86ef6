//! Facts, indexed on the columns that joins look up.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use crate::data::{Fact, Relation, Tuple};

index_vec::define_index_type! {
    /// A fact of one table.
    pub(super) struct FactId = u32;
}

/// An index of a relation on some of its columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Index(usize);

/// The indexes that some join needs. Every table keeps them all.
#[derive(Debug, Default)]
pub(super) struct Layout {
    indexes: FxHashMap<Relation, Vec<(Index, Vec<usize>)>>,
    count: usize,
}

impl Layout {
    pub(super) fn index(&mut self, relation: Relation, columns: Vec<usize>) -> Index {
        let known = self.indexes.entry(relation).or_default();
        if let Some((index, _)) = known.iter().find(|(_, indexed)| *indexed == columns) {
            return *index;
        }
        self.count += 1;
        known.push((Index(self.count), columns));
        Index(self.count)
    }
}

/// A fact gets its number when it is first named, and joins see it once it is published.
pub(super) struct Table<'a> {
    layout: &'a Layout,
    facts: IndexSet<Fact, FxBuildHasher>,
    published: Vec<bool>,
    rows: FxHashMap<(Index, Tuple), SmallVec<[FactId; 4]>>,
}

impl<'a> Table<'a> {
    pub(super) fn new(layout: &'a Layout) -> Self {
        Self {
            layout,
            facts: IndexSet::default(),
            published: Vec::new(),
            rows: FxHashMap::default(),
        }
    }

    pub(super) fn name(&mut self, fact: Fact) -> FactId {
        let (id, _) = self.facts.insert_full(fact);
        self.published.resize(self.facts.len(), false);
        FactId::new(id)
    }

    /// Whether the fact was new to joins.
    pub(super) fn publish(&mut self, id: FactId) -> bool {
        if std::mem::replace(&mut self.published[id.index()], true) {
            return false;
        }
        let fact = &self.facts[id.index()];
        for (index, columns) in self.layout.indexes.get(&fact.relation).into_iter().flatten() {
            let key = columns.iter().map(|column| fact.args[*column]).collect();
            self.rows.entry((*index, key)).or_default().push(id);
        }
        true
    }

    /// Names and publishes `fact`. `None` if joins could see it already.
    pub(super) fn insert(&mut self, fact: Fact) -> Option<FactId> {
        let id = self.name(fact);
        self.publish(id).then_some(id)
    }

    pub(super) fn find(&self, fact: &Fact) -> Option<FactId> {
        self.facts.get_index_of(fact).map(FactId::new)
    }

    pub(super) fn fact(&self, id: FactId) -> &Fact {
        &self.facts[id.index()]
    }

    pub(super) fn facts(&self) -> impl Iterator<Item = (FactId, &Fact)> {
        self.facts.iter().enumerate().map(|(id, fact)| (FactId::new(id), fact))
    }

    pub(super) fn lookup(&self, index: Index, key: Tuple) -> &[FactId] {
        self.rows.get(&(index, key)).map_or(&[], |rows| rows)
    }
}
