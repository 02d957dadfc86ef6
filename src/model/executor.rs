//! A causal run that is built move by move.

use rustc_hash::FxHashMap;

use super::interpreter::EvalError;
use super::step::TransitionOf;
use super::trace::{Arrival, Semantics, Sent, StepId, Trace};
use super::{Buffers, Network, StepInput, Stepper, Transition};
use crate::cancel::{CancelToken, Stop};
use crate::data::{NodeId, PerNode, PerStep, Time};

/// The state of all nodes and of the messages between them, and the trace that led to it.
///
/// The moves are [`deliver`](Self::deliver), [`step`](Self::step), [`lose`](Self::lose) and
/// [`crash`](Self::crash). The caller chooses them. One that the network forbids changes nothing.
pub(crate) struct Executor<'a, S: Stepper> {
    stepper: &'a S,
    network: Network,
    cancel: &'a CancelToken,
    nodes: PerNode<Node<S>>,
    in_flight: Buffers<S::Message>,
    trace: Trace,
    steps: usize,
    lost: usize,
}

struct Node<S: Stepper> {
    memory: S::Memory,
    /// What its next step receives, as a sorted set, and the copies that bring it.
    received: Vec<S::Message>,
    arriving: Vec<Sent>,
    /// For each of its steps, how many steps of all nodes came before.
    turns: PerStep<usize>,
    crashed: bool,
}

/// Why a move was not made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Refusal {
    NotInFlight,
    /// The network does not allow it.
    Forbidden,
}

/// A step that has been taken. Its facts and messages are in the trace.
pub(crate) struct Taken {
    pub(crate) at: StepId,
    pub(crate) eval_errors: Vec<EvalError>,
}

impl<'a, S: Stepper> Executor<'a, S> {
    pub(crate) fn new(stepper: &'a S, network: Network, cancel: &'a CancelToken) -> Self {
        let names = stepper.program().nodes();
        let nodes = names.indices().map(|node| Node {
            memory: stepper.initial_memory(node),
            received: Vec::new(),
            arriving: Vec::new(),
            turns: PerStep::new(),
            crashed: false,
        });
        Self {
            stepper,
            network,
            cancel,
            nodes: nodes.collect(),
            in_flight: Buffers::new(names.len()),
            trace: Trace::empty(stepper.program(), Semantics::Causal),
            steps: 0,
            lost: 0,
        }
    }

    /// The run so far. It is a window once every node has taken a step.
    pub(crate) fn trace(&self) -> &Trace {
        &self.trace
    }

    pub(crate) fn into_trace(self) -> Trace {
        self.trace
    }

    pub(crate) fn nodes(&self) -> impl Iterator<Item = NodeId> + Clone + use<S> {
        (0..self.nodes.len()).map(NodeId::new)
    }

    /// The step that `node` takes next.
    pub(crate) fn time(&self, node: NodeId) -> Time {
        self.nodes[node].turns.next_idx()
    }

    /// How many steps of all nodes were taken before this one.
    pub(crate) fn turn(&self, at: StepId) -> usize {
        self.nodes[at.node].turns[at.time]
    }

    pub(crate) fn memory(&self, node: NodeId) -> &S::Memory {
        &self.nodes[node].memory
    }

    /// What has been delivered for the node's next step.
    pub(crate) fn input(&self, node: NodeId) -> StepInput<'_, S::Message> {
        StepInput { received: &self.nodes[node].received }
    }

    pub(crate) fn in_flight(&self) -> &Buffers<S::Message> {
        &self.in_flight
    }

    /// Has `copy` of a message, or else the oldest, arrive at the next step of `to`.
    pub(crate) fn deliver(
        &mut self,
        to: NodeId,
        message: &S::Message,
        copy: Option<Sent>,
    ) -> Result<(), Refusal> {
        // No rule of the network limits the order or the number of receipts.
        let Network { lose: _, crash: _ } = self.network;
        if self.nodes[to].crashed {
            return Err(Refusal::Forbidden);
        }
        let copy = self.in_flight.take(to, message, copy).ok_or(Refusal::NotInFlight)?;
        self.nodes[to].receive(message.clone(), [copy]);
        Ok(())
    }

    pub(crate) fn may_lose(&self, copy: Sent) -> bool {
        self.network.may_lose(self.lost, copy.from.node, self.trace[copy].to)
    }

    pub(crate) fn lose(&mut self, message: &S::Message, copy: Sent) -> Result<(), Refusal> {
        if !self.may_lose(copy) {
            return Err(Refusal::Forbidden);
        }
        self.in_flight
            .take(self.trace[copy].to, message, Some(copy))
            .ok_or(Refusal::NotInFlight)?;
        self.trace[copy].arrives = Arrival::Lost;
        self.lost += 1;
        Ok(())
    }

    /// Stops a node for good. What is sent to it stays in flight.
    pub(crate) fn crash(&mut self, node: NodeId) -> Result<(), Refusal> {
        let others = self.nodes().filter(|&other| other != node && self.nodes[other].crashed);
        if !self.network.may_crash(others.count(), self.nodes.len()) {
            return Err(Refusal::Forbidden);
        }
        self.nodes[node].crashed = true;
        Ok(())
    }

    /// Takes the next step of a node that has not crashed, with all that has been delivered to it.
    pub(crate) fn step(&mut self, node: NodeId) -> Result<Taken, Stop> {
        Ok(self.commit(node, self.preview(node)?))
    }

    /// What [`Self::step`] would come to, for a caller that may decide against it.
    pub(crate) fn preview(&self, node: NodeId) -> Result<TransitionOf<S>, Stop> {
        self.cancel.check()?;
        let (time, memory) = (self.time(node), self.memory(node));
        self.stepper.try_step(node, time, memory, self.input(node), self.cancel)
    }

    /// Takes the step that [`Self::preview`] has just given for `node`.
    pub(crate) fn commit(&mut self, node: NodeId, transition: TransitionOf<S>) -> Taken {
        assert!(!self.nodes[node].crashed, "a node that has crashed takes no step");
        let Transition { facts, memory, sent, eval_errors, effort: _ } = transition;
        let step = self.stepper.record(node, self.input(node), facts, &sent);
        let at = StepId { node, time: self.trace.node_traces[node].steps.push(step) };
        let state = &mut self.nodes[node];
        state.memory = memory;
        state.turns.push(self.steps);
        self.steps += 1;
        state.received.clear();
        for copy in state.arriving.drain(..) {
            self.trace[copy].arrives = Arrival::At(at.time);
        }
        for (position, message) in sent.into_iter().enumerate() {
            self.in_flight.send(message.to, message.fact, Sent { from: at, position });
        }
        Taken { at, eval_errors }
    }

    /// Runs rounds until one would start in the same state as an earlier one, and returns each
    /// node's time at that earlier start.
    ///
    /// A round delivers all copies of the messages that are `due`, and then calls `turn` for each
    /// living node, which should step it. If a turn returns false, that round is the last, and the
    /// result is `None`.
    pub(crate) fn rounds(
        &mut self,
        due: &dyn Fn(&S::Message) -> bool,
        turn: &mut dyn FnMut(&mut Self, NodeId) -> Result<bool, Stop>,
    ) -> Result<Option<PerNode<Time>>, Stop> {
        let Network { lose: _, crash: _ } = self.network;
        let living: Vec<_> = self.nodes().filter(|&node| !self.nodes[node].crashed).collect();
        let mut seen = FxHashMap::default();
        loop {
            self.cancel.check()?;
            // Copies of one message arrive together, so their number is no part of the state.
            let state = living.iter().map(|&node| {
                let phase = self.stepper.phase(node, self.time(node))?;
                let waiting: Vec<_> = self.in_flight.to(node).keys().cloned().collect();
                Some((phase, self.memory(node).clone(), waiting))
            });
            let times = self.nodes().map(|node| self.time(node)).collect();
            if let Some(state) = state.collect::<Option<Vec<_>>>()
                && let Some(earlier) = seen.insert(state, times)
            {
                return Ok(Some(earlier));
            }
            for &node in &living {
                for (message, copies) in self.in_flight.take_all(node, due) {
                    self.nodes[node].receive(message, copies);
                }
            }
            let mut goes_on = true;
            for &node in &living {
                goes_on &= turn(self, node)?;
            }
            if !goes_on {
                return Ok(None);
            }
        }
    }
}

impl<S: Stepper> Node<S> {
    fn receive(&mut self, message: S::Message, copies: impl IntoIterator<Item = Sent>) {
        if let Err(at) = self.received.binary_search(&message) {
            self.received.insert(at, message);
        }
        self.arriving.extend(copies);
    }
}
