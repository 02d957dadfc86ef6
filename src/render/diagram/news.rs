//! What is new at each step, which is all that a diagram shows.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::Panel;
use crate::data::{Fact, NodeId, PerNode, PerStep};
use crate::model::trace::{Arrival, Step, StepId};
use crate::program::RuleKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Novelty {
    /// Whatever the step before did not have.
    SinceLastStep,
    /// What happens at the node for the first time, and every change of its output.
    FirstTime,
}

#[derive(Clone, Debug, Default)]
pub(super) struct News<'a> {
    /// The messages whose arrival here is drawn, with the steps that send them.
    pub(super) arrivals: Vec<(StepId, &'a Fact)>,
    /// Those that arrive here from a step that this one leads to.
    pub(super) from_future: Vec<(StepId, &'a Fact)>,
    /// What no step of the trace sends here: it is from a later round of a loop, or a log's fault.
    pub(super) borrowed: Vec<&'a Fact>,
    pub(super) gained: Vec<&'a Fact>,
    pub(super) dropped: Vec<&'a Fact>,
    pub(super) sent: BTreeSet<&'a Fact>,
    pub(super) into_past: BTreeSet<&'a Fact>,
    pub(super) lost: Vec<(NodeId, &'a Fact)>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Event {
    Gets,
    Gains,
    Drops,
    Sends(NodeId),
}

pub(super) fn news<'a>(panel: &Panel<'a>, novelty: Novelty) -> PerNode<PerStep<News<'a>>> {
    let trace = panel.trace;
    let mut news = trace.per_step(News::default());
    for message in trace.messages_into_past() {
        news[message.to.node][message.to.time].from_future.push((message.from, message.fact));
        news[message.from.node][message.from.time].into_past.insert(message.fact);
    }
    let mut senders: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (from, to, fact) in trace.deliveries() {
        senders.entry((to, fact)).or_default().push(from);
    }
    let none = Step::default();
    for (node, lane) in trace.node_traces.iter_enumerated() {
        let (mut seen, mut before) = (BTreeSet::new(), None);
        for (time, step) in lane.steps.iter_enumerated() {
            let here = &mut news[node][time];
            here.note_changes(panel, node, before, step, |event, fact| {
                let always = !matches!(event, Event::Sends(_)) && panel.is_output(fact);
                seen.insert((event, fact)) || always || novelty == Novelty::SinceLastStep
            });
            let reacts =
                !(here.gained.is_empty() && here.dropped.is_empty() && here.sent.is_empty());
            for fact in &step.received {
                let first = seen.insert((Event::Gets, fact));
                let fresh = !has(&before.unwrap_or(&none).facts, fact);
                match senders.get(&(StepId { node, time }, fact)) {
                    None => here.borrowed.push(fact),
                    Some(steps) if first || fresh && reacts => {
                        here.note_arrival(fact, steps, novelty);
                    }
                    Some(_) => {}
                }
            }
            before = Some(step);
        }
    }
    for (from, fact) in news.iter().flatten().flat_map(|here| here.arrivals.clone()).collect_vec() {
        news[from.node][from.time].sent.insert(fact);
    }
    news
}

impl<'a> News<'a> {
    fn note_changes(
        &mut self,
        panel: &Panel<'_>,
        node: NodeId,
        before: Option<&'a Step>,
        step: &'a Step,
        mut is_news: impl FnMut(Event, &'a Fact) -> bool,
    ) {
        let held = before.map_or(&[][..], |before| &before.facts);
        let given = panel.program.as_ref().map_or(&[][..], |program| &program.nodes()[node].facts);
        let is_old = |fact| has(held, fact) || has(given, fact) || has(&step.received, fact);
        self.gained.extend(step.facts.iter().filter(|f| !is_old(f) && is_news(Event::Gains, f)));
        let gone = held.iter().filter(|fact| !has(&step.facts, fact));
        let missed = gone.filter(|fact| before.is_some_and(|before| panel.is_state(fact, before)));
        self.dropped.extend(missed.filter(|fact| is_news(Event::Drops, fact)));
        let sent_before = before.map_or(&[][..], |before| &before.sent);
        for message in &step.sent {
            let again = sent_before.binary_search_by_key(&message.channel(), |m| m.channel());
            let new = again.is_err() && is_news(Event::Sends(message.to), &message.fact);
            if message.arrives == Arrival::Lost {
                self.lost.push((message.to, &message.fact));
            } else if new && !self.into_past.contains(&message.fact) {
                self.sent.insert(&message.fact);
            }
        }
    }

    /// Of the copies that one node sends, the first stands for all; in a crowd, for other nodes' too.
    fn note_arrival(&mut self, fact: &'a Fact, senders: &[StepId], novelty: Novelty) {
        let forward = senders.iter().filter(|&&from| !self.from_future.contains(&(from, fact)));
        let most = if novelty == Novelty::FirstTime { 1 } else { usize::MAX };
        let firsts = forward.sorted_by_key(|from| from.time).unique_by(|from| from.node);
        self.arrivals.extend(firsts.take(most).map(|&from| (from, fact)));
    }
}

impl Panel<'_> {
    pub(super) fn is_output(&self, fact: &Fact) -> bool {
        self.program.as_ref().is_some_and(|program| program.signature(fact.relation).output)
    }

    /// Whether a reader would expect a fact of `step` to stay.
    fn is_state(&self, fact: &Fact, step: &Step) -> bool {
        let remembered = self.program.as_ref().map(|program| {
            let mut rules = program.rules().iter();
            rules
                .any(|rule| rule.kind == RuleKind::Inductive && rule.head.relation == fact.relation)
        });
        remembered == Some(true)
            || (remembered.is_none() || self.is_output(fact)) && !has(&step.received, fact)
    }
}

fn has(sorted: &[Fact], fact: &Fact) -> bool {
    sorted.binary_search(fact).is_ok()
}
