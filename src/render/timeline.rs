//! Traces as tables: a row for each step, and a column for each trace.

use std::cmp::Reverse;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::narration::{Account, LOOP, crash, narrate};
use super::{layout, style};
use crate::data::{NodeId, PerNode, PerStep, Time};
use crate::model::trace::{StepId, Trace};
use crate::program::Program;
use crate::syntax::counted;

/// How much of a trace is shown.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Room {
    rows: usize,
    /// The longest list of facts or nodes within a row.
    pub(crate) items: usize,
    /// How many rules are listed behind the one that tells two traces apart.
    pub(crate) rules: usize,
}

/// Marks one row of a table.
pub(crate) const MARK: &str = "*";

const SAME: &str = "(the same)";

const LONGEST_REPEAT: usize = 24;

impl Room {
    pub(crate) const ALL: Self = Self { rows: usize::MAX, items: usize::MAX, rules: usize::MAX };
    pub(crate) const SCREEN: Self = Self { rows: 20, items: 4, rules: 4 };
    /// Above another run, which comes with the rules behind it.
    pub(crate) const SHARED: Self = Self { rules: 0, ..Self::SCREEN };
    pub(crate) const PAGE: Self = Self { rows: 60, items: 8, rules: 4 };
}

/// A run of steps of one node that read the same in every trace.
struct Row {
    node: NodeId,
    first: Time,
    last: Time,
    cells: Vec<String>,
    notable: bool,
    marked: bool,
}

/// One trace under its title, in an order in which its steps could run if there is one.
pub(crate) fn single(program: &Program, title: &str, trace: &Trace, room: Room) -> String {
    let mut rows = rows(&[narrate(program, trace, room.items)], None);
    if let Some(order) = trace.causal_order() {
        let position = order.into_iter().zip(0_usize..).collect::<FxHashMap<_, _>>();
        // A crash is no step, and comes last.
        rows.sort_by_key(|row| {
            position.get(&StepId { node: row.node, time: row.first }).copied().unwrap_or(usize::MAX)
        });
    }
    table(trace, &[title], rows, room)
}

/// Two traces of one program side by side, node by node.
pub(crate) fn pair(
    program: &Program,
    titles: [&str; 2],
    traces: [&Trace; 2],
    room: Room,
) -> String {
    marked_pair(Some(program), titles, traces, None, room)
}

/// The same, with [`MARK`] at one step.
pub(crate) fn marked_pair(
    program: Option<&Program>,
    titles: [&str; 2],
    traces: [&Trace; 2],
    mark: Option<StepId>,
    room: Room,
) -> String {
    let rows = rows(&traces.map(|trace| narrate(program, trace, room.items)), mark);
    table(traces[0], &titles, rows, room)
}

/// Explains the mark on the steps of a loop.
pub(crate) fn legend() -> String {
    format!("{LOOP} marks the steps that a node repeats for ever.")
}

/// A sentence for each of these nodes, on when it crashes.
pub(crate) fn crashes(trace: &Trace, nodes: impl IntoIterator<Item = NodeId>) -> String {
    let sentences = nodes.into_iter().map(|node| style::bad(format!("{}.", crash(trace, node))));
    sentences.map(|sentence| layout::paragraph(&sentence)).collect()
}

fn rows(columns: &[PerNode<PerStep<Account>>], mark: Option<StepId>) -> Vec<Row> {
    let steps = columns[0].indices().flat_map(|node| {
        let length = columns.iter().map(|column| column[node].len()).max().unwrap_or(0);
        (0..length).map(move |time| (node, Time::new(time)))
    });
    let rows = steps.map(|(node, time)| {
        let accounts = columns.iter().map(|column| column[node].get(time).cloned());
        let accounts = accounts.map(Option::unwrap_or_default).collect_vec();
        let marked = mark == Some(StepId { node, time });
        let notable = marked || accounts.iter().any(|account| account.notable);
        let cells = accounts.into_iter().map(|account| account.text).collect();
        Row { node, first: time, last: time, cells, notable, marked }
    });
    let fold = |run: Row, next: Row| {
        let alike = run.node == next.node && run.cells == next.cells && !run.marked && !next.marked;
        if alike { Ok(Row { last: next.last, ..run }) } else { Err((run, next)) }
    };
    rows.coalesce(fold).collect()
}

fn table(trace: &Trace, titles: &[&str], rows: Vec<Row>, room: Room) -> String {
    let left_out = rows.len().saturating_sub(room.rows);
    let heading = ["step"].iter().chain(titles).map(style::heading).collect();
    let body =
        most_telling(rows, room.rows).map(|row| [vec![label(trace, &row)], cells(row)].concat());
    let mut text = layout::table(&[heading].into_iter().chain(body).collect_vec());
    if left_out > 0 {
        let rows = counted(left_out, "more row");
        text += &format!("… and {rows}; `--out DIR` saves whole traces.\n");
    }
    text
}

/// A long cell is not repeated, so that the rows that differ stand out.
fn cells(Row { mut cells, .. }: Row) -> Vec<String> {
    if let [left, right] = &mut cells[..]
        && left == right
        && layout::width(left) > LONGEST_REPEAT
    {
        *right = if left.starts_with(LOOP) { format!("{LOOP} {SAME}") } else { SAME.to_owned() };
    }
    cells
}

/// At most `most` rows, in their order: the notable ones, then those where the traces differ.
fn most_telling(rows: Vec<Row>, most: usize) -> impl Iterator<Item = Row> {
    let rank = |row: &Row| Reverse((row.notable, !row.cells.iter().all_equal()));
    let ranked = rows.into_iter().enumerate().sorted_by_key(|(_, row)| rank(row));
    ranked.take(most).sorted_by_key(|(position, _)| *position).map(|(_, row)| row)
}

fn label(trace: &Trace, &Row { node, first, last, marked, .. }: &Row) -> String {
    let steps = if first == last { first.to_string() } else { format!("{first}-{last}") };
    let steps = if marked { format!("{steps}{}", style::doubtful(MARK)) } else { steps };
    match trace.node_traces.len() {
        1 => steps,
        _ => format!("{}:{steps}", trace.name(node)),
    }
}
