//! Finds facts that are missed because no rule kept them: the commonest slip in Dedalus.
//!
//! Keeping a relation is advised only after a [`Trial`] has shown that it helps. That alone is not
//! enough: a guard or a crash that lasts for ever removes a failure too, by stopping the program.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::data::{Fact, Pattern, Relation};
use crate::model::interpreter::{Blocker, Situation};
use crate::model::trace::{StepId, Trace};
use crate::program::{Program, RuleId, RuleKind};
use crate::query::explain::{Explanation, Goal, Reason, Stretch, is_carried};
use crate::query::trial::Trial;

/// How many relations are tried. Each may take a search of its own.
const MOST_RELATIONS: usize = 3;

/// The absent facts of an explanation that it would help to keep, each with the last step that has
/// it. `wanted` are the questions whose absence is the failure itself.
pub(super) fn forgotten(
    program: &Program,
    trace: &Trace,
    found: &Explanation,
    wanted: &[Goal],
    trial: &mut Trial<'_>,
) -> Vec<(Fact, StepId)> {
    // What a sender would need to send a message once more is not meant to last.
    let spent = found.goals.values().filter_map(|reason| match reason {
        Some(Reason::Absent(absence)) if !absence.sent.is_empty() => Some(&absence.obstacles),
        _ => None,
    });
    let sends = |rule: RuleId| matches!(program.rules()[rule].kind, RuleKind::Asynchronous { .. });
    let spent = spent.flatten().filter(|one| sends(one.rule)).flat_map(|one| &one.causes);
    let spent = spent.collect_vec();
    // What a crashed node would have sent is not missed through any slip.
    let silenced = found.goals.iter().filter_map(|entry| match entry {
        (Goal::Absent(pattern, _), Some(Reason::Absent(absence)))
            if !absence.silenced.is_empty() =>
        {
            Some(pattern.relation)
        }
        _ => None,
    });
    let silenced = silenced.collect_vec();
    let needed = needed_for(found, wanted);
    let forgotten = found.goals.keys().filter_map(|goal| {
        let Goal::Absent(pattern, steps) = goal else { return None };
        let suspect = is_stored(program, pattern.relation)
            && !spent.contains(&goal)
            && (needed.contains(goal) || !is_own_event(trace, pattern.relation));
        (wanted.contains(goal) || suspect).then_some(())?;
        (!silenced.contains(&pattern.relation)).then_some(())?;
        last_held(program, trace, pattern, *steps)
    });
    let forgotten = forgotten.unique_by(|(fact, _)| fact.relation);
    let forgotten = forgotten.filter(|(fact, _)| !is_carried(program, fact.relation));
    let forgotten = forgotten.take(MOST_RELATIONS).collect_vec();
    let relations = forgotten.iter().map(|(fact, _)| fact.relation).collect_vec();
    let helpful = trial.helpful(&relations);
    let forgotten = forgotten.into_iter().filter(|(fact, _)| helpful.contains(&fact.relation));
    forgotten.map(|(fact, at)| (fact.clone(), at)).collect()
}

/// The goals, and the absences that keep them from being derived, through positive atoms alone.
fn needed_for<'a>(found: &'a Explanation, goals: &'a [Goal]) -> FxHashSet<&'a Goal> {
    let (mut needed, mut pending) = (FxHashSet::default(), goals.iter().collect_vec());
    while let Some(goal) = pending.pop() {
        if needed.insert(goal)
            && let Some(Some(Reason::Absent(absence))) = found.goals.get(goal)
        {
            let obstacles = absence.obstacles.iter();
            let lacks = obstacles.filter(|one| matches!(one.blocked.blocker, Blocker::Missing(_)));
            pending.extend(lacks.flat_map(|one| &one.causes));
        }
    }
    needed
}

/// Whether nodes send it only to themselves, as they do a timer or a crash that may come at any time.
fn is_own_event(trace: &Trace, relation: Relation) -> bool {
    let copies = trace.messages().filter(|(_, message)| message.fact.relation == relation);
    copies.map(|(from, message)| from.node == message.to).all_equal_value() == Ok(true)
}

/// Whether its facts come from a message or from memory, and are not just derived anew at each step.
fn is_stored(program: &Program, relation: Relation) -> bool {
    let mut rules = program.rules().iter().filter(|rule| rule.head.relation == relation);
    rules.any(|rule| rule.kind != RuleKind::Deductive)
}

fn last_held<'a>(
    program: &'a Program,
    trace: &'a Trace,
    pattern: &Pattern,
    Stretch { node, first, .. }: Stretch,
) -> Option<(&'a Fact, StepId)> {
    let earlier = trace.node_traces[node].steps.indices().take(first.index());
    earlier.rev().find_map(|time| {
        let at = StepId { node, time };
        Some((Situation { program, trace, at }.matching(pattern).next()?, at))
    })
}
