//! Turns a path between states into the events of a run. Rough counts may have let the path take messages
//! that were never sent, and then it is no run.

use rustc_hash::FxHashMap;

use super::automata::Automata;
use super::links::Item;
use super::moves::{Move, Needs, Tokens};
use super::space::{Action, Space, is_lost};
use super::state::State;
use super::walk::Walk;
use crate::data::NodeId;
use crate::limits::RUN_LENGTH;

#[derive(Clone, Debug)]
pub(super) struct Event {
    pub(super) node: NodeId,
    pub(super) kind: EventKind,
    pub(super) needs: Needs,
    /// What it takes from links, in order.
    pub(super) taken: Vec<Item>,
    pub(super) sent: Tokens,
    pub(super) lost: Tokens,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum EventKind {
    Step,
    /// A step that is taken as often as later ones need its messages.
    Supply,
    Crash,
    Restart,
    /// It loses all copies of the messages that it lists as lost.
    Loss,
}

impl Event {
    pub(super) fn new(node: NodeId, kind: EventKind) -> Self {
        let (needs, taken, sent, lost) = Default::default();
        Self { node, kind, needs, taken, sent, lost }
    }

    pub(super) fn of(automata: &Automata, step: &Move, taken: &[Item], lost: u64) -> Self {
        let sent = |wanted| {
            let places = step.sent.iter().enumerate();
            places.filter(|(place, _)| is_lost(lost, *place) == wanted).map(|it| *it.1).collect()
        };
        let [received, refused, chosen] =
            [&step.received, &step.refused, &step.chosen].map(Tokens::clone);
        let (node, needs) = (automata.node_of(step), Needs { received, refused, chosen });
        Self {
            node,
            kind: EventKind::Step,
            needs,
            taken: taken.to_vec(),
            sent: sent(false),
            lost: sent(true),
        }
    }

    /// The receipts that come from no link.
    pub(super) fn counted(&self) -> impl Iterator<Item = u32> {
        let received = self.needs.received.iter().copied();
        received.filter(|token| self.taken.iter().all(|(_, taken)| taken != token))
    }

    /// Only a search with no links renames.
    pub(super) fn all_renamed(events: &[Self], automata: &Automata, renaming: usize) -> Vec<Self> {
        let (group, mut events) = (&automata.scope.group, events.to_vec());
        for Self {
            node,
            needs: Needs { received, refused, chosen },
            sent,
            lost,
            kind: _,
            taken: _,
        } in &mut events
        {
            *node = group.renamings[renaming].node(*node);
            for token in [received, refused, sent, lost].into_iter().flatten() {
                *token = automata.tokens.image(*token, renaming, group);
            }
            chosen.iter_mut().for_each(|fact| *fact = automata.facts.image(*fact, renaming, group));
        }
        events
    }
}

/// A state of the walk, and the events that lead to it.
pub(super) fn retrace(walk: &Walk, number: u32) -> (State, Vec<Event>) {
    let (space @ Space { automata, .. }, mut events) = (&walk.space, Vec::<Event>::new());
    let mut state = space.start.clone();
    for action in walk.store.path(number) {
        let offer = || space.offer(&state, &mut Vec::new()).expect("the state was expanded");
        let (next, renaming) = match action {
            Action::Saturate => {
                let (offer, supply) = (offer(), |step| Event {
                    kind: EventKind::Supply,
                    ..Event::of(automata, step, &[], 0)
                });
                events.extend(space.saturating(&state, &offer).map(supply));
                (space.saturated(&state, &offer).expect("it was saturated before"), 0)
            }
            Action::Discharge { by } => {
                let step = &automata.moves[by as usize];
                events.push(Event::of(automata, step, &[], 0));
                (space.after_step(&state, step, None, 0), 0)
            }
            Action::Step { by, taking, lost } => {
                let step = &automata.moves[by as usize];
                let takings =
                    space.takings(&state, automata.node_of(step)).expect("they were listed before");
                let taking = &takings[usize::from(taking)];
                events.push(Event::of(automata, step, &taking.taken, lost));
                space.canonical(space.after_step(&state, step, Some(taking), lost))
            }
            Action::Crash(node) => {
                events.push(Event {
                    sent: space.notices[node].clone(),
                    ..Event::new(node, EventKind::Crash)
                });
                space.canonical(space.after_crash(&state, node))
            }
            Action::Restart(node) => {
                let menu =
                    offer().into_iter().find(|menu| menu.node == node).expect("the node lives");
                let sent =
                    menu.restart.iter().flat_map(|(_, replays)| replays.iter().copied()).collect();
                events.push(Event { sent, ..Event::new(node, EventKind::Restart) });
                space.canonical(space.after_restart(&state, menu).expect("it has restarted before"))
            }
        };
        if renaming != 0 {
            events = Event::all_renamed(&events, automata, renaming);
        }
        state = next;
    }
    (state, events)
}

/// `events` with each supply taken just often enough that all receipts, and then those of `later`,
/// have a message, and that `records` are made. `None` if some still lack one.
pub(super) fn supplied(
    automata: &Automata,
    events: &[Event],
    later: &[Event],
    records: &[u32],
) -> Option<Vec<Event>> {
    let mut needs: FxHashMap<u32, usize> = records.iter().map(|record| (*record, 1)).collect();
    let mut taken = Vec::new();
    for (place, event) in
        events.iter().chain(later).enumerate().collect::<Vec<_>>().into_iter().rev()
    {
        let wanted = event.sent.iter().filter_map(|token| needs.get(token)).max().copied();
        let times = if event.kind == EventKind::Supply { wanted.unwrap_or(0) } else { 1 };
        for token in &event.sent {
            needs.entry(*token).and_modify(|need| *need = need.saturating_sub(times));
        }
        for token in event.counted().chain(event.taken.iter().map(|(_, token)| *token)) {
            let need = needs.entry(token).or_default();
            // One copy of a duplicating message serves all its receipts.
            *need = if automata.tokens[token].is_duplicating {
                (*need).max(times.min(1))
            } else {
                *need + times
            };
        }
        if taken.len() + times > RUN_LENGTH.max {
            return None;
        }
        taken.extend(
            std::iter::repeat_n(event, if place < events.len() { times } else { 0 }).cloned(),
        );
    }
    taken.reverse();
    needs.values().all(|need| *need == 0).then_some(taken)
}
