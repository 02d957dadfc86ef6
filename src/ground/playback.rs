//! Steps on the circuit. The receipts of a window decide all its facts (thesis, Lemma 5.3).

use fixedbitset::FixedBitSet;

use super::{ChannelId, Circuit, Input, NodeCircuit, Values, all};
use crate::cancel::{CancelToken, Stop};
use crate::data::{Fact, NodeId, PerNode, PerStep, Time};
use crate::model::trace::{Arrival, Message, Semantics, Step, Trace};
use crate::model::{StepInput, Stepper, Transition};
use crate::program::Program;

/// What a step costs beside its gates, in wires.
const WIRES_PER_STEP: usize = 50;

pub(crate) type Schedule = PerNode<NodeSchedule>;

/// What one node receives at each step, as slots of its inbox, and where its loop starts.
#[derive(Clone, Debug, Default)]
pub(crate) struct NodeSchedule {
    pub(crate) receipts: PerStep<FixedBitSet>,
    /// The facts that are chosen at each step, sorted. It may end early.
    pub(crate) chosen: PerStep<Vec<Fact>>,
    pub(crate) loop_start: Option<Time>,
}

impl NodeCircuit {
    pub(crate) fn empty_memory(&self) -> FixedBitSet {
        FixedBitSet::with_capacity(self.next.len())
    }
}

impl Stepper for Circuit {
    type Facts = Values;
    type Memory = FixedBitSet;
    type Message = ChannelId;

    fn program(&self) -> &Program {
        &self.program
    }

    fn fact<'a>(&'a self, message: &'a ChannelId) -> &'a Fact {
        &self.channels[*message].fact
    }

    fn message(&self, to: NodeId, fact: &Fact) -> Option<ChannelId> {
        self.nodes[to].inbox.iter().copied().find(|channel| self.channels[*channel].fact == *fact)
    }

    fn initial_memory(&self, node: NodeId) -> FixedBitSet {
        self.nodes[node].empty_memory()
    }

    fn phase(&self, node: NodeId, time: Time) -> Option<usize> {
        let clock = self.nodes[node].clock;
        clock.has_settled(time.index()).then(|| clock.phase(time.index()))
    }

    fn try_step(
        &self,
        node: NodeId,
        time: Time,
        memory: &FixedBitSet,
        input: StepInput<'_, ChannelId>,
        _: &CancelToken,
    ) -> Result<Transition<Values, FixedBitSet, ChannelId>, Stop> {
        Ok(self.step(node, time, memory, input))
    }

    fn record(
        &self,
        node: NodeId,
        StepInput { received, chosen }: StepInput<'_, ChannelId>,
        values: Values,
        sent: &[Message<ChannelId>],
    ) -> Step {
        let fact = |channel: ChannelId| self.channels[channel].fact.clone();
        let held = self.nodes[node].facts.iter().filter(|(fact, signal)| {
            values.holds(*signal) && self.program.signature(fact.relation).derived
        });
        let mut received: Vec<_> = received.iter().copied().map(fact).collect();
        received.sort_unstable();
        let sent =
            sent.iter().map(|m| Message { to: m.to, fact: fact(m.fact), arrives: m.arrives });
        let mut facts: Vec<_> = held.map(|(fact, _)| fact.clone()).collect();
        if let Some(start) = chosen.iter().find(|fact| **fact == Fact::start()) {
            facts.insert(facts.partition_point(|fact| fact < start), start.clone());
        }
        Step { facts, received, sent: sent.collect() }
    }
}

impl Circuit {
    /// [`Stepper::try_step`], which is linear in the size of the circuit and so is never stopped.
    pub(crate) fn step(
        &self,
        node: NodeId,
        time: Time,
        memory: &FixedBitSet,
        StepInput { received, chosen }: StepInput<'_, ChannelId>,
    ) -> Transition<Values, FixedBitSet, ChannelId> {
        let (receipts, node) = (self.slots(node, received), &self.nodes[node]);
        let (phase, mut values) = (node.clock.phase(time.index()), Values::default());
        node.gates.evaluate(&mut values, |input| match input {
            Input::Phase(phases) => all(phases[phase]),
            Input::Memory(cell) => all(memory[*cell]),
            Input::Receipt(slot) => all(receipts[*slot]),
            Input::Choice(at) => all(chosen.binary_search(&node.choices[*at]).is_ok()),
        });
        let mut memory = node.empty_memory();
        memory.extend((0..node.next.len()).filter(|cell| values.holds(node.next[*cell])));
        let sends = node.sends.iter().filter(|(_, signal)| values.holds(*signal));
        let sent = sends.map(|&(channel, _)| Message {
            to: self.channels[channel].to,
            fact: channel,
            arrives: Arrival::InFlight,
        });
        let (sent, effort) = (sent.collect(), node.size() + WIRES_PER_STEP);
        Transition { facts: values, memory, sent, eval_errors: Vec::new(), effort }
    }

    /// `channels`, as slots of the inbox of their addressee.
    fn slots(&self, to: NodeId, channels: &[ChannelId]) -> FixedBitSet {
        let mut slots = FixedBitSet::with_capacity(self.nodes[to].inbox.len());
        slots.extend(channels.iter().map(|channel| self.channels[*channel].slot));
        slots
    }

    /// The trace of `schedule`, in which `arrival` says what becomes of each message.
    pub(crate) fn trace(
        &self,
        semantics: Semantics,
        schedule: &Schedule,
        arrival: impl Fn(NodeId, Time, ChannelId) -> Arrival,
    ) -> Trace {
        let mut trace = Trace::empty(&self.program, semantics);
        for (node, NodeSchedule { receipts, chosen, loop_start }) in schedule.iter_enumerated() {
            let node_trace = &mut trace.node_traces[node];
            node_trace.loop_start = *loop_start;
            let mut memory = self.initial_memory(node);
            for (time, slots) in receipts.iter_enumerated() {
                let received: Vec<_> = slots.ones().map(|at| self.nodes[node].inbox[at]).collect();
                let input = || StepInput {
                    received: &received,
                    chosen: chosen.get(time).map_or(&[], |it| it),
                };
                let mut next = self.step(node, time, &memory, input());
                next.sent.iter_mut().for_each(|sent| sent.arrives = arrival(node, time, sent.fact));
                node_trace.steps.push(self.record(node, input(), next.facts, &next.sent));
                memory = next.memory;
            }
        }
        trace.link_notices(&self.program);
        trace
    }
}
