//! Finds facts that are missed because no rule kept them: the commonest slip in Dedalus.
//!
//! Keeping a relation is advised only after a [`Trial`] has shown that it helps. That alone is not
//! enough: a guard or a crash that lasts for ever removes a failure too, by stopping the program.

use itertools::Itertools;

use crate::data::{Fact, Pattern, Relation};
use crate::model::interpreter::{Blocker, Situation};
use crate::model::trace::{StepId, Trace};
use crate::program::{Program, RuleKind, reachable};
use crate::query::explain::{Explanation, Goal, Obstacle, Reason, Stretch, is_carried};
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
    let absences = found.goals.iter().filter_map(|entry| match entry {
        (goal @ Goal::Absent(pattern, _), Some(Reason::Absent(why))) => {
            Some((goal, pattern.relation, why))
        }
        _ => None,
    });
    let (mut spent, mut silenced, mut lacks) = (Vec::new(), Vec::new(), Vec::new());
    for (goal, relation, absence) in absences {
        // What a crashed node would have sent is not missed through any mistake.
        silenced.extend((!absence.silenced.is_empty()).then_some(relation));
        for Obstacle { rule, blocked, causes, .. } in &absence.obstacles {
            // What a sender would need to send a message once more is not meant to last.
            let sends = matches!(program.rules()[*rule].kind, RuleKind::Asynchronous { .. });
            spent.extend(causes.iter().filter(|_| sends && !absence.sent.is_empty()));
            if matches!(blocked.blocker, Blocker::Missing(_)) {
                lacks.extend(causes.iter().map(|cause| (goal, cause)));
            }
        }
    }
    // The absences that keep the wanted facts from being derived, through positive atoms alone.
    let needed = reachable(wanted.iter().collect(), lacks);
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
    let node_trace = &trace.node_traces[node];
    // The rest of a loop also comes before each of its steps.
    let is_in_loop = node_trace.loop_start.is_some_and(|start| start <= first);
    let later = node_trace.steps.indices().filter(|time| is_in_loop && *time > first);
    let earlier = later.chain(node_trace.steps.indices().take(first.index()));
    earlier.rev().find_map(|time| {
        let at = StepId { node, time };
        Some((Situation { program, trace, at }.matching(pattern).next()?, at))
    })
}
