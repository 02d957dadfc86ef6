//! Builds the graph of all states, and reads the possible outputs off its fair cycles.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::automaton::{Automaton, Move, Purpose, automata, words};
use super::cycles::{Cycles, Edge, Ending, Graph};
use super::state::State;
use super::{MOST_WORDS, Outcome, WIRES_PER_WORD};
use crate::data::{NodeId, Ordered, PerNode};
use crate::encode::{Goal, Question};
use crate::ground::{Circuit, Reading, Signal};
use crate::model::Network;
use crate::model::trace::Output;
use crate::program::Mode;

/// About how much memory an edge takes.
const WORDS_PER_EDGE: usize = 3;

pub(super) struct Lassos<'a> {
    circuit: &'a Circuit,
    question: Question,
    per_node: bool,
    watched: PerNode<IndexSet<Signal>>,
    automata: PerNode<Automaton<'a>>,
    states: IndexSet<State, FxBuildHasher>,
    edges: Vec<Edge>,
    expanded: usize,
    words: usize,
    /// Once the graph is whole.
    cycles: Option<Cycles>,
}

impl<'a> Lassos<'a> {
    pub(super) fn new(circuit: &'a Circuit, question: Question, per_node: bool) -> Self {
        let mut watched: PerNode<_> = circuit.nodes.iter().map(|_| IndexSet::new()).collect();
        let (instances, recurring) = instances(circuit, question.goal);
        for &Reading { node, fact, .. } in instances.iter().flatten() {
            watched[node].insert(if recurring { !fact } else { fact });
        }
        for (node, _, signal) in circuit.outputs().filter(|_| question.goal == Goal::Outputs) {
            watched[node].insert(signal);
        }
        Self {
            circuit,
            question,
            per_node,
            automata: automata(circuit, &watched, Purpose::Loops),
            watched,
            states: [State::start(circuit)].into_iter().collect(),
            edges: Vec::new(),
            expanded: 0,
            words: 0,
            cycles: None,
        }
    }

    /// Expands one state or, after the last, looks for cycles in one part of the graph.
    pub(super) fn advance(&mut self, spent: &mut usize) -> Outcome {
        if let Some(state) = self.states.get_index(self.expanded).cloned() {
            let fits = self.words + words(&self.automata) < MOST_WORDS
                && self.add_steps(&state, spent).is_some();
            self.add_network_moves(&state, spent);
            self.expanded += 1;
            return if fits { Outcome::Open } else { Outcome::TooLarge };
        }
        let graph = Graph { states: &self.states, automata: &self.automata };
        let cycles =
            self.cycles.get_or_insert_with(|| Cycles::new(std::mem::take(&mut self.edges)));
        match cycles.advance(graph, spent) {
            ControlFlow::Continue(()) => Outcome::Open,
            ControlFlow::Break(Some(endings)) if endings.len() * self.readings() < MOST_WORDS => {
                let outputs = endings.iter().filter_map(|ending| self.output(ending));
                Outcome::Bound(outputs.collect_tree::<BTreeSet<_>>().into_iter().collect())
            }
            ControlFlow::Break(_) => Outcome::TooLarge,
        }
    }

    fn add_steps(&mut self, from: &State, spent: &mut usize) -> Option<()> {
        for (node, pending) in from.pending(self.circuit).into_iter_enumerated() {
            let Some(local) = from.locals[node] else { continue };
            for by in self.automata[node].moves(local, pending, spent)? {
                let Move { received, effect } = &self.automata[node][by];
                let mut state = from.clone();
                state.locals[node] = Some(effect.next);
                state.take(received);
                for &channel in &effect.sends {
                    if from.locals[self.circuit.channels[channel].to].is_some() {
                        state.send(channel, 1);
                    }
                }
                self.link(state, Some((node, by as u32)), spent);
            }
        }
        Some(())
    }

    /// What the network may do between steps: join two copies that will arrive together, lose a
    /// message, and crash a node.
    fn add_network_moves(&mut self, from: &State, spent: &mut usize) {
        let (circuit, network @ Network { lose: _, crash: _ }) =
            (self.circuit, self.question.faults);
        for (at, &(id, count)) in from.in_flight.iter().enumerate() {
            if count > 1 {
                let mut state = from.clone();
                state.in_flight[at].1 -= 1;
                self.link(state, None, spent);
            }
            let channel = &circuit.channels[id];
            if channel.senders.iter().any(|(by, _)| network.may_lose(from.lost, *by, channel.to)) {
                let mut state = State { lost: from.lost + 1, ..from.clone() };
                state.take(&[id]);
                self.link(state, None, spent);
            }
        }
        let crashed = from.locals.iter().filter(|local| local.is_none()).count();
        let may_crash = network.may_crash(crashed, from.locals.len());
        for node in from.locals.indices().filter(|id| may_crash && from.locals[*id].is_some()) {
            let mut state = from.clone();
            state.locals[node] = None;
            state.in_flight.retain(|(channel, _)| circuit.channels[*channel].to != node);
            self.link(state, None, spent);
        }
    }

    fn link(&mut self, state: State, step: Option<(NodeId, u32)>, spent: &mut usize) {
        let words = state.words();
        let (to, is_new) = self.states.insert_full(state);
        self.edges.push(Edge { from: self.expanded as u32, to: to as u32, step });
        self.words += WORDS_PER_EDGE + if is_new { words } else { 0 };
        *spent += words * WIRES_PER_WORD;
    }

    /// At most how many facts [`Self::output`] looks at.
    fn readings(&self) -> usize {
        let facts = self.circuit.nodes.iter().map(|node| node.facts.len());
        facts.chain(instances(self.circuit, self.question.goal).0.iter().map(Vec::len)).sum()
    }

    /// The output of the lassos that end so, if they meet the goal.
    fn output(&self, ending: &Ending) -> Option<Output> {
        let always = |node: NodeId, signal: Signal| {
            Some(ending[node].as_ref()?[self.watched[node].get_index_of(&signal)?])
        };
        if self.question.goal == Goal::Outputs {
            let name = |node: NodeId| self.circuit.program.nodes()[node].name;
            let ultimate = self.circuit.outputs().filter(|at| always(at.0, at.2) == Some(true));
            let entries =
                ultimate.map(|(node, fact, _)| (self.per_node.then(|| name(node)), fact.clone()));
            return Some(Output::new(entries));
        }
        let (instances, recurring) = instances(self.circuit, self.question.goal);
        let is_met = |&Reading { node, fact, present }: &Reading| {
            present == (always(node, if recurring { !fact } else { fact }) == Some(!recurring))
        };
        instances.iter().any(|readings| readings.iter().all(is_met)).then(Output::default)
    }
}

/// The ways to meet a goal on a property, and whether a fact is in view if it only recurs.
fn instances(circuit: &Circuit, goal: Goal) -> (&[Vec<Reading>], bool) {
    let instances = goal.instances(circuit);
    instances.map_or((&[], false), |(mode, instances)| (instances, mode == Mode::Recurring))
}
