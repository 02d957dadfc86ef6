//! Says why no run closes into a loop.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::check::Note;
use crate::cancel::{CancelToken, Stop};
use crate::data::{Fact, PerNode, Time};
use crate::model::StepInput;
use crate::model::interpreter::Interpreter;
use crate::program::Program;

/// The facts that the run may hold in all, since some programs double them at every step.
const EFFORT: usize = 2_000_000;

/// Runs all nodes in rounds, with every message delivered at once, until well past the horizon.
pub(super) fn explain(
    program: &Program,
    horizon: usize,
    cancel: &CancelToken,
) -> Result<Note, Stop> {
    let settled =
        program.nodes().iter().map(|node| node.earliest_loop().index()).max().unwrap_or(0);
    let rounds = settled + 2 * horizon + 40;
    // Without a bound, one step of a deductive rule that counts for ever would not end.
    let interpreter = Interpreter::new(program, program.default_max_int(rounds));
    let nothing: PerNode<Vec<Fact>> = program.nodes().iter().map(|_| Vec::new()).collect();
    let (mut memories, mut inboxes) = (nothing.clone(), nothing.clone());
    let (mut states, mut facts, mut last_new) =
        (FxHashSet::default(), FxHashSet::default(), BTreeMap::new());
    let (mut round, mut effort) = (0, 0);
    while round < rounds && effort < EFFORT {
        if round >= settled && !states.insert((memories.clone(), inboxes.clone())) {
            return Ok(Note::NoLasso {
                growing: Vec::new(),
                closes_at: (round > horizon).then_some(round),
            });
        }
        for (node, received) in
            std::mem::replace(&mut inboxes, nothing.clone()).into_iter_enumerated()
        {
            cancel.check()?;
            let step = interpreter.step(
                node,
                Time::new(round),
                &memories[node],
                StepInput { received: &received },
            );
            effort += 1 + step.facts.len();
            for fact in step.memory.iter().chain(&received) {
                if facts.insert((node, fact.clone())) {
                    last_new.insert(fact.relation, round);
                }
            }
            step.sent.into_iter().for_each(|message| inboxes[message.to].push(message.fact));
            memories[node] = step.memory;
        }
        for inbox in &mut inboxes {
            inbox.sort_unstable();
            inbox.dedup();
        }
        round += 1;
    }
    let growing =
        last_new.into_iter().filter(|(_, last)| *last >= settled && 4 * (last + 1) >= 3 * round);
    Ok(Note::NoLasso { growing: growing.map(|(relation, _)| relation).collect(), closes_at: None })
}
