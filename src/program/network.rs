//! Nodes and their input.

use rustc_hash::FxHashMap;

use crate::data::{Fact, NodeId, PerNode, Relation, Text, Time, Value};
use crate::syntax::Findings;

/// A fact that is given at one step, or else at all.
pub(crate) type Given = (Option<Time>, Fact);

/// A node and what is given there.
#[derive(Clone, Debug, Default)]
pub(crate) struct Node {
    pub(crate) name: Text,
    /// The facts that hold at every step, `Id` and `Node` among them. Sorted, each once.
    pub(crate) facts: Vec<Fact>,
    /// The facts that hold at one step, with `Start()` if anything reads it. Sorted, each once.
    pub(crate) timed: Vec<(Time, Fact)>,
    /// It never crashes or restarts.
    pub(crate) is_reliable: bool,
}

impl Node {
    pub(super) fn named(name: Text) -> Self {
        Self { name, ..Self::default() }
    }

    pub(crate) fn value(&self) -> Value {
        Value::Str(self.name)
    }

    /// The timed facts of one step.
    pub(crate) fn timed_at(&self, time: usize) -> impl Iterator<Item = &Fact> {
        let later = &self.timed[self.timed.partition_point(|(at, _)| *at < time)..];
        later.iter().take_while(move |(at, _)| *at == time).map(|(_, fact)| fact)
    }

    /// The least step at which a loop may start: every timed fact lies in the stem.
    pub(crate) fn earliest_loop(&self) -> Time {
        self.timed.last().map_or(Time::new(0), |(at, _)| *at + 1)
    }

    /// What is given here, without the built-in relations. Sorted.
    pub(crate) fn given(&self) -> impl Iterator<Item = Given> {
        let always = self.facts.iter().map(|fact| (None, fact.clone()));
        let timed = self.timed.iter().map(|(at, fact)| (Some(*at), fact.clone()));
        always.chain(timed).filter(|(_, fact)| !fact.relation.is_built_in())
    }

    pub(super) fn is_given(&self, (at, fact): &Given) -> bool {
        match at {
            None => self.facts.binary_search(fact).is_ok(),
            Some(at) => self.timed.binary_search(&(*at, fact.clone())).is_ok(),
        }
    }

    /// Adds a fact out of order. [`Self::sort`] must follow.
    pub(super) fn push(&mut self, (at, fact): Given) {
        match at {
            None => self.facts.push(fact),
            Some(at) => self.timed.push((at, fact)),
        }
    }

    /// Adds facts, and keeps the order.
    pub(super) fn give(&mut self, given: impl IntoIterator<Item = Given>) {
        given.into_iter().for_each(|given| self.push(given));
        self.sort();
    }

    /// Large inputs come as a few sorted runs, which the stable sort merges in linear time.
    pub(super) fn sort(&mut self) {
        self.facts.sort();
        self.facts.dedup();
        self.timed.sort();
        self.timed.dedup();
    }
}

/// The nodes of a program. Variants of the program share it, since it may hold millions of facts.
#[derive(Clone, Debug, Default)]
pub(super) struct Network {
    pub(super) nodes: PerNode<Node>,
    pub(super) ids: FxHashMap<Text, NodeId>,
}

impl Network {
    /// Just these nodes, whose names are distinct.
    pub(super) fn new(nodes: PerNode<Node>) -> Self {
        Self { ids: nodes.iter_enumerated().map(|(id, node)| (node.name, id)).collect(), nodes }
    }

    /// Gives each node the facts of `shared`, `Id` and `Node`, and `Start()` if that is read.
    /// It ends early if `errors` stops the reading.
    pub(super) fn complete(
        mut self,
        mut shared: Node,
        reads_start: bool,
        errors: &mut Findings,
    ) -> Self {
        let unary = |relation, node: &Node| (None, Fact::new(relation, [node.value()]));
        let start = reads_start.then(|| (Some(Time::new(0)), Fact::new(Relation::start(), [])));
        shared.give(self.nodes.iter().map(|node| unary(Relation::node(), node)).chain(start));
        let copies = std::iter::repeat_n(shared, self.nodes.len());
        let copies = copies.take_while(|all| errors.goes_on(all.facts.len() + all.timed.len()));
        for (node, mut all) in self.nodes.iter_mut().zip(copies) {
            all.facts.append(&mut node.facts);
            all.timed.append(&mut node.timed);
            all.give([unary(Relation::id(), node)]);
            *node = Node { name: node.name, is_reliable: node.is_reliable, ..all };
        }
        self
    }

    /// The arguments of all facts.
    pub(super) fn values(&self) -> impl Iterator<Item = Value> {
        let timed = self.nodes.iter().flat_map(|node| &node.timed).map(|(_, fact)| fact);
        let facts = self.nodes.iter().flat_map(|node| &node.facts).chain(timed);
        facts.flat_map(|fact| fact.args.iter().copied())
    }
}
