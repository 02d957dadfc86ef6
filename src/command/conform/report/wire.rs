//! The JSON forms of what `conform` and `vectors` report.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Account, sentences};
use crate::command::conform::{self, Findings, Outcome, Trial};
use crate::model::trace::wire::Fact;
use crate::query as analysis;
use crate::render::difference::cause;
use crate::render::json::line;
use crate::render::wire::Verdict;

/// What `conform` found.
#[derive(Debug, Serialize, JsonSchema)]
pub(crate) struct Report {
    format: Format,
    /// It decides the exit status.
    conforms: Verdict,
    programs: Vec<Program>,
    /// What went wrong outside any program: a limit, the runtime's reaction to `end`, or that
    /// nothing was compared.
    ending: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
enum Format {
    #[serde(rename = "dedalus-conformance/1")]
    First,
}

#[derive(Debug, Default, Serialize, JsonSchema)]
struct Program {
    name: String,
    status: Status,
    /// Why it did not pass.
    reason: Option<String>,
    /// Of all the schedules that were planned.
    coverage: Option<Coverage>,
    /// The relations that head a rule, and whose facts were not compared.
    unobserved: Vec<&'static str>,
    mismatch: Option<Mismatch>,
    /// The file that has the failing schedule.
    saved: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Status {
    Passed,
    Failed,
    Unsupported,
    /// The runtime broke down, or a limit was reached.
    Unknown,
    #[default]
    NotRun,
}

#[derive(Debug, Serialize, JsonSchema)]
struct Mismatch {
    node: &'static str,
    step: u32,
    /// The likeliest root first.
    differences: Vec<Difference>,
    /// The requests that lead to it. The last is the step that the runtime gets wrong.
    schedule: Vec<conform::wire::Step>,
    /// Every schedule with fewer steps was seen to pass.
    shortest: bool,
    /// The runtime gave two answers to one dialogue.
    erratic: bool,
    /// What cut the shrinking short, if anything.
    #[schemars(skip_serializing_if = "added_later")]
    breakdown: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
struct Difference {
    /// The runtime lacks it. Otherwise the runtime alone has it.
    missing: bool,
    fact: Fact,
    /// The addressee, if it is a message.
    to: Option<conform::wire::Value>,
    cause: String,
}

/// What `vectors` wrote.
#[derive(Debug, Serialize, JsonSchema)]
pub(crate) struct Vectors {
    format: VectorsFormat,
    coverage: Coverage,
}

#[derive(Debug, Serialize, JsonSchema)]
enum VectorsFormat {
    #[serde(rename = "dedalus-vectors/1")]
    First,
}

#[derive(Debug, Serialize, JsonSchema)]
struct Coverage {
    schedules: usize,
    steps: usize,
    rules: Vec<Rule>,
    arrivals: Arrivals,
}

#[derive(Debug, Serialize, JsonSchema)]
struct Rule {
    file: String,
    line: usize,
    fired: bool,
    blocked: bool,
    /// It reads only what never changes, so no schedule makes a difference to it.
    constant: bool,
}

/// The number of steps at which messages arrive in each way.
#[derive(Debug, Serialize, JsonSchema)]
struct Arrivals {
    alone: usize,
    together: usize,
    late: usize,
    out_of_order: usize,
}

impl Status {
    pub(super) const ALL: [Self; 5] =
        [Self::Passed, Self::Failed, Self::Unsupported, Self::Unknown, Self::NotRun];

    pub(super) fn of(findings: &Findings) -> Self {
        match findings.verdict() {
            analysis::Verdict::Yes => Self::Passed,
            analysis::Verdict::No => Self::Failed,
            _ if findings.is_unsupported() => Self::Unsupported,
            _ => Self::Unknown,
        }
    }

    pub(super) fn word(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Unsupported => "unsupported",
            Self::Unknown => "unknown",
            Self::NotRun => "not run",
        }
    }
}

impl Account<'_> {
    pub(crate) fn json(&self) -> String {
        let results =
            self.session.results.iter().enumerate().map(|(index, (name, findings))| Program {
                name: name.clone(),
                status: Status::of(findings),
                reason: sentences::reason(findings),
                coverage: Some(coverage(&findings.trial)),
                unobserved: findings.unobserved.iter().map(|relation| relation.name()).collect(),
                mismatch: mismatch(findings),
                saved: self.saved(index),
            });
        let left_out = self.session.left_out.iter().cloned();
        let left_out = left_out.map(|name| Program { name, ..Program::default() });
        line(&Report {
            format: Format::First,
            conforms: self.verdict.into(),
            programs: results.chain(left_out).collect(),
            ending: self.ending(),
        })
    }
}

pub(crate) fn vectors(trial: &Trial) -> String {
    line(&Vectors { format: VectorsFormat::First, coverage: coverage(trial) })
}

fn mismatch(findings: &Findings) -> Option<Mismatch> {
    let Outcome::Differs(found) = &findings.outcome else { return None };
    let (trace, at) = (&found.execution.trace, found.execution.order.last()?);
    let differences = found.differences.iter().map(|(difference, why)| Difference {
        missing: difference.missing,
        fact: Fact(difference.fact.clone()),
        to: difference.to.map(Into::into),
        cause: cause(findings.trial.program(), difference, *why),
    });
    Some(Mismatch {
        node: trace.node_traces[at.node].node.as_str(),
        step: at.time.raw(),
        differences: differences.collect(),
        schedule: found
            .execution
            .order
            .iter()
            .map(|&at| conform::wire::Step::of(trace, at))
            .collect(),
        shortest: found.is_shortest,
        erratic: found.is_erratic,
        breakdown: found
            .breakdown
            .as_ref()
            .map(|one| sentences::breakdown(one, "a shorter schedule")),
    })
}

fn coverage(trial: &Trial) -> Coverage {
    let found = &trial.plan.coverage;
    let rules = found.rules.iter().map(|rule| {
        let (file, line) = trial.program().sources().place(rule.rule);
        let conform::RuleCoverage { fired, blocked, constant, .. } = *rule;
        Rule { file: file.to_owned(), line, fired, blocked, constant }
    });
    let [alone, together, late, out_of_order] = found.deliveries;
    Coverage {
        schedules: found.schedules,
        steps: found.steps,
        rules: rules.collect(),
        arrivals: Arrivals { alone, together, late, out_of_order },
    }
}
