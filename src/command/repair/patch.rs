//! The unified diff between the texts of two programs.

use std::fs::{self, File};
use std::io::Read;

use similar::TextDiff;

use crate::program::Program;

const BYTE_ORDER_MARK: &str = "\u{feff}";

/// The programs have the same files. Each is named as it was given, for `patch -p0`.
pub(super) fn diff(old: &Program, new: &Program) -> String {
    let changed = old.sources().iter().zip(new.sources().iter());
    let diffs = changed.filter(|(old, new)| old.text() != new.text()).map(|(old, new)| {
        // The text lacks the mark, but `patch` meets it on the first line.
        let mark = if has_mark(old.name()) { BYTE_ORDER_MARK } else { "" };
        let [before, after] = [old, new].map(|source| [mark, source.text()].concat());
        // A tab ends a name that has spaces.
        let name =
            if old.name().contains(' ') { format!("{}\t", old.name()) } else { old.name().into() };
        TextDiff::from_lines(&before, &after).unified_diff().header(&name, &name).to_string()
    });
    diffs.collect()
}

/// A pipe is not opened again.
fn has_mark(path: &str) -> bool {
    let mut start = [0; BYTE_ORDER_MARK.len()];
    fs::metadata(path).is_ok_and(|it| it.is_file())
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == BYTE_ORDER_MARK.as_bytes()
}
