//! The format `dedalus-verdict/1`. A key, once released, keeps its name and its meaning.

use serde::Serialize;

use super::coverage::Observed;
use super::findings::{Doubt, Finding, Judgement};
use super::rejection::{Fault, Flaw};
use super::remarks::grounds;
use super::run::Run;

use crate::model::trace::wire::{Fact, Semantics, Trace};
use crate::render::{json, wire};

/// An abridged run is left out if it has more than this share of the facts that one may have.
const SHARE: usize = 10;

/// What `verify` found.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Decision<'a> {
    format: Format,
    accepted: wire::Verdict,
    /// `accepted`, with the properties if they are required. It decides the exit status.
    #[cfg_attr(test, schemars(skip_serializing_if = "added_later"))]
    outcome: wire::Verdict,
    semantics: Semantics,
    /// The most steps of a node that were searched.
    horizon: usize,
    /// The node of the first step that cannot be explained, if a log is rejected.
    node: Option<&'a str>,
    /// That step, on the node's clock.
    step: Option<usize>,
    /// The line of the log that has that step.
    line: Option<usize>,
    /// Why it is not accepted, as a name such as `never-sent`. More names may be added.
    kind: Option<&'static str>,
    /// The fact or message at fault.
    fact: Option<Fact>,
    /// The grounds, in words that may change.
    reason: String,
    /// An SZ-model was found that fits, though no causal run does.
    sz_only: bool,
    /// Null for an output.
    observed: Option<Observed>,
    /// If it is accepted, a run that fits, with all that was not observed filled in. It is null if it
    /// would list over three million facts, far more than the log does.
    witness: Option<Trace>,
    /// If a log is rejected, its legal part: the steps that can run before the one at fault.
    #[cfg_attr(test, schemars(skip_serializing_if = "added_later"))]
    prefix: Option<Trace>,
    /// The messages that were sent and not received, in the order of their steps.
    #[cfg_attr(test, schemars(skip_serializing_if = "added_later"))]
    unreceived: Vec<Unreceived<'a>>,
    /// Each `#never`, if the properties are required and the log is accepted.
    #[serde(skip_serializing_if = "Option::is_none")]
    properties: Option<Vec<Property<'a>>>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Unreceived<'a> {
    /// The sender.
    node: &'a str,
    step: usize,
    to: &'a str,
    fact: Fact,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Property<'a> {
    name: &'a str,
    /// No if every run that fits the log breaks it, and yes if none does.
    holds: wire::Verdict,
    /// Where a run that fits breaks it: the last of the steps that its body reads.
    node: Option<&'a str>,
    step: Option<usize>,
    line: Option<usize>,
    /// The grounds, in words that may change.
    reason: String,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
enum Format {
    #[serde(rename = "dedalus-verdict/1")]
    First,
}

impl Judgement {
    /// The verdict as one line in the format `dedalus-verdict/1`.
    pub fn to_json(&self) -> String {
        let (node, step) = self.first_unexplained().unzip();
        let fact = self.rejection().and_then(|rejection| match &rejection.fault {
            Fault::Differs { differences, .. } => Some(&differences.first()?.0.fact),
            Fault::Message(fact, _) => Some(fact),
            Fault::TwoEvents | Fault::Restart(_) | Fault::Loop(_) => None,
        });
        let program = &self.program;
        let trace = |run: &Run| run.whole(program, SHARE).map(Into::into);
        let unreceived = self.unreceived().map(|(node, step, to, fact)| Unreceived {
            node,
            step,
            to,
            fact: Fact(fact.clone()),
        });
        let properties = self.properties.as_ref().map(|all| {
            Vec::from_iter(all.each.iter().map(|(id, standing)| {
                let at = standing.place(program);
                Property {
                    name: &program.properties()[*id].name,
                    holds: standing.verdict().into(),
                    node: at.map(|at| program.nodes()[at.node].name.as_str()),
                    step: at.map(|at| at.time.index()),
                    line: at.zip(self.log()).and_then(|(at, log)| log.entry(at).line),
                    reason: grounds(self, *id, standing),
                }
            }))
        });
        json::line(&Decision {
            outcome: self.outcome().into(),
            unreceived: unreceived.collect(),
            properties,
            format: Format::First,
            accepted: self.accepted().into(),
            semantics: self.semantics.into(),
            horizon: self.horizon,
            node,
            step,
            line: self.line(),
            kind: kind(&self.finding),
            fact: fact.cloned().map(Fact),
            reason: self.reason(),
            sz_only: self.under_sz().is_some(),
            observed: self.log().map(Into::into),
            witness: self.fitting_run().and_then(trace),
            prefix: self.legal_prefix().and_then(trace),
        })
    }
}

fn kind(finding: &Finding) -> Option<&'static str> {
    Some(match finding {
        Finding::Accepted(_) => return None,
        Finding::Rejected(rejection) => match &rejection.fault {
            Fault::Differs { .. } => "does-not-follow",
            Fault::Message(_, Flaw::NeverSent(_)) => "never-sent",
            Fault::Message(_, Flaw::Undelivered(_)) => "not-delivered",
            Fault::Message(_, Flaw::Overdrawn { .. }) => "received-twice",
            Fault::Message(_, Flaw::Early(_)) => "received-before-sent",
            Fault::Message(_, Flaw::OwnCause(_)) => "own-cause",
            Fault::Message(_, Flaw::Unreceived(_)) => "not-received",
            Fault::Message(_, Flaw::PastEnd(_)) => "arrives-nowhere",
            Fault::Message(_, Flaw::Overtakes(_)) => "out-of-order",
            Fault::Message(_, Flaw::NoCrash) => "no-crash",
            Fault::Message(_, Flaw::Lost) => "cannot-be-lost",
            Fault::TwoEvents => "two-events",
            Fault::Restart(_) => "cannot-restart",
            Fault::Loop(_) => "broken-loop",
        },
        Finding::NoSuchOutput { .. } => "no-such-output",
        Finding::Unknown(Doubt::Horizon) => "horizon",
        Finding::Unknown(Doubt::FurtherSteps(_)) => "further-steps",
        Finding::Unknown(Doubt::Loops) => "unconfirmed-loop",
        Finding::Unknown(Doubt::TooLong(_) | Doubt::Undrained) => "too-long",
        Finding::Unknown(Doubt::Note(note)) => json::kind(note),
        Finding::Unknown(Doubt::Stopped(_)) => "stopped",
    })
}
