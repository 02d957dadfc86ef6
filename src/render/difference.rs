//! A wrong fact or message, and its cause, in words.

use super::layout;
use crate::model::interpreter::{Blocked, Blocker};
use crate::program::Program;
use crate::query::difference::{Cause, Difference, Seen};
use crate::syntax::{Span, counted};

/// The most premises that are named.
const MOST_PREMISES: usize = 4;

pub(crate) fn subject(difference: &Difference) -> String {
    match difference.to {
        None => format!("fact {}", difference.fact),
        Some(to) => format!("message {} to {to}", difference.fact),
    }
}

pub(crate) fn cause(program: &Program, difference: &Difference, cause: &Cause) -> String {
    let rule = |span: Span| format!("`{}` ({})", program.quote(span), program.cite(span));
    match *cause {
        Cause::Received(1) => "It is received at this step.".to_owned(),
        Cause::Received(together) => format!(
            "It is one of {} that arrive together, and a step takes all of them.",
            counted(together, "message")
        ),
        Cause::Given => "It is given, as input or as a timed fact.".to_owned(),
        Cause::Remembered(span) => format!("{} derived it at the step before.", rule(span)),
        Cause::Derived { rule: span, ref from, ref wrong, .. } => {
            let verb = match difference.to {
                Some(_) => "sends it",
                None if program.is_chosen(difference.fact.relation) => {
                    "offers it, and it is chosen"
                }
                None => "derives it",
            };
            let how = match wrong {
                Some(Difference { fact, missing: true, .. }) => {
                    format!(" from {fact}, which is missing too")
                }
                Some(Difference { fact, .. }) => format!(", since {fact} should not hold"),
                None if from.is_empty() || program.is_chosen(difference.fact.relation) => {
                    String::new()
                }
                None => format!(" from {}", layout::some_of(from, " ", MOST_PREMISES)),
            };
            format!("{} {verb}{how}.", rule(span))
        }
        Cause::SentToSelf(span) => {
            format!("{} sends it. A message to the node itself is sent like any other.", rule(span))
        }
        Cause::SentAgain(span) => format!(
            "{} sends it again. A rule sends at every step at which its body holds.",
            rule(span)
        ),
        Cause::Lingering(time) => format!(
            "It was received at step {time} and no rule keeps it. A message holds only at the step \
             at which it arrives."
        ),
        Cause::Early(span) => {
            format!("{} derives it for the next step, so it does not hold yet.", rule(span))
        }
        Cause::Withheld { rule: span, ref blocker, seen } => {
            let more = match seen {
                Seen::Missing => ", which is missing".to_owned(),
                Seen::Unobserved(Some(origin)) if !blocker.relation.is_hidden() => {
                    format!(
                        ", which {} derives. That fact is not observed, and may be missing",
                        program.cite(origin)
                    )
                }
                Seen::Deduced => {
                    ". A relation must be complete before its negation is read".to_owned()
                }
                Seen::Unobserved(_) | Seen::Present => String::new(),
            };
            format!("{} is blocked by {blocker}{more}.", rule(span))
        }
        Cause::Forgotten => {
            "The node has restarted, and the relation is not `#durable`.".to_owned()
        }
        Cause::Stale => "It held at the step before, and no inductive rule keeps it.".to_owned(),
        Cause::Baseless { ref nearest, .. } => {
            let is_chosen = difference.to.is_none() && program.is_chosen(difference.fact.relation);
            let choice =
                is_chosen.then(|| "It holds only if it is both offered and chosen.".to_owned());
            let nearest = nearest
                .as_ref()
                .map(|(span, blocked)| format!("{} {}.", rule(*span), miss(program, blocked)));
            Vec::from_iter(itertools::chain!(choice, [baseless(program, difference)], nearest))
                .join(" ")
        }
        Cause::Undeliverable => "The addressee is no node, so the message is dropped.".to_owned(),
        Cause::Repeated => "It is listed twice. A step sends each message once.".to_owned(),
    }
}

/// What stops a rule, as the predicate of a sentence.
pub(crate) fn miss(program: &Program, Blocked { literal, blocker, .. }: &Blocked) -> String {
    match blocker {
        Blocker::Missing(crate::data::Pattern { relation, .. })
        | Blocker::Present(crate::data::Fact { relation, .. })
            if crate::program::is_guard(*relation) =>
        {
            "sends it past the node's neighbours, so it is dropped".to_owned()
        }
        Blocker::Missing(pattern) => format!("needs {pattern}, which does not hold"),
        Blocker::Present(fact) => format!("is blocked by {fact}"),
        Blocker::False { from, .. } if from.is_empty() => {
            format!("fails at `{}`", program.quote(*literal))
        }
        Blocker::False { from, .. } => {
            format!(
                "fails at `{}`, on {}",
                program.quote(*literal),
                layout::some_of(from, " ", MOST_PREMISES)
            )
        }
        Blocker::Aggregate { instead, .. } => format!("gives {instead} instead"),
        Blocker::Undefined => "fails in arithmetic".to_owned(),
        Blocker::NotChosen => "offers it, but it is not chosen".to_owned(),
        Blocker::Restart => "gives it, but the node restarts".to_owned(),
    }
}

fn baseless(program: &Program, difference: &Difference) -> String {
    let relation = difference.fact.relation;
    let rules = program.rules().iter().filter(|rule| rule.head.relation == relation);
    match rules.map(|rule| program.cite(rule.span)).collect::<Vec<_>>().as_slice() {
        [] => format!("No rule has the head {relation}."),
        lines => {
            format!("No rule for {relation} ({}) gives it here.", layout::some_of(lines, ", ", 4))
        }
    }
}
