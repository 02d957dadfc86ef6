//! The relations of a node that can still have an effect.
//!
//! With `second() <- reply(_), not begun().` and `#persist begun.`, the rule never fires again once
//! `begun()` is in memory. If nothing else reads `reply`, its memory and messages are then dropped.

use fixedbitset::FixedBitSet;
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::scope::Scope;
use crate::data::{Fact, NodeId, Ordered, Pattern, Relation};
use crate::program::{Rule, RuleId, RuleKind, Term, derivable, reachable};

pub(super) struct Relevance {
    /// The rules to evaluate.
    pub(super) rules: FixedBitSet,
    pub(super) needed: FxHashSet<Relation>,
    /// The same, by each relation's position in the program.
    pub(super) heard: FixedBitSet,
}

pub(super) struct Relevances {
    /// The relations that matter at some node at the start.
    pub(super) wanted: FxHashSet<Relation>,
    rules: Vec<RuleId>,
    /// Each negated atom of a persisted relation that has no variable, with its rule.
    blockers: Vec<(Pattern, RuleId)>,
    /// By node, the number of relations that have a timed fact to come, and the blocked rules.
    known: IndexMap<(NodeId, usize, Vec<RuleId>), Relevance, FxBuildHasher>,
    /// For each node, each relation that has a timed fact with the step of its last.
    last_timed: Vec<Vec<(Relation, usize)>>,
}

impl Relevances {
    pub(super) fn new(scope: &Scope) -> Self {
        let program = &scope.program;
        let risky = program.rules().iter().filter(|rule| minds(scope, rule));
        let read = risky.flat_map(|rule| rule.body.atoms()).map(|atom| atom.relation);
        let wanted = program.needed_by(scope.watched.iter().chain(&scope.recorded).copied().chain(read));
        let rules = program.rules().iter_enumerated();
        let rules = rules.filter(|(_, rule)| wanted.contains(&rule.head.relation) || minds(scope, rule));
        let blockers = rules.clone().flat_map(|(id, rule)| {
            let fixed = rule.body.negative.iter().filter(|atom| {
                scope.persisted.contains(&atom.relation) && atom.variables().next().is_none()
            });
            fixed.map(move |atom| {
                let value = |term: &Term| if let Term::Const(value) = term { Some(*value) } else { None };
                (Pattern { relation: atom.relation, args: atom.args.iter().map(value).collect() }, id)
            })
        });
        let last_timed = program.nodes().iter().map(|node| {
            let timed = node.timed.iter().rev().map(|(at, fact)| (fact.relation, at.index()));
            timed.unique_by(|(relation, _)| *relation).collect()
        });
        Self {
            blockers: blockers.collect(),
            rules: rules.map(|(id, _)| id).collect(),
            known: IndexMap::default(),
            last_timed: last_timed.collect(),
            wanted,
        }
    }

    /// The rules that never fire once `fact` is in memory.
    pub(super) fn blocked_by(&self, fact: &Fact) -> Vec<RuleId> {
        self.blockers.iter().filter(|(it, _)| it.matches(fact)).map(|(_, rule)| *rule).collect()
    }

    pub(super) fn get(&self, number: u32) -> &Relevance {
        &self.known[number as usize]
    }

    /// The number of what is relevant at `node` from step `time` on, with the `blocked` rules.
    pub(super) fn of(&mut self, scope: &Scope, node: NodeId, time: usize, blocked: Vec<RuleId>) -> u32 {
        let timed = self.last_timed[node.index()].iter().filter(|(_, last)| *last >= time);
        let timed = timed.map(|(relation, _)| *relation).collect_vec();
        let key = (node, timed.len(), blocked.into_iter().ordered().dedup().collect_vec());
        if let Some(number) = self.known.get_index_of(&key) {
            return number as u32;
        }
        let relevance = self.analyse(scope, node, timed, &key.2);
        self.known.insert_full(key, relevance).0 as u32
    }

    fn analyse(&self, scope: &Scope, node: NodeId, mut given: Vec<Relation>, blocked: &[RuleId]) -> Relevance {
        let program = &scope.program;
        let open = self.rules.iter().filter(|id| !blocked.contains(id));
        let open = open.map(|id| (*id, &program.rules()[*id])).collect_vec();
        given.extend(program.nodes()[node].facts.iter().map(|fact| fact.relation).dedup());
        let carried = program.rules().iter().filter(|rule| rule.kind != RuleKind::Deductive);
        given.extend(carried.map(|rule| rule.head.relation));
        let needs = |rule: &Rule| rule.body.positive.iter().map(|atom| atom.relation).collect_vec();
        let heads = open.iter().map(|(_, rule)| (rule.head.relation, needs(rule))).collect_vec();
        let possible = derivable(given, &heads);
        let can_fire = |(_, rule): &(_, &Rule)| needs(rule).iter().all(|it| possible.contains(it));
        let live = open.into_iter().filter(can_fire).collect_vec();

        let is_seen =
            |rule: &Rule| matches!(rule.kind, RuleKind::Asynchronous { .. }) || minds(scope, rule);
        let mut roots = scope.watched.iter().chain(&scope.recorded).copied().collect_vec();
        roots.extend(self.blockers.iter().map(|(pattern, _)| pattern.relation));
        let mut reads = Vec::new();
        for (_, rule) in &live {
            let read = rule.body.atoms().map(|atom| atom.relation);
            match is_seen(rule) {
                true => roots.extend(read),
                false => reads.extend(read.map(|relation| (rule.head.relation, relation))),
            }
        }
        let needed = reachable(roots, reads);
        let mut rules = FixedBitSet::with_capacity(program.rules().len());
        let used = live.iter().filter(|(_, rule)| is_seen(rule) || needed.contains(&rule.head.relation));
        rules.extend(used.map(|(id, _)| id.index()));
        let heard = program.relations().keys().positions(|it| needed.contains(it)).collect();
        Relevance { rules, needed, heard }
    }
}

/// Whether the rule matters for its evaluation errors.
fn minds(scope: &Scope, rule: &Rule) -> bool {
    !scope.seeks_loops && rule.can_fail()
}
