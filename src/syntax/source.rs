//! The files that a program was read from, and places in them.

use std::ops::{Index, Range};
use std::sync::Arc;

use logos::Logos;

use super::printable;
use super::token::Token;

/// A range of bytes in one source file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Span {
    pub(crate) file: usize,
    pub(crate) start: usize,
    pub(crate) end: usize,
}

impl Span {
    pub(crate) fn new(file: usize, bytes: Range<usize>) -> Self {
        Self { file, start: bytes.start, end: bytes.end }
    }
}

/// The text of one file.
#[derive(Debug)]
pub(crate) struct Source {
    name: String,
    text: String,
    line_starts: Vec<usize>,
}

impl Source {
    pub(crate) fn new(name: &str, text: String) -> Self {
        let ends_line = |&(at, end): &(usize, &str)| end == "\n" || !text[at..].starts_with("\r\n");
        let breaks = text.match_indices(['\n', '\r']).filter(ends_line).map(|(at, _)| at + 1);
        let line_starts = std::iter::once(0).chain(breaks).collect();
        Self { name: printable(name), text, line_starts }
    }

    /// The name as the user gave it, without control characters.
    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    /// The number, from 1, of the line that holds the byte at `offset`.
    pub(crate) fn line(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset)
    }

    /// The bytes of that line, without its line end.
    pub(crate) fn line_bytes(&self, offset: usize) -> Range<usize> {
        self.bytes_of_line(self.line(offset))
    }

    /// The bytes of each line, without its line end.
    pub(crate) fn lines(&self) -> impl Iterator<Item = Range<usize>> {
        (1..=self.line_starts.len()).map(|line| self.bytes_of_line(line))
    }

    fn bytes_of_line(&self, line: usize) -> Range<usize> {
        let start = self.line_starts[line - 1];
        let end = self.line_starts.get(line).copied().unwrap_or(self.text.len());
        start..start + self.text[start..end].trim_end_matches(['\n', '\r']).len()
    }
}

/// Every file of one program, indexed by [`Span::file`]. Clones share the text.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sources(Vec<Arc<Source>>);

impl Sources {
    /// Adds a file, and returns its index.
    pub(crate) fn add(&mut self, source: Source) -> usize {
        self.0.push(Arc::new(source));
        self.0.len() - 1
    }

    /// The files, in the order in which they were opened.
    pub(crate) fn iter(&self) -> impl Iterator<Item = &Source> {
        self.0.iter().map(Arc::as_ref)
    }

    /// The name of the file, and the line from 1, where `span` starts.
    pub(crate) fn place(&self, span: Span) -> (&str, usize) {
        (self[span.file].name(), self[span.file].line(span.start))
    }

    /// Whether `span` lies in one of these files, and not in one that was added to a clone.
    pub(crate) fn has(&self, span: Span) -> bool {
        span.file < self.0.len()
    }

    pub(crate) fn text(&self, span: Span) -> &str {
        &self[span.file].text[span.start..span.end]
    }

    /// The place of the one name in `span`, without the brackets around it or the `$` before it.
    pub(crate) fn name_in(&self, span: Span) -> Span {
        let found =
            Token::lexer(self.text(span)).spanned().find_map(|(token, bytes)| match token {
                Ok(Token::OpenParen) => None,
                Ok(Token::Const(_)) => Some(bytes.start + 1..bytes.end),
                _ => Some(bytes),
            });
        found.map_or(span, |it| Span::new(span.file, span.start + it.start..span.start + it.end))
    }

    /// The text at `span` on one line, without comments or control characters.
    pub(crate) fn quote(&self, span: Span) -> String {
        let text = self.text(span);
        let mut quote = String::new();
        let mut end = 0;
        for (_, bytes) in Token::lexer(text).spanned() {
            if bytes.start > end && end > 0 {
                quote.push(' ');
            }
            end = bytes.end;
            quote.push_str(&text[bytes]);
        }
        printable(&quote)
    }
}

impl Index<usize> for Sources {
    type Output = Source;

    fn index(&self, file: usize) -> &Source {
        &self.0[file]
    }
}
