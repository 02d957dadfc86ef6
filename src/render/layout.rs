//! Paragraphs and tables that fit a screen, measured in columns and not in bytes.

use std::borrow::Cow;
use std::cell::Cell;
use std::fmt::Display;

use itertools::Itertools;
use textwrap::core::Word;
use textwrap::{Options, WordSeparator, WordSplitter, WrapAlgorithm};
use unicode_width::UnicodeWidthStr;

pub(crate) const WIDTH: usize = 100;

const GAP: usize = 2;

/// A fact, or a remark in parentheses, stays on one line unless it is wider than this.
const WIDEST_GROUP: usize = 40;

/// What [`unwrapped`] puts around a table, between its rows, and between its cells. These are
/// ASCII's separators, which no printable text has.
pub(crate) const TABLE: &str = "\u{1d}";
pub(crate) const ROW: &str = "\u{1e}";
pub(crate) const CELL: &str = "\u{1f}";

thread_local! {
    static UNWRAPPED: Cell<bool> = const { Cell::new(false) };
}

/// Runs `write` with tables and paragraphs marked and not laid out, for a page, whose width only the
/// browser knows.
pub(crate) fn unwrapped<T>(write: impl FnOnce() -> T) -> T {
    let before = UNWRAPPED.replace(true);
    let written = write();
    UNWRAPPED.set(before);
    written
}

pub(crate) fn width(text: &str) -> usize {
    anstream::adapter::strip_str(text).map(UnicodeWidthStr::width).sum()
}

/// `text` in lines that fit, each with its line end.
pub(crate) fn paragraph(text: &str) -> String {
    table(&[[text.to_owned()]])
}

/// The rows in aligned columns. The widest columns are wrapped until the table fits.
pub(crate) fn table(rows: &[impl AsRef<[String]>]) -> String {
    if UNWRAPPED.get() && !rows.is_empty() {
        let rows = rows.iter().map(|row| row.as_ref().join(CELL)).join(ROW);
        return format!("{TABLE}{rows}{TABLE}\n");
    }
    let widths = fit(natural_widths(rows));
    let mut text = String::new();
    for row in rows {
        let cells = row.as_ref().iter().zip(&widths);
        let cells = cells.map(|(cell, &room)| (wrap(cell, room), room)).collect_vec();
        for index in 0..cells.iter().map(|(lines, _)| lines.len()).max().unwrap_or(0) {
            let padded = cells.iter().map(|(lines, room)| {
                let part = lines.get(index).map_or("", AsRef::as_ref);
                format!("{part}{}", " ".repeat(room.saturating_sub(width(part)) + GAP))
            });
            text.push_str(padded.collect::<String>().trim_end());
            text.push('\n');
        }
    }
    text
}

/// Whether the rows fit in a table with no cell wrapped.
pub(crate) fn fits(rows: &[impl AsRef<[String]>]) -> bool {
    UNWRAPPED.get() || fit(natural_widths(rows)) == natural_widths(rows)
}

/// The sections that are not empty, with a blank line between them.
pub(crate) fn sections(sections: impl IntoIterator<Item = String>) -> String {
    sections.into_iter().filter(|section| !section.is_empty()).join("\n")
}

/// The first `most` items, and then how many were left out.
pub(crate) fn some_of(items: &[impl Display], separator: &str, most: usize) -> String {
    match items.len().checked_sub(most) {
        Some(rest @ 2..) => format!("{} (and {rest} more)", items[..most].iter().format(separator)),
        _ => items.iter().join(separator),
    }
}

fn natural_widths(rows: &[impl AsRef<[String]>]) -> Vec<usize> {
    let columns = rows.iter().map(|row| row.as_ref().len()).max().unwrap_or(0);
    let widest = |column| {
        let cells = rows.iter().filter_map(|row| row.as_ref().get(column));
        cells.flat_map(|cell: &String| cell.lines().map(width)).max().unwrap_or(0)
    };
    (0..columns).map(widest).collect()
}

fn fit(widths: Vec<usize>) -> Vec<usize> {
    let total = |cap: usize| widths.iter().map(|width| cap.min(*width) + GAP).sum::<usize>();
    let cap = (1..=WIDTH).rfind(|&cap| total(cap) <= WIDTH + GAP).unwrap_or(1);
    widths.iter().map(|width| cap.min(*width)).collect()
}

fn wrap(text: &str, room: usize) -> Vec<Cow<'_, str>> {
    let options = Options::new(room)
        .word_separator(WordSeparator::Custom(words))
        .word_splitter(WordSplitter::NoHyphenation)
        .wrap_algorithm(WrapAlgorithm::FirstFit);
    textwrap::wrap(text, options)
}

fn words(line: &str) -> Box<dyn Iterator<Item = Word<'_>> + '_> {
    let mut depth = 0_usize;
    let mut rest = line;
    let mut groups = Vec::new();
    let mut length = 0;
    for word in line.split_inclusive(' ') {
        length += word.len();
        depth = (depth + word.matches('(').count()).saturating_sub(word.matches(')').count());
        if depth == 0 || length == rest.len() {
            let group;
            (group, rest) = rest.split_at(std::mem::take(&mut length));
            groups.push(group);
        }
    }
    Box::new(groups.into_iter().flat_map(|group| match width(group) {
        ..=WIDEST_GROUP => vec![Word::from(group)],
        _ => WordSeparator::AsciiSpace.find_words(group).collect(),
    }))
}
