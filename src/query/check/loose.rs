//! Rules out the SZ-models that have no lasso, without which tolerance has no yes.
//!
//! Each has a loose lasso at some horizon, in which every channel that a loop sends on is ample.
//! "SZ-models with no lasso" in `docs/semantics.md` has the argument.

use itertools::Itertools;

use super::Note;
use super::inquiry::Inquiry;
use crate::data::Relation;
use crate::encode::{Goal, Question};
use crate::engine::{Query, Reliance, Search, Tally};
use crate::judge::ViolationKind;
use crate::judge::replay;
use crate::model::Network;
use crate::model::interpreter::Interpreter;
use crate::model::trace::{Semantics, Trace};
use crate::program::Program;
use crate::query::{Error, Options, setup};

impl Inquiry {
    /// Whether all lassos, causal or not, are known to have one output.
    pub(super) fn lassos_agree(&self) -> bool {
        [(&self.causal, 1), (&self.sz, 0)].into_iter().all(|(side, outputs)| {
            let found = side.outputs.lock();
            side.hides_nothing() && found.exhausted && found.witnesses.len() == outputs
        })
    }

    /// Why an SZ-model with no lasso could have another output, if one could. `mishaps` is what the
    /// proof relies on that arithmetic goes wrong in no SZ window.
    pub(super) fn beyond_lassos(
        &self,
        search: &Search,
        eval_errors: Reliance,
    ) -> Result<Option<Note>, Error> {
        let part = self.program.without_stray_counters();
        let may_differ = part.is_some()
            || self.program.unfree_messages().next().is_some()
                && self.sz.outputs.lock().reliance == Reliance::Counts;
        if !may_differ && eval_errors < Reliance::Counts {
            return Ok(None);
        }
        self.announce("SZ-models with no lasso");
        // What bounds the whole program's lassos need not bound those of a part.
        let among = self.causal.outputs.lock().sz_bound.clone().filter(|_| part.is_none());
        let program = part.unwrap_or_else(|| self.program.with_properties([]));
        let (max_int, faults) = (search.bounds().max_int, self.options.faults());
        let options = Options { max_int: Some(max_int), ..self.options.clone() };
        let loose =
            options.search(&program.loosened(), search.cancel().clone(), self.profiler.clone())?;
        if eval_errors == Reliance::Counts
            && let Some(note) = setup::hidden_models(&loose, Semantics::Sz)?
        {
            return Ok(Some(Note::Borrowing(Box::new(note))));
        }
        if !may_differ {
            return Ok(None);
        }
        let question = Question { semantics: Semantics::Sz, faults, goal: Goal::Outputs };
        let (besides, tally) = (self.causal.outputs.outputs(), Tally::default());
        loose.find(&Query { question, most: 1, besides, among }, &tally)?;
        let Some((_, lasso)) = tally.take().witnesses.pop() else { return Ok(None) };
        Ok(Some(match borrowed(&program, &lasso, faults, max_int) {
            relations if relations.is_empty() => Note::StrayCounter,
            relations => Note::NotFree(relations),
        }))
    }
}

/// The relations on whose account a loose lasso is no real one.
fn borrowed(program: &Program, lasso: &Trace, faults: Network, max_int: u32) -> Vec<Relation> {
    match replay(&Interpreter::new(program, max_int), lasso, faults).map_err(|fault| fault.kind) {
        Ok(replayed) => replayed.free.iter().map(|(_, fact)| fact.relation).unique().collect(),
        Err(ViolationKind::NotSent(fact) | ViolationKind::Unpaid(fact)) => vec![fact.relation],
        Err(_) => program.unfree_messages().collect(),
    }
}
