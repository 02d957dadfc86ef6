//! The network and its facts, from `#node`, from facts and from tables.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::constants::{Constants, Values};
use super::{Checking, misplaced};
use crate::data::{Fact, NodeId, PerNode, Relation, Text, Time, Value};
use crate::limits;
use crate::program::Node;
use crate::syntax::ast::{Atom, NodeName, Statement, StatementKind, Suffix};
use crate::syntax::{Code, Diagnostic, Findings, Span};

/// Facts in any order, with repeats.
#[derive(Clone, Default)]
struct Given {
    facts: Vec<Fact>,
    timed: Vec<(Time, Fact)>,
}

#[derive(Default)]
pub(super) struct Input {
    everywhere: Given,
    nodes: IndexMap<Text, Given>,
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
            let (nodes, facts) = match &statement.kind {
                StatementKind::Fact(fact) => (None, std::slice::from_ref(fact)),
                StatementKind::Nodes { names, facts } => {
                    input.declared.get_or_insert(statement.span);
                    let named =
                        names.iter().filter_map(|name| errors.ok(input.declare(constants, name)));
                    (Some(named.flatten().unique().collect_vec()), facts.as_slice())
                }
                _ => continue,
            };
            for fact in facts {
                errors.ok(input.add(constants, nodes.as_deref(), fact));
            }
        }
        input
    }

    /// Returns the positions of the nodes that `name` stands for.
    fn declare(&mut self, constants: &Constants, name: &NodeName) -> Checking<Vec<usize>> {
        let span = name.stem.span;
        let Value::Str(stem) = constants.value(&name.stem)? else {
            let remedy = "give it a name, such as `n1`, or number several: `n[1..3]`";
            return Err(Diagnostic::new(Code::WrongValue, "a node is a string", remedy).at(span));
        };
        match &name.numbers {
            None => Ok(vec![self.add_node(stem, span)?]),
            Some(numbers) => constants
                .integers(numbers)?
                .map(|number| self.add_node(format!("{stem}{number}").into(), span))
                .collect(),
        }
    }

    fn add_node(&mut self, name: Text, span: Span) -> Checking<usize> {
        if let Some(position) = self.nodes.get_index_of(&name) {
            return Ok(position);
        }
        if self.nodes.len() == limits::NODES.max {
            return Err(Diagnostic::limit("this node", limits::NODES, "use fewer nodes").at(span));
        }
        within_limit(self.nodes.len() + 1, self.global_size, self.local_size, span)?;
        Ok(self.nodes.insert_full(name, Given::default()).0)
    }

    /// Adds what `atom` stands for at `nodes`, or else everywhere.
    fn add(&mut self, constants: &Constants, nodes: Option<&[usize]>, atom: &Atom) -> Checking<()> {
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
        for args in columns.iter().map(Values::iter).multi_cartesian_product() {
            let fact = Fact::new(relation, args);
            self.give(nodes, |given| match steps.clone() {
                None => given.facts.push(fact.clone()),
                Some(steps) => given.timed.extend(steps.map(|at| (Time::new(at), fact.clone()))),
            });
        }
        Ok(())
    }

    pub(super) fn add_row(&mut self, node: Option<Text>, fact: Fact, span: Span) -> Checking<()> {
        let node = node.map(|name| match self.declared {
            Some(_) => self.node(Value::Str(name), span),
            None => self.add_node(name, span),
        });
        let node = node.transpose()?;
        let nodes = node.as_ref().map(std::slice::from_ref);
        self.reserve(nodes, 1, span)?;
        self.give(nodes, |given| given.facts.push(fact.clone()));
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

    fn give(&mut self, nodes: Option<&[usize]>, add: impl Fn(&mut Given)) {
        match nodes {
            None => add(&mut self.everywhere),
            Some(nodes) => nodes.iter().for_each(|&node| add(&mut self.nodes[node])),
        }
    }

    /// The nodes so far, with the first `#node` if there is one.
    pub(super) fn names(&self) -> impl Iterator<Item = (Text, Option<Span>)> {
        self.nodes.keys().map(|&name| (name, self.declared))
    }

    /// Ends the naming of nodes.
    pub(super) fn close(&mut self, errors: &mut Findings) {
        match self.declared {
            None if self.nodes.is_empty() => self.nodes.extend([("n0".into(), Given::default())]),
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
        let position = match value {
            Value::Str(name) => self.nodes.get_index_of(&name),
            Value::Int(_) => None,
        };
        position.ok_or_else(|| {
            Diagnostic::new(
                Code::UnknownName,
                format!("`{value}` is no node"),
                "declare it with `#node`",
            )
            .suggest(&value.to_string(), self.nodes.keys().map(Text::as_str))
            .at(span)
        })
    }

    /// The facts of all nodes and steps, with a `Node` fact for each node.
    pub(super) fn facts(&self) -> impl Iterator<Item = Fact> {
        let all = self.nodes.values().chain([&self.everywhere]);
        let facts = all
            .flat_map(|given| given.facts.iter().chain(given.timed.iter().map(|(_, fact)| fact)));
        let nodes = self.nodes.keys().map(|&name| Fact::new(Relation::node(), [Value::Str(name)]));
        nodes.chain(facts.cloned())
    }

    pub(super) fn into_nodes(self, with_start: bool) -> (PerNode<Node>, FxHashMap<Text, NodeId>) {
        let Self { mut everywhere, nodes, .. } = self;
        let unary = |relation, name: Text| Fact::new(relation, [Value::Str(name)]);
        everywhere.facts.extend(nodes.keys().map(|&name| unary(Relation::node(), name)));
        everywhere
            .timed
            .extend(with_start.then(|| (Time::new(0), Fact::new(Relation::start(), []))));
        everywhere.facts.sort_unstable();
        everywhere.timed.sort_unstable();

        let ids = nodes.keys().enumerate().map(|(id, &name)| (name, NodeId::new(id))).collect();
        let nodes = nodes.into_iter().map(|(name, mut own)| {
            own.facts.push(unary(Relation::id(), name));
            let facts = union(&everywhere.facts, own.facts);
            Node { name, facts, timed: union(&everywhere.timed, own.timed) }
        });
        (nodes.collect(), ids)
    }
}

fn union<T: Clone + Ord>(sorted: &[T], mut more: Vec<T>) -> Vec<T> {
    more.sort_unstable();
    let mut all = sorted.iter().cloned().merge(more).collect_vec();
    all.dedup();
    all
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
        return Err(Diagnostic::new(
            Code::WrongValue,
            "this step is negative",
            "steps count from 0",
        )
        .at(span));
    };
    let end = usize::try_from(last).map_or(0, |last| last + 1);
    if end > limits::TIMED_STEP.max + 1 {
        return Err(
            Diagnostic::limit("this step", limits::TIMED_STEP, "use an earlier one").at(span)
        );
    }
    Ok(Some(first..end))
}
