//! The safety properties as a circuit, for a hardware model checker.

use itertools::Itertools;

use super::{Error, Options};
use crate::cancel::CancelToken;
use crate::data::Relation;
use crate::encode::transition::System;
use crate::judge::certificate::wire::Atom;
use crate::logic::{Bit, Logic};
use crate::program::{Program, PropertyId};
use crate::syntax::listed;

/// A file in the binary AIGER format, and its sentences on where it allows more than the program.
pub(crate) struct Aiger {
    pub(crate) file: Vec<u8>,
    pub(crate) caveats: Vec<String>,
}

/// One output for each of `properties`, which are judged on prefixes. `copies` is the cap on all counts.
pub(crate) fn aiger(
    program: &Program,
    properties: &[PropertyId],
    copies: Option<u32>,
    options: &Options,
    cancel: &CancelToken,
) -> Result<Aiger, Error> {
    let options =
        Options { horizon: usize::MAX, max_int: Some(options.max_int(program)), ..options.clone() };
    let searched =
        program.with_properties(properties.iter().map(|id| program.properties()[*id].clone()));
    let search =
        options.search(&searched.with_bounded_counters(), cancel.clone(), options.profiler())?;
    let ids = searched.properties().indices().collect_vec();
    let mut system = search.export(&ids, copies)?.ok_or_else(|| {
        Error::Option("this program has no circuit of a size that can be written: it has too many facts, or timed facts past step 256".into())
    })?;
    let goals = system.goals.clone();
    let outputs = searched.properties().iter().zip(goals.chunks(2)).map(|(property, goals)| {
        (property.name.clone(), system.aig.any(&[goals[0], goals[1], system.error]))
    });
    let outputs = outputs.collect_vec();
    // A duplicating message does arrive any number of times, and no rule sends a notice.
    let is_counted =
        |relation| !program.marks(relation).duplicating && !program.marks(relation).detector;
    let levels = system.latches.iter().filter_map(|latch| match &latch.atom {
        Atom::Copies(_, fact, level) if is_counted(fact.0.relation) => {
            Some((fact.0.relation, *level))
        }
        _ => None,
    });
    let caps = levels.into_grouping_map().max();
    let cap = |relation: &Relation| caps[relation] as usize - 1;
    let sent = caps.keys().copied().sorted_by_key(|it| (cap(it), *it)).collect_vec();
    let rough = sent.chunk_by(|one, other| cap(one) == cap(other)).map(|relations| {
        let (names, cap) = (listed(relations, "or"), cap(&relations[0]));
        let once = match cap {
            0 => "has been sent".to_owned(),
            _ => format!("is in flight {} times over", cap + 1),
        };
        format!("Once a message of {names} {once}, the circuit lets it arrive any number of times; `--copies` counts further.")
    });
    let mut caveats = rough.collect_vec();
    let features = search
        .program()
        .features()
        .into_iter()
        .chain(searched.properties().iter().flat_map(|it| it.features()));
    caveats.extend(features.unique().filter_map(System::looseness).map(str::to_owned));
    if system.error != Bit::FALSE || system.goals.chunks(2).any(|goals| goals[1] != Bit::FALSE) {
        caveats.push("An output is also set where arithmetic fails, or makes a value that the circuit lacks.".into());
    }
    let promise =
        "Each output is a #never property, which holds in every run if the output is never set.";
    let comment = [promise].into_iter().chain(caveats.iter().map(String::as_str)).join("\n");
    Ok(Aiger { file: system.aiger(program, &outputs, &comment), caveats })
}
