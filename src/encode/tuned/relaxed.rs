//! Relaxed delivery: receipts are chosen, not paired with sends, under constraints that every
//! pairing implies.

use super::channel::{Channel, Message};
use super::{Precision, Shape};
use crate::asp::{Counter, Lit, Rules};

pub(super) fn deliver(rules: &mut Rules, shape: Shape, channel: &Channel) {
    let sent = rules.any(channel.messages.iter().map(|message| message.travels));
    let received = rules.any(channel.receipts.iter().map(|at| at.received));
    channel.may_arrive(rules, sent);
    rules.forbid([channel.fair, sent, !received]);
    if shape.precision >= Precision::Counted {
        count(rules, shape, channel);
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

/// Each receipt uses up a message, unless the channel is ample.
fn count(rules: &mut Rules, shape: Shape, channel: &Channel) {
    let cap = shape.cap().min(channel.messages.len() + 1);
    let receipts = Counter::over(rules, cap, channel.receipts.iter().map(|at| at.received));
    let sends = Counter::over(rules, cap, channel.messages.iter().map(|sent| sent.travels));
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
