//! The output of a lasso: its ultimate facts (thesis 6.4).

use super::{NodeTrace, Trace};
use crate::data::{Fact, NodeId, Relation, Text};

/// The facts of output relations that some node holds at every step of its loop.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Output(Vec<(Option<Text>, Fact)>);

impl Output {
    /// Each fact comes with its node if outputs are kept per node.
    pub(crate) fn new(entries: impl IntoIterator<Item = (Option<Text>, Fact)>) -> Self {
        let mut entries: Vec<_> = entries.into_iter().collect();
        entries.sort_unstable();
        entries.dedup();
        Self(entries)
    }

    /// Sorted, each once.
    pub(crate) fn entries(&self) -> &[(Option<Text>, Fact)] {
        &self.0
    }

    /// The facts, in order. If outputs are kept per node, a fact comes once for each that holds it.
    pub fn facts(&self) -> impl Iterator<Item = &Fact> {
        self.0.iter().map(|(_, fact)| fact)
    }

    /// The same facts, each with its node if [`Options::per_node`](crate::Options::per_node) is set.
    pub fn facts_with_nodes(&self) -> impl Iterator<Item = (Option<&str>, &Fact)> {
        self.0.iter().map(|(node, fact)| (node.as_deref(), fact))
    }
}

impl NodeTrace {
    /// The facts at every step of the loop; none without a loop.
    pub(crate) fn ultimate(&self) -> impl Iterator<Item = &Fact> {
        let steps = self.loop_start.map_or(&[][..], |start| &self.steps.raw[start.index()..]);
        let first = steps.iter().take(1).flat_map(|step| &step.facts);
        first.filter(|fact| steps.iter().all(|step| step.facts.binary_search(fact).is_ok()))
    }
}

impl Trace {
    /// The facts of this lasso's output that `other` lacks, each with a node that holds it.
    pub(crate) fn output_beyond<'a>(
        &'a self,
        other: &'a Output,
        is_output: impl Fn(Relation) -> bool + Copy,
        per_node: bool,
    ) -> impl Iterator<Item = (NodeId, &'a Fact)> {
        self.node_traces.iter_enumerated().flat_map(move |(node, node_trace)| {
            let own = node_trace.ultimate().filter(move |&fact| {
                let entry = (per_node.then_some(node_trace.node), fact.clone());
                is_output(fact.relation) && other.0.binary_search(&entry).is_err()
            });
            own.map(move |fact| (node, fact))
        })
    }

    pub(crate) fn output(&self, is_output: impl Fn(Relation) -> bool, per_node: bool) -> Output {
        Output::new(self.node_traces.iter().flat_map(|node_trace| {
            let facts = node_trace.ultimate().filter(|fact| is_output(fact.relation));
            facts.map(|fact| (per_node.then_some(node_trace.node), fact.clone()))
        }))
    }
}
