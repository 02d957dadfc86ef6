//! The causal order of a trace: a step comes before its node's next, a send before its arrival, and a
//! node's last step before each notice of its crash.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, VecDeque};

use itertools::Itertools;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use rustc_hash::FxHashMap;

use super::{StepId, Trace};
use crate::data::{Fact, NodeId, Ordered, PerNode, PerStep, Time};

/// A message that arrives at a step which leads to its own sending.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct IntoPast<'a> {
    pub(crate) from: StepId,
    pub(crate) to: StepId,
    pub(crate) fact: &'a Fact,
    /// A shortest chain of steps that starts with `to` and ends with `from`.
    pub(crate) cycle: Vec<StepId>,
}

impl Trace {
    /// All steps in an order in which they could run; `None` if one comes before itself.
    pub(crate) fn causal_order(&self) -> Option<Vec<StepId>> {
        let (order, causal) = self.linearise();
        causal.then_some(order)
    }

    /// All steps, low times first as far as messages allow, and whether the order is causal. When
    /// every node waits for a message, the one that has taken the fewest steps goes on.
    pub(crate) fn linearise(&self) -> (Vec<StepId>, bool) {
        let mut awaited = self.per_step(0_usize);
        self.steps()
            .flat_map(|(at, _)| self.reached_from(at))
            .for_each(|to| awaited[to.node][to.time] += 1);
        // Each node's next step, and whether it waits: those that do not come first.
        let firsts = self.steps().map(|(at, _)| at).filter(|at| at.time == 0);
        let mut next: BTreeSet<_> =
            firsts.map(|at| (awaited[at.node][at.time] > 0, at)).collect_tree();
        let (mut order, mut causal) = (Vec::new(), true);
        while let Some((waits, at)) = next.pop_first() {
            order.push(at);
            causal &= !waits;
            for to in self.reached_from(at) {
                awaited[to.node][to.time] -= 1;
                if awaited[to.node][to.time] == 0 && next.remove(&(true, to)) {
                    next.insert((false, to));
                }
            }
            next.extend(self.after(at).map(|at| (awaited[at.node][at.time] > 0, at)));
        }
        (order, causal)
    }

    /// The messages that close cycles, earliest arrival first. Without them there is no cycle.
    pub(crate) fn messages_into_past(&self) -> impl Iterator<Item = IntoPast<'_>> {
        let mut rank = self.per_step(0);
        for (position, at) in self.linearise().0.into_iter().enumerate() {
            rank[at.node][at.time] = position;
        }
        let rank = move |at: StepId| rank[at.node][at.time];
        let backward = self.deliveries().filter(|&(from, to, _)| rank(to) <= rank(from));
        let backward = backward.ordered_by_key(|&(_, to, _)| rank(to));
        let components = self.components();
        backward.filter_map(move |(from, to, fact)| {
            let component = |at: StepId| components[at.node][at.time];
            let cycle = self.chain(to, from, |at| component(at) == component(from))?;
            Some(IntoPast { from, to, fact, cycle })
        })
    }

    fn successors(&self, at: StepId) -> impl Iterator<Item = StepId> {
        self.after(at).into_iter().chain(self.reached_from(at))
    }

    /// A number for each step; steps share one if each comes before the other.
    fn components(&self) -> PerNode<PerStep<usize>> {
        let mut graph = DiGraph::<StepId, ()>::new();
        let ids: FxHashMap<_, _> = self.steps().map(|(at, _)| (at, graph.add_node(at))).collect();
        for (at, _) in self.steps() {
            for next in self.successors(at) {
                graph.add_edge(ids[&at], ids[&next], ());
            }
        }
        let mut components = self.per_step(0);
        for (number, members) in kosaraju_scc(&graph).into_iter().enumerate() {
            for at in members.into_iter().map(|id| graph[id]) {
                components[at.node][at.time] = number;
            }
        }
        components
    }

    /// A shortest chain from `first` to `last` through steps that are `allowed`.
    fn chain(
        &self,
        first: StepId,
        last: StepId,
        allowed: impl Fn(StepId) -> bool,
    ) -> Option<Vec<StepId>> {
        let mut reached_from = FxHashMap::from_iter([(first, None)]);
        let mut queue = VecDeque::from([first]);
        while !reached_from.contains_key(&last) {
            let at = queue.pop_front()?;
            for next in self.successors(at).filter(|&next| allowed(next)) {
                if let Entry::Vacant(entry) = reached_from.entry(next) {
                    entry.insert(Some(at));
                    queue.push_back(next);
                }
            }
        }
        let mut chain = std::iter::successors(Some(last), |at| reached_from[at]).collect_vec();
        chain.reverse();
        Some(chain)
    }
}

/// Vector clocks, of which only the components that are asked for are computed.
pub(crate) struct Clocks<'a> {
    trace: &'a Trace,
    /// For a node x and each step, the last step of x that is that step or comes before it.
    latest: FxHashMap<NodeId, PerNode<PerStep<Option<Time>>>>,
}

impl<'a> Clocks<'a> {
    pub(crate) fn new(trace: &'a Trace) -> Self {
        Self { trace, latest: FxHashMap::default() }
    }

    /// One step for each node, from its ascending candidates, such that none comes before another.
    ///
    /// A candidate that comes before another node's first comes before all of that node's, so it is
    /// of no use (Garg and Waldecker's detection of weak conjunctive predicates).
    pub(crate) fn unordered(&mut self, candidates: &[(NodeId, Vec<Time>)]) -> Option<Vec<StepId>> {
        let mut left = candidates.iter().map(|(node, times)| (*node, &times[..])).collect_vec();
        loop {
            let firsts =
                left.iter().map(|&(node, times)| Some(StepId { node, time: *times.first()? }));
            let firsts: Vec<_> = firsts.collect::<Option<_>>()?;
            let mut settled = true;
            for (node, times) in &mut left {
                let others = firsts.iter().filter(|other| other.node != *node);
                let known = others.filter_map(|&other| self.latest(*node, other)).max();
                let useless = times.partition_point(|&time| Some(time) <= known);
                *times = &times[useless..];
                settled &= useless == 0;
            }
            if settled {
                return Some(firsts);
            }
        }
    }

    fn latest(&mut self, node: NodeId, at: StepId) -> Option<Time> {
        let trace = self.trace;
        let latest = self.latest.entry(node).or_insert_with(|| {
            let mut latest = trace.per_step(None);
            for time in trace.node_traces[node].steps.indices().rev() {
                let mut stack = vec![StepId { node, time }];
                while let Some(at) = stack.pop() {
                    if latest[at.node][at.time].is_none() {
                        latest[at.node][at.time] = Some(time);
                        stack.extend(trace.successors(at));
                    }
                }
            }
            latest
        });
        latest[at.node][at.time]
    }
}
