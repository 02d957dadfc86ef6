//! Whether a channel is free in one trace: no send on it rests on a receipt from it.

use rustc_hash::FxHashSet;

use super::Replay;
use crate::cancel::Stop;
use crate::data::{Fact, NodeId, Pattern};
use crate::model::interpreter::Situation;
use crate::program::RuleKind;

/// A fact without its step.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Event<'a> {
    HeldAt(NodeId, &'a Fact),
    SentTo(NodeId, &'a Fact),
}

impl<'a> Replay<'a> {
    /// Walks back from the sends on the channel, through the positive atoms of every rule instance
    /// that fires at any step. The facts of `trace` must be known to follow from its receipts.
    pub(super) fn is_free_in(self, to: NodeId, fact: &'a Fact) -> Result<bool, Stop> {
        let (mut open, mut seen) = (vec![Event::SentTo(to, fact)], FxHashSet::default());
        while let Some(event) = open.pop() {
            self.cancel.check()?;
            for premise in self.premises(event) {
                if premise == Event::SentTo(to, fact) {
                    return Ok(false);
                }
                open.extend(seen.insert(premise).then_some(premise));
            }
        }
        Ok(true)
    }

    fn premises(self, event: Event<'a>) -> Vec<Event<'a>> {
        let trace = self.trace;
        let (Event::HeldAt(node, fact) | Event::SentTo(node, fact)) = event;
        let is_send = matches!(event, Event::SentTo(..));
        let rules = self.interpreter.program().rules().iter().filter(|rule| match rule.kind {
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
            let situation = Situation { program: self.interpreter.program(), trace, at };
            for rule in &rules {
                let read = situation.facts_read(rule, &head, trace.name(node));
                premises.extend(read.into_iter().map(|fact| Event::HeldAt(at.node, fact)));
            }
        }
        premises
    }
}
