//! A report as remarks on the program's text, for an editor.

use super::{properties, suspects, text};
use crate::cancel::CancelToken;
use crate::query::check::Subject;
use crate::query::explanations::{Explanations, Form};
use crate::query::repair::Suspects;
use crate::query::{Report, Verdict};
use crate::render::{style, verdicts};
use crate::syntax::Span;

pub(crate) struct Annotated {
    /// One with no span is about the outputs.
    pub(crate) remarks: Vec<(Option<Span>, Remark, String)>,
    /// The outcome in a sentence.
    pub(crate) summary: String,
    /// The whole report.
    pub(crate) text: String,
}

#[derive(Clone, Copy)]
pub(crate) enum Remark {
    /// A required verdict fails.
    Fails,
    /// A required verdict is not settled.
    Unknown,
    /// A verdict that is not required fails.
    Aside,
    Suspect,
}

impl Report {
    pub(crate) fn annotated(&self, threads: usize, cancel: &CancelToken) -> Annotated {
        let program = &self.program;
        let why = Explanations::of_report(self, Form::Text, cancel);
        let suspects = Suspects::of_report(self, true, threads, cancel);
        let mut remarks = Vec::new();
        for subject in Subject::all(program).chain([Subject::Confluent]) {
            let (remark, ending) =
                match (self.verdict(subject), self.questions.is_required(subject)) {
                    (Verdict::No, true) => (Remark::Fails, "fails"),
                    (Verdict::NotApplicable, true) => (Remark::Fails, "does not apply"),
                    (Verdict::Unknown, true) => (Remark::Unknown, "is unknown"),
                    (Verdict::No, false) => (Remark::Aside, "fails, and is not required"),
                    _ => continue,
                };
            let (span, grounds) = match subject {
                Subject::Consistent => (None, verdicts::consistency(self)),
                Subject::Tolerant => (None, verdicts::tolerance(self)),
                Subject::Confluent => (None, verdicts::confluence(self)),
                Subject::Property(id) => {
                    let (judged, grounds) =
                        (&self.properties[id.index()], &why.properties[id.index()]);
                    (
                        Some(program.properties()[id].span),
                        properties::reading(self, judged, grounds),
                    )
                }
            };
            let name = suspects::name_of(program, subject);
            let grounds = style::plain(grounds).replace("   ", " ");
            remarks.push((span, remark, format!("{name} {ending}\n{grounds}")));
        }
        let blamed = suspects::remarks(program, &suspects);
        remarks.extend(blamed.map(|(site, text)| (Some(site), Remark::Suspect, text)));
        let summary =
            format!("{} Required: {}.", style::plain(text::result(self)), text::deciding(self));
        Annotated { remarks, summary, text: self.plain(&why, &suspects) }
    }
}
