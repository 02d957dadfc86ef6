//! The order of one `#fifo` queue, and the conditions under which it repeats.

use std::collections::BTreeMap;

use super::Shape;
use super::channel::Message;
use super::node_trace::NodeTrace;
use crate::asp::{Counter, Lit, Rules};
use crate::ground::ChannelId;

/// The messages that one node may send in one queue, by step. Their arrivals are exact.
pub(super) type Queue<'a> = BTreeMap<usize, Vec<(ChannelId, &'a Message)>>;

/// A message arrives only at a step by which all those of earlier steps have, or are lost.
pub(super) fn keep_order(rules: &mut Rules, shape: Shape, queue: &Queue<'_>) {
    // For each step of the addressee, that an earlier message has not arrived by then.
    let mut is_blocked = vec![Lit::FALSE; shape.horizon];
    for batch in queue.values() {
        let mut waits: Vec<_> = is_blocked.iter().map(|earlier| vec![*earlier]).collect();
        for (_, message) in batch {
            let mut is_waiting = message.travels;
            for (time, arrives) in message.arrivals.iter().enumerate() {
                rules.forbid([*arrives, is_blocked[time]]);
                is_waiting = rules.all([is_waiting, !*arrives]);
                waits[time].push(is_waiting);
            }
        }
        is_blocked = waits.into_iter().map(|any| rules.any(any)).collect();
    }
}

/// Each message of a stem arrives, none goes from a loop to a stem, and those that the loop takes from a
/// stem are, batch for batch, those that are left in flight.
pub(super) fn close(rules: &mut Rules, queue: &Queue<'_>, addressee: &NodeTrace<'_>) {
    let lives = !addressee.crashed;
    // For the queue as the loops begin and as they end: its batches so far.
    let mut batches = [(); 2].map(|()| Counter::new(queue.len()));
    let mut places = BTreeMap::<_, [Vec<[Lit; 3]>; 2]>::new();
    for (earlier, batch) in queue.values().enumerate() {
        let mut members = [Vec::new(), Vec::new()];
        for (channel, message) in batch {
            let arrivals = || message.arrivals.iter().zip(&addressee.steps);
            let into_loop =
                rules.define(arrivals().map(|(arrives, step)| [*arrives, step.looping]));
            let arrives = rules.any(message.arrivals.iter().copied());
            rules.forbid([lives, message.travels, !message.looping, !arrives]);
            rules.forbid([lives, message.looping, arrives, !into_loop]);
            let waits = [
                rules.all([into_loop, !message.looping]),
                rules.all([message.travels, message.looping, !arrives]),
            ];
            for (end, waits) in waits.into_iter().enumerate() {
                members[end].push(waits);
                for place in 0..=earlier {
                    let way =
                        [waits, batches[end].at_least(place), !batches[end].at_least(place + 1)];
                    places.entry((place, *channel)).or_default()[end].push(way);
                }
            }
        }
        for (batches, members) in batches.iter_mut().zip(members) {
            let has_any = rules.any(members);
            batches.add(rules, has_any);
        }
    }
    for ways in places.into_values() {
        let [first, last] = ways.map(|ways| rules.define(ways));
        rules.require_same(&[lives], first, last);
    }
}
