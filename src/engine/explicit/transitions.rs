//! The global state after one step, crash or restart.

use super::links::{Links, Taking};
use super::moves::{Menu, Move, Token, TokenKind, Tokens};
use super::space::{Space, is_lost};
use super::state::{CRASHED, State};
use crate::data::NodeId;

impl Space {
    /// `taking` may be `None` only if the step neither takes from a link nor adds to one. `lost` is as in
    /// [`Action::Step`](super::space::Action::Step).
    pub(super) fn after_step(
        &self,
        state: &State,
        step: &Move,
        taking: Option<&Taking>,
        lost: u64,
    ) -> State {
        let taking = taking.filter(|_| self.has_links());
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
                } else if !step.refused.contains(&token) && !automata.scope.program.is_serial() {
                    counting.discharge(&mut next.words, token);
                }
            }
        }
        for &token in
            step.received.iter().filter(|it| !taking.is_some_and(|taking| taking.has(**it)))
        {
            match automata.scope.owes_steps() && !automata.tokens[token].is_lossy {
                true => counting.shift_exactly(&mut next.words, token, false),
                false => counting.receive(&mut next.words, token),
            }
        }
        let mut linked = Tokens::new();
        for (place, &token) in step.sent.iter().enumerate() {
            match automata.tokens[token] {
                Token { kind: TokenKind::Record, .. } => counting.make_many(&mut next.words, token),
                _ if is_lost(lost, place) => {}
                Token { is_linked: true, .. } => {
                    linked.extend(self.is_heard(&next, token).then_some(token))
                }
                _ => self.put(&mut next, token),
            }
        }
        if let Some(Taking { taken, left }) = taking {
            let repeats = taken.iter().filter(|(_, token)| automata.tokens[*token].is_duplicating);
            repeats.for_each(|(_, token)| self.put(&mut next, *token));
            let mut links = left.clone();
            links.send(automata, node, &linked, self.link_cap());
            self.set_links(&mut next, &links);
        }
        next.key[self.nodes()] += lost.count_ones();
        next
    }

    /// Counts one more copy of a message, if its node hears it.
    fn put(&self, state: &mut State, token: u32) {
        let counting = self.counting;
        match self.automata.tokens[token] {
            _ if !self.is_heard(state, token) => {}
            Token { is_duplicating: true, .. } => counting.make_many(&mut state.words, token),
            Token { is_lossy: true, .. } => counting.send_lossy(&mut state.words, token),
            _ if self.automata.scope.owes_steps() => {
                counting.shift_exactly(&mut state.words, token, true)
            }
            _ => counting.send(&mut state.words, token),
        }
    }

    pub(super) fn after_crash(&self, state: &State, node: NodeId) -> State {
        let mut next = state.clone();
        next.key[node.index()] = CRASHED;
        for number in self.counting.tokens(&state.words) {
            let token = self.automata.tokens[number];
            if token.node == node && token.kind != TokenKind::Record {
                self.counting.set(&mut next.words, number, 0);
            }
        }
        let mut links = self.links(state);
        links.0.retain(|link| link.to != node);
        self.set_links(&mut next, &links);
        self.notices[node].iter().for_each(|notice| self.put(&mut next, *notice));
        next
    }

    /// The state after the restart of the node of `menu`, if it may restart and that changes anything.
    pub(super) fn after_restart(&self, state: &State, menu: &Menu) -> Option<State> {
        let (local, replays) = menu
            .restart
            .as_ref()
            .filter(|_| (self.faults(state).1 as usize) < self.network.restart)?;
        let mut next = state.clone();
        next.key[menu.node.index()] = *local;
        next.key[self.nodes() + 1] += 1;
        replays.iter().for_each(|replay| self.put(&mut next, *replay));
        Some(next)
    }

    fn set_links(&self, state: &mut State, links: &Links) {
        state.key.truncate(self.nodes() + 2);
        links.write(&mut state.key);
    }
}
