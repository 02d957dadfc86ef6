//! The causal order of a trace: a step comes before its node's next, a send before its arrival, and a
//! node's last step before each notice of its crash.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, VecDeque};

use itertools::Itertools;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{StepId, Trace};
use crate::data::{Fact, Ordered, PerNode, PerStep};

/// How many steps are copied in the search for the fewest messages into the past. More finds the fewest
/// in more tangled traces, and slows all that shows one.
const MOST_COPIED: usize = 200_000;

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
        let replay = Replay::new(self);
        replay.next.is_empty().then_some(replay.order)
    }

    /// All steps, low times first as far as messages allow. If they allow no order, as few as possible
    /// arrive before they are sent.
    pub(crate) fn linearise(&self) -> Vec<StepId> {
        Replay::new(self).finish().order
    }

    /// The messages that close cycles, earliest arrival first. Without them there is no cycle.
    pub(crate) fn messages_into_past(&self) -> impl Iterator<Item = IntoPast<'_>> {
        let mut rank = self.per_step(0);
        for (position, at) in self.linearise().into_iter().enumerate() {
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

    pub(super) fn successors(&self, at: StepId) -> impl Iterator<Item = StepId> {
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

/// A trace that is run step by step, though a step may not have got all its messages.
#[derive(Clone)]
struct Replay<'a> {
    trace: &'a Trace,
    /// For each step, how many of its messages and notices are not sent yet.
    awaited: PerNode<PerStep<usize>>,
    /// Each node's next step, and whether it waits: those that do not come first.
    next: BTreeSet<(bool, StepId)>,
    order: Vec<StepId>,
    /// How many messages and notices have arrived before they were sent.
    early: usize,
}

impl<'a> Replay<'a> {
    /// It has gone as far as it can without an early message.
    fn new(trace: &'a Trace) -> Self {
        let mut awaited = trace.per_step(0_usize);
        let arrivals = trace.steps().flat_map(|(at, _)| trace.reached_from(at));
        arrivals.for_each(|to| awaited[to.node][to.time] += 1);
        let firsts = trace.steps().map(|(at, _)| at).filter(|at| at.time == 0);
        let next = firsts.map(|at| (awaited[at.node][at.time] > 0, at)).collect_tree();
        let mut replay = Self { trace, awaited, next, order: Vec::new(), early: 0 };
        replay.go_on(None);
        replay
    }

    /// Takes the step that is `forced`, and then, low times first, all that need not wait.
    fn go_on(&mut self, mut forced: Option<StepId>) {
        let ready =
            |next: &BTreeSet<(bool, StepId)>| next.first().filter(|it| !it.0).map(|it| it.1);
        while let Some(at) = forced.take().or_else(|| ready(&self.next)) {
            self.next.remove(&(self.awaits(at) > 0, at));
            self.early += self.awaits(at);
            self.order.push(at);
            for to in self.trace.reached_from(at) {
                self.awaited[to.node][to.time] -= 1;
                if self.awaits(to) == 0 && self.next.remove(&(true, to)) {
                    self.next.insert((false, to));
                }
            }
            self.next
                .extend(self.trace.after(at).map(|at| (self.awaited[at.node][at.time] > 0, at)));
        }
    }

    fn awaits(&self, at: StepId) -> usize {
        self.awaited[at.node][at.time]
    }

    fn waiting(&self) -> impl Iterator<Item = StepId> {
        self.next.iter().map(|(_, at)| *at)
    }

    /// Ends the run with the fewest early messages, by a cheapest-first search over which waiting step
    /// goes on. Past its effort, the step that waits for the fewest does.
    fn finish(self) -> Self {
        let size = self.awaited.iter().map(|steps| steps.len()).sum::<usize>().max(1);
        let (mut effort, mut seen, mut open) = (0, FxHashSet::default(), VecDeque::from([self]));
        loop {
            let cheapest = open.iter().position_min_by_key(|it| it.early);
            let mut replay =
                cheapest.and_then(|at| open.remove(at)).expect("some way leads to the end");
            if effort > MOST_COPIED || replay.next.is_empty() {
                while let Some(at) = replay.waiting().min_by_key(|at| replay.awaits(*at)) {
                    replay.go_on(Some(at));
                }
                return replay;
            }
            if seen.insert(replay.waiting().collect_vec()) {
                for at in replay.waiting().take(MOST_COPIED / size + 1) {
                    let mut further = replay.clone();
                    further.go_on(Some(at));
                    effort += size + open.len();
                    open.push_back(further);
                }
            }
        }
    }
}
