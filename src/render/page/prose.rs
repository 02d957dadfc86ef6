//! The terminal's text as HTML that fits any width.
//!
//! The text is that of [`layout::unwrapped`], so its tables still have their cells. Colours become
//! classes, backticks become `code`, and a line of the program that is cited becomes a link.

use itertools::Itertools;

use super::source;
use crate::program::Program;
use crate::render::layout::{self, CELL, ROW, TABLE};
use crate::render::markup::{Element, element};

/// A cell up to this many columns, such as a step or a verdict, is never broken.
const SHORT: usize = 12;

/// A part of a report.
pub(super) enum Block<'a> {
    /// Rows of cells. A paragraph is a table of one cell.
    Table(Vec<Vec<&'a str>>),
    /// Lines that were written as they stand, such as a tree.
    Lines(&'a str),
}

pub(super) fn blocks(text: &str) -> Vec<Block<'_>> {
    let parts = text.split(TABLE).enumerate().filter(|(_, part)| !part.trim().is_empty());
    let blocks = parts.map(|(position, part)| match position % 2 {
        0 => Block::Lines(part.trim_matches('\n')),
        _ => Block::Table(part.split(ROW).map(|row| row.split(CELL).collect()).collect()),
    });
    blocks.collect()
}

impl Block<'_> {
    /// Each row or line as running text. The grounds of a verdict start a line of their own.
    pub(super) fn sentences(&self) -> Vec<String> {
        match self {
            Self::Table(rows) => rows
                .iter()
                .map(|row| row.chunks(2).map(|cells| cells.join(" ")).join("\n"))
                .collect(),
            Self::Lines(lines) => lines.lines().map(str::to_owned).collect(),
        }
    }

    /// The text of each row that is marked as a note.
    pub(super) fn notes(&self) -> Vec<String> {
        let Self::Table(rows) = self else { return Vec::new() };
        let notes = rows.iter().filter(|row| plain(row[0]) == "note:");
        notes.map(|row| row[1..].join(" ")).collect()
    }
}

/// Writes text in which citations of this program become links.
#[derive(Clone, Copy)]
pub(super) struct Prose<'a>(pub(super) Option<&'a Program>);

impl Prose<'_> {
    pub(super) fn blocks(self, parent: Element, blocks: &[Block<'_>]) -> Element {
        parent.children(blocks.iter().map(|block| match block {
            Block::Table(rows) if rows.len() == 1 && rows[0].len() == 1 => {
                self.inline(element("p"), rows[0][0])
            }
            Block::Table(rows) => self.table(rows),
            Block::Lines(lines) => {
                element("div").class("lines").children(lines.lines().map(|line| self.line(line)))
            }
        }))
    }

    /// Only a table with headings needs its columns to be understood. The others may be stacked.
    fn table(self, rows: &[Vec<&str>]) -> Element {
        let is_heading = |cell: &&str| painted(cell).iter().all(|(class, _)| *class == "strong");
        let class = if rows[0].iter().all(is_heading) { "cells" } else { "cells loose" };
        let indented = rows.iter().all(|row| row[0].trim().is_empty());
        let cell = |text: &&str| match layout::width(text) {
            ..=SHORT => self.inline(element("td").class("short"), text),
            _ => self.inline(element("td"), text),
        };
        let row = |row: &Vec<&str>| {
            element("tr").children(row.iter().skip(usize::from(indented)).map(cell))
        };
        element("table").class(class).children(rows.iter().map(row))
    }

    /// The branches of a tree stand apart, so that the text wraps beside them.
    fn line(self, line: &str) -> Element {
        let text = line.trim_start_matches([' ', '│', '├', '└', '─']);
        let margin = element("span").class("margin").text(&line[..line.len() - text.len()]);
        element("div").children([margin, self.inline(element("span"), text)])
    }

    /// Adds running text to `parent`.
    pub(super) fn inline(self, parent: Element, styled: &str) -> Element {
        painted(styled).into_iter().fold(parent, |parent, (class, text)| match class {
            "" => self.words(parent, &text),
            _ => parent.child(self.words(element("span").class(class), &text)),
        })
    }

    fn words(self, parent: Element, text: &str) -> Element {
        pieces(text).into_iter().fold(parent, |parent, piece| match piece {
            Piece::Words(words) => source::linked(parent, words, self.0),
            Piece::Quoted(string) => parent.text(string),
            Piece::Code(code) => parent.child(element("code").text(code)),
        })
    }
}

/// The text without its styles and its marks for tables.
pub(super) fn plain(styled: &str) -> String {
    anstream::adapter::strip_str(styled).to_string()
}

/// The stretches of one style, each with its class. The unstyled have the empty class.
fn painted(styled: &str) -> Vec<(&'static str, String)> {
    let mut parts = styled.split('\u{1b}');
    let mut stretches = vec![("", plain(parts.next().unwrap_or_default()))];
    let mut class = "";
    for (code, text) in parts.map(|part| part.split_once('m').unwrap_or(("", part))) {
        class = match code {
            "[0" => "",
            "[1" if class.is_empty() => "strong",
            "[31" => "no",
            "[32" => "yes",
            "[33" => "unknown",
            _ => class,
        };
        // The terminal's text paints each word by itself.
        match stretches.last_mut() {
            Some((before, words)) if *before == class || text.trim_matches(' ').is_empty() => {
                *words += &plain(text);
            }
            _ => stretches.push((class, plain(text))),
        }
    }
    stretches.retain(|(_, text)| !text.is_empty());
    stretches
}

enum Piece<'a> {
    Words(&'a str),
    /// A user's string, with its quotes. Nothing in it is a citation or code.
    Quoted(&'a str),
    /// What stood between backticks.
    Code(&'a str),
}

fn pieces(mut text: &str) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    while let Some(start) = text.find(['"', '`']) {
        let (words, rest) = text.split_at(start);
        let Some(length) = enclosed(rest) else { break };
        let piece = match rest.starts_with('`') {
            true => Piece::Code(&rest[1..length - 1]),
            false => Piece::Quoted(&rest[..length]),
        };
        pieces.extend([Piece::Words(words), piece]);
        text = &rest[length..];
    }
    pieces.push(Piece::Words(text));
    pieces
}

/// The length of the string or the code that `text` starts with, if it is closed.
fn enclosed(text: &str) -> Option<usize> {
    let (opening, mut at) = (text.as_bytes()[0], 1);
    loop {
        at += match *text.as_bytes().get(at)? {
            byte if byte == opening => return Some(at + 1),
            b'"' => enclosed(&text[at..]).unwrap_or(1),
            b'\\' if opening == b'"' => 2,
            _ => 1,
        };
    }
}

/// The sentence cut at its backticks: words and code by turns, starting with words.
pub(super) fn words_and_code(sentence: &str) -> Vec<String> {
    let pieces = pieces(sentence).into_iter().map(|piece| match piece {
        Piece::Words(text) | Piece::Quoted(text) => (false, text),
        Piece::Code(code) => (true, code),
    });
    let runs = pieces.chunk_by(|(is_code, _)| *is_code);
    runs.into_iter().map(|(_, run)| run.map(|(_, text)| text).collect()).collect()
}
