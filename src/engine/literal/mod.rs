//! Solves what `emit` prints, with no shortcut.

use std::collections::VecDeque;
use std::ops::ControlFlow;

use super::interface::{Answer, Engine, Entry, Known, Start, Started, Turn, Validity};
use super::{Query, Search, SearchError};
use crate::encode::literal::{self, Names, decode, rewrite};
use crate::encode::{Goal, Question};
use crate::model::trace::Trace;
use crate::solver;

pub(super) const ENTRY: Entry = Entry { handles: literal::handles, start: Start::OnProgram(start) };

struct Literal<'a> {
    search: &'a Search,
    query: &'a Query,
    /// clingo cannot be suspended while it enumerates, so the first slice finds all the answers.
    answers: VecDeque<Result<Answer, SearchError>>,
}

fn start<'a>(search: &'a Search, query: &'a Query) -> Started<'a> {
    Ok(Some(Box::new(Literal { search, query, answers: VecDeque::new() })))
}

impl Engine for Literal<'_> {
    /// Its work has no bound, so it is never due within a fixed effort.
    fn turn(&self, _: &Known) -> Option<Turn> {
        let ready = Turn::ready("literal encoding");
        Some(if self.answers.is_empty() {
            Turn { due: usize::MAX, is_timed: true, ..ready }
        } else {
            ready
        })
    }

    fn work(&mut self, known: &Known, _: usize) -> Result<Answer, SearchError> {
        let Self { search, query, answers } = self;
        if answers.is_empty() {
            let Question { goal, semantics, .. } = query.question;
            // A goal other than outputs has nothing to project on, and one answer.
            let most = if goal == Goal::Outputs { query.most } else { 1 };
            let ended = enumerate(search, query.question, &mut |trace| {
                let output = search.output(goal, &trace);
                answers
                    .extend(known.is_wanted(&output).then(|| Ok(Answer::Witness(output, trace))));
                Ok(if answers.len() < most {
                    ControlFlow::Continue(())
                } else {
                    ControlFlow::Break(())
                })
            });
            let validity = Validity { horizon: search.bounds.horizon, semantics, loose: false };
            if answers.len() < most {
                answers.push_back(ended.map(|()| Answer::Proof(validity)));
            }
        }
        answers.pop_front().unwrap_or(Ok(Answer::NotYet))
    }
}

/// Shows `visit` one window for each value of what the goal projects on, until it breaks.
pub(super) fn enumerate(
    search: &Search,
    question: Question,
    visit: &mut dyn FnMut(Trace) -> Result<ControlFlow<()>, SearchError>,
) -> Result<(), SearchError> {
    let program = search.program();
    let names = Names::new(program);
    let text = rewrite(program, &names, search.bounds, question, &search.cancel)?;
    let mut result = Ok(());
    let undecodable = || SearchError::Internal("a stable model is no window".into());
    solver::enumerate(&text, &search.cancel, |atoms| {
        let trace = decode(program, &names, question.semantics, &atoms).ok_or_else(undecodable);
        trace.and_then(&mut *visit).unwrap_or_else(|error| {
            result = Err(error);
            ControlFlow::Break(())
        })
    })?;
    result
}
