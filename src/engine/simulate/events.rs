//! A random run that takes one event at a time, and spends no step on one that changes nothing.
//!
//! Protocols with timers and retries send at every step, so a run that delivers at random uses up
//! its horizon on repeats. Deep bugs also need some messages to be much slower than others, so each
//! run draws a speed for each relation and for each link.

use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::cancel::{CancelToken, Stop};
use crate::data::PerNode;
use crate::model::{Executor, StepInput, Stepper};

/// The speeds to draw from. A wider range holds messages back for longer, and mixes them less.
const SPEEDS: [f64; 3] = [0.05, 0.3, 1.0];

/// What it costs to weigh an event, in wires evaluated.
const WIRES_PER_EVENT: usize = 20;

/// Takes events until none is left that a node with fewer than `room` steps has not tried. An event
/// is one message, or a step without any. Returns the wires that were evaluated.
pub(super) fn walk<S: Stepper>(
    stepper: &S,
    executor: &mut Executor<'_, S>,
    room: usize,
    random: &mut ChaCha8Rng,
    cancel: &CancelToken,
) -> Result<usize, Stop> {
    let (mut of_relations, mut of_links) = (FxHashMap::default(), FxHashMap::default());
    // The events that each node has tried since its state last changed.
    let mut tried: PerNode<FxHashSet<_>> = executor.nodes().map(|_| FxHashSet::default()).collect();
    let mut effort = 0;
    loop {
        cancel.check()?;
        let mut draw = || *SPEEDS.choose(random).unwrap_or(&1.0);
        let mut events = Vec::new();
        for node in executor.nodes().filter(|&node| executor.time(node) < room) {
            events.push((node, None, 1.0));
            for (message, copies) in executor.in_flight().to(node) {
                let (from, relation) =
                    (copies[0].from.node, executor.trace()[copies[0]].fact.relation);
                let speed = *of_relations.entry(relation).or_insert_with(&mut draw)
                    * *of_links.entry((from, node)).or_insert_with(&mut draw);
                events.push((node, Some(message.clone()), speed));
            }
        }
        effort += WIRES_PER_EVENT * events.len();
        events.retain(|(node, message, _)| !tried[*node].contains(message));
        let Ok((node, message, _)) = events.choose_weighted(random, |event| event.2).cloned()
        else {
            return Ok(effort);
        };
        let (time, memory) = (executor.time(node), executor.memory(node));
        let input = StepInput::receiving(message.as_slice());
        let next = stepper.try_step(node, time, memory, input, cancel)?;
        effort += next.effort;
        let phase = stepper.phase(node, time);
        let changes =
            next.memory != *memory || phase.is_none() || phase != stepper.phase(node, time + 1);
        let is_news =
            next.sent.iter().any(|sent| !executor.in_flight().to(sent.to).contains_key(&sent.fact));
        if changes || is_news {
            if let Some(message) = &message {
                executor.deliver(node, message, None).expect("it is in flight");
            }
            executor.commit(node, next);
        }
        if changes {
            tried[node].clear();
        } else {
            tried[node].insert(message);
        }
    }
}
