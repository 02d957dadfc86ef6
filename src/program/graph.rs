//! What depends on what: the graph of relations, and the algorithms that run on any graph.

use std::hash::Hash;

use indexmap::IndexSet;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::{Atom, Program, Rule};
use crate::data::{Auxiliary, Relation};

/// The head of `rule` depends on `atom`.
#[derive(Clone, Copy)]
pub(super) struct Dependency<'a> {
    pub(super) rule: &'a Rule,
    pub(super) atom: &'a Atom,
    pub(super) negated: bool,
}

impl<'a> Dependency<'a> {
    pub(super) fn all(rule: &'a Rule) -> impl Iterator<Item = Self> {
        let positive = rule.body.positive.len();
        let atoms = rule.body.atoms().enumerate();
        atoms.map(move |(index, atom)| Self { rule, atom, negated: index >= positive })
    }

    pub(super) fn head(&self) -> Relation {
        self.rule.head.relation
    }
}

/// The graph that leads from the relation of each atom of some rules to that of the rule's head.
/// Each head also leads to itself, so that it is a vertex even if its body has no atom.
pub(super) struct Graph(Vec<(Relation, Relation)>);

impl Graph {
    pub(super) fn new<'a>(rules: impl IntoIterator<Item = &'a Rule>) -> Self {
        Self::with(&mut rules.into_iter(), true)
    }

    /// Without the negated atoms.
    pub(super) fn positive<'a>(rules: impl IntoIterator<Item = &'a Rule>) -> Self {
        Self::with(&mut rules.into_iter(), false)
    }

    fn with(rules: &mut dyn Iterator<Item = &Rule>, negation: bool) -> Self {
        let edges = rules.flat_map(|rule| {
            let needs = Dependency::all(rule).filter(move |need| negation || !need.negated);
            let read = needs.map(|need| need.atom.relation).chain([rule.head.relation]);
            read.map(|relation| (relation, rule.head.relation))
        });
        Self(edges.collect())
    }

    pub(super) fn components(self) -> Components<Relation> {
        Components::new(self.0)
    }
}

impl Program {
    /// The components of the graph that leads from each positive atom to its rule's head.
    pub(crate) fn positive_components(&self) -> Components<Relation> {
        Graph::positive(self.rules()).components()
    }

    /// `from`, and all that they feed through positive atoms.
    pub(crate) fn fed_by(&self, from: impl IntoIterator<Item = Relation>) -> Relations {
        reachable(from.into_iter().collect(), Graph::positive(self.rules()).0)
    }

    /// `from`, and all that read them through any chain of rules.
    pub(crate) fn depending_on(&self, from: impl IntoIterator<Item = Relation>) -> Relations {
        reachable(from.into_iter().collect(), Graph::new(self.rules()).0)
    }

    /// `from`, and all that they read through any chain of rules. A fair relation needs its offers.
    pub(crate) fn needed_by(&self, from: impl IntoIterator<Item = Relation>) -> Relations {
        let backwards = Graph::new(self.rules()).0.into_iter().map(|(read, head)| (head, read));
        let offers =
            self.marked(|it| it.fair).map(|fair| (fair, fair.auxiliary(Auxiliary::Offered)));
        reachable(from.into_iter().collect(), backwards.chain(offers).collect())
    }
}

pub(super) type Relations = FxHashSet<Relation>;

/// The vertices `from`, and all to which `edges` lead from them.
pub(crate) fn reachable<V: Copy + Eq + Hash>(mut from: Vec<V>, edges: Vec<(V, V)>) -> FxHashSet<V> {
    let (mut next, mut found) = (FxHashMap::<_, Vec<_>>::default(), FxHashSet::default());
    edges.into_iter().for_each(|(from, to)| next.entry(from).or_default().push(to));
    while let Some(vertex) = from.pop() {
        found.insert(vertex);
        from.extend(next.remove(&vertex).unwrap_or_default());
    }
    found
}

/// The vertices `given`, and the head of each of `rules` once all that it needs are among them.
pub(crate) fn derivable<V: Copy + Eq + Hash>(
    mut given: Vec<V>,
    rules: &[(V, Vec<V>)],
) -> FxHashSet<V> {
    let (mut readers, mut found) = (FxHashMap::<_, Vec<_>>::default(), FxHashSet::default());
    for (rule, (head, needs)) in rules.iter().enumerate() {
        needs.iter().for_each(|need| readers.entry(*need).or_default().push(rule));
        given.extend(needs.is_empty().then_some(head));
    }
    let mut waiting: Vec<_> = rules.iter().map(|(_, needs)| needs.len()).collect();
    while let Some(vertex) = given.pop() {
        found.insert(vertex);
        for rule in readers.remove(&vertex).unwrap_or_default() {
            waiting[rule] -= 1;
            given.extend((waiting[rule] == 0).then_some(rules[rule].0));
        }
    }
    found
}

/// The strongly connected components of a graph, numbered so that no edge leads to a lower number.
pub(crate) struct Components<V> {
    vertices: IndexSet<V, FxBuildHasher>,
    numbers: Vec<usize>,
}

impl<V: Copy + Eq + Hash> Components<V> {
    pub(crate) fn new(edges: impl IntoIterator<Item = (V, V)>) -> Self {
        let mut vertices = IndexSet::default();
        let mut index = |vertex| vertices.insert_full(vertex).0;
        let edges: Vec<_> = edges.into_iter().map(|(from, to)| (index(from), index(to))).collect();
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

impl Components<Relation> {
    /// The relations of the rule's positive atoms that lie on a cycle with its head.
    pub(super) fn recursive_reads(&self, rule: &Rule) -> impl Iterator<Item = Relation> {
        let read = rule.body.positive.iter().map(|atom| atom.relation);
        read.filter(|read| self.shared(*read, rule.head.relation).is_some())
    }
}
