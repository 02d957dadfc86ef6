//! Which successors of a global state a search must explore. This is the partial-order reduction.
//!
//! *Saturation* takes at once all moves that can be repeated and change no memory. If a node sends `ping` at
//! every step, the states with one, two or three copies are skipped for the one with many, which covers them.
//!
//! A *late receipt* is a move that only stores what it receives, and it is left out. If a node persists
//! `vote` and acts on two of them, no state has just one in memory: the step that acts receives both.

use itertools::{Either, Itertools};

use super::moves::{Menu, Move, Token, TokenKind};
use super::space::{Action, Space};
use super::state::State;
use crate::model::Network;

/// The most ways to lose messages of one step. With more, a search gives up, and leaves the question to the
/// other engines.
const MOST_LOSSES: usize = 10_000;

impl Space {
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

    /// A step after which fewer messages are owed and nothing else is worse, so that its result covers `state`.
    pub(super) fn discharged(&self, state: &State, offer: &[&Menu]) -> Option<(Action, State)> {
        let menus = offer.iter().filter(|_| self.automata.scope.seeks_loops);
        let moves = menus.flat_map(|menu| self.among(state, menu.loops.iter().copied()));
        let is_owed = |token: &u32| {
            self.counting.is_owed(&state.words, *token)
                || !self.is_heard(state, *token)
                || self.automata.tokens[*token].is_lossy
        };
        let mut still = moves.filter(|(_, step)| step.sent.iter().all(is_owed));
        still.find_map(|(by, step)| {
            let next = self.after_step(state, step, None, 0);
            (self.covers(&next, state) && !self.covers(state, &next))
                .then_some((Action::Discharge { by }, next))
        })
    }

    /// Shows `visit` the states that must be explored after `state`, which is saturated. False if
    /// it cannot list them all.
    pub(super) fn successors(
        &self,
        state: &State,
        offer: &[&Menu],
        visit: &mut impl FnMut(Action, State),
    ) -> bool {
        let (locals, mut may_end) = (self.locals(state), None);
        // Two steps may send a message twice, which then has another count, and takes two losses.
        let may_split = !self.counting.is_strict() && self.network.lose == 0 && !self.has_links();
        for menu in offer {
            let Some(takings) = self.takings(state, menu.node) else { return false };
            let moves = match may_split {
                true => Either::Left(menu.whole.iter().copied()),
                false => Either::Right(menu.moves.iter().copied()),
            };
            for (by, step, taking) in self.ways(state, moves, &takings) {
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
                let Some(losses) = self.losses(state, step) else { return false };
                for lost in [0].into_iter().chain(losses) {
                    visit(
                        Action::Step { by, taking, lost },
                        self.after_step(state, step, takings.get(usize::from(taking)), lost),
                    );
                }
            }
            if let Some(next) = self.after_restart(state, menu) {
                visit(Action::Restart(menu.node), next);
            }
        }
        if self.network.may_crash(locals.len() - offer.len(), locals.len()) {
            for node in offer
                .iter()
                .map(|menu| menu.node)
                .filter(|it| !self.automata.scope.program.is_reliable(*it))
            {
                visit(Action::Crash(node), self.after_crash(state, node));
            }
        }
        true
    }

    /// Each set of places in the move's `sent` whose messages may be lost and count against `--lose`. `None`
    /// if there are too many.
    fn losses(&self, state: &State, step: &Move) -> Option<Vec<u64>> {
        let (network @ Network { lose, crash: _, restart: _ }, lost) =
            (self.network, self.faults(state).0 as usize);
        if lost >= lose {
            return Some(Vec::new());
        }
        let may_lose = |number: &u32| {
            let Token { node, kind, is_lossy, is_linked, .. } = self.automata.tokens[*number];
            let shows = is_linked || self.automata.scope.seeks_loops && kind != TokenKind::Record;
            shows
                && !is_lossy
                && network.may_lose(lost, self.automata.node_of(step), node)
                && self.is_heard(state, *number)
        };
        let sets = step
            .sent
            .iter()
            .positions(may_lose)
            .powerset()
            .skip(1)
            .take_while(|set| set.len() <= lose - lost);
        let sets = sets.take(MOST_LOSSES + 1).collect_vec();
        (step.sent.len() <= 64 && sets.len() <= MOST_LOSSES).then(|| {
            sets.into_iter().map(|set| set.into_iter().map(|place| 1 << place).sum()).collect()
        })
    }

    /// Whether each message of `step` is ignored, or is already in flight in many copies.
    fn adds_nothing(&self, state: &State, step: &Move) -> bool {
        step.sent
            .iter()
            .all(|it| self.counting.has_many(&state.words, *it) || !self.is_heard(state, *it))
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

    /// Whether each node could store for good all the owed messages that it persists, without sending any,
    /// or has no such message.
    fn may_end(&self, state: &State, offer: &[&Menu]) -> bool {
        offer.iter().all(|menu| {
            let moves = || self.enabled(state, menu).map(|(_, step)| step);
            moves().all(|step| self.stores_all(state, step))
                || moves().any(|step| step.sent.is_empty() && self.stores_all(state, step))
        })
    }

    /// The moves of `menu` for which `state` has counted the messages, each with its number.
    fn enabled(&self, state: &State, menu: &Menu) -> impl Iterator<Item = (u32, &Move)> {
        self.among(state, menu.moves.iter().copied())
    }

    fn among(
        &self,
        state: &State,
        moves: impl Iterator<Item = u32>,
    ) -> impl Iterator<Item = (u32, &Move)> {
        let moves = moves.map(|by| (by, &self.automata.moves[by as usize]));
        moves.filter(|(_, step)| self.counting.has_all(&state.words, &step.received))
    }
}
