//! The failed run beside the one with no fault, tick by tick.

use std::collections::BTreeSet;

use itertools::{Itertools, iproduct};

use super::fault::Fault;
use super::run::Run;
use crate::data::{Fact, Ordered, Time};
use crate::model::trace::{NodeTrace, Trace};
use crate::program::Lockstep;
use crate::render::layout::Document;
use crate::render::narration::narrate;
use crate::render::{layout, style};
use crate::syntax::counted;

const MOST_ROWS: usize = 20;
const MOST_ITEMS: usize = 3;

pub(super) const TITLES: [&str; 2] = ["with no fault", "with these faults"];

/// The steps at which the runs have different news.
pub(super) fn side_by_side(lockstep: &Lockstep, traces: [&Trace; 2], failed: &Run) -> Document {
    let mut traces = traces.map(Trace::clone);
    let differing = differing(&traces);
    for node_trace in traces.iter_mut().flat_map(|trace| &mut trace.node_traces) {
        keep_news(node_trace, &differing);
    }
    let network = lockstep.network(|fact| differing.contains(fact));
    let accounts = traces.each_ref().map(|trace| narrate(&network, trace, MOST_ITEMS));
    let steps = iproduct!(1..=failed.end().time.index(), lockstep.nodes.indices());
    let rows = steps.filter_map(|(time, node)| {
        let [good, mut bad] = accounts.each_ref().map(|run| {
            let told = &run[node][Time::new(time)];
            if told.idle { String::new() } else { told.text.clone() }
        });
        if failed.faults.contains(&Fault::Crash { time, node }) {
            bad = format!("{}, {bad}", style::bad("crashes")).trim_end_matches(", ").to_owned();
        }
        (good != bad).then(|| [format!("{}:{time}", lockstep.name(node)), good, bad])
    });
    let rows = rows.collect_vec();
    let heading = ["node:time", TITLES[0], TITLES[1]].map(style::heading);
    let shown = [heading].into_iter().chain(rows.iter().take(MOST_ROWS).cloned()).collect_vec();
    let rest = match rows.len().saturating_sub(MOST_ROWS) {
        0 => "Only what differs is shown, and only when it changes".to_owned(),
        more => format!("… and {} that differ", counted(more, "more step")),
    };
    layout::table(&shown) + &layout::paragraph(&format!("{rest}; `--html FILE` draws both runs."))
}

/// The facts that the two runs do not hold and send at the same steps.
fn differing(traces: &[Trace; 2]) -> BTreeSet<Fact> {
    let [good, bad] = traces.each_ref().map(|trace| {
        let events = trace.steps().flat_map(|(at, step)| {
            let held = step.facts.iter().map(move |fact| (fact, at, None));
            held.chain(step.sent.iter().map(move |sent| (&sent.fact, at, Some(sent.arrives))))
        });
        events.collect_tree::<BTreeSet<_>>()
    });
    good.symmetric_difference(&bad).map(|(fact, ..)| (*fact).clone()).collect()
}

/// Keeps the facts that are `shown`, and of a message that arrives at several ticks in a row only
/// the first arrival.
fn keep_news(node_trace: &mut NodeTrace, shown: &BTreeSet<Fact>) {
    let mut before = BTreeSet::new();
    for step in &mut node_trace.steps {
        let now = step.received.iter().cloned().collect();
        step.facts.retain(|fact| shown.contains(fact));
        step.received.retain(|fact| shown.contains(fact) && !before.contains(fact));
        step.sent.retain(|sent| shown.contains(&sent.fact));
        before = now;
    }
}
