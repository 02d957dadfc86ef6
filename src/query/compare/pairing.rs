//! Many choices of arrivals give one trace. A reader should see the one with least to explain.

use std::collections::BTreeSet;

use crate::data::Ordered;
use crate::judge::replay;
use crate::model::Network;
use crate::model::interpreter::Interpreter;
use crate::model::trace::{Semantics, Trace};

/// The same steps with messages in order, if fewer receipts then come from the future.
pub(crate) fn plainer(interpreter: &Interpreter, trace: Trace, faults: Network) -> Trace {
    if trace.semantics == Semantics::Causal {
        return trace;
    }
    let mut paired = trace.clone();
    let better = paired.pair_under(interpreter.program())
        && unexplained(&paired) < unexplained(&trace)
        && replay(interpreter, &paired, faults).is_ok();
    if better { paired } else { trace }
}

/// The messages into the past, and the receipts that no step of the trace sends.
fn unexplained(trace: &Trace) -> usize {
    let receipts: usize = trace.steps().map(|(_, step)| step.received.len()).sum();
    let served: BTreeSet<_> = trace.deliveries().map(|(_, to, fact)| (to, fact)).collect_tree();
    trace.messages_into_past().count() + receipts - served.len()
}
