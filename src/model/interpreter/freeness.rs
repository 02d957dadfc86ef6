//! Whether a channel is free in one trace: no send on it rests on a receipt from it.

use rustc_hash::FxHashSet;

use super::attempt::bind_head;
use super::matching::Matcher;
use super::{Interpreter, Situation};
use crate::data::{Fact, NodeId, Pattern};
use crate::model::trace::Trace;
use crate::program::RuleKind;

/// A fact without its step.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Event<'a> {
    HeldAt(NodeId, &'a Fact),
    SentTo(NodeId, &'a Fact),
}

impl Interpreter {
    /// Walks back from the sends on the channel, through the positive atoms of every rule instance
    /// that fires at any step. The facts of `trace` must be known to follow from its receipts.
    pub(super) fn is_free_in(&self, trace: &Trace, to: NodeId, fact: &Fact) -> bool {
        let (mut open, mut seen) = (vec![Event::SentTo(to, fact)], FxHashSet::default());
        while let Some(event) = open.pop() {
            for premise in self.premises(trace, event) {
                if premise == Event::SentTo(to, fact) {
                    return false;
                }
                open.extend(seen.insert(premise).then_some(premise));
            }
        }
        true
    }

    fn premises<'a>(&'a self, trace: &'a Trace, event: Event<'a>) -> Vec<Event<'a>> {
        let (Event::HeldAt(node, fact) | Event::SentTo(node, fact)) = event;
        let is_send = matches!(event, Event::SentTo(..));
        let rules = self.program.rules().iter();
        let rules: Vec<_> = rules
            .filter(|rule| matches!(rule.kind, RuleKind::Asynchronous { .. }) == is_send)
            .filter_map(|rule| {
                Some((rule, bind_head(rule, &Pattern::from(fact), trace.name(node))?))
            })
            .collect();
        let mut premises = Vec::new();
        for (at, step) in trace.steps().filter(|(at, _)| is_send || at.node == node) {
            if !is_send && step.received.binary_search(fact).is_ok() {
                premises.push(Event::SentTo(node, fact));
            }
            let situation = Situation { program: &self.program, trace, at };
            for (rule, head) in &rules {
                let matches = Matcher::run(situation, rule, head.clone(), usize::MAX, &mut 0);
                for one in matches.unwrap_or_default() {
                    for atom in &rule.body.positive {
                        let read = one.pattern(atom);
                        premises.extend(
                            situation.matching(&read).map(|fact| Event::HeldAt(at.node, fact)),
                        );
                    }
                }
            }
        }
        premises
    }
}
