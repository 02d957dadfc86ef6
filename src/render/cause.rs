//! Why two outputs differ, in words: the rule that fires in one run and not in the other.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::narration::place;
use super::provenance::effect;
use super::{layout, notes, style};
use crate::data::{NodeId, Time};
use crate::model::trace::{StepId, Trace};
use crate::program::Program;
use crate::query::compare::{Cause, Condition, Divergence, Firing, Obstacle};
use crate::query::explain::Stretch;
use crate::syntax::listed;

/// `names` stand for the traces.
pub(crate) fn sentence(
    program: &Program,
    names: [&str; 2],
    traces: [&Trace; 2],
    Cause { fact, node, side, divergence, remedy, .. }: &Cause,
) -> String {
    let (has, lacks) = (traces[*side], traces[1 - side]);
    let (winner, loser) = (names[*side], names[1 - side]);
    match divergence {
        Divergence::Unmatched(firing) => {
            let rule = &program.rules()[firing.rule];
            let effect = effect(program, has, firing.rule, &firing.fact, firing.to);
            let leads = (firing.fact != *fact).then(|| format!(", which leads to {fact}"));
            let remedy = (!remedy.is_empty()).then(|| {
                let keep = notes::keeping(program, remedy);
                format!(
                    " A message holds only at the step where it arrives, unless it is kept: {keep}"
                )
            });
            format!(
                "{}  ({})\nIn {winner} this rule {effect} at {}{}. In {loser} {}.{}",
                style::heading(program.quote(rule.span)),
                program.cite(rule.span),
                place(has, firing.at),
                leads.unwrap_or_default(),
                obstacle(lacks, firing),
                remedy.unwrap_or_default(),
            )
        }
        &Divergence::Lapses(time) => format!(
            "In {winner} {fact} holds for ever. In {loser} it holds for a time, but not at {}.",
            place(lacks, StepId { node: *node, time })
        ),
        Divergence::Crashes => format!(
            "In {winner} {} keeps {fact}. In {loser} it crashes, and so adds nothing to the output.",
            has.name(*node)
        ),
    }
}

fn obstacle(trace: &Trace, Firing { at, to, obstacle, .. }: &Firing) -> String {
    let crashed = [at.node, *to].into_iter().find(|&node| trace.crashes(node));
    let crash = crashed.map(|node| format!("{} crashes", trace.name(node)));
    match obstacle {
        Obstacle::Apart(conditions) => {
            let told = conditions.iter().map(|Condition { atom, negated, times }| {
                let verb = if *negated { "blocks it" } else { "holds only" };
                format!("{atom} {verb} {}", stretches(trace, at.node, times))
            });
            let crash = crash.map(|crash| format!(", and {crash}")).unwrap_or_default();
            let joint = if conditions.iter().all(|one| one.negated) { "and" } else { "but" };
            format!("it never does: {}{crash}", listed(told, joint))
        }
        Obstacle::Result(instead) => format!("it gives {instead} instead"),
        Obstacle::Fault { lost: Some(from) } => {
            format!("it fires at {}, but that is lost", place(trace, *from))
        }
        Obstacle::Fault { lost: None } => {
            crash.map_or("it never does".to_owned(), |crash| crash + " first")
        }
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
            format!("at {}", place(trace, Stretch { node, first, last }))
        }
    });
    layout::some_of(&told.collect_vec(), " and ", 3)
}
