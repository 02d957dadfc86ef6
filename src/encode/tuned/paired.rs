//! Exact delivery: each message chooses its arrival, and causality is the acyclicity of a graph.

use super::Shape;
use super::post::Post;
use crate::asp::{Lit, Rules};

pub(super) fn deliver(rules: &mut Rules, shape: Shape, post: &mut Post) {
    post.may_arrive(rules, post.ample);
    let (mut borrowed, mut repaid) = (Vec::new(), Vec::new());
    for message in &mut post.dispatches {
        let to_itself = shape.is_causal() && message.from == post.to;
        for (time, at) in post.receipts.iter().enumerate() {
            let possible = Lit::constant(!to_itself || time > message.time);
            let arrives = rules.choose([possible, message.travels, at.live]);
            rules.rule(at.received, [arrives]);
            if shape.is_causal() && !to_itself {
                rules.edge(message.vertex, at.vertex, [arrives]);
            }
            message.arrivals.push(arrives);
        }
        rules.require_at_most(1, message.arrivals.iter().copied());
        if shape.is_lasso() {
            let arrives = rules.any(message.arrivals.iter().copied());
            let in_flight = rules.all([message.travels, !arrives]);
            // Lasso condition 2.
            rules.forbid([post.fair, in_flight, !post.received_in_loop]);
            let arrivals = message.arrivals.iter().zip(&post.receipts);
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
    rules.forbid([overdrawn, !post.ample]);
}
