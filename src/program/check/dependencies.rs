//! The strata, and the free messages.

use std::collections::{BTreeMap, VecDeque};

use index_vec::IndexVec;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::data::Relation;
use crate::program::graph::{Dependency, Graph};
use crate::program::{Checked, Program, Rule, RuleId, RuleKind, Signature};
use crate::syntax::{Code, Diagnostic, Findings};

/// Groups the deductive rules as [`crate::Program::strata`] describes.
pub(in crate::program) fn stratify(
    rules: &IndexVec<RuleId, Rule>,
    errors: &mut Findings,
) -> Vec<Vec<RuleId>> {
    let deductive = || rules.iter_enumerated().filter(|(_, rule)| rule.kind == RuleKind::Deductive);
    let components = Graph::new(deductive().map(|(_, rule)| rule)).components();
    let mut strata: BTreeMap<_, Vec<RuleId>> = BTreeMap::new();
    for (id, rule) in deductive() {
        strata.entry(components.of(rule.head.relation)).or_default().push(id);
    }
    for stratum in strata.values() {
        let stratum = stratum.iter().map(|&id| &rules[id]).collect_vec();
        let mut needs = stratum.iter().flat_map(|&rule| Dependency::all(rule));
        let cyclic =
            |need: &Dependency| components.shared(need.head(), need.atom.relation).is_some();
        if let Some(need) = needs.find(|need| need.is_strict() && cyclic(need)) {
            errors.push(unstratified(&cycle(need, &stratum)));
        } else if let Some(need) = stratum
            .iter()
            .filter(|rule| rule.choice.is_some())
            .flat_map(|&rule| Dependency::all(rule))
            .find(cyclic)
        {
            errors.push(unstratified(&cycle(need, &stratum)));
        }
    }
    strata.into_values().collect()
}

impl Checked {
    pub(super) fn stratum_numbers(&self) -> BTreeMap<Relation, usize> {
        let mut numbers = BTreeMap::new();
        for group in &self.strata {
            let rules = group.iter().map(|id| &self.rules[*id]);
            let least = rules.clone().flat_map(Dependency::all).map(|need| {
                numbers.get(&need.atom.relation).unwrap_or(&0) + usize::from(need.is_strict())
            });
            let number = least.fold(1, usize::max);
            numbers.extend(rules.map(|rule| (rule.head.relation, number)));
        }
        numbers
    }
}

impl Program {
    /// For each relation that a deductive rule derives, its stratum in the stratification with the
    /// fewest, from 1. A relation is above each that it negates or aggregates, and the others are in 0.
    pub(crate) fn stratum_numbers(&self) -> BTreeMap<Relation, usize> {
        self.0.stratum_numbers()
    }
}

/// Sets [`Signature::message`] and [`Signature::free`].
pub(super) fn mark_messages(
    rules: &IndexVec<RuleId, Rule>,
    relations: &mut BTreeMap<Relation, Signature>,
) {
    let components = Graph::positive(rules).components();
    for rule in rules.iter().filter(|rule| matches!(rule.kind, RuleKind::Asynchronous { .. })) {
        let free = components.recursive_reads(rule).next().is_none();
        let signature = relations.entry(rule.head.relation).or_default();
        signature.free =
            free && signature.marks.queue.is_none() && (signature.free || !signature.message);
        signature.message = true;
    }
}

impl Dependency<'_> {
    /// Whether the atom's relation must be complete before the rule runs.
    fn is_strict(&self) -> bool {
        self.negated || self.rule.head.has_aggregate()
    }

    fn read(&self) -> String {
        match self.atom.relation {
            relation if self.negated => format!("not {relation}"),
            relation if self.is_strict() => format!("an aggregate of {relation}"),
            relation => relation.to_string(),
        }
    }
}

/// A shortest cycle within `stratum` that starts with `first`.
fn cycle<'a>(first: Dependency<'a>, stratum: &[&'a Rule]) -> Vec<Dependency<'a>> {
    let needs =
        stratum.iter().flat_map(|rule| Dependency::all(rule)).into_group_map_by(Dependency::head);
    let mut reached_by = FxHashMap::from_iter([(first.atom.relation, first)]);
    let mut queue = VecDeque::from([first.atom.relation]);
    while let Some(relation) = queue.pop_front() {
        for need in needs.get(&relation).into_iter().flatten() {
            reached_by.entry(need.atom.relation).or_insert_with(|| {
                queue.push_back(need.atom.relation);
                *need
            });
        }
    }
    let earlier =
        |need: &Dependency| (need.head() != first.head()).then(|| reached_by[&need.head()]);
    let mut cycle = std::iter::successors(Some(reached_by[&first.head()]), earlier).collect_vec();
    cycle.reverse();
    cycle
}

fn unstratified(cycle: &[Dependency<'_>]) -> Diagnostic {
    const MOST_LABELS: usize = 6;
    let through = match cycle[0] {
        Dependency { negated: true, .. } => "negation",
        Dependency { rule, .. } if rule.head.has_aggregate() => "an aggregate",
        _ => "a choice",
    };
    let path = cycle.iter().map(Dependency::read).join(" <- ");
    let cause = format!("recursion through {through}: {} <- {path}", cycle[0].head());
    let remedy = match cycle.iter().any(|need| need.rule.choice.is_some()) {
        false => "break the cycle, or let a step pass on it: put `@next` on one of these heads",
        true => {
            "let a step pass on the cycle: keep what was chosen by a rule with `@next`, and read that"
        }
    };
    cycle.iter().take(MOST_LABELS).fold(
        Diagnostic::new(Code::Unstratified, cause, remedy),
        |error, need| {
            error.label(need.atom.span, format!("{} depends on {}", need.head(), need.read()))
        },
    )
}
