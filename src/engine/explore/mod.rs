//! A relaxation for causal questions: all the states that the network can reach, with no horizon
//! and with rough counts of messages. Where there are few, as under a token or a lock, this proves
//! at once what a solver must prove for each placement in time.

mod automaton;
mod cycles;
mod lassos;
mod state;
mod target;
mod windows;

use self::lassos::Lassos;
use self::windows::Windows;
use super::interface::{
    Answer, Engine, Entry, Known, Start, Started, Turn, Validity, WIRES_PER_UNIT,
};
use super::{Query, Search, SearchError};
use crate::cancel::CancelToken;
use crate::encode::Goal;
use crate::ground::Circuit;
use crate::model::trace::{Output, Semantics, Trace};
use crate::program::Feature;

/// An exploration gives up when its states and edges fill more words.
const MOST_WORDS: usize = 16_000_000;

/// About what a word of a state costs to make and look up, in wires evaluated.
const WIRES_PER_WORD: usize = 2;

/// The wires of one slice. More saves turns, and lets it go on after another engine is due.
const WIRES_PER_SLICE: usize = 100_000;

pub(super) const ENTRY: Entry = Entry { handles, start: Start::OnCircuit(start) };

/// Its states count the messages on each channel, and know nothing else of the network.
fn handles(feature: Feature) -> bool {
    match feature {
        Feature::Negation
        | Feature::Aggregates
        | Feature::Arithmetic
        | Feature::GrowingValues
        | Feature::Memory
        | Feature::Messages
        | Feature::TimedInput
        | Feature::LooseChannels => true,
        Feature::Assertion => false,
    }
}

enum Outcome {
    Open,
    /// No window that meets the goal has another output.
    Bound(Vec<Output>),
    /// A run that may meet the goal, or may be too long or take more messages than were sent.
    Reached(Trace),
    TooLarge,
}

struct Exploration<'a> {
    /// `None` once the exploration has finished.
    kind: Option<Kind<'a>>,
    validity: Validity,
    cancel: &'a CancelToken,
    /// In wires evaluated.
    spent: usize,
}

enum Kind<'a> {
    Windows(Windows<'a>),
    Lassos(Lassos<'a>),
}

/// Declines a question that is not about causal runs.
fn start<'a>(search: &'a Search, query: &'a Query, circuit: &'a Circuit) -> Started<'a> {
    let question = query.question;
    let kind = match question.goal {
        _ if question.semantics == Semantics::Sz => return Ok(None),
        Goal::Prefixes => return Ok(None),
        goal if goal.on_lassos(&circuit.program) => {
            Kind::Lassos(Lassos::new(circuit, question, search.bounds.per_node))
        }
        _ => Kind::Windows(Windows::new(circuit, question)),
    };
    let validity = Validity::of_circuit(circuit, search.bounds.horizon, Semantics::Causal);
    Ok(Some(Box::new(Exploration { kind: Some(kind), validity, cancel: &search.cancel, spent: 0 })))
}

impl Engine for Exploration<'_> {
    fn turn(&self, _: &Known) -> Option<Turn> {
        let spent = (self.spent + WIRES_PER_SLICE) / WIRES_PER_UNIT;
        self.kind.as_ref().map(|_| Turn::weighted("exploration", spent, 2))
    }

    fn work(&mut self, _: &Known, budget: usize) -> Result<Answer, SearchError> {
        let until = self.spent + WIRES_PER_SLICE.min(budget.max(1) * WIRES_PER_UNIT);
        while let Some(kind) = self.kind.as_mut().filter(|_| self.spent < until) {
            self.cancel.check()?;
            let outcome = match kind {
                Kind::Windows(windows) => windows.advance(&mut self.spent),
                Kind::Lassos(lassos) => lassos.advance(&mut self.spent),
            };
            let answer = match outcome {
                Outcome::Open => continue,
                Outcome::Bound(outputs) => Answer::Bound(outputs, self.validity),
                Outcome::Reached(mut run) => Answer::Candidate(None, run.pair().then_some(run)),
                Outcome::TooLarge => Answer::NotYet,
            };
            self.kind = None;
            return Ok(answer);
        }
        Ok(Answer::NotYet)
    }
}
