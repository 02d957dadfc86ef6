//! What a program's directives say beyond its meaning, for the messages that cite them.

use itertools::Itertools;

use crate::data::Relation;
use crate::program::Program;
use crate::syntax::Span;
use crate::syntax::ast::{Declaration, Name, Statement, StatementKind};

#[derive(Clone, Debug, Default)]
pub(in crate::program) struct Declared {
    nodes: bool,
    outputs: bool,
    epidemic: Option<Span>,
    required: Vec<Name>,
    /// The first fact of each relation in each `#node` block.
    in_blocks: Vec<Name>,
}

impl Declared {
    pub(super) fn new(statements: &[Statement]) -> Self {
        let mut declared = Self::default();
        for statement in statements {
            match &statement.kind {
                StatementKind::Nodes { facts, .. } => {
                    declared.nodes = true;
                    let names = facts.iter().map(|fact| fact.relation);
                    declared.in_blocks.extend(names.unique_by(|name| name.text));
                }
                StatementKind::Edges(_) => declared.nodes = true,
                StatementKind::Transducer(Declaration::Epidemic) => {
                    declared.epidemic = Some(statement.span)
                }
                StatementKind::Output(_) => declared.outputs = true,
                StatementKind::Require(names) => declared.required.extend(names),
                _ => {}
            }
        }
        declared
    }
}

impl Program {
    /// Whether a `#node` statement or a table names a node. Otherwise the program has only `n0`.
    pub(crate) fn declares_nodes(&self) -> bool {
        self.0.declared.nodes || self.nodes().iter().any(|node| node.name != "n0")
    }

    /// The place of a transducer's `#epidemic`.
    pub(crate) fn epidemic(&self) -> Option<Span> {
        self.0.declared.epidemic
    }

    /// Whether `#output` names the output relations.
    pub(crate) fn declares_outputs(&self) -> bool {
        self.0.declared.outputs
    }

    /// The place of the `#require` that names `verdict`.
    pub(crate) fn requiring(&self, verdict: &str) -> Option<Span> {
        self.0.declared.required.iter().find(|name| name.text == verdict).map(|name| name.span)
    }

    /// The relations that `#node` blocks give, each with the place of a fact.
    pub(crate) fn facts_in_blocks(&self) -> impl Iterator<Item = (Relation, Span)> {
        self.0.declared.in_blocks.iter().map(|name| (Relation::new(&name.text), name.span))
    }
}
