//! A causal run that is built move by move.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::interpreter::{EvalError, Interpreter};
use super::step::TransitionOf;
use super::trace::{Arrival, Semantics, Sent, StepId, Trace};
use super::{Buffers, Network, StepInput, Stepper, Transition};
use crate::cancel::{CancelToken, Stop};
use crate::data::{Fact, NodeId, PerNode, PerStep, Time};
use crate::program::Marks;

/// The state of all nodes and of the messages between them, and the trace that led to it.
///
/// The moves are [`deliver`](Self::deliver), [`choose`](Self::choose), [`step`](Self::step),
/// [`lose`](Self::lose), [`restart`](Self::restart) and [`crash`](Self::crash). The caller chooses them.
/// One that the network forbids changes nothing. It is the caller who keeps the choices of a step
/// within `#serial`.
pub(crate) struct Executor<'a, S: Stepper> {
    stepper: &'a S,
    network: Network,
    cancel: &'a CancelToken,
    nodes: PerNode<Node<S>>,
    in_flight: Buffers<S::Message>,
    /// The copies in each queue, oldest first, by sender, addressee and `#fifo`.
    queues: BTreeMap<(NodeId, NodeId, usize), VecDeque<Sent>>,
    /// Some relation has marks. Otherwise none is looked up.
    has_marks: bool,
    trace: Trace,
    steps: usize,
    lost: usize,
    restarts: usize,
}

struct Node<S: Stepper> {
    memory: S::Memory,
    /// What its next step receives, as a sorted set, and the copies that bring it.
    received: Vec<S::Message>,
    arriving: Vec<Sent>,
    /// For each of its steps, how many steps of all nodes came before.
    turns: PerStep<usize>,
    crashed: bool,
    chosen: Vec<Fact>,
    /// What it has received of the relations that are logged or duplicating.
    heard: BTreeSet<S::Message>,
    /// The replays and notices in flight to it, with repeats.
    unsent: Vec<S::Message>,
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
            chosen: Vec::new(),
            heard: BTreeSet::new(),
            unsent: Vec::new(),
        });
        Self {
            stepper,
            network,
            cancel,
            nodes: nodes.collect(),
            in_flight: Buffers::new(names.len()),
            trace: Trace::empty(stepper.program(), Semantics::Causal),
            queues: BTreeMap::new(),
            has_marks: stepper.program().marked(|it| it != Marks::default()).next().is_some(),
            steps: 0,
            lost: 0,
            restarts: 0,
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

    pub(crate) fn stepper(&self) -> &'a S {
        self.stepper
    }

    pub(crate) fn has_crashed(&self, node: NodeId) -> bool {
        self.nodes[node].crashed
    }

    pub(crate) fn memory(&self, node: NodeId) -> &S::Memory {
        &self.nodes[node].memory
    }

    /// What has been delivered and chosen for the node's next step.
    pub(crate) fn input(&self, node: NodeId) -> StepInput<'_, S::Message> {
        StepInput { received: &self.nodes[node].received, chosen: &self.nodes[node].chosen }
    }

    pub(crate) fn in_flight(&self) -> &Buffers<S::Message> {
        &self.in_flight
    }

    /// The replays and notices in flight to a node, with repeats.
    pub(crate) fn unsent(&self, node: NodeId) -> &[S::Message] {
        &self.nodes[node].unsent
    }

    /// The duplicating messages that have arrived at a node, and so may arrive again.
    pub(crate) fn repeatable(&self, node: NodeId) -> impl Iterator<Item = &S::Message> {
        self.nodes[node].heard.iter().filter(|message| self.marks(message).duplicating)
    }

    /// The copies in each queue, oldest first, by sender, addressee and `#fifo`. None is empty.
    pub(crate) fn queues(&self) -> &BTreeMap<(NodeId, NodeId, usize), VecDeque<Sent>> {
        &self.queues
    }

    fn marks(&self, message: &S::Message) -> Marks {
        let relation = self.has_marks.then(|| self.stepper.fact(message).relation);
        relation.map(|relation| self.stepper.program().marks(relation)).unwrap_or_default()
    }

    fn queue_of(&self, copy: Sent) -> Option<(NodeId, NodeId, usize)> {
        let message = self.has_marks.then(|| &self.trace[copy])?;
        Some((
            copy.from.node,
            message.to,
            self.stepper.program().marks(message.fact.relation).queue?,
        ))
    }

    /// The copies that must arrive, or be lost, before `copy` may arrive.
    pub(crate) fn ahead_of(&self, copy: Sent) -> impl Iterator<Item = Sent> {
        let queue = self.queue_of(copy).and_then(|queue| self.queues.get(&queue));
        queue
            .into_iter()
            .flatten()
            .copied()
            .take_while(move |other| other.from.time < copy.from.time)
    }

    /// Takes `copy` out of flight.
    fn take(&mut self, message: &S::Message, copy: Sent) -> Result<(), Refusal> {
        self.in_flight
            .take(self.trace[copy].to, message, Some(copy))
            .ok_or(Refusal::NotInFlight)?;
        self.dequeue(copy);
        Ok(())
    }

    fn dequeue(&mut self, copy: Sent) {
        if let Some((key, queue)) =
            self.queue_of(copy).and_then(|key| Some((key, self.queues.get_mut(&key)?)))
        {
            queue.iter().position(|other| *other == copy).map(|at| queue.remove(at));
            if queue.is_empty() {
                self.queues.remove(&key);
            }
        }
    }

    fn check_room(&self, to: NodeId) -> Result<(), Refusal> {
        let is_full = self.stepper.program().is_serial() && !self.nodes[to].received.is_empty();
        if self.nodes[to].crashed || is_full { Err(Refusal::Forbidden) } else { Ok(()) }
    }

    /// Has `copy` of a message arrive at the next step of `to`. With no `copy`, it is the oldest that
    /// nothing holds up, or else one that [was not sent](Self::deliver_unsent).
    pub(crate) fn deliver(
        &mut self,
        to: NodeId,
        message: &S::Message,
        copy: Option<Sent>,
    ) -> Result<(), Refusal> {
        self.check_room(to)?;
        let is_first = |copy: &Sent| self.ahead_of(*copy).next().is_none();
        let mut copies = self.in_flight.to(to).get(message).into_iter().flatten().copied();
        let Some(copy) = copy.or_else(|| copies.find(is_first)) else {
            return self.deliver_unsent(to, message);
        };
        if !is_first(&copy) || self.trace[copy].to != to {
            return Err(Refusal::Forbidden);
        }
        self.take(message, copy)?;
        self.nodes[to].receive(message.clone(), [copy]);
        Ok(())
    }

    /// Has a replay, a notice or a repeat arrive at the next step of `to`.
    pub(crate) fn deliver_unsent(
        &mut self,
        to: NodeId,
        message: &S::Message,
    ) -> Result<(), Refusal> {
        self.check_room(to)?;
        let (repeats, node) = (self.marks(message).duplicating, &mut self.nodes[to]);
        match node.unsent.iter().position(|other| other == message) {
            Some(at) => drop(node.unsent.remove(at)),
            None if repeats && node.heard.contains(message) => {}
            None => return Err(Refusal::NotInFlight),
        }
        node.receive(message.clone(), []);
        Ok(())
    }

    /// Sets the choices of the node's next step, as [`StepInput::chosen`] has them. A restart stays.
    pub(crate) fn choose(&mut self, node: NodeId, facts: impl IntoIterator<Item = Fact>) {
        let (start, chosen) = (Fact::start(), &mut self.nodes[node].chosen);
        chosen.retain(|fact| *fact == start);
        chosen.extend(facts.into_iter().filter(|fact| *fact != start));
        chosen.sort_unstable();
    }

    pub(crate) fn is_lossy(&self, copy: Sent) -> bool {
        self.has_marks && self.stepper.program().marks(self.trace[copy].fact.relation).lossy
    }

    pub(crate) fn may_lose(&self, copy: Sent) -> bool {
        self.is_lossy(copy) || self.network.may_lose(self.lost, copy.from.node, self.trace[copy].to)
    }

    pub(crate) fn lose(&mut self, message: &S::Message, copy: Sent) -> Result<(), Refusal> {
        if !self.may_lose(copy) {
            return Err(Refusal::Forbidden);
        }
        self.take(message, copy)?;
        self.trace[copy].arrives = Arrival::Lost;
        self.lost += usize::from(!self.is_lossy(copy));
        Ok(())
    }

    /// Restarts a node before its next step, and puts what it has logged in flight to it again.
    pub(crate) fn restart(&mut self, node: NodeId) -> Result<(), Refusal> {
        let Network { lose: _, crash: _, restart } = self.network;
        let (time, is_reliable) = (self.time(node), self.stepper.program().is_reliable(node));
        if self.restarts >= restart
            || time == 0
            || is_reliable
            || self.nodes[node].crashed
            || self.input(node).restarts(time)
        {
            return Err(Refusal::Forbidden);
        }
        self.restarts += 1;
        let replays = self.nodes[node]
            .heard
            .iter()
            .filter(|message| self.marks(message).logged)
            .cloned()
            .collect_vec();
        let node = &mut self.nodes[node];
        node.unsent.extend(replays);
        node.chosen.push(Fact::start());
        node.chosen.sort_unstable();
        Ok(())
    }

    /// Stops a node for good, and has each detector tell the others. What is sent to it stays in flight.
    pub(crate) fn crash(&mut self, node: NodeId) -> Result<(), Refusal> {
        let (program, others) =
            (self.stepper.program(), self.nodes().filter(|&other| other != node));
        let crashed = others.clone().filter(|&other| self.nodes[other].crashed).count();
        if !self.network.may_crash(crashed, self.nodes.len()) || program.is_reliable(node) {
            return Err(Refusal::Forbidden);
        }
        if !std::mem::replace(&mut self.nodes[node].crashed, true) {
            for (relation, to) in program.marked(|it| it.detector).cartesian_product(others) {
                let notice = Fact::new(relation, [program.nodes()[node].value()]);
                self.nodes[to].unsent.extend(self.stepper.message(to, &notice));
            }
        }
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
        if self.has_marks {
            self.note_receipts(at);
        }
        let state = &mut self.nodes[node];
        state.memory = memory;
        state.turns.push(self.steps);
        self.steps += 1;
        state.received.clear();
        state.chosen.clear();
        for copy in state.arriving.drain(..) {
            self.trace[copy].arrives = Arrival::At(at.time);
        }
        for (position, message) in sent.into_iter().enumerate() {
            let copy = Sent { from: at, position };
            self.in_flight.send(message.to, message.fact, copy);
            if let Some(queue) = self.queue_of(copy) {
                self.queues.entry(queue).or_default().push_back(copy);
            }
        }
        Taken { at, eval_errors }
    }

    /// Notes what the step `at` receives that may come again, or that tells of a crash.
    fn note_receipts(&mut self, at: StepId) {
        for message in self.nodes[at.node].received.clone() {
            let Marks { logged, duplicating, detector, .. } = self.marks(&message);
            let is_first = (logged || duplicating || detector)
                && self.nodes[at.node].heard.insert(message.clone());
            let crashed = (is_first && detector)
                .then(|| self.stepper.program().node_id(self.stepper.fact(&message).args[0]));
            if let Some(notices) =
                crashed.flatten().map(|node| &mut self.trace.node_traces[node].notices)
                && let Err(place) = notices.binary_search(&at)
            {
                notices.insert(place, at);
            }
        }
    }

    /// Runs rounds until one would start in the same state as an earlier one, and returns each
    /// node's time at that earlier start.
    ///
    /// A round delivers all copies of the messages that are `due`, and then calls `turn` for each
    /// living node, which should step it. If a turn returns false, that round is the last, and the
    /// result is `None`. Under `#serial`, a node gets a turn for each copy.
    pub(crate) fn rounds(
        &mut self,
        due: &dyn Fn(&S::Message) -> bool,
        turn: &mut dyn FnMut(&mut Self, NodeId) -> Result<bool, Stop>,
    ) -> Result<Option<PerNode<Time>>, Stop> {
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
            let arrivals = living.iter().map(|&node| self.take_due(node, due)).collect_vec();
            let mut goes_on = true;
            for (&node, arrivals) in living.iter().zip(arrivals) {
                for (message, copy) in arrivals {
                    if self.check_room(node).is_err() {
                        goes_on = goes_on && turn(self, node)?;
                    }
                    if self.check_room(node).is_ok() {
                        self.nodes[node].receive(message, copy);
                    }
                }
                goes_on &= turn(self, node)?;
            }
            if !goes_on {
                return Ok(None);
            }
        }
    }

    /// Takes out of flight the messages to `node` that are `due`, in the order of their sending if that matters.
    fn take_due(
        &mut self,
        node: NodeId,
        due: &dyn Fn(&S::Message) -> bool,
    ) -> Vec<(S::Message, Option<Sent>)> {
        let mut taken = Vec::new();
        for (message, copies) in self.in_flight.take_all(node, due) {
            taken.extend(copies.into_iter().map(|copy| (message.clone(), Some(copy))));
        }
        if self.has_marks {
            taken.sort_by_key(|(_, copy)| copy.map(|copy| self.turn(copy.from)));
            taken.iter().filter_map(|(_, copy)| *copy).for_each(|copy| self.dequeue(copy));
            taken.extend(
                self.nodes[node].unsent.extract_if(.., |it| due(it)).map(|message| (message, None)),
            );
        }
        taken
    }
}

impl Executor<'_, Interpreter> {
    /// Whether a step that receives `fact` would have to choose an event too, which `#serial` forbids.
    pub(crate) fn must_choose_event(
        &self,
        node: NodeId,
        fact: &Fact,
        cancel: &CancelToken,
    ) -> Result<bool, Stop> {
        let program = self.stepper.program();
        let is_event = |relation| program.marks(relation).serial;
        if !program.choice_rules().any(|(it, _)| is_event(it.head.relation) && !it.is_optional()) {
            return Ok(false);
        }
        let input = StepInput { received: std::slice::from_ref(fact), ..self.input(node) };
        let step =
            self.stepper.try_step(node, self.time(node), self.memory(node), input, cancel)?;
        Ok(step.facts.iter().any(|fact| is_event(fact.relation)))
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
