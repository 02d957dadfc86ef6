//! The prefix traces that only SZ-models have.

use std::collections::BTreeSet;

use crate::cancel::CancelToken;
use crate::data::{Fact, Ordered};
use crate::model::trace::{Semantics, Trace};
use crate::program::Program;
use crate::query::models::{Models, Selection, models};
use crate::query::{Error, Options};

/// Up to `most` SZ prefixes whose facts no causal prefix has; all of them if `most` is 0.
///
/// Nothing is listed unless every causal trace is known, so what is listed is always right.
pub(crate) fn sz_only(
    program: &Program,
    options: &Options,
    most: usize,
    cancel: &CancelToken,
) -> Result<Models, Error> {
    let list = |semantics, most| {
        let selection = Selection { semantics, prefix: true, most, count_only: false };
        models(program, options, selection, cancel)
    };
    let causal = list(Semantics::Causal, 0)?;
    if causal.stopped.is_some() || !causal.notes.is_empty() {
        return Ok(Models { traces: Vec::new(), count: 0, ..causal });
    }
    let known: BTreeSet<_> = causal.traces.iter().map(facts).collect_tree();
    // However they are ordered, this many SZ traces hold `most` that are not causal.
    let mut sz = list(Semantics::Sz, if most == 0 { 0 } else { most.saturating_add(known.len()) })?;
    sz.traces.retain(|trace| !known.contains(&facts(trace)));
    if most > 0 && sz.traces.len() > most {
        sz.traces.truncate(most);
        sz.more = true;
    }
    Ok(Models { count: sz.traces.len(), ..sz })
}

/// The trace in the sense of the thesis (5.5.2). All prefixes have the same steps.
fn facts(trace: &Trace) -> Vec<&[Fact]> {
    trace.steps().map(|(_, step)| &step.facts[..]).collect()
}
