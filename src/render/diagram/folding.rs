//! From a trace to its diagram: idle steps share a mark, and repeated messages get no arrow.

use std::collections::BTreeMap;

use petgraph::algo::toposort;
use petgraph::graph::{DiGraph, NodeIndex};

use super::label::{Label, Tone};
use super::news::{News, Novelty, news};
use super::{Arrow, Diagram, End, Mark, MarkKind, Panel};
use crate::data::{PerNode, PerStep};
use crate::model::trace::StepId;
use crate::render::account::Accounts;

/// With more arrows than this, only what happens for the first time is drawn.
const CROWDED: usize = 40;

impl Diagram {
    /// A diagram for each panel. Two are there to be compared, so they leave out the same things.
    pub(in crate::render) fn all(panels: &[&Panel<'_>]) -> Vec<Self> {
        let alike = |panels: &[&Panel<'_>]| {
            let drawn = |novelty| Vec::from_iter(panels.iter().map(|one| Self::with(one, novelty)));
            let detailed = drawn(Novelty::SinceLastStep);
            if detailed.iter().any(Self::is_crowded) { drawn(Novelty::FirstTime) } else { detailed }
        };
        panels.chunks(if panels.len() == 2 { 2 } else { 1 }).flat_map(alike).collect()
    }

    pub(super) fn is_crowded(&self) -> bool {
        self.arrows.len() > CROWDED
    }

    fn with(panel: &Panel<'_>, novelty: Novelty) -> Self {
        let trace = panel.trace;
        let accounts = Accounts::new(panel.program.as_ref(), trace);
        let news = news(panel, &accounts, novelty);
        let (marks, positions) = marks(panel, &news);
        let arrows = arrows(panel, &news, |at| positions[at.node][at.time]);
        let drawn = news.iter().flatten().map(|here| here.arrivals.len() + here.from_future.len());
        let mut diagram = Self {
            title: panel.title.clone(),
            firsts_only: novelty == Novelty::FirstTime,
            lanes: trace.node_traces.indices().map(|node| trace.name(node).to_string()).collect(),
            marks,
            arrows,
            repeats: trace.deliveries().count() - drawn.sum::<usize>(),
        };
        diagram.assign_rows();
        diagram
    }

    /// Each mark goes in the highest row that is below all that come before it. A message into the past
    /// leaves from below its arrival, so that its arrow points back.
    fn assign_rows(&mut self) {
        let next =
            (1..self.marks.len()).filter(|&at| self.marks[at - 1].node == self.marks[at].node);
        let sent = self.arrows.iter().filter_map(|arrow| match arrow.end {
            End::Later(to) => Some((arrow.from, to)),
            End::Past(to) if to != arrow.from => Some((to, arrow.from)),
            End::Past(_) | End::Lost(_) => None,
        });
        let edges = next.map(|at| (at - 1, at)).chain(sent);
        let order = DiGraph::<(), (), usize>::from_edges(edges);
        let sorted: Vec<NodeIndex<usize>> =
            toposort(&order, None).expect("every cycle has a message into the past");
        for mark in sorted {
            let below = self.marks[mark.index()].row + 1;
            for later in order.neighbors(mark) {
                let row = &mut self.marks[later.index()].row;
                *row = below.max(*row);
            }
        }
    }
}

/// The marks, and for each step the position of its own.
fn marks(
    panel: &Panel<'_>,
    news: &PerNode<PerStep<News<'_>>>,
) -> (Vec<Mark>, PerNode<PerStep<usize>>) {
    let trace = panel.trace;
    let (mut marks, mut positions) = (Vec::<Mark>::new(), trace.per_step(0));
    for (node, lane) in trace.node_traces.iter_enumerated() {
        for (time, here) in news[node].iter_enumerated() {
            let labels = Label::of_step(panel, StepId { node, time }, here);
            let folds = labels.is_empty() && time > 0 && lane.loop_start != Some(time);
            match marks.last_mut().filter(|mark| folds && mark.labels.is_empty()) {
                Some(Mark { kind: MarkKind::Steps { last, .. }, .. }) => *last = time,
                _ => {
                    let in_loop = trace.in_loop(StepId { node, time });
                    let kind = MarkKind::Steps { first: time, last: time, in_loop };
                    marks.push(Mark { node, kind, row: 0, labels });
                }
            }
            positions[node][time] = marks.len() - 1;
        }
        let (kind, labels) = match lane.loop_start {
            Some(start) => (MarkKind::Loop(start), Label::of_loop(panel, lane, start)),
            None if trace.is_lasso() => {
                (MarkKind::Crash, vec![Label::plain(Tone::Alarm, "crashes")])
            }
            None => continue,
        };
        marks.push(Mark { node, kind, row: 0, labels });
    }
    (marks, positions)
}

fn arrows(
    panel: &Panel<'_>,
    news: &PerNode<PerStep<News<'_>>>,
    mark: impl Fn(StepId) -> usize,
) -> Vec<Arrow> {
    let mut arrows: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (at, _) in panel.trace.steps() {
        let here = &news[at.node][at.time];
        let later = here.arrivals.iter().map(|&(from, fact)| (from, End::Later(mark(at)), fact));
        let past = here.from_future.iter().map(|&(from, fact)| (from, End::Past(mark(at)), fact));
        let lost = here.lost.iter().map(|&(to, fact)| (at, End::Lost(to), fact));
        for (from, end, fact) in later.chain(past).chain(lost) {
            arrows.entry((end, mark(from))).or_default().push(fact.clone());
        }
    }
    arrows.into_iter().map(|((end, from), facts)| Arrow { from, end, facts }).collect()
}
