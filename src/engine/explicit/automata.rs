//! The local states of the nodes and the moves between them, as far as a search has needed them.

use std::ops::Range;

use fixedbitset::FixedBitSet;
use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::effects::{Effects, Item};
use super::orbits::Orbits;
use super::relevance::{Relevance, Relevances};
use super::scope::Scope;
use crate::data::{Fact, NodeId, Relation};
use crate::logic::Cube;
use crate::program::RuleId;

/// The numbers of some tokens, in order.
pub(super) type Tokens = SmallVec<[u32; 4]>;

/// What a global state counts: a message in flight, or that a node has held a fact.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Token {
    pub(super) node: NodeId,
    pub(super) fact: u32,
    pub(super) kind: TokenKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum TokenKind {
    /// With the position of its relation in the program.
    Message { relation: u32, is_persisted: bool },
    Record,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Local {
    pub(super) node: NodeId,
    /// The next step, or the first after all timed facts if that is earlier.
    pub(super) time: u32,
    /// The numbers of the relevant facts, in order.
    pub(super) memory: Box<[u32]>,
}

#[derive(Debug)]
pub(super) struct Move {
    pub(super) from: u32,
    pub(super) next: u32,
    pub(super) received: Tokens,
    /// If loops are sought: what it must not receive. Any other message makes no difference.
    pub(super) refused: Tokens,
    pub(super) sent: Tokens,
    /// If loops are sought: its watched facts.
    pub(super) view: u32,
    /// It only adds some of its receipts to the memory, so the next step could receive them instead.
    pub(super) only_stores: bool,
}

/// What a step may show that a search for steps looks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sight {
    View(u32),
    BadArithmetic,
    PastMaxInt,
}

/// What a node can do in one local state, while it has only messages from one inbox.
pub(super) struct Menu {
    pub(super) inbox: FixedBitSet,
    pub(super) moves: Range<u32>,
    pub(super) sights: Vec<(Tokens, Sight)>,
}

pub(super) struct Automata {
    pub(super) scope: Scope,
    pub(super) facts: Orbits<Fact>,
    pub(super) tokens: Orbits<Token>,
    /// The watched facts, each with its node. A view is a set of these.
    pub(super) watched: Orbits<(NodeId, u32)>,
    pub(super) views: IndexSet<FixedBitSet, FxBuildHasher>,
    pub(super) locals: Orbits<Local>,
    pub(super) moves: Vec<Move>,
    /// The heads of the rules that can fail, in all steps so far.
    pub(super) computed: FxHashSet<Fact>,
    pub(super) relevances: Relevances,
    /// For each local state.
    relevance: Vec<u32>,
    /// For each fact.
    blocked: Vec<Vec<RuleId>>,
    positions: FxHashMap<Relation, u32>,
}

/// An item of an effect, by its number.
#[derive(Clone, Copy)]
enum Numbered {
    Memory(u32),
    Token(u32),
    Watched(u32),
}

impl Automata {
    pub(super) fn new(scope: Scope) -> Self {
        Self {
            facts: Orbits::default(),
            tokens: Orbits::default(),
            watched: Orbits::default(),
            views: IndexSet::default(),
            locals: Orbits::default(),
            moves: Vec::new(),
            computed: FxHashSet::default(),
            relevances: Relevances::new(&scope),
            relevance: Vec::new(),
            blocked: Vec::new(),
            positions: scope.program.relations().keys().copied().zip(0..).collect(),
            scope,
        }
    }

    pub(super) fn relevance(&self, local: u32) -> &Relevance {
        self.relevances.get(self.relevance[local as usize])
    }

    pub(super) fn hear_alike(&self, one: u32, other: u32) -> bool {
        self.relevance[one as usize] == self.relevance[other as usize]
    }

    /// Whether `token` still matters once its node is in the state `local`.
    pub(super) fn hears(&self, local: u32, token: u32) -> bool {
        match self.tokens[token].kind {
            TokenKind::Message { relation, .. } => self.relevance(local).heard[relation as usize],
            TokenKind::Record => true,
        }
    }

    pub(super) fn fact_of(&self, token: u32) -> &Fact {
        &self.facts[self.tokens[token].fact]
    }

    pub(super) fn node_of(&self, step: &Move) -> NodeId {
        self.locals[step.from].node
    }

    /// The state of `node` before step `time`, with the relevant part of `memory`.
    pub(super) fn local(&mut self, node: NodeId, time: usize, mut memory: Vec<u32>) -> u32 {
        let time = time.min(self.scope.program.nodes()[node].earliest_loop().index());
        let relevance = self.relevance_of(node, time, &memory);
        let needed = &self.relevances.get(relevance).needed;
        memory.retain(|fact| needed.contains(&self.facts[*fact].relation));
        memory.sort_unstable();
        let (group, facts) = (&self.scope.group, &self.facts);
        let local = Local { node, time: time as u32, memory: memory.into() };
        let number = self.locals.add(local, group, |local, renaming| Local {
            node: group.renamings[renaming].node(local.node),
            time: local.time,
            memory: local.memory.iter().map(|it| facts.image(*it, renaming, group)).sorted_unstable().collect(),
        });
        for new in self.relevance.len()..self.locals.len() {
            let Local { node, time, memory } = self.locals[new as u32].clone();
            let relevance = self.relevance_of(node, time as usize, &memory);
            self.relevance.push(relevance);
        }
        number
    }

    fn relevance_of(&mut self, node: NodeId, time: usize, memory: &[u32]) -> u32 {
        let blocked = memory.iter().flat_map(|fact| &self.blocked[*fact as usize]).copied().collect();
        self.relevances.of(&self.scope, node, time, blocked)
    }

    /// Numbers the `effects` of the state `from` for `inbox`.
    pub(super) fn menu(&mut self, from: u32, inbox: &[u32], effects: Effects) -> Menu {
        let Local { node, time, .. } = self.locals[from];
        let items = effects.items.into_iter().map(|item| self.number(node, item)).collect_vec();
        let tokens = |places: &[usize]| places.iter().map(|at| inbox[*at]).sorted_unstable().collect();
        let (mut moves, mut targets) = (Vec::new(), FxHashMap::default());
        for (cube, effect) in &effects.moves {
            let (memory, sent, view) = self.sort(&items, effect);
            let next = *targets.entry(memory).or_insert_with_key(|memory| {
                self.local(node, time as usize + 1, memory.clone())
            });
            let (received, refused) = (tokens(&cube.ones), tokens(&cube.zeros));
            let mut step = Move { from, next, received, refused, sent, view, only_stores: false };
            step.only_stores = self.only_stores(&step);
            moves.push(step);
        }
        if !self.scope.seeks_loops {
            moves = without_dominated(moves);
        }
        let mut sights = Vec::new();
        for (Cube { ones, .. }, effect) in &effects.views {
            sights.push((tokens(ones), Sight::View(self.sort(&items, effect).2)));
        }
        sights.extend(effects.bad_arithmetic.iter().map(|it| (tokens(&it.ones), Sight::BadArithmetic)));
        sights.extend(effects.past_max_int.iter().map(|it| (tokens(&it.ones), Sight::PastMaxInt)));
        self.computed.extend(effects.computed);
        let first = self.moves.len() as u32;
        self.moves.append(&mut moves);
        let inbox = inbox.iter().map(|token| *token as usize).collect();
        Menu { inbox, moves: first..self.moves.len() as u32, sights }
    }

    /// The memory, the tokens and the view of an effect.
    fn sort(&mut self, items: &[Numbered], effect: &[usize]) -> (Vec<u32>, Tokens, u32) {
        let (mut memory, mut sent, mut view) = (Vec::new(), Tokens::new(), FixedBitSet::new());
        for item in effect {
            match items[*item] {
                Numbered::Memory(fact) => memory.push(fact),
                Numbered::Token(token) => sent.push(token),
                Numbered::Watched(fact) => view.grow_and_insert(fact as usize),
            }
        }
        sent.sort_unstable();
        (memory, sent, self.views.insert_full(view).0 as u32)
    }

    fn only_stores(&self, step: &Move) -> bool {
        let (before, after) = (&self.locals[step.from], &self.locals[step.next]);
        // In a loop, a step that stores what is later forgotten could be needed for its view.
        let is_stored = |fact: &u32| {
            step.received.iter().map(|token| self.tokens[*token]).any(|token| {
                let lasts = matches!(token.kind, TokenKind::Message { is_persisted: true, .. });
                token.fact == *fact && (lasts || !self.scope.seeks_loops)
            })
        };
        after.memory.len() > before.memory.len()
            && after.time == before.time
            && self.hear_alike(step.from, step.next)
            && is_within(&before.memory, &after.memory)
            && after.memory.iter().all(|fact| before.memory.contains(fact) || is_stored(fact))
    }

    fn number(&mut self, node: NodeId, item: Item) -> Numbered {
        match item {
            Item::Memory(fact) => Numbered::Memory(self.fact(fact)),
            Item::Recorded(fact) => Numbered::Token(self.token(node, fact, TokenKind::Record)),
            Item::Sent(to, fact) => {
                let relation = self.positions[&fact.relation];
                let is_persisted = self.scope.persisted.contains(&fact.relation);
                Numbered::Token(self.token(to, fact, TokenKind::Message { relation, is_persisted }))
            }
            Item::Watched(fact) => {
                let fact = self.fact(fact);
                let (group, facts) = (&self.scope.group, &self.facts);
                Numbered::Watched(self.watched.add((node, fact), group, |(node, fact), renaming| {
                    (group.renamings[renaming].node(*node), facts.image(*fact, renaming, group))
                }))
            }
        }
    }

    fn token(&mut self, node: NodeId, fact: Fact, kind: TokenKind) -> u32 {
        let token = Token { node, fact: self.fact(fact), kind };
        let (group, facts) = (&self.scope.group, &self.facts);
        self.tokens.add(token, group, |token, renaming| Token {
            node: group.renamings[renaming].node(token.node),
            fact: facts.image(token.fact, renaming, group),
            kind,
        })
    }

    fn fact(&mut self, fact: Fact) -> u32 {
        let Scope { program, group, .. } = &self.scope;
        let image = |fact: &Fact, renaming: usize| group.renamings[renaming].fact(program, fact);
        let number = self.facts.add(fact, group, image);
        for new in self.blocked.len()..self.facts.len() {
            self.blocked.push(self.relevances.blocked_by(&self.facts[new as u32]));
        }
        number
    }
}

/// Whether the sorted `whole` has all of the sorted `part`.
pub(super) fn is_within(part: &[u32], whole: &[u32]) -> bool {
    let mut whole = whole.iter();
    part.iter().all(|one| whole.any(|other| other == one))
}

/// More messages only allow more steps. So a search for steps needs no move for which another
/// leads to the same state, receives no more and sends no less. To stand still is such a move too.
fn without_dominated(mut moves: Vec<Move>) -> Vec<Move> {
    moves.retain(|step| step.next != step.from || !step.sent.is_empty());
    moves.sort_unstable_by_key(|step| (step.next, step.received.len(), usize::MAX - step.sent.len()));
    let mut kept: Vec<Move> = Vec::new();
    for step in moves {
        let mut rivals = kept.iter().rev().take_while(|rival| rival.next == step.next);
        if !rivals.any(|it| is_within(&it.received, &step.received) && is_within(&step.sent, &it.sent)) {
            kept.push(step);
        }
    }
    kept
}
