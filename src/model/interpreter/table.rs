//! Relations in memory, with the hash indexes that the plans ask for.

use std::ops::Range;
use std::slice;
use std::sync::Arc;

use index_vec::IndexVec;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use crate::data::{Relation, Tuple, Value};

index_vec::define_index_type! {
    /// A relation's position in a [`Layout`].
    pub(super) struct Slot = u32;
}

/// Distinct tuples, in the order in which they came.
pub(super) type Tuples = IndexSet<Tuple, FxBuildHasher>;

/// Facts that change from step to step.
pub(super) type Database = IndexVec<Slot, Table>;

/// Facts that hold at every step. Nodes with equal input share a table.
pub(super) type Given = IndexVec<Slot, Arc<Table>>;

/// The relations of a database, each with the key columns of its indexes.
#[derive(Debug, Default)]
pub(super) struct Layout(IndexMap<Relation, Vec<Vec<usize>>, FxBuildHasher>);

/// How a key finds rows.
#[derive(Clone, Copy, Debug)]
pub(super) enum Access {
    /// The key is empty.
    All,
    /// The key is a whole row.
    Row,
    Index(usize),
}

impl Layout {
    pub(super) fn add(&mut self, relation: Relation) -> Slot {
        let entry = self.0.entry(relation);
        let slot = Slot::new(entry.index());
        entry.or_default();
        slot
    }

    pub(super) fn slot(&self, relation: Relation) -> Option<Slot> {
        self.0.get_index_of(&relation).map(Slot::new)
    }

    pub(super) fn relations(&self) -> impl Iterator<Item = (Slot, Relation)> {
        self.0.keys().enumerate().map(|(slot, relation)| (Slot::new(slot), *relation))
    }

    /// Plans for lookups by `columns`, which ascend. No table may have been filled yet.
    pub(super) fn access(&mut self, slot: Slot, columns: Vec<usize>, arity: usize) -> Access {
        if columns.is_empty() {
            return Access::All;
        }
        if columns.len() == arity {
            return Access::Row;
        }
        let keys = &mut self.0[slot.index()];
        Access::Index(keys.iter().position(|key| *key == columns).unwrap_or_else(|| {
            keys.push(columns);
            keys.len() - 1
        }))
    }

    pub(super) fn database(&self) -> Database {
        self.0.iter().map(|_| Table::default()).collect()
    }

    pub(super) fn table(&self, slot: Slot, rows: impl IntoIterator<Item = Tuple>) -> Table {
        let mut table = Table::default();
        for row in rows {
            self.insert(slot, &mut table, row);
        }
        table
    }

    /// Adds `row` to the table for `slot` unless it is there, and gives its position.
    pub(super) fn insert(&self, slot: Slot, table: &mut Table, row: Tuple) -> usize {
        let (position, new) = table.rows.insert_full(row);
        if new {
            let keys = &self.0[slot.index()];
            table.indexes.resize_with(keys.len(), FxHashMap::default);
            let row = &table.rows[position];
            for (columns, index) in keys.iter().zip(&mut table.indexes) {
                let key = columns.iter().map(|&column| row[column]).collect();
                index.entry(key).or_default().push(position);
            }
        }
        position
    }

    /// Takes `row` out of the table for `slot`. The last row moves to its position.
    pub(super) fn remove(&self, slot: Slot, table: &mut Table, row: &[Value]) {
        let Some((position, gone)) = table.rows.swap_remove_full(row) else { return };
        let (last, moved) = (table.rows.len(), table.rows.get_index(position));
        for (columns, index) in self.0[slot.index()].iter().zip(&mut table.indexes) {
            let key =
                |row: &Tuple| -> Tuple { columns.iter().map(|&column| row[column]).collect() };
            let listed = index.get_mut(&key(&gone)).expect("every row is in every index");
            let at = listed.iter().rposition(|it| *it == position);
            listed.swap_remove(at.expect("a row is listed under its key"));
            if listed.is_empty() {
                index.remove(&key(&gone));
            }
            let others = moved.and_then(|moved| index.get_mut(&key(moved))).into_iter().flatten();
            others.rev().filter(|it| **it == last).take(1).for_each(|it| *it = position);
        }
    }
}

/// The rows of one relation. A new row comes last.
#[derive(Clone, Debug, Default)]
pub(super) struct Table {
    rows: Tuples,
    indexes: Vec<FxHashMap<Tuple, SmallVec<[usize; 2]>>>,
}

impl Table {
    pub(super) fn len(&self) -> usize {
        self.rows.len()
    }

    pub(super) fn position(&self, row: &[Value]) -> Option<usize> {
        self.rows.get_index_of(row)
    }

    /// The rows from position `start` on.
    pub(super) fn since(&self, start: usize) -> Rows<'_> {
        self.select(start..self.len(), &[])
    }

    pub(super) fn lookup(&self, access: Access, key: &[Value]) -> Rows<'_> {
        match access {
            Access::All => self.since(0),
            Access::Row => self.select(self.position(key).map_or(0..0, |at| at..at + 1), &[]),
            Access::Index(index) => {
                let listed = self.indexes.get(index).and_then(|index| index.get(key));
                self.select(0..0, listed.map_or(&[], |listed| listed))
            }
        }
    }

    fn select<'a>(&'a self, range: Range<usize>, listed: &'a [usize]) -> Rows<'a> {
        Rows { rows: &self.rows, range, listed: listed.iter() }
    }
}

/// Some rows of one table.
pub(super) struct Rows<'a> {
    rows: &'a Tuples,
    range: Range<usize>,
    listed: slice::Iter<'a, usize>,
}

impl<'a> Iterator for Rows<'a> {
    type Item = &'a Tuple;

    fn next(&mut self) -> Option<&'a Tuple> {
        let position = self.range.next().or_else(|| self.listed.next().copied())?;
        Some(&self.rows[position])
    }
}
