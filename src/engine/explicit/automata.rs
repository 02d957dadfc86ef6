//! The local states of the nodes and the moves between them, as far as a search has needed them.

use fixedbitset::FixedBitSet;
use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::effects::{Effects, Item, Way};
use super::orbits::Orbits;
use super::relevance::{Ignored, Relevance};
use super::scope::Scope;
use crate::data::{Auxiliary, Fact, NodeId, Relation};
use crate::ground::Circuit;
use crate::program::Marks;

/// The numbers of some tokens, in order.
pub(super) type Tokens = SmallVec<[u32; 4]>;

/// What a global state counts: a message in flight, or that a node has held a fact.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Token {
    pub(super) node: NodeId,
    pub(super) fact: u32,
    pub(super) kind: TokenKind,
    pub(super) is_lossy: bool,
    /// Once it is counted it is many, since it can arrive again and again.
    pub(super) is_duplicating: bool,
    /// The copies that steps send are on a link. Only repeats and replays are counted.
    pub(super) is_linked: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum TokenKind {
    Message { is_persisted: bool },
    Record,
}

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

#[derive(Debug)]
pub(super) struct Move {
    pub(super) from: u32,
    pub(super) next: u32,
    pub(super) received: Tokens,
    /// What it must not receive, if loops are sought or the message is linked. Any other message makes no
    /// difference, except under `#serial`, where it receives no other.
    pub(super) refused: Tokens,
    /// The numbers of the facts that it chooses.
    pub(super) chosen: Tokens,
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

/// What a step needs to show a sight, as in a [`Move`].
#[derive(Clone, Debug, Default)]
pub(super) struct Needs {
    pub(super) received: Tokens,
    pub(super) refused: Tokens,
    pub(super) chosen: Tokens,
}

/// What a node can do in one local state, while it has only messages from one inbox.
pub(super) struct Menu {
    pub(super) node: NodeId,
    /// The local state after a restart, and its replays, if a restart would change anything.
    pub(super) restart: Option<(u32, Tokens)>,
    pub(super) inbox: FixedBitSet,
    pub(super) moves: Vec<u32>,
    /// Those of the moves for which no two smaller ones are known to stand.
    pub(super) whole: Vec<u32>,
    /// Those that were whole at first, and change no memory.
    pub(super) loops: Vec<u32>,
    pub(super) sights: Vec<(Needs, Sight)>,
}

impl Menu {
    /// Under `#serial`, what one message does is independent of the others. So this menu, which is for
    /// further messages, and one that is `known` together make the menu for them all.
    pub(super) fn join(mut self, known: &Self, moves: &[Move]) -> Self {
        let lists = [
            (&mut self.moves, &known.moves),
            (&mut self.whole, &known.whole),
            (&mut self.loops, &known.loops),
        ];
        for (own, known) in lists {
            own.retain(|by| !moves[*by as usize].received.is_empty());
            own.splice(..0, known.iter().copied());
        }
        self.sights.retain(|(needs, _)| !needs.received.is_empty());
        self.sights.splice(..0, known.sights.iter().cloned());
        self.inbox.union_with(&known.inbox);
        self
    }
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
    computed: FxHashSet<Fact>,
    /// The largest magnitude among their values.
    pub(super) largest: u32,
    /// The first is empty.
    pub(super) ignored: Orbits<Ignored>,
    relevance: Option<Relevance>,
    /// Each local state as a step leaves it, with what it is once all that can be is ignored.
    reduced: FxHashMap<Local, u32>,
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
    pub(super) fn sharpen(&mut self, circuit: Option<Circuit>) {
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

    fn local(&mut self, local: Local) -> u32 {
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
    fn successors(&mut self, from: u32, memories: &[&Vec<u32>], spent: &mut usize) -> Vec<u32> {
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

    /// Numbers the `effects` of the state `from` for `inbox`, and adds the wires to `spent`.
    pub(super) fn menu(
        &mut self,
        from: u32,
        inbox: &[u32],
        effects: Effects,
        spent: &mut usize,
    ) -> Menu {
        let node = self.locals[from].node;
        let items = effects.items.into_iter().map(|item| self.number(node, item)).collect_vec();
        let choices = effects.choices.into_keys().map(|fact| self.fact(fact)).collect_vec();
        let matters = inbox
            .iter()
            .map(|it| self.scope.seeks_loops || self.tokens[*it].is_linked)
            .collect_vec();
        let needs = |Way { ones, zeros, chosen }: &Way| Needs {
            received: ones.iter().map(|at| inbox[*at]).sorted_unstable().collect(),
            refused: zeros
                .iter()
                .filter(|at| matters[**at])
                .map(|at| inbox[*at])
                .sorted_unstable()
                .collect(),
            chosen: chosen.iter().map(|at| choices[*at]).collect(),
        };
        let sorted =
            effects.moves.iter().map(|(_, effect)| self.sort(&items, effect)).collect_vec();
        let targets = self.successors(from, &sorted.iter().map(|it| &it.0).collect_vec(), spent);
        let mut moves = Vec::new();
        for ((cube, _), (_, sent, view), next) in itertools::izip!(&effects.moves, sorted, targets)
        {
            let Needs { received, refused, chosen } = needs(cube);
            let mut step =
                Move { from, next, received, refused, chosen, sent, view, only_stores: false };
            step.only_stores = self.scope.may_postpone && self.only_stores(&step);
            moves.push(step);
        }
        if !self.scope.seeks_loops {
            moves = self.without_dominated(moves);
        }
        let mut sights = Vec::new();
        for (way, effect) in &effects.views {
            sights.push((needs(way), Sight::View(self.sort(&items, effect).2)));
        }
        sights.extend(effects.bad_arithmetic.iter().map(|it| (needs(it), Sight::BadArithmetic)));
        sights.extend(effects.past_max_int.iter().map(|it| (needs(it), Sight::PastMaxInt)));
        let values = effects.computed.iter().flat_map(|fact| &fact.args);
        self.largest = values.map(|value| value.magnitude()).fold(self.largest, u32::max);
        self.computed.extend(effects.computed);
        let first = self.moves.len() as u32;
        self.moves.append(&mut moves);
        let inbox = inbox.iter().map(|token| *token as usize).collect();
        let moves = Vec::from_iter(first..self.moves.len() as u32);
        let restart = self.restart(from);
        Menu { node, restart, inbox, whole: moves.clone(), moves, loops: Vec::new(), sights }
    }

    fn restart(&mut self, from: u32) -> Option<(u32, Tokens)> {
        let (program, local) = (&self.scope.program, &self.locals[from]);
        let node = &program.nodes()[local.node];
        (program.restarts() && !node.is_reliable && (local.time > 0 || node.timed.is_empty()))
            .then_some(())?;
        let (mut memory, mut replays) = (Vec::new(), Vec::new());
        for (number, fact) in local.memory.iter().map(|it| (*it, &self.facts[*it])) {
            match fact.relation.as_auxiliary() {
                Some((Auxiliary::Logged, relation)) => replays.push(fact.under(relation)),
                _ if fact.relation == Relation::start() => return None,
                _ if !program.marks(fact.relation).durable => continue,
                _ => {}
            }
            memory.push(number);
        }
        // `Start()` also keeps a node from sending its replays twice between two steps.
        let local = local.clone();
        if node.timed_at(0).contains(&Fact::start()) || !replays.is_empty() {
            memory.push(self.fact(Fact::start()));
            memory.sort_unstable();
        }
        let replays = replays.into_iter().map(|fact| self.message(local.node, fact)).collect();
        let next = self.local(Local { memory: memory.into(), ..local });
        (next != from).then_some((next, replays))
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

    /// More messages only allow more steps. So a search for steps needs no move for which another
    /// leads to the same state, receives no more and sends no less. To stand still is such a move too.
    /// On a link, the other must take and send the same.
    fn without_dominated(&self, mut moves: Vec<Move>) -> Vec<Move> {
        let has_links = !self.scope.linked.is_empty();
        moves.retain(|step| step.next != step.from || !step.sent.is_empty() || has_links);
        moves.sort_unstable_by_key(|step| {
            (step.next, step.received.len(), usize::MAX - step.sent.len())
        });
        let linked = |all: &Tokens| {
            all.iter().copied().filter(|it| self.tokens[*it].is_linked).collect::<Tokens>()
        };
        let mut kept: Vec<Move> = Vec::new();
        for step in moves {
            let mut rivals = kept.iter().rev().take_while(|rival| rival.next == step.next);
            let dominates = |rival: &Move| {
                is_within(&rival.received, &step.received)
                    && is_within(&step.sent, &rival.sent)
                    && (!has_links
                        || is_within(&rival.refused, &step.refused)
                            && linked(&rival.received) == linked(&step.received)
                            && linked(&rival.sent) == linked(&step.sent))
            };
            if !rivals.any(dominates) {
                kept.push(step);
            }
        }
        kept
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
        memory.sort_unstable();
        sent.sort_unstable();
        (memory, sent, self.views.insert_full(view).0 as u32)
    }

    fn only_stores(&self, step: &Move) -> bool {
        let (before, after) = (&self.locals[step.from], &self.locals[step.next]);
        // In a loop, a step that stores what is later forgotten could be needed for its view.
        let is_stored = |fact: &u32| {
            step.received.iter().map(|token| self.tokens[*token]).any(|token| {
                let lasts = matches!(token.kind, TokenKind::Message { is_persisted: true });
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
            Item::Sent(to, fact) => Numbered::Token(self.message(to, fact)),
            Item::Watched(fact) => {
                let fact = self.fact(fact);
                let (group, facts) = (&self.scope.group, &self.facts);
                Numbered::Watched(self.watched.add(
                    (node, fact),
                    group,
                    |(node, fact), renaming| {
                        (group.renamings[renaming].node(*node), facts.image(*fact, renaming, group))
                    },
                ))
            }
        }
    }

    fn message(&mut self, to: NodeId, fact: Fact) -> u32 {
        let is_persisted = self.scope.persisted.contains(&fact.relation);
        self.token(to, fact, TokenKind::Message { is_persisted })
    }

    fn token(&mut self, node: NodeId, fact: Fact, kind: TokenKind) -> u32 {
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

    fn fact(&mut self, fact: Fact) -> u32 {
        number(&mut self.facts, &self.scope, fact)
    }
}

fn number(facts: &mut Orbits<Fact>, Scope { program, group, .. }: &Scope, fact: Fact) -> u32 {
    facts.add(fact, group, |fact, renaming| group.renamings[renaming].fact(program, fact))
}

/// Whether the sorted `whole` has all of the sorted `part`.
pub(super) fn is_within(part: &[u32], whole: &[u32]) -> bool {
    let mut whole = whole.iter();
    part.iter().all(|one| whole.any(|other| other == one))
}
