//! The receipts that no step sends: repeats, replays, and the notices of crashes.

use super::Shape;
use super::channel::Channel;
use super::node_trace::NodeTrace;
use crate::asp::{Lit, Rules};

/// That one replay or notice arrives at each step of its addressee.
pub(super) type Arrivals = Vec<Lit>;

/// Lets a duplicating message arrive again at any step after its first arrival.
pub(super) fn repeat(rules: &mut Rules, channel: &Channel) {
    let mut has_arrived = Lit::FALSE;
    for (time, at) in channel.receipts.iter().enumerate() {
        rules.allow(at.received, [has_arrived, at.live]);
        let arrivals = channel.messages.iter().map(|message| message.arrivals[time]);
        has_arrived = rules.any(arrivals.chain([has_arrived]));
    }
}

/// For each step that may follow a restart, the replay of what was received before it.
pub(super) fn replay(
    rules: &mut Rules,
    shape: Shape,
    channel: &Channel,
    addressee: &NodeTrace<'_>,
) -> Vec<Arrivals> {
    let (mut is_logged, mut replays) = (Lit::FALSE, Vec::new());
    for (time, (restarts, at)) in addressee.restarts().zip(&channel.receipts).enumerate() {
        let is_sent = rules.all([restarts, is_logged]);
        replays.push(arrive(rules, channel, is_sent, if shape.is_causal() { time } else { 0 }));
        is_logged = rules.any([is_logged, at.received]);
    }
    replays
}

/// The notice of the crash of `about`, which comes after all its steps.
pub(super) fn notify(
    rules: &mut Rules,
    shape: Shape,
    channel: &Channel,
    about: &NodeTrace<'_>,
) -> Arrivals {
    let arrivals = arrive(rules, channel, about.crashed, 0);
    for (arrives, at) in arrivals.iter().zip(&channel.receipts) {
        rules.forbid([*arrives, about.frozen]);
        if let Some(last) = about.steps.last().filter(|_| shape.is_causal()) {
            rules.edge(last.vertex, at.vertex, [*arrives]);
        }
    }
    arrivals
}

/// A message that `is_sent` arrives at most once, in a stem, and not before the step `first`. In a
/// lasso it must, unless it is lossy.
fn arrive(rules: &mut Rules, channel: &Channel, is_sent: Lit, first: usize) -> Arrivals {
    let arrivals = channel.receipts.iter().enumerate().map(|(time, at)| {
        let arrives = rules.choose([Lit::constant(time >= first), is_sent, at.live, !at.looping]);
        rules.rule(at.received, [arrives]);
        arrives
    });
    let arrivals: Vec<_> = arrivals.collect();
    rules.require_at_most(1, arrivals.iter().copied());
    let must = [is_sent, channel.fair, Lit::constant(!channel.marks.lossy)];
    rules.forbid(must.into_iter().chain(arrivals.iter().map(|arrives| !*arrives)));
    arrivals
}
