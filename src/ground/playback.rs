//! From receipts to a trace: the receipts of a window decide all its facts (thesis, Lemma 5.3).

use fixedbitset::FixedBitSet;

use super::{ChannelId, Circuit, Input, NodeCircuit, Values, all};
use crate::data::{NodeId, PerNode, PerStep, Time};
use crate::model::trace::{Arrival, Message, NodeTrace, Semantics, Step, Trace};

pub(crate) type Schedule = PerNode<NodeSchedule>;

/// What one node receives at each step, as slots of its inbox, and where its loop starts.
#[derive(Clone, Debug, Default)]
pub(crate) struct NodeSchedule {
    pub(crate) receipts: PerStep<FixedBitSet>,
    pub(crate) loop_start: Option<Time>,
}

impl NodeCircuit {
    pub(crate) fn empty_memory(&self) -> FixedBitSet {
        FixedBitSet::with_capacity(self.next.len())
    }

    /// Evaluates the step `time` into `values`, and returns the next memory.
    pub(crate) fn step(
        &self,
        time: Time,
        memory: &FixedBitSet,
        receipts: &FixedBitSet,
        values: &mut Values,
    ) -> FixedBitSet {
        let phase = self.clock.phase(time.index());
        self.gates.evaluate(values, |input| match input {
            Input::Phase(phases) => all(phases[phase]),
            Input::Memory(cell) => all(memory[*cell]),
            Input::Receipt(slot) => all(receipts[*slot]),
        });
        let mut next = self.empty_memory();
        next.extend((0..self.next.len()).filter(|cell| values.holds(self.next[*cell])));
        next
    }
}

impl Circuit {
    /// The trace of `schedule`, in which `arrival` says what becomes of each message.
    pub(crate) fn trace(
        &self,
        semantics: Semantics,
        schedule: &Schedule,
        arrival: impl Fn(NodeId, Time, ChannelId) -> Arrival,
    ) -> Trace {
        let mut values = Values::default();
        let node_trace = |(id, node_schedule): (NodeId, &NodeSchedule)| {
            let node = &self.nodes[id];
            let mut memory = node.empty_memory();
            let step = |(time, receipts): (Time, &FixedBitSet)| {
                memory = node.step(time, &memory, receipts, &mut values);
                self.record(node, receipts, &values, |channel| arrival(id, time, channel))
            };
            let steps = node_schedule.receipts.iter_enumerated().map(step).collect();
            NodeTrace {
                node: self.program.nodes()[id].name,
                steps,
                loop_start: node_schedule.loop_start,
            }
        };
        Trace { semantics, node_traces: schedule.iter_enumerated().map(node_trace).collect() }
    }

    fn record(
        &self,
        node: &NodeCircuit,
        receipts: &FixedBitSet,
        values: &Values,
        arrival: impl Fn(ChannelId) -> Arrival,
    ) -> Step {
        let held =
            node.facts.iter().filter(|(_, signal)| values.holds(*signal)).map(|(fact, _)| fact);
        let sent = node.sends.iter().filter(|(_, signal)| values.holds(*signal));
        let message = |&(id, _): &(ChannelId, _)| Message {
            to: self.channels[id].to,
            fact: self.channels[id].fact.clone(),
            arrives: arrival(id),
        };
        let mut received: Vec<_> =
            receipts.ones().map(|slot| self.channels[node.inbox[slot]].fact.clone()).collect();
        received.sort_unstable();
        Step {
            facts: held
                .filter(|fact| self.program.signature(fact.relation).derived)
                .cloned()
                .collect(),
            received,
            sent: sent.map(message).collect(),
        }
    }
}
