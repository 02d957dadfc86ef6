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
        format!("--- {name}\n+++ {name}\n{}", hunks(&before, &after))
    });
    diffs.collect()
}

/// For `patch` only a line feed ends a line, though a carriage return does in a program.
fn hunks(before: &str, after: &str) -> String {
    let [before, after] = [before, after].map(|it| Vec::from_iter(it.split_inclusive('\n')));
    let (diff, mut text) = (TextDiff::from_slices(&before, &after), String::new());
    for hunk in diff.unified_diff().iter_hunks() {
        text += &format!("{}\n", hunk.header());
        for change in hunk.iter_changes() {
            let line = change.value();
            let end = if line.ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" };
            text += &format!("{}{line}{end}", change.tag());
        }
    }
    text
}

/// A pipe is not opened again.
fn has_mark(path: &str) -> bool {
    let mut start = [0; BYTE_ORDER_MARK.len()];
    fs::metadata(path).is_ok_and(|it| it.is_file())
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == BYTE_ORDER_MARK.as_bytes()
}
