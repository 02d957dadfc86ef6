//! A network whose graph need not be complete (thesis, 2.3).
//!
//! The graph becomes facts, and atoms that read them, so no evaluator knows of it. With `#edge a -- b, b -- c.`
//! node a is given `Neighbor(b)`, and a rule `m() | y <- Node(y).` also reads `linked:Node(y)`, which holds of a and b.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{Atom, Checked, Program, Rule, RuleKind, Signature, Term};
use crate::data::{Auxiliary, Fact, NodeId, Relation};

/// Two distinct nodes, the earlier first.
pub(crate) type Edge = [NodeId; 2];

#[derive(Clone, Debug, Default)]
pub(super) struct Topology {
    /// `Neighbor` is built in.
    pub(super) has_neighbor: bool,
    /// Sorted. Without them the graph is complete.
    pub(super) edges: Option<Arc<[Edge]>>,
}

fn linked() -> Relation {
    Relation::node().auxiliary(Auxiliary::Linked)
}

fn unlinked() -> Relation {
    Relation::node().auxiliary(Auxiliary::Unlinked)
}

/// Whether an atom of this relation drops a message to a node that is no neighbour.
pub(crate) fn is_guard(relation: Relation) -> bool {
    matches!(relation.as_auxiliary(), Some((Auxiliary::Linked | Auxiliary::Unlinked, _)))
}

impl Program {
    /// `None` if the graph is complete because nothing says otherwise.
    pub(crate) fn edges(&self) -> Option<&[Edge]> {
        self.0.topology.edges.as_deref()
    }

    /// Whether every two nodes are neighbours.
    pub(crate) fn is_complete(&self) -> bool {
        self.edges()
            .is_none_or(|edges| 2 * edges.len() == self.nodes().len() * (self.nodes().len() - 1))
    }

    pub(crate) fn reads_neighbor(&self) -> bool {
        self.0.topology.has_neighbor
    }

    /// Whether the facts of this relation stand for the graph.
    pub(crate) fn is_wiring(&self, relation: Relation) -> bool {
        self.0.is_wiring(relation)
    }

    /// This program on the same nodes, with these sorted edges.
    pub(crate) fn on_graph(&self, edges: &[Edge]) -> Self {
        self.changed(|checked| {
            checked.topology.edges = Some(edges.into());
            checked.wire();
        })
    }

    /// Without the facts of its graph. It is for looking at the other facts, and not for running.
    pub(crate) fn unwired(&self) -> Self {
        self.changed(Checked::unwire)
    }

    /// The edges as they are written: "a -- b, b -- c".
    pub(crate) fn edge_list(&self) -> Option<String> {
        let name = |node: &NodeId| self.nodes()[*node].value();
        let edges = self.edges().filter(|edges| !edges.is_empty())?;
        Some(
            edges.iter().map(|[one, other]| format!("{} -- {}", name(one), name(other))).join(", "),
        )
    }
}

impl Checked {
    fn is_wiring(&self, relation: Relation) -> bool {
        self.topology.has_neighbor && relation == Relation::neighbor() || is_guard(relation)
    }

    fn wiring(&self) -> Vec<Relation> {
        self.relations.keys().copied().filter(|relation| self.is_wiring(*relation)).collect()
    }

    fn unwire(&mut self) {
        let wiring = self.wiring();
        if !wiring.is_empty() {
            self.nodes_mut()
                .iter_mut()
                .for_each(|node| node.facts.retain(|it| !wiring.contains(&it.relation)));
        }
    }

    /// Brings the rules and the facts in line with the graph.
    pub(super) fn wire(&mut self) {
        if self.topology.edges.is_some() {
            let has_neighbor = self.topology.has_neighbor;
            for guard in self.rules.iter_mut().filter_map(|rule| guard(rule, has_neighbor)) {
                self.relations.insert(guard, Signature { arity: 1, ..Signature::default() });
            }
        }
        self.unwire();
        let edges = self
            .topology
            .edges
            .as_ref()
            .map(|edges| edges.iter().copied().collect::<FxHashSet<_>>());
        let names =
            self.network.nodes.iter_enumerated().map(|(id, node)| (id, node.value())).collect_vec();
        for relation in self.wiring() {
            let (has_self, is_positive) = (is_guard(relation), relation != unlinked());
            for (from, node) in self.nodes_mut().iter_mut_enumerated() {
                let reaches = |to: NodeId| match from == to {
                    true => has_self,
                    false => {
                        edges.as_ref().is_none_or(|all| all.contains(&[from.min(to), from.max(to)]))
                    }
                };
                let listed = names.iter().filter(|(to, _)| reaches(*to) == is_positive);
                node.give(listed.map(|(_, name)| (None, Fact::new(relation, [*name]))));
            }
        }
    }
}

/// Keeps a rule from sending past the neighbours, unless it cannot. Gives the relation that it now reads.
fn guard(rule: &mut Rule, has_neighbor: bool) -> Option<Relation> {
    let RuleKind::Asynchronous { addressee } = rule.kind else { return None };
    let is_near = |it: &Atom| {
        it.args == [addressee]
            && (it.relation == Relation::id()
                || has_neighbor && it.relation == Relation::neighbor())
    };
    if rule.body.positive.iter().any(is_near) || rule.body.atoms().any(|it| is_guard(it.relation)) {
        return None;
    }
    // A variable that a binding gives stands in no positive atom.
    let (relation, atoms) =
        match rule.body.bindings.iter().any(|it| Term::Var(it.target) == addressee) {
            true => (unlinked(), &mut rule.body.negative),
            false => (linked(), &mut rule.body.positive),
        };
    atoms.push(Atom { relation, args: vec![addressee], span: rule.span });
    Some(relation)
}
