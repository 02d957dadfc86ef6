//! From what an inquiry has found to verdicts. A yes needs every search behind it to have ended.

use super::{Inquiry, Side};
use crate::cancel::Stop;
use crate::data::Order;
use crate::engine::{Found, Stats};
use crate::model::trace::{Semantics, Trace};
use crate::program::{Claim, Feature, Property, PropertyId};
use crate::query::check::{Note, Outputs, PropertyVerdict, Report, Subject, Verdict, Witnessed};

impl Side {
    pub(super) fn hides_nothing(&self) -> bool {
        self.hidden.get() == Some(&None)
    }
}

impl Inquiry<'_> {
    /// Whether a witness refutes a required verdict, as far as the work has got.
    pub(super) fn has_required_counterexample(&self) -> bool {
        let causal = self.causal.outputs.len();
        let is_refuted = |subject| match subject {
            Subject::Consistent => causal > 1,
            // An SZ-model refutes tolerance only once the program is known to be consistent.
            Subject::Tolerant => {
                causal > 1
                    || causal == 1 && self.sz.outputs.len() > 0 && self.causal.hides_nothing()
            }
            Subject::Property(id) => {
                self.program.properties()[id].claim == Claim::Never && self.properties[id].len() > 0
            }
        };
        Subject::all(self.program).any(|it| self.questions.is_required(it) && is_refuted(it))
    }

    /// Takes the findings. The witnesses are not trimmed yet.
    pub(super) fn report(&self, stopped: Option<Stop>) -> Report {
        let (mut causal, sz) = (self.causal.outputs.take(), self.sz.outputs.take());
        let has_lasso = !causal.witnesses.is_empty();
        if !self.questions.is_asked(Subject::Consistent) {
            causal = Found::default();
        }
        let all_causal = causal.exhausted && self.causal.hides_nothing();
        let all_sz = all_causal && sz.exhausted && self.sz.hides_nothing();
        let consistent = match causal.witnesses.len() {
            2.. => Verdict::No,
            1 if all_causal => Verdict::Yes,
            _ => Verdict::Unknown,
        };
        let tolerant = match consistent {
            _ if !self.questions.is_asked(Subject::Tolerant) => Verdict::Unknown,
            Verdict::No => Verdict::NotApplicable,
            Verdict::Yes if !sz.witnesses.is_empty() => Verdict::No,
            Verdict::Yes if all_sz && self.uncovered.get() == Some(&None) => Verdict::Yes,
            _ => Verdict::Unknown,
        };
        let mut settled = Vec::new();
        for (question, found, all) in [("causal", &causal, all_causal), ("SZ", &sz, all_sz)] {
            let is_settled = all || found.ended && !found.exhausted;
            let by = found.settled_by.filter(|_| is_settled);
            settled.extend(by.map(|by| (format!("{question} outputs"), by)));
        }
        let mut bounded = Vec::new();
        if consistent == Verdict::Yes && !causal.unbounded {
            bounded.push(Subject::Consistent);
        }
        if tolerant == Verdict::Yes && !(causal.unbounded && sz.unbounded) {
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
        let is_sound = self.causal.hidden.get().is_some()
            && ids
                .all(|id| self.is_sound(id) || !self.questions.is_required(Subject::Property(id)));
        Report {
            is_sound,
            program: self.program.clone(),
            horizon: self.options.horizon,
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
            notes: self.notes(tolerant),
            stopped,
            stats: Stats { work: Vec::new(), settled, most_facts: self.search.most_facts() },
        }
    }

    /// Whether the property's own arithmetic is known to fail in no window.
    fn is_sound(&self, id: PropertyId) -> bool {
        self.failures[id].lock().exhausted || !self.program.properties()[id].body.has_arithmetic()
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
        let judge =
            |(id, property): (PropertyId, &Property)| {
                let mut found = self.properties[id].take();
                let witness = found.witnesses.pop().map(|(_, witness)| witness);
                let has_none = found.exhausted
                    && self.causal.hides_nothing()
                    && self.is_sound(id)
                    && (has_lasso || !property.mode.on_lassos());
                let holds = match (property.claim, witness.is_some()) {
                    (_, false) if !has_none => Verdict::Unknown,
                    (Claim::Never, false) | (Claim::Sometimes, true) => Verdict::Yes,
                    (Claim::Never, true) | (Claim::Sometimes, false) => Verdict::No,
                };
                settled.extend(found.settled_by.filter(|_| holds != Verdict::Unknown).map(|by| {
                    (format!("the property on {}", self.program.cite(property.span)), by)
                }));
                if witness.is_none() && has_none && !found.unbounded {
                    bounded.push(Subject::Property(id));
                }
                PropertyVerdict { property: id, holds, witness }
            };
        self.program.properties().iter_enumerated().map(judge).collect()
    }

    fn notes(&self, tolerant: Verdict) -> Vec<Note> {
        let hidden =
            [&self.causal, &self.sz].into_iter().find_map(|side| side.hidden.get()?.clone());
        // A value past the bound explains by itself why there is no lasso.
        let no_lasso =
            self.no_lasso.get().filter(|_| !matches!(self.causal.hidden.get(), Some(Some(_))));
        let unjudged = self.unjudged.get().cloned().flatten().filter(|_| no_lasso.is_none());
        let mut notes: Vec<_> =
            [no_lasso.cloned(), hidden, unjudged].into_iter().flatten().collect();
        notes.extend(self.uncovered.get().cloned().flatten());
        if tolerant == Verdict::No
            && self.program.is_positive()
            && !self.program.uses(Feature::Arithmetic)
            && self.options.faults() == Default::default()
        {
            notes.push(Note::InconsistentBeyond);
        }
        notes
    }
}

fn witnessed(found: Found) -> Vec<Witnessed> {
    found.witnesses.into_iter().map(|(output, witness)| Witnessed { output, witness }).collect()
}
