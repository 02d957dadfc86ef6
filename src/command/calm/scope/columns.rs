//! The values that each input column ranges over.
//!
//! A column has the integers 1..K. The rules' tests sort all values into kinds, and the column also
//! gets values of each kind that those integers miss. With K = 2, `x == "yes"` adds "yes", and
//! `x > 100` adds 101 and 102. A column of strings has "v1" to "vK" in place of the integers.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::flow::{Column, Flow, Test};
use crate::data::{Fact, Ordered, Relation, Text, Value};
use crate::program::{ColumnType, Program};

/// A kind gets K values if the scope then has at most this many possible facts, and else one. More
/// values show more, but each fact makes four times as many distributions on two nodes.
const ROOMY: usize = 10;

#[derive(Clone, Debug)]
pub(crate) struct Columns {
    /// For each input relation, the values of each column. Sorted.
    pub(crate) ranges: BTreeMap<Relation, Vec<Vec<Value>>>,
}

impl Columns {
    pub(super) fn new(program: &Program, flow: &Flow, values: usize, nodes: &[Text]) -> Self {
        let inputs = program.relations().iter().filter(|(_, signature)| signature.input);
        let type_of = |(relation, at): Column| program.column_types(relation).map(|all| all[at]);
        let columns = inputs.clone().flat_map(|(name, one)| (0..one.arity).map(|at| (*name, at)));
        let strings = columns.filter(|one| type_of(*one) == Some(ColumnType::String)).collect_vec();
        let range_of = |column: Column, each: usize| {
            // A column with no type takes strings if it is joined with one that has them.
            let has_strings = type_of(column) != Some(ColumnType::Int)
                && strings.iter().any(|other| flow.links(column, *other));
            let usual = (1..).take(values).map(|number| match has_strings {
                true => Value::from(format!("v{number}").as_str()),
                false => Value::Int(number),
            });
            let mut range = range(&flow.tests_of(column), usual.collect(), each, nodes);
            range.retain(|value| {
                type_of(column).is_none_or(|own| Some(own) == ColumnType::of(*value))
            });
            range
        };
        let with = |each: usize| {
            let ranges = inputs.clone().map(|(&relation, signature)| {
                (relation, (0..signature.arity).map(|at| range_of((relation, at), each)).collect())
            });
            Self { ranges: ranges.collect() }
        };
        Some(with(values)).filter(|roomy| roomy.count() <= ROOMY).unwrap_or_else(|| with(1))
    }

    /// How many facts are possible. It saturates.
    pub(crate) fn count(&self) -> usize {
        let rows =
            |columns: &Vec<Vec<Value>>| columns.iter().map(Vec::len).fold(1, usize::saturating_mul);
        self.ranges.values().map(rows).fold(0, usize::saturating_add)
    }

    /// Sorted.
    pub(crate) fn facts(&self) -> Vec<Fact> {
        let facts = self.ranges.iter().flat_map(|(&relation, columns)| {
            let rows = columns.iter().map(|one| one.iter().copied()).multi_cartesian_product();
            rows.map(move |args| Fact::new(relation, args))
        });
        facts.collect()
    }

    /// Whether no input fact has an argument.
    pub(crate) fn are_none(&self) -> bool {
        self.ranges.values().all(Vec::is_empty)
    }
}

/// Adds to `range` up to `each` values of every kind that it lacks.
fn range(tests: &[&Test], mut range: BTreeSet<Value>, each: usize, nodes: &[Text]) -> Vec<Value> {
    let mut tests = tests.iter().map(|test| (*test).clone()).collect_vec();
    if tests.contains(&Test::Order) {
        let spelled = tests.iter().flat_map(|test| {
            let integers = test.values().into_iter().filter(|value| value.as_int().is_some());
            integers.minmax().into_option().into_iter().flat_map(<[Value; 2]>::from)
        });
        let sides = spelled.flat_map(|value| [Test::Below(value), Test::Above(value)]);
        tests.extend(sides.collect_vec());
    }
    if tests.contains(&Test::IsNode) {
        tests.extend(nodes.iter().map(|name| Test::Is(Value::Str(*name))));
    }
    let kind = |value: Value| tests.iter().map(|test| passes(value, test)).collect_vec();
    let usual: BTreeSet<_> = range.iter().copied().map(kind).collect_tree();
    let mut added = BTreeMap::<_, usize>::new();
    for value in tests.iter().flat_map(|test| candidates(test, each)).unique() {
        let kind = kind(value);
        if !usual.contains(&kind) {
            let count = added.entry(kind).or_default();
            *count += 1;
            range.extend((*count <= each).then_some(value));
        }
    }
    range.into_iter().collect()
}

fn passes(value: Value, test: &Test) -> bool {
    match test {
        Test::Is(other) => value == *other,
        Test::Below(other) => value < *other,
        Test::Above(other) => value > *other,
        Test::Among(others) => others.contains(&value),
        Test::IsNode | Test::Order => false,
    }
}

/// Values on both sides of the test, the nearest first.
fn candidates(test: &Test, each: usize) -> Vec<Value> {
    match test {
        Test::Below(Value::Int(bound)) | Test::Above(Value::Int(bound)) => {
            let near = (0..).take(each + 1).flat_map(|step: i32| [step, -step]);
            near.filter_map(|step| bound.checked_add(step)).map(Value::Int).collect()
        }
        Test::Below(Value::Str(bound)) | Test::Above(Value::Str(bound)) => {
            let above = (0..=each).map(|more| format!("{bound}{}", "z".repeat(more)));
            above.chain([String::new()]).map(|text| text.as_str().into()).collect()
        }
        _ => test.values(),
    }
}
