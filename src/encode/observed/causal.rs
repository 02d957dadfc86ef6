//! Causal delivery by counting: a step can be taken once the steps that can be taken before it have
//! sent as many copies as it and the node's earlier steps receive. A stable model has no cycle of
//! positive causes, so that is the causal order.

use super::node_trace::NodeTrace;
use super::port::Port;
use crate::asp::{Lit, Rules};
use crate::data::PerNode;

/// Returns that a copy is left for the steps after the excerpt.
pub(super) fn deliver(
    rules: &mut Rules,
    node_traces: &mut PerNode<NodeTrace<'_>>,
    port: &Port<'_>,
) -> Lit {
    // For each step so far that may take a copy, that it does not.
    let mut spared = Vec::new();
    for offset in 0..node_traces[port.to].steps.len() {
        let step = &node_traces[port.to].steps[offset];
        let (at, receipt) = (step.atoms.at, &step.atoms.receipts[port.slot]);
        let mut needs = Vec::new();
        for from in step.entry.senders(port.fact) {
            rules.forbid([receipt.charged, !receipt.received]);
            let sent = port.has_sent(rules, node_traces, from);
            needs.push(rules.define([[!receipt.charged], [sent]]));
        }
        let takes = rules.all([receipt.received, receipt.charged, Lit::constant(needs.is_empty())]);
        if takes != Lit::FALSE {
            spared.push(!takes);
            let copies = port.copies.iter().filter(|(from, _)| from.node != at.node || *from < at);
            let among = copies.map(|(_, sent)| *sent).chain(spared.iter().copied());
            let enough = rules.at_least(spared.len().saturating_sub(port.stock), among);
            needs.push(rules.define([[!takes], [enough], [port.sent_later]]));
        }
        node_traces[port.to].steps[offset].needs.extend(needs);
    }
    if !port.excerpt.goes_on(port.to) {
        return Lit::FALSE;
    }
    let more = (spared.len() + 1).saturating_sub(port.stock);
    rules.at_least(more, port.copies.iter().map(|(_, sent)| *sent).chain(spared))
}
