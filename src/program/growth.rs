//! Which relations can only grow at a node, by the shape of the rules.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{Program, Rule, RuleKind, reachable};
use crate::data::Relation;

/// What may happen to a relation from one step of a node to the next.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Change {
    Gain,
    Loss,
}

impl Program {
    /// The first of these relations that may hold a fact at one step, and not at the next.
    pub(crate) fn shrinking(&self, mut among: impl Iterator<Item = Relation>) -> Option<Relation> {
        let changes = self.possible_changes();
        among.find(|relation| changes.contains(&(*relation, Change::Loss)))
    }

    /// True only if the steps of one run, taken again after any other run, give at least the same outputs. That is so
    /// if more memory and more messages never stop a rule that the output needs, and nothing is tied to one step.
    pub(crate) fn can_repeat_any_run(&self) -> bool {
        let needed = self.needed_by(self.output_relations());
        let moving = self.rules().iter().filter(|rule| rule.kind != RuleKind::Deductive);
        let changing = self.depending_on(moving.map(|rule| rule.head.relation));
        let is_monotone = |rule: &Rule| {
            let aggregated = rule.body.positive.iter().filter(|_| rule.head.has_aggregate());
            rule.choice.is_none()
                && aggregated
                    .chain(&rule.body.negative)
                    .all(|atom| !changing.contains(&atom.relation))
        };
        let timed = self.nodes().iter().flat_map(|node| &node.timed).map(|(_, fact)| fact.relation);
        // Under `#serial`, any choice can take the place of a receipt.
        let mut rules = self.rules().iter().filter(|rule| {
            needed.contains(&rule.head.relation) || self.is_serial() && rule.choice.is_some()
        });
        rules.all(is_monotone)
            && !timed.chain(self.marked(|it| it.queue.is_some())).any(|it| needed.contains(&it))
    }

    /// Messages and timed facts come and go, and memory fills. Changes follow the rules from there,
    /// and negation turns them round, but a persisted relation loses nothing.
    fn possible_changes(&self) -> FxHashSet<(Relation, Change)> {
        use Change::{Gain, Loss};
        let timed = self.nodes().iter().flat_map(|node| &node.timed).map(|(_, fact)| fact.relation);
        let mut open = timed
            .chain(self.marked(|it| it.detector))
            .flat_map(|relation| [(relation, Gain), (relation, Loss)])
            .collect_vec();
        let mut effects = Vec::new();
        for rule in self.rules() {
            let head = rule.head.relation;
            match rule.kind {
                RuleKind::Deductive if rule.choice.is_none() => {}
                RuleKind::Inductive => open.push((head, Gain)),
                RuleKind::Deductive | RuleKind::Asynchronous { .. } => {
                    open.extend([(head, Gain), (head, Loss)])
                }
            }
            for (cause, effect) in [Gain, Loss].into_iter().cartesian_product([Gain, Loss]) {
                let atoms = match cause == effect {
                    _ if rule.head.has_aggregate() => rule.body.atoms().collect_vec(),
                    true => rule.body.positive.iter().collect(),
                    false => rule.body.negative.iter().collect(),
                };
                effects
                    .extend(atoms.into_iter().map(|atom| ((atom.relation, cause), (head, effect))));
            }
        }
        let ruled_out: FxHashSet<_> = self.persisted().map(|relation| (relation, Loss)).collect();
        open.retain(|change| !ruled_out.contains(change));
        effects.retain(|(_, change)| !ruled_out.contains(change));
        reachable(open, effects)
    }
}
