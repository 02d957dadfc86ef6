//! A wrong fact or message, and its cause, in words.

use super::layout;
use crate::program::Program;
use crate::query::difference::{Cause, Difference};
use crate::syntax::{Span, counted};

pub(crate) fn subject(difference: &Difference) -> String {
    match difference.to {
        None => format!("fact {}", difference.fact),
        Some(to) => format!("message {} to {to}", difference.fact),
    }
}

pub(crate) fn cause(program: &Program, difference: &Difference, cause: Cause) -> String {
    let rule = |span: Span| format!("`{}` ({})", program.quote(span), program.cite(span));
    match cause {
        Cause::Received(1) => "It is received at this step.".to_owned(),
        Cause::Received(together) => format!(
            "It is one of {} that arrive together, and a step takes all of them.",
            counted(together, "message")
        ),
        Cause::Given => "It is given, as input or as a timed fact.".to_owned(),
        Cause::Remembered(span) => format!("{} derived it at the step before.", rule(span)),
        Cause::Derived(_, span) if difference.to.is_some() => format!("{} sends it.", rule(span)),
        Cause::Derived(_, span) if program.is_chosen(difference.fact.relation) => {
            format!("{} offers it, and it is chosen.", rule(span))
        }
        Cause::Derived(_, span) => format!("{} derives it.", rule(span)),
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
        Cause::Withheld(span) => format!(
            "A negated atom of {} blocks it. A relation must be complete before its negation is read.",
            rule(span)
        ),
        Cause::Forgotten => {
            "The node has restarted, and the relation is not `#durable`.".to_owned()
        }
        Cause::Stale => "It held at the step before, and no inductive rule keeps it.".to_owned(),
        Cause::Baseless
            if difference.to.is_none() && program.is_chosen(difference.fact.relation) =>
        {
            format!(
                "It holds only if it is both offered and chosen. {}",
                baseless(program, difference)
            )
        }
        Cause::Baseless => baseless(program, difference),
        Cause::Undeliverable => "The addressee is no node, so the message is dropped.".to_owned(),
        Cause::Repeated => "It is listed twice. A step sends each message once.".to_owned(),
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
