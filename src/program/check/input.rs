//! The network and its facts, from `#node`, from facts and from tables.

use indexmap::IndexMap;
use itertools::Itertools;

use super::constants::{Constants, Values};
use super::{Checking, misplaced};
use crate::data::{Fact, Relation, Text, Value};
use crate::limits;
use crate::program::network::Network;
use crate::program::{Given, Node};
use crate::syntax::ast::{Atom, NodeName, Statement, StatementKind, Suffix};
use crate::syntax::{Code, Diagnostic, Findings, Span};

#[derive(Default)]
pub(super) struct Input {
    /// The facts of both are in any order, with repeats.
    everywhere: Node,
    nodes: IndexMap<Text, Node>,
    /// The first `#node`.
    declared: Option<Span>,
    /// The sizes of `everywhere` and of all of `nodes`.
    global_size: usize,
    local_size: usize,
}

impl Input {
    pub(super) fn new(
        constants: &Constants,
        statements: &[Statement],
        errors: &mut Findings,
    ) -> Self {
        let mut input = Self::default();
        for statement in statements {
            let nodes = match &statement.kind {
                StatementKind::Nodes { names, .. } => {
                    input.declared.get_or_insert(statement.span);
                    let named =
                        names.iter().filter_map(|name| errors.ok(input.declare(constants, name)));
                    Some(named.flatten().unique().collect_vec())
                }
                StatementKind::Edges(paths) => {
                    input.declared.get_or_insert(statement.span);
                    // `graph` reports a name that is wrong.
                    paths.iter().flatten().for_each(|name| _ = input.declare(constants, name));
                    None
                }
                _ => None,
            };
            for fact in statement.facts() {
                let added = input.add(constants, nodes.as_deref(), fact, errors);
                errors.ok(added);
            }
        }
        input
    }

    /// Returns the positions of the nodes that `name` stands for.
    fn declare(&mut self, constants: &Constants, name: &NodeName) -> Checking<Vec<usize>> {
        node_names(constants, name)?
            .into_iter()
            .map(|node| self.add_node(node, name.stem.span))
            .collect()
    }

    /// Marks the nodes that `#reliable` names.
    pub(super) fn mark_reliable(&mut self, constants: &Constants, name: &NodeName) -> Checking<()> {
        for node in node_names(constants, name)? {
            let position = self.node(Value::Str(node), name.stem.span)?;
            self.nodes[position].is_reliable = true;
        }
        Ok(())
    }

    fn add_node(&mut self, name: Text, span: Span) -> Checking<usize> {
        if let Some(position) = self.nodes.get_index_of(&name) {
            return Ok(position);
        }
        if self.nodes.len() == limits::NODES.max {
            return Err(Diagnostic::limit("this node", limits::NODES, "use fewer nodes").at(span));
        }
        within_limit(self.nodes.len() + 1, self.global_size, self.local_size, span)?;
        Ok(self.nodes.insert_full(name, Node::named(name)).0)
    }

    /// Adds what `atom` stands for at `nodes`, or else everywhere.
    fn add(
        &mut self,
        constants: &Constants,
        nodes: Option<&[usize]>,
        atom: &Atom,
        errors: &mut Findings,
    ) -> Checking<()> {
        let steps = steps(constants, atom)?;
        let columns: Vec<Values> =
            atom.args.iter().map(|arg| constants.values(arg)).try_collect()?;
        let sizes = columns.iter().map(Values::len).chain(steps.as_ref().map(|steps| steps.len()));
        let size = sizes.fold(1, usize::saturating_mul);
        self.reserve(nodes, size, atom.relation.span)?;
        if size == 0 || nodes.is_some_and(<[_]>::is_empty) {
            return Ok(());
        }
        let relation = Relation::new(&atom.relation.text);
        let combinations = columns.iter().map(Values::iter).multi_cartesian_product();
        for args in combinations.take_while(|_| errors.goes_on(1)) {
            let fact = Fact::new(relation, args);
            match steps.clone() {
                None => self.give(nodes, (None, fact)),
                Some(steps) => {
                    steps.for_each(|at| self.give(nodes, (Some(at.into()), fact.clone())))
                }
            }
        }
        Ok(())
    }

    /// The position of the node that a row names. With no `#node`, a new name adds one.
    pub(super) fn node_of_row(&mut self, name: Text, span: Span) -> Checking<usize> {
        match self.declared {
            Some(_) => self.node(Value::Str(name), span),
            None => self.add_node(name, span),
        }
    }

    pub(super) fn add_row(&mut self, node: Option<Text>, fact: Fact, span: Span) -> Checking<()> {
        let node = node.map(|name| self.node_of_row(name, span)).transpose()?;
        let nodes = node.as_ref().map(std::slice::from_ref);
        self.reserve(nodes, 1, span)?;
        self.give(nodes, (None, fact));
        Ok(())
    }

    fn reserve(&mut self, nodes: Option<&[usize]>, facts: usize, span: Span) -> Checking<()> {
        let (mut global, mut local) = (self.global_size, self.local_size);
        match nodes {
            None => global = global.saturating_add(facts),
            Some(nodes) => local = local.saturating_add(facts.saturating_mul(nodes.len())),
        }
        within_limit(self.nodes.len().max(1), global, local, span)?;
        (self.global_size, self.local_size) = (global, local);
        Ok(())
    }

    fn give(&mut self, nodes: Option<&[usize]>, given: Given) {
        match nodes {
            None => self.everywhere.push(given),
            Some(nodes) => nodes.iter().for_each(|&node| self.nodes[node].push(given.clone())),
        }
    }

    /// The nodes so far, with the first `#node` if there is one.
    pub(super) fn names(&self) -> impl Iterator<Item = (Text, Option<Span>)> {
        self.nodes.keys().map(|&name| (name, self.declared))
    }

    /// Ends the naming of nodes.
    pub(super) fn close(&mut self, errors: &mut Findings) {
        match self.declared {
            None if self.nodes.is_empty() => {
                self.nodes.insert("n0".into(), Node::named("n0".into()));
            }
            Some(span) if self.nodes.is_empty() && errors.is_empty() => {
                let remedy = "make a range of nodes hold at least one";
                errors.push(
                    Diagnostic::new(Code::WrongValue, "the network is empty", remedy).at(span),
                );
            }
            _ => {}
        }
    }

    /// The position of the node that `value` names.
    pub(super) fn node(&self, value: Value, span: Span) -> Checking<usize> {
        let position = value.as_text().and_then(|name| self.nodes.get_index_of(&name));
        position.ok_or_else(|| {
            let cause = format!("`{value}` is no node");
            let error = Diagnostic::new(Code::UnknownName, cause, "declare it with `#node`");
            error.suggest(&value.to_string(), self.nodes.keys().map(Text::as_str)).at(span)
        })
    }

    pub(super) fn into_network(self, reads_start: bool, errors: &mut Findings) -> Network {
        Network::new(self.nodes.into_values().collect()).complete(
            self.everywhere,
            reads_start,
            errors,
        )
    }
}

/// The nodes that `name` stands for, up to one more than there may be.
pub(super) fn node_names(constants: &Constants, name: &NodeName) -> Checking<Vec<Text>> {
    let Value::Str(stem) = constants.value(&name.stem)? else {
        let remedy = "give it a name, such as `n1`, or number several: `n[1..3]`";
        return Err(
            Diagnostic::new(Code::WrongValue, "a node is a string", remedy).at(name.stem.span)
        );
    };
    let Some(numbers) = &name.numbers else { return Ok(vec![stem]) };
    let numbers = constants.integers(numbers)?.take(limits::NODES.max + 1);
    Ok(numbers.map(|number| format!("{stem}{number}").into()).collect())
}

fn within_limit(nodes: usize, global: usize, local: usize, span: Span) -> Checking<()> {
    if nodes.saturating_mul(global.saturating_add(nodes)).saturating_add(local) > limits::FACTS.max
    {
        let remedy = "a fact counts once for each node that holds it; use fewer facts or nodes";
        return Err(Diagnostic::limit("with this, the input", limits::FACTS, remedy).at(span));
    }
    Ok(())
}

/// The steps at which a fact holds, if not at all.
fn steps(constants: &Constants, fact: &Atom) -> Checking<Option<std::ops::Range<usize>>> {
    let (at, span) = match &fact.suffix {
        None => return Ok(None),
        Some((suffix @ Suffix::At(at), span)) if !suffix.is_next() => (at, *span),
        Some((_, span)) => {
            let cause = "only a rule keeps or sends a fact, and this has no body";
            let remedy = "add `<- Id(_)` to do it at every step, or `<- Start()` to do it once";
            return Err(misplaced(*span, cause, remedy));
        }
    };
    let (first, last) = constants.integers(at)?.into_inner();
    let Ok(first) = usize::try_from(first) else {
        let cause = "this step is negative";
        return Err(Diagnostic::new(Code::WrongValue, cause, "steps count from 0").at(span));
    };
    let end = usize::try_from(last).map_or(0, |last| last + 1);
    if end > limits::TIMED_STEP.max + 1 {
        return Err(
            Diagnostic::limit("this step", limits::TIMED_STEP, "use an earlier one").at(span)
        );
    }
    Ok(Some(first..end))
}
