//! Converts results to their wire forms.

use serde::Serialize;

use super::{notes, wire};
use crate::cancel::Stop;
use crate::model::trace::Faults;
use crate::program::{Claim, Program, Requirement};
use crate::query::check::{Note, Outputs, PropertyVerdict, Stats, Witnessed};
use crate::query::{Report, Verdict};

impl Report {
    /// The report as one line in the format `dedalus-report/1`.
    pub fn to_json(&self) -> String {
        self.json(false)
    }

    pub(crate) fn json(&self, stats: bool) -> String {
        line(&wire::Report {
            format: wire::ReportFormat::First,
            horizon: self.horizon,
            outcome: self.outcome().into(),
            required: self.required.iter().map(|&requirement| requirement.into()).collect(),
            consistent: self.consistent.into(),
            tolerant: self.tolerant.into(),
            causal: (&self.causal).into(),
            sz: (&self.sz).into(),
            counterexample: self
                .counterexample
                .as_ref()
                .map(|pair| pair.each_ref().map(Into::into)),
            properties: self.properties.iter().map(|one| property(&self.program, one)).collect(),
            notes: notes(&self.program, self.horizon, &self.notes),
            stopped: self.stopped.map(Into::into),
            per_node: self.per_node,
            faults: self.faults.into(),
            facts_read: self.program.table_facts().unwrap_or(0),
            stats: stats.then(|| statistics(&self.program, &self.stats)),
        })
    }
}

pub(crate) fn notes(program: &Program, horizon: usize, notes: &[Note]) -> Vec<wire::Note> {
    let note =
        |note| wire::Note { kind: kind(note), text: notes::sentence(program, horizon, note) };
    notes.iter().map(note).collect()
}

pub(crate) fn emission(program: &str) -> String {
    line(&wire::Emission { format: "dedalus-emit/1", program })
}

pub(crate) fn line(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("every key is a string")
}

fn property(program: &Program, judged: &PropertyVerdict) -> wire::Property {
    let property = &program.properties()[judged.property];
    wire::Property {
        name: property.name.clone(),
        claim: match property.claim {
            Claim::Never => wire::Claim::Never,
            Claim::Sometimes => wire::Claim::Sometimes,
        },
        reading: property.reading.clone(),
        holds: judged.holds.into(),
        witness: judged.witness.as_ref().map(Into::into),
    }
}

pub(crate) fn kind(note: &Note) -> &'static str {
    match note {
        Note::NoLasso { .. } => "no-lasso",
        Note::PastMaxInt { .. } => "past-max-int",
        Note::SzArithmetic { .. } => "sz-arithmetic",
        Note::NotFree(_) => "not-free",
        Note::Borrowing(note) => kind(note),
        Note::StrayCounter => "stray-counter",
        Note::Unfinished(_) => "unfinished",
        Note::InconsistentBeyond => "inconsistent-beyond",
        Note::Deepest(_) => "deepest-horizon",
        Note::NodesDiffer { .. } => "nodes-differ",
        Note::EmptyOutput(_) => "empty-output",
        Note::Dormant(_) | Note::Unused(_) | Note::Starved(_) => "dormant-rule",
        Note::Restless { .. } => "restless-memory",
        Note::Transient { .. } => "transient-fact",
        Note::Vacuous => "vacuous",
    }
}

impl From<Verdict> for wire::Verdict {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Yes => Self::Yes,
            Verdict::No => Self::No,
            Verdict::Unknown => Self::Unknown,
            Verdict::NotApplicable => Self::NotApplicable,
        }
    }
}

impl From<Requirement> for wire::Requirement {
    fn from(requirement: Requirement) -> Self {
        match requirement {
            Requirement::Consistent => Self::Consistent,
            Requirement::Tolerant => Self::Tolerant,
            Requirement::Properties => Self::Properties,
        }
    }
}

impl From<Stop> for wire::Stop {
    fn from(stop: Stop) -> Self {
        match stop {
            Stop::Timeout => Self::Timeout,
            Stop::Memory => Self::Memory,
            Stop::Cancelled => Self::Interrupted,
        }
    }
}

impl From<&Outputs> for wire::Outputs {
    fn from(outputs: &Outputs) -> Self {
        Self {
            complete: outputs.complete,
            outputs: outputs.listed.iter().map(Into::into).collect(),
        }
    }
}

impl From<&Witnessed> for wire::Witnessed {
    fn from(found: &Witnessed) -> Self {
        Self { facts: (&found.output).into(), witness: (&found.witness).into() }
    }
}

impl From<Faults> for wire::Faults {
    fn from(Faults { lose, crash }: Faults) -> Self {
        Self { lose, crash }
    }
}

fn statistics(program: &Program, stats: &Stats) -> wire::Stats {
    let work = stats.work.iter();
    let work =
        work.map(|&(kind, time, calls)| wire::Work { kind, seconds: time.as_secs_f64(), calls });
    let settled = stats.settled.iter().cloned();
    let settled = settled.map(|(question, by)| wire::Settled { question, by });
    let most_facts = stats.most_facts.map(|(span, facts)| {
        let (file, line) = program.sources().place(span);
        wire::MostFacts { file: file.to_owned(), line, text: program.quote(span), facts }
    });
    wire::Stats { work: work.collect(), settled: settled.collect(), most_facts }
}
