//! Says why no run closes into a loop.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::note::Note;
use crate::cancel::{CancelToken, Stop};
use crate::model::interpreter::Interpreter;
use crate::model::{Executor, Network};
use crate::program::Program;

/// The facts that the run may hold in all, since some programs double them at every step. More
/// finds later loops, and takes longer.
const EFFORT: usize = 2_000_000;

/// Runs all nodes in rounds, with every message delivered at once, until well past the horizon.
pub(super) fn explain(
    program: &Program,
    horizon: usize,
    cancel: &CancelToken,
) -> Result<Note, Stop> {
    let settled =
        program.nodes().iter().map(|node| node.earliest_loop().index()).max().unwrap_or(0);
    let most = settled + 2 * horizon + 40;
    // Without a bound, one step of a deductive rule that counts for ever would not end.
    let interpreter = Interpreter::new(program, program.default_max_int(most));
    let mut executor = Executor::new(&interpreter, Network::default(), cancel);
    let (mut facts, mut last_new, mut effort) = (FxHashSet::default(), BTreeMap::new(), 0);
    let repeated = executor.rounds(&|_| true, &mut |executor, node| {
        let at = executor.step(node)?.at;
        let step = &executor.trace()[at];
        effort += 1 + step.facts.len();
        for fact in executor.memory(node).iter().chain(&step.received) {
            if facts.insert((node, fact.clone())) {
                last_new.insert(fact.relation, at.time.index());
            }
        }
        Ok(at.time + 1 < most && effort < EFFORT)
    })?;
    let rounds = executor.trace().horizon();
    if repeated.is_some() {
        let closes_at = (rounds > horizon).then_some(rounds);
        return Ok(Note::NoLasso { growing: Vec::new(), closes_at });
    }
    // A relation grows if it has had a new fact in the last quarter of the run.
    last_new.retain(|_, last| *last >= settled && 4 * (*last + 1) >= 3 * rounds);
    Ok(Note::NoLasso { growing: last_new.into_keys().collect(), closes_at: None })
}
