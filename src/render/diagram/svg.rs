//! Diagrams in SVG, as a document of their own or as part of a page.

use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use super::geometry::{CHARACTER, Geometry, LINE, MARGIN, Point, RADIUS, TITLE};
use super::label::Tone;
use super::route::{Route, Router};
use super::{Arrow, Diagram, End, Mark, MarkKind};
use crate::render::markup::{Element, element};

/// Light colours, in the plain CSS that converters to PDF understand.
pub(in crate::render) const STYLE: &str = include_str!("diagram.css");

/// Diagrams stand side by side up to this width, and at least two do.
const WIDEST_ROW: f64 = 1400.0;

pub(super) fn document(diagrams: &[Diagram]) -> String {
    let (mut x, mut y, mut in_row) = (0.0, 0.0, 0);
    let (mut width, mut height) = (0.0_f64, 0.0_f64);
    let mut drawings = Vec::new();
    for diagram in diagrams {
        let geometry = Geometry::new(diagram);
        let own_width =
            geometry.width.max(diagram.title.width() as f64 * CHARACTER * 1.2 + 2.0 * MARGIN);
        if in_row >= 2 && x + own_width > WIDEST_ROW {
            (x, y, in_row) = (0.0, height, 0);
        }
        let title = text("title", Point { x: MARGIN, y: 0.0 }, &diagram.title);
        let drawing = element("g").set("transform", format!("translate({x:.0} {:.0})", y + TITLE));
        drawings.push(drawing.child(title).children(parts(diagram, &geometry)));
        (x, in_row) = (x + own_width, in_row + 1);
        (width, height) = (width.max(x), height.max(y + TITLE + geometry.height));
    }
    let paper = element("rect").class("paper").set("width", "100%").set("height", "100%");
    let svg = frame(width, height).set("xmlns", "http://www.w3.org/2000/svg");
    svg.child(element("style").code(STYLE)).child(paper).children(drawings).to_string()
}

/// The diagram without its title and its style, and its width.
pub(in crate::render) fn inline(diagram: &Diagram) -> (Element, f64) {
    let geometry = Geometry::new(diagram);
    (frame(geometry.width, geometry.height).children(parts(diagram, &geometry)), geometry.width)
}

fn frame(width: f64, height: f64) -> Element {
    let svg = element("svg").class("diagram").set("viewBox", format!("0 0 {width:.0} {height:.0}"));
    svg.set("width", width.round()).set("height", height.round())
}

/// From the back to the front.
fn parts(diagram: &Diagram, geometry: &Geometry) -> Vec<Element> {
    let mut parts = Vec::new();
    for lane in diagram.marks.chunk_by(|a, b| a.node == b.node) {
        parts.extend(lane_and_loop(lane, geometry));
    }
    let router = Router::new(diagram, geometry);
    let arrows = diagram.arrows.iter().map(|one| arrow(&router, one));
    let crowded = if diagram.is_crowded() { "arrows crowded" } else { "arrows" };
    parts.push(element("g").class(crowded).children(arrows));
    parts.extend((0..diagram.marks.len()).map(|position| mark(diagram, geometry, position)));
    let footnotes = diagram.footnotes();
    for (index, footnote) in footnotes.iter().enumerate() {
        let y = geometry.height - 10.0 - (footnotes.len() - 1 - index) as f64 * LINE;
        parts.push(text("footnote", Point { x: MARGIN, y }, footnote));
    }
    parts.push(names(geometry));
    parts
}

/// They have their own paper, since a page moves them over the lanes as it scrolls.
fn names(geometry: &Geometry) -> Element {
    let paper = element("rect").class("paper").set("y", 6).set("height", geometry.top - 8.0);
    let lines = geometry.names.iter_enumerated().flat_map(|(node, name)| {
        name.iter().enumerate().map(move |(index, line)| {
            let y = geometry.top - 8.0 - (name.len() - 1 - index) as f64 * LINE;
            text("node", Point { x: geometry.lanes[node], y }, line)
        })
    });
    element("g").class("names").child(paper.set("width", geometry.width.round())).children(lines)
}

fn lane_and_loop(marks: &[Mark], geometry: &Geometry) -> impl Iterator<Item = Element> {
    let end = geometry.centre(&marks[marks.len() - 1]);
    let band = marks.iter().find(|mark| mark.kind.in_loop()).map(|first| {
        let (top, reach) = (geometry.centre(first).y, RADIUS + 5.0);
        let centre = Point { x: end.x, y: f64::midpoint(top, end.y) };
        rounded(centre, reach, (end.y - top) / 2.0 + reach).class("loop")
    });
    let line = element("path").class("lane").set("d", format!("M{}V{}", end, geometry.top));
    band.into_iter().chain([line])
}

fn mark(diagram: &Diagram, geometry: &Geometry, position: usize) -> Element {
    let mark = &diagram.marks[position];
    let (centre, reach) = (geometry.centre(mark), Geometry::reach(mark));
    let group = match mark.kind {
        MarkKind::Steps { first, last, .. } => element("g")
            .class(if mark.labels.is_empty() { "step idle" } else { "step" })
            .set("data-mark", position)
            .set("data-node", mark.node.index())
            .set("data-first", first)
            .set("data-last", last),
        MarkKind::Loop(_) => element("g").class("end"),
        MarkKind::Crash => element("g").class("end crash"),
    };
    let lines = geometry.lines[position].iter().enumerate().flat_map(|(index, (tone, line))| {
        let class = match tone {
            Tone::Message => "label message",
            Tone::Change => "label",
            Tone::Output => "label output",
            Tone::Alarm => "label alarm",
            Tone::Flag => "label flag",
        };
        let indent = (line.len() - line.trim_start().len()) as f64 * CHARACTER;
        let x = centre.x + reach + 9.0 + indent;
        let (y, line) = (centre.y + index as f64 * LINE, line.trim_start());
        // Arrows fade where they pass behind the text.
        let veil = element("rect").class("veil").set("x", x.round()).set("y", (y - 7.0).round());
        let veil = veil.set("width", (line.width() as f64 * CHARACTER).round()).set("height", LINE);
        [veil, text(class, Point { x, y: y + 4.0 }, line)]
    });
    let sign = text("sign", Point { y: centre.y + 4.0, ..centre }, &mark.kind.sign());
    group.child(rounded(centre, reach, RADIUS).class("dot")).child(sign).children(lines)
}

fn arrow(router: &Router<'_>, arrow: &Arrow) -> Element {
    let (class, to) = match arrow.end {
        End::Later(to) => ("arrow", Some(to)),
        End::Past(to) => ("arrow past", Some(to)),
        End::Lost(_) => ("arrow lost", None),
    };
    let Route { path, end, nearing } = router.route(arrow);
    let shaft = element("path").class("shaft").set("d", path);
    let corner = |back: f64, side: f64| {
        let way = end.towards(nearing, 1.0);
        let (dx, dy) = (way.x - end.x, way.y - end.y);
        Point { x: end.x + back * dx - side * dy, y: end.y + back * dy + side * dx }
    };
    let tip = match to {
        Some(_) => format!("M{end}L{}L{}z", corner(8.0, 3.5), corner(8.0, -3.5)),
        None => [5.0, -5.0]
            .iter()
            .map(|&s| format!("M{}L{}", corner(5.0, s), corner(-5.0, -s)))
            .join(""),
    };
    let ends = [arrow.from].into_iter().chain(to).join(" ");
    let tooltip = element("title").text(arrow.facts.iter().format(" "));
    let tip = element("path").class("tip").set("d", tip);
    element("g").class(class).set("data-marks", ends).children([tooltip, shaft, tip])
}

fn rounded(centre: Point, across: f64, down: f64) -> Element {
    let corner =
        element("rect").set("x", (centre.x - across).round()).set("y", (centre.y - down).round());
    let (width, height) = ((2.0 * across).round(), (2.0 * down).round());
    corner.set("width", width).set("height", height).set("rx", across.min(down))
}

fn text(class: &str, at: Point, content: &str) -> Element {
    element("text").class(class).set("x", at.x.round()).set("y", at.y.round()).text(content)
}
