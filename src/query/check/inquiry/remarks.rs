//! The notes of an inquiry: why a verdict is unknown, how far it got, and what lies past the horizon.

use itertools::Itertools;

use super::Inquiry;
use crate::model::Network;
use crate::model::trace::Semantics;
use crate::program::{Claim, Feature};
use crate::query::check::{Note, Report, Subject, Verdict};

impl Inquiry<'_> {
    /// `report` has the verdicts.
    pub(super) fn notes(&self, report: &Report) -> Vec<Note> {
        let growth = self.growth_note();
        // A value past the bound explains by itself why there is no lasso.
        let no_lasso = self.no_lasso.get().filter(|_| growth.is_none());
        let hidden =
            growth.or_else(|| self.sz.hidden.get()?.note.clone()).or(self.doubt.get().cloned());
        let unjudged = self.unjudged.get().cloned().flatten().filter(|_| no_lasso.is_none());
        let uncovered = self.uncovered.get().and_then(|it| it.note.clone());
        let mut notes =
            [no_lasso.cloned(), hidden, unjudged, uncovered].into_iter().flatten().collect_vec();
        let open = report.properties.iter().filter(|it| it.holds == Verdict::Unknown);
        for note in open.filter_map(|it| self.sz_properties[it.property].hidden.get()?.note.clone())
        {
            notes.extend((!notes.contains(&note)).then_some(note));
        }
        if report.tolerant == Verdict::No
            && self.program.is_positive()
            && !self.program.uses(Feature::Arithmetic)
            && !self.program.uses(Feature::GrowingValues)
            && self.options.faults() == Network::default()
            && self.options.has_horizon()
        {
            notes.push(Note::InconsistentBeyond);
        }
        let is_explained = !notes.is_empty() && report.stopped.is_none();
        notes.extend(
            Subject::all(self.program).filter_map(|subject| self.fails_beyond(report, subject)),
        );
        if !is_explained && !self.search.cancel().stopped_alone() {
            notes.extend(self.open_questions(report));
        }
        notes
    }

    fn fails_beyond(&self, report: &Report, subject: Subject) -> Option<Note> {
        let tally = match subject {
            Subject::Consistent => &self.causal,
            Subject::Property(id) if self.program.properties()[id].claim == Claim::Never => {
                &self.properties[id]
            }
            Subject::Tolerant | Subject::Property(_) | Subject::Confluent => return None,
        };
        let found = tally.lock();
        let others =
            found.beyond.iter().filter(|(output, _)| !found.witnesses.contains_key(*output));
        let horizon = others.map(|(_, run)| run.horizon()).min()?;
        (report.verdict(subject) == Verdict::Yes)
            .then(|| Note::FailsBeyond { question: subject.name(self.program), horizon })
    }

    /// One note for each run of required questions that are unknown, and have got equally far.
    fn open_questions(&self, report: &Report) -> Vec<Note> {
        let horizon = self.options.horizon;
        let of_values = [&self.arithmetic, &self.growth].map(|it| it.lock().clear_up_to(horizon));
        let shared = [&self.arithmetic, &self.growth].map(|it| it.lock().extents.clone());
        let open = report.required().filter(|subject| report.verdict(*subject) == Verdict::Unknown);
        let progress = open.filter_map(|subject| {
            let (tally, has_faults) = match subject {
                Subject::Consistent => (&self.causal, true),
                Subject::Tolerant
                    if self.is_sz_side_clear() && report.consistent == Verdict::Yes =>
                {
                    return Some((subject, (*self.sz_horizon.get()?, Vec::new())));
                }
                Subject::Tolerant | Subject::Confluent => return None,
                Subject::Property(id) => (
                    &self.properties[id],
                    self.program.properties()[id].mode.on_lassos()
                        || self.search.window_faults() != Network::default(),
                ),
            };
            let tally = match subject {
                Subject::Property(id) if self.options.semantics == Semantics::Sz => {
                    &self.sz_properties[id].witnesses
                }
                _ => tally,
            };
            let found = tally.lock();
            let is_known =
                found.exhausted || !has_faults || self.options.faults() == Network::default();
            let cleared = of_values.into_iter().fold(found.clear_up_to(horizon), usize::min);
            let cleared = if is_known && cleared < horizon { cleared } else { 0 };
            // One search serves many questions, and may have run in the turns of another.
            let mut all = [found.extents.clone()].into_iter().chain(shared.iter().cloned());
            let extents = all.find(|it| !it.is_empty()).unwrap_or_default();
            (cleared > 0 || !extents.is_empty()).then_some((subject, (cleared, extents)))
        });
        let progress = progress.collect_vec();
        let notes = progress.chunk_by(|one, other| one.1 == other.1).map(|same| {
            let (cleared, extents) = same[0].1.clone();
            Note::Open {
                questions: same.iter().map(|(it, _)| it.name(self.program)).collect(),
                cleared,
                extents,
            }
        });
        notes.collect()
    }
}
