//! Exact delivery: each message chooses its arrival, and causality is the acyclicity of a graph.

use super::Shape;
use super::channel::Channel;
use crate::asp::{Lit, Rules};

/// Returns that the loops take more from the stems than they repay, which only an ample channel may.
pub(super) fn deliver(rules: &mut Rules, shape: Shape, channel: &mut Channel) -> Lit {
    channel.may_arrive(rules, channel.ample);
    let (mut borrowed, mut repaid) = (Vec::new(), Vec::new());
    for message in &mut channel.messages {
        let to_itself = shape.is_causal() && message.from == channel.to;
        for (time, at) in channel.receipts.iter().enumerate() {
            let possible = Lit::constant(!to_itself || time > message.time);
            let arrives = rules.choose([possible, message.travels, at.live]);
            rules.rule(at.received, [arrives]);
            if shape.is_causal() && !to_itself {
                rules.edge(message.vertex, at.vertex, [arrives]);
            }
            message.arrivals.push(arrives);
        }
        rules.require_at_most(1, message.arrivals.iter().copied());
        if shape.is_lasso() && !channel.marks.duplicating {
            let arrives = rules.any(message.arrivals.iter().copied());
            let in_flight = rules.all([message.travels, !arrives]);
            // Lasso condition 2.
            rules.forbid([
                channel.fair,
                in_flight,
                !channel.received_in_loop,
                Lit::constant(!channel.marks.lossy),
            ]);
            let arrivals = message.arrivals.iter().zip(&channel.receipts);
            borrowed
                .push(rules.define(
                    arrivals.map(|(arrives, at)| [*arrives, at.looping, !message.looping]),
                ));
            repaid.push(rules.all([in_flight, message.looping]));
        }
    }
    // Lasso condition 3, as borrowed + (messages - repaid) <= messages.
    let debts = borrowed.into_iter().chain(repaid.iter().map(|repaid| !*repaid));
    let overdrawn = rules.at_least(repaid.len() + 1, debts);
    rules.forbid([overdrawn, !channel.ample]);
    overdrawn
}
