//! The nodes and relations that a log or an output may name.

use std::collections::BTreeSet;

use crate::data::{Fact, NodeId, Relation, Value};
use crate::program::Program;
use crate::syntax::{counted, nearest, printable};

/// Why some input is bad, before it is known where.
#[derive(Debug)]
pub(crate) struct Refusal {
    pub(crate) cause: String,
    pub(crate) remedy: String,
}

impl Refusal {
    pub(super) fn new(cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { cause: cause.into(), remedy: remedy.into() }
    }

    fn unknown<'a>(kind: &str, name: &str, known: impl Iterator<Item = &'a str>) -> Self {
        let remedy = nearest(name, known).map_or_else(
            || "give the files, `--const` and `--facts` that the runtime was given".to_owned(),
            |near| format!("did you mean `{}`?", printable(near)),
        );
        Self::new(format!("the program has no {kind} `{}`", printable(name)), remedy)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Names<'a>(pub(crate) &'a Program);

impl Names<'_> {
    pub(super) fn node(self, name: &str) -> Result<NodeId, Refusal> {
        let known = self.0.nodes().iter().map(|node| node.name.as_str());
        self.0.node_id(Value::from(name)).ok_or_else(|| Refusal::unknown("node", name, known))
    }

    /// That the fact's relation is known, and has this arity.
    pub(super) fn check(self, fact: &Fact) -> Result<(), Refusal> {
        let arity = self.0.signature(self.known(fact.relation)?).arity;
        if arity == fact.args.len() {
            return Ok(());
        }
        Err(Refusal::new(
            format!("{fact} does not fit: {} takes {}", fact.relation, counted(arity, "argument")),
            "write a fact as in the program, without its node or step",
        ))
    }

    /// Those of the relations `listed` that head a rule; with no list, all that do.
    pub(crate) fn observed(self, listed: Option<&[String]>) -> Result<BTreeSet<Relation>, Refusal> {
        let mut relations: BTreeSet<_> = match listed {
            None => self.0.listed_relations().collect(),
            Some(names) => names
                .iter()
                .map(|name| self.known(Relation::new(name)))
                .collect::<Result<_, _>>()?,
        };
        relations.retain(|relation| self.0.signature(*relation).derived && !relation.is_hidden());
        Ok(relations)
    }

    fn known(self, relation: Relation) -> Result<Relation, Refusal> {
        let relations = self.0.relations();
        let is_written = |relation: &Relation| relation.as_auxiliary().is_none();
        let known = relations.keys().copied().filter(is_written).map(Relation::name);
        let found = relations.contains_key(&relation).then_some(relation).filter(is_written);
        found.ok_or_else(|| Refusal::unknown("relation", relation.name(), known))
    }
}
