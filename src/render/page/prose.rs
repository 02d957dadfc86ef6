//! A [`Document`](layout::Document) as HTML that fits any width.
//!
//! Styles become classes, backticks become `code`, and a citation of a line becomes a link.

use itertools::Itertools;

use super::source;
use crate::program::Program;
use crate::render::layout::{self, Block};
use crate::render::markup::{Element, element};
use crate::render::style::plain;

/// A cell up to this many columns, such as a step or a verdict, is never broken.
const SHORT: usize = 12;

/// Writes text in which citations of this program become links.
#[derive(Clone, Copy)]
pub(super) struct Prose<'a>(pub(super) Option<&'a Program>);

impl Prose<'_> {
    pub(super) fn blocks(self, parent: Element, blocks: &[Block]) -> Element {
        parent.children(blocks.iter().filter_map(|block| match block {
            Block::Table { rows, .. } if rows.len() > 1 || rows[0].len() > 1 => {
                Some(self.table(rows))
            }
            Block::Table { rows, .. } => Some(self.inline(element("p"), &rows[0].concat())),
            Block::Lines(lines) if lines.trim().is_empty() => None,
            Block::Lines(_) => {
                let lines = block.sentences().into_iter().map(|line| self.line(&line));
                Some(element("div").class("lines").children(lines))
            }
        }))
    }

    /// Only a table with headings needs its columns to be understood. The others may be stacked.
    fn table(self, rows: &[Vec<String>]) -> Element {
        let is_heading = |cell: &String| painted(cell).iter().all(|(class, _)| *class == "strong");
        let class = if rows[0].iter().all(is_heading) { "cells" } else { "cells loose" };
        let indented = rows.iter().all(|row| row[0].trim().is_empty());
        let cell = |text: &String| match layout::width(text) {
            ..=SHORT => self.inline(element("td").class("short"), text),
            _ => self.inline(element("td"), text),
        };
        let row = |row: &Vec<String>| {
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
