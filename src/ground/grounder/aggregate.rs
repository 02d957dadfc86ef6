//! The results that an aggregate could have, and the gates that say which one it has.
//!
//! The gates depend positively on the facts that make a result, as clingo's aggregates do: `count` and
//! `set` on all their tuples, `sum` on those that are not 0, and `min` and `max` on one extreme tuple.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::expr::narrow;
use crate::cancel::{CancelToken, Stop};
use crate::data::Value;
use crate::ground::Signal;
use crate::ground::builder::Builder;
use crate::program::Function;

/// `None` where a sum overflows or meets a string.
pub(super) type Outcome = Option<Value>;

/// Every outcome for a group that is not empty. Each tuple comes as its first value, and whether it
/// is certainly there; if all are, there is exactly one outcome.
pub(super) fn outcomes(
    function: Function,
    tuples: &[(Value, bool)],
    cancel: &CancelToken,
) -> Result<Vec<Outcome>, Stop> {
    let certain = tuples.iter().filter(|(_, certain)| *certain).count();
    Ok(match function {
        Function::Count => {
            (certain.max(1)..=tuples.len()).map(|count| narrow(count as i64)).collect()
        }
        Function::Min | Function::Max => {
            let candidates =
                best_first(function, tuples).take_while_inclusive(|(_, certain)| !certain);
            candidates.map(|(value, _)| Some(value)).dedup().collect()
        }
        Function::Set => {
            let mut sets = vec![Vec::from_iter(tuples.iter().filter(|it| it.1).map(|it| it.0))];
            for (value, _) in tuples.iter().filter(|(_, certain)| !certain) {
                for at in 0..sets.len() {
                    cancel.check()?;
                    sets.push([&sets[at][..], &[*value]].concat());
                }
            }
            sets.into_iter()
                .filter(|set| !set.is_empty())
                .map(|set| Some(Value::set(set)))
                .collect()
        }
        Function::Sum
            if tuples.iter().any(|(value, certain)| *certain && value.as_int().is_none()) =>
        {
            vec![None]
        }
        Function::Sum => {
            let mut totals = BTreeSet::from([0]);
            for (value, certain) in tuples {
                let before = if *certain { std::mem::take(&mut totals) } else { totals.clone() };
                for total in before {
                    cancel.check()?;
                    totals.insert(total + value.as_int().map_or(0, i64::from));
                }
            }
            let string = tuples.iter().any(|(value, _)| value.as_int().is_none()).then_some(None);
            totals.into_iter().map(narrow).chain(string).unique().collect()
        }
    })
}

fn best_first<T: Copy>(
    function: Function,
    tuples: &[(Value, T)],
) -> impl Iterator<Item = (Value, T)> {
    tuples.iter().copied().sorted_by(move |(left, _), (right, _)| match function {
        Function::Max => right.cmp(left),
        _ => left.cmp(right),
    })
}

/// Each outcome with the signal that says that the group has it. An empty group has none.
pub(super) fn gates(
    builder: &mut Builder,
    function: Function,
    tuples: &[(Value, Signal)],
    cancel: &CancelToken,
) -> Result<Vec<(Outcome, Signal)>, Stop> {
    match function {
        Function::Count => count(builder, tuples, cancel),
        Function::Sum => sum(builder, tuples, cancel),
        Function::Set => set(builder, tuples, cancel),
        Function::Min | Function::Max => {
            let mut better = Signal::FALSE;
            let mut results = Vec::new();
            for (value, same) in &best_first(function, tuples).chunk_by(|(value, _)| *value) {
                let present = builder.any(same.map(|(_, signal)| [signal]));
                results.push((Some(value), builder.any([[present, !better]])));
                better = builder.any([[better], [present]]);
            }
            Ok(results)
        }
    }
}

fn count(
    builder: &mut Builder,
    tuples: &[(Value, Signal)],
    cancel: &CancelToken,
) -> Result<Vec<(Outcome, Signal)>, Stop> {
    let (certain, open): (Vec<_>, Vec<_>) =
        tuples.iter().map(|(_, s)| *s).partition(|s| *s == Signal::TRUE);
    // at_least[k]: k or more of the open tuples seen so far are there.
    let mut at_least = vec![Signal::TRUE, Signal::FALSE];
    for tuple in open {
        for k in (1..at_least.len()).rev() {
            cancel.check()?;
            at_least[k] = builder.any([[at_least[k], Signal::TRUE], [at_least[k - 1], tuple]]);
        }
        at_least.push(Signal::FALSE);
    }
    let exactly =
        at_least.iter().tuple_windows().zip(certain.len()..).filter(|(_, count)| *count > 0);
    Ok(exactly
        .map(|((enough, more), count)| (narrow(count as i64), builder.any([[*enough, !*more]])))
        .collect())
}

fn set(
    builder: &mut Builder,
    tuples: &[(Value, Signal)],
    cancel: &CancelToken,
) -> Result<Vec<(Outcome, Signal)>, Stop> {
    let mut sets = vec![(Vec::new(), Signal::TRUE)];
    for (value, tuple) in tuples {
        for (members, reached) in std::mem::take(&mut sets) {
            cancel.check()?;
            for (members, side) in
                [([&members[..], &[*value]].concat(), *tuple), (members, !*tuple)]
            {
                sets.extend(
                    Some((members, builder.any([[reached, side]])))
                        .filter(|it| it.1 != Signal::FALSE),
                );
            }
        }
    }
    sets.retain(|(members, _)| !members.is_empty());
    Ok(sets.into_iter().map(|(members, signal)| (Some(Value::set(members)), signal)).collect())
}

fn sum(
    builder: &mut Builder,
    tuples: &[(Value, Signal)],
    cancel: &CancelToken,
) -> Result<Vec<(Outcome, Signal)>, Stop> {
    let mut totals = BTreeMap::from([(0, Signal::TRUE)]);
    for (value, tuple) in tuples {
        let Some(weight) = value.as_int().filter(|weight| *weight != 0) else { continue };
        let mut ways = BTreeMap::<i64, Vec<_>>::new();
        for (total, reached) in totals {
            cancel.check()?;
            ways.entry(total).or_default().push([reached, !*tuple]);
            ways.entry(total + i64::from(weight)).or_default().push([reached, *tuple]);
        }
        totals = ways.into_iter().map(|(total, ways)| (total, builder.any(ways))).collect();
        totals.retain(|_, reached| *reached != Signal::FALSE);
    }
    let occupied = builder.any(tuples.iter().map(|(_, tuple)| [*tuple]));
    let string = builder.any(
        tuples.iter().filter(|(value, _)| value.as_int().is_none()).map(|(_, tuple)| [*tuple]),
    );
    let results = totals
        .into_iter()
        .map(|(total, reached)| (narrow(total), builder.any([[reached, occupied, !string]])));
    Ok(results.chain([(None, string)]).collect())
}
