//! Whether a channel is free in one trace: no send on it rests on a receipt from it.

use rustc_hash::FxHashSet;

use crate::data::{Fact, NodeId, Pattern};
use crate::model::interpreter::{Interpreter, Situation};
use crate::model::trace::Trace;
use crate::program::RuleKind;

/// A fact without its step.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Event<'a> {
    HeldAt(NodeId, &'a Fact),
    SentTo(NodeId, &'a Fact),
}

/// Walks back from the sends on the channel, through the positive atoms of every rule instance
/// that fires at any step. The facts of `trace` must be known to follow from its receipts.
pub(super) fn is_free_in(
    interpreter: &Interpreter,
    trace: &Trace,
    to: NodeId,
    fact: &Fact,
) -> bool {
    let (mut open, mut seen) = (vec![Event::SentTo(to, fact)], FxHashSet::default());
    while let Some(event) = open.pop() {
        for premise in premises(interpreter, trace, event) {
            if premise == Event::SentTo(to, fact) {
                return false;
            }
            open.extend(seen.insert(premise).then_some(premise));
        }
    }
    true
}

fn premises<'a>(
    interpreter: &'a Interpreter,
    trace: &'a Trace,
    event: Event<'a>,
) -> Vec<Event<'a>> {
    let (Event::HeldAt(node, fact) | Event::SentTo(node, fact)) = event;
    let is_send = matches!(event, Event::SentTo(..));
    let rules = interpreter.program().rules().iter().filter(|rule| match rule.kind {
        RuleKind::Asynchronous { addressee: _ } => is_send,
        RuleKind::Deductive | RuleKind::Inductive => !is_send,
    });
    let rules: Vec<_> = rules.filter(|rule| rule.head.relation == fact.relation).collect();
    let head = Pattern::from(fact);
    let mut premises = Vec::new();
    for (at, step) in trace.steps().filter(|(at, _)| is_send || at.node == node) {
        if !is_send && step.received.binary_search(fact).is_ok() {
            premises.push(Event::SentTo(node, fact));
        }
        let situation = Situation { program: interpreter.program(), trace, at };
        for rule in &rules {
            let read = situation.facts_read(rule, &head, trace.name(node));
            premises.extend(read.into_iter().map(|fact| Event::HeldAt(at.node, fact)));
        }
    }
    premises
}
