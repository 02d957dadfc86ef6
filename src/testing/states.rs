//! The graph of a program's states, on the interpreter and with no reduction at all.
//!
//! A step receives any set of messages, and any number of copies of each. The graph ends where a
//! channel would have too many copies, or where it has too many edges. So all that it shows is real,
//! at whatever depth, though there may be more.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::cancel::CancelToken;
use crate::data::{Fact, NodeId, Relation, Time};
use crate::encode::Goal;
use crate::model::interpreter::{EvalErrorKind, GateMaker, Interpreter};
use crate::model::trace::Output;
use crate::model::{Network, StepInput, Transition};
use crate::program::{Components, Mode, Program, Property};

const MOST_COPIES: usize = 2;
const MOST_EDGES: usize = 6000;

/// The number of a node's fact.
type Held = usize;

#[derive(Clone, PartialEq, Eq, Hash)]
struct State {
    /// Each living node's step, as far as that matters, and its memory.
    nodes: Vec<Option<(usize, BTreeSet<Held>)>>,
    in_flight: BTreeMap<Held, usize>,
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
}

impl<'a> StateGraph<'a> {
    pub(crate) fn new(
        interpreter: &'a Interpreter,
        network: Network,
        recorded: &[Relation],
    ) -> Self {
        let program = interpreter.program();
        let nodes = program.nodes().iter().map(|_| Some((0, BTreeSet::new()))).collect();
        let start = State { nodes, in_flight: BTreeMap::new(), lost: 0, past: BTreeSet::new() };
        let (facts, views, edges, errors) = Default::default();
        let mut graph =
            Self { program, facts, states: IndexSet::from([start]), views, edges, errors };
        let mut steps = FxHashMap::default();
        for from in 0.. {
            let Some(state) =
                graph.states.get_index(from).filter(|_| graph.edges.len() < MOST_EDGES).cloned()
            else {
                break;
            };
            for (node, (time, memory)) in program
                .nodes()
                .indices()
                .zip(&state.nodes)
                .filter_map(|(id, it)| Some((id, it.as_ref()?)))
            {
                let inbox = state
                    .in_flight
                    .iter()
                    .filter(|(held, _)| graph.facts[**held].0 == node)
                    .collect_vec();
                for taken in
                    inbox.iter().map(|(_, copies)| 0..=**copies).multi_cartesian_product().take(64)
                {
                    let mut next = state.clone();
                    inbox.iter().zip(&taken).for_each(|((held, _), taken)| {
                        *next.in_flight.get_mut(held).unwrap() -= taken
                    });
                    next.in_flight.retain(|_, copies| *copies > 0);
                    let received = inbox
                        .iter()
                        .zip(taken)
                        .filter(|(_, taken)| *taken > 0)
                        .map(|(it, _)| *it.0)
                        .collect_vec();
                    let key = (node, *time, memory.clone(), received.clone());
                    let step = steps
                        .entry(key)
                        .or_insert_with(|| graph.step(interpreter, node, *time, memory, &received));
                    let Some((memory, view, sent)) = step else { continue };
                    let time = (time + 1).min(program.nodes()[node].earliest_loop().index());
                    next.nodes[node.index()] = Some((time, memory.clone()));
                    next.past.extend(
                        graph.views[*view]
                            .iter()
                            .filter(|held| recorded.contains(&graph.facts[**held].1.relation)),
                    );
                    graph.send(
                        next,
                        sent,
                        network,
                        Edge { from, to: 0, node, received, view: *view },
                    );
                }
                let crashed = state.nodes.iter().filter(|it| it.is_none()).count();
                if network.may_crash(crashed, state.nodes.len()) {
                    let mut next = state.clone();
                    next.nodes[node.index()] = None;
                    next.in_flight.retain(|held, _| graph.facts[*held].0 != node);
                    graph.states.insert(next);
                }
            }
        }
        graph
    }

    /// The next memory, the view and the messages, unless the step has an evaluation error.
    fn step(
        &mut self,
        interpreter: &Interpreter,
        node: NodeId,
        time: usize,
        memory: &BTreeSet<Held>,
        received: &[Held],
    ) -> Option<(BTreeSet<Held>, usize, Vec<Held>)> {
        let fact = |held: &Held| self.facts[*held].1.clone();
        let (memory, received) =
            (memory.iter().map(fact).collect_vec(), received.iter().map(fact).collect_vec());
        let Transition { facts, memory, sent, eval_errors, .. } =
            interpreter.step(node, Time::new(time), &memory, StepInput { received: &received });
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
    }

    /// Adds `edge` for each way to lose some of the messages that it has `sent`.
    fn send(&mut self, state: State, sent: &[Held], network: Network, edge: Edge) {
        let sent = sent
            .iter()
            .copied()
            .filter(|held| state.nodes[self.facts[*held].0.index()].is_some())
            .collect_vec();
        let remote = sent.iter().filter(|held| self.facts[**held].0 != edge.node).collect_vec();
        for lost in
            remote.into_iter().powerset().take_while(|lost| state.lost + lost.len() <= network.lose)
        {
            let mut next = State { lost: state.lost + lost.len(), ..state.clone() };
            sent.iter()
                .filter(|held| !lost.contains(held))
                .for_each(|held| *next.in_flight.entry(*held).or_default() += 1);
            if next.in_flight.values().all(|copies| *copies <= MOST_COPIES) {
                self.edges.push(Edge { to: self.states.insert_full(next).0, ..edge.clone() });
            }
        }
    }

    /// The outputs of the runs that meet `goal`. Its mode must fit how the graph was made.
    pub(crate) fn outputs(&self, goal: Goal, per_node: bool) -> BTreeSet<Output> {
        let is_met = match goal {
            Goal::Arithmetic => self.errors.iter().any(|kind| *kind != EvalErrorKind::PastMaxInt),
            Goal::PastMaxInt => self.errors.contains(&EvalErrorKind::PastMaxInt),
            Goal::Property(id) => self.meets(&self.program.properties()[id]),
            Goal::Prefixes | Goal::PropertyArithmetic(_) => unreachable!("it is not asked that"),
            Goal::Outputs => {
                let is_output = |fact: &Fact| {
                    let signature = self.program.signature(fact.relation);
                    signature.output && signature.derived
                };
                let output = |views: Vec<usize>| {
                    let held = self.ending(&views, true).into_iter().map(|held| &self.facts[held]);
                    let name = |node: NodeId| per_node.then(|| self.program.nodes()[node].name);
                    Output::new(
                        held.filter(|(_, fact)| is_output(fact))
                            .map(|(node, fact)| (name(*node), fact.clone())),
                    )
                };
                return self.loops(&is_output, true).into_iter().map(output).collect();
            }
        };
        is_met.then(Output::default).into_iter().collect()
    }

    fn meets(&self, property: &Property) -> bool {
        let is_read =
            |fact: &Fact| property.body.atoms().any(|atom| atom.relation == fact.relation);
        // Each case has the sets of facts that could be in view, of which a node picks one.
        let cases: BTreeSet<Vec<BTreeSet<Held>>> = match property.mode {
            Mode::Ever => self.states.iter().map(|state| vec![state.past.clone()]).collect(),
            Mode::Now => {
                let leaving = self.edges.chunk_by(|one, other| one.from == other.from);
                let views = leaving
                    .map(|edges| edges.iter().map(|edge| edge.view).collect::<BTreeSet<_>>())
                    .unique();
                views
                    .map(|views| views.into_iter().map(|view| self.views[view].clone()).collect())
                    .collect()
            }
            Mode::Finally | Mode::Recurring => {
                let is_finally = property.mode == Mode::Finally;
                self.loops(&is_read, is_finally)
                    .iter()
                    .map(|views| vec![self.ending(views, is_finally)])
                    .collect()
            }
        };
        let facts = self.facts.iter().map(|(node, fact)| (*node, fact)).collect_vec();
        let instances = GateMaker::new(self.program, 0)
            .instances(property, &facts, &CancelToken::default())
            .unwrap();
        cases.iter().cartesian_product(&instances).any(|(views, instance)| {
            instance.iter().map(|literal| literal.node).all(|node| {
                views.iter().any(|view| {
                    let mut own = instance.iter().filter(|literal| literal.node == node);
                    own.all(|literal| {
                        literal.facts.iter().any(|held| view.contains(held)) != literal.is_negated
                    })
                })
            })
        })
    }

    /// What is in all of `views` that are of its node, or else in some.
    fn ending(&self, views: &[usize], is_always: bool) -> BTreeSet<Held> {
        let views = views.iter().map(|view| &self.views[*view]).collect_vec();
        let node = |held: &Held| self.facts[*held].0;
        let is_kept = |held: &Held| {
            !is_always
                || views
                    .iter()
                    .all(|it| it.contains(held) || it.first().map(node) != Some(node(held)))
        };
        views.iter().copied().flatten().copied().filter(is_kept).collect()
    }

    /// The views of each fair component, and of those that keep to the steps that `have` one more
    /// fact that `is_read`, or else that lack one.
    fn loops(&self, is_read: &dyn Fn(&Fact) -> bool, have: bool) -> BTreeSet<Vec<usize>> {
        let (mut open, mut seen, mut found) =
            (vec![self.edges.iter().collect_vec()], BTreeSet::new(), BTreeSet::new());
        while let Some(edges) = open.pop() {
            let components = Components::new(edges.iter().map(|edge| (edge.from, edge.to)));
            let parts = edges
                .into_iter()
                .filter_map(|edge| Some((components.shared(edge.from, edge.to)?, edge)));
            for part in parts.into_group_map().into_values() {
                let state = &self.states[part[0].from];
                let is_served = |held: &Held| part.iter().any(|edge| edge.received.contains(held));
                let is_fair = state.in_flight.keys().all(is_served)
                    && part.iter().map(|edge| edge.node).unique().count()
                        == state.nodes.iter().flatten().count();
                let views = part.iter().map(|edge| edge.view).sorted().dedup().collect_vec();
                if !is_fair || !seen.insert((part[0].from, views.clone())) {
                    continue;
                }
                for held in self
                    .ending(&views, false)
                    .difference(&self.ending(&views, true))
                    .filter(|it| is_read(&self.facts[**it].1))
                {
                    let keeps = |edge: &&Edge| {
                        edge.node != self.facts[*held].0
                            || self.views[edge.view].contains(held) == have
                    };
                    open.push(part.iter().copied().filter(keeps).collect());
                }
                found.insert(views);
            }
        }
        found
    }
}
