//! Finds for each fact a derivation that does not rest on the fact itself.
//!
//! The search goes backwards from the question, and a fact counts as proved once all premises of
//! one of its derivations do (Liu and Smolka's local fixpoint). It takes the first derivation of
//! each fact, and looks for others only if recursion or a message into the past closes a circle.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::effort::Effort;
use super::{Reason, before};
use crate::data::{Fact, Order, Pattern};
use crate::model::interpreter::{Attempt, Premises, Situation};
use crate::model::trace::{StepId, Trace};
use crate::program::{Program, RuleId, RuleKind};

/// One way in which a fact comes to hold.
#[derive(Clone, Debug)]
pub(super) enum Derivation {
    /// It is given or borrowed, and has no premises.
    Basic(Reason),
    Fired(Firing),
}

#[derive(Clone, Debug)]
pub(super) struct Firing {
    pub(super) rule: RuleId,
    pub(super) at: StepId,
    pub(super) premises: Premises,
}

#[derive(Default)]
struct Claim {
    /// The candidate that proves it.
    proof: Option<usize>,
    /// The candidates that have it as a premise.
    awaited_by: Vec<usize>,
    first_candidate: Option<usize>,
}

struct Candidate {
    claim: usize,
    derivation: Derivation,
    unproved: usize,
}

pub(super) struct Prover<'a> {
    program: &'a Program,
    trace: &'a Trace,
    senders: FxHashMap<(StepId, &'a Fact), Vec<StepId>>,
    claims: IndexMap<(Fact, StepId), Claim>,
    candidates: Vec<Candidate>,
    /// The claims that have no candidate yet.
    fresh: Vec<usize>,
    /// The claims that have only their first, the newest last.
    narrow: Vec<usize>,
    pub(super) effort: Effort,
}

impl<'a> Prover<'a> {
    pub(super) fn new(program: &'a Program, trace: &'a Trace) -> Self {
        let mut senders: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (from, to, fact) in trace.deliveries() {
            senders.entry((to, fact)).or_default().push(from);
        }
        let (claims, candidates, fresh, narrow, effort) = Default::default();
        Self { program, trace, senders, claims, candidates, fresh, narrow, effort }
    }

    /// The answer for one fact never changes. If no derivation is well founded, or none is found
    /// before the effort is spent, it is the first.
    pub(super) fn prove(&mut self, fact: &Fact, at: StepId) -> Option<Derivation> {
        let claim = self.claim(fact, at);
        while self.claims[claim].proof.is_none() {
            if self.effort.is_spent() {
                if self.claims[claim].first_candidate.is_none() {
                    self.propose(claim, 1);
                }
                break;
            } else if let Some(next) = self.fresh.pop() {
                self.narrow.push(next);
                self.propose(next, 1);
            } else if let Some(next) = self.narrow.pop() {
                self.propose(next, usize::MAX);
            } else {
                break;
            }
        }
        let Claim { proof, first_candidate, .. } = &self.claims[claim];
        Some(self.candidates[proof.or(*first_candidate)?].derivation.clone())
    }

    fn claim(&mut self, fact: &Fact, at: StepId) -> usize {
        let known = self.claims.len();
        let entry = self.claims.entry((fact.clone(), at));
        let claim = entry.index();
        entry.or_default();
        self.fresh.extend((claim == known).then_some(claim));
        claim
    }

    fn propose(&mut self, claim: usize, most: usize) {
        let Some(((fact, at), Claim { proof: None, .. })) = self.claims.get_index(claim) else {
            return;
        };
        let (fact, at) = (fact.clone(), *at);
        for derivation in self.derivations(&fact, at, most) {
            let candidate = self.candidates.len();
            let mut unproved = 0;
            if let Derivation::Fired(firing) = &derivation {
                for premise in &firing.premises.positive {
                    let premise = self.claim(premise, firing.at);
                    if self.claims[premise].proof.is_none() {
                        self.claims[premise].awaited_by.push(candidate);
                        unproved += 1;
                    }
                }
            }
            self.claims[claim].first_candidate.get_or_insert(candidate);
            self.candidates.push(Candidate { claim, derivation, unproved });
            if unproved == 0 {
                return self.accept(candidate);
            }
        }
    }

    fn accept(&mut self, candidate: usize) {
        let mut complete = vec![candidate];
        while let Some(candidate) = complete.pop() {
            let claim = &mut self.claims[self.candidates[candidate].claim];
            claim.proof.get_or_insert(candidate);
            for waiting in std::mem::take(&mut claim.awaited_by) {
                self.candidates[waiting].unproved -= 1;
                complete.extend((self.candidates[waiting].unproved == 0).then_some(waiting));
            }
        }
    }

    /// Persistence comes first, so that a derivation leads back to where the fact began to hold.
    fn derivations(&mut self, fact: &Fact, at: StepId, most: usize) -> Vec<Derivation> {
        let Self { program, trace, .. } = *self;
        if program.nodes()[at.node].facts.binary_search(fact).is_ok() {
            return vec![Derivation::Basic(Reason::Given)];
        }
        if (Situation { program, trace, at }).timed().any(|timed| timed == fact) {
            return vec![Derivation::Basic(Reason::Timed)];
        }
        let senders = self.senders.get(&(at, fact)).cloned().unwrap_or_default();
        let rules = program.rules().iter_enumerated();
        let mut rules: Vec<_> =
            rules.filter(|(_, rule)| rule.head.relation == fact.relation).collect();
        rules.order_by_key(|(_, rule)| {
            let keeps = rule.body.positive.iter().any(|atom| atom.relation == fact.relation);
            let inductive = rule.kind == RuleKind::Inductive;
            (!(inductive && keeps), !inductive, keeps)
        });
        let (head, mut found) = (Pattern::from(fact), Vec::new());
        for (id, rule) in rules {
            let steps = match rule.kind {
                RuleKind::Deductive => vec![at],
                RuleKind::Inductive
                    if trace[at].is_restarted() && !program.marks(fact.relation).durable =>
                {
                    Vec::new()
                }
                RuleKind::Inductive => Vec::from_iter(before(at)),
                RuleKind::Asynchronous { .. } => senders.clone(),
            };
            for from in steps {
                let situation = Situation { program, trace, at: from };
                let Attempt::Fires(ways) =
                    self.effort.attempt(situation, rule, &head, trace.name(at.node), most)
                else {
                    continue;
                };
                let firings =
                    ways.into_iter().map(|premises| Firing { rule: id, at: from, premises });
                found.extend(firings.map(Derivation::Fired));
                if found.len() >= most {
                    return found;
                }
            }
        }
        let received = trace[at].received.binary_search(fact).is_ok();
        found.extend(
            (received && senders.is_empty()).then_some(Derivation::Basic(Reason::Borrowed)),
        );
        found
    }
}
