//! The properties on SZ-models. A causal run is one, so the causal search goes on beside this one.
//!
//! A witness is an SZ window or lasso. But a model that borrows from the future for ever may have neither,
//! so a verdict with no witness also needs the loose ones. `docs/semantics.md` has the argument.

use std::sync::OnceLock;

use super::tolerance::{AFTERMATH, LOOKAHEAD};
use super::{Inquiry, Note, Subject};
use crate::encode::{Bounds, Goal};
use crate::engine::{Query, Search, Tally, Task};
use crate::limits::HORIZON;
use crate::model::trace::Semantics;
use crate::program::{Program, Property, PropertyId};
use crate::query::setup::{self, Hidden};
use crate::query::{Error, USUAL_HORIZON};

/// What is known of one property under SZ.
#[derive(Debug, Default)]
pub(super) struct SzProperty {
    pub(super) witnesses: Tally,
    /// Why a model with no window may satisfy it. Unset until that has been searched.
    pub(super) hidden: OnceLock<Hidden>,
    /// With no horizon: the one that it was judged at.
    pub(super) horizon: OnceLock<usize>,
}

impl Inquiry<'_> {
    pub(super) async fn sz_property(&self, id: PropertyId, task: &Task) -> Result<(), Error> {
        let (property, known) = (&self.program.properties()[id], &self.sz_properties[id]);
        self.announce(&format!("the property on {} under SZ", self.program.cite(property.span)));
        let effort = self.effort_on(Subject::Property(id));
        let at = |horizon| {
            self.search
                .of_variant(self.search.program(), Bounds { horizon, ..self.search.bounds() })
                .tuned()
        };
        let horizon = match self.options.has_horizon() {
            true => self.options.horizon,
            false => {
                let depth = self.search.depth(effort)?.map_or(0, |depth| depth + AFTERMATH);
                *known.horizon.get_or_init(|| depth.clamp(USUAL_HORIZON, HORIZON.max))
            }
        };
        let (search, query) = (at(horizon), self.sz_property_query(Goal::Property(id), effort));
        search.find_in_turns(&query, &known.witnesses, task).await?;
        if !known.witnesses.lock().exhausted || known.witnesses.len() > 0 {
            return Ok(());
        }
        let Some(mut hidden) = self.beyond_windows(&search, id, effort, task).await? else {
            return Ok(());
        };
        let is_unbounded = known.witnesses.lock().unbounded && hidden.unbounded;
        let (multiples, effort) = LOOKAHEAD[usize::from(self.options.is_proof)];
        let longer = multiples.iter().map(|times| times * horizon).filter(|it| *it <= HORIZON.max);
        for horizon in longer.filter(|_| !self.options.has_horizon() && !is_unbounded) {
            let (search, tally) = (at(horizon), Tally::default());
            search.find_in_turns(&Query { effort, ..query.clone() }, &tally, task).await?;
            let mut found = tally.take();
            if let Some((output, witness)) = found.witnesses.pop() {
                known.witnesses.take();
                known.witnesses.add(output, witness, found.settled_by.unwrap_or_default());
                return Ok(());
            }
            if hidden.note.is_none() {
                hidden.note =
                    self.beyond_windows(&search, id, effort, task).await?.and_then(|it| it.note);
            }
        }
        known.hidden.get_or_init(|| hidden);
        Ok(())
    }

    fn sz_property_query(&self, goal: Goal, effort: usize) -> Query {
        Query { effort, ..Query::new(self.question(Semantics::Sz, goal), 1) }
    }

    /// Whether an SZ-model that has no window, or one with an evaluation error, could satisfy the property.
    /// `None` if `effort` does not settle that.
    async fn beyond_windows(
        &self,
        search: &Search,
        id: PropertyId,
        effort: usize,
        task: &Task,
    ) -> Result<Option<Hidden>, Error> {
        let property = &self.program.properties()[id];
        let loose = (!has_finite_witnesses(self.program, property))
            .then(|| search.of_variant(&search.program().loosened(), search.bounds()));
        let search = loose.as_ref().unwrap_or(search);
        let Some(mut hidden) = setup::hidden_models(search, Semantics::Sz, effort, task).await?
        else {
            return Ok(None);
        };
        let goals = [
            property.can_fail().then_some(Goal::PropertyArithmetic(id)),
            loose.as_ref().map(|_| Goal::Property(id)),
        ];
        for goal in goals.into_iter().flatten() {
            if hidden.note.is_some() {
                break;
            }
            let tally = Tally::default();
            search.find_in_turns(&self.sz_property_query(goal, effort), &tally, task).await?;
            let mut found = tally.take();
            hidden.unbounded &= found.unbounded;
            hidden.note = match found.witnesses.pop() {
                Some(_) if goal == Goal::Property(id) => {
                    Some(Note::MayBorrow(property.name.clone()))
                }
                Some((_, window)) => {
                    let error = search.interpreter().satisfies(&window, property).eval_error;
                    Some(Note::SzArithmetic {
                        at: property.span,
                        cause: error.map(|it| it.detail).unwrap_or_default(),
                    })
                }
                None if found.exhausted => None,
                None => return Ok(None),
            };
        }
        Ok(Some(hidden))
    }
}

/// Whether each SZ-model that satisfies the property has a window that does.
///
/// That is so if more receipts only ever add to the relations that the property needs. The window keeps just
/// the receipts that the satisfying facts rest on, which are finitely many. It has no fact, and no order
/// between steps, that the model lacks.
fn has_finite_witnesses(program: &Program, property: &Property) -> bool {
    let messages =
        program.relations().iter().filter(|(_, it)| it.message).map(|(relation, _)| *relation);
    let (varying, needed) = (program.depending_on(messages), program.needed_by(property.reads()));
    let mut rules = program.rules().iter().filter(|rule| needed.contains(&rule.head.relation));
    program.is_plain()
        && !property.mode.on_lassos()
        && property.view_rules.is_none()
        && rules.all(|rule| {
            let aggregated = rule.body.positive.iter().filter(|_| rule.head.has_aggregate());
            rule.body
                .negative
                .iter()
                .chain(aggregated)
                .all(|atom| !varying.contains(&atom.relation))
        })
}
