//! Diagrams for Graphviz: a cluster for each trace, in which each lane is a straight chain.

use itertools::Itertools;

use super::{Arrow, Diagram, End, Mark, MarkKind, ROOM, label};
use crate::render::markup::escaped;
use crate::syntax::printable;

const ALARM: &str = "color=\"#c2410c\", fontcolor=\"#c2410c\"";

pub(super) fn document(diagrams: &[Diagram]) -> String {
    let clusters =
        diagrams.iter().enumerate().flat_map(|(number, diagram)| cluster(number, diagram));
    let settings = [
        "graph [fontname=Helvetica, labeljust=l, color=gray70, nodesep=0.5, ranksep=0.3];",
        // A second pass against crossings would reorder the lanes.
        "graph [remincross=false];",
        "node [fontname=Helvetica, fontsize=11, shape=box, style=rounded, height=0.3, width=0.4];",
        "edge [fontname=Helvetica, fontsize=10];",
    ];
    let lines = settings.map(String::from).into_iter().chain(clusters);
    format!("digraph trace {{\n{}}}\n", lines.map(|line| format!("  {line}\n")).join(""))
}

fn cluster(number: usize, diagram: &Diagram) -> Vec<String> {
    let title = [diagram.title.clone()].into_iter().chain(diagram.footnotes());
    let mut lines = vec![format!("label={};", quoted(title))];
    let id = |mark: usize| format!("t{number}m{mark}");
    for (node, name) in diagram.lanes.iter_enumerated() {
        let head = format!("t{number}n{}", node.index());
        let name = quoted([name.clone()]);
        lines.push(format!("{head} [label={name}, group={head}, shape=plain, fontsize=14];"));
        let (mut above, mut depth) = (head.clone(), 0);
        for (position, mark) in diagram.marks.iter().enumerate().filter(|(_, m)| m.node == node) {
            let (here, length) = (id(position), mark.row + 1 - depth);
            lines.push(format!("{here} [group={head}, {}];", looks(mark)));
            let lane = format!("arrowhead=none, color=gray60, weight=100, minlen={length}");
            lines.push(format!("{above} -> {here} [{lane}];"));
            (above, depth) = (here, mark.row + 1);
        }
    }
    // The lanes keep their order, so that two traces can be compared.
    let heads = (0..diagram.lanes.len()).map(|node| format!("t{number}n{node}")).join(" -> ");
    lines.push(format!("{{ rank=same; edge [style=invis]; {heads}; }}"));
    for (position, Arrow { from, end, facts }) in diagram.arrows.iter().enumerate() {
        let (from, facts) = (id(*from), label::list(facts, ROOM));
        let (to, text, style) = match *end {
            End::Later(to) => (id(to), facts, "color=\"#1d4ed8\"".to_owned()),
            End::Past(to) => {
                let style = format!("{ALARM}, style=dashed, penwidth=2, constraint=false");
                (id(to), format!("{facts} into the past"), style)
            }
            End::Lost(to) => {
                let cross = format!("t{number}x{position}");
                lines.push(format!("{cross} [label=\"lost\", shape=plain, {ALARM}];"));
                (
                    cross,
                    format!("{facts} to {}", diagram.lanes[to]),
                    format!("{ALARM}, style=dotted"),
                )
            }
        };
        lines.push(format!("{from} -> {to} [label={}, {style}];", quoted([text])));
    }
    let body = lines.into_iter().map(|line| format!("  {line}"));
    [format!("subgraph cluster_{number} {{")].into_iter().chain(body).chain(["}".into()]).collect()
}

fn looks(mark: &Mark) -> String {
    let sign = matches!(mark.kind, MarkKind::Steps { .. }).then(|| mark.kind.sign());
    let text = quoted(sign.into_iter().chain(mark.lines_beside_arrows()));
    match mark.kind {
        MarkKind::Crash => format!("label={text}, {ALARM}"),
        kind if kind.in_loop() => format!("label={text}, peripheries=2"),
        _ => format!("label={text}"),
    }
}

/// Graphviz reads `\` and HTML's entities in a quoted label.
fn quoted(lines: impl IntoIterator<Item = String>) -> String {
    let escape = |line: String| {
        printable(&escaped(line)).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
    };
    format!("\"{}\"", lines.into_iter().map(escape).join("\\n"))
}
