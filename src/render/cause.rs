//! Why two outputs differ, in words: the rule that fires in one run and not in the other.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::forgetting::{self, is_fleeting};
use super::layout::{self, Document};
use super::narration::{place, span};
use super::style;
use super::timeline::Room;
use super::trail::{Trail, effect, is_sender};
use crate::data::{NodeId, Pattern, Time};
use crate::model::trace::{Arrival, StepId, Trace};
use crate::program::Program;
use crate::query::compare::{Cause, Condition, Firing, Obstacle, Parting};
use crate::query::explain::{Explainer, Goal};
use crate::query::trial::Trial;
use crate::syntax::listed;

/// A sentence on the cause, and the rules behind it. `names` stand for the traces in a sentence.
pub(crate) fn section(
    program: &Program,
    names: [&str; 2],
    traces: [&Trace; 2],
    cause: &Cause,
    room: Room,
) -> Document {
    let (has, lacks) = (traces[cause.side], traces[1 - cause.side]);
    let (told, grounds, hindrances) = match &cause.parting {
        // A rule that does not repeat a lost message has more to tell.
        Parting::Unmatched(firing @ Firing { obstacle: Obstacle::Fault, .. }) => {
            (None, Vec::new(), hindrances(program, lacks, firing))
        }
        Parting::Unmatched(firing) => {
            (Some(firing.rule), firing.premises.clone(), hindrances(program, lacks, firing))
        }
        &Parting::Lapses(time) => {
            let at = StepId { node: cause.node, time };
            let goals = Explainer::new(program, lacks).questions(&(&cause.fact).into(), at);
            (None, Vec::new(), goals)
        }
        Parting::Crashes => (None, Vec::new(), Vec::new()),
    };
    let trial = Trial::of_pair(program, traces, cause.per_node);
    let trail = |trace, name: &str, goals, most| {
        Trail { program, trace, trial: Some(&trial) }.section(
            &format!("In {name} that comes from"),
            goals,
            most,
            told,
        )
    };
    let having = trail(has, names[cause.side], grounds, room.rules);
    let most = if having.is_empty() { room.rules } else { room.rules / 2 };
    layout::paragraph(&sentence(program, names, traces, cause))
        + &having
        + &trail(lacks, names[1 - cause.side], hindrances, most)
}

/// What keeps the firing from having its effect in `trace`.
fn hindrances(program: &Program, trace: &Trace, firing: &Firing) -> Vec<Goal> {
    let mut explainer = Explainer::new(program, trace);
    let last = |node: NodeId| trace.node_traces[node].steps.indices().next_back();
    let mut ask = |pattern: &Pattern, node, time: Option<Time>| {
        time.map_or(Vec::new(), |time| explainer.questions(pattern, StepId { node, time }))
    };
    match &firing.obstacle {
        Obstacle::Apart(conditions) => {
            let blockers = conditions.iter().filter(|one| one.negated);
            blockers
                .flat_map(|one| ask(&one.atom, firing.at.node, one.times.first().copied()))
                .collect()
        }
        Obstacle::Fault => ask(&(&firing.fact).into(), firing.to, last(firing.to)),
        Obstacle::Result(_) => Vec::new(),
    }
}

/// Keeping messages is proposed only if the rule would then fire in `trace`, and the trial passes.
fn remedy(program: &Program, trace: &Trace, firing: &Firing, trial: &Trial) -> Option<String> {
    let Obstacle::Apart(conditions) = &firing.obstacle else { return None };
    let node_trace = &trace.node_traces[firing.at.node];
    let is_kept = |one: &Condition| !one.negated && is_fleeting(program, one.atom.relation);
    let is_met = |one: &Condition, time: Time| match one.times.first() {
        Some(&first) if is_kept(one) => {
            first <= time || node_trace.loop_start.is_some_and(|at| at <= time)
        }
        _ => one.times.contains(&time) != one.negated,
    };
    node_trace.steps.indices().find(|&time| conditions.iter().all(|one| is_met(one, time)))?;
    let kept = conditions.iter().filter(|one| is_kept(one)).map(|one| one.atom.relation);
    forgetting::remedy(program, &kept.unique().collect_vec(), trial)
        .map(|remedy| format!(" {remedy}"))
}

pub(crate) fn sentence(
    program: &Program,
    names: [&str; 2],
    traces: [&Trace; 2],
    Cause { fact, node, side, parting, per_node }: &Cause,
) -> String {
    let (has, lacks) = (traces[*side], traces[1 - side]);
    let (winner, loser) = (names[*side], names[1 - side]);
    match parting {
        Parting::Unmatched(firing) => {
            let rule = &program.rules()[firing.rule];
            let effect = effect(program, has, firing.rule, &firing.fact, firing.to);
            let leads = (firing.fact != *fact).then(|| format!(", which leads to {fact}"));
            format!(
                "{}  ({})\nIn {winner} this rule {effect} at {}{}. In {loser} {}.{}",
                style::heading(program.quote(rule.span)),
                program.cite(rule.span),
                place(has, firing.at),
                leads.unwrap_or_default(),
                obstacle(program, lacks, firing),
                remedy(program, lacks, firing, &Trial::of_pair(program, traces, *per_node))
                    .unwrap_or_default(),
            )
        }
        &Parting::Lapses(time) => format!(
            "In {winner} {fact} holds for ever. In {loser} it holds for a time, but not at {}.",
            place(lacks, StepId { node: *node, time })
        ),
        Parting::Crashes => format!(
            "In {winner} {} keeps {fact}. In {loser} it crashes, and so adds nothing to the output.",
            has.name(*node)
        ),
    }
}

fn obstacle(
    program: &Program,
    trace: &Trace,
    Firing { rule, at, fact, to, obstacle, .. }: &Firing,
) -> String {
    let crashed = [at.node, *to].into_iter().find(|&node| trace.crashes(node));
    let crash = crashed.map(|node| format!("{} crashes", trace.name(node)));
    match obstacle {
        Obstacle::Apart(conditions) => {
            let told = conditions.iter().map(|one| condition(trace, at.node, one));
            let crash = crash.map(|crash| format!(", and {crash}")).unwrap_or_default();
            let joint = if conditions.iter().all(|one| one.negated) { "and" } else { "but" };
            format!("it never does: {}{crash}", listed(told, joint))
        }
        Obstacle::Result(instead) => format!("it gives {instead} instead"),
        Obstacle::Fault => {
            let copies = trace.messages().filter(|(_, sent)| sent.channel() == (*to, fact));
            let mut lost = copies.filter(|(_, sent)| sent.arrives == Arrival::Lost);
            match lost.find(|(from, sent)| is_sender(program, trace, *rule, *from, sent)) {
                Some((from, _)) => format!("it fires at {}, but that is lost", place(trace, from)),
                None => crash.map_or("it never does".to_owned(), |crash| crash + " first"),
            }
        }
    }
}

fn condition(
    trace: &Trace,
    node: NodeId,
    Condition { atom, negated, times }: &Condition,
) -> String {
    let steps = stretches(trace, node, times);
    match negated {
        true => format!("{atom} blocks it {steps}"),
        false => format!("{atom} holds only {steps}"),
    }
}

/// Such as "at a:0-1 and from a:4 on".
fn stretches(trace: &Trace, node: NodeId, times: &BTreeSet<Time>) -> String {
    let node_trace = &trace.node_traces[node];
    let runs = times.iter().map(|&time| (time, time)).coalesce(|run, next| {
        if run.1 + 1 == next.0 { Ok((run.0, next.1)) } else { Err((run, next)) }
    });
    let told = runs.map(|(first, last)| {
        if last == node_trace.steps.last_idx()
            && node_trace.loop_start.is_some_and(|start| first <= start)
        {
            format!("from {} on", place(trace, StepId { node, time: first }))
        } else {
            format!("at {}", span(trace, node, first, last))
        }
    });
    layout::some_of(&told.collect_vec(), " and ", 3)
}
