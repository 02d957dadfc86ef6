//! One error, and the list that collects them.

use std::sync::LazyLock;

use super::{Code, Span, nearest};
use crate::cancel::{CancelToken, Stop};
use crate::limits::Limit;

/// Something wrong with the input: its kind, cause, places and remedy.
#[derive(Clone, Debug)]
pub(crate) struct Diagnostic {
    pub(super) code: Code,
    pub(super) cause: String,
    /// The place at fault, then those that explain it. Empty if the fault lies in no file.
    pub(super) labels: Vec<(Span, String)>,
    pub(super) remedy: String,
}

impl Diagnostic {
    pub(crate) fn new(code: Code, cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { code, cause: cause.into(), labels: Vec::new(), remedy: remedy.into() }
    }

    /// The refusal of `what`, which passes `limit`.
    pub(crate) fn limit(what: &str, limit: Limit, remedy: &str) -> Self {
        Self::new(Code::Limit, format!("{what} passes {limit}"), remedy)
    }

    pub(crate) fn at(self, span: Span) -> Self {
        self.label(span, "")
    }

    pub(crate) fn label(mut self, span: Span, text: impl Into<String>) -> Self {
        self.labels.push((span, text.into()));
        self
    }

    /// Replaces the remedy if `name` looks like a misspelling of one of `known`.
    pub(crate) fn suggest<'a>(
        mut self,
        name: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        if let Some(near) = nearest(name, known) {
            self.remedy = format!("did you mean `{near}`?");
        }
        self
    }
}

/// The diagnostics found so far, and whether to read on. Past a screenful or two they are only
/// counted.
#[derive(Clone, Debug, Default)]
pub(crate) struct Findings {
    pub(super) kept: Vec<Diagnostic>,
    pub(super) omitted: usize,
    /// Some statements could not be read, so a name that seems unknown may not be.
    incomplete: bool,
    cancel: CancelToken,
    /// The tokens, facts and bytes of tables that have been read.
    work: usize,
    pub(super) stop: Option<Stop>,
}

impl Findings {
    const MOST_KEPT: usize = 50;
    /// So much work takes milliseconds, and is done even after a stop: a small program then gets a
    /// report that says "unknown", and not just an error.
    const ALWAYS_DONE: usize = 20_000;

    /// For reading that ends early once `cancel` stops.
    pub(crate) fn until(cancel: &CancelToken) -> Self {
        Self { cancel: cancel.clone(), ..Self::default() }
    }

    /// Counts `work`, and says whether to go on. Each long loop asks, and may leave its work half done.
    pub(crate) fn goes_on(&mut self, work: usize) -> bool {
        self.work += work;
        self.stop = self.token_for(self.work).check().err();
        self.stop.is_none()
    }

    /// The token that may stop so much work. [`Self::goes_on`] must count that work afterwards.
    pub(crate) fn token_for(&self, work: usize) -> &CancelToken {
        static NEVER: LazyLock<CancelToken> = LazyLock::new(CancelToken::default);
        if work > Self::ALWAYS_DONE { &self.cancel } else { &NEVER }
    }

    pub(crate) fn push(&mut self, diagnostic: Diagnostic) {
        if self.incomplete && diagnostic.code == Code::UnknownName {
            return;
        }
        if self.is_full() {
            self.omitted += 1;
        } else {
            self.kept.push(diagnostic);
        }
    }

    /// The value of `result`, unless it is an error, which is recorded.
    pub(crate) fn ok<T>(&mut self, result: Result<T, Diagnostic>) -> Option<T> {
        result.map_err(|error| self.push(error)).ok()
    }

    /// Ends the reading of text. Any error so far may have hidden a declaration.
    pub(crate) fn end_reading(&mut self) {
        self.incomplete = !self.is_empty();
    }

    /// Why the reading has ended early, if it has.
    pub(crate) fn stop(&self) -> Option<Stop> {
        self.stop
    }

    pub(crate) fn len(&self) -> usize {
        self.kept.len() + self.omitted
    }

    /// Whether nothing is wrong. That is never so once stopped, since parts were left unchecked.
    pub(crate) fn is_empty(&self) -> bool {
        self.kept.is_empty() && self.stop.is_none()
    }

    /// Whether no more will be shown, so that a search for near names would be wasted.
    pub(crate) fn is_full(&self) -> bool {
        self.kept.len() >= Self::MOST_KEPT || self.stop.is_some()
    }
}
