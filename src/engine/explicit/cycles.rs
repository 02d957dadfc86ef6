//! The parts of the graph of states in which a fair run can stay for ever.

use std::collections::VecDeque;

use fixedbitset::FixedBitSet;
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::automata::Automata;
use super::flow::recurrent;
use super::links::Item;
use super::moves::Move;
use super::space::Space;
use super::state::{CRASHED, State};
use crate::data::{Auxiliary, NodeId, PerNode};

/// About what it costs to judge an edge, and a row of the flow argument, in wires.
const WIRES_PER_EDGE: usize = 100;
const WIRES_PER_ROW: usize = 3;

/// A loop is given up if this many stretches have not made it fair. More finds longer lassos, and wastes
/// more on components that have none.
const MOST_STRETCHES: usize = 300;

/// A move from one state, and a state that covers its result. Both are places in [`Graph::states`].
#[derive(Clone, Copy, Debug)]
pub(super) struct Edge {
    pub(super) from: u32,
    pub(super) to: u32,
    pub(super) by: u32,
    /// The result is covered by this image of the state `to`. It is 0 once the edge is lifted.
    pub(super) renaming: u8,
    /// Its place among the takings of its node.
    pub(super) taking: u16,
}

/// A state of the graph: an image of the one with this number in the store.
pub(super) struct Vertex {
    pub(super) state: State,
    pub(super) number: u32,
    pub(super) renaming: usize,
    /// If there are links: the messages on them that must arrive, and what each taking of each node takes.
    pub(super) due: Vec<Item>,
    pub(super) takings: PerNode<Vec<Vec<Item>>>,
}

/// The watched facts that some edges have in view at all steps of their node, and at some.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Ending {
    pub(super) always: FixedBitSet,
    pub(super) sometimes: FixedBitSet,
}

impl Ending {
    /// The facts that are at some steps, and not at all.
    pub(super) fn passing(&self) -> impl Iterator<Item = u32> {
        self.sometimes.difference(&self.always).map(|it| it as u32)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Graph<'a> {
    pub(super) space: &'a Space,
    pub(super) states: &'a [Vertex],
}

type Wanted<'a> = Box<dyn Fn(&Edge) -> bool + 'a>;

impl<'a> Graph<'a> {
    pub(super) fn step(self, edge: &Edge) -> &'a Move {
        &self.space.automata.moves[edge.by as usize]
    }

    pub(super) fn node(self, edge: &Edge) -> NodeId {
        self.space.automata.node_of(self.step(edge))
    }

    pub(super) fn state(self, edge: &Edge) -> &'a State {
        &self.states[edge.from as usize].state
    }

    pub(super) fn view(self, edge: &Edge) -> &'a FixedBitSet {
        &self.space.automata.views[self.step(edge).view as usize]
    }

    /// What the edge takes from links.
    pub(super) fn taken(self, edge: &Edge) -> &'a [Item] {
        let takings = self.states[edge.from as usize].takings.get(self.node(edge));
        takings.map_or(&[], |takings| &takings[usize::from(edge.taking)])
    }

    fn due(self, edge: &Edge) -> &'a [Item] {
        &self.states[edge.from as usize].due
    }

    fn repeats(self, token: u32) -> bool {
        self.space.automata.tokens[token].is_duplicating
    }

    /// The watched facts that say that a fair fact is offered, though none of `edges` has that fact.
    fn vain_offers(self, edges: &[Edge]) -> FixedBitSet {
        let Automata { watched, facts, scope, .. } = &self.space.automata;
        if scope.program.marked(|it| it.fair).next().is_none() {
            return FixedBitSet::new();
        }
        let held = self.ending(edges).sometimes;
        let is_vain = |number: &usize| {
            let (node, offer) = watched[*number as u32];
            let Some((Auxiliary::Offered, relation)) = facts[offer].relation.as_auxiliary() else {
                return false;
            };
            let taken = facts
                .find(&facts[offer].under(relation))
                .and_then(|fact| watched.find(&(node, fact)));
            taken.is_none_or(|taken| !held[taken as usize])
        };
        held.ones().filter(is_vain).collect()
    }

    fn sent(self, edge: &Edge) -> impl Iterator<Item = u32> {
        let state = self.state(edge);
        self.step(edge).sent.iter().copied().filter(move |token| self.space.is_heard(state, *token))
    }

    fn owed(self, state: &'a State) -> impl Iterator<Item = u32> {
        let counting = self.space.counting;
        counting.tokens(&state.words).filter(move |token| counting.is_owed(&state.words, *token))
    }

    /// The messages that the edge receives, or could with no further effect.
    fn deliverable(self, edge: &Edge) -> impl Iterator<Item = u32> {
        let (step, node, tokens) = (self.step(edge), self.node(edge), &self.space.automata.tokens);
        let waiting = self.space.counting.tokens(&self.state(edge).words);
        let counted = waiting.filter(move |token| {
            tokens[*token].node == node
                && self.space.may_take([&step.received, &step.refused], *token)
        });
        counted.chain(self.taken(edge).iter().map(|(_, token)| *token))
    }

    /// The edges of a strongly connected `component` that a fair run could take for ever, if it took
    /// only such edges. If that is all of them, the component is *fair*.
    pub(super) fn fair_part(self, component: &[Edge], spent: &mut usize) -> Vec<Edge> {
        *spent += component.len() * WIRES_PER_EDGE;
        let key = self.space.locals(self.state(&component[0]));
        let living = key.iter().filter(|local| **local != CRASHED).count();
        let size = self.space.automata.tokens.len();
        let [mut sent, mut delivered] = [(); 2].map(|()| FixedBitSet::with_capacity(size));
        let mut stepping = FixedBitSet::with_capacity(key.len());
        for edge in component {
            stepping.insert(self.node(edge).index());
            sent.extend(self.sent(edge).map(|token| token as usize));
            delivered.extend(self.deliverable(edge).map(|token| token as usize));
        }
        if stepping.count_ones(..) < living {
            return Vec::new();
        }
        let taken: FxHashSet<_> = component.iter().flat_map(|edge| self.taken(edge)).collect();
        let queued = component
            .iter()
            .filter(|_| self.space.has_links())
            .flat_map(|edge| self.sent(edge).map(|token| (self.node(edge), token)));
        let (queued, vain): (FxHashSet<_>, _) = (queued.collect(), self.vain_offers(component));
        let is_supplied = |&(from, token): &Item| {
            from.map_or(sent[token as usize], |from| queued.contains(&(from, token)))
        };
        let is_served = |edge: &&Edge| {
            self.sent(edge)
                .chain(self.owed(self.state(edge)))
                .all(|token| delivered[token as usize])
                && self
                    .step(edge)
                    .received
                    .iter()
                    .all(|token| sent[*token as usize] || self.repeats(*token))
                && self.due(edge).iter().all(|item| taken.contains(item))
                && self.taken(edge).iter().all(is_supplied)
                && self.view(edge).is_disjoint(&vain)
        };
        let mut kept = component.iter().filter(is_served).copied().collect_vec();
        if kept.len() == component.len() {
            let moves: IndexMap<_, _, FxBuildHasher> =
                kept.iter().map(|it| (it.by, self.step(it))).collect();
            let mut rows = 0;
            let recurs = recurrent(
                &moves.values().copied().collect_vec(),
                &|token| self.repeats(token),
                &mut rows,
            );
            kept.retain(|edge| moves.get_index_of(&edge.by).is_some_and(|at| recurs[at]));
            *spent += rows * WIRES_PER_ROW;
        }
        kept
    }

    pub(super) fn ending(self, edges: &[Edge]) -> Ending {
        let size = self.space.automata.watched.len();
        let [mut always, mut sometimes] = [(); 2].map(|()| FixedBitSet::with_capacity(size));
        let mut shared = IndexMap::<_, FixedBitSet, FxBuildHasher>::default();
        for edge in edges {
            let view = self.view(edge);
            shared.entry(self.node(edge)).or_insert_with(|| view.clone()).intersect_with(view);
            sometimes.union_with(view);
        }
        shared.values().for_each(|view| always.union_with(view));
        Ending { always, sometimes }
    }

    /// A loop through the first state of a fair `component` that is fair too, has its ending, and
    /// sends all that it receives. It is sought greedily, so there may be one though it finds none.
    pub(super) fn cycle(self, component: &[Edge], spent: &mut usize) -> Option<Vec<Edge>> {
        let (home, ending) = (component[0].from, self.ending(component));
        let leaving = component.iter().copied().into_group_map_by(|edge| edge.from);
        let mut cycle: Vec<Edge> = Vec::new();
        for _ in 0..MOST_STRETCHES {
            let at = cycle.last().map_or(home, |edge| edge.to);
            let wanted: Wanted<'_> = match self.lack(&cycle, component, &ending) {
                Some(wanted) => wanted,
                None if at == home => return Some(cycle),
                None => Box::new(|edge| edge.to == home),
            };
            *spent += (component.len() + cycle.len()) * WIRES_PER_EDGE / 4;
            let (mut open, mut reached) = (VecDeque::from([at]), FxHashMap::default());
            let last = loop {
                let edges = leaving.get(&open.pop_front()?)?;
                let fitting = edges.iter().filter(|edge| wanted(edge));
                if let Some(edge) = fitting.min_by_key(|edge| self.step(edge).received.len()) {
                    break *edge;
                }
                for edge in edges.iter().filter(|edge| edge.to != at) {
                    reached.entry(edge.to).or_insert_with(|| {
                        open.push_back(edge.to);
                        *edge
                    });
                }
            };
            let stretch =
                std::iter::successors(Some(last), |edge| reached.get(&edge.from).copied());
            cycle.extend(stretch.collect_vec().into_iter().rev());
        }
        None
    }

    /// A kind of edge that `cycle` still needs.
    fn lack(self, cycle: &[Edge], component: &[Edge], ending: &Ending) -> Option<Wanted<'a>> {
        let stepping: FxHashSet<_> = cycle.iter().map(|edge| self.node(edge)).collect();
        if let Some(node) =
            component.iter().map(|edge| self.node(edge)).find(|it| !stepping.contains(it))
        {
            return Some(Box::new(move |edge| self.node(edge) == node));
        }
        let own = self.ending(cycle);
        if let Some(fact) = own.always.difference(&ending.always).next() {
            let node = self.space.automata.watched[fact as u32].0;
            return Some(Box::new(move |edge| self.node(edge) == node && !self.view(edge)[fact]));
        }
        if let Some(fact) = ending.sometimes.difference(&own.sometimes).next() {
            return Some(Box::new(move |edge| self.view(edge)[fact]));
        }
        let delivered: FxHashSet<_> =
            cycle.iter().flat_map(|edge| self.deliverable(edge)).collect();
        let mut due =
            cycle.iter().flat_map(|edge| self.sent(edge).chain(self.owed(self.state(edge))));
        if let Some(token) = due.find(|token| !delivered.contains(token)) {
            return Some(Box::new(move |edge| self.deliverable(edge).contains(&token)));
        }
        let taken: FxHashSet<_> = cycle.iter().flat_map(|edge| self.taken(edge)).collect();
        if let Some(item) =
            cycle.iter().flat_map(|edge| self.due(edge)).find(|item| !taken.contains(item))
        {
            return Some(Box::new(move |edge| self.taken(edge).contains(item)));
        }
        let sends = cycle.iter().flat_map(|edge| self.sent(edge)).counts();
        let receipts = cycle.iter().flat_map(|edge| {
            let taken = self.taken(edge).iter().map(|(_, token)| *token);
            let counted = self.step(edge).received.iter().copied().filter(|it| !self.repeats(*it));
            counted
                .filter({
                    let taken = taken.clone();
                    move |it| !taken.clone().contains(it)
                })
                .chain(taken)
        });
        let short = receipts
            .counts()
            .into_iter()
            .filter(|(token, times)| sends.get(token).unwrap_or(&0) < times);
        let token = short.map(|(token, _)| token).min()?;
        Some(Box::new(move |edge| {
            self.sent(edge).contains(&token) && !self.step(edge).received.contains(&token)
        }))
    }
}

/// The edges within each strongly connected component that has any, in their order.
pub(super) fn components(edges: &[Edge]) -> Vec<Vec<Edge>> {
    let mut numbers = IndexSet::<u32, FxBuildHasher>::default();
    let mut number = |state| numbers.insert_full(state).0;
    let ends = edges.iter().map(|edge| (number(edge.from), number(edge.to))).collect_vec();
    let mut graph =
        DiGraph::<(), (), usize>::from_edges(ends.iter().filter(|(from, to)| from != to));
    (graph.node_count()..numbers.len()).for_each(|_| _ = graph.add_node(()));
    let mut component = vec![0; numbers.len()];
    for (at, members) in kosaraju_scc(&graph).iter().enumerate() {
        members.iter().for_each(|member| component[member.index()] = at);
    }
    let mut within = IndexMap::<_, Vec<_>, FxBuildHasher>::default();
    for (edge, (from, _)) in
        edges.iter().zip(ends).filter(|(_, (from, to))| component[*from] == component[*to])
    {
        within.entry(component[from]).or_default().push(*edge);
    }
    within.into_values().collect()
}
