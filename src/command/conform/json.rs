//! The JSON forms of what `conform` and `vectors` report.

use serde::Serialize;

use super::coverage::Coverage;
use super::protocol::Step;
use super::session::{Campaign, Findings, Outcome, Session, Status};
use super::text;
use crate::data::Value;
use crate::generator::Construct;
use crate::model::trace::wire::Fact;
use crate::query::Verdict;
use crate::render::difference::cause;
use crate::render::json::line;
use crate::render::wire;

/// What `conform` found.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Report<'a> {
    format: Format,
    /// It decides the exit status.
    conforms: wire::Verdict,
    programs: Vec<Program<'a>>,
    /// What went wrong outside any program: a limit, the runtime's reaction to `end`, or that
    /// nothing was compared.
    ending: Option<String>,
    /// Only with `--fuzz`. `programs` then has just the one that did not pass, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    fuzz: Option<Fuzz>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Fuzz {
    seed: u64,
    /// How many programs passed.
    passed: usize,
    steps: usize,
    /// How many programs the runtime called unsupported. They are not among those that passed.
    declined: usize,
    /// The parts of the language that the programs may have, and those that the runtime does not declare.
    features: Vec<&'static str>,
    left_out: Vec<&'static str>,
    /// The program that did not pass, once it is shrunk.
    source: Option<String>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
enum Format {
    #[serde(rename = "dedalus-conformance/1")]
    First,
}

#[derive(Debug, Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Program<'a> {
    name: &'a str,
    status: Status,
    /// Why it did not pass.
    reason: Option<String>,
    /// Of all the schedules that were planned.
    coverage: Option<&'a Coverage>,
    /// The relations that head a rule, and whose facts were not compared.
    unobserved: Vec<&'static str>,
    mismatch: Option<Mismatch>,
    /// The file that has the failing schedule.
    saved: Option<String>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Mismatch {
    node: &'static str,
    step: u32,
    /// The likeliest root first.
    differences: Vec<Difference>,
    /// The requests that lead to it. The last is the step that the runtime gets wrong.
    schedule: Vec<Step>,
    /// Every schedule with fewer steps was seen to pass.
    shortest: bool,
    /// The runtime gave two answers to one dialogue.
    erratic: bool,
    /// What cut the shrinking short, if anything.
    #[cfg_attr(test, schemars(skip_serializing_if = "added_later"))]
    breakdown: Option<String>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Difference {
    /// The runtime lacks it. Otherwise the runtime alone has it.
    missing: bool,
    fact: Fact,
    /// The addressee, if it is a message.
    to: Option<Value>,
    cause: String,
}

/// What `vectors` wrote.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Vectors<'a> {
    format: VectorsFormat,
    coverage: &'a Coverage,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
enum VectorsFormat {
    #[serde(rename = "dedalus-vectors/1")]
    First,
}

pub(super) fn json(session: &Session, verdict: Verdict) -> String {
    let results = session.results.iter().map(|findings| Program {
        name: &findings.name,
        status: findings.status(),
        reason: text::reason(findings),
        coverage: Some(&findings.plan.coverage),
        unobserved: findings.unobserved.iter().map(|relation| relation.name()).collect(),
        mismatch: mismatch(findings),
        saved: text::saved(findings),
    });
    let left_out = session.left_out.iter().map(|name| Program { name, ..Program::default() });
    let (programs, ending) = (results.chain(left_out).collect(), text::ending(session));
    let fuzz = session.campaign.as_ref().map(|campaign| {
        let [features, left_out] = [true, false].map(|is_used| {
            Construct::ALL
                .into_iter()
                .filter(|it| campaign.constructs.contains(it) == is_used)
                .map(Construct::name)
                .collect()
        });
        let source = session.results.first().map(|findings| text::source(findings.plan.program()));
        let Campaign { seed, passed, steps, declined, .. } = *campaign;
        Fuzz { seed, passed, steps, declined, features, left_out, source }
    });
    line(&Report { format: Format::First, conforms: verdict.into(), programs, ending, fuzz })
}

pub(crate) fn vectors(coverage: &Coverage) -> String {
    line(&Vectors { format: VectorsFormat::First, coverage })
}

fn mismatch(findings: &Findings) -> Option<Mismatch> {
    let Outcome::Differs(found) = &findings.outcome else { return None };
    let (trace, order) = (&found.execution.trace, &found.execution.order);
    let differences = found.differences.iter().map(|(difference, why)| Difference {
        missing: difference.missing,
        fact: Fact(difference.fact.clone()),
        to: difference.to,
        cause: cause(findings.plan.program(), difference, why),
    });
    Some(Mismatch {
        node: trace.node_traces[order.last()?.node].node.as_str(),
        step: order.last()?.time.raw(),
        differences: differences.collect(),
        schedule: order
            .iter()
            .zip(&found.execution.schedule)
            .map(|(&at, made)| Step::of(trace, at, made))
            .collect(),
        shortest: found.is_shortest,
        erratic: found.is_erratic,
        breakdown: text::shrinking_ended(found),
    })
}
