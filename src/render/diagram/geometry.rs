//! Where the parts of a diagram lie, in pixels. Text is monospaced, so its width is known.

use std::fmt;

use unicode_width::UnicodeWidthStr;

use super::label::{Tone, heading};
use super::{Diagram, End, Mark};
use crate::data::PerNode;

pub(super) const CHARACTER: f64 = 7.3;
pub(super) const LINE: f64 = 15.0;
pub(super) const RADIUS: f64 = 10.0;
pub(super) const MARGIN: f64 = 16.0;
/// The room for a title, above a diagram.
pub(super) const TITLE: f64 = 26.0;

/// How far a message that a node sends itself swings out to the left, at most.
pub(super) const SWING: f64 = 44.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Point {
    pub(super) x: f64,
    pub(super) y: f64,
}

impl Point {
    pub(super) fn distance(self, other: Self) -> f64 {
        (other.x - self.x).hypot(other.y - self.y)
    }

    pub(super) fn towards(self, other: Self, distance: f64) -> Self {
        let (dx, dy) = (other.x - self.x, other.y - self.y);
        let share = distance / self.distance(other);
        Self { x: self.x + dx * share, y: self.y + dy * share }
    }
}

impl fmt::Display for Point {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:.1},{:.1}", self.x, self.y)
    }
}

pub(super) struct Geometry {
    pub(super) width: f64,
    pub(super) height: f64,
    /// Where the lanes begin.
    pub(super) top: f64,
    pub(super) lanes: PerNode<f64>,
    /// The lines of each node's name.
    pub(super) names: PerNode<Vec<String>>,
    /// The text beside each mark.
    pub(super) lines: Vec<Vec<(Tone, String)>>,
    rows: Vec<f64>,
}

impl Geometry {
    pub(super) fn new(diagram: &Diagram) -> Self {
        let (room, most) = match diagram.lanes.len() {
            ..=2 => (32, 4),
            3..=5 => (22, 3),
            _ => (16, 2),
        };
        let lines = diagram.marks.iter().map(|mark| {
            let lines = mark.labels.iter().flat_map(|label| {
                label.lines(room, most).into_iter().map(|line| (label.tone, line))
            });
            lines.collect()
        });
        let names = diagram.lanes.iter_enumerated().map(|(node, name)| heading(name, node, room));
        let names: PerNode<_> = names.collect();
        let mut geometry = Self {
            width: 0.0,
            height: 0.0,
            top: 19.0 + LINE * names.iter().map(Vec::len).max().unwrap_or(1) as f64,
            lanes: PerNode::new(),
            names,
            lines: lines.collect(),
            rows: Vec::new(),
        };
        geometry.place_lanes(diagram);
        geometry.place_rows(diagram);
        geometry
    }

    fn place_lanes(&mut self, diagram: &Diagram) {
        let half_name = |name: &[String]| widest(name) * 0.6;
        let mut left: PerNode<_> =
            self.names.iter().map(|name| half_name(name).max(20.0)).collect();
        let mut right: PerNode<_> = left.iter().map(|half| half.max(60.0)).collect();
        let mut reaches: PerNode<_> = diagram.lanes.iter().map(|_| RADIUS).collect();
        for (mark, lines) in diagram.marks.iter().zip(&self.lines) {
            reaches[mark.node] = Self::reach(mark).max(reaches[mark.node]);
            left[mark.node] = left[mark.node].max(reaches[mark.node] + 8.0);
            let columns = lines.iter().map(|(_, line)| line.width()).max().unwrap_or(0);
            let extent = Self::reach(mark) + 12.0 + columns as f64 * CHARACTER;
            right[mark.node] = extent.max(right[mark.node]);
        }
        for arrow in &diagram.arrows {
            let node = diagram.marks[arrow.from].node;
            if matches!(arrow.end, End::Later(to) | End::Past(to) if diagram.marks[to].node == node)
            {
                left[node] = left[node].max(SWING).max(reaches[node] + 28.0);
            }
        }
        let mut x = MARGIN;
        for (left, right) in left.into_iter().zip(right) {
            self.lanes.push((x + left).round());
            x += left + right;
        }
        self.width = x.max(MARGIN + widest(&diagram.footnotes())) + MARGIN;
    }

    fn place_rows(&mut self, diagram: &Diagram) {
        let mut depths = vec![1; diagram.marks.iter().map(|mark| mark.row + 1).max().unwrap_or(0)];
        for (mark, lines) in diagram.marks.iter().zip(&self.lines) {
            depths[mark.row] = lines.len().max(depths[mark.row]);
        }
        let mut y = self.top + 22.0;
        for depth in depths {
            self.rows.push(y);
            y += (depth as f64 * LINE + 14.0).max(38.0);
        }
        self.height = y + diagram.footnotes().len() as f64 * LINE;
    }

    pub(super) fn centre(&self, mark: &Mark) -> Point {
        Point { x: self.lanes[mark.node], y: self.rows[mark.row] }
    }

    /// Half the width of a mark.
    pub(super) fn reach(mark: &Mark) -> f64 {
        (mark.kind.sign().width() as f64 * 3.3 + 3.0).round().max(RADIUS)
    }
}

fn widest(lines: &[String]) -> f64 {
    lines.iter().map(|line| line.width()).max().unwrap_or(0) as f64 * CHARACTER
}
