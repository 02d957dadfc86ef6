//! Documents of paragraphs and tables, and how they are laid out in a terminal.
//!
//! `page::prose` writes the same documents as HTML. Widths are in columns, not in bytes.

use std::borrow::Cow;
use std::fmt::{self, Display};
use std::ops::{Add, AddAssign};

use itertools::Itertools;
use textwrap::core::Word;
use textwrap::{Options, WordSeparator, WordSplitter, WrapAlgorithm};
use unicode_width::UnicodeWidthStr;

use super::style;

pub(crate) const WIDTH: usize = 100;

/// The space between two columns.
const GAP: usize = 2;

/// A fact, or a remark in parentheses, stays on one line unless it is wider than this.
const WIDEST_GROUP: usize = 40;

/// A report, or a part of one. Its texts may hold [`style`]s, and code between backticks.
/// `Display` lays it out for a terminal, styles included.
#[derive(Clone, Debug, Default)]
pub(crate) struct Document {
    pub(super) blocks: Vec<Block>,
    /// The texts of its [`notes`], which a page repeats beside the verdicts.
    pub(super) notes: Vec<String>,
}

#[derive(Clone, Debug)]
pub(super) enum Block {
    /// Rows of cells. A paragraph is a table of one cell.
    Table {
        rows: Vec<Vec<String>>,
        /// What a terminal shows instead, if a cell would have to be wrapped.
        narrow: Option<Document>,
    },
    /// Lines that are shown as they stand, such as a tree, each with its line end.
    Lines(String),
}

pub(crate) fn paragraph(text: &str) -> Document {
    table(&[[text.to_owned()]])
}

/// The rows in aligned columns. The widest columns are wrapped until the table fits.
pub(crate) fn table(rows: &[impl AsRef<[String]>]) -> Document {
    let rows = rows.iter().map(|row| row.as_ref().to_vec()).collect_vec();
    let table = (!rows.is_empty()).then_some(Block::Table { rows, narrow: None });
    Document { blocks: Vec::from_iter(table), notes: Vec::new() }
}

/// What must be read beside the verdicts.
pub(crate) fn notes(texts: impl IntoIterator<Item = String>) -> Document {
    let notes = Vec::from_iter(texts);
    let rows = notes.iter().map(|text| [style::doubtful("note:"), text.clone()]).collect_vec();
    Document { notes, ..table(&rows) }
}

/// The sections that are not empty, with a blank line between them.
pub(crate) fn sections(sections: impl IntoIterator<Item = Document>) -> Document {
    let sections = sections.into_iter().filter(|section| !section.is_empty());
    Itertools::intersperse(sections, "\n".into()).collect()
}

impl Document {
    pub(crate) fn is_empty(&self) -> bool {
        self.blocks.is_empty()
    }

    /// Has a terminal show `instead`, if the table that this ends with is too wide for it.
    pub(crate) fn if_too_wide(mut self, instead: Self) -> Self {
        if let Some(Block::Table { narrow, .. }) = self.blocks.last_mut() {
            *narrow = Some(instead);
        }
        self
    }

    /// The running text, with no line wrapped.
    pub(crate) fn unwrapped(&self) -> String {
        self.blocks.iter().flat_map(Block::sentences).join("\n")
    }

    fn append(&mut self, other: Self) {
        self.notes.extend(other.notes);
        for block in other.blocks {
            match (self.blocks.last_mut(), block) {
                (Some(Block::Lines(lines)), Block::Lines(more)) => *lines += &more,
                (_, block) => self.blocks.push(block),
            }
        }
    }
}

impl Block {
    /// Each row or line as running text. The grounds of a verdict start a line of their own.
    pub(super) fn sentences(&self) -> Vec<String> {
        let sentence = |row: &Vec<String>| row.chunks(2).map(|cells| cells.join(" ")).join("\n");
        match self {
            Self::Table { rows, .. } => rows.iter().map(sentence).collect(),
            Self::Lines(lines) => lines.trim_matches('\n').lines().map(str::to_owned).collect(),
        }
    }
}

/// Lines that are shown as they stand.
impl<T: Into<String>> From<T> for Document {
    fn from(lines: T) -> Self {
        let lines = Some(lines.into()).filter(|lines| !lines.is_empty());
        Self { blocks: Vec::from_iter(lines.map(Block::Lines)), notes: Vec::new() }
    }
}

impl FromIterator<Self> for Document {
    fn from_iter<I: IntoIterator<Item = Self>>(parts: I) -> Self {
        let mut whole = Self::default();
        parts.into_iter().for_each(|part| whole.append(part));
        whole
    }
}

impl AddAssign<&Self> for Document {
    fn add_assign(&mut self, other: &Self) {
        self.append(other.clone());
    }
}

impl Add<&Self> for Document {
    type Output = Self;

    fn add(mut self, other: &Self) -> Self {
        self += other;
        self
    }
}

impl Display for Document {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.blocks.iter().try_for_each(|block| match block {
            Block::Lines(lines) => out.write_str(lines),
            Block::Table { rows, narrow } => {
                let natural = natural_widths(rows);
                match (fit(&natural), narrow) {
                    (widths, Some(narrow)) if widths != natural => narrow.fmt(out),
                    (widths, _) => rows.iter().try_for_each(|row| write_row(out, row, &widths)),
                }
            }
        })
    }
}

fn write_row(out: &mut fmt::Formatter<'_>, row: &[String], widths: &[usize]) -> fmt::Result {
    let cells = row.iter().zip(widths).map(|(cell, &room)| (wrap(cell, room), room)).collect_vec();
    (0..cells.iter().map(|(lines, _)| lines.len()).max().unwrap_or(0)).try_for_each(|index| {
        let padded = cells.iter().map(|(lines, room)| {
            let part = lines.get(index).map_or("", AsRef::as_ref);
            format!("{part}{}", " ".repeat(room.saturating_sub(width(part)) + GAP))
        });
        writeln!(out, "{}", padded.collect::<String>().trim_end())
    })
}

pub(crate) fn width(text: &str) -> usize {
    anstream::adapter::strip_str(text).map(UnicodeWidthStr::width).sum()
}

/// The first `most` items, and then how many were left out.
pub(crate) fn some_of(items: &[impl Display], separator: &str, most: usize) -> String {
    match items.len().checked_sub(most) {
        Some(rest @ 2..) => format!("{} (and {rest} more)", items[..most].iter().format(separator)),
        _ => items.iter().join(separator),
    }
}

fn natural_widths(rows: &[Vec<String>]) -> Vec<usize> {
    let columns = rows.iter().map(Vec::len).max().unwrap_or(0);
    let widest = |column| {
        let cells = rows.iter().filter_map(|row| row.get(column));
        cells.flat_map(|cell: &String| cell.lines().map(width)).max().unwrap_or(0)
    };
    (0..columns).map(widest).collect()
}

fn fit(widths: &[usize]) -> Vec<usize> {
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
