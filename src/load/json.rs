//! Reads JSON and JSON Lines: traces, logs and outputs.

use std::ops::Range;

use serde::de::DeserializeOwned;
use serde_json::Deserializer;
use serde_json::error::Category;

use super::disk::Disk;
use super::origin::Origin;
use crate::limits;
use crate::syntax::{Code, Diagnostic, Diagnostics, Source, Sources, Span};

/// The text of a file of JSON values, which may each take a line or many.
pub(crate) struct JsonFile {
    sources: Sources,
}

impl JsonFile {
    pub(crate) fn read(origin: &Origin) -> Result<Self, Diagnostics> {
        let mut sources = Sources::default();
        let text = origin.text(&Disk, limits::LOG_SIZE, &mut sources, None);
        let mut text = text.map_err(|error| Diagnostics::one(sources.clone(), error))?;
        make_spaces_plain(&mut text);
        sources.add(Source::new(&origin.name(), text));
        Ok(Self { sources })
    }

    /// The file's name, text and line numbers.
    pub(crate) fn source(&self) -> &Source {
        &self.sources[0]
    }

    /// Each value with its bytes in the text, up to the first that is malformed or is no `T`.
    pub(crate) fn values<T: DeserializeOwned>(
        &self,
    ) -> impl Iterator<Item = Result<(T, Range<usize>), Diagnostics>> {
        self.values_from(0)
    }

    /// The same, for the values after the first `offset` bytes.
    pub(crate) fn values_from<T: DeserializeOwned>(
        &self,
        offset: usize,
    ) -> impl Iterator<Item = Result<(T, Range<usize>), Diagnostics>> {
        let text = &self.text()[offset..];
        let mut stream = Deserializer::from_str(text).into_iter();
        std::iter::from_fn(move || {
            let start = offset + text.len() - text[stream.byte_offset()..].trim_start().len();
            Some(match stream.next()? {
                Ok(value) => Ok((value, start..offset + stream.byte_offset())),
                Err(error) => Err(self.malformed(offset, &error)),
            })
        })
    }

    /// The file's only value.
    pub(crate) fn value<T: DeserializeOwned>(&self) -> Result<T, Diagnostics> {
        let (value, bytes) = self.values().next().unwrap_or_else(|| {
            Err(self.error(0..0, "this file is empty", "name the file that has the JSON"))
        })?;
        match self.text()[bytes.end..].trim_start().len() {
            0 => Ok(value),
            rest => {
                let at = self.text().len() - rest;
                Err(self.error(at..at, "text follows the JSON value", "keep one value in the file"))
            }
        }
    }

    /// An error that shows `bytes` of the text.
    pub(crate) fn error(
        &self,
        bytes: Range<usize>,
        cause: impl Into<String>,
        remedy: impl Into<String>,
    ) -> Diagnostics {
        let error = Diagnostic::new(Code::Json, cause, remedy).at(Span::new(0, bytes));
        Diagnostics::one(self.sources.clone(), error)
    }

    fn text(&self) -> &str {
        self.source().text()
    }

    /// `error` counts lines and bytes from 1, starting at `offset`. Its lines end only at `\n`.
    fn malformed(&self, offset: usize, error: &serde_json::Error) -> Diagnostics {
        let text = self.text();
        let lines = text[offset..].split_inclusive('\n').take(error.line().saturating_sub(1));
        let end = offset + lines.map(str::len).sum::<usize>() + error.column();
        let at = match error.classify() {
            Category::Eof => text.trim_end().len(),
            _ => text.floor_char_boundary(end.saturating_sub(1)),
        };
        let remedy = match (error.classify(), text[at..].chars().next()) {
            (Category::Data, Some('[')) if at == text.len() - text.trim_start().len() => {
                "if this array only wraps the values, drop it, and write one value on each line"
            }
            (Category::Data, _) => "correct this value",
            (Category::Eof, _) => "the file may have been cut short; complete or remove this value",
            (_, Some('“' | '”' | '„' | '‘' | '’' | '\'')) => {
                "use straight double quotes: \""
            }
            (_, Some('/' | '#')) => "JSON has no comments",
            (_, Some(']' | '}')) if text[..at].trim_end().ends_with(',') => "remove the last comma",
            _ => "write JSON: one value, or one on each line",
        };
        let message = error.to_string();
        let place = format!(" at line {} column {}", error.line(), error.column());
        self.error(at..at, in_json_terms(message.strip_suffix(&place).unwrap_or(&message)), remedy)
    }
}

/// serde's message, with JSON's names for Rust's types.
fn in_json_terms(message: &str) -> String {
    const TERMS: [(&str, &str); 7] = [
        ("type: sequence", "type: array"),
        ("type: map", "type: object"),
        ("expected a sequence", "expected an array"),
        ("expected a map", "expected an object"),
        ("expected u32", "expected an integer from 0 to 4294967295"),
        ("expected i32", "expected a 32-bit integer"),
        ("expected usize", "expected an integer from 0"),
    ];
    TERMS.iter().fold(message.to_owned(), |message, (rust, json)| message.replace(rust, json))
}

/// Outside strings, turns each Unicode space into the one that JSON allows, in place. So too a
/// byte-order mark, which is left in the middle of files that were joined with `cat`.
fn make_spaces_plain(text: &mut String) {
    if text.is_ascii() {
        return;
    }
    let (mut quoted, mut escaped, mut at) = (false, false, 0);
    while let Some(c) = text[at..].chars().next() {
        quoted ^= c == '"' && !escaped;
        escaped = c == '\\' && !escaped;
        if !quoted && !c.is_ascii() && (c.is_whitespace() || c == '\u{feff}') {
            // The padding spares moving the rest of the text each time.
            text.replace_range(at..at + c.len_utf8(), &" \0\0"[..c.len_utf8()]);
        }
        at += c.len_utf8();
    }
    text.retain(|c| c != '\0');
}
