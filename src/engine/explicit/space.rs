//! The global states of a search: how one is laid out, and which moves it allows.

use itertools::Itertools;
use smallvec::SmallVec;

use super::automata::Automata;
use super::links::{Links, Taking};
use super::menus::{Inbox, Menus};
use super::moves::{Menu, Move, TokenKind, Tokens};
use super::state::{CRASHED, Counting, State, Words};
use crate::data::{NodeId, PerNode};
use crate::ground::Circuit;
use crate::model::Network;

/// What leads from one state to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Action {
    /// All moves that use nothing up and change no memory, each taken any number of times.
    Saturate,
    /// A move whose only effect is that fewer messages are owed. After this and the one above, the state
    /// is not renamed.
    Discharge {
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

    /// See [`Automata::reduce_by`].
    pub(super) fn reduce_by(&mut self, circuit: Option<Circuit>) {
        self.automata.reduce_by(circuit);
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

    pub(super) fn covers(&self, one: &State, other: &State) -> bool {
        one.key == other.key && self.counting.covers(&one.words, &other.words)
    }

    pub(super) fn is_heard(&self, state: &State, token: u32) -> bool {
        let local = state.key[self.automata.tokens[token].node.index()];
        local != CRASHED && self.automata.hears(local, token)
    }
}

fn start(automata: &mut Automata) -> State {
    let nodes = automata.scope.program.nodes().indices().collect_vec();
    let locals = nodes.into_iter().map(|node| automata.start(node));
    State { key: locals.chain([0, 0]).collect(), words: Words::new() }
}

pub(super) fn is_lost(lost: u64, place: usize) -> bool {
    place < 64 && lost >> place & 1 == 1
}
