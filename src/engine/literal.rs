//! Solves what `emit` prints, with no shortcut.

use std::ops::ControlFlow;

use super::{Query, Search, SearchError, Tally};
use crate::encode::Question;
use crate::encode::literal::{Names, decode, rewrite};
use crate::model::trace::Trace;
use crate::solver;

const NAME: &str = "literal encoding";

pub(super) fn find(search: &Search, query: &Query, tally: &Tally) -> Result<(), SearchError> {
    let goal = query.question.goal;
    // A goal other than outputs has nothing to project on, and one answer.
    let most = if goal == crate::encode::Goal::Outputs { query.most } else { 1 };
    enumerate(search, query.question, |trace| {
        let output = search.output(goal, &trace);
        if !query.besides.contains(&output)
            && query.among.as_ref().is_none_or(|among| among.contains(&output))
        {
            search.confirm(query.question, &trace)?;
            tally.add(output, trace, NAME);
        }
        Ok(if tally.len() < most { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
    })?;
    if tally.len() < query.most {
        tally.exhaust(NAME);
    }
    Ok(())
}

/// Shows `visit` one window for each value of what the goal projects on, until it breaks.
pub(super) fn enumerate(
    search: &Search,
    question: Question,
    mut visit: impl FnMut(Trace) -> Result<ControlFlow<()>, SearchError>,
) -> Result<(), SearchError> {
    let program = search.program();
    let names = Names::new(program);
    let text = rewrite(program, &names, search.bounds, question, &search.cancel)?;
    let mut result = Ok(());
    let undecodable = || SearchError::Internal("a stable model is no window".into());
    search.profiler.time(NAME, || {
        solver::enumerate(&text, &search.cancel, |atoms| {
            let trace = decode(program, &names, question.semantics, &atoms).ok_or_else(undecodable);
            trace.and_then(&mut visit).unwrap_or_else(|error| {
                result = Err(error);
                ControlFlow::Break(())
            })
        })
    })?;
    result
}
