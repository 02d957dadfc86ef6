//! Gets the text of a file, be it a program, a table or a log.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use encoding_rs::{DecoderResult, UTF_8};

use crate::limits::{FILE_SIZE, Limit};
use crate::syntax::{Code, Diagnostic, Source, Sources, Span};

/// Serves the files that a program names. Nothing else in reading a program does any I/O.
pub(crate) trait Provider {
    fn open(&self, path: &Path) -> io::Result<Box<dyn Read + '_>>;

    /// The one path that all paths to this file share. None if there is no such file.
    fn canonical(&self, path: &Path) -> Option<PathBuf>;

    fn standard_input(&self) -> io::Result<Box<dyn Read + '_>> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

/// Files in memory, each under one path.
#[cfg(any(test, fuzzing))]
impl Provider for Vec<(PathBuf, String)> {
    fn open(&self, path: &Path) -> io::Result<Box<dyn Read + '_>> {
        let (_, text) = self.iter().find(|(own, _)| own == path).ok_or(io::ErrorKind::NotFound)?;
        Ok(Box::new(text.as_bytes()))
    }

    fn canonical(&self, path: &Path) -> Option<PathBuf> {
        self.open(path).is_ok().then(|| path.to_owned())
    }
}

/// Where some text comes from.
#[derive(Clone, Debug)]
pub(crate) enum Origin {
    File(PathBuf),
    StandardInput,
    Memory { name: String, bytes: Vec<u8> },
}

impl Origin {
    /// What `path` means on a command line, where `-` is standard input.
    pub(crate) fn argument(path: &Path) -> Self {
        if path == Path::new("-") { Self::StandardInput } else { Self::File(path.to_owned()) }
    }

    pub(crate) fn memory(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        Self::Memory { name: name.into(), bytes: bytes.into() }
    }

    pub(super) fn name(&self) -> String {
        match self {
            Self::File(path) => path.display().to_string(),
            Self::StandardInput => "<stdin>".to_owned(),
            Self::Memory { name, .. } => name.clone(),
        }
    }

    /// Adds the text to `sources`, and returns its index there. `named_at` is the `#include`.
    pub(super) fn read(
        &self,
        provider: &dyn Provider,
        sources: &mut Sources,
        named_at: Option<Span>,
    ) -> Result<usize, Diagnostic> {
        let text = self.text(provider, FILE_SIZE, sources, named_at)?;
        Ok(sources.add(Source::new(&self.name(), text)))
    }

    /// The text, which has no NUL. `sources` gets what an error needs to show.
    pub(super) fn text(
        &self,
        provider: &dyn Provider,
        limit: Limit,
        sources: &mut Sources,
        named_at: Option<Span>,
    ) -> Result<String, Diagnostic> {
        let name = self.name();
        let bytes = self.bytes(provider, limit, named_at)?;
        let (text, whole) = decode(&bytes);
        if whole {
            return Ok(text);
        }
        let (end, file) = (text.len(), sources.add(Source::new(&name, text)));
        let remedy = "save the file as UTF-8, or as UTF-16 with a byte-order mark";
        let error = Diagnostic::new(Code::Encoding, "the bytes that follow are not text", remedy);
        Err(error.at(Span::new(file, end..end)))
    }

    pub(super) fn bytes(
        &self,
        provider: &dyn Provider,
        limit: Limit,
        named_at: Option<Span>,
    ) -> Result<Vec<u8>, Diagnostic> {
        let name = self.name();
        let place = |error| named_at.into_iter().fold(error, Diagnostic::at);
        let bytes = self.bytes_up_to(provider, limit).map_err(|error| {
            let remedy = match named_at {
                Some(_) => "check the path, which is relative to the including file",
                None if matches!(self, Self::StandardInput) => "save it as a file, and name that",
                None => "check the path and its permissions",
            };
            place(Diagnostic::new(Code::Unreadable, format!("cannot read {name}: {error}"), remedy))
        })?;
        if bytes.len() > limit.max {
            return Err(place(Diagnostic::limit(&name, limit, "shorten it, or split it")));
        }
        Ok(bytes)
    }

    /// All the bytes, or enough to show that they pass the limit: a pipe may have no end.
    fn bytes_up_to(&self, provider: &dyn Provider, limit: Limit) -> io::Result<Vec<u8>> {
        let source: Box<dyn Read> = match self {
            Self::File(path) => provider.open(path)?,
            Self::StandardInput => provider.standard_input()?,
            Self::Memory { bytes, .. } => Box::new(bytes.as_slice()),
        };
        let mut bytes = Vec::new();
        source.take(limit.max as u64 + 1).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

/// Decodes UTF-8, or UTF-16 if a byte-order mark says so, up to the first bytes that are not text.
/// Says whether that was all. NUL is no text: it betrays a binary file, or UTF-16 with no mark.
fn decode(bytes: &[u8]) -> (String, bool) {
    let mut decoder = UTF_8.new_decoder();
    let room = decoder.max_utf8_buffer_length_without_replacement(bytes.len());
    let mut text = String::with_capacity(room.unwrap_or_default());
    let (result, _) = decoder.decode_to_string_without_replacement(bytes, &mut text, true);
    let nul = text.find('\0');
    text.truncate(nul.unwrap_or(text.len()));
    text.shrink_to_fit();
    (text, result == DecoderResult::InputEmpty && nul.is_none())
}
