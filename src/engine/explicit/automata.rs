//! The local states of the nodes and the moves between them, as far as a search has needed them.

use fixedbitset::FixedBitSet;
use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::moves::{Move, Token, TokenKind, Tokens};
use super::orbits::Orbits;
use super::relevance::{Ignored, Relevance};
use super::scope::Scope;
use crate::data::{Fact, NodeId};
use crate::ground::Circuit;
use crate::program::Marks;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Local {
    pub(super) node: NodeId,
    /// The next step, or the first after all timed facts if that is earlier.
    pub(super) time: u32,
    /// The numbers of the facts that are not ignored, in order. Among them are its log, and `Start()` if it
    /// has just restarted.
    pub(super) memory: Box<[u32]>,
    pub(super) ignored: u32,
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
    /// The largest magnitude among their values.
    pub(super) largest: u32,
    /// The first is empty.
    pub(super) ignored: Orbits<Ignored>,
    relevance: Option<Relevance>,
    /// Each local state as a step leaves it, with what it is once all that can be is ignored.
    reduced: FxHashMap<Local, u32>,
}

impl Automata {
    pub(super) fn new(scope: Scope) -> Self {
        let mut ignored = Orbits::default();
        ignored.add(Ignored::default(), &scope.group, |nothing, _| nothing.clone());
        let (facts, tokens, watched, views, locals, moves, computed, reduced) = Default::default();
        Self {
            scope,
            facts,
            tokens,
            watched,
            views,
            locals,
            moves,
            computed,
            largest: 0,
            ignored,
            relevance: None,
            reduced,
        }
    }

    /// Forgets all local states and moves. The new ones ignore what `circuit` shows that they can.
    pub(super) fn reduce_by(&mut self, circuit: Option<Circuit>) {
        let Self { scope, facts, .. } = self;
        self.relevance = circuit.and_then(|circuit| {
            Relevance::new(scope, circuit, &mut |fact| number(facts, scope, fact))
        });
        (self.locals, self.moves, self.reduced) = Default::default();
    }

    /// All that rules which can fail have derived, up to renaming, and whether that is all that they do
    /// in the runs so far. They may derive more from memory that is ignored.
    pub(super) fn computed(&self) -> (&FxHashSet<Fact>, bool) {
        (&self.computed, self.relevance.is_none())
    }

    pub(super) fn ignored(&self, local: u32) -> &Ignored {
        &self.ignored[self.locals[local].ignored]
    }

    pub(super) fn hear_alike(&self, one: u32, other: u32) -> bool {
        self.locals[one].ignored == self.locals[other].ignored
    }

    /// Whether `token` still matters once its node is in the state `local`.
    pub(super) fn hears(&self, local: u32, token: u32) -> bool {
        let Token { fact, kind, .. } = self.tokens[token];
        kind == TokenKind::Record || !self.ignored(local).messages[fact as usize]
    }

    pub(super) fn fact_of(&self, token: u32) -> &Fact {
        &self.facts[self.tokens[token].fact]
    }

    pub(super) fn node_of(&self, step: &Move) -> NodeId {
        self.locals[step.from].node
    }

    pub(super) fn start(&mut self, node: NodeId) -> u32 {
        self.local(Local { node, time: 0, memory: [].into(), ignored: 0 })
    }

    pub(super) fn local(&mut self, local: Local) -> u32 {
        let Self { scope: Scope { group, .. }, facts, ignored, .. } = self;
        self.locals.add(local, group, |local, renaming| Local {
            node: group.renamings[renaming].node(local.node),
            time: local.time,
            memory: local
                .memory
                .iter()
                .map(|it| facts.image(*it, renaming, group))
                .sorted_unstable()
                .collect(),
            ignored: ignored.image(local.ignored, renaming, group),
        })
    }

    /// The local states that follow `from` with each of `memories`.
    pub(super) fn successors(
        &mut self,
        from: u32,
        memories: &[&Vec<u32>],
        spent: &mut usize,
    ) -> Vec<u32> {
        let Local { node, time, ignored, .. } = self.locals[from];
        let time = (time + 1).min(self.scope.program.nodes()[node].earliest_loop().raw());
        let whole = |memory: &[u32]| Local { node, time, memory: memory.into(), ignored };
        let new = memories.iter().filter(|memory| !self.reduced.contains_key(&whole(memory)));
        for memories in new.map(|memory| memory.to_vec()).unique().collect_vec().chunks(64) {
            let inherited = &self.ignored[ignored];
            let all = match &self.relevance {
                Some(relevance) => {
                    relevance.ignored(node, time as usize, inherited, memories, spent)
                }
                None => vec![inherited.clone(); memories.len()],
            };
            for (memory, ignored) in memories.iter().zip(all) {
                let kept =
                    memory.iter().copied().filter(|fact| !ignored.memory[*fact as usize]).collect();
                let (group, facts) = (&self.scope.group, &self.facts);
                let ignored = self.ignored.add(ignored, group, |ignored, renaming| {
                    let images = |set: &FixedBitSet| {
                        set.ones()
                            .map(|it| facts.image(it as u32, renaming, group) as usize)
                            .collect()
                    };
                    Ignored { memory: images(&ignored.memory), messages: images(&ignored.messages) }
                });
                let local = self.local(Local { node, time, memory: kept, ignored });
                self.reduced.insert(whole(memory), local);
            }
        }
        memories.iter().map(|memory| self.reduced[&whole(memory)]).collect()
    }

    /// What the detectors tell the others when `node` crashes.
    pub(super) fn notices(&mut self, node: NodeId) -> Tokens {
        let program = self.scope.program.clone();
        let others = program.nodes().indices().filter(|other| *other != node);
        let notices = program.marked(|it| it.detector).cartesian_product(others);
        notices
            .map(|(relation, to)| {
                self.message(to, Fact::new(relation, [program.nodes()[node].value()]))
            })
            .collect()
    }

    /// Whether a move neither takes from a link nor adds to one.
    pub(super) fn is_off_links(&self, step: &Move) -> bool {
        self.scope.linked.is_empty()
            || !step.received.iter().chain(&step.sent).any(|it| self.tokens[*it].is_linked)
    }

    /// The number of a move that is the image of the move `by`. It is in no menu.
    pub(super) fn image(&mut self, by: u32, renaming: usize) -> u32 {
        let (step, group) = (&self.moves[by as usize], &self.scope.group);
        let tokens = |all: &Tokens| {
            all.iter().map(|it| self.tokens.image(*it, renaming, group)).sorted_unstable().collect()
        };
        let view = self.views[step.view as usize].ones();
        let view =
            view.map(|fact| self.watched.image(fact as u32, renaming, group) as usize).collect();
        let image = Move {
            from: self.locals.image(step.from, renaming, group),
            next: self.locals.image(step.next, renaming, group),
            received: tokens(&step.received),
            refused: tokens(&step.refused),
            chosen: step.chosen.iter().map(|it| self.facts.image(*it, renaming, group)).collect(),
            sent: tokens(&step.sent),
            view: self.views.insert_full(view).0 as u32,
            only_stores: step.only_stores,
        };
        self.moves.push(image);
        self.moves.len() as u32 - 1
    }

    pub(super) fn message(&mut self, to: NodeId, fact: Fact) -> u32 {
        let is_persisted = self.scope.persisted.contains(&fact.relation);
        self.token(to, fact, TokenKind::Message { is_persisted })
    }

    pub(super) fn token(&mut self, node: NodeId, fact: Fact, kind: TokenKind) -> u32 {
        let is_message = kind != TokenKind::Record;
        let Marks { lossy, duplicating, .. } = self.scope.program.marks(fact.relation);
        let is_linked = is_message && self.scope.linked.contains(&fact.relation);
        let token = Token {
            node,
            fact: self.fact(fact),
            kind,
            is_lossy: is_message && lossy,
            is_duplicating: is_message && duplicating,
            is_linked,
        };
        let (group, facts) = (&self.scope.group, &self.facts);
        self.tokens.add(token, group, |token, renaming| Token {
            node: group.renamings[renaming].node(token.node),
            fact: facts.image(token.fact, renaming, group),
            ..*token
        })
    }

    pub(super) fn fact(&mut self, fact: Fact) -> u32 {
        number(&mut self.facts, &self.scope, fact)
    }
}

fn number(facts: &mut Orbits<Fact>, Scope { program, group, .. }: &Scope, fact: Fact) -> u32 {
    facts.add(fact, group, |fact, renaming| group.renamings[renaming].fact(program, fact))
}
