//! The message that sets two traces apart, and the rules that it reaches, in words.

use itertools::Itertools;

use super::difference::miss;
use super::layout::{self, Document};
use super::narration::place;
use super::provenance::effect;
use crate::model::trace::{Semantics, Trace};
use crate::program::{Program, RuleKind};
use crate::query::compare::{Pivot, Reached};

/// `names` stand for the traces.
pub(super) fn section(
    program: &Program,
    names: [&str; 2],
    traces: [&Trace; 2],
    pivot: &Pivot,
) -> Document {
    let Pivot { side, at, fact, sender, is_into_past, reached, stalled } = pivot;
    let (trace, name, other) = (traces[*side], names[*side], names[1 - side]);
    let here = place(trace, *at);
    let origin = sender.map(|(from, rule)| {
        let from = place(trace, from);
        rule.map_or_else(
            || format!("it is sent at {from}"),
            |rule| format!("{} sends it at {from}", program.cite(program.rules()[rule].span)),
        )
    });
    let story = match origin {
        Some(origin) if *is_into_past => {
            format!("In {name}, {fact} goes into the past: {origin}, and it arrives at {here}.")
        }
        Some(origin) => {
            format!("In {name}, {fact} arrives at {here}, and in {other} it does not; {origin}.")
        }
        None if trace.semantics == Semantics::Sz && *is_into_past => {
            format!(
                "In {name}, {fact} goes into the past: it arrives at {here}, and is sent in a later round of a loop."
            )
        }
        None => format!("In {name}, {fact} arrives at {here}, and in {other} it does not."),
    };
    let rows = reached.iter().map(|Reached { rule, at, fact, to, is_given }| {
        let (written, what) = (&program.rules()[*rule], effect(program, trace, *rule, fact, *to));
        let what = match (is_given, written.kind) {
            (true, RuleKind::Inductive) if written.is_persistence() => format!("keeps {fact}"),
            (true, _) => what,
            (false, _) => format!("no longer {what}"),
        };
        [
            String::new(),
            program.cite(written.span),
            format!("{}\n{what} at {}", program.quote(written.span), place(trace, *at)),
        ]
    });
    let stalled = stalled.iter().map(|(rule, blocked)| {
        [
            String::new(),
            program.cite(*rule),
            format!("{}\nat {here} {}", program.quote(*rule), miss(program, blocked)),
        ]
    });
    let rows = rows.chain(stalled).collect_vec();
    let ending = match (reached.is_empty(), rows.is_empty()) {
        (false, _) => "It reaches:",
        (true, false) => "No rule can use it there:",
        (true, true) => "It changes nothing there.",
    };
    layout::paragraph(&format!("{story} {ending}")) + &layout::table(&rows)
}
