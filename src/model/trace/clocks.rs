//! Which steps of a trace come before which.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{StepId, Trace};
use crate::data::{NodeId, PerNode, PerStep, Time};

/// For one node x and each step, the last step of x that is that step or comes before it.
pub(crate) type Latest = PerNode<PerStep<Option<Time>>>;

/// Vector clocks, of which only the components that are asked for are computed.
pub(crate) struct Clocks<'a> {
    component: Box<dyn FnMut(NodeId) -> Latest + 'a>,
    known: FxHashMap<NodeId, Latest>,
}

impl<'a> Clocks<'a> {
    /// The clocks of the trace's causal order.
    pub(crate) fn new(trace: &'a Trace) -> Self {
        Self::of(move |node| {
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
        })
    }

    /// The clocks of any order that has each node's steps in turn.
    pub(crate) fn of(component: impl FnMut(NodeId) -> Latest + 'a) -> Self {
        Self { component: Box::new(component), known: FxHashMap::default() }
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

    pub(crate) fn into_component(mut self, node: NodeId) -> Latest {
        (self.component)(node)
    }

    /// Whether `earlier` is `at`, or comes before it.
    pub(crate) fn reaches(&mut self, earlier: StepId, at: StepId) -> bool {
        self.latest(earlier.node, at) >= Some(earlier.time)
    }

    /// The last step of `node` that is `at`, or comes before it.
    pub(crate) fn latest(&mut self, node: NodeId, at: StepId) -> Option<Time> {
        self.known.entry(node).or_insert_with(|| (self.component)(node))[at.node][at.time]
    }
}
