//! From options to a search, and the evaluation errors that every search must rule out.

use std::sync::Arc;

use super::note::Note;
use super::{Error, Options};
use crate::cancel::CancelToken;
use crate::encode::{Bounds, Goal, Question};
use crate::engine::{Profiler, Query, Search, Settings, Tally, Task};
use crate::judge::replay;
use crate::limits::HORIZON;

use crate::model::interpreter::{EvalError, EvalErrorKind};
use crate::model::trace::{Semantics, StepId};
use crate::program::Program;

/// What the engines take to be their memory where no limit is set.
const USUAL_MEMORY: usize = 4_000_000_000;

impl Options {
    pub(crate) fn bounds(&self, program: &Program) -> Result<Bounds, Error> {
        let horizon = self.horizon;
        if horizon == 0 {
            return Err(Error::Option("the horizon must be at least 1".into()));
        }
        if horizon > HORIZON.max && self.has_horizon() {
            return Err(Error::Option(format!("a horizon of {horizon} is past {HORIZON}")));
        }
        Ok(Bounds { horizon, max_int: self.max_int(program), per_node: self.per_node })
    }

    pub(crate) fn profiler(&self) -> Arc<Profiler> {
        let progress = self.progress.clone();
        Arc::new(Profiler::new(move |activity| progress.report(activity)))
    }

    pub(crate) fn search(
        &self,
        program: &Program,
        cancel: CancelToken,
        profiler: Arc<Profiler>,
    ) -> Result<Search, Error> {
        let search = Search::new(&self.faults().prepare(program), self.bounds(program)?, cancel);
        let most = self.limits.max_memory.map_or(USUAL_MEMORY, |bytes| bytes as usize);
        Ok(search.configured(Settings {
            is_literal: self.is_literal(),
            is_hasty: self.fail_fast,
            faults: self.faults(),
            threads: self.threads,
            memory: most / 2,
            profiler,
            ..Settings::default()
        }))
    }

    /// A search for a note or for advice, on one thread and by the default engines.
    pub(super) fn modest_search(
        &self,
        program: &Program,
        cancel: CancelToken,
    ) -> Result<Search, Error> {
        let search = Search::new(&self.faults().prepare(program), self.bounds(program)?, cancel);
        Ok(search.configured(Settings { faults: self.faults(), ..Settings::default() }))
    }
}

/// What a search for models that may be missed has found.
#[derive(Clone, Debug)]
pub(crate) struct Hidden {
    /// Why some may be.
    pub(crate) note: Option<Note>,
    /// Otherwise, whether the proof of that covers loose windows, and every horizon.
    pub(crate) covers_loose: bool,
    pub(crate) unbounded: bool,
}

impl Hidden {
    pub(crate) const NOTHING: Self = Self { note: None, covers_loose: true, unbounded: true };

    pub(crate) fn because(note: Note) -> Self {
        Self { note: Some(note), covers_loose: false, unbounded: false }
    }
}

/// Fails if arithmetic fails in some causal window. The `tally` says how far it is ruled out.
pub(crate) async fn require_sound_arithmetic(
    search: &Search,
    effort: usize,
    tally: &Tally,
    task: &Task,
) -> Result<(), Error> {
    let error =
        find_eval_error(search, (Semantics::Causal, Goal::Arithmetic), effort, tally, task).await?;
    error.map_or(Ok(()), |(_, error)| Err(Error::arithmetic(search.program(), &error)))
}

/// The note on a value past the bound in some window, and the step that makes it.
pub(crate) async fn find_growth(
    search: &Search,
    semantics: Semantics,
    effort: usize,
    tally: &Tally,
    task: &Task,
) -> Result<Option<(Note, usize)>, Error> {
    let past = find_eval_error(search, (semantics, Goal::PastMaxInt), effort, tally, task).await?;
    let max_int = search.bounds().max_int;
    Ok(past.map(|(at, error)| {
        (Note::PastMaxInt { semantics, rule: error.span, max_int }, at.time.index())
    }))
}

/// Whether some models under `semantics` may be missed, given that causal arithmetic is sound.
/// `None` if `effort` does not settle that.
pub(crate) async fn hidden_models(
    search: &Search,
    semantics: Semantics,
    effort: usize,
    task: &Task,
) -> Result<Option<Hidden>, Error> {
    let mut tallies = vec![Tally::default()];
    if let Some((note, _)) = find_growth(search, semantics, effort, &tallies[0], task).await? {
        return Ok(Some(Hidden::because(note)));
    }
    if semantics == Semantics::Sz {
        tallies.push(Tally::default());
        let failure =
            find_eval_error(search, (semantics, Goal::Arithmetic), effort, &tallies[1], task)
                .await?;
        if let Some((_, error)) = failure {
            return Ok(Some(Hidden::because(Note::SzArithmetic {
                at: error.span,
                cause: error.detail,
            })));
        }
    }
    Ok(tallies.iter().map(Tally::take).try_fold(Hidden::NOTHING, |all, found| {
        let (covers_loose, unbounded) =
            (all.covers_loose && found.covers_loose, all.unbounded && found.unbounded);
        found.exhausted.then_some(Hidden { note: None, covers_loose, unbounded })
    }))
}

async fn find_eval_error(
    search: &Search,
    (semantics, goal): (Semantics, Goal),
    effort: usize,
    tally: &Tally,
    task: &Task,
) -> Result<Option<(StepId, EvalError)>, Error> {
    let faults = search.window_faults();
    let query = Query { effort, ..Query::new(Question { semantics, faults, goal }, 1) };
    search.find_in_turns(&query, tally, task).await?;
    let Some((_, window)) = tally.lock().witnesses.pop() else { return Ok(None) };
    let mut errors =
        replay(search.interpreter(), &window, faults).into_iter().flat_map(|it| it.eval_errors);
    let first =
        errors.find(|(_, it)| (it.kind == EvalErrorKind::PastMaxInt) == (goal == Goal::PastMaxInt));
    first.map(Some).ok_or_else(|| Error::Internal("a window has lost its evaluation error".into()))
}
