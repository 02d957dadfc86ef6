//! All steps of a node after the excerpt, as one: for each gate, whether it may hold at one of
//! them, and whether it may fail at one. The least solution covers every continuation.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Excerpt;
use super::node_trace::{NodeTrace, Source};
use crate::asp::{Lit, Rules};
use crate::ground::{Gate, GateId, Signal};
use crate::model::trace::Semantics;

pub(super) struct Future {
    /// The node takes all steps of the excerpt, and none past the log's end is idle. A run still fits
    /// the log without such idle steps, so some shortest run that fits has none.
    pub(super) reached: Lit,
    /// Whether each slot of the inbox may be received. The rules come from the channels.
    pub(super) receives: Vec<Lit>,
    holds: FxHashMap<GateId, Lit>,
    fails: FxHashMap<GateId, Lit>,
}

impl Future {
    /// Whether `signal` may be true. Within a recursive stratum, what is not yet defined may fail.
    pub(super) fn may(&self, signal: Signal) -> Lit {
        match signal.is_negated() {
            false => self.holds[&signal.gate()],
            true => self.fails.get(&signal.gate()).copied().unwrap_or(Lit::TRUE),
        }
    }

    /// Whether the gate may hold, and whether it may fail.
    fn combine(&self, rules: &mut Rules, gate: &Gate, semantics: Semantics) -> [Lit; 2] {
        let (mut fires, mut fails) = (Vec::new(), Vec::new());
        for body in gate.bodies() {
            let operand = |signal: &Signal| match self.may(*signal) {
                // Under SZ a message may fulfil itself through negation, which needs no cause.
                lit if signal.is_negated() && semantics == Semantics::Sz => !rules.all([!lit]),
                lit => lit,
            };
            fires.push(body.iter().map(operand).collect::<Vec<_>>());
            fails.push(rules.any(body.iter().map(|signal| self.may(!*signal))));
        }
        [rules.define(fires), rules.all(fails)]
    }
}

/// `None` if the node does not go on.
pub(super) fn summarize(
    rules: &mut Rules,
    excerpt: &Excerpt<'_>,
    node_trace: &NodeTrace<'_>,
    escaped: Lit,
) -> Option<Future> {
    let (node, clock) = (node_trace.node, node_trace.node.clock);
    if excerpt.semantics == Semantics::Sz
        && escaped != Lit::FALSE
        && node.past_max_int != Signal::FALSE
    {
        // A value past the bound could come from the future and, through negation, cause itself.
        let is_open = node_trace.steps.iter().any(|step| step.entry.received.is_none());
        rules.allow(escaped, [Lit::constant(is_open || excerpt.goes_on(node_trace.id))]);
    }
    if !excerpt.goes_on(node_trace.id) {
        return None;
    }
    let reached = rules.all(node_trace.busy.iter().copied().chain([node_trace.done]));
    let receives: Vec<_> = node_trace.inbox.iter().map(|_| rules.atom()).collect();
    let later = excerpt.steps[node_trace.id].end..usize::MAX;
    let due: FxHashSet<_> = excerpt.log.due_during(node_trace.id, later).collect();
    for ((fact, _), receives) in node_trace.inbox.iter().zip(&receives) {
        rules.rule(*receives, [Lit::constant(due.contains(fact))]);
    }
    let (holds, fails) = Default::default();
    let mut future = Future { reached, receives, holds, fails };
    let memory: Vec<_> = node_trace.memory.iter().map(|_| [rules.atom(), rules.atom()]).collect();
    let phases = node_trace.steps.len().min(clock.repeats_from.unwrap_or(0))..clock.phases;

    let recursive = node.gates.iter().filter(|(id, _)| node.gates.is_recursive(*id));
    future.holds.extend(recursive.map(|(id, _)| (id, rules.atom())));
    for (id, gate) in node.gates.iter() {
        let [holds, fails] = match gate {
            Gate::Any(_) => future.combine(rules, gate, excerpt.semantics),
            Gate::Input(input) => match node_trace.source(input) {
                Source::Phase(set) => [true, false]
                    .map(|value| Lit::constant(phases.clone().any(|phase| set[phase] == value))),
                Source::Memory(cell) => memory[cell],
                Source::Slot(slot) => [future.receives[slot], Lit::TRUE],
                Source::Choice(_) => [Lit::TRUE; 2],
                Source::Nothing => [Lit::FALSE, Lit::TRUE],
            },
        };
        if let Some(declared) = future.holds.get(&id) {
            rules.rule(*declared, [holds]);
        }
        future.holds.entry(id).or_insert(holds);
        future.fails.insert(id, fails);
    }
    for (cell, next) in node_trace.cells() {
        let ([set, clear], now) = (memory[cell], node_trace.memory[cell]);
        let causes =
            [(set, now), (set, future.may(next)), (clear, !now), (clear, future.may(!next))];
        causes.into_iter().for_each(|(head, cause)| rules.rule(head, [cause]));
    }
    let outruns_circuit = Lit::constant(node.cut_short || clock.repeats_from.is_none());
    rules.allow(escaped, [reached, outruns_circuit]);
    rules.allow(escaped, [reached, future.may(node.past_max_int)]);
    Some(future)
}
