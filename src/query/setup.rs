//! From options to a search, and the mishaps that every search must rule out.

use std::sync::Arc;

use super::check::Note;
use super::{Encoding, Error, Options};
use crate::cancel::CancelToken;
use crate::encode::{Bounds, Goal, Question};
use crate::engine::{Profiler, Query, Reliance, Search, Tally};
use crate::judge::replay;
use crate::limits::HORIZON;
use crate::model::Network;
use crate::model::interpreter::{EvalError, EvalErrorKind};
use crate::model::trace::Semantics;
use crate::program::Program;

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
        let bounds = self.bounds(program)?;
        Ok(match self.encoding {
            Encoding::Tuned => Search::tuned(program, bounds, cancel, profiler)?,
            Encoding::Literal => Search::literal(program, bounds, cancel, profiler),
        })
    }
}

/// Fails if arithmetic fails in some causal window.
pub(crate) fn require_sound_arithmetic(search: &Search) -> Result<(), Error> {
    let (eval_error, _) = find_eval_error(search, Semantics::Causal, Goal::Arithmetic)?;
    eval_error.map_or(Ok(()), |eval_error| Err(Error::arithmetic(search.program(), &eval_error)))
}

/// Why some models under `semantics` may be missed, given that causal arithmetic is sound.
pub(crate) fn hidden_models(search: &Search, semantics: Semantics) -> Result<Option<Note>, Error> {
    Ok(hidden_models_and_reliance(search, semantics)?.0)
}

/// The same, and what the proof relies on if none is missed.
pub(crate) fn hidden_models_and_reliance(
    search: &Search,
    semantics: Semantics,
) -> Result<(Option<Note>, Reliance), Error> {
    let (past, reliance) = find_eval_error(search, semantics, Goal::PastMaxInt)?;
    if past.is_some() || semantics == Semantics::Causal {
        let max_int = search.bounds().max_int;
        let note =
            past.map(|eval_error| Note::PastMaxInt { semantics, rule: eval_error.span, max_int });
        return Ok((note, reliance));
    }
    let (failure, further) = find_eval_error(search, semantics, Goal::Arithmetic)?;
    let note = failure
        .map(|eval_error| Note::SzArithmetic { at: eval_error.span, cause: eval_error.detail });
    Ok((note, reliance.max(further)))
}

fn find_eval_error(
    search: &Search,
    semantics: Semantics,
    goal: Goal,
) -> Result<(Option<EvalError>, Reliance), Error> {
    let (tally, faults) = (Tally::default(), Network::default());
    search.find(&Query::new(Question { semantics, faults, goal }, 1), &tally)?;
    let mut found = tally.take();
    let Some((_, window)) = found.witnesses.pop() else { return Ok((None, found.reliance)) };
    let eval_errors = replay(search.interpreter(), &window, faults)
        .into_iter()
        .flat_map(|replayed| replayed.eval_errors);
    let mut wanted = eval_errors.filter(|(_, eval_error)| {
        (eval_error.kind == EvalErrorKind::PastMaxInt) == (goal == Goal::PastMaxInt)
    });
    let (_, eval_error) =
        wanted.next().ok_or_else(|| Error::Internal("a window has lost its mishap".into()))?;
    Ok((Some(eval_error), found.reliance))
}
