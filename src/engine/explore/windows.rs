//! Looks for a state from which some steps meet the goal. More messages only allow more moves, so
//! it is enough never to count too few.

use std::ops::Range;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::automaton::{Automaton, Move, Purpose, automata, words};
use super::state::{MANY, State};
use super::target::Target;
use super::{MOST_WORDS, Outcome, WIRES_PER_WORD};
use crate::data::{NodeId, PerNode};
use crate::encode::Question;
use crate::ground::{Circuit, NodeSchedule, Schedule};
use crate::model::Network;
use crate::model::trace::{Arrival, Semantics, Trace};

/// A move of one node from one state.
#[derive(Clone, Copy)]
struct Step {
    state: usize,
    node: NodeId,
    by: usize,
}

pub(super) struct Windows<'a> {
    circuit: &'a Circuit,
    target: Target,
    automata: PerNode<Automaton<'a>>,
    /// Breadth first, each with the step that first reached it.
    states: IndexMap<State, Option<Step>, FxBuildHasher>,
    expanded: usize,
    words: usize,
}

impl<'a> Windows<'a> {
    pub(super) fn new(circuit: &'a Circuit, question: Question) -> Self {
        // In a window, a lost message is only slow, and so is a node that has crashed.
        let Network { lose: _, crash: _ } = question.faults;
        let target = Target::new(circuit, question.goal);
        let purpose = if target.remembers { Purpose::Ever } else { Purpose::Now };
        let automata = automata(circuit, &target.watched, purpose);
        let states = [(State::start(circuit), None)].into_iter().collect();
        Self { circuit, target, automata, states, expanded: 0, words: 0 }
    }

    /// Expands one state.
    pub(super) fn advance(&mut self, spent: &mut usize) -> Outcome {
        let Some((state, _)) = self.states.get_index(self.expanded) else {
            return Outcome::Bound(Vec::new());
        };
        let (state, fits) = (state.clone(), self.words + words(&self.automata) < MOST_WORDS);
        let pending = state.pending(self.circuit).into_iter_enumerated();
        let moves = pending.map(|(id, all)| self.automata[id].moves(state.locals[id]?, all, spent));
        let Some(moves) = moves.collect::<Option<PerNode<_>>>().filter(|_| fits) else {
            return Outcome::TooLarge;
        };
        if let Some(last) = self.last_steps(&moves, spent) {
            return Outcome::Reached(self.trace(last));
        }
        for (node, moves) in moves.into_iter_enumerated() {
            *spent += moves.len() * state.words() * WIRES_PER_WORD;
            moves.for_each(|by| self.follow(&state, Step { state: self.expanded, node, by }));
        }
        self.expanded += 1;
        Outcome::Open
    }

    /// Steps of some nodes, from the state at hand, that together meet the goal.
    fn last_steps(&self, moves: &PerNode<Range<usize>>, spent: &mut usize) -> Option<Vec<Step>> {
        self.target.instances.iter().find_map(|demands| {
            let steps = demands.iter().map(|demand| {
                let (node, mut moves) = (demand.node, moves[demand.node].clone());
                *spent += moves.len();
                let by = moves.find(|by| demand.is_met(&self.automata[node][*by].effect.view))?;
                Some(Step { state: self.expanded, node, by })
            });
            steps.collect()
        })
    }

    fn follow(&mut self, from: &State, step: Step) {
        let Move { received, effect } = &self.automata[step.node][step.by];
        let mut state = from.clone();
        state.locals[step.node] = Some(effect.next);
        if state.locals == from.locals && effect.sends.is_empty() {
            return;
        }
        state.take(received);
        // A step that uses nothing up can be taken again and again.
        let copies = if state == *from { MANY } else { 1 };
        effect.sends.iter().for_each(|channel| state.send(*channel, copies));
        let size = state.words();
        self.states.entry(state).or_insert_with(|| {
            self.words += size;
            Some(step)
        });
    }

    /// The run to the state at hand, and then the `last` steps.
    fn trace(&self, last: Vec<Step>) -> Trace {
        let path = std::iter::successors(self.states[self.expanded], |at| self.states[at.state]);
        let mut schedule: Schedule =
            self.automata.iter().map(|_| NodeSchedule::default()).collect();
        for Step { node, by, .. } in last.into_iter().chain(path) {
            let received = &self.automata[node][by].received;
            schedule[node].receipts.push(self.circuit.slots(node, received));
        }
        for (node, node_schedule) in schedule.iter_mut_enumerated() {
            node_schedule.receipts.reverse();
            if node_schedule.receipts.is_empty() {
                node_schedule.receipts.push(self.circuit.slots(node, &[]));
            }
        }
        self.circuit.trace(Semantics::Causal, &schedule, |_, _, _| Arrival::InFlight)
    }
}
