//! Diagnostics as a user reads them.

use std::fmt;

use codespan_reporting::diagnostic::{self as codespan, Label, LabelStyle};
use codespan_reporting::term::{self, termcolor::Buffer};

use super::excerpt::Excerpts;
use super::{Code, Diagnostic, Findings, Sources, Span, printable};
use crate::cancel::Stop;
use crate::data::Order;

/// The errors that kept a program from loading.
///
/// `Display` shows each with its place, source line, cause and remedy, in plain text.
#[derive(Clone)]
pub struct Diagnostics {
    sources: Sources,
    findings: Box<Findings>,
    /// What is shown after them.
    remark: Option<String>,
}

/// One of the [`Diagnostics`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Problem {
    /// Its kind, such as `arity`, by which the manual lists it.
    pub code: &'static str,
    /// What is wrong.
    pub cause: String,
    /// What to do about it.
    pub remedy: String,
    /// None if it lies in no file, as when a file is missing.
    pub place: Option<Place>,
    /// The place at fault, then those that explain it.
    pub(crate) labels: Vec<(Span, String)>,
}

/// Where a [`Problem`] starts.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// The name of the file, as it was given.
    pub file: String,
    /// From 1.
    pub line: usize,
    /// From 1, in characters.
    pub column: usize,
}

impl Place {
    pub(crate) fn of(sources: &Sources, span: Span) -> Self {
        let (file, line) = sources.place(span);
        let start = sources[span.file].line_bytes(span.start).start;
        let column = sources.text(Span::new(span.file, start..span.start)).chars().count() + 1;
        Self { file: file.to_owned(), line, column }
    }
}

impl Diagnostics {
    /// The errors, in the order of the text. A long list has only the first 50.
    ///
    /// ```
    /// let errors = dedalus_sm::Program::parse("R(1).\nT(x) <- R(x, x).").unwrap_err();
    /// let first = errors.iter().next().unwrap();
    /// assert_eq!((first.code, first.place.map(|it| (it.line, it.column))), ("arity", Some((2, 9))));
    /// ```
    pub fn iter(&self) -> impl Iterator<Item = Problem> {
        self.findings.kept.iter().map(|found| Problem {
            code: found.code.name(),
            cause: shorten(&found.cause),
            remedy: shorten(&found.remedy),
            place: found.labels.first().map(|(span, _)| Place::of(&self.sources, *span)),
            labels: found.labels.iter().map(|(span, text)| (*span, shorten(text))).collect(),
        })
    }

    pub(crate) fn new(sources: Sources, mut findings: Findings) -> Self {
        findings.kept.order_by_key(|found| found.labels.first().map(|(span, _)| *span));
        Self { sources, findings: Box::new(findings), remark: None }
    }

    pub(crate) fn followed_by(self, remark: String) -> Self {
        Self { remark: Some(remark), ..self }
    }

    /// With another remedy for each error that has this code.
    pub(crate) fn advising(mut self, code: Code, remedy: &str) -> Self {
        let found = self.findings.kept.iter_mut().filter(|it| it.code == code);
        found.for_each(|it| it.remedy = remedy.to_owned());
        self
    }

    pub(crate) fn one(sources: Sources, diagnostic: Diagnostic) -> Self {
        let mut findings = Findings::default();
        findings.push(diagnostic);
        Self::new(sources, findings)
    }

    pub(crate) fn sources(&self) -> &Sources {
        &self.sources
    }

    /// Why the reading ended early, if it did. The errors then mean nothing.
    pub(crate) fn stop(&self) -> Option<Stop> {
        self.findings.stop
    }

    /// How many there are, counting those that a long list leaves out.
    pub fn len(&self) -> usize {
        self.findings.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// What `Display` shows, with ANSI colours.
    pub(crate) fn colored(&self) -> impl fmt::Display {
        fmt::from_fn(|out| self.write(Buffer::ansi(), out))
    }

    fn write(&self, mut buffer: Buffer, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let config = term::Config { before_label_lines: 0, after_label_lines: 0, ..<_>::default() };
        for diagnostic in &self.findings.kept {
            let (excerpts, laid_out) = lay_out(&self.sources, diagnostic);
            term::emit_to_write_style(&mut buffer, &config, &excerpts, &laid_out)
                .map_err(|_| fmt::Error)?;
        }
        out.write_str(String::from_utf8_lossy(buffer.as_slice()).trim_end())?;
        self.remark.iter().try_for_each(|remark| write!(out, "\n\n{remark}"))?;
        match self.findings.omitted {
            0 => Ok(()),
            omitted => write!(out, "\n\n… and {omitted} more"),
        }
    }
}

fn lay_out<'a>(
    sources: &'a Sources,
    diagnostic: &Diagnostic,
) -> (Excerpts<'a>, codespan::Diagnostic<usize>) {
    let mut excerpts = Excerpts::default();
    let labels = diagnostic.labels.iter().enumerate().map(|(index, (span, text))| {
        let style = if index == 0 { LabelStyle::Primary } else { LabelStyle::Secondary };
        let (excerpt, bytes) = excerpts.add(sources, *span);
        Label::new(style, excerpt, bytes).with_message(shorten(text))
    });
    let laid_out = codespan::Diagnostic::error()
        .with_code(diagnostic.code.name())
        .with_message(shorten(&diagnostic.cause))
        .with_labels(labels.collect())
        .with_notes(vec![format!("help: {}", shorten(&diagnostic.remedy))]);
    (excerpts, laid_out)
}

/// A message quotes the user's text, which may be of any length. Its two ends say the most.
fn shorten(message: &str) -> String {
    // More bytes show more of a long name, and bury the rest of the error.
    const END: usize = 150;
    let head = message.ceil_char_boundary(END);
    let tail = message.floor_char_boundary(message.len().saturating_sub(END));
    if head < tail {
        printable(&format!("{}…{}", &message[..head], &message[tail..]))
    } else {
        printable(message)
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(Buffer::no_color(), out)
    }
}

/// The same as `Display`, so that `unwrap` and `?` in `main` show something readable.
impl fmt::Debug for Diagnostics {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

impl std::error::Error for Diagnostics {}
