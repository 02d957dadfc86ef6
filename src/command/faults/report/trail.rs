//! Why a `post` fact is missing: one chain of causes, from it back to a fault.

use itertools::Itertools;

use crate::command::faults::{Counterexamples, Difference, Run, trail};
use crate::data::{Fact, Relation};
use crate::program::Lockstep;
use crate::render::{layout, style};

pub(super) fn section(lockstep: &Lockstep, baseline: &Run, found: &Counterexamples) -> String {
    let Some((title, rows)) = rows(lockstep, baseline, found) else { return String::new() };
    layout::paragraph(&style::heading(title)) + &layout::table(&rows)
}

/// A title, and for each link its times and what differs then.
pub(super) fn rows(
    lockstep: &Lockstep,
    baseline: &Run,
    found: &Counterexamples,
) -> Option<(String, Vec<[String; 2]>)> {
    let goal = Fact { relation: Relation::post(), args: found.broken.first()?.clone() };
    let title = format!("why {goal} is missing; each line is due to the next");
    let rows = trail(baseline, &found.first, goal).into_iter().map(|difference| {
        let Difference { first, last, .. } = difference;
        let time =
            if first == last { format!("time {first}") } else { format!("time {first}-{last}") };
        [time, sentence(lockstep, &difference)]
    });
    Some((title, rows.collect_vec()))
}

fn sentence(lockstep: &Lockstep, Difference { fact, missing, rule, .. }: &Difference) -> String {
    let program = &lockstep.program;
    let rule = rule.map(|rule| program.rules()[rule].span);
    let by = rule.map(|span| format!("{}\n    {}", program.cite(span), program.quote(span)));
    match (by, fact.args.as_slice()) {
        (_, [from, to]) if fact.relation == Relation::cut() => {
            style::bad(format!("nothing that {from} sends reaches {to}"))
        }
        (_, [_, node, time]) if fact.relation == Relation::crash() => {
            style::bad(format!("`crash` tells that {node} crashes at time {time}"))
        }
        (Some(by), _) if *missing => format!("{fact} is missing; with no fault it comes from {by}"),
        (Some(by), _) => format!("{fact} holds, unlike with no fault, by {by}"),
        (None, _) if *missing => format!("{fact} is missing"),
        (None, _) => format!("{fact} holds, unlike with no fault"),
    }
}
