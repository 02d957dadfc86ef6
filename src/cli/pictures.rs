//! `--html`, and the formats that draw, for every command that has traces to show.

use std::path::Path;
use std::sync::{Mutex, PoisonError};

use super::console::{self, Console};
use super::files;
use super::flags::{Flags, Format, Presentation};
use super::status::{Failure, Status};
use crate::report::diagram::{self, Notation};
use crate::report::page::Page;
use crate::syntax::printable;

/// Files that are read, and never written as a page.
const INPUTS: [&str; 7] = ["ded", "dl", "json", "jsonl", "csv", "tsv", "facts"];

impl Format {
    fn notation(self) -> Option<Notation> {
        match self {
            Self::Text | Self::Json => None,
            Self::Svg => Some(Notation::Svg),
            Self::Dot => Some(Notation::Dot),
            Self::Mermaid => Some(Notation::Mermaid),
        }
    }
}

/// Refuses, before any work, a picture that cannot be made.
pub(super) fn admit(display: &Presentation, command_draws: bool) -> Result<(), Failure> {
    if !command_draws && (display.html.is_some() || display.format.notation().is_some()) {
        let cause = "this command has no trace to draw, so it takes neither `--html` nor `--format` \
                     svg, dot or mermaid";
        return Err(Failure::input(cause));
    }
    let Some(path) = &display.html else { return Ok(()) };
    // In `--html a.ded b.ded` the name of the page was forgotten.
    let is_input =
        |found: &std::ffi::OsStr| INPUTS.iter().any(|one| found.eq_ignore_ascii_case(one));
    if path.extension().is_some_and(is_input)
        || path == Path::new("-")
        || path.exists() && !path.is_file()
    {
        let path = printable(&path.to_string_lossy());
        return Err(Failure::input(format!(
            "--html {path}: name a file for the page, such as out.html"
        )));
    }
    files::probe(path)
}

/// Prints a report in the format that was asked for, and saves its page if `--html` asks for it.
///
/// `json` has no line end. Beside a diagram, the text goes to standard error.
pub(super) fn present<'a>(
    flags: &Flags,
    console: &Console,
    text: impl Fn() -> String,
    json: impl FnOnce() -> String,
    page: impl FnOnce() -> Page<'a>,
) -> Result<(), Failure> {
    match flags.display.format {
        Format::Text => console::print(text())?,
        Format::Json => console::print_data(json() + "\n")?,
        Format::Svg | Format::Dot | Format::Mermaid => console.remark(text().trim_end()),
    }
    show(flags, console, || page().text(text()))
}

/// Prints the page's diagrams if the format draws, and saves the page if `--html` asks for it.
pub(super) fn show<'a>(
    flags: &Flags,
    console: &Console,
    page: impl FnOnce() -> Page<'a>,
) -> Result<(), Failure> {
    let page = std::cell::LazyCell::new(page);
    if let Some(notation) = flags.display.format.notation() {
        match page.main_panels().as_slice() {
            [] => console.remark("There is no trace to draw."),
            panels => console::print_data(diagram::draw(notation, panels))?,
        }
    }
    if let Some(path) = &flags.display.html {
        files::write(path, page.html().as_bytes())?;
        console.remark(format!("Saved the page as {}.", printable(&path.to_string_lossy())));
    }
    Ok(())
}

/// What a command has said beside its report, kept for its page.
#[derive(Debug, Default)]
pub(super) struct Record {
    remarks: Mutex<Vec<String>>,
}

impl Record {
    pub(super) fn note(&self, remark: String) {
        self.remarks.lock().unwrap_or_else(PoisonError::into_inner).push(remark);
    }
}

/// Called once the command has ended.
pub(super) fn finish(
    _flags: &Flags,
    _console: &Console,
    ended: Result<Status, Failure>,
) -> Result<Status, Failure> {
    ended
}
