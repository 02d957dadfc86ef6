//! Which global states follow which.

use itertools::{Either, Itertools};
use smallvec::SmallVec;

use super::automata::{Automata, Menu, Move, Token, TokenKind, Tokens};
use super::links::{Links, Taking};
use super::menus::{Inbox, Menus};
use super::scope::Scope;
use super::state::{CRASHED, Counting, Key, State, Words};
use crate::data::{NodeId, PerNode};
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
    /// A move, the place of what it takes among [`Space::takings`], and the set of places in its `sent` whose
    /// message is lost.
    Step {
        by: u32,
        taking: u16,
        lost: u64,
    },
    Crash(NodeId),
    Restart(NodeId),
}

/// The menu of each node, in order. Those that have crashed have none.
pub(super) type Offer<'a> = SmallVec<[&'a Menu; 8]>;

pub(super) struct Space {
    pub(super) automata: Automata,
    pub(super) menus: Menus,
    pub(super) counting: Counting,
    pub(super) network: Network,
    pub(super) start: State,
    /// For each node, the messages that its crash sends.
    pub(super) notices: PerNode<Tokens>,
}

impl Space {
    pub(super) fn new(mut automata: Automata, counting: Counting, network: Network) -> Self {
        let (start, menus) = (start(&mut automata), Menus::new(&automata));
        let nodes = automata.scope.program.nodes().indices().collect_vec();
        let notices = nodes
            .into_iter()
            .map(|node| if network.crash > 0 { automata.notices(node) } else { Tokens::new() })
            .collect();
        Self { automata, menus, counting, network, start, notices }
    }

    pub(super) fn nodes(&self) -> usize {
        self.notices.len()
    }

    pub(super) fn locals<'a>(&self, state: &'a State) -> &'a [u32] {
        &state.key[..self.nodes()]
    }

    /// How many messages have been lost, and how many restarts there have been.
    pub(super) fn faults(&self, state: &State) -> (u32, u32) {
        (state.key[self.nodes()], state.key[self.nodes() + 1])
    }

    pub(super) fn links(&self, state: &State) -> Links {
        Links::read(&state.key[self.nodes() + 2..])
    }

    pub(super) fn link_words(&self, state: &State) -> usize {
        state.key.len() - self.nodes() - 2
    }

    fn set_links(&self, state: &mut State, links: &Links) {
        state.key.truncate(self.nodes() + 2);
        links.write(&mut state.key);
    }

    pub(super) fn has_links(&self) -> bool {
        !self.automata.scope.linked.is_empty()
    }

    /// How far the runs of a link are counted.
    pub(super) fn link_cap(&self) -> u32 {
        self.counting.cap.max(1)
    }

    /// All that a step of `node` could take from its links. `None` if they are too long.
    pub(super) fn takings(&self, state: &State, node: NodeId) -> Option<Vec<Taking>> {
        let links = Some(self.links(state)).filter(|links| !links.is_too_long())?;
        links.takings(&self.automata, node, self.link_cap())
    }

    /// Whether a step that must have `received` and must not have `refused` can come with `taking`.
    pub(super) fn allows(
        &self,
        state: &State,
        [received, refused]: [&Tokens; 2],
        taking: &Taking,
    ) -> bool {
        received.iter().all(|token| self.counting.has(&state.words, *token) || taking.has(*token))
            && taking.taken.iter().all(|(_, token)| self.may_take([received, refused], *token))
    }

    /// Whether such a step could receive `token`, with no further effect.
    pub(super) fn may_take(&self, [received, refused]: [&Tokens; 2], token: u32) -> bool {
        if self.automata.scope.program.is_serial() {
            received.contains(&token)
        } else {
            !refused.contains(&token)
        }
    }

    /// Each of `moves` that `state` allows, with its number, and with each of `takings` that it can have.
    pub(super) fn ways<'a>(
        &'a self,
        state: &'a State,
        moves: impl Iterator<Item = u32> + 'a,
        takings: &'a [Taking],
    ) -> impl Iterator<Item = (u32, &'a Move, u16)> {
        moves.flat_map(move |by| {
            let step = &self.automata.moves[by as usize];
            let allowed = takings.iter().positions(move |taking| {
                self.allows(state, [&step.received, &step.refused], taking)
            });
            allowed.map(move |taking| (by, step, taking as u16))
        })
    }

    /// See [`Automata::sharpen`].
    pub(super) fn sharpen(&mut self, circuit: Option<Circuit>) {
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
        inboxes.resize_with(self.nodes(), Inbox::default);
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
        if self.has_links() {
            for (_, token) in self.links(state).items() {
                let inbox = &mut inboxes[self.automata.tokens[token].node.index()].1;
                if let Err(at) = inbox.binary_search(&token) {
                    inbox.insert(at, token);
                }
            }
        }
        let living = inboxes.iter().filter(|inbox| inbox.0 != CRASHED);
        let offer: Option<_> = living.clone().map(|inbox| self.menus.find(inbox)).collect();
        offer.ok_or_else(|| living.filter(|it| self.menus.find(it).is_none()).cloned().collect())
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
            self.counting.is_owed(&state.words, *token)
                || !self.is_heard(state, *token)
                || self.automata.tokens[*token].is_lossy
        };
        let mut still = moves.filter(|(_, step)| step.sent.iter().all(is_owed));
        still.find_map(|(by, step)| {
            let next = self.after_step(state, step, None, 0);
            (self.covers(&next, state) && !self.covers(state, &next))
                .then_some((Action::Relieve { by }, next))
        })
    }

    /// With no `taking`, the step must be off the links.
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
    State { key: locals.chain([0, 0]).collect(), words: Words::new() }
}

/// The most ways to lose messages of one step. With more, a search gives up.
const MOST_LOSSES: usize = 10_000;

pub(super) fn is_lost(lost: u64, place: usize) -> bool {
    place < 64 && lost >> place & 1 == 1
}
