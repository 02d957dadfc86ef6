//! Finds the moves that two smaller ones can stand for.
//!
//! A server that answers each of five requests alike has 32 moves, one for each batch. But to take
//! two requests together comes to the same as to take one and then the other, so five are enough.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::automata::Automata;
use super::moves::{Menu, Move, is_within};

/// What it costs to try a pair of moves, in wires.
const WIRES_PER_PAIR: usize = 4;

/// Of the moves between two local states, only so many are tried as the second part.
const MOST_SECONDS: usize = 64;

/// The moves that could be a second part, by the states that they link, each with its menu.
pub(super) struct Seconds<'a>(FxHashMap<(u32, u32), Vec<(&'a Move, &'a Menu)>>);

impl<'a> Seconds<'a> {
    pub(super) fn new(automata: &'a Automata, menus: impl Iterator<Item = &'a Menu>) -> Self {
        let moves = menus.flat_map(|menu| {
            menu.whole.iter().map(move |by| (&automata.moves[*by as usize], menu))
        });
        let mut seconds = FxHashMap::<_, Vec<(&Move, &Menu)>>::default();
        for (step, menu) in moves.filter(|(step, _)| !step.only_stores) {
            let known = seconds.entry((step.from, step.next)).or_default();
            let is_same = |(other, its): &(&Move, &Menu)| {
                (&other.received, &other.sent) == (&step.received, &step.sent)
                    && (!automata.scope.seeks_loops
                        || other.refused == step.refused && menu.inbox.is_subset(&its.inbox))
            };
            if !known.iter().any(is_same) {
                known.insert(
                    known.partition_point(|it| it.0.received.len() <= step.received.len()),
                    (step, menu),
                );
                known.truncate(MOST_SECONDS);
            }
        }
        Self(seconds)
    }

    /// The moves of `menu` that are still whole. The wires are added to `spent`.
    pub(super) fn whole(&self, automata: &Automata, menu: &Menu, spent: &mut usize) -> Vec<u32> {
        let step = |by: &u32| &automata.moves[*by as usize];
        let mut kept: Vec<u32> = Vec::new();
        for by in menu.whole.iter().sorted_unstable_by_key(|by| (step(by).received.len(), **by)) {
            let batch = step(by);
            let mut firsts = kept.iter().map(step).filter(|first| {
                *spent += WIRES_PER_PAIR;
                !first.only_stores
                    && (1..batch.received.len()).contains(&first.received.len())
                    && is_within(&first.received, &batch.received)
            });
            let is_split = firsts.any(|first| {
                let room = batch.received.len() - first.received.len();
                let seconds = self.0.get(&(first.next, batch.next)).into_iter().flatten();
                seconds
                    .take_while(|(second, _)| second.received.len() <= room)
                    .any(|second| stand_for(automata, first, *second, batch))
            });
            kept.extend((!is_split).then_some(by));
        }
        kept
    }
}

/// Whether `first` and then `second` lead to a state that covers the result of `batch`.
fn stand_for(
    automata: &Automata,
    first: &Move,
    (second, its): (&Move, &Menu),
    batch: &Move,
) -> bool {
    let is_sent = |token: &u32| first.sent.contains(token) || second.sent.contains(token);
    let owes_no_more = || {
        let is_left = |token: &&u32| {
            automata.hears(batch.next, **token)
                && (second.refused.contains(token) || !its.inbox[**token as usize])
        };
        first.sent.iter().chain(&second.sent).all(|token| batch.sent.contains(token))
            && first.refused.iter().filter(is_left).all(|token| batch.refused.contains(token))
    };
    batch.sent.len() <= first.sent.len() + second.sent.len()
        && is_within(&second.received, &batch.received)
        && !second.received.iter().any(|it| first.received.contains(it))
        && batch.sent.iter().all(is_sent)
        && (!automata.scope.seeks_loops || owes_no_more())
}
