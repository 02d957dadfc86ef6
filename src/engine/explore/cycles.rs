//! The ways in which a fair run can stay for ever in a part of a graph of states.

use std::ops::ControlFlow;

use fixedbitset::FixedBitSet;
use indexmap::IndexSet;
use itertools::Itertools;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::MOST_WORDS;
use super::automaton::{Automaton, Move};
use super::state::State;
use crate::data::{NodeId, PerNode};
use crate::ground::ChannelId;

/// About what it costs to search an edge for cycles, in wires evaluated.
const WIRES_PER_EDGE: usize = 30;

#[derive(Clone, Copy, Debug)]
pub(super) struct Edge {
    pub(super) from: u32,
    pub(super) to: u32,
    /// A move of a node, unless the network acts.
    pub(super) step: Option<(NodeId, u32)>,
}

/// For each node that lives, the watched signals that hold at all its steps in the loop.
pub(super) type Ending = PerNode<Option<FixedBitSet>>;

#[derive(Clone, Copy)]
pub(super) struct Graph<'a> {
    pub(super) states: &'a IndexSet<State, FxBuildHasher>,
    pub(super) automata: &'a PerNode<Automaton<'a>>,
}

pub(super) struct Cycles {
    /// Subgraphs that are still to be searched.
    open: Vec<Vec<Edge>>,
    /// The edges of those.
    edges: usize,
    /// A component is known by its first state and its ending.
    seen: FxHashSet<(u32, Ending)>,
    endings: IndexSet<Ending, FxBuildHasher>,
}

impl Cycles {
    pub(super) fn new(edges: Vec<Edge>) -> Self {
        let (seen, endings) = Default::default();
        Self { edges: edges.len(), open: vec![edges], seen, endings }
    }

    /// About how much memory it takes.
    fn words(&self) -> usize {
        3 * self.edges + self.seen.len() * self.endings.first().map_or(0, |any| 4 * any.len())
    }

    /// Searches one subgraph, or breaks with all endings unless the search has grown too large.
    pub(super) fn advance(
        &mut self,
        graph: Graph<'_>,
        spent: &mut usize,
    ) -> ControlFlow<Option<Vec<Ending>>> {
        let Some(edges) = self.open.pop() else {
            return ControlFlow::Break(Some(self.endings.drain(..).collect()));
        };
        self.edges -= edges.len();
        *spent += edges.len() * WIRES_PER_EDGE;
        for component in components(&edges) {
            let Some(ending) = graph.ending(&component) else { continue };
            if !self.seen.insert((component[0].from, ending.clone())) {
                continue;
            }
            // A run that keeps to the steps at which one more signal holds has another ending.
            let views = graph
                .moves(&component)
                .flat_map(|(node, step)| step.effect.view.ones().map(move |at| (node, at)));
            let is_new =
                |&(node, at): &(NodeId, usize)| ending[node].as_ref().is_some_and(|has| !has[at]);
            for (node, at) in views.filter(is_new).unique() {
                if self.words() > MOST_WORDS {
                    return ControlFlow::Break(None);
                }
                let keeps = |edge: &&Edge| {
                    graph.step(edge).is_none_or(|(by, step)| by != node || step.effect.view[at])
                };
                let kept = component.iter().filter(keeps).copied().collect_vec();
                *spent += component.len();
                self.edges += kept.len();
                self.open.push(kept);
            }
            self.endings.insert(ending);
        }
        ControlFlow::Continue(())
    }
}

impl<'a> Graph<'a> {
    fn step(self, edge: &Edge) -> Option<(NodeId, &'a Move)> {
        edge.step.map(|(node, by)| (node, &self.automata[node][by as usize]))
    }

    fn moves(self, edges: &[Edge]) -> impl Iterator<Item = (NodeId, &'a Move)> {
        edges.iter().filter_map(move |edge| self.step(edge))
    }

    /// The ending of a run that takes all the edges of `component`, unless it is unfair: a living
    /// node has no step, or a channel that is never empty lacks a receipt or a send.
    fn ending(self, component: &[Edge]) -> Option<Ending> {
        let state = |edge: &Edge| &self.states[edge.from as usize];
        let first = state(&component[0]);
        let is_served = |channel: ChannelId| {
            component.iter().any(|edge| !state(edge).has(channel))
                || self.moves(component).any(|(_, step)| step.received.contains(&channel))
                    && self.moves(component).any(|(_, step)| step.effect.sends.contains(&channel))
        };
        first.in_flight.iter().all(|(channel, _)| is_served(*channel)).then_some(())?;
        let mut ending: Ending = first.locals.iter().map(|_| None).collect();
        for (node, step) in self.moves(component) {
            let view = &step.effect.view;
            ending[node].get_or_insert_with(|| view.clone()).intersect_with(view);
        }
        let mut nodes = first.locals.iter().zip(&ending);
        nodes.all(|(local, view)| local.is_some() == view.is_some()).then_some(ending)
    }
}

/// The edges within each strongly connected component that has any, in their order.
fn components(edges: &[Edge]) -> impl Iterator<Item = Vec<Edge>> {
    let mut numbers = IndexSet::<u32, FxBuildHasher>::default();
    let mut number = |state| numbers.insert_full(state).0;
    let ends = edges.iter().map(|edge| (number(edge.from), number(edge.to))).collect_vec();
    let members = kosaraju_scc(&DiGraph::<(), (), usize>::from_edges(&ends));
    let mut component = vec![0; numbers.len()];
    for (at, members) in members.iter().enumerate() {
        members.iter().for_each(|member| component[member.index()] = at);
    }
    let mut within = vec![Vec::new(); members.len()];
    for (edge, (from, to)) in edges.iter().zip(ends) {
        if component[from] == component[to] {
            within[component[from]].push(*edge);
        }
    }
    within.into_iter().filter(|edges| !edges.is_empty())
}
