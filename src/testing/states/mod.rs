//! The graph of a program's states, on the interpreter and with no reduction at all.
//!
//! A step receives any set of messages, and any number of copies of each. The graph ends where a
//! channel would have too many copies, or where it has too many edges. So all that it shows is real,
//! at whatever depth, though there may be more.

mod goals;

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::cancel::CancelToken;
use crate::data::{Fact, NodeId, Relation, Time};
use crate::model::interpreter::{EvalErrorKind, Interpreter};
use crate::model::{Network, StepInput, Transition};
use crate::program::{Marks, Program};

/// Where the graph ends: the copies of a message, the edges, the batches in a queue, and the ways in which
/// messages arrive at one step. More makes more graphs whole, and slows the tests.
const MOST_COPIES: usize = 2;
const MOST_EDGES: usize = 6000;
const MOST_BATCHES: usize = 3;
const MOST_WAYS: usize = 64;

/// The number of a node's fact.
type Held = usize;

/// An addressee, a sender and a `#fifo`.
type Queue = (NodeId, NodeId, usize);

/// The next memory, the view and the messages.
type Outcome = (BTreeSet<Held>, usize, Vec<Held>);

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct State {
    /// Each living node's step, as far as that matters, and its memory.
    nodes: Vec<Option<(usize, BTreeSet<Held>)>>,
    in_flight: BTreeMap<Held, usize>,
    /// The batches of each queue, oldest first. None is empty.
    queues: BTreeMap<Queue, Vec<BTreeSet<Held>>>,
    /// The duplicating messages that have been sent, and the logged ones that have been received.
    known: BTreeSet<Held>,
    /// The nodes whose next step follows a restart.
    restarting: BTreeSet<NodeId>,
    restarts: usize,
    lost: usize,
    /// What has held, of the relations that are recorded.
    past: BTreeSet<Held>,
}

#[derive(Clone)]
struct Edge {
    from: usize,
    to: usize,
    node: NodeId,
    received: Vec<Held>,
    /// The queues that it takes from.
    served: Vec<Queue>,
    /// What it sends to nodes that live, lost or not.
    sent: Vec<Held>,
    /// The number of its facts, as a view.
    view: usize,
}

pub(crate) struct StateGraph<'a> {
    program: &'a Program,
    facts: IndexSet<(NodeId, Fact)>,
    states: IndexSet<State>,
    views: IndexSet<BTreeSet<Held>>,
    edges: Vec<Edge>,
    errors: BTreeSet<EvalErrorKind>,
    /// Nothing was left out.
    is_whole: bool,
}

impl<'a> StateGraph<'a> {
    pub(crate) fn new(
        interpreter: &'a Interpreter,
        network: Network,
        recorded: &[Relation],
    ) -> Self {
        let program = interpreter.program();
        let nodes = program.nodes().iter().map(|_| Some((0, BTreeSet::new()))).collect();
        let start = State { nodes, ..State::default() };
        let (facts, views, edges, errors) = Default::default();
        let mut graph = Self {
            program,
            facts,
            states: IndexSet::from([start]),
            views,
            edges,
            errors,
            is_whole: true,
        };
        let mut steps = FxHashMap::default();
        for from in 0.. {
            let Some(state) = graph.states.get_index(from).cloned() else { break };
            if graph.edges.len() >= MOST_EDGES {
                graph.is_whole = false;
                break;
            }
            let living = program
                .nodes()
                .indices()
                .zip(&state.nodes)
                .filter_map(|(id, it)| Some((id, it.as_ref()?)));
            for (node, (time, memory)) in living {
                for (mut next, copies, served) in graph.arrivals(&state, node) {
                    let (received, restarts) = (
                        copies.iter().copied().sorted().dedup().collect_vec(),
                        next.restarting.remove(&node),
                    );
                    let key = (node, *time, memory.clone(), received.clone(), restarts);
                    let outcomes = steps.entry(key).or_insert_with(|| {
                        graph.steps(interpreter, (node, *time), memory, &received, restarts)
                    });
                    for (memory, view, sent) in outcomes.iter() {
                        let events = graph.views[*view]
                            .iter()
                            .filter(|held| graph.marks(**held).serial)
                            .count();
                        if program.is_serial() && events + copies.len() > 1 {
                            continue;
                        }
                        let mut next = next.clone();
                        let settled = program.nodes()[node]
                            .earliest_loop()
                            .index()
                            .max(network.restart.min(1));
                        next.nodes[node.index()] = Some(((time + 1).min(settled), memory.clone()));
                        next.known.extend(received.iter().filter(|held| {
                            graph.marks(**held).logged && next.restarts < network.restart
                        }));
                        next.past.extend(
                            graph.views[*view]
                                .iter()
                                .filter(|held| recorded.contains(&graph.facts[**held].1.relation)),
                        );
                        let sent = sent
                            .iter()
                            .copied()
                            .filter(|held| next.nodes[graph.facts[*held].0.index()].is_some())
                            .collect();
                        graph.send(
                            next,
                            network,
                            Edge {
                                from,
                                to: 0,
                                node,
                                received: received.clone(),
                                served: served.clone(),
                                sent,
                                view: *view,
                            },
                        );
                    }
                }
                if !program.is_reliable(node) {
                    graph.add_faults(&state, node, network);
                }
            }
        }
        graph
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.is_whole
    }

    fn marks(&self, held: Held) -> Marks {
        self.program.marks(self.facts[held].1.relation)
    }

    /// Each way in which messages can arrive at a step: what is left, the copies, and their queues.
    fn arrivals(&mut self, state: &State, node: NodeId) -> Vec<(State, Vec<Held>, Vec<Queue>)> {
        let mut ways = vec![(state.clone(), Vec::new(), Vec::new())];
        let is_own = |held: &Held| self.facts[*held].0 == node;
        let repeats =
            state.known.iter().filter(|held| self.marks(**held).duplicating).map(|held| (held, &1));
        for (&held, &count) in
            state.in_flight.iter().chain(repeats).filter(|(held, _)| is_own(held))
        {
            let taking = ways.into_iter().cartesian_product(0..=count).map(
                |((mut left, mut copies, served), taken)| {
                    left.in_flight.entry(held).and_modify(|count| *count -= taken);
                    left.in_flight.retain(|_, count| *count > 0);
                    copies.extend(std::iter::repeat_n(held, taken));
                    (left, copies, served)
                },
            );
            ways = taking.take(MOST_WAYS + 1).collect();
        }
        for (&queue, batches) in state.queues.iter().filter(|(queue, _)| queue.0 == node) {
            // Some whole batches, and then a part of the next.
            let parts = batches.iter().enumerate().flat_map(|(at, batch)| {
                batch.iter().copied().powerset().skip(1).map(move |part| (at, part))
            });
            let parts = parts.collect_vec();
            let taking = ways.iter().cloned().cartesian_product(&parts).map(
                |((mut left, mut copies, mut served), (at, part))| {
                    let mut rest = batches[*at..].to_vec();
                    rest[0].retain(|held| !part.contains(held));
                    rest.retain(|batch| !batch.is_empty());
                    left.queues.insert(queue, rest);
                    left.queues.retain(|_, batches| !batches.is_empty());
                    copies.extend(batches[..*at].iter().flatten().chain(part));
                    served.push(queue);
                    (left, copies, served)
                },
            );
            ways.extend(taking.take(MOST_WAYS).collect_vec());
        }
        self.is_whole &= ways.len() <= MOST_WAYS;
        ways.truncate(MOST_WAYS);
        ways
    }

    /// Adds the states in which `node` has crashed, or is about to restart.
    fn add_faults(&mut self, state: &State, node: NodeId, network: Network) {
        let (program, crashed) =
            (self.program, state.nodes.iter().filter(|it| it.is_none()).count());
        if state.restarting.contains(&node) {
            return;
        }
        if network.may_crash(crashed, state.nodes.len()) {
            let mut next = state.clone();
            next.nodes[node.index()] = None;
            next.in_flight.retain(|held, _| self.facts[*held].0 != node);
            next.queues.retain(|queue, _| queue.0 != node);
            let living =
                program.nodes().indices().filter(|other| next.nodes[other.index()].is_some());
            let notices = living.cartesian_product(program.marked(|it| it.detector));
            let notices = notices
                .map(|(to, relation)| {
                    self.facts
                        .insert_full((to, Fact::new(relation, [program.nodes()[node].value()])))
                        .0
                })
                .collect_vec();
            self.put_in_flight(next, &notices);
        }
        if state.restarts < network.restart
            && state.nodes[node.index()].as_ref().is_some_and(|(time, _)| *time > 0)
        {
            let mut next = State { restarts: state.restarts + 1, ..state.clone() };
            next.restarting.insert(node);
            let replays = state
                .known
                .iter()
                .copied()
                .filter(|held| self.facts[*held].0 == node && self.marks(*held).logged);
            self.put_in_flight(next, &replays.collect_vec());
        }
    }

    /// Adds a state for each way to put in flight these messages, which no step sends.
    fn put_in_flight(&mut self, state: State, messages: &[Held]) {
        for lost in messages.iter().filter(|held| self.marks(**held).lossy).powerset().collect_vec()
        {
            let mut next = state.clone();
            messages
                .iter()
                .filter(|held| !lost.contains(held))
                .for_each(|held| *next.in_flight.entry(*held).or_default() += 1);
            self.states.insert(next);
        }
    }

    /// The outcome of each choice that leads to no evaluation error.
    fn steps(
        &mut self,
        interpreter: &Interpreter,
        (node, time): (NodeId, usize),
        memory: &BTreeSet<Held>,
        received: &[Held],
        restarts: bool,
    ) -> Vec<Outcome> {
        let fact = |held: &Held| self.facts[*held].1.clone();
        let (memory, received) =
            (memory.iter().map(fact).collect_vec(), received.iter().map(fact).collect_vec());
        let input =
            StepInput { received: &received, chosen: &Vec::from_iter(restarts.then(Fact::start)) };
        let choices = interpreter
            .every_choice((node, Time::new(time)), &memory, input, &CancelToken::default())
            .unwrap();
        let outcomes = choices.iter().filter_map(|chosen| {
            let Transition { facts, memory, sent, eval_errors, .. } = interpreter.step(
                node,
                Time::new(time),
                &memory,
                StepInput { received: &received, chosen },
            );
            self.errors.extend(eval_errors.iter().map(|error| error.kind).max());
            eval_errors.is_empty().then_some(())?;
            let given = &self.program.nodes()[node];
            let facts =
                facts.into_iter().chain(given.facts.iter().chain(given.timed_at(time)).cloned());
            let mut number = |node, fact| self.facts.insert_full((node, fact)).0;
            let view = facts.map(|fact| number(node, fact)).collect();
            let memory = memory.into_iter().map(|fact| number(node, fact)).collect();
            let sent = sent.into_iter().map(|sent| number(sent.to, sent.fact)).collect();
            Some((memory, self.views.insert_full(view).0, sent))
        });
        outcomes.collect()
    }

    /// Adds `edge` for each way to lose some of the messages that it sends.
    fn send(&mut self, state: State, network: Network, edge: Edge) {
        let may_be_lost = |held: &&Held| {
            let marks = self.marks(**held);
            !marks.duplicating
                && (marks.lossy || network.lose > 0 && self.facts[**held].0 != edge.node)
        };
        for lost in edge.sent.iter().filter(may_be_lost).powerset().collect_vec() {
            let mut next = state.clone();
            next.lost += lost.iter().filter(|held| !self.marks(***held).lossy).count();
            let mut batches = BTreeMap::<Queue, BTreeSet<Held>>::new();
            for &held in edge.sent.iter().filter(|held| !lost.contains(held)) {
                match self.marks(held) {
                    Marks { duplicating: true, .. } => _ = next.known.insert(held),
                    Marks { queue: Some(queue), .. } => {
                        _ = batches
                            .entry((self.facts[held].0, edge.node, queue))
                            .or_default()
                            .insert(held)
                    }
                    _ => *next.in_flight.entry(held).or_default() += 1,
                }
            }
            batches
                .into_iter()
                .for_each(|(queue, batch)| next.queues.entry(queue).or_default().push(batch));
            let fits = next.in_flight.values().all(|copies| *copies <= MOST_COPIES)
                && next.queues.values().all(|batches| batches.len() <= MOST_BATCHES);
            if next.lost <= network.lose {
                self.is_whole &= fits;
                self.edges.extend(
                    fits.then(|| Edge { to: self.states.insert_full(next).0, ..edge.clone() }),
                );
            }
        }
    }
}
