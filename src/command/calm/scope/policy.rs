//! What a distribution chooses nodes for, and which facts each node then has (survey, 5.2).
//!
//! A distribution gives a set of nodes to each *slot*. With no policy, the slots are the facts of the instance. Under
//! `any`, the facts that the instance lacks have slots too, since `policy_R` tells who would hold them. Under
//! `domain-guided` the slots are values, and a fact goes to the nodes of each of its values.

use std::collections::BTreeMap;

use clap::ValueEnum;
use indexmap::IndexSet;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::distribution::Distribution;
use super::flow::{Flow, Test};
use crate::data::{Fact, NodeId, Ordered, Relation, Text, Value};
use crate::program::{Program, Term};
use crate::syntax::{Code, Diagnostic};

/// A kind of distribution policy, which says what nodes are given each fact of the input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Policy {
    /// Each possible fact has any nodes that are responsible for it.
    Any,
    /// Each value has such nodes, and a fact goes to those of all its values.
    DomainGuided,
}

impl Policy {
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Any => "any",
            Self::DomainGuided => "domain-guided",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Slot {
    Fact(Fact),
    Value(Value),
}

#[derive(Clone, Debug)]
pub(crate) struct Policies {
    pub(crate) kind: Option<Policy>,
    /// For each `policy_R` that is read: R, and the values beside the instance's that each column can be read with.
    read: BTreeMap<Relation, (Relation, Vec<Vec<Value>>)>,
}

/// An instance, with the facts of its policy.
#[derive(Clone, Debug, Default)]
pub(crate) struct Placement {
    /// Sorted.
    pub(crate) facts: Vec<Fact>,
    pub(crate) slots: usize,
    /// The slots of each fact. One that has none is at every node.
    slots_of: Vec<Vec<usize>>,
}

impl Placement {
    pub(crate) fn gives(&self, distribution: &Distribution, fact: usize, node: NodeId) -> bool {
        let slots = &self.slots_of[fact];
        slots.is_empty() || slots.iter().any(|slot| distribution.gives(*slot, node))
    }

    pub(crate) fn share(
        &self,
        distribution: &Distribution,
        node: NodeId,
    ) -> impl Iterator<Item = &Fact> {
        self.facts
            .iter()
            .enumerate()
            .filter(move |(at, _)| self.gives(distribution, *at, node))
            .map(|(_, fact)| fact)
    }

    /// The program with each node given its share. Its nodes have no input yet.
    pub(crate) fn distribute(&self, distribution: &Distribution, network: &Program) -> Program {
        let nodes = network.nodes().iter_enumerated().map(|(id, node)| {
            (
                node.name,
                self.share(distribution, id)
                    .map(|fact| (None, fact.clone()))
                    .chain(node.given())
                    .collect(),
            )
        });
        network.on_network(nodes.collect())
    }
}

impl Policies {
    pub(super) fn new(
        kind: Option<Policy>,
        program: &Program,
        flow: &Flow,
        nodes: &[Text],
    ) -> Self {
        let beside = |column| {
            let values = flow.tests_of(column).into_iter().flat_map(|test| match test {
                Test::IsNode => nodes.iter().copied().map(Value::Str).collect(),
                Test::Is(_) | Test::Among(_) => test.values(),
                Test::Below(_) | Test::Above(_) | Test::Order => Vec::new(),
            });
            values.ordered().dedup().collect()
        };
        let read = program.policies().map(|(input, policy)| {
            (
                policy,
                (
                    input,
                    (0..program.signature(input).arity).map(|at| beside((input, at))).collect(),
                ),
            )
        });
        Self { kind, read: read.collect() }
    }

    /// The sorted `facts`, with the facts of the policy that a node could read beside them. Sorted.
    pub(crate) fn extend(&self, facts: &[Fact]) -> Vec<Fact> {
        let values = facts.iter().flat_map(|fact| fact.args.iter().copied());
        let policy = self.read.iter().flat_map(|(policy, (_, columns))| {
            let columns = columns
                .iter()
                .map(|beside| values.clone().chain(beside.iter().copied()).unique().collect_vec());
            columns.multi_cartesian_product().map(|args| Fact::new(*policy, args))
        });
        facts.iter().cloned().chain(policy).ordered().collect()
    }

    /// How many facts [`Self::extend`] adds at most, beside so many values. It saturates.
    pub(super) fn most_added(&self, values: usize) -> usize {
        let rows = self.read.values().map(|(_, columns)| {
            columns.iter().map(|it| it.len() + values).fold(1, usize::saturating_mul)
        });
        rows.fold(0, usize::saturating_add)
    }

    pub(crate) fn slots_of(&self, fact: &Fact) -> Vec<Slot> {
        match self.kind {
            Some(Policy::DomainGuided) => fact.args.iter().copied().map(Slot::Value).collect(),
            _ => vec![Slot::Fact(
                self.read
                    .get(&fact.relation)
                    .map_or_else(|| fact.clone(), |(input, _)| fact.under(*input)),
            )],
        }
    }

    pub(crate) fn place(&self, instance: &[Fact]) -> Placement {
        let (facts, mut slots) = (self.extend(instance), IndexSet::new());
        let slots_of = facts
            .iter()
            .map(|fact| {
                self.slots_of(fact).into_iter().map(|slot| slots.insert_full(slot).0).collect()
            })
            .collect();
        Placement { facts, slots: slots.len(), slots_of }
    }
}

/// A node may ask the policy only about values that it holds.
pub(super) fn require_held_values(program: &Program, flow: &Flow) -> Result<(), Diagnostic> {
    let inputs: BTreeMap<_, _> =
        program.policies().map(|(input, policy)| (policy, input)).collect();
    for body in program.rules().iter().map(|rule| &rule.body) {
        let held = body
            .positive
            .iter()
            .filter(|atom| !inputs.contains_key(&atom.relation))
            .flat_map(|atom| atom.variables())
            .collect_vec();
        for (atom, input) in
            body.atoms().filter_map(|atom| Some((atom, *inputs.get(&atom.relation)?)))
        {
            for (at, term) in atom.args.iter().enumerate() {
                let (what, remedy) = match term {
                    Term::Any => (
                        "`_` stands for any".to_owned(),
                        "name it, and read it from another relation too",
                    ),
                    Term::Var(var) if !held.contains(var) => (
                        format!("no other atom gives `{}`", body.variables[*var]),
                        "read it from another relation too",
                    ),
                    _ if flow.is_computed((input, at)) => (
                        format!("the rules compute values for its column {}", at + 1),
                        "keep computed values apart from those of the input",
                    ),
                    _ => continue,
                };
                let cause = format!(
                    "`{}` is read only with values that the node holds, and {what}",
                    atom.relation
                );
                return Err(Diagnostic::new(Code::Condition, cause, remedy).at(atom.span));
            }
        }
    }
    Ok(())
}
