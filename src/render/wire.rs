//! The JSON forms of results. A key, once released, keeps its name and its meaning.

use serde::Serialize;

use crate::program::{Program, RuleId};

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub(crate) enum Verdict {
    Yes,
    No,
    Unknown,
    #[serde(rename = "n/a")]
    NotApplicable,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Step {
    pub(crate) node: &'static str,
    pub(crate) step: u32,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Rule {
    file: String,
    line: usize,
    text: String,
}

impl Rule {
    pub(crate) fn new(program: &Program, rule: RuleId) -> Self {
        let span = program.rules()[rule].span;
        let (file, line) = program.sources().place(span);
        Self { file: file.to_owned(), line, text: program.quote(span) }
    }
}

/// Why a verdict is unknown, or what must be read beside it.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Note {
    /// A fixed word for programs to test, such as `no-lasso`. More may be added.
    pub(crate) kind: &'static str,
    pub(crate) text: String,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub(crate) enum Stop {
    Timeout,
    Memory,
    Interrupted,
}

/// How many messages could be lost, how many nodes could crash, and how often they could restart.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Faults {
    pub(crate) lose: usize,
    pub(crate) crash: usize,
    /// It is left out if it is 0.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub(crate) restart: usize,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

/// What `emit` printed.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Emission<'a> {
    #[cfg_attr(test, schemars(extend("const" = "dedalus-emit/1")))]
    pub(crate) format: &'static str,
    pub(crate) program: &'a str,
}
