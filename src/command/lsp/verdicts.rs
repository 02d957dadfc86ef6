//! The editor's command that checks a program, and marks what fails and the suspects.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};

use lsp_server::RequestId;
use serde_json::{Value, json};

use super::protocol::{Mark, Severity};
use super::unit::Member;
use crate::cancel::{CancelToken, Limits};
use crate::command::check::{Annotated, Remark};
use crate::pool;
use crate::program::Program;
use crate::query::check::check_until;
use crate::query::{Error, Options, Verdict};
use crate::render::wire;
use crate::syntax::ast::StatementKind;
use crate::syntax::{Dialect, Span};

pub(super) const COMMAND: &str = "dedalus-sm.check";

/// A check on a thread of its own. It is cancelled when this is dropped.
pub(super) struct Check {
    pub(super) request: RequestId,
    cancel: Arc<AtomicBool>,
    work: Option<JoinHandle<Result<Checked, Error>>>,
}

pub(super) struct Checked {
    pub(super) marks: Vec<Mark>,
    /// One sentence for the user.
    pub(super) summary: (Severity, String),
    /// The command's result: the outcome, and the report as text.
    pub(super) result: Value,
}

impl Check {
    pub(super) fn start(request: RequestId, of: Member, options: &Options) -> Result<Self, String> {
        if of.is_shared {
            return Err("several programs include this file; check one of those".into());
        }
        let program = of.inspection.program.clone().ok_or(match of.unit.written.dialect {
            Dialect::Molly => "a Molly program needs `--nodes`, so check it on the command line",
            _ if of.unit.written.has_policy => "this program is for `calm --policy`",
            _ => "the program has errors; mend them first",
        })?;
        let cancel = Arc::new(AtomicBool::new(false));
        let limits = Limits { cancel: cancel.clone(), ..options.limits.clone() };
        let options = Options { limits, ..options.clone() };
        let work = thread::Builder::new().spawn(move || {
            pool::supervise(&options.limits, |cancel| of.check(&program, &options, cancel))
        });
        Ok(Self { request, cancel, work: Some(work.map_err(|error| error.to_string())?) })
    }

    /// What it has found, once it has ended.
    pub(super) fn poll(&mut self) -> Option<Result<Checked, Error>> {
        let ended = self.work.take_if(|work| work.is_finished())?.join();
        Some(ended.unwrap_or_else(|_| Err(Error::Internal("the check has failed".into()))))
    }
}

impl Drop for Check {
    fn drop(&mut self) {
        self.cancel.store(true, Ordering::Relaxed);
    }
}

impl Member {
    fn check(
        &self,
        program: &Program,
        options: &Options,
        cancel: &CancelToken,
    ) -> Result<Checked, Error> {
        let report = check_until(program, options, cancel)?;
        let Annotated { remarks, summary, text } = report.annotated(options.threads, cancel);
        let marks = remarks.into_iter().map(|(span, remark, text)| {
            let (severity, code) = match remark {
                Remark::Fails => (Severity::Error, "fails"),
                Remark::Suspect => (Severity::Warning, "suspect"),
                Remark::Unknown => (Severity::Warning, "unknown"),
                Remark::Aside => (Severity::Information, "not-required"),
            };
            Mark::new(self.unit.location(span.unwrap_or(self.outputs())), severity, code, text)
        });
        let severity = match report.outcome() {
            Verdict::Yes => Severity::Information,
            Verdict::Unknown => Severity::Warning,
            Verdict::No | Verdict::NotApplicable => Severity::Error,
        };
        let root = self.unit.written.root.file_name().unwrap_or_default().display();
        let summary = format!("{root}: {summary}");
        let result = json!({ "outcome": wire::Verdict::from(report.outcome()), "report": text });
        Ok(Checked { marks: marks.collect(), summary: (severity, summary), result })
    }

    /// The place for a verdict on the outputs.
    fn outputs(&self) -> Span {
        let mut own = self.unit.written.statements.iter().filter(|it| it.span.file == self.file);
        let directive = own.find(|it| matches!(it.kind, StatementKind::Output(_)));
        directive.map_or(self.first_line(), |it| it.span)
    }
}
