//! What is new at each step, which is all that a diagram shows.

use std::collections::BTreeSet;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::Panel;
use crate::data::{Fact, NodeId, Order, Ordered, PerNode, PerStep};
use crate::model::trace::{Arrival, StepId};
use crate::render::account::{Account, Accounts, Gone, Receipt, Sender, Sent, Unsent};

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
    /// The repeats, replays and notices.
    pub(super) unsent: Vec<(Unsent, &'a Fact)>,
    pub(super) restarted: bool,
    pub(super) chosen: Vec<&'a Fact>,
    pub(super) gained: Vec<&'a Fact>,
    pub(super) dropped: Vec<&'a Fact>,
    pub(super) sent: BTreeSet<&'a Fact>,
    pub(super) into_past: BTreeSet<&'a Fact>,
    pub(super) lost: Vec<(NodeId, &'a Fact)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Event {
    Gets,
    Gains,
    Drops,
    Sends(NodeId),
}

pub(super) fn news<'a>(
    panel: &Panel<'_>,
    accounts: &'a Accounts<'_>,
    novelty: Novelty,
) -> PerNode<PerStep<News<'a>>> {
    let news = panel.trace.node_traces.iter_enumerated().map(|(node, lane)| {
        let mut seen = FxHashSet::default();
        let steps = lane.steps.indices().map(|time| accounts.of(StepId { node, time }));
        steps.map(|account| News::new(panel, account, novelty, &mut seen)).collect()
    });
    let mut news: PerNode<PerStep<News<'_>>> = news.collect();
    for (from, fact) in news.iter().flatten().flat_map(|here| here.arrivals.clone()).collect_vec() {
        news[from.node][from.time].sent.insert(fact);
    }
    news
}

impl<'a> News<'a> {
    /// `seen` has what happened at the node's earlier steps.
    fn new(
        panel: &Panel<'_>,
        Account { restarted, mut chosen, received, mut gained, gone, sent, .. }: Account<'a>,
        novelty: Novelty,
        seen: &mut FxHashSet<(Event, &'a Fact)>,
    ) -> Self {
        let mut is_news = |event, fact| {
            let always = !matches!(event, Event::Sends(_)) && panel.is_output(fact);
            seen.insert((event, fact)) || always || novelty == Novelty::SinceLastStep
        };
        gained.retain(|fact| is_news(Event::Gains, *fact));
        chosen.retain(|fact| is_news(Event::Gains, *fact));
        let missed = gone.iter().filter(|gone| panel.is_missed(gone)).map(|gone| gone.fact);
        let dropped = missed.filter(|fact| is_news(Event::Drops, *fact)).collect();
        let into_past = sent.iter().filter(|one| one.into_past).map(|one| &one.message.fact);
        let mut news = Self {
            restarted,
            chosen,
            gained,
            dropped,
            into_past: into_past.collect_tree(),
            ..Self::default()
        };
        for Sent { message, repeated, .. } in sent {
            let new = !repeated && is_news(Event::Sends(message.to), &message.fact);
            if message.arrives == Arrival::Lost {
                news.lost.push((message.to, &message.fact));
            } else if new && !news.into_past.contains(&message.fact) {
                news.sent.insert(&message.fact);
            }
        }
        let reacts = !(news.gained.is_empty() && news.dropped.is_empty() && news.sent.is_empty());
        for Receipt { fact, senders, unsent, fresh } in received {
            let (future, past): (Vec<_>, Vec<_>) = senders.iter().partition(|from| from.in_future);
            news.from_future.extend(future.into_iter().map(|from: &Sender| (from.at, fact)));
            news.borrowed.extend((senders.is_empty() && unsent.is_none()).then_some(fact));
            news.unsent.extend(
                unsent.filter(|how| reacts || *how != Unsent::Repeat).map(|how| (how, fact)),
            );
            if seen.insert((Event::Gets, fact)) || fresh && reacts {
                // A node's first copy stands for its others, and in a crowd for those of all nodes.
                let most = if novelty == Novelty::FirstTime { 1 } else { usize::MAX };
                let past = past.into_iter().map(|from| from.at).ordered_by_key(|from| from.time);
                news.arrivals.extend(past.unique_by(|at| at.node).take(most).map(|at| (at, fact)));
            }
        }
        news.from_future.order_by_key(|(from, _)| (from.node, from.time));
        news
    }
}

impl Panel<'_> {
    pub(super) fn is_output(&self, fact: &Fact) -> bool {
        self.program.as_ref().is_some_and(|program| program.signature(fact.relation).output)
    }

    /// Whether a reader would have expected the fact to stay.
    fn is_missed(&self, gone: &Gone<'_>) -> bool {
        gone.remembered
            || (self.program.is_none() || self.is_output(gone.fact)) && !gone.was_received
    }
}
