//! All that a node can do in one local state of an invariant of states.

use std::collections::BTreeSet;

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::invariant::{Ignored, Invariant, Local, Sent, includes};
use crate::data::{Auxiliary, Fact, Time};
use crate::judge::certificate::Objection;
use crate::logic::{Aig, Bdd, Bit, Logic};
use crate::model::interpreter::GatedStep;

/// The most nodes of the diagram for one inbox, and the most effects. More checks larger certificates, and
/// takes more memory.
const MOST_NODES: usize = 10_000_000;
const MOST_EFFECTS: usize = 200_000;

/// What a node can do with any messages of one inbox, if it also gets those that are `forced`. Each
/// list of receipts is a least one for its effect.
pub(super) struct Moves {
    pub(super) inbox: Vec<u32>,
    pub(super) forced: BTreeSet<u32>,
    pub(super) steps: Vec<(Vec<Vec<u32>>, Effect)>,
    pub(super) views: Vec<(Vec<Vec<u32>>, u32)>,
    pub(super) failures: Vec<Vec<u32>>,
}

pub(super) struct Effect {
    /// The listed local states that stand for the next one.
    pub(super) targets: Vec<u32>,
    /// If it only adds facts to the memory, those.
    pub(super) added: Option<Vec<u32>>,
    pub(super) sent: Vec<Sent>,
}

/// The gates of the steps from one local state.
pub(super) struct Stepping<'a> {
    invariant: &'a Invariant<'a>,
    local: &'a Local,
    aig: Aig,
    /// The variable for each message of any inbox. Those for ignored facts and for choices are not listed.
    receipts: FxHashMap<u32, Bit>,
    step: GatedStep,
    pub(super) views: IndexSet<Vec<Fact>, FxBuildHasher>,
    /// The sets of ignored facts that include the local state's own.
    wider: Vec<usize>,
    targets: FxHashMap<Vec<u32>, Vec<u32>>,
}

impl<'a> Stepping<'a> {
    pub(super) fn new(
        invariant: &'a Invariant<'a>,
        local: &'a Local,
        tokens: BTreeSet<u32>,
    ) -> Result<Self, Objection> {
        let (Invariant { claims, facts, ignored, .. }, mut aig) = (invariant, Aig::default());
        let receipts: FxHashMap<_, _> =
            tokens.iter().map(|token| (*token, aig.variable())).collect();
        let received =
            tokens.iter().map(|token| (invariant.fact_of(*token), receipts[token])).collect_vec();
        let remembered = local.memory.iter().map(|fact| (facts[*fact as usize], Bit::TRUE));
        let mut input = remembered.clone().chain(received.iter().copied()).collect_vec();
        let Ignored { memory, messages } = &ignored[local.ignored];
        input.extend(memory.union(messages).map(|fact| (facts[fact], aig.variable())));
        let mut step = claims.maker.step(
            &mut aig,
            (local.node, Time::from_raw(local.step)),
            &input,
            claims.cancel,
        )?;
        for (fact, bit) in received.into_iter().filter(|(fact, _)| invariant.is_logged(fact)) {
            step.memory.insert(fact.under(fact.relation.auxiliary(Auxiliary::Logged)), bit);
        }
        let log = remembered.filter(|(fact, _)| {
            matches!(fact.relation.as_auxiliary(), Some((Auxiliary::Logged, _)))
        });
        step.memory.extend(log.map(|(fact, bit)| (fact.clone(), bit)));
        let wider = ignored
            .iter()
            .positions(|it| memory.is_subset(&it.memory) && messages.is_subset(&it.messages))
            .collect();
        let (views, targets) = Default::default();
        Ok(Self { invariant, local, aig, receipts, step, views, wider, targets })
    }

    pub(super) fn moves(
        &mut self,
        inbox: &[u32],
        forced: &BTreeSet<u32>,
    ) -> Result<Moves, Objection> {
        let cause = format!(
            "a step of {} has too many effects",
            self.invariant.claims.name(self.local.node)
        );
        self.try_moves(inbox, forced).ok_or(Objection::TooLarge(cause))
    }

    fn try_moves(&mut self, inbox: &[u32], forced: &BTreeSet<u32>) -> Option<Moves> {
        let (Invariant { claims, ignored, .. }, node) = (self.invariant, self.local.node);
        let (mut bdd, mut values) = (Bdd::new(MOST_NODES), vec![None; self.aig.len()]);
        self.receipts.values().for_each(|bit| values[bit.node()] = Some(Bit::FALSE));
        // Under `#serial`, a message arrives if its variable is the first that is set.
        let (is_serial, mut has_message) =
            (claims.program.is_serial(), Bit::TRUE.is(!forced.is_empty()));
        for token in inbox {
            let mut arrives = bdd.variable();
            if is_serial {
                (arrives, has_message) =
                    (bdd.and(arrives, !has_message), bdd.or(arrives, has_message));
            }
            values[self.receipts[token].node()] = Some(arrives);
        }
        forced.iter().for_each(|token| values[self.receipts[token].node()] = Some(Bit::TRUE));
        let mut import = |bit: &Bit| bdd.import(&self.aig, *bit, &mut values);
        let number = |fact: &Fact| self.invariant.fact_number(fact);
        let token = |node, fact: &Fact, is_held| Sent { node, fact: number(fact), is_held };
        let memory = self.step.memory.iter().map(|(fact, bit)| (number(fact), bit));
        let memory = memory.filter(|(fact, _)| {
            !fact.is_some_and(|it| ignored[self.local.ignored].memory[it as usize])
        });
        let (memory, mut changes): (Vec<_>, Vec<_>) =
            memory.map(|(fact, bit)| (fact, import(bit))).unzip();
        let held = self.step.facts.iter().filter(|(fact, _)| claims.is_read(node, fact, true));
        let sent = self.step.sent.iter().map(|((to, fact), bit)| (token(*to, fact, false), bit));
        let sent = sent.chain(held.map(|(fact, bit)| (token(node, fact, true), bit)));
        let sent = sent.map(|(token, bit)| (changes.push(import(bit)), token).1).collect_vec();
        let watched = self.step.facts.iter().filter(|(fact, _)| claims.is_read(node, fact, false));
        let (watched, shown): (Vec<_>, Vec<_>) =
            watched.map(|(fact, bit)| (fact.clone(), import(bit))).unzip();
        let [fails, fits, has_event] =
            [self.step.fails, self.step.is_valid, self.step.has_event].map(|bit| import(&bit));
        let has_two = bdd.and(has_message, has_event);
        let is_valid = bdd.and(fits, !has_two);
        let fails = bdd.and(is_valid, fails);
        // An ignored fact is there, and a choice is made, whenever a step needs it.
        let ways = |bdd: &mut Bdd, guard: Bit| -> Option<Vec<Vec<u32>>> {
            let models = bdd.least_models(guard, MOST_EFFECTS)?.into_iter();
            Some(
                models
                    .map(|model| {
                        model.into_iter().filter_map(|it| inbox.get(it).copied()).collect()
                    })
                    .collect(),
            )
        };
        let failures = ways(&mut bdd, fails)?;
        let mut moves = Moves {
            inbox: inbox.to_vec(),
            forced: forced.clone(),
            steps: Vec::new(),
            views: Vec::new(),
            failures,
        };
        for (part, guard) in bdd.split(is_valid, &shown, MOST_EFFECTS)? {
            let view =
                self.views.insert_full(part.ones().map(|at| watched[at].clone()).collect()).0;
            moves.views.push((ways(&mut bdd, guard)?, view as u32));
        }
        for (part, guard) in bdd.split(is_valid, &changes, MOST_EFFECTS)? {
            let next: Option<Vec<u32>> =
                part.ones().filter_map(|at| memory.get(at).copied()).collect();
            let sent = part
                .ones()
                .filter_map(|at| at.checked_sub(memory.len()))
                .map(|at| sent[at])
                .collect();
            let (targets, added) = next.map(|next| self.targets(next)).unwrap_or_default();
            moves.steps.push((ways(&mut bdd, guard)?, Effect { targets, added, sent }));
        }
        Some(moves)
    }

    /// The listed local states that stand for the next `memory`, and what it adds if that is all.
    fn targets(&mut self, mut memory: Vec<u32>) -> (Vec<u32>, Option<Vec<u32>>) {
        let (Invariant { claims, locals, ignored, .. }, Local { node, step, memory: before, .. }) =
            (self.invariant, self.local);
        let next = step.saturating_add(1).min(claims.program.nodes()[*node].earliest_loop().raw());
        memory.sort_unstable();
        let added = memory.iter().copied().filter(|fact| !before.contains(fact));
        let added = (next == *step && includes(&memory, before)).then(|| added.collect());
        let targets = self.targets.entry(memory).or_insert_with_key(|memory| {
            let targets = self.wider.iter().filter_map(|wider| {
                let memory = memory
                    .iter()
                    .copied()
                    .filter(|fact| !ignored[*wider].memory[*fact as usize])
                    .collect();
                locals.get_index_of(&Local { node: *node, step: next, memory, ignored: *wider })
            });
            targets.map(|target| target as u32).collect()
        });
        (targets.clone(), added)
    }
}
