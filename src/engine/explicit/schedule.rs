//! From a path between states to a real run. Rough counts may have let the path take messages that
//! were never sent, and then there is none.

use rustc_hash::{FxHashMap, FxHashSet};

use super::automata::{Automata, Move, TokenKind, Tokens};
use super::space::{Action, Space, is_lost};
use super::state::State;
use super::walk::Walk;
use crate::cancel::Stop;
use crate::data::{Fact, NodeId, PerNode};
use crate::engine::Search;
use crate::limits::RUN_LENGTH;
use crate::model::interpreter::Interpreter;
use crate::model::trace::{Sent, Trace};
use crate::model::{Executor, Network};

/// How often a loop is repeated in the hope that the memory which the search has left out closes too.
const MOST_ROUNDS: usize = 24;

#[derive(Clone, Debug)]
pub(super) struct Event {
    pub(super) node: NodeId,
    pub(super) kind: EventKind,
    pub(super) received: Tokens,
    pub(super) refused: Tokens,
    pub(super) sent: Tokens,
    pub(super) lost: Tokens,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum EventKind {
    Step,
    /// A step that is taken as often as later ones need its messages.
    Supply,
    Crash,
}

impl Event {
    pub(super) fn receiving(node: NodeId, received: Tokens) -> Self {
        let (refused, sent, lost) = Default::default();
        Self { node, kind: EventKind::Step, received, refused, sent, lost }
    }

    pub(super) fn of(automata: &Automata, step: &Move, lost: u64) -> Self {
        let sent = |wanted| {
            let places = step.sent.iter().enumerate();
            places.filter(|(place, _)| is_lost(lost, *place) == wanted).map(|it| *it.1).collect()
        };
        let event = Self::receiving(automata.node_of(step), step.received.clone());
        Self { refused: step.refused.clone(), sent: sent(false), lost: sent(true), ..event }
    }

    pub(super) fn all_renamed(events: &[Self], automata: &Automata, renaming: usize) -> Vec<Self> {
        let (group, mut events) = (&automata.scope.group, events.to_vec());
        for Self { node, received, refused, sent, lost, kind: _ } in &mut events {
            *node = group.renamings[renaming].node(*node);
            for token in [received, refused, sent, lost].into_iter().flatten() {
                *token = automata.tokens.image(*token, renaming, group);
            }
        }
        events
    }
}

/// A state of the walk, and the events that lead to it.
pub(super) fn retrace(walk: &Walk, number: u32) -> (State, Vec<Event>) {
    let (space @ Space { automata, .. }, mut events) = (&walk.space, Vec::<Event>::new());
    let mut state = space.start.clone();
    for action in walk.store.path(number) {
        let (next, renaming) = match action {
            Action::Saturate => {
                let offer = space.offer(&state, &mut Vec::new()).expect("the state was expanded");
                let supply =
                    |step| Event { kind: EventKind::Supply, ..Event::of(automata, step, 0) };
                events.extend(space.saturating(&state, &offer).map(supply));
                (space.saturated(&state, &offer).expect("it was saturated before"), 0)
            }
            Action::Relieve { by } => {
                let step = &automata.moves[by as usize];
                events.push(Event::of(automata, step, 0));
                (space.after_step(&state, step, 0), 0)
            }
            Action::Step { by, lost } => {
                let step = &automata.moves[by as usize];
                events.push(Event::of(automata, step, lost));
                space.canonical(space.after_step(&state, step, lost))
            }
            Action::Crash(node) => {
                events.push(Event {
                    kind: EventKind::Crash,
                    ..Event::receiving(node, Tokens::new())
                });
                space.canonical(space.after_crash(&state, node))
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
pub(super) fn supplied(events: &[Event], later: &[Event], records: &[u32]) -> Option<Vec<Event>> {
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
        event.received.iter().for_each(|token| *needs.entry(*token).or_default() += times);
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

/// Plays events on the interpreter. They may be no run of the program, and then it gives `None`.
pub(super) struct Player<'a> {
    automata: &'a Automata,
    executor: Executor<'a, Interpreter>,
    /// How many receipts of each message are still to come, or `usize::MAX` if the loop has one.
    needs: FxHashMap<(NodeId, &'a Fact), usize>,
    crashed: FxHashSet<NodeId>,
}

/// A memory, and some messages with their counts.
type NodeState = (Vec<Fact>, Vec<(Fact, usize)>);

impl<'a> Player<'a> {
    pub(super) fn new(search: &'a Search, automata: &'a Automata, network: Network) -> Self {
        let executor = Executor::new(&search.interpreter, network, &search.cancel);
        Self { automata, executor, needs: FxHashMap::default(), crashed: FxHashSet::default() }
    }

    /// The window of `events`, which receive just what they list.
    pub(super) fn window(mut self, events: &[Event]) -> Result<Option<Trace>, Stop> {
        for event in events {
            for token in &event.received {
                if self.executor.deliver(event.node, self.automata.fact_of(*token), None).is_err() {
                    return Ok(None);
                }
            }
            self.executor.step(event.node)?;
        }
        for node in self.executor.nodes() {
            if self.executor.time(node) == 0 {
                self.executor.step(node)?;
            }
        }
        Ok(Some(self.executor.into_trace()))
    }

    /// The lasso that takes `stem`, and then `cycle` until all is as at the start of an earlier round.
    pub(super) fn lasso(mut self, stem: &[Event], cycle: &[Event]) -> Result<Option<Trace>, Stop> {
        for (events, each) in [(stem, 1), (cycle, usize::MAX)] {
            for token in events.iter().flat_map(|event| &event.received) {
                let need = self.needs.entry(self.channel(*token)).or_default();
                *need = need.saturating_add(each);
            }
        }
        let (mut events, mut seen) = (stem, FxHashMap::default());
        for _ in 0..MOST_ROUNDS {
            for event in events {
                if self.play(event)?.is_none() {
                    return Ok(None);
                }
            }
            let executor = &self.executor;
            let times: PerNode<_> = executor.nodes().map(|node| executor.time(node)).collect();
            if let Some(starts) = seen.insert(self.snapshot(), times) {
                let mut trace = self.executor.into_trace();
                for (node, node_trace) in trace.node_traces.iter_mut_enumerated() {
                    node_trace.loop_start = (!self.crashed.contains(&node)).then_some(starts[node]);
                }
                return Ok(Some(trace));
            }
            events = cycle;
        }
        Ok(None)
    }

    /// Each living node's memory, and the messages to it that the loop takes all of.
    fn snapshot(&self) -> Vec<NodeState> {
        let living = self.executor.nodes().filter(|node| !self.crashed.contains(node));
        let states = living.map(|node| {
            let waiting = self.executor.in_flight().to(node).iter();
            let waiting =
                waiting.filter(|(fact, _)| self.needs.get(&(node, *fact)) != Some(&usize::MAX));
            let waiting = waiting.map(|(fact, copies)| (fact.clone(), copies.len()));
            (self.executor.memory(node).clone(), waiting.collect())
        });
        states.collect()
    }

    fn channel(&self, token: u32) -> (NodeId, &'a Fact) {
        debug_assert_ne!(self.automata.tokens[token].kind, TokenKind::Record);
        (self.automata.tokens[token].node, self.automata.fact_of(token))
    }

    /// A step takes one copy of each receipt that it lists, and all copies that it does not refuse
    /// and that no later step needs.
    fn play(&mut self, event: &Event) -> Result<Option<()>, Stop> {
        let node = event.node;
        if event.kind == EventKind::Crash {
            self.crashed.insert(node);
            return Ok(self.executor.crash(node).ok());
        }
        for token in &event.received {
            let channel = self.channel(*token);
            self.needs.entry(channel).and_modify(|need| *need -= usize::from(*need != usize::MAX));
            if self.executor.deliver(node, channel.1, None).is_err() {
                return Ok(None);
            }
        }
        let is_spare = |fact: &&Fact| {
            self.needs.get(&(node, *fact)).is_none_or(|need| *need == 0)
                && !event.refused.iter().any(|token| self.automata.fact_of(*token) == *fact)
        };
        let spare: Vec<_> =
            self.executor.in_flight().to(node).keys().filter(is_spare).cloned().collect();
        for fact in &spare {
            while self.executor.deliver(node, fact, None).is_ok() {}
        }
        let from = self.executor.step(node)?.at;
        let lost = event.lost.iter().try_for_each(|token| {
            let channel = self.channel(*token);
            let position =
                self.executor.trace()[from].sent.iter().position(|it| it.channel() == channel)?;
            self.executor.lose(channel.1, Sent { from, position }).ok()
        });
        Ok(lost)
    }
}
