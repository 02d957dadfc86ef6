//! What the pages of `check` and `diff` share.

use super::Page;
use crate::query::check::Subject;
use crate::query::{Report, Verdict};
use crate::render::{confluence, verdicts};

impl Report {
    pub(crate) fn verdicts_page(&self, command: &str) -> Page<'_> {
        let title = format!("{command} {}", verdicts::header(self).unwrapped());
        let page = Page { title, ..Page::new(command, &self.program) };
        let page =
            self.with_row(page, "consistent", Subject::Consistent, verdicts::consistency(self));
        let page = self.with_row(page, "tolerant", Subject::Tolerant, verdicts::tolerance(self));
        match &self.confluence {
            Some(found) => self
                .with_row(page, "confluent", Subject::Confluent, verdicts::confluence(self))
                .with(confluence::figure(&self.program, found)),
            None => page,
        }
    }

    /// Adds the row for one question.
    pub(crate) fn with_row<'a>(
        &self,
        page: Page<'a>,
        name: &str,
        subject: Subject,
        grounds: String,
    ) -> Page<'a> {
        if !self.questions.is_asked(subject) {
            return page.row(name, None, verdicts::NOT_ASKED);
        }
        // Only a consistent program is tolerant, so the one needs the other.
        let is_needed =
            subject == Subject::Consistent && self.questions.is_required(Subject::Tolerant);
        let row = page.row(name, self.verdict(subject), grounds);
        row.required(is_needed || self.questions.is_required(subject))
    }

    pub(crate) fn caption_of_pair(&self) -> &'static str {
        match self.consistent {
            Verdict::No => "Two causal runs with different outputs",
            _ => "A causal run, and an SZ-model with another output",
        }
    }
}
