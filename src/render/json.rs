//! Converts results to their wire forms.

use serde::Serialize;

use super::{notes, wire};
use crate::cancel::Stop;
use crate::model::Network;
use crate::program::Program;
use crate::query::Verdict;
use crate::query::check::Note;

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

pub(crate) fn kind(note: &Note) -> &'static str {
    match note {
        Note::NoLasso { .. } => "no-lasso",
        Note::PastMaxInt { .. } => "past-max-int",
        Note::SzArithmetic { .. } => "sz-arithmetic",
        Note::NotFree(_) | Note::MayBorrow(_) => "not-free",
        Note::Borrowing(note) => kind(note),
        Note::StrayCounter => "stray-counter",
        Note::Unfinished { .. } => "unfinished",
        Note::Open { .. } => "open",
        Note::FailsBeyond { .. } => "fails-beyond",
        Note::InconsistentBeyond => "inconsistent-beyond",
        Note::Deepest(_) => "deepest-horizon",
        Note::NodesDiffer { .. } => "nodes-differ",
        Note::EmptyOutput(_) => "empty-output",
        Note::Dormant(_) | Note::Unused(_) | Note::Starved(_) => "dormant-rule",
        Note::Restless { .. } => "restless-memory",
        Note::Transient { .. } => "transient-fact",
        Note::GrowingQueue(_) => "growing-queue",
        Note::NoCutAfterNotice => "no-cut",
        Note::Vacuous => "vacuous",
        Note::FailedFast => "fail-fast",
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

impl From<Stop> for wire::Stop {
    fn from(stop: Stop) -> Self {
        match stop {
            Stop::Timeout => Self::Timeout,
            Stop::Memory => Self::Memory,
            Stop::Cancelled => Self::Interrupted,
        }
    }
}

impl From<Network> for wire::Faults {
    fn from(Network { lose, crash, restart }: Network) -> Self {
        Self { lose, crash, restart }
    }
}
