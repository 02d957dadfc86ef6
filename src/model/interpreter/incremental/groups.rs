//! The groups of a rule with aggregates, kept up to date as valuations come and go.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::data::{Tuple, Value};
use crate::model::interpreter::rule::Planned;
use crate::model::interpreter::valuation::Valuation;
use crate::program::Function;

/// A row of a rule. `None` stands for one whose arithmetic fails.
pub(super) type Row = Option<Tuple>;

#[derive(Clone, Debug, Default)]
pub(super) struct Groups {
    /// By the plain terms of the head.
    groups: FxHashMap<Tuple, Group>,
    changed: Vec<Tuple>,
}

#[derive(Clone, Debug, Default)]
struct Group {
    /// One for each aggregate.
    ranges: Vec<Range>,
    /// What the group gave when it was last looked at.
    row: Option<Row>,
    is_changed: bool,
}

/// The tuples that one aggregate ranges over.
#[derive(Clone, Debug, Default)]
struct Range {
    /// Each with the number of valuations that have it.
    tuples: BTreeMap<Tuple, i64>,
    /// The sum of their first values, and how many of those are no integers.
    total: i64,
    misfits: i64,
}

impl Groups {
    /// `sign` is 1 for a new valuation, and -1 for one that has ended.
    pub(super) fn count(&mut self, planned: &Planned, valuation: &Valuation, sign: i64) {
        let plain = planned.plain(valuation);
        let group = self.groups.entry(plain.clone()).or_default();
        group.ranges.resize_with(planned.functions().count(), Range::default);
        for (aggregate, range) in planned.rule.head.aggregates().zip(&mut group.ranges) {
            let tuple: Tuple = aggregate.over.iter().filter_map(|&var| valuation[var]).collect();
            let first = tuple[0];
            if add(&mut range.tuples, tuple, sign) {
                match first.as_int() {
                    Some(number) => range.total += sign * i64::from(number),
                    None => range.misfits += sign,
                }
            }
        }
        if !std::mem::replace(&mut group.is_changed, true) {
            self.changed.push(plain);
        }
    }

    /// The rows that have gone or come since the last call, each with its sign.
    pub(super) fn changes(&mut self, planned: &Planned) -> Vec<(Row, i64)> {
        let mut changes = Vec::new();
        for plain in std::mem::take(&mut self.changed) {
            let old = self.groups.remove(&plain).unwrap_or_default();
            let row = (!old.ranges[0].tuples.is_empty()).then(|| {
                let results = planned
                    .functions()
                    .zip(&old.ranges)
                    .map(|(function, range)| range.result(function));
                Some(planned.row(&plain, &results.collect::<Option<Tuple>>()?))
            });
            if row != old.row {
                changes.extend(old.row.map(|row| (row, -1)));
                changes.extend(row.clone().map(|row| (row, 1)));
            }
            if row.is_some() {
                self.groups.insert(plain, Group { ranges: old.ranges, row, is_changed: false });
            }
        }
        changes
    }
}

impl Range {
    fn result(&self, function: Function) -> Option<Value> {
        match function {
            Function::Count => i32::try_from(self.tuples.len()).ok().map(Value::Int),
            Function::Sum => {
                i32::try_from(self.total).ok().filter(|_| self.misfits == 0).map(Value::Int)
            }
            Function::Min => Some(self.tuples.first_key_value()?.0[0]),
            Function::Max => Some(self.tuples.last_key_value()?.0[0]),
            Function::Set => {
                Some(Value::set(self.tuples.keys().map(|tuple| function.operand(tuple))))
            }
        }
    }
}

/// Adds `sign` to the count of `key`, and says whether the key has just come or gone.
pub(super) fn add<K: Ord>(counts: &mut BTreeMap<K, i64>, key: K, sign: i64) -> bool {
    let before = counts.remove(&key).unwrap_or(0);
    if before + sign != 0 {
        counts.insert(key, before + sign);
    }
    before == 0 || before + sign == 0
}
