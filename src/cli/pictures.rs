//! `--html`, and the formats that draw, for every command that has traces to show.

use std::path::Path;

use super::console::{self, Console, Record};
use super::files;
use super::flags::{Flags, Format, Presentation};
use super::status::{Failure, Status};
use crate::query::explanations::Form;
use crate::render::diagram::{self, Notation};
use crate::render::layout::Document;
use crate::render::page::{Draft, Ending, Page};
use crate::syntax::printable;

/// Files that are read, and never written as a page.
const INPUTS: [&str; 7] = ["ded", "dl", "json", "jsonl", "csv", "tsv", "facts"];

impl Format {
    fn notation(self) -> Option<Notation> {
        match self {
            Self::Text | Self::Json | Self::Aiger | Self::Dedalus => None,
            Self::Svg => Some(Notation::Svg),
            Self::Dot => Some(Notation::Dot),
            Self::Mermaid => Some(Notation::Mermaid),
        }
    }
}

/// Refuses, before any work, a picture that cannot be made.
pub(crate) fn admit(display: &Presentation, command_draws: bool) -> Result<(), Failure> {
    if !command_draws && display.draws() {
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
    Ok(())
}

/// The fullest form in which the report is asked for.
pub(crate) fn form(flags: &Flags) -> Form {
    match (&flags.display.html, flags.display.format) {
        (Some(_), _) => Form::Page,
        (None, Format::Json) => Form::Json,
        (None, _) => Form::Text,
    }
}

/// Prints a report in the format that was asked for, and drafts its page if `--html` asks for it.
///
/// `json` has no line end. Beside a diagram, the text goes to standard error.
pub(crate) fn present<'a>(
    flags: &Flags,
    console: &Console,
    text: impl FnOnce() -> Document,
    json: impl FnOnce() -> String,
    page: impl FnOnce() -> Page<'a>,
) -> Result<(), Failure> {
    let text = std::cell::LazyCell::new(text);
    match flags.display.format {
        Format::Text => console::print(&*text)?,
        Format::Json => console::print_data(json() + "\n")?,
        Format::Svg | Format::Dot | Format::Mermaid | Format::Aiger | Format::Dedalus => {
            console.mention(text.to_string().trim_end())
        }
    }
    // A diagram alone has no use for the text.
    let text = || if flags.display.html.is_some() { text.clone() } else { Document::default() };
    show(flags, console, || page().text(text()))
}

/// Prints the page's diagrams if the format draws, and drafts the page if `--html` asks for it.
pub(crate) fn show<'a>(
    flags: &Flags,
    console: &Console,
    page: impl FnOnce() -> Page<'a>,
) -> Result<(), Failure> {
    let page = std::cell::LazyCell::new(page);
    if let Some(notation) = flags.display.format.notation() {
        match page.main_panels().as_slice() {
            [] => console.mention("There is no trace to draw."),
            panels => console::print_data(diagram::draw(notation, panels))?,
        }
    }
    if flags.display.html.is_some() {
        console.record().draft = Some(page.draft(&flags.cancel));
    }
    Ok(())
}

/// Saves the page once the command has ended, so that it has the exit status and every remark.
///
/// A limit that leaves no report still gives a page, lest an older one pass for its result.
pub(crate) fn finish(
    flags: &Flags,
    console: &Console,
    ended: Result<Status, Failure>,
) -> Result<Status, Failure> {
    let Record { draft, remarks } = std::mem::take(&mut *console.record());
    let (status, failure) = match &ended {
        Ok(status) => (*status, None),
        Err(failure) => (failure.status, Some(failure.text.as_str())),
    };
    let draft = draft.or_else(|| (status == Status::Unknown).then(Draft::default));
    let Some((path, draft)) = flags.display.html.as_ref().zip(draft) else { return ended };
    let html = draft.html(&Ending { status: status as i32, failure, remarks: &remarks });
    // The command's own failure is told first, whether or not the page can be saved.
    let status = ended.unwrap_or_else(console::fail);
    files::write(path, files::PAGE, html.as_bytes())?;
    console.mention(format!("Saved the page as {}.", printable(&path.to_string_lossy())));
    Ok(status)
}

/// Saves a page that says only why there is no report.
pub(super) fn save_failure(path: &Path, failure: &Failure) -> Result<(), Failure> {
    let ending =
        Ending { status: failure.status as i32, failure: Some(&failure.text), remarks: &[] };
    files::write(path, files::PAGE, Draft::default().html(&ending).as_bytes())
}
