//! The parts of the Language Server Protocol (3.17) that several requests share.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use serde::{Deserialize, Serialize};

use crate::syntax::Source;

pub(super) type Uri = String;

/// The answer to a request, or why it is refused.
pub(super) type Reply = Result<serde_json::Value, String>;

/// Both count from 0, and `character` counts UTF-16 code units.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Position {
    pub(super) line: usize,
    pub(super) character: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(super) struct Range {
    pub(super) start: Position,
    pub(super) end: Position,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(super) struct Location {
    pub(super) uri: Uri,
    pub(super) range: Range,
}

/// A mark in the text, which the protocol calls a diagnostic.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Mark {
    #[serde(skip)]
    pub(super) uri: Uri,
    range: Range,
    severity: u8,
    code: &'static str,
    source: &'static str,
    message: String,
    pub(super) related_information: Vec<Related>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub(super) struct Related {
    pub(super) location: Location,
    pub(super) message: String,
}

/// Marks and messages number these alike.
#[derive(Clone, Copy)]
pub(super) enum Severity {
    Error = 1,
    Warning = 2,
    Information = 3,
}

/// The parameters of every request about a document. Each request has only some.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Params {
    pub(super) text_document: Document,
    #[serde(default)]
    pub(super) position: Position,
    #[serde(default)]
    pub(super) new_name: String,
    #[serde(default)]
    pub(super) context: Context,
    #[serde(default)]
    pub(super) content_changes: Vec<Change>,
}

#[derive(Deserialize)]
pub(super) struct Document {
    pub(super) uri: Uri,
    pub(super) text: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Context {
    pub(super) include_declaration: bool,
}

/// The server asks for the whole text at each change.
#[derive(Deserialize)]
pub(super) struct Change {
    pub(super) text: String,
}

impl Position {
    pub(super) fn of(source: &Source, offset: usize) -> Self {
        Self::after(Default::default(), source, offset)
    }

    /// The same, counted on from an earlier offset and its position if that is on the same line.
    pub(super) fn after((from, known): (usize, Self), source: &Source, offset: usize) -> Self {
        let line = source.line(offset) - 1;
        let (from, before) = match known.line == line && from <= offset {
            true => (from, known.character),
            false => (source.line_bytes(offset).start, 0),
        };
        Self { line, character: before + source.text()[from..offset].encode_utf16().count() }
    }

    /// A position past the end of its line, or of the text, stands for that end.
    pub(super) fn offset(self, source: &Source) -> usize {
        let Some(line) = source.lines().nth(self.line) else { return source.text().len() };
        let mut units = 0;
        let is_past = |c: char| {
            units += c.len_utf16();
            units > self.character
        };
        source.text()[line.clone()].find(is_past).map_or(line.end, |at| line.start + at)
    }
}

impl Range {
    pub(super) fn of(source: &Source, bytes: std::ops::Range<usize>) -> Self {
        Self { start: Position::of(source, bytes.start), end: Position::of(source, bytes.end) }
    }
}

impl Mark {
    pub(super) fn new(at: Location, severity: Severity, code: &'static str, text: String) -> Self {
        Self {
            uri: at.uri,
            range: at.range,
            severity: severity as u8,
            code,
            source: "dedalus-sm",
            message: text,
            related_information: Vec::new(),
        }
    }
}

/// None unless it is a file on this machine.
pub(super) fn path_of(uri: &str) -> Option<PathBuf> {
    let path = uri.strip_prefix("file://").filter(|path| path.starts_with('/'))?;
    Some(OsStr::from_bytes(&Vec::from_iter(percent_decode_str(path))).into())
}

/// `path` is absolute.
pub(super) fn uri_of(path: &Path) -> Uri {
    const ESCAPED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');
    format!("file://{}", percent_encode(path.as_os_str().as_bytes(), ESCAPED))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_position_counts_utf16_units_and_every_kind_of_line_end() {
        let source = Source::new("", "é😀x\r\n←\ry\n".into());
        let places =
            [(0, 0, 0), (2, 0, 1), (6, 0, 3), (7, 0, 4), (9, 1, 0), (13, 2, 0), (15, 3, 0)];
        for (offset, line, character) in places {
            assert_eq!(Position::of(&source, offset), Position { line, character });
            assert_eq!(Position { line, character }.offset(&source), offset);
        }
        let past = [(0, 2), (0, 99), (99, 0)].map(|(line, character)| Position { line, character });
        assert_eq!(past.map(|it| it.offset(&source)), [2, 7, 15]);
    }

    #[test]
    fn a_path_survives_its_uri() {
        let path = Path::new("/a b/é#%.ded");
        assert_eq!(uri_of(path), "file:///a%20b/%C3%A9%23%25.ded");
        assert_eq!(path_of(&uri_of(path)).unwrap(), path);
        assert_eq!(path_of("untitled:1"), None);
    }
}
