//! `#edge`, and the relations that are built in only where they are in use.

use itertools::Itertools;
use petgraph::unionfind::UnionFind;

use super::input::{Input, node_names};
use super::schema::{Schema, Usage};
use super::{Checking, Scope};
use crate::data::{NodeId, Ordered, Relation, Value};
use crate::program::topology::{Edge, Topology};
use crate::syntax::ast::{NodeName, Statement, StatementKind};
use crate::syntax::{Code, Diagnostic, Findings, Span, counted};

pub(super) fn topology(
    scope: &mut Scope<'_>,
    input: &Input,
    statements: &[Statement],
    errors: &mut Findings,
) -> Topology {
    let (mut first, mut edges) = (None, Vec::new());
    for Statement { kind, span } in statements {
        let StatementKind::Edges(paths) = kind else { continue };
        first.get_or_insert(*span);
        for ends in paths.iter().flat_map(|path| path.iter().tuple_windows::<(_, _)>()) {
            edges.extend(errors.ok(between(scope, input, ends.into())).into_iter().flatten());
        }
    }
    if let Some(span) = first.filter(|_| errors.is_empty()) {
        errors.ok(require_connected(input, &edges, span));
    }
    let has_neighbor = errors.ok(build_in(
        &mut scope.schema,
        Relation::neighbor(),
        1,
        first.map(|_| "with `#edge`"),
    ));
    Topology {
        has_neighbor: has_neighbor == Some(true),
        edges: first.map(|_| edges.into_iter().ordered().dedup().collect()),
    }
}

/// Builds in `policy_R` for each input relation R.
pub(super) fn policies(schema: &mut Schema, errors: &mut Findings) {
    let inputs = schema.relations.iter().filter(|(_, usage)| usage.input);
    for (relation, arity) in inputs.map(|(relation, usage)| (*relation, usage.arity)).collect_vec()
    {
        errors.ok(build_in(schema, relation.policy(), arity, Some("under `--policy`")));
    }
}

/// Whether the relation is read and is built in. Unless the `condition` says that it must be, a program may have
/// one of its own.
fn build_in(
    schema: &mut Schema,
    relation: Relation,
    arity: usize,
    condition: Option<&str>,
) -> Checking<bool> {
    let Some(usage) = schema.relations.get_mut(&relation) else { return Ok(false) };
    let Usage { given, derived, input, origin, .. } = *usage;
    let (is_own, place) = (given || derived || input, origin.unwrap_or_default());
    match condition {
        Some(condition) if is_own => {
            let cause =
                format!("{condition}, `{relation}` is built in, so it cannot be given or derived");
            Err(Diagnostic::new(Code::BuiltIn, cause, "choose another name").at(place))
        }
        Some(condition) if usage.arity != arity => {
            let cause = format!(
                "{condition}, `{relation}` is built in, and takes {}",
                counted(arity, "argument")
            );
            Err(Diagnostic::new(Code::Arity, cause, "give it so many, or choose another name")
                .at(place))
        }
        _ if is_own || usage.arity != arity => Ok(false),
        _ => {
            usage.given = true;
            Ok(true)
        }
    }
}

/// An edge from each node of one end to each of the other.
fn between(scope: &Scope<'_>, input: &Input, ends: [&NodeName; 2]) -> Checking<Vec<Edge>> {
    let [from, to] = ends.map(|end| {
        let names = node_names(&scope.constants, end)?.into_iter();
        names
            .map(|name| input.node(Value::Str(name), end.stem.span).map(NodeId::new))
            .collect::<Checking<Vec<_>>>()
    });
    let edges = from?
        .into_iter()
        .cartesian_product(to?)
        .map(|(one, other)| [one.min(other), one.max(other)])
        .collect_vec();
    if edges.iter().any(|[one, other]| one == other) {
        let remedy = "remove it; an edge joins two nodes";
        return Err(Diagnostic::new(Code::Topology, "this edge joins a node to itself", remedy)
            .at(ends[1].stem.span));
    }
    Ok(edges)
}

fn require_connected(input: &Input, edges: &[Edge], span: Span) -> Checking<()> {
    let names = input.names().map(|(name, _)| Value::Str(name)).collect_vec();
    let mut parts = UnionFind::<usize>::new(names.len());
    edges.iter().for_each(|[one, other]| _ = parts.union(one.index(), other.index()));
    (1..names.len()).find(|node| !parts.equiv(0, *node)).map_or(Ok(()), |apart| {
        let cause = format!(
            "the network is not connected: no path leads from {} to {}",
            names[0], names[apart]
        );
        Err(Diagnostic::new(Code::Topology, cause, "add an edge, or correct the name of a node")
            .at(span))
    })
}
