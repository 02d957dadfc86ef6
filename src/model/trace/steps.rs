//! Ways to address and walk the steps and messages of a trace.

use std::ops::{Index, IndexMut};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Arrival, Message, NodeTrace, Step, Trace};
use crate::data::{Fact, NodeId, Order, PerNode, PerStep, Text, Time, Value};
use crate::model::Network;
use crate::program::Program;

/// One step of one node. Steps sort by time, then by node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct StepId {
    pub(crate) time: Time,
    pub(crate) node: NodeId,
}

/// One copy of a message: the step that sent it, and its position in that step's `sent`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Sent {
    pub(crate) from: StepId,
    pub(crate) position: usize,
}

impl Message {
    pub(crate) fn channel(&self) -> (NodeId, &Fact) {
        (self.to, &self.fact)
    }

    /// The step at which it arrives, if it does.
    pub(crate) fn arrival(&self) -> Option<StepId> {
        match self.arrives {
            Arrival::At(time) => Some(StepId { node: self.to, time }),
            Arrival::InFlight | Arrival::Lost => None,
        }
    }
}

impl NodeTrace {
    pub(crate) fn new(node: Text) -> Self {
        Self { node, steps: PerStep::new(), loop_start: None, notices: Vec::new() }
    }
}

impl Index<StepId> for Trace {
    type Output = Step;

    fn index(&self, at: StepId) -> &Step {
        &self.node_traces[at.node].steps[at.time]
    }
}

impl IndexMut<StepId> for Trace {
    fn index_mut(&mut self, at: StepId) -> &mut Step {
        &mut self.node_traces[at.node].steps[at.time]
    }
}

impl Index<Sent> for Trace {
    type Output = Message;

    fn index(&self, copy: Sent) -> &Message {
        &self[copy.from].sent[copy.position]
    }
}

impl IndexMut<Sent> for Trace {
    fn index_mut(&mut self, copy: Sent) -> &mut Message {
        &mut self[copy.from].sent[copy.position]
    }
}

impl Trace {
    pub(crate) fn name(&self, node: NodeId) -> Value {
        Value::Str(self.node_traces[node].node)
    }

    /// Only a lasso, or a detector, tells a crashed node from a slow one.
    pub(crate) fn crashes(&self, node: NodeId) -> bool {
        let NodeTrace { loop_start, notices, .. } = &self.node_traces[node];
        loop_start.is_none() && self.is_lasso() || !notices.is_empty()
    }

    /// The least network that allows its losses, crashes and restarts.
    pub(crate) fn faults(&self, program: &Program) -> Network {
        let lost = self.messages().filter(|(_, message)| message.arrives == Arrival::Lost);
        Network {
            lose: lost.filter(|(_, message)| !program.marks(message.fact.relation).lossy).count(),
            restart: self.steps().filter(|(_, step)| step.is_restarted()).count(),
            crash: self.node_traces.indices().filter(|&node| self.crashes(node)).count(),
        }
    }

    pub(crate) fn in_loop(&self, at: StepId) -> bool {
        self.node_traces[at.node].loop_start.is_some_and(|start| start <= at.time)
    }

    /// The same node's next step, if the trace has it.
    pub(crate) fn after(&self, at: StepId) -> Option<StepId> {
        let time = at.time + 1;
        (time < self.node_traces[at.node].steps.next_idx()).then_some(StepId { time, ..at })
    }

    pub(crate) fn last_step(&self, node: NodeId) -> Option<StepId> {
        let steps = &self.node_traces[node].steps;
        (!steps.is_empty()).then(|| StepId { node, time: steps.last_idx() })
    }

    /// The steps at which a message of this one arrives, or the notice of a crash that follows it.
    pub(crate) fn reached_from(&self, at: StepId) -> impl Iterator<Item = StepId> {
        let notices =
            self.node_traces[at.node].notices.iter().filter(move |_| self.after(at).is_none());
        self[at].sent.iter().filter_map(Message::arrival).chain(notices.copied())
    }

    /// All steps, node by node.
    pub(crate) fn steps(&self) -> impl Iterator<Item = (StepId, &Step)> {
        self.node_traces.iter_enumerated().flat_map(|(node, node_trace)| {
            let steps = node_trace.steps.iter_enumerated();
            steps.map(move |(time, step)| (StepId { node, time }, step))
        })
    }

    /// All messages, each with the step that sends it.
    pub(crate) fn messages(&self) -> impl Iterator<Item = (StepId, &Message)> {
        self.steps().flat_map(|(at, step)| step.sent.iter().map(move |message| (at, message)))
    }

    /// The messages that arrive: from where, to where, and what.
    pub(crate) fn deliveries(&self) -> impl Iterator<Item = (StepId, StepId, &Fact)> {
        self.messages()
            .filter_map(|(from, message)| Some((from, message.arrival()?, &message.fact)))
    }

    /// `value` for each step.
    pub(crate) fn per_step<T: Clone>(&self, value: T) -> PerNode<PerStep<T>> {
        self.node_traces
            .iter()
            .map(|node_trace| vec![value.clone(); node_trace.steps.len()].into())
            .collect()
    }

    /// The trace with its nodes in the order of `names`, as a trace that was read from a file needs
    /// before it meets its program. `None` unless those are exactly its nodes.
    pub(crate) fn with_nodes(mut self, names: impl IntoIterator<Item = Text>) -> Option<Self> {
        let ids: FxHashMap<_, _> = names.into_iter().zip((0..).map(NodeId::new)).collect();
        // A node that crashes before its first step shows only in what a detector says of it.
        let told = self
            .steps()
            .flat_map(|(_, step)| &step.received)
            .filter_map(|fact| fact.args.first()?.as_text());
        let mut stepless: Vec<_> = told.filter(|name| ids.contains_key(name)).unique().collect();
        stepless.retain(|name| self.node_traces.iter().all(|it| it.node != *name));
        self.node_traces.extend(stepless.into_iter().map(NodeTrace::new));
        let new_id = self.node_traces.iter().map(|node_trace| ids.get(&node_trace.node).copied());
        let new_id: PerNode<_> = new_id.collect::<Option<_>>()?;
        self.node_traces.raw.order_by_key(|node_trace| ids[&node_trace.node]);
        for step in self.node_traces.iter_mut().flat_map(|node_trace| &mut node_trace.steps) {
            step.sent.iter_mut().for_each(|message| message.to = new_id[message.to]);
            step.sent.sort_unstable();
        }
        for notice in self.node_traces.iter_mut().flat_map(|node_trace| &mut node_trace.notices) {
            notice.node = new_id[notice.node];
        }
        (ids.len() == new_id.len()).then_some(self)
    }
}
