//! A run that is built move by move, with the network in our hands.

use std::collections::{BTreeMap, VecDeque};

use crate::cancel::{CancelToken, Stop};
use crate::data::{Fact, NodeId, PerNode, Time};
use crate::model::StepInput;
use crate::model::interpreter::{EvalError, Interpreter};
use crate::model::trace::{Arrival, NodeTrace, Semantics, Step, StepId, Trace};
use crate::program::Program;

/// A node takes its next step. A list of moves is a *schedule*.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Move {
    pub(crate) node: NodeId,
    /// Sorted, each once.
    pub(crate) received: Vec<Fact>,
}

/// A way in which the messages of a step arrive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Delivery {
    Alone,
    Together,
    /// The addressee has taken a step since the message was sent.
    Late,
    /// A message that was sent to the same node earlier is still in flight.
    OutOfOrder,
}

/// One copy of a message, in flight.
#[derive(Clone, Copy, Debug)]
struct Parcel {
    /// The move that sent it, and its place in that step's list.
    turn: usize,
    position: usize,
    /// The addressee's first step after the send.
    earliest: Time,
}

/// A causal run, with the order in which its steps were taken. A node may have taken none.
#[derive(Clone, Debug)]
pub(crate) struct Execution {
    pub(crate) trace: Trace,
    pub(crate) order: Vec<StepId>,
    memory: PerNode<Vec<Fact>>,
    /// The copies on each channel, oldest first. None of the queues is empty.
    buffers: PerNode<BTreeMap<Fact, VecDeque<Parcel>>>,
}

impl Execution {
    pub(crate) fn new(program: &Program) -> Self {
        let nodes = program.nodes().iter();
        let node_traces = nodes.clone().map(|node| NodeTrace::new(node.name)).collect();
        Self {
            trace: Trace { semantics: Semantics::Causal, node_traces },
            order: Vec::new(),
            memory: nodes.clone().map(|_| Vec::new()).collect(),
            buffers: nodes.map(|_| BTreeMap::new()).collect(),
        }
    }

    /// The run of a schedule, as far as [`Self::follow`] goes.
    pub(crate) fn along(
        interpreter: &Interpreter,
        schedule: &[Move],
        cancel: &CancelToken,
    ) -> Result<Self, Stop> {
        let mut execution = Self::new(interpreter.program());
        for next in schedule {
            cancel.check()?;
            if execution.follow(interpreter, next).is_none() {
                break;
            }
        }
        Ok(execution)
    }

    /// Makes a move without the receipts that are not in flight. `None` if evaluation fails.
    pub(super) fn follow(&mut self, interpreter: &Interpreter, next: &Move) -> Option<StepId> {
        let mut next = next.clone();
        next.received.retain(|fact| self.is_in_flight(next.node, fact));
        self.take(interpreter, next).ok()
    }

    pub(super) fn schedule(&self) -> Vec<Move> {
        let made = |&at: &StepId| Move { node: at.node, received: self.trace[at].received.clone() };
        self.order.iter().map(made).collect()
    }

    /// The step that `node` takes next.
    pub(super) fn clock(&self, node: NodeId) -> Time {
        self.trace.node_traces[node].steps.next_idx()
    }

    pub(super) fn is_in_flight(&self, node: NodeId, fact: &Fact) -> bool {
        self.buffers[node].contains_key(fact)
    }

    /// The facts in flight to `node`, each with the turn at which its oldest copy was sent.
    pub(super) fn in_flight(&self, node: NodeId) -> impl ExactSizeIterator<Item = (&Fact, usize)> {
        self.buffers[node].iter().map(|(fact, copies)| (fact, copies[0].turn))
    }

    /// How each of a move's receipts, which must be in flight, would arrive.
    pub(super) fn deliveries<'a>(&self, next: &'a Move) -> Vec<(&'a Fact, Delivery)> {
        let left = self
            .in_flight(next.node)
            .filter(|(fact, _)| next.received.binary_search(fact).is_err());
        let oldest_left = left.map(|(_, turn)| turn).min();
        let ways = next.received.iter().flat_map(|fact| {
            let parcel = self.buffers[next.node][fact][0];
            let ways = [
                Some(if next.received.len() == 1 { Delivery::Alone } else { Delivery::Together }),
                (parcel.earliest < self.clock(next.node)).then_some(Delivery::Late),
                oldest_left.filter(|&turn| turn < parcel.turn).map(|_| Delivery::OutOfOrder),
            ];
            ways.into_iter().flatten().map(move |way| (fact, way))
        });
        ways.collect()
    }

    /// Makes a move, whose receipts must be in flight. After an error nothing has changed.
    pub(super) fn take(
        &mut self,
        interpreter: &Interpreter,
        next: Move,
    ) -> Result<StepId, EvalError> {
        let Move { node, received } = next;
        let at = StepId { node, time: self.clock(node) };
        let transition =
            interpreter.step(node, at.time, &self.memory[node], StepInput { received: &received });
        if let Some(eval_error) = transition.eval_errors.into_iter().next() {
            return Err(eval_error);
        }
        received.iter().for_each(|fact| self.deliver(at, fact));
        self.memory[node] = transition.memory;
        let step = Step { facts: transition.facts, received, sent: transition.sent };
        self.trace.node_traces[node].steps.push(step);
        for (position, message) in self.trace[at].sent.iter().enumerate() {
            let parcel =
                Parcel { turn: self.order.len(), position, earliest: self.clock(message.to) };
            self.buffers[message.to].entry(message.fact.clone()).or_default().push_back(parcel);
        }
        self.order.push(at);
        Ok(at)
    }

    fn deliver(&mut self, at: StepId, fact: &Fact) {
        let copies = self.buffers[at.node].get_mut(fact).expect("the receipt is in flight");
        let parcel = copies.pop_front().expect("no queue is empty");
        if copies.is_empty() {
            self.buffers[at.node].remove(fact);
        }
        self.trace[self.order[parcel.turn]].sent[parcel.position].arrives = Arrival::At(at.time);
    }
}
