//! The rules behind some facts of a trace, as a table.

use itertools::Itertools;

use super::layout::{self, Document};
use super::narration::{crash, place};
use crate::data::{Auxiliary, Fact, NodeId, Pattern};
use crate::model::interpreter::Blocker;
use crate::model::trace::{Arrival, StepId, Trace};
use crate::program::{Program, RuleId, RuleKind, is_guard};
use crate::query::explain::Goal;
use crate::query::provenance::{Blocked, Contribution, Event, Provenance};
use crate::syntax::{Dialect, listed};

/// How many facts are named that make one rule fire, or block it.
const MOST_FACTS: usize = 4;

/// Up to `most` rules under a heading, and the advice; nothing if there is neither.
pub(crate) fn section(
    program: &Program,
    trace: &Trace,
    heading: &str,
    Provenance { rules, persistence, forgotten }: &Provenance,
    most: usize,
) -> Document {
    let row = |Contribution { rule, event, earlier_fault }: &Contribution| {
        let events = [event].into_iter().chain(earlier_fault);
        let text = events.map(|one| sentence(program, trace, *rule, one)).join("; further back, ");
        let span = program.rules()[*rule].span;
        [String::new(), program.cite(span), program.quote(span), text]
    };
    let rows = rules.iter().chain(persistence).take(most).map(row).collect_vec();
    let more = if rules.len() > most { ", among other rules" } else { "" };
    let heading = (!rows.is_empty()).then(|| layout::paragraph(&format!("{heading}{more}:")));
    let advice = (!forgotten.is_empty()).then(|| {
        let facts =
            forgotten.iter().map(|(fact, at)| format!("{fact} after {}", place(trace, *at)));
        let keeper = match program.dialect() {
            Dialect::Native => "`#persist`",
            Dialect::Molly => "an `@next` rule",
            Dialect::Transducer => "a relation in `#memory`",
        };
        layout::paragraph(&format!("No rule keeps {}; {keeper} would.", listed(facts, "or")))
    });
    [heading, Some(table(rows)), advice].into_iter().flatten().collect()
}

/// A rule is easier to find if it is not broken, so texts that do not fit go below their rules.
fn table(rows: Vec<[String; 4]>) -> Document {
    let widest = rows.iter().map(|row| layout::width(&row[1])).max().unwrap_or(0);
    let stack = |[indent, line, rule, text]: [String; 4]| {
        let line = format!("{line}{}", " ".repeat(widest - layout::width(&line)));
        layout::table(&[[indent, line, rule]]) + &layout::table(&[[" ".repeat(widest + 6), text]])
    };
    layout::table(&rows).if_too_wide(rows.into_iter().map(stack).collect())
}

fn sentence(program: &Program, trace: &Trace, rule: RuleId, event: &Event) -> String {
    match event {
        Event::Fired { fact, to, at, premises } => {
            let effect = effect(program, trace, rule, fact, *to);
            format!("{effect} at {}{}", place(trace, *at), origin(premises))
        }
        Event::Kept(fact) => format!("keeps {fact}"),
        Event::Blocked(blocked) => {
            let (lack, why) = (lack(program, trace, blocked), why(program, blocked));
            let steps = place(trace, blocked.obstacle.steps);
            let crash = blocked.crashed.map(|node| format!("; {}", crash(trace, node)));
            format!("{lack} at {steps}, as {why}{}", crash.unwrap_or_default())
        }
        Event::Silenced { from, lost: Some((sent, fact)), .. } => {
            format!("{fact} from {} is lost, and {}", place(trace, *sent), crash(trace, *from))
        }
        &Event::Silenced { ref pattern, from, to, lost: None } => {
            let (crash, from, to) = (crash(trace, from), trace.name(from), trace.name(to));
            format!("might send {pattern} from {from} to {to}, but {crash}")
        }
    }
}

fn lack(program: &Program, trace: &Trace, blocked: &Blocked) -> String {
    let &Blocked { ref pattern, to, .. } = blocked;
    match (program.rules()[blocked.obstacle.rule].kind, &blocked.copy) {
        (RuleKind::Deductive, _) => format!("gives no {pattern}"),
        (RuleKind::Inductive, _) => format!("gives no {pattern}@next"),
        (_, Some((from, message))) => {
            let fate = match message.arrives {
                Arrival::At(time) => {
                    format!("arrives at {}", place(trace, StepId { time, node: to }))
                }
                Arrival::InFlight => "is still in flight".to_owned(),
                Arrival::Lost => "is lost".to_owned(),
            };
            format!("{} from {} {fate}; none is sent", message.fact, place(trace, *from))
        }
        (_, None) if trace.node_traces.len() == 1 => format!("sends no {pattern}"),
        (_, None) => format!("sends no {pattern} to {}", trace.name(to)),
    }
}

fn why(program: &Program, Blocked { obstacle, blockers, .. }: &Blocked) -> String {
    match &obstacle.blocked.blocker {
        Blocker::Missing(Pattern { relation, .. }) | Blocker::Present(Fact { relation, .. })
            if is_guard(*relation) =>
        {
            "the addressee is no neighbour".to_owned()
        }
        Blocker::Missing(missing) => format!("{missing} is absent"),
        Blocker::Present(fact)
            if let Some((Auxiliary::New, relation)) = fact.relation.as_auxiliary() =>
        {
            format!("{} replaces it", fact.under(relation))
        }
        Blocker::Present(fact) if fact.relation.as_auxiliary().is_some() => {
            "it is deleted".to_owned()
        }
        Blocker::Present(fact) if blockers.len() < 2 => format!("{fact} holds"),
        Blocker::Present(_) => format!("{} hold", layout::some_of(blockers, " and ", MOST_FACTS)),
        Blocker::False { .. } => format!("{} is false", program.quote(obstacle.blocked.literal)),
        Blocker::Aggregate { instead, .. } => format!("it gives {instead}"),
        Blocker::Undefined => "its arithmetic fails".to_owned(),
        Blocker::Restart => "the node restarts, and it is not `#durable`".to_owned(),
        Blocker::NotChosen => "it is not chosen".to_owned(),
    }
}

/// What a firing of `rule` does to bring `fact` to the node `to`, such as "sends ack(1) to b".
pub(super) fn effect(
    program: &Program,
    trace: &Trace,
    rule: RuleId,
    fact: &Fact,
    to: NodeId,
) -> String {
    match program.rules()[rule].kind {
        RuleKind::Asynchronous { .. } if trace.node_traces.len() == 1 => format!("sends {fact}"),
        RuleKind::Asynchronous { .. } => format!("sends {fact} to {}", trace.name(to)),
        RuleKind::Deductive if program.rules()[rule].choice.is_some() => format!("chooses {fact}"),
        RuleKind::Deductive
            if let Some((Auxiliary::New, relation)) = fact.relation.as_auxiliary() =>
        {
            format!("gives {}@next", fact.under(relation))
        }
        RuleKind::Deductive
            if let Some((Auxiliary::Deleted, relation)) = fact.relation.as_auxiliary() =>
        {
            format!("deletes {}", fact.under(relation))
        }
        RuleKind::Deductive => format!("gives {fact}"),
        RuleKind::Inductive => format!("gives {fact}@next"),
    }
}

/// Such as ", from claim(1) Rank(2)". The values are often what gives a faulty rule away.
fn origin(premises: &[Goal]) -> String {
    let facts = premises.iter().filter_map(|premise| match premise {
        Goal::Holds(fact, _) if !fact.relation.is_built_in() => Some(fact),
        _ => None,
    });
    let facts = facts.collect_vec();
    // Without arguments, they would only repeat the rule.
    match facts.iter().all(|fact| fact.args.is_empty()) {
        true => String::new(),
        false => format!(", from {}", layout::some_of(&facts, " ", MOST_FACTS)),
    }
}
