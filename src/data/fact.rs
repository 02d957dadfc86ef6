//! Relations and facts.

use std::fmt;

use itertools::Itertools;

use super::{Text, Value};

/// A relation, known by its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Relation(Text);

impl Relation {
    /// What the name of a relation follows in that of its [policy](Self::policy).
    pub(crate) const POLICY_PREFIX: &str = "policy_";

    pub(crate) fn new(name: &str) -> Self {
        Self(name.into())
    }

    /// `Id(x)`: this node.
    pub(crate) fn id() -> Self {
        Self::new("Id")
    }

    /// `Node(y)`: every node. A checked program spells `All` this way too.
    pub(crate) fn node() -> Self {
        Self::new("Node")
    }

    /// `Start()`: step 0.
    pub(crate) fn start() -> Self {
        Self::new("Start")
    }

    /// It is built in only in a program that [has a topology](crate::program::Program::is_wiring).
    pub(crate) fn neighbor() -> Self {
        Self::new("Neighbor")
    }

    /// The relation that says whether a node is responsible for a fact of this one.
    pub(crate) fn policy(self) -> Self {
        Self::new(&format!("{}{self}", Self::POLICY_PREFIX))
    }

    pub(crate) fn is_built_in(self) -> bool {
        matches!(self.name(), "Id" | "Node" | "Start")
    }

    /// The relation that says `what` of this one. No program can spell its name.
    pub(crate) fn auxiliary(self, what: Auxiliary) -> Self {
        Self::new(&format!("{}:{self}", what.word()))
    }

    /// What an auxiliary relation says, and of which relation.
    pub(crate) fn as_auxiliary(self) -> Option<(Auxiliary, Self)> {
        let (word, rest) = self.name().split_once(':')?;
        let what = Auxiliary::ALL.into_iter().find(|what| what.word() == word)?;
        Some((what, Self::new(rest)))
    }

    /// Whether its facts are kept out of all that a user reads or writes, though a step may list them.
    /// `Start()` is listed at a step that follows a restart.
    pub(crate) fn is_hidden(self) -> bool {
        self.name() == "Start" || self.as_auxiliary().is_some()
    }

    pub(crate) fn name(self) -> &'static str {
        self.0.as_str()
    }
}

/// What a relation that the checker adds says of another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Auxiliary {
    /// An inductive rule gives this fact, which replaces those with its key.
    New,
    /// A rule with `not` in its head deletes this fact.
    Deleted,
    /// A rule offers this fact of a `#fair` relation.
    Offered,
    /// The node has received this fact of a `#logged` relation. No step lists it.
    Logged,
    /// In a property: this message is in flight.
    Flying,
    /// In a property: a step on the way to its verdict.
    View,
    /// A message can go from this node to that one, or it cannot.
    Linked,
    Unlinked,
    /// The last round of an alternating fixpoint had this fact.
    Assumed,
    /// This message was in flight when a run was taken up again.
    Pending,
}

impl Auxiliary {
    const ALL: [Self; 10] = [
        Self::New,
        Self::Deleted,
        Self::Offered,
        Self::Logged,
        Self::Flying,
        Self::View,
        Self::Linked,
        Self::Unlinked,
        Self::Assumed,
        Self::Pending,
    ];

    fn word(self) -> &'static str {
        match self {
            Self::New => "new",
            Self::Deleted => "deleted",
            Self::Offered => "offered",
            Self::Logged => "logged",
            Self::Flying => "flying",
            Self::View => "view",
            Self::Linked => "linked",
            Self::Unlinked => "unlinked",
            Self::Assumed => "assumed",
            Self::Pending => "pending",
        }
    }
}

impl fmt::Display for Relation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.name())
    }
}

/// The arguments of a fact.
pub(crate) type Tuple = smallvec::SmallVec<[Value; 2]>;

/// A relation's name and its arguments, such as `T(1, a)`. Facts sort by name, then by arguments.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Fact {
    pub(crate) relation: Relation,
    pub(crate) args: Tuple,
}

impl Fact {
    pub(crate) fn new(relation: Relation, args: impl IntoIterator<Item = Value>) -> Self {
        let args = args.into_iter().collect();
        Self { relation, args }
    }

    /// `Start()`.
    pub(crate) fn start() -> Self {
        Self::new(Relation::start(), [])
    }

    /// The same arguments in another relation.
    pub(crate) fn under(&self, relation: Relation) -> Self {
        Self { relation, args: self.args.clone() }
    }

    /// The name of the fact's relation.
    pub fn relation(&self) -> &str {
        self.relation.name()
    }

    /// The fact's arguments, in order.
    pub fn arguments(&self) -> impl Iterator<Item = Argument<'_>> {
        Items(&self.args).iter()
    }
}

/// One argument of a [`Fact`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Argument<'a> {
    /// An integer.
    Int(i32),
    /// A string, without quotes or escapes. A node is its name.
    Str(&'a str),
    /// A tuple of two or more values.
    Tuple(Items<'a>),
    /// A set. Its members are sorted.
    Set(Items<'a>),
}

/// The values in a tuple or a set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Items<'a>(&'a [Value]);

impl<'a> Items<'a> {
    /// The values, in order.
    pub fn iter(self) -> impl Iterator<Item = Argument<'a>> {
        self.0.iter().map(|value| match value {
            Value::Int(number) => Argument::Int(*number),
            Value::Str(text) => Argument::Str(text),
            Value::Tuple(inner) => Argument::Tuple(Items(inner.items())),
            Value::Set(inner) => Argument::Set(Items(inner.items())),
        })
    }
}

impl fmt::Display for Fact {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}({})", self.relation, self.args.iter().format(", "))
    }
}
