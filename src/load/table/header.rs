//! Whether a table's first row is a header. Nothing is guessed: a doubt is refused.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Reading;
use super::cells::{is_number, plain_integer};
use super::rows::Row;
use crate::data::{Relation, Text, appearance};
use crate::syntax::{Code, Diagnostic};

/// The refusal of each table whose header is in doubt, by its position. `strings` are those of the
/// program.
pub(super) fn doubts(
    readings: &[Reading<'_>],
    strings: impl Iterator<Item = Text>,
) -> FxHashMap<usize, Diagnostic> {
    let mut doubts = FxHashMap::default();
    let mut unproven = Vec::new();
    for (position, reading) in readings.iter().enumerate() {
        let Some(first) = reading.sheet.rows().next() else { continue };
        if reading.table.header == Some(true) {
            doubts.extend(check_skipped(reading, &first).map(|doubt| (position, doubt)));
        } else if let Some(other) = headed_alike(readings, reading, &first) {
            let cause =
                format!("this row is the same as the header of `{other}`, but is kept as a fact");
            let remedy = format!(
                "name `{}` in `--header` too; if it is a fact, move it down",
                reading.relation
            );
            doubts
                .insert(position, Diagnostic::new(Code::TableHeader, cause, remedy).at(first.span));
        } else if reading.may_have_header() && is_text(&first) {
            if integer_columns(reading).iter().any(|&column| !first.cells[column].is_empty()) {
                let cause = "this row of text stands above a column of integers";
                doubts.insert(position, undecided(readings, reading, cause).at(first.span));
            } else {
                unproven.push((position, first));
            }
        }
    }
    if unproven.is_empty() {
        return doubts;
    }

    // A row is a fact if one of its cells occurs again. Two headers may well be alike, so the first
    // rows that are in doubt do not vouch for each other.
    let cells = unproven.iter().flat_map(|(_, row)| &row.cells).filter(|cell| !cell.is_empty());
    let mut unseen: FxHashSet<_> = cells.map(|cell| appearance(cell)).collect();
    let rows = readings.iter().flat_map(|it| it.facts().skip(usize::from(it.may_have_header())));
    // Nor does a header vouch for itself where two exports were joined.
    let firsts = unproven.iter().map(|(_, row)| row.cells.clone()).filter(|cells| cells.len() > 1);
    let firsts = firsts.collect_vec();
    let rows = rows.filter(|row| !firsts.contains(&row.cells));
    let others = strings.map(|text| text.to_string()).chain(rows.flat_map(|row| row.cells));
    let is_unseen = |row: &Row, unseen: &FxHashSet<String>| {
        row.cells.iter().all(|cell| cell.is_empty() || unseen.contains(&appearance(cell)))
    };
    for other in others {
        if unseen.remove(&if other.is_ascii() { other } else { appearance(&other) }) {
            unproven.retain(|(_, row)| is_unseen(row, &unseen));
            if unproven.is_empty() {
                break;
            }
        }
    }
    for (position, row) in unproven {
        let cause = "this row could be a header: it is text, and none of its cells occurs again";
        doubts.insert(position, undecided(readings, &readings[position], cause).at(row.span));
    }
    doubts
}

/// The relation of another table whose skipped header is the `first` row of this one.
fn headed_alike(all: &[Reading<'_>], reading: &Reading<'_>, first: &Row) -> Option<Relation> {
    let mut headed =
        all.iter().filter(|it| it.table.header == Some(true) && !reading.table.verbatim);
    let is_alike = |other: &&Reading<'_>| {
        other.sheet.rows().next().is_some_and(|row| row.cells == first.cells)
    };
    headed.find(is_alike).map(|other| other.relation)
}

/// Whether the row has a word, and no number, date or the like.
fn is_text(row: &Row) -> bool {
    let is_word = |cell: &String| cell.contains(char::is_alphabetic) && !is_number(cell);
    row.cells.iter().any(is_word)
        && row.cells.iter().all(|cell| is_word(cell) || !cell.contains(char::is_numeric))
}

/// The columns that have only integers below the first row, if there are such rows.
fn integer_columns(reading: &Reading<'_>) -> Vec<usize> {
    let mut rows = reading.sheet.rows().skip(1).peekable();
    let mut columns = (0..rows.peek().map_or(0, |row| row.cells.len())).collect_vec();
    for row in rows {
        columns.retain(|&column| plain_integer(&row.cells[column]).is_some());
        if columns.is_empty() {
            break;
        }
    }
    columns
}

fn undecided(all: &[Reading<'_>], reading: &Reading<'_>, cause: &str) -> Diagnostic {
    let remedy = match all.len() {
        1 => "skip it with `--header`, or keep it as a fact with `--no-header`".to_owned(),
        _ => format!(
            "name the tables that have a header, as in `--header={}`, or give `--no-header` if none has",
            reading.relation
        ),
    };
    Diagnostic::new(Code::TableHeader, cause, remedy)
}

/// Refuses to skip a row that is a fact, or to skip only one of two headers.
fn check_skipped(reading: &Reading<'_>, header: &Row) -> Option<Diagnostic> {
    let is_integer = |&column: &usize| plain_integer(&header.cells[column]).is_some();
    let columns = integer_columns(reading);
    let is_alone = reading.facts().next().is_none();
    let is_fact = match is_alone {
        true => (0..header.cells.len()).any(|column| is_integer(&column)),
        false => !columns.is_empty() && columns.iter().all(is_integer),
    };
    if is_fact {
        let cause = "`--header` would skip this row, which looks like a fact";
        let remedy = "if it is one, leave this table out of `--header`; if not, remove the row";
        return Some(Diagnostic::new(Code::TableHeader, cause, remedy).at(header.span));
    }
    // A word alone may well be both the name of a column and a value in it.
    let again = reading.facts().find(|row| row.cells.len() > 1 && row.cells == header.cells)?;
    let remedy = "remove it; if both are facts, leave this table out of `--header`";
    Some(Diagnostic::new(Code::TableHeader, "this row repeats the header", remedy).at(again.span))
}
