//! One node's local states and its moves between them, each computed once.

use std::ops::{Index, Range};

use fixedbitset::FixedBitSet;
use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::data::{NodeId, PerNode, Time};
use crate::ground::{ChannelId, Circuit, Influence, NodeCircuit, Signal};
use crate::model::{StepInput, Transition};

/// The moves from one local state are given up if they would take more wires to find.
const MOST_WIRES: usize = 4_000_000;

/// What the moves are for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Purpose {
    /// To reach a step. A move is left out if another matches it with fewer receipts.
    Now,
    /// The same, and a signal stays in view once it has held.
    Ever,
    /// To find loops, in which every receipt counts.
    Loops,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Local {
    phase: usize,
    memory: FixedBitSet,
    /// The watched signals that have held, if the past counts.
    past: FixedBitSet,
}

/// What a step does.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Effect {
    pub(super) next: u32,
    pub(super) sends: Vec<ChannelId>,
    /// The watched signals that are in its view.
    pub(super) view: FixedBitSet,
}

#[derive(Debug)]
pub(super) struct Move {
    pub(super) received: Vec<ChannelId>,
    pub(super) effect: Effect,
}

pub(super) struct Automaton<'a> {
    id: NodeId,
    node: &'a NodeCircuit,
    circuit: &'a Circuit,
    influence: Influence,
    /// The sends that can influence a watched signal.
    sends: Vec<(ChannelId, Signal)>,
    watched: Vec<Signal>,
    purpose: Purpose,
    /// The first is the state at step 0.
    locals: IndexSet<Local, FxBuildHasher>,
    moves: Vec<Move>,
    known: FxHashMap<(u32, Vec<ChannelId>), Range<usize>>,
}

/// The automata of all nodes, without what has no influence on the `watched` signals.
pub(super) fn automata<'a>(
    circuit: &'a Circuit,
    watched: &PerNode<IndexSet<Signal>>,
    purpose: Purpose,
) -> PerNode<Automaton<'a>> {
    let signals = watched.iter_enumerated();
    let influence =
        circuit.influence(signals.flat_map(|(id, all)| all.iter().map(move |one| (id, *one))));
    let matters = |&(channel, _): &(ChannelId, _)| {
        let channel = &circuit.channels[channel];
        influence[channel.to].slots[channel.slot]
    };
    let automaton = |(id, node): (NodeId, &'a NodeCircuit)| {
        let past = FixedBitSet::with_capacity(watched[id].len());
        Automaton {
            id,
            node,
            circuit,
            influence: influence[id].clone(),
            sends: node.sends.iter().copied().filter(matters).collect(),
            watched: watched[id].iter().copied().collect(),
            purpose,
            locals: [Local { phase: 0, memory: node.empty_memory(), past }].into_iter().collect(),
            moves: Vec::new(),
            known: FxHashMap::default(),
        }
    };
    circuit.nodes.iter_enumerated().map(automaton).collect()
}

pub(super) fn words(automata: &PerNode<Automaton<'_>>) -> usize {
    automata.iter().map(Automaton::words).sum()
}

impl Automaton<'_> {
    /// The moves from `local` while `pending` have a message, unless there are too many. The wires
    /// that this evaluates are added to `spent`.
    pub(super) fn moves(
        &mut self,
        local: u32,
        pending: Vec<ChannelId>,
        spent: &mut usize,
    ) -> Option<Range<usize>> {
        let key = (local, pending);
        if let Some(moves) = self.known.get(&key) {
            return Some(moves.clone());
        }
        let subsets = 1_usize.checked_shl(key.1.len().try_into().ok()?)?;
        *spent += subsets.checked_mul(self.node.size() + 100).filter(|all| *all <= MOST_WIRES)?;
        let first = self.moves.len();
        let mut ways = FxHashMap::<Effect, Vec<usize>>::default();
        for received in key.1.iter().copied().powerset() {
            let effect = self.step(local, StepInput { received: &received });
            if self.purpose != Purpose::Loops {
                let ways = ways.entry(effect.clone()).or_default();
                let is_within =
                    |move_: &Move| move_.received.iter().all(|at| received.contains(at));
                if ways.iter().any(|fewer| is_within(&self.moves[*fewer])) {
                    continue;
                }
                ways.push(self.moves.len());
            }
            self.moves.push(Move { received, effect });
        }
        Some(self.known.entry(key).or_insert(first..self.moves.len()).clone())
    }

    /// About how much memory it takes.
    fn words(&self) -> usize {
        let local = 16 + (self.node.next.len() + self.watched.len()) / 64;
        self.locals.len() * local + self.moves.len() * (24 + self.watched.len() / 64)
    }

    fn step(&mut self, local: u32, input: StepInput<'_, ChannelId>) -> Effect {
        let Local { phase, memory, past } = &self.locals[local as usize];
        let Transition { facts: values, mut memory, .. } =
            self.circuit.step(self.id, Time::new(*phase), memory, input);
        memory.intersect_with(&self.influence.cells);
        let mut view = past.clone();
        view.extend((0..self.watched.len()).filter(|at| values.holds(self.watched[*at])));
        let next = Local {
            phase: if self.influence.clock { self.node.clock.phase(phase + 1) } else { 0 },
            memory,
            past: if self.purpose == Purpose::Ever { view.clone() } else { past.clone() },
        };
        let sends = self.sends.iter().filter(|(_, send)| values.holds(*send));
        Effect {
            next: self.locals.insert_full(next).0 as u32,
            sends: sends.map(|(channel, _)| *channel).collect(),
            view,
        }
    }
}

impl Index<usize> for Automaton<'_> {
    type Output = Move;

    fn index(&self, at: usize) -> &Move {
        &self.moves[at]
    }
}
