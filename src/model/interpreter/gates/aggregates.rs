//! The results that an aggregate can have, each with the condition under which it has it.
//!
//! If the tuples 1 and 2 hold under `a` and `b`, their `min` is 1 under `a`, and 2 under `b` and not `a`.
//! Their `count` is 2 under both, and 1 under just one.

use itertools::Itertools;

use super::{Conditions, add};
use crate::data::{Tuple, Value};
use crate::logic::{Aig, Bit, Logic};
use crate::model::interpreter::join::Meter;
use crate::program::Function;

/// Each result of an aggregate over those of `tuples` that hold, if some do. `None` is a failure.
pub(super) fn results(
    aig: &mut Aig,
    function: Function,
    tuples: &Conditions<Tuple>,
    meter: &Meter<'_>,
) -> Vec<(Option<Value>, Bit)> {
    let values = tuples.iter().map(|(tuple, bit)| (function.operand(tuple), *bit));
    if function == Function::Set {
        let mut sets = Conditions::from_iter([(Vec::new(), Bit::TRUE)]);
        for (value, bit) in values {
            for (members, reached) in
                std::mem::take(&mut sets).into_iter().take_while(|_| meter.count().is_some())
            {
                for (members, side) in [([&members[..], &[value]].concat(), bit), (members, !bit)] {
                    let way = aig.and(reached, side);
                    add(aig, &mut sets, members, way);
                }
            }
        }
        let occupied = sets.into_iter().filter(|(members, _)| !members.is_empty());
        return occupied.map(|(members, bit)| (Some(Value::set(members)), bit)).collect();
    }
    if let Function::Min | Function::Max = function {
        let mut best_first = values.sorted_unstable().collect_vec();
        if function == Function::Max {
            best_first.reverse();
        }
        let mut better = Bit::FALSE;
        let results = best_first.into_iter().map(|(value, bit)| {
            let is_best = aig.and(bit, !better);
            better = aig.or(better, bit);
            (Some(value), is_best)
        });
        return results.collect();
    }
    let mut totals = Conditions::from_iter([(Some(0_i64), Bit::TRUE)]);
    for (value, bit) in values {
        let weight = if function == Function::Count { Some(1) } else { value.as_int() };
        for (total, reached) in std::mem::take(&mut totals) {
            let more = total.zip(weight).map(|(total, weight)| total + i64::from(weight));
            for (total, side) in [(total, !bit), (more, bit)] {
                let way = aig.and(reached, side);
                add(aig, &mut totals, total, way);
            }
        }
    }
    let result = |total: Option<i64>| i32::try_from(total?).ok().map(Value::Int);
    let possible =
        totals.into_iter().filter(|(total, _)| function == Function::Sum || *total != Some(0));
    possible.map(|(total, bit)| (result(total), bit)).collect()
}
