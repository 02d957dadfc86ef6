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
use crate::cancel::{CancelToken, Stop};
use crate::encode::{Goal, Question};
use crate::ground::Circuit;
use crate::model::trace::{Output, Semantics, Trace};

/// An exploration gives up when its states and edges fill more words.
const MOST_WORDS: usize = 16_000_000;

/// About what a word of a state costs to make and look up, in wires evaluated.
const WIRES_PER_WORD: usize = 2;

pub(super) enum Outcome {
    Open,
    /// No window that meets the goal has another output.
    Bound(Vec<Output>),
    /// A run that may meet the goal, or may be too long or take more messages than were sent.
    Reached(Trace),
    TooLarge,
}

pub(super) struct Exploration<'a> {
    kind: Kind<'a>,
    /// In wires evaluated.
    pub(super) spent: usize,
}

enum Kind<'a> {
    Windows(Windows<'a>),
    Lassos(Lassos<'a>),
}

impl<'a> Exploration<'a> {
    /// `None` for a question that is not about runs.
    pub(super) fn new(circuit: &'a Circuit, question: Question, per_node: bool) -> Option<Self> {
        let kind = match question.goal {
            _ if question.semantics == Semantics::Sz => return None,
            Goal::Prefixes => return None,
            goal if goal.on_lassos(&circuit.program) => {
                Kind::Lassos(Lassos::new(circuit, question, per_node))
            }
            goal => Kind::Windows(Windows::new(circuit, goal)),
        };
        Some(Self { kind, spent: 0 })
    }

    /// Goes on for about `effort` more wires.
    pub(super) fn work(&mut self, effort: usize, cancel: &CancelToken) -> Result<Outcome, Stop> {
        let until = self.spent + effort;
        while self.spent < until {
            cancel.check()?;
            let outcome = match &mut self.kind {
                Kind::Windows(windows) => windows.advance(&mut self.spent),
                Kind::Lassos(lassos) => lassos.advance(&mut self.spent),
            };
            if !matches!(outcome, Outcome::Open) {
                return Ok(outcome);
            }
        }
        Ok(Outcome::Open)
    }
}
