//! From options to a search, and the mishaps that every search must rule out.

use std::sync::Arc;

use super::check::Note;
use super::{Encoding, Error, Options};
use crate::interpreter::{Mishap, MishapKind};
use crate::limits::HORIZON;
use crate::program::Program;
use crate::rewrite::{Bounds, Goal, Question};
use crate::search::{Ledger, Query, Reliance, Search, Tally};
use crate::solver::Watch;
use crate::trace::{Faults, Semantics};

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

    pub(crate) fn ledger(&self) -> Arc<Ledger> {
        let progress = self.progress.clone();
        Arc::new(Ledger::new(move |activity| progress.report(activity)))
    }

    pub(crate) fn search(
        &self,
        program: &Program,
        watch: Watch,
        ledger: Arc<Ledger>,
    ) -> Result<Search, Error> {
        let bounds = self.bounds(program)?;
        Ok(match self.encoding {
            Encoding::Tuned => Search::tuned(program, bounds, watch, ledger)?,
            Encoding::Literal => Search::literal(program, bounds, watch, ledger),
        })
    }
}

/// Fails if arithmetic fails in some causal window.
pub(crate) fn require_sound_arithmetic(search: &Search) -> Result<(), Error> {
    let (mishap, _) = find_mishap(search, Semantics::Causal, Goal::Arithmetic)?;
    mishap.map_or(Ok(()), |mishap| Err(Error::arithmetic(search.program(), &mishap)))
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
    let (past, reliance) = find_mishap(search, semantics, Goal::PastMaxInt)?;
    if past.is_some() || semantics == Semantics::Causal {
        let max_int = search.bounds().max_int;
        let note = past.map(|mishap| Note::PastMaxInt { semantics, rule: mishap.span, max_int });
        return Ok((note, reliance));
    }
    let (failure, further) = find_mishap(search, semantics, Goal::Arithmetic)?;
    let note = failure.map(|mishap| Note::SzArithmetic { at: mishap.span, cause: mishap.detail });
    Ok((note, reliance.max(further)))
}

fn find_mishap(
    search: &Search,
    semantics: Semantics,
    goal: Goal,
) -> Result<(Option<Mishap>, Reliance), Error> {
    let (tally, faults) = (Tally::default(), Faults::default());
    search.find(&Query::new(Question { semantics, faults, goal }, 1), &tally)?;
    let mut found = tally.take();
    let Some((_, window)) = found.witnesses.pop() else { return Ok((None, found.reliance)) };
    let mishaps = search
        .interpreter()
        .replay(&window, faults)
        .into_iter()
        .flat_map(|replayed| replayed.mishaps);
    let mut wanted = mishaps.filter(|(_, mishap)| {
        (mishap.kind == MishapKind::PastMaxInt) == (goal == Goal::PastMaxInt)
    });
    let (_, mishap) =
        wanted.next().ok_or_else(|| Error::Internal("a window has lost its mishap".into()))?;
    Ok((Some(mishap), found.reliance))
}
