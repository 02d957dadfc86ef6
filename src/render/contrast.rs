//! Two traces side by side, and what sets them apart.

use itertools::Itertools;

use super::diagram::Panel;
use super::layout::{self, Document};
use super::narration::{brief, place};
use super::page::Figure;
use super::timeline::{self, Room};
use super::{cause, overtaking, pivot, provenance};
use crate::model::trace::{IntoPast, Semantics, StepId, Trace};
use crate::program::Program;
use crate::query::compare::{Cause, Pivot, first_difference};
use crate::query::{Report, Verdict};
use crate::syntax::counted;

/// What two traces are called: at the head of a column, and in a sentence.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Labels<'a> {
    pub(crate) titles: [&'a str; 2],
    pub(crate) names: [&'a str; 2],
}

impl Labels<'_> {
    /// For two lassos with different outputs: both are causal if the program is not consistent.
    pub(crate) fn of(report: &Report) -> Self {
        match report.consistent {
            Verdict::No => Self { titles: ["run 1", "run 2"], names: ["run 1", "run 2"] },
            _ => Self { titles: ["causal", "SZ"], names: ["the causal run", "the SZ-model"] },
        }
    }
}

/// Two traces of the same nodes, and of the program if it is given.
#[derive(Clone, Copy)]
pub(crate) struct Comparison<'a> {
    pub(crate) program: Option<&'a Program>,
    pub(crate) labels: Labels<'a>,
    pub(crate) traces: [&'a Trace; 2],
    pub(crate) per_node: bool,
    pub(crate) cause: Option<&'a Cause>,
    pub(crate) pivot: Option<&'a Pivot>,
}

impl<'a> Comparison<'a> {
    /// Two lassos of the report's program with different outputs.
    pub(crate) fn of(report: &'a Report, traces: [&'a Trace; 2], cause: Option<&'a Cause>) -> Self {
        let (program, labels) = (Some(&report.program), Labels::of(report));
        Self { program, labels, traces, per_node: report.per_node, cause, pivot: None }
    }

    /// The message that matters, the table with its footnotes, and the rule that makes the outputs differ. Without the
    /// program no rule is named.
    pub(crate) fn section(self, room: Room) -> Document {
        let Self { program, labels, traces, .. } = self;
        let first = first_difference(traces);
        let table = timeline::pair(program, labels.titles, traces, first, room);
        let legend = [
            first.map(|_| format!("{} marks the first difference.", timeline::MARK)),
            traces.iter().any(|trace| trace.is_lasso()).then(timeline::legend),
        ];
        let named = labels.names.into_iter().zip(traces);
        let causal = traces.iter().all(|trace| trace.semantics == Semantics::Causal);
        let overtaking = named.clone().filter(|_| causal);
        let overtaking = overtaking.filter_map(|(name, trace)| overtaking::remark(name, trace));
        let untold = first.and_then(|at| timeline::untold_difference(labels.names, traces, at));
        let footnotes = [legend.into_iter().flatten().join(" ")].into_iter().chain(untold);
        let footnotes = footnotes.chain(named.flat_map(|(name, trace)| cycles(name, trace, room)));
        let footnotes = footnotes.chain(overtaking.take(1)).map(|line| layout::paragraph(&line));
        layout::sections([self.lead(), table + &footnotes.collect(), self.cause(room)])
    }

    /// Both traces with their first difference, and the rule that tells them apart.
    pub(crate) fn figure(self, caption: &str) -> Figure<'a> {
        let Self { program, labels, traces, .. } = self;
        let first = first_difference(traces).map(|at| (at, "first difference".to_owned()));
        let panels = labels.titles.into_iter().zip(traces).map(|(title, trace)| {
            Panel { program: program.cloned(), ..Panel::bare(title, trace) }.flagged(first.clone())
        });
        Figure {
            cause: layout::sections([self.lead(), self.cause(Room::PAGE)]),
            ..Figure::new(caption, panels)
        }
    }

    fn lead(self) -> Document {
        let told = self.program.zip(self.pivot);
        told.map(|(program, it)| pivot::section(program, self.labels.names, self.traces, it))
            .unwrap_or_default()
    }

    fn cause(self, room: Room) -> Document {
        let Some((program, cause)) = self.program.zip(self.cause) else {
            return Document::default();
        };
        let Self { labels: Labels { names, .. }, traces, .. } = self;
        let behind = |side: usize, provenance, most| {
            let heading = format!("In {} that comes from", names[side]);
            provenance::section(program, traces[side], &heading, provenance, most)
        };
        let having = behind(cause.side, &cause.provenance[0], room.rules);
        let most = if having.is_empty() { room.rules } else { room.rules / 2 };
        let lacking = behind(1 - cause.side, &cause.provenance[1], most);
        layout::paragraph(&cause::sentence(program, names, traces, cause)) + &having + &lacking
    }
}

/// A sentence for each message into the past, with the cycle that it closes.
pub(crate) fn cycles(name: &str, trace: &Trace, room: Room) -> Vec<String> {
    let mut backward = trace.messages_into_past();
    let told = backward.by_ref().take(room.items).map(|IntoPast { from, to, fact, cycle }| {
        format!(
            "In {name}, {} goes into the past, from {} to {}, and closes the cycle {}.",
            brief(fact),
            place(trace, from),
            place(trace, to),
            corners(&cycle).chain([to]).map(|at| place(trace, at)).format(" → "),
        )
    });
    let mut sentences = told.collect_vec();
    let rest = backward.count();
    sentences
        .extend((rest > 0).then(|| format!("So it is for {}.", counted(rest, "more message"))));
    sentences
}

/// The steps of a chain, without those that it passes on its way along one node.
fn corners(chain: &[StepId]) -> impl Iterator<Item = StepId> {
    let stretches = chain.chunk_by(|at, next| at.node == next.node && at.time + 1 == next.time);
    stretches.flat_map(|steps| steps.first().into_iter().chain(steps.last())).copied().dedup()
}
