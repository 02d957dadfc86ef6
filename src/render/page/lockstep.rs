//! Explanations in Molly's model, where all nodes share one clock.
//!
//! They are found on the program of one node that stands for the whole network, and are told
//! without the relations that its translation has added.

use std::collections::VecDeque;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::data::{Fact, Pattern, Relation, Time};
use crate::model::interpreter::Blocker;
use crate::program::{Program, RuleId, RuleKind};
use crate::query::explain::{Absence, Explanation, Goal, Obstacle, Reason, Stretch};
use crate::render::outline::Item;
use crate::syntax::listed;

/// An item for each goal, in their order, and then those for the parts of absences.
pub(super) fn outline(program: &Program, explanation: &Explanation) -> Vec<Item> {
    let mut writer = Writer { program, explanation, parts: Vec::new() };
    let items = explanation.goals.iter().map(|(goal, reason)| match (goal, reason) {
        (Goal::Holds(fact, at), _) => writer.presence(fact, at.time, reason.as_ref()),
        (Goal::Absent(pattern, steps), Some(Reason::Absent(absence))) => {
            writer.absence(pattern, *steps, absence)
        }
        (Goal::Absent(pattern, steps), _) => {
            Item { open: true, ..leaf(format!("{pattern} is absent at {}", times(*steps))) }
        }
    });
    let mut items = items.collect_vec();
    items.append(&mut writer.parts);
    items
}

struct Writer<'a> {
    program: &'a Program,
    explanation: &'a Explanation,
    parts: Vec<Item>,
}

impl Writer<'_> {
    fn presence(&self, fact: &Fact, now: Time, reason: Option<&Reason>) -> Item {
        let (how, rules, premises) = match (reason, fact.args.as_slice()) {
            (_, [from, to]) if fact.relation == Relation::cut() => {
                return leaf(format!("nothing that {from} sends at time {now} reaches {to}"));
            }
            (_, [_, node, time]) if fact.relation == Relation::crash() => {
                return leaf(format!("{fact} tells that {node} crashes at time {time}"));
            }
            (Some(Reason::Fired { rule, at, premises }), _) => {
                (self.firing(*rule, at.time), std::slice::from_ref(rule), premises)
            }
            (Some(Reason::Kept { rules, since, premises }), _) => {
                (format!("is kept from time {since}"), &rules[..], premises)
            }
            (Some(_), _) if fact.relation.is_auxiliary() => return leaf(format!("{fact} holds")),
            (Some(_), _) => return leaf(format!("{fact} is input at time {now}")),
            (None, _) => return Item { open: true, ..leaf(format!("{fact} holds at time {now}")) },
        };
        let rules = rules.iter().map(|&rule| self.program.rules()[rule].span).collect_vec();
        let by = listed(rules.iter().map(|&rule| self.program.cite(rule)).unique(), "and");
        let sentence = format!("{fact} at time {now} {how} by {by}");
        Item { rules, children: self.positions(premises), ..leaf(sentence) }
    }

    fn firing(&self, rule: RuleId, then: Time) -> String {
        let rule = &self.program.rules()[rule];
        match rule.kind {
            RuleKind::Deductive => "is derived".to_owned(),
            _ if rule.body.negative.iter().any(|atom| atom.relation == Relation::cut()) => {
                format!("is sent at time {then}")
            }
            _ => format!("is derived at time {then}"),
        }
    }

    fn absence(&mut self, pattern: &Pattern, steps: Stretch, absence: &Absence) -> Item {
        let obstacles = absence.obstacles.iter().filter(|obstacle| obstacle.steps.last > 0);
        let idle = absence.idle.iter().map(|&rule| {
            let rule = self.program.rules()[rule].span;
            let sentence = format!("{} has nothing to keep", self.program.cite(rule));
            Item { rules: vec![rule], ..leaf(sentence) }
        });
        let parts = obstacles.map(|obstacle| self.obstacle(obstacle)).chain(idle).collect_vec();
        let first = self.explanation.goals.len() + self.parts.len();
        let children = (first..first + parts.len()).collect();
        self.parts.extend(parts);
        let derived = self.program.signature(pattern.relation).derived;
        let lack = if derived { "is absent" } else { "is not given" };
        Item { children, ..leaf(format!("{pattern} {lack} at {}", times(steps))) }
    }

    fn obstacle(&self, Obstacle { rule, steps, blocked, causes }: &Obstacle) -> Item {
        let rule = self.program.rules()[*rule].span;
        let how = match &blocked.blocker {
            Blocker::Present(fact) if fact.relation == Relation::cut() => {
                "is blocked by a fault".to_owned()
            }
            Blocker::Aggregate { instead, .. } if !instead.relation.is_auxiliary() => {
                format!("gives {instead} instead")
            }
            Blocker::Aggregate { .. } => "gives another result".to_owned(),
            Blocker::Undefined => "fails in arithmetic, or passes `--max-int`".to_owned(),
            _ => format!("is blocked by `{}`", self.program.quote(blocked.literal)),
        };
        let sentence = format!("at {}, {} {how}", times(*steps), self.program.cite(rule));
        Item { rules: vec![rule], children: self.positions(causes), ..leaf(sentence) }
    }

    /// A goal that the user's rules do not mention gives way to its own causes.
    fn positions(&self, goals: &[Goal]) -> Vec<usize> {
        let (mut pending, mut seen) = (VecDeque::from_iter(goals), FxHashSet::default());
        let mut positions = Vec::new();
        while let Some(goal) = pending.pop_front() {
            let found = self.explanation.goals.get_full(goal);
            match found.filter(|(position, ..)| seen.insert(*position)) {
                Some((_, _, reason)) if is_hidden(goal) => {
                    pending.extend(reason.iter().flat_map(Reason::goals));
                }
                Some((position, ..)) => positions.push(position),
                None => {}
            }
        }
        positions
    }
}

/// Of the relations that are added, a copy such as `p@1` is as the user wrote it, and a cut link is
/// the fault itself.
fn is_hidden(goal: &Goal) -> bool {
    let relation = match goal {
        Goal::Holds(fact, _) if fact.relation == Relation::cut() => return false,
        Goal::Holds(fact, _) => fact.relation,
        Goal::Absent(pattern, _) => pattern.relation,
    };
    relation.name().contains('<')
}

/// Time 0 is no part of a run, so it is named only if it is all that was asked about.
fn times(Stretch { first, last, .. }: Stretch) -> String {
    match first.max(Time::new(1)) {
        first if first < last => format!("time {first}-{last}"),
        _ => format!("time {last}"),
    }
}

fn leaf(sentence: String) -> Item {
    Item { sentence, ..Item::default() }
}
