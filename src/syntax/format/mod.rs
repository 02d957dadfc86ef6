//! The standard layout of a text. Only white space changes, and the author's line breaks stay.
//!
//! ```text
//! #node a{                      #node a {
//! R( 1 ).}                          R(1). }
//! T(x)|y<-R(x),         =>      T(x) | y <- R(x),
//! Node(y).//all                     Node(y). //all
//! ```

mod spacing;
#[cfg(test)]
mod tests;

use itertools::Itertools;
use logos::Logos;
use unicode_width::UnicodeWidthStr;

use super::lexer::{Lexeme, Lexer};
use super::token::Token;
use super::{Dialect, Findings, Source, parse_as};

const INDENT: &str = "    ";

/// For the arrows and for the comments of a paragraph, the widest text before one that the others
/// are lined up with. More would let one long line push all the others to the right.
const WIDEST: [usize; 2] = [30, 72];

/// The text of `source` in the standard layout. None if it does not parse, which adds to `errors`.
pub(crate) fn format(
    dialect: Dialect,
    file: usize,
    source: &Source,
    errors: &mut Findings,
) -> Option<String> {
    let dialect = dialect.spelling();
    parse_as(dialect, file, source, errors);
    if !errors.is_empty() {
        return None;
    }
    let text = source.text();
    let (mut lexer, mut writer) = (Lexer::new(dialect, file, text), Writer::new(text));
    loop {
        let phrase = lexer.phrase(errors);
        if phrase.is_empty() {
            break;
        }
        writer.phrase(&phrase, lexer.has_opened_block(&phrase));
    }
    writer.gap(text.len(), 0);
    let formatted = writer.finish(if text.contains("\r\n") { "\r\n" } else { "\n" });
    assert!(is_same_but_for_space(dialect, text, &formatted), "formatting changed the program");
    Some(formatted)
}

/// Whether the two have the same tokens, and the same characters outside white space.
fn is_same_but_for_space(dialect: Dialect, one: &str, other: &str) -> bool {
    let tokens = |text| Token::lexer_with_extras(text, dialect);
    let [ours, theirs] = [one, other].map(|text| text.chars().filter(|c| !is_space(*c)));
    tokens(one).eq(tokens(other)) && ours.eq(theirs)
}

/// What the lexer skips between tokens, apart from comments.
fn is_space(c: char) -> bool {
    c.is_whitespace() || c == '\u{feff}'
}

/// A line of the result. A block comment may have line breaks of its own.
#[derive(Default)]
struct Line {
    text: String,
    /// Where the first arrow and the closing comment start, if some text precedes them.
    stops: [Option<Stop>; 2],
}

/// A place in a line that may be lined up with the like places of the lines around it.
#[derive(Clone, Copy)]
struct Stop {
    at: usize,
    /// The author put two or more spaces before it, which asks for that.
    is_padded: bool,
}

struct Writer<'a> {
    text: &'a str,
    /// How much of the text has been written.
    done: usize,
    /// An empty line stands between two paragraphs.
    lines: Vec<Line>,
    /// The indentation of the last line.
    level: usize,
    in_block: bool,
}

impl<'a> Writer<'a> {
    fn new(text: &'a str) -> Self {
        Self { text, done: 0, lines: Vec::new(), level: 0, in_block: false }
    }

    fn phrase(&mut self, phrase: &[Lexeme], opens_block: bool) {
        use Token::{CloseBrace, CloseBracket, CloseParen, OpenBrace, OpenBracket, OpenParen};
        let closes_block = phrase[0].1 == CloseBrace;
        let base = usize::from(self.in_block && !closes_block);
        // For each open bracket, the indentation of the line on which it stands.
        let mut open: Vec<usize> = Vec::new();
        let spaces = spacing::spaces(self.text, phrase);
        for (at, (&(start, token, end), is_spaced)) in phrase.iter().zip(spaces).enumerate() {
            let inner = match at {
                0 => usize::from(self.in_block),
                _ => open.last().unwrap_or(&base) + 1,
            };
            let follows_comment = self.gap(start, inner);
            let level = match token {
                CloseParen | CloseBracket | CloseBrace => open.pop().unwrap_or(base),
                OpenBrace if opens_block && at + 1 == phrase.len() => base,
                _ => inner,
            };
            let stop = (token == Token::Arrow).then_some(0);
            self.write(start, &self.text[start..end], level, is_spaced || follows_comment, stop);
            if matches!(token, OpenParen | OpenBracket | OpenBrace) {
                open.push(self.level);
            }
        }
        self.in_block = opens_block || self.in_block && !closes_block;
    }

    /// Writes the comments up to `end`, and says whether there were any.
    fn gap(&mut self, end: usize, level: usize) -> bool {
        let before = self.done;
        loop {
            let rest = self.text[self.done..end].trim_start_matches(is_space);
            let (length, stop) = match rest.strip_prefix("/*") {
                _ if rest.is_empty() => return self.done > before,
                Some(inside) => (inside.find("*/").map(|at| at + "/**/".len()), None),
                None => (rest.find(['\r', '\n']), Some(1)),
            };
            let comment = rest[..length.unwrap_or(rest.len())].trim_end_matches(is_space);
            self.write(end - rest.len(), comment, level, true, stop);
        }
    }

    /// Writes the token or comment at `start`: at `level` if it starts a line, and otherwise after
    /// the last one. `stop` is its place in [`Line::stops`].
    fn write(&mut self, start: usize, word: &str, level: usize, spaced: bool, stop: Option<usize>) {
        let space = &self.text[self.done..start];
        self.done = start + word.len();
        let breaks = space.matches(['\r', '\n']).count() - space.matches("\r\n").count();
        let word = word.replace("\r\n", "\n").replace('\r', "\n");
        if let Some(line) = self.lines.last_mut().filter(|_| breaks == 0) {
            if let Some(stop) = stop {
                let is_padded = space.len() > 1 || space == "\t";
                line.stops[stop].get_or_insert(Stop { at: line.text.len(), is_padded });
            }
            line.text.extend([if spaced { " " } else { "" }, &word]);
            return;
        }
        if breaks > 1 && !self.lines.is_empty() {
            self.lines.push(Line::default());
        }
        self.level = level;
        self.lines.push(Line { text: INDENT.repeat(level) + &word, ..Line::default() });
    }

    fn finish(mut self, line_end: &str) -> String {
        for paragraph in self.lines.split_mut(|line| line.text.is_empty()) {
            (0..WIDEST.len()).for_each(|stop| line_up(paragraph, stop));
        }
        let lines = self.lines.iter().flat_map(|line| line.text.split('\n'));
        lines.flat_map(|line| [line, line_end]).collect()
    }
}

/// Lines up one kind of stop in a paragraph, if the author has padded any.
fn line_up(paragraph: &mut [Line], stop: usize) {
    if !paragraph.iter().any(|line| line.stops[stop].is_some_and(|it| it.is_padded)) {
        return;
    }
    let width = |line: &Line| line.text[..line.stops[stop]?.at].rsplit('\n').next().map(str::width);
    let widths = paragraph.iter().map(width).collect_vec();
    let column = widths.iter().flatten().filter(|it| **it <= WIDEST[stop]).max().unwrap_or(&0);
    for (line, width) in paragraph.iter_mut().zip(&widths) {
        let (Some(Stop { at, .. }), Some(width)) = (line.stops[stop], width) else { continue };
        let padding = column.saturating_sub(*width);
        line.text.insert_str(at, &" ".repeat(padding));
        line.stops[stop + 1..].iter_mut().flatten().for_each(|later| later.at += padding);
    }
}
