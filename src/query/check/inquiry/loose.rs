//! Rules out the SZ-models that have no lasso, without which tolerance has no yes.
//!
//! Each has a loose lasso at some horizon, in which every channel that a loop sends on is ample.
//! "SZ-models with no lasso" in `docs/semantics.md` has the argument.

use itertools::Itertools;

use super::{Inquiry, Note};
use crate::data::Relation;
use crate::encode::Goal;
use crate::engine::{Query, Tally, Task};
use crate::judge::ViolationKind;
use crate::judge::replay;
use crate::model::Network;
use crate::model::interpreter::Interpreter;
use crate::model::trace::{Semantics, Trace};
use crate::program::Program;
use crate::query::{Error, setup};

impl Inquiry<'_> {
    /// Whether all lassos, causal or not, are known to have one output.
    pub(super) fn lassos_agree(&self) -> bool {
        let has_just = |tally: &Tally, outputs| tally.len() == outputs && tally.lock().exhausted;
        self.sz.hides_nothing()
            && has_just(&self.causal.outputs, 1)
            && has_just(&self.sz.outputs, 0)
    }

    /// Why an SZ-model with no lasso could have another output, if one could. `is_sound` says that
    /// no loose window has an evaluation error, if that is known already.
    pub(super) async fn beyond_lassos(
        &self,
        is_sound: bool,
        task: &Task,
    ) -> Result<Option<Note>, Error> {
        let part = self.program.without_stray_counters();
        let may_differ = part.is_some()
            || self.program.unfree_messages().next().is_some()
                && !self.sz.outputs.lock().covers_loose;
        if !may_differ && is_sound {
            return Ok(None);
        }
        self.announce("SZ-models with no lasso");
        // What bounds the whole program's lassos need not bound those of a part.
        let among = self.causal.outputs.lock().sz_bound.clone().filter(|_| part.is_none());
        let program = part.unwrap_or_else(|| self.program.with_properties([]));
        let loose = self.search.of_variant(&program.loosened(), self.search.bounds());
        if !is_sound
            && let (Some(note), _) = setup::hidden_models(&loose, Semantics::Sz, task).await?
        {
            return Ok(Some(Note::Borrowing(Box::new(note))));
        }
        if !may_differ {
            return Ok(None);
        }
        let question = self.question(Semantics::Sz, Goal::Outputs);
        let (besides, tally) = (self.causal.outputs.outputs(), Tally::default());
        loose.find_in_turns(&Query { besides, among, ..Query::new(question, 1) }, &tally, task).await?;
        let Some((_, lasso)) = tally.take().witnesses.pop() else { return Ok(None) };
        Ok(Some(match borrowed(&program, &lasso, question.faults, loose.bounds().max_int) {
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
