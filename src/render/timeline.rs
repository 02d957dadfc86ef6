//! Traces as tables: a row for each step, and a column for each trace.

use std::cmp::Reverse;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::layout::{self, Document};
use super::narration::{Narration, crash, narrate, place, range};
use super::style;
use crate::data::{NodeId, Order, Ordered, PerNode, PerStep, Time};
use crate::model::trace::{Arrival, Step, StepId, Trace};
use crate::program::Program;
use crate::syntax::counted;

/// How much of a trace is shown.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Room {
    rows: usize,
    /// The longest list of facts or nodes within a row.
    pub(super) items: usize,
    /// How many rules are listed behind the one that tells two traces apart.
    pub(super) rules: usize,
    /// Of rows that tell as much, the later are kept.
    keeps_end: bool,
}

/// Marks one row of a table.
pub(super) const MARK: &str = "*";

/// Marks the steps of a loop.
const LOOP: &str = "↻";

/// A cell that is wider than this is not repeated beside itself, so that differences stand out.
const WIDEST_REPEAT: usize = 24;

impl Room {
    pub(crate) const ALL: Self =
        Self { rows: usize::MAX, items: usize::MAX, rules: usize::MAX, keeps_end: false };
    pub(crate) const SCREEN: Self = Self { rows: 20, items: 4, rules: 4, keeps_end: false };

    /// Above another run, which comes with the rules behind it.
    pub(crate) const SHARED: Self = Self { rules: 0, ..Self::SCREEN };
    pub(crate) const PAGE: Self = Self { rows: 60, items: 8, ..Self::SCREEN };

    /// Beside the suspects, in a report that would not fit a screen.
    pub(crate) fn brief(rows: usize) -> Self {
        Self { rows, items: 3, rules: 0, keeps_end: true }
    }
}

/// A run of steps of one node that read the same in every trace.
struct Row {
    node: NodeId,
    first: Time,
    last: Time,
    cells: Vec<Narration>,
    marked: bool,
}

/// One trace under its title, in an order in which its steps could run, but for messages into the past.
pub(crate) fn single(program: &Program, title: &str, trace: &Trace, room: Room) -> Document {
    let rows = rows(&[narrate(program, trace, room.items)], None);
    table(trace, &[title], in_order(rows, trace.linearise()), room)
}

/// A crash is no step, and comes last.
fn in_order(mut rows: Vec<Row>, order: Vec<StepId>) -> Vec<Row> {
    let position = order.into_iter().zip(0_usize..).collect::<FxHashMap<_, _>>();
    rows.order_by_key(|row| {
        position.get(&StepId { node: row.node, time: row.first }).copied().unwrap_or(usize::MAX)
    });
    rows
}

/// The steps of both traces in one order, in which as many messages as can be are sent before they arrive.
/// Those that go into the past do not count.
fn story(traces: [&Trace; 2]) -> Vec<StepId> {
    let mut both = traces[0].clone();
    for (node_trace, other) in both.node_traces.iter_mut().zip(&traces[1].node_traces) {
        node_trace.steps =
            vec![Step::default(); node_trace.steps.len().max(other.steps.len())].into();
        node_trace.notices.clear();
    }
    for trace in traces {
        let past: FxHashSet<_> = trace.messages_into_past().map(|it| (it.from, it.to)).collect();
        for (from, message) in trace.messages() {
            if message.arrival().is_some_and(|to| !past.contains(&(from, to))) {
                both[from].sent.push(message.clone());
            }
        }
    }
    both.linearise()
}

/// Two traces of the same nodes side by side, senders before receivers, with [`MARK`] at one step.
pub(crate) fn pair(
    program: Option<&Program>,
    titles: [&str; 2],
    traces: [&Trace; 2],
    mark: Option<StepId>,
    room: Room,
) -> Document {
    let rows = rows(&traces.map(|trace| narrate(program, trace, room.items)), mark);
    table(traces[0], &titles, in_order(rows, story(traces)), room)
}

/// How two steps with the same input differ. A table tells only news, so its cells may then read alike.
pub(super) fn untold_difference(
    names: [&str; 2],
    traces: [&Trace; 2],
    at: StepId,
) -> Option<String> {
    let [left, right] = traces.map(|trace| trace.node_traces[at.node].steps.get(at.time));
    let steps = [left?, right?];
    let is_untold = || {
        traces
            .map(|trace| narrate(None, trace, usize::MAX)[at.node][at.time].text.clone())
            .into_iter()
            .all_equal()
    };
    (steps[0].received == steps[1].received && is_untold()).then_some(())?;
    let (here, mut parts) = (place(traces[0], at), Vec::new());
    for (side, name) in names.into_iter().enumerate() {
        let (own, other) = (steps[side], steps[1 - side]);
        let facts =
            own.facts.iter().filter(|it| other.facts.binary_search(it).is_err()).collect_vec();
        parts.extend((!facts.is_empty()).then(|| {
            format!("only {name} has {}", layout::some_of(&facts, " ", Room::SCREEN.items))
        }));
        parts.extend(own.sent.iter().find(|it| !other.sent.contains(it)).map(|it| {
            let fate = match it.arrives {
                Arrival::At(time) => {
                    format!("arrives at {}", place(traces[side], StepId { node: it.to, time }))
                }
                Arrival::InFlight => "stays in flight".to_owned(),
                Arrival::Lost => "is lost".to_owned(),
            };
            format!("in {name}, {} is sent to {} and {fate}", it.fact, traces[side].name(it.to))
        }));
    }
    (!parts.is_empty()).then(|| format!("At {here}, {}.", parts.join("; ")))
}

/// Explains the mark on the steps of a loop.
pub(crate) fn legend() -> String {
    format!("{LOOP} marks the steps that a node repeats for ever.")
}

/// A sentence for each of these nodes, on when it crashes.
pub(crate) fn crashes(trace: &Trace, nodes: impl IntoIterator<Item = NodeId>) -> Document {
    let sentences = nodes.into_iter().map(|node| style::bad(format!("{}.", crash(trace, node))));
    sentences.map(|sentence| layout::paragraph(&sentence)).collect()
}

fn rows(columns: &[PerNode<PerStep<Narration>>], mark: Option<StepId>) -> Vec<Row> {
    let steps = columns[0].indices().flat_map(|node| {
        let length = columns.iter().map(|column| column[node].len()).max().unwrap_or(0);
        (0..length).map(move |time| (node, Time::new(time)))
    });
    let rows = steps.map(|(node, time)| {
        let cells = columns.iter().map(|column| column[node].get(time).cloned());
        let cells = cells.map(Option::unwrap_or_default).collect();
        Row { node, first: time, last: time, cells, marked: mark == Some(StepId { node, time }) }
    });
    let fold = |run: Row, next: Row| {
        let alike =
            run.node == next.node && run.texts() == next.texts() && !run.marked && !next.marked;
        if alike { Ok(Row { last: next.last, ..run }) } else { Err((run, next)) }
    };
    rows.coalesce(fold).collect()
}

fn table(trace: &Trace, titles: &[&str], rows: Vec<Row>, room: Room) -> Document {
    let left_out = rows.len().saturating_sub(room.rows);
    let heading = ["step"].iter().chain(titles).map(style::heading).collect();
    let body = most_telling(rows, room).map(|row| [vec![label(trace, &row)], row.cells()].concat());
    let mut text = layout::table(&[heading].into_iter().chain(body).collect_vec());
    if left_out > 0 {
        let rows = counted(left_out, "more row");
        text += &format!("… and {rows}; `--out DIR` saves whole traces.\n").into();
    }
    text
}

impl Row {
    fn texts(&self) -> Vec<(bool, &str)> {
        self.cells.iter().map(|cell| (cell.in_loop, cell.text.as_str())).collect()
    }

    fn cells(&self) -> Vec<String> {
        let cell =
            |(in_loop, text)| if in_loop { format!("{LOOP} {text}") } else { String::from(text) };
        match self.texts()[..] {
            [left, right] if left == right && layout::width(&cell(left)) > WIDEST_REPEAT => {
                vec![cell(left), cell((left.0, "(the same)"))]
            }
            ref texts => texts.iter().copied().map(cell).collect(),
        }
    }
}

/// The rows that there is room for, in their order: the notable ones, then those where the traces differ.
fn most_telling(rows: Vec<Row>, room: Room) -> impl Iterator<Item = Row> {
    let rank = |row: &Row| {
        let notable = row.marked || row.cells.iter().any(|cell| cell.notable);
        Reverse((notable, !row.texts().iter().all_equal()))
    };
    let ranked = rows.into_iter().enumerate().map(|(position, row)| (rank(&row), position, row));
    let lateness = |position: usize| Reverse(if room.keeps_end { position } else { 0 });
    let kept =
        ranked.ordered_by_key(|(rank, position, _)| (*rank, lateness(*position))).take(room.rows);
    kept.ordered_by_key(|(_, position, _)| *position).map(|(.., row)| row)
}

fn label(trace: &Trace, &Row { node, first, last, marked, .. }: &Row) -> String {
    let steps = range(first, last) + &if marked { style::doubtful(MARK) } else { String::new() };
    match trace.node_traces.len() {
        1 => steps,
        _ => format!("{}:{steps}", trace.name(node)),
    }
}
