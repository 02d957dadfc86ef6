//! What a program's directives say of choices, messages and restarts.

use super::{Choice, Program, Rule};
use crate::data::{Fact, NodeId, Relation};

/// The directives that name one relation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Marks {
    /// A fact that a loop offers holds in that loop.
    pub(crate) fair: bool,
    /// Each of its facts is an *event*, as a message is, and a step has at most one.
    pub(crate) serial: bool,
    /// The number of its `#fifo`.
    pub(crate) queue: Option<usize>,
    /// Any number of its messages may be lost. A duplicating relation is lossy too.
    pub(crate) lossy: bool,
    pub(crate) duplicating: bool,
    pub(crate) durable: bool,
    /// After a restart, each fact that the node has received is sent to it again: a *replay*. It is
    /// not set for a duplicating relation, whose repeats can do all that a replay can.
    pub(crate) logged: bool,
    /// Its messages are the *notices* of crashes. No rule sends one.
    pub(crate) detector: bool,
}

impl Program {
    /// None for a relation that the program lacks.
    pub(crate) fn marks(&self, relation: Relation) -> Marks {
        self.relations().get(&relation).map(|it| it.marks).unwrap_or_default()
    }

    /// The relations whose marks are `wanted`.
    pub(crate) fn marked(
        &self,
        wanted: fn(Marks) -> bool,
    ) -> impl Iterator<Item = Relation> + Clone {
        self.relations()
            .iter()
            .filter(move |(_, it)| wanted(it.marks))
            .map(|(relation, _)| *relation)
    }

    /// Whether a step has at most one event.
    pub(crate) fn is_serial(&self) -> bool {
        self.0.is_serial
    }

    pub(crate) fn is_reliable(&self, node: NodeId) -> bool {
        self.nodes()[node].is_reliable
    }

    /// Whether it is [`Self::restarting`].
    pub(crate) fn restarts(&self) -> bool {
        self.0.restarts
    }

    /// The same program, whose circuit and encodings let a node restart.
    pub(crate) fn restarting(&self) -> Self {
        self.changed(|checked| checked.restarts = true)
    }

    /// The rules that offer their heads, each with how they are chosen.
    pub(crate) fn choice_rules(&self) -> impl Iterator<Item = (&Rule, &Choice)> {
        self.rules().iter().filter_map(|rule| Some((rule, rule.choice.as_ref()?)))
    }

    /// Whether the environment has a say in the facts of `relation` at a step: it is a choice
    /// relation, or `Start`.
    pub(crate) fn is_chosen(&self, relation: Relation) -> bool {
        relation == Relation::start() || self.relations().get(&relation).is_some_and(|it| it.chosen)
    }

    /// The relations whose facts a step lists for a user.
    pub(crate) fn listed_relations(&self) -> impl Iterator<Item = Relation> + Clone {
        self.relations()
            .iter()
            .filter(|(relation, it)| it.derived && !relation.is_hidden())
            .map(|(relation, _)| *relation)
    }

    /// How many events there are among what a step receives and holds.
    pub(crate) fn events(&self, received: &[Fact], facts: &[Fact]) -> usize {
        received.len() + facts.iter().filter(|fact| self.marks(fact.relation).serial).count()
    }

    /// The relations whose messages in flight some property reads.
    pub(crate) fn flying(&self) -> impl Iterator<Item = Relation> {
        self.properties().iter().flat_map(|property| property.flying())
    }
}
