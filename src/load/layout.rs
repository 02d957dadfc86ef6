//! One file in the standard layout. Its includes are not read.

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

use super::origin::{Origin, Provider};
use crate::limits::FILE_SIZE;
use crate::syntax::{self, Diagnostics, Dialect, Findings, Sources};

/// The bytes of a file, as they are and as they should be.
pub(crate) struct Layout {
    pub(crate) old: Vec<u8>,
    /// In the encoding of `old`, with its byte-order mark if it has one.
    pub(crate) new: Vec<u8>,
}

impl Layout {
    /// With no `dialect`, the text itself tells it. `errors` starts empty, and may stop the reading.
    pub(crate) fn of(
        origin: &Origin,
        provider: &dyn Provider,
        dialect: Option<Dialect>,
        mut errors: Findings,
    ) -> Result<Self, Diagnostics> {
        let mut sources = Sources::default();
        let mut attempt = || {
            let old = errors.ok(origin.bytes(provider, FILE_SIZE, None))?;
            let copy = Origin::memory(origin.name(), old.clone());
            let file = errors.ok(copy.read(provider, &mut sources, None))?;
            let dialect = dialect.unwrap_or_else(|| Dialect::spelling_of(&sources));
            let text = syntax::format(dialect, file, &sources[file], &mut errors)?;
            Some(Self { new: encoded_like(&old, &text), old })
        };
        attempt().ok_or_else(|| Diagnostics::new(sources, errors))
    }
}

fn encoded_like(old: &[u8], text: &str) -> Vec<u8> {
    let Some((encoding, mark)) = Encoding::for_bom(old) else { return text.into() };
    let mut new = old[..mark].to_vec();
    match encoding {
        _ if encoding == UTF_16LE => new.extend(text.encode_utf16().flat_map(u16::to_le_bytes)),
        _ if encoding == UTF_16BE => new.extend(text.encode_utf16().flat_map(u16::to_be_bytes)),
        _ => new.extend(text.bytes()),
    }
    new
}
