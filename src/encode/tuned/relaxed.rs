//! Relaxed delivery: receipts are chosen, not paired with sends, under constraints that every
//! pairing implies.

use rustc_hash::FxHashMap;

use super::channel::{Channel, Message};
use super::{Precision, Shape};
use crate::asp::{Counter, Lit, Rules};

/// The counters so far, by their cap and what they count. A node that forwards a message then has one for both its
/// channels, and the solver need not prove two equal.
pub(super) type Totals = FxHashMap<(usize, Vec<Lit>), Counter>;

pub(super) fn deliver(rules: &mut Rules, shape: Shape, channel: &Channel, totals: &mut Totals) {
    let sent = rules.any(channel.messages.iter().map(|message| message.travels));
    let received = rules.any(channel.receipts.iter().map(|at| at.received));
    rules.forbid([channel.fair, sent, !received]);
    let counts =
        (shape.precision >= Precision::Counted).then(|| count(rules, shape, channel, totals));
    let counts_all = shape.precision >= Precision::Ordered;
    match counts.filter(|_| counts_all && shape.is_lasso() && !shape.is_causal()) {
        Some(counts) => support_loop(rules, channel, sent, &counts),
        None => channel.may_arrive(rules, sent),
    }
    if !shape.is_causal() {
        return;
    }
    let senders: Vec<_> = channel.senders().collect();
    if let [only] = senders[..] {
        let cap = if shape.precision >= Precision::Ordered { shape.cap() } else { 1 };
        order(rules, channel, only, cap.min(only.len()), Lit::TRUE);
    } else {
        let mut firsts = Vec::new();
        for messages in senders {
            let sends = rules.any(messages.iter().map(|message| message.travels));
            let first = rules.choose([sends]);
            order(rules, channel, messages, 1, first);
            firsts.push(!first);
        }
        rules.forbid(firsts.into_iter().chain([received]));
    }
    if shape.is_lasso() && shape.precision >= Precision::Counted {
        drain(rules, channel);
    }
}

/// Each receipt uses up a message, unless the channel is ample. Returns the receipts and the sends.
fn count(rules: &mut Rules, shape: Shape, channel: &Channel, totals: &mut Totals) -> [Counter; 2] {
    let receipts: Vec<_> = channel.receipts.iter().map(|at| at.received).collect();
    let sends: Vec<_> = channel.messages.iter().map(|sent| sent.travels).collect();
    // With one more, it tells whether there are more sends than any number of receipts.
    let cap = shape.cap() + usize::from(shape.precision >= Precision::Ordered);
    let cap = cap.min(sends.len() + 1);
    let [receipts, sends] = [receipts, sends].map(|lits| {
        let counter = totals.entry((cap, lits));
        counter
            .or_insert_with_key(|(_, lits)| Counter::over(rules, cap, lits.iter().copied()))
            .clone()
    });
    receipts.require_at_most(rules, &sends, !channel.ample);

    if channel.sent_in_loop != Lit::FALSE {
        let receipts: Vec<_> =
            channel.receipts.iter().map(|at| rules.all([at.received, at.looping])).collect();
        let sends: Vec<_> =
            channel.messages.iter().map(|sent| rules.all([sent.travels, sent.looping])).collect();
        let [receipts, sends] =
            [receipts, sends].map(|lits| Counter::over(rules, shape.cap(), lits));
        receipts.require_at_most(rules, &sends, !channel.ample);
    }
    [receipts, sends]
}

/// A loop takes a message from a stem only if it leaves one in flight. So where a channel has as many
/// receipts as sends, only the loops can support the receipts of a loop.
fn support_loop(rules: &mut Rules, channel: &Channel, sent: Lit, [receipts, sends]: &[Counter; 2]) {
    let counts = 1..=channel.messages.len().min(channel.receipts.len() + 1);
    let has_surplus = rules.define(counts.map(|k| [sends.at_least(k), !receipts.at_least(k)]));
    let is_spent = rules.all([!has_surplus, !channel.ample]);
    channel.may_arrive(rules, channel.sent_in_loop);
    for at in &channel.receipts {
        let is_cut_off = rules.all([is_spent, at.looping]);
        rules.allow(at.received, [sent, at.live, !is_cut_off]);
    }
}

/// Where `condition` holds, the k-th of one sender's `messages` comes before the k-th receipt, for
/// k up to `cap`.
fn order(rules: &mut Rules, channel: &Channel, messages: &[Message], cap: usize, condition: Lit) {
    let between: Vec<_> = (0..cap).map(|_| rules.vertex()).collect();
    let mut sends = Counter::new(cap);
    for message in messages {
        for (k, vertex) in between.iter().enumerate() {
            let is_kth = [message.travels, sends.at_least(k), !sends.at_least(k + 1)];
            rules.edge(message.vertex, *vertex, is_kth.into_iter().chain([condition]));
        }
        sends.add(rules, message.travels);
    }
    let mut receipts = Counter::new(cap - 1);
    for at in &channel.receipts {
        for (k, vertex) in between.iter().enumerate() {
            rules.edge(*vertex, at.vertex, [at.received, receipts.at_least(k)]);
        }
        receipts.add(rules, at.received);
    }
}

/// On a channel that falls silent every message arrives, so all are sent before the last receipt.
fn drain(rules: &mut Rules, channel: &Channel) {
    if channel.messages.len() < 2 {
        return;
    }
    let between = rules.vertex();
    for message in &channel.messages {
        rules.edge(message.vertex, between, [message.travels, channel.fair, !channel.sent_in_loop]);
    }
    let mut later = Lit::FALSE;
    for at in channel.receipts.iter().rev() {
        rules.edge(between, at.vertex, [at.received, !later]);
        later = rules.any([later, at.received]);
    }
}
