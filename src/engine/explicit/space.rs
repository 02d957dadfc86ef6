//! Which global states follow which.

use itertools::{Either, Itertools};
use smallvec::SmallVec;

use super::automata::{Automata, Menu, Move, TokenKind};
use super::menus::{Inbox, Menus};
use super::scope::Scope;
use super::state::{CRASHED, Counting, Key, State, Words};
use crate::data::NodeId;
use crate::ground::Circuit;
use crate::model::Network;

/// What leads from one state to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Action {
    /// All moves that use nothing up and change no memory, each taken any number of times.
    Saturate,
    /// A move that only settles debts. After this and the one above, the state is not renamed.
    Relieve {
        by: u32,
    },
    /// A move, and the set of places in its `sent` whose message is lost.
    Step {
        by: u32,
        lost: u64,
    },
    Crash(NodeId),
}

/// The menu of each node, in order. Those that have crashed have none.
pub(super) type Offer<'a> = SmallVec<[&'a Menu; 8]>;

pub(super) struct Space {
    pub(super) automata: Automata,
    pub(super) menus: Menus,
    pub(super) counting: Counting,
    pub(super) network: Network,
    pub(super) start: State,
}

impl Space {
    pub(super) fn new(mut automata: Automata, counting: Counting, network: Network) -> Self {
        let (start, menus) = (start(&mut automata), Menus::new(&automata));
        Self { automata, menus, counting, network, start }
    }

    /// See [`Automata::sharpen`].
    pub(super) fn sharpen(&mut self, circuit: Circuit) {
        self.automata.sharpen(circuit);
        self.start = start(&mut self.automata);
        self.menus.clear();
    }

    /// The menus of `state`, or else those that are missing. `inboxes` is scratch space.
    pub(super) fn offer(
        &self,
        state: &State,
        inboxes: &mut Vec<Inbox>,
    ) -> Result<Offer<'_>, Vec<Inbox>> {
        inboxes.resize_with(state.key.len() - 1, Inbox::default);
        for (inbox, local) in inboxes.iter_mut().zip(&state.key) {
            inbox.0 = *local;
            inbox.1.clear();
        }
        for number in self.counting.tokens(&state.words) {
            let token = self.automata.tokens[number];
            if token.kind != TokenKind::Record {
                inboxes[token.node.index()].1.push(number);
            }
        }
        let living = inboxes.iter().filter(|inbox| inbox.0 != CRASHED);
        let offer: Option<_> = living.clone().map(|inbox| self.menus.find(inbox)).collect();
        offer.ok_or_else(|| living.filter(|it| self.menus.find(it).is_none()).cloned().collect())
    }

    /// The moves of `menu` for which `state` has the messages, each with its number.
    pub(super) fn enabled(&self, state: &State, menu: &Menu) -> impl Iterator<Item = (u32, &Move)> {
        self.among(state, menu.moves.clone())
    }

    fn among(
        &self,
        state: &State,
        moves: impl Iterator<Item = u32>,
    ) -> impl Iterator<Item = (u32, &Move)> {
        let moves = moves.map(|by| (by, &self.automata.moves[by as usize]));
        moves.filter(|(_, step)| self.counting.has_all(&state.words, &step.received))
    }

    pub(super) fn covers(&self, one: &State, other: &State) -> bool {
        one.key == other.key && self.counting.covers(&one.words, &other.words)
    }

    pub(super) fn is_heard(&self, state: &State, token: u32) -> bool {
        let local = state.key[self.automata.tokens[token].node.index()];
        local != CRASHED && self.automata.hears(local, token)
    }

    /// Whether `step` sends nothing of which there could be more.
    fn adds_nothing(&self, state: &State, step: &Move) -> bool {
        step.sent
            .iter()
            .all(|it| self.counting.has_many(&state.words, *it) || !self.is_heard(state, *it))
    }

    /// The moves that could be taken any number of times, and would add messages.
    pub(super) fn saturating<'a>(
        &'a self,
        state: &'a State,
        offer: &'a [&'a Menu],
    ) -> impl Iterator<Item = &'a Move> {
        let menus = offer.iter().filter(|_| !self.counting.is_strict());
        let moves = menus.flat_map(|menu| &menu.loops).map(|by| &self.automata.moves[*by as usize]);
        moves.filter(|step| {
            step.received.iter().all(|token| self.counting.has_many(&state.words, *token))
                && !self.adds_nothing(state, step)
        })
    }

    /// The state after [`Action::Saturate`], if that adds anything. It covers `state`.
    pub(super) fn saturated(&self, state: &State, offer: &[&Menu]) -> Option<State> {
        let mut moves = self.saturating(state, offer).peekable();
        moves.peek()?;
        let mut next = state.clone();
        for token in moves.flat_map(|step| &step.sent).filter(|it| self.is_heard(state, **it)) {
            self.counting.make_many(&mut next.words, *token);
        }
        Some(next)
    }

    /// A step that only settles debts, so that its result covers `state`.
    pub(super) fn relieved(&self, state: &State, offer: &[&Menu]) -> Option<(Action, State)> {
        let menus = offer.iter().filter(|_| self.automata.scope.seeks_loops);
        let moves = menus.flat_map(|menu| self.among(state, menu.loops.iter().copied()));
        let is_owed = |token: &u32| {
            self.counting.is_owed(&state.words, *token) || !self.is_heard(state, *token)
        };
        let mut still = moves.filter(|(_, step)| step.sent.iter().all(is_owed));
        still.find_map(|(by, step)| {
            let next = self.after_step(state, step, 0);
            (self.covers(&next, state) && !self.covers(state, &next))
                .then_some((Action::Relieve { by }, next))
        })
    }

    pub(super) fn after_step(&self, state: &State, step: &Move, lost: u64) -> State {
        let (automata, counting) = (&self.automata, self.counting);
        let (node, mut next) = (automata.node_of(step), state.clone());
        next.key[node.index()] = step.next;
        let hears_less = !automata.hear_alike(step.from, step.next);
        if hears_less || automata.scope.seeks_loops {
            for token in
                counting.tokens(&state.words).filter(|it| automata.tokens[*it].node == node)
            {
                if !automata.hears(step.next, token) {
                    counting.set(&mut next.words, token, 0);
                } else if !step.refused.contains(&token) {
                    counting.discharge(&mut next.words, token);
                }
            }
        }
        step.received.iter().for_each(|token| counting.receive(&mut next.words, *token));
        for (place, &token) in step.sent.iter().enumerate() {
            if automata.tokens[token].kind == TokenKind::Record {
                counting.make_many(&mut next.words, token);
            } else if self.is_heard(&next, token) && !is_lost(lost, place) {
                counting.send(&mut next.words, token);
            }
        }
        next.key[state.key.len() - 1] += lost.count_ones();
        next
    }

    pub(super) fn after_crash(&self, state: &State, node: NodeId) -> State {
        let mut next = state.clone();
        next.key[node.index()] = CRASHED;
        for token in self.counting.tokens(&state.words) {
            if self.automata.tokens[token].node == node {
                self.counting.set(&mut next.words, token, 0);
            }
        }
        next
    }

    /// Shows `visit` the states that must be explored after `state`, which is saturated. False if
    /// it cannot list them all.
    pub(super) fn successors(
        &self,
        state: &State,
        offer: &[&Menu],
        visit: &mut impl FnMut(Action, State),
    ) -> bool {
        let network @ Network { lose, crash: _ } = self.network;
        let (locals, lost) =
            (&state.key[..state.key.len() - 1], state.key[state.key.len() - 1] as usize);
        let mut may_end = None;
        // Two steps may send a message twice, which then has another count, and takes two losses.
        let may_split = !self.counting.is_strict() && lose == 0;
        let moves = offer.iter().flat_map(|menu| match may_split {
            true => Either::Left(menu.whole.iter().copied()),
            false => Either::Right(menu.moves.clone()),
        });
        for (by, step) in self.among(state, moves) {
            let can_wait = step.only_stores
                && match self.automata.scope.seeks_loops {
                    false => self.adds_nothing(state, step),
                    true => {
                        step.sent.is_empty()
                            && self.only_settles_stored(state, step)
                            && !(self.stores_all(state, step)
                                && *may_end.get_or_insert_with(|| self.may_end(state, offer)))
                    }
                };
            if can_wait {
                continue;
            }
            visit(Action::Step { by, lost: 0 }, self.after_step(state, step, 0));
            if lost < lose {
                let from = self.automata.node_of(step);
                let may_lose = |token: &u32| {
                    network.may_lose(lost, from, self.automata.tokens[*token].node)
                        && self.is_heard(state, *token)
                };
                let places = step.sent.iter().positions(may_lose).collect_vec();
                let sets =
                    places.iter().powerset().skip(1).take_while(|set| set.len() <= lose - lost);
                if step.sent.len() > 64 || sets.clone().nth(MOST_LOSSES).is_some() {
                    return false;
                }
                for lost in sets.map(|set| set.into_iter().map(|place| 1 << place).sum()) {
                    visit(Action::Step { by, lost }, self.after_step(state, step, lost));
                }
            }
        }
        if network.may_crash(locals.len() - offer.len(), locals.len()) {
            for node in locals.iter().positions(|local| *local != CRASHED).map(NodeId::new) {
                visit(Action::Crash(node), self.after_crash(state, node));
            }
        }
        true
    }

    /// Whether each owed message that `step` may take is one that its node stores for good. Any
    /// other may be harmless only at this step.
    fn only_settles_stored(&self, state: &State, step: &Move) -> bool {
        let node = self.automata.node_of(step);
        self.counting.tokens(&state.words).all(|number| {
            let token = self.automata.tokens[number];
            token.node != node
                || token.kind == TokenKind::Message { is_persisted: true }
                || !self.counting.is_owed(&state.words, number)
                || step.refused.contains(&number)
        })
    }

    /// Whether `step` leaves behind no owed message that its node would store for good.
    fn stores_all(&self, state: &State, step: &Move) -> bool {
        !step.refused.iter().any(|token| {
            let kind = self.automata.tokens[*token].kind;
            matches!(kind, TokenKind::Message { is_persisted: true })
                && self.counting.is_owed(&state.words, *token)
        })
    }

    /// Whether each node could store all such messages without sending, or has none.
    fn may_end(&self, state: &State, offer: &[&Menu]) -> bool {
        offer.iter().all(|menu| {
            let moves = || self.enabled(state, menu).map(|(_, step)| step);
            moves().all(|step| self.stores_all(state, step))
                || moves().any(|step| step.sent.is_empty() && self.stores_all(state, step))
        })
    }

    /// The least image of `state`, and the renaming that gives it.
    pub(super) fn canonical(&self, state: State) -> (State, usize) {
        let renamings = self.automata.scope.group.len();
        if renamings == 1 {
            return (state, 0);
        }
        let (mut least, mut ties): (Key, SmallVec<[usize; 8]>) =
            (state.key.clone(), [0][..].into());
        let mut key = state.key.clone();
        for renaming in 1..renamings {
            self.rename_key(&state.key, renaming, &mut key);
            if key < least {
                least.copy_from_slice(&key);
                ties.clear();
            }
            ties.extend((key == least).then_some(renaming));
        }
        let images = ties.into_iter().map(|it| (self.renamed_words(&state.words, it), it));
        let (words, renaming) = images.min().expect("some image is least");
        (State { key: least, words }, renaming)
    }

    pub(super) fn image(&self, state: &State, renaming: usize) -> State {
        let mut key = state.key.clone();
        self.rename_key(&state.key, renaming, &mut key);
        State { key, words: self.renamed_words(&state.words, renaming) }
    }

    fn rename_key(&self, key: &[u32], renaming: usize, image: &mut [u32]) {
        let Automata { scope: Scope { group, .. }, locals, .. } = &self.automata;
        for (node, &local) in group.renamings[renaming].0.iter().zip(key) {
            image[node.index()] =
                if local == CRASHED { local } else { locals.image(local, renaming, group) };
        }
    }

    fn renamed_words(&self, words: &Words, renaming: usize) -> Words {
        let (Automata { scope, tokens, .. }, counting) = (&self.automata, self.counting);
        if renaming == 0 {
            return words.clone();
        }
        counting.mapped(words, |token| tokens.image(token, renaming, &scope.group))
    }
}

fn start(automata: &mut Automata) -> State {
    let nodes = automata.scope.program.nodes().indices().collect_vec();
    let locals = nodes.into_iter().map(|node| automata.start(node));
    State { key: locals.chain([0]).collect(), words: Words::new() }
}

/// The most ways to lose messages of one step. With more, a search gives up.
const MOST_LOSSES: usize = 10_000;

pub(super) fn is_lost(lost: u64, place: usize) -> bool {
    place < 64 && lost >> place & 1 == 1
}
