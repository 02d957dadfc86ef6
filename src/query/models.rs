//! Lists lassos, one for each output, or prefixes, one for each trace.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::check::Note;
use super::trim::trim;
use super::{Error, Options, no_lasso, setup};
use crate::cancel::{CancelToken, Stop, supervise};
use crate::encode::{Goal, Question};
use crate::engine::{Query, Search, Tally};
use crate::model::interpreter::Interpreter;
use crate::model::trace::{Output, Semantics, Trace};
use crate::program::Program;

/// How many lassos are trimmed. Nobody reads more, and no limit can stop trimming.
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
) -> Result<Models, Error> {
    let Selection { semantics, prefix, most, count_only } = selection;
    let most = if most == 0 { usize::MAX } else { most };
    let question = Question { semantics, faults: options.faults(), goal: Goal::Outputs };
    let wanted = (!prefix).then(|| Query::new(question, most.saturating_add(1)));
    collect(program, options, Listing { semantics, most, count_only, lassos: wanted })
}

/// A lasso that has exactly `output`, if there is one.
pub(crate) fn with_output(
    program: &Program,
    options: &Options,
    semantics: Semantics,
    output: &Output,
) -> Result<Models, Error> {
    let question = Question { semantics, faults: options.faults(), goal: Goal::Outputs };
    let query = Query { among: Some(vec![output.clone()]), ..Query::new(question, 1) };
    collect(
        program,
        options,
        Listing { semantics, most: 1, count_only: false, lassos: Some(query) },
    )
}

struct Listing {
    semantics: Semantics,
    most: usize,
    count_only: bool,
    /// `None` lists prefixes.
    lassos: Option<Query>,
}

/// What has been listed, where a stopped search leaves it.
#[derive(Default)]
struct Basket {
    models: Mutex<Models>,
    lassos: Tally,
}

impl Basket {
    fn models(&self) -> MutexGuard<'_, Models> {
        self.models.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn collect(program: &Program, options: &Options, listing: Listing) -> Result<Models, Error> {
    let max_int = options.bounds(program)?.max_int;
    let (basket, listing) = (Arc::new(Basket::default()), Arc::new(listing));
    let work = {
        let (program, options, basket, listing) =
            (program.clone(), options.clone(), basket.clone(), listing.clone());
        move |cancel| {
            listing.fill(&options.search(&program, cancel, options.profiler())?, &options, &basket)
        }
    };
    let stopped = match supervise(&options.limits, work) {
        Ok(Ok(())) => None,
        Ok(Err(Error::Stopped(stop))) | Err(stop) => Some(stop),
        Ok(Err(error)) => return Err(error),
    };
    let mut models = Models { stopped, ..std::mem::take(&mut *basket.models()) };
    let mut lassos: Vec<_> = basket.lassos.take().witnesses.into_iter().collect();
    models.more |= lassos.len() > listing.most;
    lassos.truncate(listing.most);
    lassos.sort_by(|(left, _), (right, _)| left.cmp(right));
    models.count += lassos.len();
    let interpreter = Interpreter::new(program, max_int);
    for (at, (output, lasso)) in lassos.into_iter().enumerate().filter(|_| !listing.count_only) {
        let keeps = |trace: &Trace| {
            trace.output(|relation| program.signature(relation).output, options.per_node) == output
        };
        let trims = stopped.is_none() && at < TRIMMED;
        models.traces.push(if trims {
            trim(&interpreter, lasso, options.faults(), &keeps, &CancelToken::default())
        } else {
            lasso
        });
    }
    Ok(models)
}

impl Listing {
    fn fill(&self, search: &Search, options: &Options, basket: &Basket) -> Result<(), Error> {
        setup::require_sound_arithmetic(search)?;
        options.progress.report("models");
        let mut notes = Vec::new();
        match &self.lassos {
            None => search
                .prefixes(self.semantics, |prefix| self.add_prefix(prefix, &mut basket.models()))?,
            Some(query) => {
                search.find(query, &basket.lassos)?;
                if basket.lassos.lock().witnesses.is_empty() && !has_lasso(search, query)? {
                    notes.push(no_lasso::explain(
                        search.program(),
                        options.horizon,
                        search.cancel(),
                    )?);
                }
            }
        }
        let is_cut_short = self.lassos.as_ref().map_or_else(
            || basket.models().more,
            |query| basket.lassos.outputs().len() >= query.most,
        );
        if !is_cut_short {
            notes.extend(setup::hidden_models(search, self.semantics)?);
        }
        basket.models().notes = notes;
        Ok(())
    }

    fn add_prefix(&self, prefix: Trace, models: &mut Models) -> ControlFlow<()> {
        models.more = models.count == self.most;
        if models.more {
            return ControlFlow::Break(());
        }
        models.count += 1;
        models.traces.extend((!self.count_only).then_some(prefix));
        ControlFlow::Continue(())
    }
}

/// Whether there is any lasso, given that `query` found none.
fn has_lasso(search: &Search, query: &Query) -> Result<bool, Error> {
    let any = Tally::default();
    if query.among.is_some() {
        search.find(&Query::new(query.question, 1), &any)?;
    }
    Ok(!any.take().witnesses.is_empty())
}
