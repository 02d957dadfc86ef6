//! From what an inquiry has found to verdicts. A yes needs every search behind it to have ended.

use super::Inquiry;
use crate::cancel::Stop;
use crate::data::Order;
use crate::engine::{Found, Stats, Tally};
use crate::model::trace::{Semantics, Trace};
use crate::program::{Claim, Property, PropertyId};
use crate::query::check::{Note, Outputs, PropertyVerdict, Report, Subject, Verdict, Witnessed};

impl Inquiry<'_> {
    /// The note on a value past the bound, if some causal window has one.
    pub(super) fn growth_note(&self) -> Option<Note> {
        self.stage.growth.clone().or_else(|| Some(self.past_bound.get()?.0.clone()))
    }

    /// Whether no causal window has an evaluation error. If so, whether that holds at every horizon.
    fn lacks_errors(&self) -> Option<bool> {
        let is_unbounded =
            |tally: &Tally| Some(tally.lock()).filter(|it| it.exhausted).map(|it| it.unbounded);
        Some(is_unbounded(&self.arithmetic)? & is_unbounded(&self.growth)?)
    }

    /// Whether `--fail-fast` ends the work, as a witness refutes a required verdict.
    pub(super) fn fails_fast(&self) -> bool {
        let causal = self.causal.len();
        let is_refuted = |subject| match subject {
            Subject::Consistent => causal > 1,
            Subject::Confluent => false,
            // An SZ-model refutes tolerance only once the program is known to be consistent.
            Subject::Tolerant => {
                causal > 1
                    || causal == 1 && self.sz.outputs.len() > 0 && self.lacks_errors().is_some()
            }
            Subject::Property(id) => {
                self.program.properties()[id].claim == Claim::Never
                    && self.properties[id].len() + self.sz_properties[id].witnesses.len() > 0
            }
        };
        self.options.fail_fast
            && Subject::all(self.program).any(|it| self.questions.is_required(it) && is_refuted(it))
    }

    /// The witnesses are not trimmed yet.
    pub(super) fn report(&self, stopped: Option<Stop>) -> Report {
        let (mut causal, sz) = (self.causal.lock().clone(), self.sz.outputs.lock().clone());
        let has_lasso = !causal.witnesses.is_empty();
        if !self.questions.is_asked(Subject::Consistent) {
            causal = Found::default();
        }
        let all_causal = causal.exhausted && self.lacks_errors().is_some();
        let all_sz =
            all_causal && sz.exhausted && self.sz.hidden.get().is_some_and(|it| it.note.is_none());
        let consistent = match causal.witnesses.len() {
            2.. => Verdict::No,
            1 if all_causal => Verdict::Yes,
            _ => Verdict::Unknown,
        };
        let tolerant = match consistent {
            _ if !self.questions.is_asked(Subject::Tolerant) => Verdict::Unknown,
            Verdict::No => Verdict::NotApplicable,
            Verdict::Yes if !sz.witnesses.is_empty() => Verdict::No,
            Verdict::Yes
                if self.is_sz_side_clear()
                    && (self.is_sz_side_unbounded() || !self.options.is_proof) =>
            {
                Verdict::Yes
            }
            _ => Verdict::Unknown,
        };
        let mut settled = Vec::new();
        for (question, found, all) in [("causal", &causal, all_causal), ("SZ", &sz, all_sz)] {
            let is_settled = all || found.ended && !found.exhausted;
            let by = found.settled_by.filter(|_| is_settled);
            settled.extend(by.map(|by| (format!("{question} outputs"), by)));
        }
        let mut bounded = Vec::new();
        if consistent == Verdict::Yes && !(causal.unbounded && self.lacks_errors() == Some(true)) {
            bounded.push(Subject::Consistent);
        }
        if tolerant != Verdict::Unknown && !bounded.is_empty()
            || tolerant == Verdict::Yes && !self.is_sz_side_unbounded()
        {
            bounded.push(Subject::Tolerant);
        }
        let properties = self.judge_properties(has_lasso, &mut settled, &mut bounded);

        let (causal, only_sz) = (witnessed(causal), witnessed(sz));
        let differing = if consistent == Verdict::No {
            causal.get(1)
        } else {
            only_sz.first().filter(|_| tolerant == Verdict::No)
        };
        let counterexample =
            causal.first().zip(differing).map(|(one, other)| [one.clone(), other.clone()]);
        let as_sz = |found: &Witnessed| Witnessed {
            output: found.output.clone(),
            witness: Trace {
                semantics: Semantics::Sz,
                node_traces: found.witness.node_traces.clone(),
            },
        };
        let mut sz: Vec<_> = causal.iter().map(as_sz).chain(only_sz).collect();
        if !self.questions.is_asked(Subject::Tolerant) {
            sz.clear();
        } else if tolerant == Verdict::No {
            // However short the list, it shows the counterexample.
            sz.swap(0, 1);
        }
        let mut ids = self.program.properties().indices();
        let is_sound = self.arithmetic.lock().exhausted
            && (self.growth.lock().exhausted
                || self.options.has_horizon() && self.growth_note().is_some())
            && ids.all(|id| {
                self.is_sound(id).is_some() || !self.questions.is_required(Subject::Property(id))
            });
        let sz_horizons = self.sz_properties.iter().filter_map(|it| it.horizon.get());
        let mut report = Report {
            is_sound,
            program: self.program.clone(),
            // What holds at a horizon holds at a smaller one.
            horizon: *sz_horizons
                .chain(self.sz_horizon.get())
                .min()
                .unwrap_or(&self.options.bounded().horizon),
            semantics: self.options.semantics,
            has_horizon: self.options.has_horizon(),
            max_int: self.search.bounds().max_int,
            growth: self.past_bound.get().filter(|_| !self.options.has_horizon()).cloned(),
            certificate: None,
            confluence: None,
            per_node: self.options.per_node,
            faults: self.options.faults(),
            consistent,
            tolerant,
            causal: self.list(causal, all_causal),
            sz: self.list(sz, all_sz),
            counterexample,
            properties,
            questions: self.questions.clone(),
            bounded,
            notes: Vec::new(),
            stopped,
            stats: Stats { work: Vec::new(), settled, most_facts: self.search.most_facts() },
        };
        report.notes = self.notes(&report);
        report
    }

    /// Whether the property's own arithmetic fails in no window. If so, whether at any horizon.
    fn is_sound(&self, id: PropertyId) -> Option<bool> {
        let (found, computes) =
            (self.failures[id].lock(), self.program.properties()[id].can_fail());
        (found.exhausted || !computes).then_some(found.unbounded || !computes)
    }

    fn list(&self, mut listed: Vec<Witnessed>, all: bool) -> Outputs {
        let most =
            if self.options.max_outputs == 0 { usize::MAX } else { self.options.max_outputs };
        let truncated = listed.len() > most;
        listed.truncate(most);
        listed.order_by(|left, right| left.output.cmp(&right.output));
        Outputs { complete: all && !truncated, truncated, listed }
    }

    fn judge_properties(
        &self,
        has_lasso: bool,
        settled: &mut Vec<(String, &'static str)>,
        bounded: &mut Vec<Subject>,
    ) -> Vec<PropertyVerdict> {
        let judge = |(id, property): (PropertyId, &Property)| {
            let mut found = self.properties[id].lock().clone();
            if self.options.semantics == Semantics::Sz && found.witnesses.is_empty() {
                let sz = &self.sz_properties[id];
                let (own, hidden) =
                    (sz.witnesses.lock().clone(), sz.hidden.get().filter(|it| it.note.is_none()));
                let unbounded =
                    found.unbounded && own.unbounded && hidden.is_some_and(|it| it.unbounded);
                let exhausted = found.exhausted
                    && own.exhausted
                    && hidden.is_some()
                    && (unbounded || !self.options.is_proof);
                found = Found { exhausted, unbounded, ..own };
            }
            let witness = found.witnesses.pop().map(|(_, witness)| witness);
            let premises = self.lacks_errors().zip(self.is_sound(id));
            let has_none =
                found.exhausted && premises.is_some() && (has_lasso || !property.mode.on_lassos());
            let holds = match (property.claim, witness.is_some()) {
                (_, false) if !has_none => Verdict::Unknown,
                (Claim::Never, false) | (Claim::Sometimes, true) => Verdict::Yes,
                (Claim::Never, true) | (Claim::Sometimes, false) => Verdict::No,
            };
            settled.extend(
                found.settled_by.filter(|_| holds != Verdict::Unknown).map(|by| {
                    (format!("the property on {}", self.program.cite(property.span)), by)
                }),
            );
            if witness.is_none() && has_none && !(found.unbounded && premises == Some((true, true)))
            {
                bounded.push(Subject::Property(id));
            }
            PropertyVerdict { property: id, holds, witness }
        };
        self.program.properties().iter_enumerated().map(judge).collect()
    }
}

fn witnessed(found: Found) -> Vec<Witnessed> {
    found.witnesses.into_iter().map(|(output, witness)| Witnessed { output, witness }).collect()
}
