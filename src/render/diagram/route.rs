//! The path of an arrow. It keeps clear of every mark but its own two, so that no other step seems
//! to get its message.

use itertools::Itertools;

use super::geometry::{Geometry, Point, RADIUS, SWING};
use super::{Arrow, Diagram, End};
use crate::data::PerNode;

/// An arrow comes no nearer than this to another mark.
const CLEARANCE: f64 = 4.0;

/// It bends a little further out. Two rows are far enough apart for that between them.
const BEND: f64 = CLEARANCE + 2.0;

/// How much of each leg a rounded bend takes, at most.
const ROUNDING: f64 = 8.0;

/// How far a message into the past passes from the straight line, or half of that.
const BOW: f64 = 15.0;

/// Two lines that are nearer than this look like one.
const NEAR: f64 = 7.0;

/// A bound on the bends within bends of one arrow. A crowded diagram needs three or four.
const DEEPEST: usize = 10;

pub(super) struct Route {
    /// In the language of SVG's `d`.
    pub(super) path: String,
    pub(super) end: Point,
    /// Another point of the line on which the arrow comes to its end.
    pub(super) nearing: Point,
}

/// The place of a mark.
#[derive(Clone, Copy)]
struct Spot {
    centre: Point,
    /// Half its width.
    reach: f64,
}

pub(super) struct Router<'a> {
    diagram: &'a Diagram,
    geometry: &'a Geometry,
    /// The spots of each lane from top to bottom, and the greatest reach among them.
    lanes: PerNode<(Vec<Spot>, f64)>,
}

impl<'a> Router<'a> {
    pub(super) fn new(diagram: &'a Diagram, geometry: &'a Geometry) -> Self {
        let mut lanes: PerNode<_> = diagram.lanes.iter().map(|_| (Vec::new(), RADIUS)).collect();
        for mark in &diagram.marks {
            let (spots, widest) = &mut lanes[mark.node];
            spots.push(Spot { centre: geometry.centre(mark), reach: Geometry::reach(mark) });
            *widest = Geometry::reach(mark).max(*widest);
        }
        Self { diagram, geometry, lanes }
    }

    pub(super) fn route(&self, arrow: &Arrow) -> Route {
        let from = self.spot(arrow.from);
        let to = match arrow.end {
            End::Later(to) | End::Past(to) => self.spot(to),
            // The cross stands between two rows, and short of the lane.
            End::Lost(node) => {
                let lane = self.geometry.lanes[node];
                let x = lane - 16.0 * (lane - from.centre.x).signum();
                Spot { centre: Point { x, y: from.centre.y + 19.0 }, reach: RADIUS }
            }
        };
        let ends = [from.centre, to.centre];
        if from.centre.x == to.centre.x {
            return self.swing(arrow, from, to);
        }
        if !matches!(arrow.end, End::Past(_)) {
            return through(from, &self.bends(ends, ends, DEEPEST), to);
        }
        // It bows, since an ordinary message may join the same two steps the other way.
        let [a, b] = ends;
        let is_clear = |point: &Point| self.in_the_way([*point; 2], ends).next().is_none();
        let bows = [0.5, 0.4, 0.6, 0.3, 0.7].into_iter().flat_map(|share| {
            [BOW, -BOW, 2.0 * BOW, -2.0 * BOW].map(|bow| Point {
                x: a.x + share * (b.x - a.x),
                y: a.y + share * (b.y - a.y) + bow,
            })
        });
        let points_back = |bow: &Point| (bow.y - a.y) * (b.y - bow.y) > 0.0;
        let bends = match bows
            .filter(|it| is_clear(it) && points_back(it))
            .min_by_key(|bow| self.overlap([a, *bow, b]))
        {
            Some(bow) => [
                self.bends([a, bow], ends, DEEPEST),
                vec![bow],
                self.bends([bow, b], ends, DEEPEST),
            ]
            .concat(),
            None => self.bends(ends, ends, DEEPEST),
        };
        through(from, &bends, to)
    }

    /// How much of a bent line runs along the straight line of some ordinary arrow.
    fn overlap(&self, [a, bow, b]: [Point; 3]) -> usize {
        let along = |from: Point| {
            (2..10).map(move |at| from.towards(bow, from.distance(bow) * f64::from(at) / 10.0))
        };
        let others = self.diagram.arrows.iter().filter_map(|arrow| match arrow.end {
            End::Later(to) => Some([arrow.from, to].map(|mark| self.spot(mark).centre)),
            End::Past(_) | End::Lost(_) => None,
        });
        let is_near = |point: &Point| {
            others.clone().any(|[from, to]| {
                let shares = within(from.x, to.x, point.x, 0.5);
                shares.is_some_and(|[share, _]| {
                    (from.y + share * (to.y - from.y) - point.y).abs() < NEAR
                })
            })
        };
        along(a).chain(along(b)).filter(is_near).count()
    }

    fn spot(&self, mark: usize) -> Spot {
        let mark = &self.diagram.marks[mark];
        Spot { centre: self.geometry.centre(mark), reach: Geometry::reach(mark) }
    }

    /// A message to the node itself swings out to the left: in a curve if that is clear, or else
    /// down a straight line beside the lane.
    fn swing(&self, arrow: &Arrow, from: Spot, to: Spot) -> Route {
        let ends @ [Point { x, y: top }, Point { y: bottom, .. }] = [from.centre, to.centre];
        let far = matches!(arrow.end, End::Past(_));
        let swing = if far { SWING + 12.0 } else { (26.0 + (bottom - top) / 8.0).min(SWING) };
        // A message to its own step needs a loop to be seen.
        let spread = if top == bottom { 18.0 } else { (bottom - top) / 8.0 };
        let [leaving, nearing] = [top + spread, bottom - spread].map(|y| Point { x: x - swing, y });
        let (start, end) = (from.edge(leaving, 0.0), to.edge(nearing, 1.0));
        let samples =
            (0..=16).map(|at| bezier([start, leaving, nearing, end], f64::from(at) / 16.0));
        if samples.tuple_windows().all(|(a, b)| self.in_the_way([a, b], ends).next().is_none()) {
            return Route { path: format!("M{start}C{leaving} {nearing} {end}"), end, nearing };
        }
        let (_, widest) = self.lanes[self.diagram.marks[arrow.from].node];
        // A longer way lies further out, so that two of them can be told apart.
        let out = if far { 26.0 } else { (10.0 + (bottom - top).abs() / 40.0).min(21.0) };
        let step = 14.0_f64.copysign(bottom - top);
        through(from, &[top + step, bottom - step].map(|y| Point { x: x - widest - out, y }), to)
    }

    /// The points at which a line must bend. It goes round the mark that is most in its way, on the
    /// nearer side, and so does each half.
    fn bends(&self, line @ [a, b]: [Point; 2], ends: [Point; 2], depth: usize) -> Vec<Point> {
        let detours = self.in_the_way(line, ends).map(|spot| spot.detour(line));
        match detours.max_by(|one, other| one.0.total_cmp(&other.0)).filter(|_| depth > 0) {
            None => Vec::new(),
            Some((_, bend)) => {
                let [before, after] =
                    [[a, bend], [bend, b]].map(|half| self.bends(half, ends, depth - 1));
                [before, vec![bend], after].concat()
            }
        }
    }

    /// The marks that a line comes too near to, but for those at `ends`.
    fn in_the_way(&self, line: [Point; 2], ends: [Point; 2]) -> impl Iterator<Item = &Spot> {
        let [a, b] = line;
        let near = self.lanes.iter().filter_map(move |(spots, widest)| {
            let shares = within(a.x, b.x, spots.first()?.centre.x, widest + CLEARANCE)?;
            let [one, other] = shares.map(|share| a.y + share * (b.y - a.y));
            let above = |y: f64| spots.partition_point(|spot| spot.centre.y < y);
            let room = RADIUS + CLEARANCE;
            Some(&spots[above(one.min(other) - room)..above(one.max(other) + room)])
        });
        near.flatten().filter(move |spot| !ends.contains(&spot.centre) && spot.meets(line))
    }
}

impl Spot {
    fn meets(self, [a, b]: [Point; 2]) -> bool {
        let across = within(a.x, b.x, self.centre.x, self.reach + CLEARANCE);
        let down = within(a.y, b.y, self.centre.y, RADIUS + CLEARANCE);
        across.zip(down).is_some_and(|(x, y)| x[0].max(y[0]) < x[1].min(y[1]))
    }

    /// The corner by which a line gets round the spot with least change, and how far off it lies.
    fn detour(self, [a, b]: [Point; 2]) -> (f64, Point) {
        let (dx, dy) = (b.x - a.x, b.y - a.y);
        let corners = [1.0, -1.0].map(|side: f64| {
            let x = self.centre.x + side * (self.reach + BEND).copysign(dy);
            let y = self.centre.y - side * (RADIUS + BEND).copysign(dx);
            (((x - a.x) * dy - (y - a.y) * dx).abs(), Point { x, y })
        });
        if corners[0].0 <= corners[1].0 { corners[0] } else { corners[1] }
    }

    /// The point that is `gap` outside the mark, on the way to `other`.
    fn edge(self, other: Point, gap: f64) -> Point {
        let is_outside = |point: &Point| {
            let across = ((point.x - self.centre.x).abs() - (self.reach - RADIUS)).max(0.0);
            across.hypot(point.y - self.centre.y) >= RADIUS + gap - 0.01
        };
        let mut way = (0..).map(|step| self.centre.towards(other, RADIUS + gap + f64::from(step)));
        way.find(is_outside).expect("a line leaves every mark")
    }
}

/// The shares of the way from `a` to `b` between which it is within `room` of `centre`.
fn within(a: f64, b: f64, centre: f64, room: f64) -> Option<[f64; 2]> {
    if a == b {
        return ((a - centre).abs() < room).then_some([0.0, 1.0]);
    }
    let [one, other] = [centre - room, centre + room].map(|edge| (edge - a) / (b - a));
    Some([one.min(other).max(0.0), one.max(other).min(1.0)]).filter(|[from, to]| from < to)
}

/// Straight lines from one mark to another, with their bends rounded.
fn through(from: Spot, bends: &[Point], to: Spot) -> Route {
    let leaving = bends.first().copied().unwrap_or(to.centre);
    let nearing = bends.last().copied().unwrap_or(from.centre);
    let (start, end) = (from.edge(leaving, 0.0), to.edge(nearing, 1.0));
    let points = itertools::chain!([start], bends.iter().copied(), [end]).dedup();
    let rounded = points.tuple_windows().map(|(before, bend, after): (Point, Point, Point)| {
        let [entry, exit] = [before, after]
            .map(|other| bend.towards(other, (bend.distance(other) / 2.0).min(ROUNDING)));
        format!("L{entry}Q{bend} {exit}")
    });
    Route { path: format!("M{start}{}L{end}", rounded.format("")), end, nearing }
}

fn bezier(points: [Point; 4], t: f64) -> Point {
    let s = 1.0 - t;
    let weights = [s * s * s, 3.0 * s * s * t, 3.0 * s * t * t, t * t * t];
    let sum = |of: fn(&Point) -> f64| points.iter().zip(weights).map(|(p, w)| of(p) * w).sum();
    Point { x: sum(|point| point.x), y: sum(|point| point.y) }
}
