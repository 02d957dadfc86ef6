//! The graphs of a scope's networks: each once up to isomorphism, unless the names of the nodes matter.

use std::collections::BTreeMap;

use clap::ValueEnum;
use itertools::Itertools;
use petgraph::algo::is_isomorphic;
use petgraph::graph::UnGraph;
use serde::{Deserialize, Serialize};

use crate::data::{NodeId, Order, Ordered};
use crate::program::{Edge, Program};
use crate::syntax::Dialect;

/// A kind of graph, which says what nodes are neighbours.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Topology {
    /// Every two nodes are neighbours.
    #[default]
    Complete,
    /// Every connected graph.
    Connected,
    /// The nodes in a row.
    Line,
    /// The nodes in a circle.
    Ring,
}

impl Topology {
    /// A program that does not know its neighbours may send to any node.
    pub(crate) fn usual_for(programs: &[Program]) -> Self {
        match programs.iter().any(|it| it.reads_neighbor() || it.dialect() == Dialect::Transducer) {
            true => Self::Connected,
            false => Self::Complete,
        }
    }

    /// The default for `--nodes`: the fewest on which anything is distributed, and the graph need not be complete.
    pub(crate) fn usual_nodes(self) -> usize {
        match self {
            Self::Complete => 2,
            Self::Connected | Self::Line => 3,
            Self::Ring => 4,
        }
    }

    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Complete => "complete",
            Self::Connected => "connected",
            Self::Line => "line",
            Self::Ring => "ring",
        }
    }

    /// As in "on complete networks".
    pub(crate) fn networks(self) -> &'static str {
        match self {
            Self::Complete => "complete networks",
            Self::Connected => "all connected networks",
            Self::Line => "lines",
            Self::Ring => "rings",
        }
    }

    /// The sorted edges of each graph on so many nodes. Those with more edges come first.
    pub(super) fn graphs(self, nodes: usize) -> Vec<Vec<Edge>> {
        let all = (0..nodes).map(NodeId::new);
        let line = all.clone().tuple_windows().map(|(one, other)| [one, other]);
        match self {
            Self::Complete => vec![all.array_combinations().collect()],
            Self::Line => vec![line.collect()],
            Self::Ring => vec![
                line.chain((nodes > 2).then(|| [0, nodes - 1].map(NodeId::new)))
                    .ordered()
                    .collect(),
            ],
            Self::Connected => connected(nodes),
        }
    }
}

/// Each way to put the nodes at the places of these graphs.
pub(super) fn labellings(graphs: Vec<Vec<Edge>>, nodes: usize) -> Vec<Vec<Edge>> {
    let orders = (0..nodes).map(NodeId::new).permutations(nodes);
    let all = graphs.into_iter().cartesian_product(orders).map(|(edges, order)| {
        let renamed = edges.iter().map(|edge| edge.map(|it| order[it.index()]));
        renamed.map(|[one, other]| [one.min(other), one.max(other)]).ordered().collect_vec()
    });
    all.unique().collect()
}

/// Every connected graph has a node without which it is still connected, so each is a smaller one with a node added.
fn connected(nodes: usize) -> Vec<Vec<Edge>> {
    if nodes == 1 {
        return vec![Vec::new()];
    }
    let (new, mut graphs, mut by_degrees) =
        (NodeId::new(nodes - 1), Vec::new(), BTreeMap::<_, Vec<_>>::new());
    for smaller in connected(nodes - 1) {
        for neighbors in (0..nodes - 1).map(NodeId::new).powerset().skip(1) {
            let edges = smaller
                .iter()
                .copied()
                .chain(neighbors.into_iter().map(|old| [old, new]))
                .ordered()
                .collect_vec();
            let graph = UnGraph::<(), ()>::from_edges(
                edges.iter().map(|[one, other]| (one.raw(), other.raw())),
            );
            let alike = by_degrees
                .entry(edges.iter().flatten().counts().into_values().ordered().collect_vec())
                .or_default();
            if !alike.iter().any(|other| is_isomorphic(&graph, other)) {
                alike.push(graph);
                graphs.push(edges);
            }
        }
    }
    graphs.order_by_key(|edges| std::cmp::Reverse(edges.len()));
    graphs
}

#[test]
fn there_are_as_many_connected_graphs_as_are_known() {
    assert_eq!(
        [1, 2, 3, 4, 5, 6, 7].map(|nodes| connected(nodes).len()),
        [1, 1, 2, 6, 21, 112, 853]
    );
    assert_eq!([1, 2, 3, 4, 5].map(|n| labellings(connected(n), n).len()), [1, 1, 4, 38, 728]);
    assert_eq!([1, 2, 3, 5].map(|nodes| Topology::Ring.graphs(nodes)[0].len()), [0, 1, 3, 5]);
}
