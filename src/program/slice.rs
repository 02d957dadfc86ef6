//! What depends on what among the relations, and the part of a program that some of them need.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::resume::makes_values;
use super::{Checked, Components, Program, Rule, RuleId};
use crate::data::Relation;

impl Program {
    /// The message relations that feed their own sending.
    pub(crate) fn unfree_messages(&self) -> impl Iterator<Item = Relation> {
        let relations = self.relations().iter();
        relations.filter(|(_, one)| one.message && !one.free).map(|(relation, _)| *relation)
    }

    pub(crate) fn output_relations(&self) -> impl Iterator<Item = Relation> {
        self.relations().iter().filter(|(_, one)| one.output).map(|(relation, _)| *relation)
    }

    /// The components of the graph that leads from each positive atom to its rule's head.
    pub(crate) fn positive_components(&self) -> Components<Relation> {
        Components::new(self.rules().iter().flat_map(positive_edges))
    }

    /// `relations`, and all that they feed through positive atoms.
    pub(crate) fn fed_by(
        &self,
        relations: impl IntoIterator<Item = Relation>,
    ) -> FxHashSet<Relation> {
        reachable(relations, self.rules().iter().flat_map(positive_edges))
    }

    /// `relations`, and all that they read through any chain of rules.
    pub(crate) fn needed_by(
        &self,
        relations: impl IntoIterator<Item = Relation>,
    ) -> FxHashSet<Relation> {
        reachable(relations, self.rules().iter().flat_map(edges).map(|(read, head)| (head, read)))
    }

    /// `relations`, and all that read them through any chain of rules.
    pub(crate) fn depending_on(
        &self,
        relations: impl IntoIterator<Item = Relation>,
    ) -> FxHashSet<Relation> {
        reachable(relations, self.rules().iter().flat_map(edges))
    }

    /// Only the rules for `kept`, which must hold all that its members read. Its models are those
    /// of the whole program, without the facts of the other relations.
    pub(crate) fn slice(&self, kept: &FxHashSet<Relation>) -> Self {
        let mut checked = Checked::clone(&self.0);
        let ids = self.rules().indices();
        let ids = ids.filter(|id| kept.contains(&self.rules()[*id].head.relation)).collect_vec();
        checked.rules = ids.iter().map(|id| self.rules()[*id].clone()).collect();
        let renumbered = |stratum: &Vec<RuleId>| {
            stratum.iter().map(|id| ids.binary_search(id).ok().map(RuleId::new)).collect()
        };
        checked.strata = self.strata().iter().filter_map(renumbered).collect();
        let is_kept = |relation: &Relation| kept.contains(relation) || relation.is_built_in();
        checked.relations.retain(|relation, _| is_kept(relation));
        for node in &mut checked.nodes {
            node.facts.retain(|fact| is_kept(&fact.relation));
            node.timed.retain(|(_, fact)| is_kept(&fact.relation));
        }
        Self(Arc::new(checked))
    }

    /// The rules that the output needs, if one of the others computes values from its own. Such a
    /// counter changes no output, but could keep a model from ever closing into a lasso.
    pub(crate) fn without_stray_counters(&self) -> Option<Self> {
        let mut counting = self.rules().iter().filter(|rule| makes_values(rule)).peekable();
        counting.peek()?;
        let (needed, components) =
            (self.needed_by(self.output_relations()), self.positive_components());
        let is_stray = |rule: &Rule| {
            !needed.contains(&rule.head.relation)
                && positive_edges(rule).any(|(read, head)| components.shared(read, head).is_some())
        };
        counting.any(is_stray).then(|| self.with_properties([]).slice(&needed))
    }
}

fn edges(rule: &Rule) -> impl Iterator<Item = (Relation, Relation)> {
    rule.body.atoms().map(|atom| (atom.relation, rule.head.relation))
}

pub(super) fn positive_edges(rule: &Rule) -> impl Iterator<Item = (Relation, Relation)> {
    rule.body.positive.iter().map(|atom| (atom.relation, rule.head.relation))
}

fn reachable(
    from: impl IntoIterator<Item = Relation>,
    edges: impl Iterator<Item = (Relation, Relation)>,
) -> FxHashSet<Relation> {
    let mut next = FxHashMap::<_, Vec<_>>::default();
    edges.for_each(|(from, to)| next.entry(from).or_default().push(to));
    let (mut open, mut found) = (from.into_iter().collect_vec(), FxHashSet::default());
    while let Some(relation) = open.pop() {
        if found.insert(relation) {
            open.extend(next.remove(&relation).into_iter().flatten());
        }
    }
    found
}
