//! Diagnostics as a user reads them.

use std::fmt;

use codespan_reporting::diagnostic::{self as codespan, Label, LabelStyle};
use codespan_reporting::term::{self, termcolor::Buffer};

use super::excerpt::Excerpts;
use super::{Code, Diagnostic, Findings, Sources, printable};
use crate::cancel::Stop;
use crate::data::Order;

/// The errors that kept a program from loading.
///
/// `Display` shows each with its place, source line, cause and remedy, in plain text.
#[derive(Clone)]
pub struct Diagnostics {
    sources: Sources,
    findings: Findings,
}

impl Diagnostics {
    pub(crate) fn new(sources: Sources, mut findings: Findings) -> Self {
        findings.kept.order_by_key(|found| found.labels.first().map(|(span, _)| *span));
        Self { sources, findings }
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
