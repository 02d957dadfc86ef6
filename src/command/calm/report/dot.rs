//! The relations and what reads them, for Graphviz.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::command::calm::classes::order::points_of_order;
use crate::data::Ordered;
use crate::program::{Atom, Program, Rule, RuleKind};

/// An edge leads from a relation to the head of a rule that reads it: dotted over a step, dashed
/// over the network, and red at a point of order.
pub(crate) fn graph(program: &Program) -> String {
    let points: BTreeSet<_> =
        points_of_order(program).iter().map(|point| point.span).collect_tree();
    let edges = program.rules().iter().flat_map(|rule| {
        let positive = rule.body.positive.iter().map(|atom| (atom, false));
        let atoms = positive.chain(rule.body.negative.iter().map(|atom| (atom, true)));
        atoms.map(|(atom, negated)| edge(program, rule, atom, negated, points.contains(&atom.span)))
    });
    let read = program.rules().iter().flat_map(|rule| rule.body.atoms());
    let read: BTreeSet<_> = read.map(|atom| atom.relation).collect_tree();
    let relations = program.relations().iter();
    let shown =
        relations.filter(|(relation, _)| !relation.is_built_in() || read.contains(relation));
    let vertices = shown.map(|(relation, signature)| {
        let shape = if signature.input { "box" } else { "ellipse" };
        let rings = 1 + usize::from(signature.output);
        format!("{} [shape={shape}, peripheries={rings}]", quoted(relation.name()))
    });
    let lines = vertices.chain(edges.unique()).map(|line| format!("  {line};\n"));
    format!("digraph relations {{\n  rankdir=LR;\n{}}}\n", lines.format(""))
}

fn edge(program: &Program, rule: &Rule, atom: &Atom, negated: bool, is_point: bool) -> String {
    let style = match rule.kind {
        RuleKind::Deductive => "solid",
        RuleKind::Inductive => "dotted",
        RuleKind::Asynchronous { .. } => "dashed",
    };
    let label = [
        negated.then(|| "not".to_owned()),
        rule.head.has_aggregate().then(|| "aggregate".to_owned()),
        is_point.then(|| program.cite(atom.span)),
    ];
    let label = quoted(&label.into_iter().flatten().join(", "));
    let color = if is_point { "red" } else { "black" };
    let [from, to] = [atom.relation, rule.head.relation].map(|relation| quoted(relation.name()));
    format!("{from} -> {to} [style={style}, color={color}, fontcolor={color}, label={label}]")
}

/// Graphviz reads backslash escapes and HTML entities in a label.
fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;"))
}
