//! From options to a search, and the evaluation errors that every search must rule out.

use std::sync::Arc;

use super::note::Note;
use super::{Encoding, Error, Options};
use crate::cancel::CancelToken;
use crate::encode::{Bounds, Goal, Question};
use crate::engine::{Profiler, Query, Search, Settings, Tally, Task};
use crate::judge::replay;
use crate::limits::HORIZON;
use crate::model::Network;
use crate::model::interpreter::{EvalError, EvalErrorKind};
use crate::model::trace::Semantics;
use crate::program::Program;

/// What the engines take to be their memory where no limit is set.
const USUAL_MEMORY: usize = 4_000_000_000;

impl Options {
    pub(crate) fn bounds(&self, program: &Program) -> Result<Bounds, Error> {
        let horizon = self.horizon;
        if horizon == 0 {
            return Err(Error::Option("the horizon must be at least 1".into()));
        }
        if horizon > HORIZON.max {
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
        let search = Search::new(program, self.bounds(program)?, cancel);
        let most = self.limits.max_memory.map_or(USUAL_MEMORY, |bytes| bytes as usize);
        Ok(search.configured(Settings {
            is_literal: self.encoding == Encoding::Literal,
            is_hasty: self.fail_fast,
            threads: self.threads,
            memory: most / 2,
            profiler,
        }))
    }
}

/// Fails if arithmetic fails in some causal window.
pub(crate) async fn require_sound_arithmetic(search: &Search, task: &Task) -> Result<(), Error> {
    let (error, _) = find_eval_error(search, Semantics::Causal, Goal::Arithmetic, task).await?;
    error.map_or(Ok(()), |error| Err(Error::arithmetic(search.program(), &error)))
}

/// Why some models under `semantics` may be missed, given that causal arithmetic is sound. If none
/// is, also whether the proof of that covers loose windows.
pub(crate) async fn hidden_models(
    search: &Search,
    semantics: Semantics,
    task: &Task,
) -> Result<(Option<Note>, bool), Error> {
    let (past, covers_loose) = find_eval_error(search, semantics, Goal::PastMaxInt, task).await?;
    if past.is_some() || semantics == Semantics::Causal {
        let max_int = search.bounds().max_int;
        let note = past.map(|error| Note::PastMaxInt { semantics, rule: error.span, max_int });
        return Ok((note, covers_loose));
    }
    let (failure, also_loose) = find_eval_error(search, semantics, Goal::Arithmetic, task).await?;
    let note = failure.map(|error| Note::SzArithmetic { at: error.span, cause: error.detail });
    Ok((note, covers_loose && also_loose))
}

async fn find_eval_error(
    search: &Search,
    semantics: Semantics,
    goal: Goal,
    task: &Task,
) -> Result<(Option<EvalError>, bool), Error> {
    let (tally, faults) = (Tally::default(), Network::default());
    search
        .find_in_turns(&Query::new(Question { semantics, faults, goal }, 1), &tally, task)
        .await?;
    let mut found = tally.take();
    let Some((_, window)) = found.witnesses.pop() else { return Ok((None, found.covers_loose)) };
    let replayed = replay(search.interpreter(), &window, faults);
    let (_, error) = (replayed.into_iter().flat_map(|replayed| replayed.eval_errors))
        .find(|(_, error)| (error.kind == EvalErrorKind::PastMaxInt) == (goal == Goal::PastMaxInt))
        .ok_or_else(|| Error::Internal("a window has lost its evaluation error".into()))?;
    Ok((Some(error), false))
}
