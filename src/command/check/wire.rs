//! The format `dedalus-report/1`. A key, once released, keeps its name and its meaning.

use serde::Serialize;

use crate::cancel::CancelToken;
use crate::model::trace::wire::{Output, Semantics, Trace};
use crate::program::{self, Program};
use crate::query::check::{self, Subject};
use crate::query::repair::Suspects;
use crate::render::wire::{Faults, Note, Stop, Verdict};
use crate::render::{confluence, json};

/// What `check` found.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Report {
    format: ReportFormat,
    /// A verdict that is not `unbounded` holds up to so many steps a node. If no horizon was given,
    /// and all are, it is at least that of the longest witness.
    horizon: usize,
    /// The required verdicts as one. It decides the exit status.
    outcome: Verdict,
    required: Vec<Requirement>,
    /// What `--only`, `#only` or `prove` left out, if anything: verdicts, and properties by name. Each is unknown.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    not_asked: Vec<String>,
    consistent: Verdict,
    tolerant: Verdict,
    /// Only if it is required. It is about every run, whatever the horizon.
    #[serde(skip_serializing_if = "Option::is_none")]
    confluent: Option<Verdict>,
    #[serde(skip_serializing_if = "Option::is_none")]
    diffluence: Option<confluence::Diffluence>,
    #[cfg_attr(test, schemars(skip_serializing_if = "added_later"))]
    unbounded: Unbounded,
    causal: Outputs,
    sz: Outputs,
    /// Two causal lassos if `consistent` is no; a causal and an SZ one if `tolerant` is no.
    counterexample: Option<[Witnessed; 2]>,
    /// If there is such a pair: up to three rules to blame, the best first.
    #[serde(skip_serializing_if = "Option::is_none")]
    suspects: Option<Vec<Suspect>>,
    /// The models on which the properties were judged.
    #[cfg_attr(test, schemars(skip_serializing_if = "added_later"))]
    semantics: Semantics,
    properties: Vec<Property>,
    notes: Vec<Note>,
    /// The limit that ended the work, if one did.
    stopped: Option<Stop>,
    /// Whether each fact of an output comes with its node.
    per_node: bool,
    faults: Faults,
    /// How many facts were read from tables.
    facts_read: usize,
    /// Only on request, since it differs from run to run. Its contents may change.
    #[serde(skip_serializing_if = "Option::is_none")]
    stats: Option<Stats>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
enum ReportFormat {
    #[serde(rename = "dedalus-report/1")]
    First,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
enum Requirement {
    Consistent,
    Tolerant,
    Properties,
    Confluent,
}

/// Whether each verdict is known to be the same at every larger horizon.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Unbounded {
    consistent: bool,
    tolerant: bool,
}

/// The outputs under one semantics.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Outputs {
    /// False if there are more, or may be.
    complete: bool,
    outputs: Vec<Witnessed>,
}

/// An output, and a lasso that has it.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Witnessed {
    facts: Output,
    witness: Trace,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Property {
    /// The name that was given, or else the property's own text.
    name: String,
    claim: Claim,
    /// The property in words.
    reading: String,
    holds: Verdict,
    /// Whether that is known to be so at every larger horizon.
    #[cfg_attr(test, schemars(skip_serializing_if = "added_later"))]
    unbounded: bool,
    /// A trace that satisfies the body, or that breaks a `#whenever`.
    witness: Option<Trace>,
    /// If it fails: up to three rules to blame, the best first.
    #[serde(skip_serializing_if = "Option::is_none")]
    suspects: Option<Vec<Suspect>>,
}

/// A rule or a directive at which a failure may be mended.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Suspect {
    file: String,
    /// The line on which it starts.
    line: usize,
    text: String,
    /// One sentence, whose words may change.
    why: String,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
enum Claim {
    Never,
    Sometimes,
    Whenever,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Stats {
    work: Vec<Work>,
    settled: Vec<Settled>,
    #[cfg_attr(test, schemars(skip_serializing_if = "added_later"))]
    most_facts: Option<MostFacts>,
}

/// The rule that made the most facts in grounding, even if that was cut off.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct MostFacts {
    file: String,
    line: usize,
    text: String,
    facts: usize,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Work {
    kind: &'static str,
    seconds: f64,
    calls: usize,
}

/// A question, and the kind of work that answered it.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Settled {
    question: String,
    by: &'static str,
}

impl check::Report {
    /// The report as one line in the format `dedalus-report/1`.
    pub fn to_json(&self) -> String {
        self.json(&Suspects::of_report(self, false, 1, &CancelToken::default()), false)
    }

    pub(super) fn json(&self, suspects: &Suspects, stats: bool) -> String {
        let witnessed = |found: &check::Witnessed| Witnessed {
            facts: (&found.output).into(),
            witness: (&found.witness).into(),
        };
        let [causal, sz] = [&self.causal, &self.sz].map(|found| Outputs {
            complete: found.complete,
            outputs: found.listed.iter().map(witnessed).collect(),
        });
        json::line(&Report {
            format: ReportFormat::First,
            horizon: self.horizon,
            outcome: self.outcome().into(),
            required: self.questions.required.iter().map(|&kind| kind.into()).collect(),
            not_asked: self.questions.not_asked.iter().map(|one| one.name(&self.program)).collect(),
            consistent: self.consistent.into(),
            tolerant: self.tolerant.into(),
            confluent: self.confluence.as_ref().map(|it| it.verdict().into()),
            diffluence: self.confluence.as_ref().and_then(|it| confluence::wire(&self.program, it)),
            unbounded: Unbounded {
                consistent: self.is_unbounded(Subject::Consistent),
                tolerant: self.is_unbounded(Subject::Tolerant),
            },
            causal,
            sz,
            counterexample: self.counterexample.as_ref().map(|pair| pair.each_ref().map(witnessed)),
            suspects: [Subject::Consistent, Subject::Tolerant]
                .into_iter()
                .find_map(|it| blamed(self, suspects, it)),
            properties: self.properties.iter().map(|one| property(self, one, suspects)).collect(),
            semantics: self.semantics.into(),
            notes: json::notes(&self.program, self.horizon, &self.notes),
            stopped: self.stopped.map(Into::into),
            per_node: self.per_node,
            faults: self.faults.into(),
            facts_read: self.program.table_facts().unwrap_or(0),
            stats: stats.then(|| statistics(&self.program, &self.stats)),
        })
    }
}

/// `None` unless the verdict fails.
fn blamed(report: &check::Report, suspects: &Suspects, subject: Subject) -> Option<Vec<Suspect>> {
    let program = &report.program;
    let suspects = suspects.of(subject).iter().map(|suspect| {
        let ((file, line), text) =
            (program.sources().place(suspect.site), program.quote(suspect.site));
        Suspect {
            file: file.to_owned(),
            line,
            text,
            why: super::suspects::why(program, subject, suspect),
        }
    });
    (report.verdict(subject) == crate::query::Verdict::No).then(|| suspects.collect())
}

fn property(
    report: &check::Report,
    judged: &check::PropertyVerdict,
    suspects: &Suspects,
) -> Property {
    let property = &report.program.properties()[judged.property];
    Property {
        name: property.name.clone(),
        claim: match property.claim {
            program::Claim::Never if property.mode == program::Mode::Whenever => Claim::Whenever,
            program::Claim::Never => Claim::Never,
            program::Claim::Sometimes => Claim::Sometimes,
        },
        reading: super::properties::claim(report, judged),
        holds: judged.holds.into(),
        unbounded: report.is_unbounded(Subject::Property(judged.property)),
        witness: judged.witness.as_ref().map(Into::into),
        suspects: blamed(report, suspects, Subject::Property(judged.property)),
    }
}

impl From<program::Requirement> for Requirement {
    fn from(requirement: program::Requirement) -> Self {
        match requirement {
            program::Requirement::Consistent => Self::Consistent,
            program::Requirement::Tolerant => Self::Tolerant,
            program::Requirement::Properties => Self::Properties,
            program::Requirement::Confluent => Self::Confluent,
        }
    }
}

fn statistics(program: &Program, stats: &check::Stats) -> Stats {
    let work = stats.work.iter();
    let work = work.map(|&(kind, time, calls)| Work { kind, seconds: time.as_secs_f64(), calls });
    let settled = stats.settled.iter().cloned();
    let settled = settled.map(|(question, by)| Settled { question, by });
    let most_facts = stats.most_facts.map(|(span, facts)| {
        let (file, line) = program.sources().place(span);
        MostFacts { file: file.to_owned(), line, text: program.quote(span), facts }
    });
    Stats { work: work.collect(), settled: settled.collect(), most_facts }
}
