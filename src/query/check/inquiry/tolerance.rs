//! The SZ side of an inquiry. Its models are always sought at a horizon, though a proof may hold at all.

use super::{EFFORT_ON_LISTS, Inquiry, Note, Subject};
use crate::encode::{Bounds, Goal};
use crate::engine::{Found, Query, Search, Tally, Task};
use crate::limits::HORIZON;
use crate::model::Network;
use crate::model::trace::{Semantics, Trace};
use crate::program::Feature;
use crate::query::setup::{self, Hidden};
use crate::query::{Error, USUAL_HORIZON};

/// The steps that a run needs after an event: to answer it, and to close a loop.
pub(super) const AFTERMATH: usize = 3;

/// Where a yes holds only up to a horizon, a no is sought at these multiples of it, each with this
/// effort: by `check`, and by `prove`. More finds deeper ones, and slows each answer that has none.
pub(super) const LOOKAHEAD: [(&[usize], usize); 2] = [(&[2, 4], 100_000), (&[2, 4, 8], 600_000)];

impl Inquiry<'_> {
    pub(super) async fn tolerance(&self, task: &Task) -> Result<(), Error> {
        let (outputs, is_exhausted, longest) = {
            let Found { witnesses, exhausted, .. } = &*self.causal.lock();
            (witnesses.len(), *exhausted, witnesses.values().map(Trace::horizon).max().unwrap_or(0))
        };
        if outputs == self.most() || !self.questions.is_asked(Subject::Tolerant) {
            return Ok(());
        }
        if self.options.has_horizon() {
            return self.sz_side(&self.search, usize::MAX, task).await;
        }
        if outputs == 0 || self.stage.growth.is_some() {
            return Ok(());
        }
        let is_consistent = outputs == 1 && is_exhausted;
        if is_consistent && self.is_tolerant_if_consistent() {
            self.sz.outputs.exhaust("Theorem 6.1", true);
            self.sz.hidden.get_or_init(|| Hidden::NOTHING);
            self.uncovered.get_or_init(|| Hidden::NOTHING);
            return Ok(());
        }
        let effort =
            if is_consistent { self.effort_on(Subject::Tolerant) } else { EFFORT_ON_LISTS };
        let depth = self.search.depth(effort)?.map_or(0, |depth| depth + AFTERMATH);
        let horizon = longest.max(depth).clamp(USUAL_HORIZON, HORIZON.max);
        self.sz_horizon.get_or_init(|| horizon);
        // The literal encoding cannot be held to an effort.
        let effort = if self.options.is_literal() { usize::MAX } else { effort };
        self.sz_side(&self.sz_search(horizon), effort, task).await?;
        if is_consistent && self.is_sz_side_clear() && !self.is_sz_side_unbounded() {
            self.look_ahead(horizon, task).await?;
        }
        Ok(())
    }

    /// The thesis's Theorem 6.1. Without arithmetic or nesting a program makes finitely many facts.
    fn is_tolerant_if_consistent(&self) -> bool {
        self.program.is_positive()
            && !self.program.uses(Feature::Arithmetic)
            && !self.program.uses(Feature::GrowingValues)
            && self.options.faults() == Network::default()
            && !self.options.per_node
    }

    fn sz_search(&self, horizon: usize) -> Search {
        let program = self.search.program().with_properties([]);
        self.search.of_variant(&program, Bounds { horizon, ..self.search.bounds() })
    }

    /// The query for the SZ outputs that are not causal.
    fn sz_query(&self, effort: usize) -> Query {
        let (besides, among) = (self.causal.outputs(), self.causal.lock().sz_bound.clone());
        let query =
            Query::new(self.question(Semantics::Sz, Goal::Outputs), self.most() - besides.len());
        Query { besides, among, effort, ..query }
    }

    async fn sz_side(&self, search: &Search, effort: usize, task: &Task) -> Result<(), Error> {
        self.announce("SZ outputs");
        let mut query = self.sz_query(effort);
        if !self.options.has_horizon() && effort == usize::MAX && !self.options.is_literal() {
            (query.assured, query.effort) = (1, EFFORT_ON_LISTS);
        }
        search.find_in_turns(&query, &self.sz.outputs, task).await?;
        let is_open =
            self.sz.outputs.len() == 0 || self.options.has_horizon() || self.options.is_literal();
        let effort = if is_open { effort } else { EFFORT_ON_LISTS };
        let Some(hidden) = setup::hidden_models(search, Semantics::Sz, effort, task).await? else {
            return Ok(());
        };
        let hidden = self.sz.hidden.get_or_init(|| hidden);
        if self.lassos_agree()
            && let Some(uncovered) =
                self.beyond_lassos(search, hidden.covers_loose, effort, task).await?
        {
            self.uncovered.get_or_init(|| uncovered);
        }
        Ok(())
    }

    /// Seeks an SZ lasso with another output, or a value that grows, at larger horizons.
    async fn look_ahead(&self, horizon: usize, task: &Task) -> Result<(), Error> {
        let (multiples, effort) = LOOKAHEAD[usize::from(self.options.is_proof)];
        for horizon in multiples.iter().map(|times| times * horizon).filter(|it| *it <= HORIZON.max)
        {
            let (search, tally) = (self.sz_search(horizon).tuned(), Tally::default());
            search.find_in_turns(&Query { most: 1, ..self.sz_query(effort) }, &tally, task).await?;
            let mut found = tally.take();
            if let Some((output, lasso)) = found.witnesses.pop() {
                self.sz.outputs.take();
                self.sz.outputs.add(output, lasso, found.settled_by.unwrap_or_default());
                break;
            }
            let loose = search.of_variant(&search.program().loosened(), search.bounds());
            for (search, is_loose) in [(&search, false), (&loose, true)] {
                let hidden = setup::hidden_models(search, Semantics::Sz, effort, task).await?;
                if let Some(note) = hidden.and_then(|it| it.note) {
                    self.doubt
                        .get_or_init(|| if is_loose { Note::Borrowing(note.into()) } else { note });
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    /// Whether no SZ-model has another output, as far as the SZ side has looked.
    pub(super) fn is_sz_side_clear(&self) -> bool {
        self.lassos_agree()
            && self.uncovered.get().is_some_and(|it| it.note.is_none())
            && self.doubt.get().is_none()
    }

    /// Whether all that it has ruled out is ruled out at every horizon.
    pub(super) fn is_sz_side_unbounded(&self) -> bool {
        self.sz.outputs.lock().unbounded
            && [&self.sz.hidden, &self.uncovered]
                .iter()
                .all(|it| it.get().is_some_and(|it| it.unbounded))
    }
}
