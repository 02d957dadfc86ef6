//! Lists lassos, one for each output, or prefixes, one for each trace.

use std::ops::ControlFlow;

use super::note::Note;
use super::trim::trim;
use super::{Error, Options, no_lasso, setup};
use crate::cancel::{CancelToken, Stop};
use crate::data::Order;
use crate::encode::{Goal, Question};
use crate::engine::{Query, Search, Tally, alone};
use crate::model::trace::{Output, Semantics, Trace};
use crate::program::Program;

/// How many lassos are trimmed. More would take longer, and nobody reads them.
const TRIMMED: usize = 16;

/// Which models to list.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Selection {
    pub(crate) semantics: Semantics,
    /// Distinct prefix traces, and not lassos.
    pub(crate) prefix: bool,
    /// Stop after this many; 0 lists all.
    pub(crate) most: usize,
    /// Keep no trace.
    pub(crate) count_only: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Models {
    pub(crate) traces: Vec<Trace>,
    pub(crate) count: usize,
    /// There are more than were asked for.
    pub(crate) more: bool,
    /// Why there is no lasso, or why some models may be missing.
    pub(crate) notes: Vec<Note>,
    pub(crate) stopped: Option<Stop>,
}

pub(crate) fn models(
    program: &Program,
    options: &Options,
    selection: Selection,
    cancel: &CancelToken,
) -> Result<Models, Error> {
    collect(program, options, selection, None, cancel)
}

/// A lasso that has exactly `output`, if there is one.
pub(crate) fn with_output(
    program: &Program,
    options: &Options,
    semantics: Semantics,
    output: &Output,
    cancel: &CancelToken,
) -> Result<Models, Error> {
    let selection = Selection { semantics, prefix: false, most: 1, count_only: false };
    collect(program, options, selection, Some(output), cancel)
}

fn collect(
    program: &Program,
    options: &Options,
    selection: Selection,
    output: Option<&Output>,
    cancel: &CancelToken,
) -> Result<Models, Error> {
    let mut traces = Vec::new();
    let found = visit_models(program, options, selection, output, cancel, &mut |trace| {
        traces.push(trace);
        ControlFlow::Continue(())
    })?;
    Ok(Models { traces, ..found })
}

/// Shows `visit` each trace until it breaks, and keeps none: a prefix as soon as it is found, and
/// the lassos at the end, in the order of their outputs. With `output`, only its lasso is sought.
pub(crate) fn visit_models(
    program: &Program,
    options: &Options,
    selection: Selection,
    output: Option<&Output>,
    cancel: &CancelToken,
    visit: &mut dyn FnMut(Trace) -> ControlFlow<()>,
) -> Result<Models, Error> {
    let Selection { semantics, prefix, most, count_only } = selection;
    let most = if most == 0 { usize::MAX } else { most };
    let (mut found, lassos) = (Models::default(), Tally::default());
    let search = &options.search(program, cancel.clone(), options.profiler())?;
    let mut list = || {
        alone(async |task| {
            setup::require_sound_arithmetic(search, usize::MAX, &Tally::default(), task).await
        })?;
        options.progress.report("models");
        let is_cut_short = if prefix {
            search.prefixes(semantics, |trace| {
                found.more = found.count == most || !count_only && visit(trace).is_break();
                found.count += usize::from(!found.more);
                if found.more { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            })?;
            found.more
        } else {
            let question = Question { semantics, faults: options.faults(), goal: Goal::Outputs };
            // One more than is listed shows that the list is cut short.
            let wanted = if output.is_some() { 1 } else { most.saturating_add(1) };
            let among = output.map(|output| vec![output.clone()]);
            let query = Query { among, ..Query::new(question, wanted) };
            search.find(&query, &lassos)?;
            if lassos.len() == 0 && !has_lasso(search, &query)? {
                found.notes.push(no_lasso::explain(program, options.horizon, cancel)?);
            }
            lassos.len() >= wanted
        };
        if !is_cut_short {
            let hidden = alone(async |task| {
                setup::hidden_models(search, semantics, usize::MAX, task).await
            })?;
            found.notes.extend(hidden.and_then(|hidden| hidden.note));
        }
        Ok(())
    };
    match list() {
        Ok(()) => {}
        Err(Error::Stopped(stop)) => found.stopped = Some(stop),
        Err(error) => return Err(error),
    }
    let mut lassos: Vec<_> = lassos.take().witnesses.into_iter().collect();
    found.more |= lassos.len() > most;
    lassos.truncate(most);
    lassos.order_by(|(left, _), (right, _)| left.cmp(right));
    found.count += lassos.len();
    for (at, (output, mut lasso)) in lassos.into_iter().enumerate().filter(|_| !count_only) {
        let keeps = |trace: &Trace| search.output(Goal::Outputs, trace) == output;
        if at < TRIMMED && cancel.stopped().is_none() {
            lasso = trim(search.interpreter(), lasso, options.faults(), &keeps, cancel);
        }
        if visit(lasso).is_break() {
            break;
        }
    }
    Ok(found)
}

/// Whether there is any lasso, given that `query` found none.
fn has_lasso(search: &Search, query: &Query) -> Result<bool, Error> {
    let any = Tally::default();
    if query.among.is_some() {
        search.find(&Query::new(query.question, 1), &any)?;
    }
    Ok(!any.take().witnesses.is_empty())
}
