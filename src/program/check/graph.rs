//! Strongly connected components.

use std::hash::Hash;

use indexmap::IndexSet;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

/// The components of a graph, numbered so that no edge leads to a lower number.
pub(crate) struct Components<V> {
    vertices: IndexSet<V, rustc_hash::FxBuildHasher>,
    numbers: Vec<usize>,
}

impl<V: Copy + Eq + Hash> Components<V> {
    pub(crate) fn new(edges: impl IntoIterator<Item = (V, V)>) -> Self {
        let mut vertices = IndexSet::default();
        let mut index = |vertex| vertices.insert_full(vertex).0;
        let edges = edges.into_iter().map(|(from, to)| (index(from), index(to)));
        let graph = DiGraph::<(), (), usize>::from_edges(edges);
        let mut numbers = vec![0; vertices.len()];
        // Petgraph's other algorithm, Tarjan's, recurses along a chain of rules.
        for (number, component) in kosaraju_scc(&graph).into_iter().rev().enumerate() {
            component.into_iter().for_each(|vertex| numbers[vertex.index()] = number);
        }
        Self { vertices, numbers }
    }

    /// The component of `vertex`, if any edge touches it.
    pub(crate) fn of(&self, vertex: V) -> Option<usize> {
        self.vertices.get_index_of(&vertex).map(|index| self.numbers[index])
    }

    /// The component that holds both. An edge lies on a cycle exactly when its ends have one.
    pub(crate) fn shared(&self, a: V, b: V) -> Option<usize> {
        self.of(a).filter(|&component| self.of(b) == Some(component))
    }
}
