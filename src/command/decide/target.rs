//! One output fact at one node, and how large a witness against it must be allowed to be.
//!
//! What a node sends does not depend on its state, and an insertion reads only state whose values are in its head. So
//! the fact depends on a few facts of its own node alone. A run can be cut down to one derivation tree for each of those:
//! a step for each rule in a tree, and a value for each variable that its head does not fix (thesis, 4.7).

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::simple::{Kind, Network};
use crate::data::{Fact, NodeId, Relation, Value};
use crate::program::Term;
use crate::query::conjunction::{Conjunction, matching, up_to_renaming};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Size {
    /// Beside the names of the nodes.
    pub(super) values: usize,
    /// Of each run.
    pub(super) steps: usize,
}

impl Size {
    fn plus(self, other: Self) -> Self {
        Self {
            values: self.values.saturating_add(other.values),
            steps: self.steps.saturating_add(other.steps),
        }
    }

    pub(super) fn max(self, other: Self) -> Self {
        Self { values: self.values.max(other.values), steps: self.steps.max(other.steps) }
    }
}

#[derive(Debug)]
pub(super) struct Target {
    pub(super) node: NodeId,
    /// The output fact, and then the facts of output and memory on which it depends.
    pub(super) state: IndexSet<Fact>,
    /// The fact has the values from 1 up to this.
    pub(super) own_values: usize,
    /// If there is a witness, there is one of this size.
    pub(super) bound: Size,
}

/// The largest derivation tree for each relation.
type Trees = FxHashMap<Relation, Size>;

/// Every target that depends on a negated fact of state. For any other, a run that gives it can be repeated after any run.
pub(super) fn targets(network: &Network<'_>, mut visit: impl FnMut(Target) -> bool) {
    let names = network.program.nodes().iter().map(|it| it.value()).collect_vec();
    let mut trees = Trees::default();
    for (node, relation) in network
        .program
        .nodes()
        .indices()
        .cartesian_product(network.program.output_relations().collect_vec())
    {
        let fresh =
            (1..).take(network.program.signature(relation).arity).map(Value::Int).collect_vec();
        if !may_be_blocked(network, node, relation) {
            continue;
        }
        for args in up_to_renaming(fresh.len(), &names, &fresh) {
            let target = target(network, node, Fact::new(relation, args), &mut trees);
            if !visit(target) {
                return;
            }
        }
    }
}

/// Whether some rule of the node on which the relation depends negates state.
fn may_be_blocked(network: &Network<'_>, node: NodeId, relation: Relation) -> bool {
    let reads = network.rules_at(node).flat_map(|rule| {
        network.of_kind(Kind::State, &rule.positive).map(|it| (rule.head.relation, it.relation))
    });
    let needed = crate::program::reachable(vec![relation], reads.collect());
    network.rules_at(node).any(|rule| {
        needed.contains(&rule.head.relation)
            && network.of_kind(Kind::State, &rule.negative).next().is_some()
    })
}

fn target(network: &Network<'_>, node: NodeId, fact: Fact, trees: &mut Trees) -> Target {
    let own_values = fact.args.iter().filter(|it| it.as_int().is_some()).unique().count();
    let (mut state, mut run, mut at) = (IndexSet::from([fact]), Size::default(), 0);
    while let Some(fact) = state.get_index(at).cloned() {
        let mut largest = Size::default();
        for (rule, known) in network
            .rules_at(node)
            .filter_map(|rule| Some((rule, matching(&rule.head, &fact, &rule.open())?)))
        {
            largest = largest.max(tree(network, rule, trees));
            for atom in network.of_kind(Kind::State, rule.atoms()) {
                let args = atom.args.iter().filter_map(|term| match term {
                    Term::Var(var) => known[*var],
                    Term::Const(value) => Some(*value),
                    Term::Any => None,
                });
                state.insert(Fact::new(atom.relation, args));
            }
        }
        (run, at) = (run.plus(largest), at + 1);
    }
    let values = own_values.saturating_add(run.values.saturating_mul(2));
    Target { node, state, own_values, bound: Size { values, steps: run.steps } }
}

/// The largest tree that has this rule at its root, and the messages that it needs below.
fn tree(network: &Network<'_>, rule: &Conjunction, trees: &mut Trees) -> Size {
    let is_fixed = |term: Term| {
        let mut fixing = network.of_kind(Kind::System, &rule.positive).chain([&rule.head]);
        rule.addressee == Some(term) || fixing.any(|atom| atom.args.contains(&term))
    };
    let mut size = Size {
        values: rule.variables.indices().filter(|var| !is_fixed(Term::Var(*var))).count(),
        steps: 1,
    };
    for atom in network.of_kind(Kind::Message, &rule.positive) {
        if !trees.contains_key(&atom.relation) {
            let largest = network
                .rules_for(atom.relation)
                .map(|it| tree(network, it, trees))
                .fold(Size::default(), Size::max);
            trees.insert(atom.relation, largest);
        }
        size = size.plus(trees[&atom.relation]);
    }
    size
}
