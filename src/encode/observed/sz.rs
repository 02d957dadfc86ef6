//! Delivery under SZ: each message chooses its arrival, and a receipt depends positively on it.

use super::node_trace::NodeTrace;
use super::port::Port;
use crate::asp::{Lit, Rules};
use crate::data::{Fact, PerNode};
use crate::model::trace::StepId;

/// Returns that a copy is left for the steps after the excerpt.
pub(super) fn deliver(
    rules: &mut Rules,
    node_traces: &PerNode<NodeTrace<'_>>,
    port: &Port<'_>,
    arrivals: &mut Vec<(StepId, Fact, StepId, Lit)>,
) -> Lit {
    let (mut open, mut takers) = (Vec::new(), Vec::new());
    for step in &node_traces[port.to].steps {
        let receipt = &step.atoms.receipts[port.slot];
        let is_due = step.entry.is_due(port.fact);
        rules.forbid([Lit::constant(is_due), receipt.charged, !receipt.received]);
        if receipt.received == Lit::FALSE {
            continue;
        }
        for from in step.entry.senders(port.fact) {
            let sent = port.has_sent(rules, node_traces, from);
            rules.allow(receipt.received, [sent]);
        }
        rules.allow(receipt.received, [!receipt.charged]);
        rules.allow(receipt.received, [port.sent_later]);
        open.push((step.atoms.at, receipt.received));
        takers.push(rules.all([receipt.received, receipt.charged, Lit::constant(!is_due)]));
    }
    let mut left = Vec::new();
    for &(from, sent) in &port.copies {
        let first = arrivals.len();
        for &(to, received) in &open {
            let arrives = rules.choose([sent]);
            rules.rule(received, [arrives]);
            arrivals.push((from, port.fact.clone(), to, arrives));
        }
        let choices = arrivals[first..].iter().map(|(.., arrives)| *arrives);
        rules.require_at_most(1, choices.clone());
        left.push([sent, !rules.any(choices)]);
    }
    // The choices imply this count, but the solver would have to try every pairing to see it.
    let unsent = port.copies.iter().map(|(_, sent)| !*sent);
    let overdrawn = rules.at_least(port.copies.len() + 1, takers.into_iter().chain(unsent));
    rules.forbid([overdrawn, !port.sent_later]);
    rules.define(left)
}
