//! Rules out the SZ-models that have no lasso, without which tolerance has no yes.
//!
//! Each has a loose lasso at some horizon, in which every channel that a loop sends on is ample.
//! "SZ-models with no lasso" in `docs/semantics.md` has the argument.

use itertools::Itertools;

use super::{Inquiry, Note};
use crate::data::Relation;
use crate::encode::Goal;
use crate::engine::{Query, Search, Tally, Task};
use crate::judge::ViolationKind;
use crate::judge::replay;
use crate::model::Network;
use crate::model::interpreter::Interpreter;
use crate::model::trace::{Semantics, Trace};
use crate::program::Program;
use crate::query::Error;
use crate::query::setup::{self, Hidden};

impl Inquiry<'_> {
    /// Whether all lassos, causal or not, are known to have one output.
    pub(super) fn lassos_agree(&self) -> bool {
        let has_just = |tally: &Tally, outputs| tally.len() == outputs && tally.lock().exhausted;
        self.sz.hidden.get().is_some_and(|hidden| hidden.note.is_none())
            && has_just(&self.causal, 1)
            && has_just(&self.sz.outputs, 0)
    }

    /// Whether an SZ-model with no lasso could have another output, unless `effort` does not settle
    /// that. `is_sound` says that no loose window has an evaluation error, if that is known already.
    pub(super) async fn beyond_lassos(
        &self,
        search: &Search,
        is_sound: bool,
        effort: usize,
        task: &Task,
    ) -> Result<Option<Hidden>, Error> {
        let part = search.program().without_stray_counters();
        let may_differ = part.is_some()
            || self.program.unfree_messages().next().is_some()
                && !self.sz.outputs.lock().covers_loose;
        if !may_differ && is_sound {
            return Ok(Some(Hidden::NOTHING));
        }
        self.announce("SZ-models with no lasso");
        // What bounds the whole program's lassos need not bound those of a part.
        let among = self.causal.lock().sz_bound.clone().filter(|_| part.is_none());
        let loosened = |program: &Program| search.of_variant(&program.loosened(), search.bounds());
        let whole = search.program().with_properties([]);
        let (program, loose_part) = (part.as_ref().unwrap_or(&whole), part.as_ref().map(loosened));
        // A rule that the output does not need may still go wrong.
        let loose = loosened(&whole);
        let hidden = match is_sound {
            true => Some(Hidden::NOTHING),
            false => setup::hidden_models(&loose, Semantics::Sz, effort, task).await?,
        };
        let hidden = match hidden {
            Some(Hidden { note: Some(note), .. }) => {
                return Ok(Some(Hidden::because(Note::Borrowing(Box::new(note)))));
            }
            Some(hidden) if may_differ => hidden,
            hidden => return Ok(hidden),
        };
        let question = self.question(Semantics::Sz, Goal::Outputs);
        let (besides, tally) = (self.causal.outputs(), Tally::default());
        loose_part
            .as_ref()
            .unwrap_or(&loose)
            .find_in_turns(
                &Query { besides, among, effort, ..Query::new(question, 1) },
                &tally,
                task,
            )
            .await?;
        let mut found = tally.take();
        let Some((_, lasso)) = found.witnesses.pop() else {
            return Ok(found
                .exhausted
                .then_some(Hidden { unbounded: hidden.unbounded && found.unbounded, ..hidden }));
        };
        Ok(Some(Hidden::because(
            match borrowed(program, &lasso, question.faults, loose.bounds().max_int) {
                relations if relations.is_empty() => Note::StrayCounter,
                relations => Note::NotFree(relations),
            },
        )))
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
