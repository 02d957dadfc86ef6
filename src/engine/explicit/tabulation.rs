//! Turns the effects of a symbolic step into a menu of numbered moves.

use fixedbitset::FixedBitSet;
use itertools::Itertools;

use super::automata::{Automata, Local};
use super::effects::{Effects, Item, Way};
use super::moves::{Menu, Move, Needs, Observation, TokenKind, Tokens, is_within};
use crate::data::{Auxiliary, Fact, NodeId, Relation};

/// An item of an effect, by its number.
#[derive(Clone, Copy)]
enum Numbered {
    Memory(u32),
    Token(u32),
    Watched(u32),
}

impl Automata {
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
            effects.moves.iter().map(|(_, effect)| self.split_effect(&items, effect)).collect_vec();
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
        let mut observations = Vec::new();
        for (way, effect) in &effects.views {
            observations.push((needs(way), Observation::View(self.split_effect(&items, effect).2)));
        }
        observations.extend(
            effects.bad_arithmetic.iter().map(|it| (needs(it), Observation::BadArithmetic)),
        );
        observations
            .extend(effects.past_max_int.iter().map(|it| (needs(it), Observation::PastMaxInt)));
        let values = effects.computed.iter().flat_map(|fact| &fact.args);
        self.largest = values.map(|value| value.magnitude()).fold(self.largest, u32::max);
        self.computed.extend(effects.computed);
        let first = self.moves.len() as u32;
        self.moves.append(&mut moves);
        let inbox = inbox.iter().map(|token| *token as usize).collect();
        let moves = Vec::from_iter(first..self.moves.len() as u32);
        let restart = self.restart(from);
        Menu { node, restart, inbox, whole: moves.clone(), moves, loops: Vec::new(), observations }
    }

    /// The local state after a restart, and its replays. `None` if the node cannot restart in the state
    /// `from`, or if that would change nothing.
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

    /// The memory, the tokens and the view of an effect.
    fn split_effect(&mut self, items: &[Numbered], effect: &[usize]) -> (Vec<u32>, Tokens, u32) {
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
}
