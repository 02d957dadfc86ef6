//! Relations and facts.

use std::fmt;

use itertools::Itertools;

use super::{Text, Value};

/// A relation, known by its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Relation(Text);

impl Relation {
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

    pub(crate) fn is_built_in(self) -> bool {
        matches!(self.name(), "Id" | "Node" | "Start")
    }

    pub(crate) fn name(self) -> &'static str {
        self.0.as_str()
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

    /// The name of the fact's relation.
    pub fn relation(&self) -> &str {
        self.relation.name()
    }

    /// The fact's arguments, in order.
    pub fn arguments(&self) -> impl Iterator<Item = Argument<'_>> {
        self.args.iter().map(|value| match value {
            Value::Int(number) => Argument::Int(*number),
            Value::Str(text) => Argument::Str(text),
        })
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
}

impl fmt::Display for Fact {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}({})", self.relation, self.args.iter().format(", "))
    }
}
