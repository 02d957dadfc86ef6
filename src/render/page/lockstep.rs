//! Explanations in Molly's model, where all nodes share one clock.
//!
//! They are found on the program of one node that stands for the whole network, and are told
//! without the relations that its translation has added.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use crate::data::{Fact, Relation, Time};
use crate::model::interpreter::Blocker;
use crate::program::{Program, RuleId, RuleKind};
use crate::query::explain::{Absence, Explanation, Goal, Obstacle, Reason, Stretch};
use crate::render::narration::range;
use crate::render::outline::{Item, assemble};

pub(super) fn outline(program: &Program, explanation: &Explanation) -> Vec<Item> {
    let writer = Writer { program, explanation };
    assemble(explanation, &|goal, reason| match (goal, reason) {
        (Goal::Holds(fact, at), _) => (writer.presence(fact, at.time, reason), Vec::new()),
        (Goal::Absent(pattern, steps), Some(Reason::Absent(absence))) => {
            let derived = program.signature(pattern.relation).derived;
            let lack = if derived { "is absent" } else { "is not given" };
            (Item::leaf(format!("{pattern} {lack} at {}", times(*steps))), writer.parts(absence))
        }
        (Goal::Absent(pattern, steps), _) => {
            let sentence = format!("{pattern} is absent at {}", times(*steps));
            (Item { open: true, ..Item::leaf(sentence) }, Vec::new())
        }
    })
}

struct Writer<'a> {
    program: &'a Program,
    explanation: &'a Explanation,
}

impl Writer<'_> {
    fn presence(&self, fact: &Fact, now: Time, reason: Option<&Reason>) -> Item {
        let by = |how: String, rules: &[RuleId], premises: &[Goal]| {
            let start = format!("{fact} at time {now} {how}");
            Item::by(self.program, &start, rules, self.positions(premises))
        };
        Item::leaf(match (reason, fact.args.as_slice()) {
            (_, [from, to]) if fact.relation == Relation::cut() => {
                format!("nothing that {from} sends at time {now} reaches {to}")
            }
            (_, [_, node, time]) if fact.relation == Relation::crash() => {
                format!("{fact} tells that {node} crashes at time {time}")
            }
            (Some(Reason::Fired { rule, at, premises }), _) => {
                return by(self.firing(*rule, at.time), &[*rule], premises);
            }
            (Some(Reason::Kept { rules, since, premises }), _) => {
                return by(format!("is kept from time {since}"), rules, premises);
            }
            (Some(_), _) if fact.relation.is_auxiliary() => format!("{fact} holds"),
            (Some(_), _) => format!("{fact} is input at time {now}"),
            (None, _) => {
                return Item { open: true, ..Item::leaf(format!("{fact} holds at time {now}")) };
            }
        })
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

    fn parts(&self, absence: &Absence) -> Vec<Item> {
        let obstacles = absence.obstacles.iter().filter(|obstacle| obstacle.steps.last > 0);
        let idle = absence.idle.iter().map(|&rule| {
            Item::citing(self.program, rule, &|line| format!("{line} has nothing to keep"))
        });
        obstacles.map(|obstacle| self.obstacle(obstacle)).chain(idle).collect()
    }

    fn obstacle(&self, Obstacle { rule, steps, blocked, causes }: &Obstacle) -> Item {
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
        let sentence = |line: &str| format!("at {}, {line} {how}", times(*steps));
        Item { children: self.positions(causes), ..Item::citing(self.program, *rule, &sentence) }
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
    format!("time {}", range(first.max(Time::new(1)).min(last), last))
}
