//! All nodes and channels together: the rules whose stable models are windows of one [`Shape`].

use std::collections::BTreeMap;

use fixedbitset::FixedBitSet;
use index_vec::IndexVec;

use super::channel::{Channel, Message};
use super::node_trace::{NodeTrace, Step};
use super::queue::{self, Queue};
use super::{Precision, Shape, View, paired, relaxed, unsent};
use crate::asp::{Lit, Rules};
use crate::cancel::{CancelToken, Stop};
use crate::data::{Fact, NodeId, PerNode, Time};
use crate::ground::{ChannelId, Circuit, NodeSchedule, Signal};
use crate::model::Network;
use crate::model::trace::{Arrival, StepId, Trace};
use crate::program::{Feature, Mode};

/// The atoms of a window. It may have evaluation errors, until a goal is
/// [posed](crate::encode::tuned::pose).
#[derive(Debug)]
pub(crate) struct Window<'a> {
    pub(super) circuit: &'a Circuit,
    pub(super) shape: Shape,
    pub(super) node_traces: PerNode<NodeTrace<'a>>,
    pub(super) messages: IndexVec<ChannelId, Vec<Message>>,
    /// For each node, the steps at which a notice of its crash may arrive, each with that it does.
    pub(super) notices: PerNode<Vec<(StepId, Lit)>>,
    /// For each channel, that it breaks lasso condition 3. Empty in a relaxation.
    pub(super) overdrawn: Vec<Lit>,
}

impl<'a> Window<'a> {
    /// Whether there are exact windows for a program, and a goal, with this feature. The relaxed ones
    /// have only those that [are plain](Feature::is_plain).
    pub(crate) fn handles(feature: Feature) -> bool {
        use Feature::*;
        match feature {
            Negation | Aggregates | Arithmetic | GrowingValues | Memory | Messages | TimedInput
            | Compounds | LooseChannels | ViewRules | Flying | Choice | Fairness | Serial
            | Queues | Lossy | Duplicating | Restarts | Replays | Detector | ReliableNodes => true,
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
        let program = &circuit.program;
        let handles =
            if shape.precision == Precision::Paired { Self::handles } else { Feature::is_plain };
        assert_eq!(program.unhandled(None, handles), None);
        let Network { lose, crash, restart } = shape.faults;
        assert!(restart == 0 || program.restarts(), "the circuit has no restarts");
        let node_traces = circuit
            .nodes
            .indices()
            .zip(memory)
            .map(|(id, memory)| NodeTrace::new(rules, (circuit, id), shape, memory, cancel));
        let node_traces: PerNode<_> = node_traces.collect::<Result<_, _>>()?;
        let (messages, notices, overdrawn) = Default::default();
        let mut window = Self { circuit, shape, node_traces, messages, notices, overdrawn };
        let (mut totals, mut lost) = (relaxed::Totals::default(), Vec::new());
        let mut notices: PerNode<_> = circuit.nodes.iter().map(|_| Vec::new()).collect();
        for ground in &circuit.channels {
            cancel.check()?;
            let mut channel = Channel::new(rules, shape, ground, program, &window.node_traces);
            match shape.precision {
                Precision::Paired => {
                    window.overdrawn.push(paired::deliver(rules, shape, &mut channel))
                }
                _ => relaxed::deliver(rules, shape, &channel, &mut totals),
            }
            window.add_unsent(rules, &channel, &ground.fact, &mut notices);
            lost.extend(channel.messages.iter().filter(|_| !channel.marks.lossy).map(|it| it.lost));
            window.messages.push(channel.messages);
        }
        window.add_queues(rules, cancel)?;
        let node_traces = &window.node_traces;
        rules.require_at_most(lose, lost);
        rules.require_at_most(
            crash.min(node_traces.len() - 1),
            node_traces.iter().map(|it| it.crashed),
        );
        rules.require_at_most(restart, node_traces.iter().flat_map(NodeTrace::restarts));
        // With no loops, only a notice shows a crash.
        for (node_trace, notices) in node_traces.iter().zip(&notices).filter(|_| !shape.is_lasso())
        {
            rules.forbid(notices.iter().map(|(_, arrives)| !*arrives).chain([node_trace.crashed]));
        }
        Ok(Self { notices, ..window })
    }

    /// Adds what else may bring `fact` on its `channel`, and lists the arrivals of `notices` by the node
    /// that they are about. Under `#serial`, a step then takes one copy at most.
    fn add_unsent(
        &self,
        rules: &mut Rules,
        channel: &Channel,
        fact: &Fact,
        notices: &mut PerNode<Vec<(StepId, Lit)>>,
    ) {
        let (program, mut others) = (&self.circuit.program, Vec::new());
        if channel.marks.duplicating {
            unsent::repeat(rules, channel);
        }
        if channel.marks.logged {
            others = unsent::replay(rules, self.shape, channel, &self.node_traces[channel.to]);
        }
        if let Some(about) = channel.marks.detector.then(|| program.node_id(fact.args[0])).flatten()
        {
            let arrivals = unsent::notify(rules, self.shape, channel, &self.node_traces[about]);
            let steps = (0..).map(|time| StepId { node: channel.to, time: Time::new(time) });
            notices[about].extend(steps.zip(arrivals.iter().copied()));
            others.push(arrivals);
        }
        for time in (0..self.shape.horizon).filter(|_| program.is_serial()) {
            let copies = channel.messages.iter().map(|message| &message.arrivals).chain(&others);
            rules.require_at_most(1, copies.map(|arrivals| arrivals[time]));
        }
    }

    fn add_queues(&self, rules: &mut Rules, cancel: &CancelToken) -> Result<(), Stop> {
        let (program, mut queues) = (&self.circuit.program, BTreeMap::<_, Queue<'_>>::new());
        for ((id, channel), messages) in self.circuit.channels.iter_enumerated().zip(&self.messages)
        {
            let Some(number) = program.marks(channel.fact.relation).queue else { continue };
            for message in messages {
                let queue = queues.entry((channel.to, message.from, number)).or_default();
                queue.entry(message.time).or_default().push((id, message));
            }
        }
        for ((to, ..), queue) in queues {
            cancel.check()?;
            queue::keep_order(rules, self.shape, &queue);
            if self.shape.is_lasso() && (self.shape.is_causal() || !program.is_loose()) {
                queue::close(rules, &queue, &self.node_traces[to]);
            }
        }
        Ok(())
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

    /// That the step follows a restart.
    pub(crate) fn restarts(&self, node: NodeId, time: Time) -> Lit {
        self.node_traces[node].restarts().nth(time.index()).unwrap_or(Lit::FALSE)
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
            let chosen = |step: &Step| {
                let choices = node_trace.node.choices.iter().zip(&step.choices);
                choices.filter(|(_, lit)| holds(**lit)).map(|(fact, _)| fact.clone()).collect()
            };
            NodeSchedule {
                receipts: steps.clone().map(received).collect(),
                chosen: steps.map(chosen).collect(),
                loop_start,
            }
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
                let in_focus = node_trace.at_some(rules, signal, |step| step.focus);
                rules.all([node_trace.frozen, in_focus])
            }
            Mode::Whenever => unreachable!("it has view rules, which read each step"),
            Mode::Finally => {
                let lapses = node_trace.at_some(rules, !signal, |step| step.looping);
                rules.all([!node_trace.crashed, !lapses])
            }
        }
    }
}
