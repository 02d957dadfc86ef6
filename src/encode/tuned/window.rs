//! All nodes and channels together: the rules whose stable models are windows of one [`Shape`].

use fixedbitset::FixedBitSet;
use index_vec::IndexVec;

use super::channel::{Channel, Message};
use super::node_trace::{NodeTrace, Step};
use super::{Precision, Shape, View, paired, relaxed};
use crate::asp::{Lit, Rules};
use crate::cancel::{CancelToken, Stop};
use crate::data::{NodeId, PerNode, Time};
use crate::ground::{ChannelId, Circuit, NodeSchedule, Signal};
use crate::model::Network;
use crate::model::trace::{Arrival, Trace};
use crate::program::{Feature, Mode};

/// The atoms of a window. It may have evaluation errors, until a goal is
/// [posed](crate::encode::tuned::pose).
#[derive(Debug)]
pub(crate) struct Window<'a> {
    circuit: &'a Circuit,
    shape: Shape,
    node_traces: PerNode<NodeTrace<'a>>,
    messages: IndexVec<ChannelId, Vec<Message>>,
}

impl<'a> Window<'a> {
    /// Whether there are windows for a program, and a goal, with this feature.
    pub(crate) fn handles(feature: Feature) -> bool {
        use Feature::*;
        match feature {
            Negation | Aggregates | Arithmetic | GrowingValues | Memory | Messages | TimedInput
            | LooseChannels => true,
            Assertion => false,
        }
    }

    /// Adds the window's rules to `rules`, which may hold other windows.
    pub(crate) fn new(
        rules: &mut Rules,
        circuit: &'a Circuit,
        shape: Shape,
        cancel: &CancelToken,
    ) -> Result<Self, Stop> {
        let empty = circuit.nodes.iter().map(|node| vec![Lit::FALSE; node.next.len()]);
        Self::with_memory(rules, circuit, shape, empty.collect(), cancel)
    }

    /// A window whose nodes start with `memory`: an atom or a constant for each cell.
    pub(crate) fn with_memory(
        rules: &mut Rules,
        circuit: &'a Circuit,
        shape: Shape,
        memory: PerNode<Vec<Lit>>,
        cancel: &CancelToken,
    ) -> Result<Self, Stop> {
        assert_eq!(circuit.program.unhandled(None, Self::handles), None);
        let node_traces = circuit
            .nodes
            .iter()
            .zip(memory)
            .map(|(node, memory)| NodeTrace::new(rules, node, shape, memory, cancel));
        let node_traces: PerNode<_> = node_traces.collect::<Result<_, _>>()?;
        let (mut messages, mut totals) = (IndexVec::new(), relaxed::Totals::default());
        for ground in &circuit.channels {
            cancel.check()?;
            let mut channel =
                Channel::new(rules, shape, ground, circuit.program.is_loose(), &node_traces);
            match shape.precision {
                Precision::Paired => paired::deliver(rules, shape, &mut channel),
                _ => relaxed::deliver(rules, shape, &channel, &mut totals),
            }
            messages.push(channel.messages);
        }
        let Network { lose, crash } = shape.faults;
        rules.require_at_most(lose, messages.iter().flatten().map(|message| message.lost));
        rules.require_at_most(
            crash.min(node_traces.len() - 1),
            node_traces.iter().map(|node_trace| node_trace.crashed),
        );
        Ok(Self { circuit, shape, node_traces, messages })
    }

    /// Keeps a lasso for each output, but not each placement of its steps in time.
    pub(crate) fn forbid_idling(&self, rules: &mut Rules) {
        if !self.shape.is_lasso() || self.shape.is_rotated() {
            return;
        }
        let is_recursive = |channel: &ChannelId| !self.circuit.channels[*channel].is_free();
        for node_trace in &self.node_traces {
            // Under SZ, an idle step may derive a cell again. That can be the only support, other
            // than itself, of a message that is sent into the past.
            let may_support = !self.shape.is_causal()
                && node_trace.node.inbox.iter().any(is_recursive)
                && node_trace.node.sends.iter().any(|(channel, _)| is_recursive(channel));
            if !may_support {
                node_trace.forbid_idling(rules);
            }
        }
    }

    /// That the node takes this step.
    pub(crate) fn live(&self, node: NodeId, time: Time) -> Lit {
        self.step(node, time).live
    }

    pub(crate) fn receives(&self, channel: ChannelId, time: Time) -> Lit {
        let channel = &self.circuit.channels[channel];
        self.step(channel.to, time).receipts[channel.slot]
    }

    /// That the message which `node` sends at `time` arrives at each step of its addressee. Empty
    /// if it cannot be sent, or unless the precision is `Paired`.
    pub(crate) fn arrivals(&self, node: NodeId, time: Time, channel: ChannelId) -> &[Lit] {
        self.message(node, time, channel).map_or(&[], |message| &message.arrivals)
    }

    /// The value of `signal` at a step, whether or not that step is [live](Self::live).
    pub(crate) fn holds(
        &mut self,
        rules: &mut Rules,
        node: NodeId,
        time: Time,
        signal: Signal,
    ) -> Lit {
        let step = &mut self.node_traces[node].steps[time.index()];
        step.extend(rules, &self.circuit.nodes[node], [signal]);
        step.frame.get(signal)
    }

    /// The trace of a model. That of a relaxation still needs [`Trace::pair`], and may be no
    /// window.
    pub(crate) fn trace(&self, holds: impl Fn(Lit) -> bool) -> Trace {
        let node_schedule = |node_trace: &NodeTrace<'_>| {
            let steps = node_trace.steps.iter().take_while(|step| holds(step.live));
            let received = |step: &Step| {
                let mut slots = FixedBitSet::with_capacity(step.receipts.len());
                slots.extend((0..step.receipts.len()).filter(|slot| holds(step.receipts[*slot])));
                slots
            };
            let loop_start =
                node_trace.steps.iter().position(|step| holds(step.looping)).map(Time::new);
            NodeSchedule { receipts: steps.map(received).collect(), loop_start }
        };
        let arrival = |node, time, channel| match self.message(node, time, channel) {
            Some(message) if holds(message.lost) => Arrival::Lost,
            _ => {
                let at =
                    self.arrivals(node, time, channel).iter().position(|arrives| holds(*arrives));
                at.map_or(Arrival::InFlight, |time| Arrival::At(Time::new(time)))
            }
        };
        self.circuit.trace(
            self.shape.semantics,
            &self.node_traces.iter().map(node_schedule).collect(),
            arrival,
        )
    }

    fn step(&self, node: NodeId, time: Time) -> &Step {
        &self.node_traces[node].steps[time.index()]
    }

    fn message(&self, node: NodeId, time: Time, channel: ChannelId) -> Option<&Message> {
        let messages = &self.messages[channel];
        let at = messages
            .binary_search_by_key(&(node, time.index()), |message| (message.from, message.time));
        at.ok().map(|at| &messages[at])
    }
}

impl View for Window<'_> {
    fn read(&mut self, rules: &mut Rules, mode: Mode, node: NodeId, signal: Signal) -> Lit {
        let node_trace = &mut self.node_traces[node];
        match mode {
            Mode::Ever => node_trace.at_some(rules, signal, |step| step.live),
            Mode::Recurring => node_trace.at_some(rules, signal, |step| step.looping),
            Mode::Now => {
                let at_end = node_trace.at_some(rules, signal, |step| step.last);
                rules.all([node_trace.frozen, at_end])
            }
            Mode::Finally => {
                let lapses = node_trace.at_some(rules, !signal, |step| step.looping);
                rules.all([!node_trace.crashed, !lapses])
            }
        }
    }
}
