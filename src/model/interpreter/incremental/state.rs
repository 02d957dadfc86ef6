//! The facts of one node's latest step, each with what supports it.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::groups::{Groups, Row, add};
use super::{Incremental, Target, Valuations};
use crate::cancel::{CancelToken, Stop};
use crate::data::{Fact, NodeId, PerStep, Relation, Time, Tuple};
use crate::model::StepInput;
use crate::model::interpreter::choice::keep_chosen;
use crate::model::interpreter::join::{Meter, Scope};
use crate::model::interpreter::sorted;
use crate::model::interpreter::table::{Database, Slot};
use crate::model::trace::{Arrival, Message};

type Key = (Slot, Tuple);

/// One node, from step to step. After a stop it is of no further use.
#[derive(Clone, Debug)]
pub(crate) struct NodeState<'a> {
    plans: &'a Incremental,
    node: NodeId,
    held: Database,
    supports: FxHashMap<Key, Support>,
    /// One for each rule, from the first step on.
    outputs: Vec<Output>,
    /// For each level, the facts whose support has changed.
    pending: Vec<Vec<Key>>,
    /// What the latest step received, or was given for that step alone.
    passing: Vec<Key>,
    /// The facts that have entered or left memory since a step last read it.
    unread: Vec<Key>,
    /// The facts whose count of inductive derivations has changed at this step.
    recounted: Vec<Key>,
    /// The facts that have come to hold at this step, some perhaps only for a moment.
    added: Vec<Key>,
    /// Each fact that has entered or left memory, in order, and where each step starts in that list.
    journal: Vec<Key>,
    starts: PerStep<usize>,
    sent: BTreeMap<(NodeId, Fact), i64>,
    /// How many valuations of each watched rule there are.
    watches: BTreeMap<usize, i64>,
    /// How many valuations and rows have an evaluation error.
    failures: i64,
}

/// Why a fact holds, and why it will.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Support {
    /// It is remembered, received, or given at this step.
    is_base: bool,
    derived: i64,
    recursive: i64,
    /// It has lost some support, so that what is left may rest on the fact itself.
    is_weakened: bool,
    inductive: i64,
    /// It is in the memory of the next step.
    is_remembered: bool,
}

/// What stands between the valuations of a rule and its facts.
#[derive(Clone, Debug, Default)]
struct Output {
    groups: Groups,
    offers: BTreeMap<Tuple, i64>,
    picked: Vec<Tuple>,
}

impl<'a> NodeState<'a> {
    pub(crate) fn new(plans: &'a Incremental, node: NodeId) -> Self {
        let (supports, outputs, passing, unread, recounted, added) = Default::default();
        let (journal, starts, sent, watches, failures) = Default::default();
        let (held, pending) = (plans.layout.database(), vec![Vec::new(); plans.depth()]);
        Self {
            plans,
            node,
            held,
            supports,
            outputs,
            pending,
            passing,
            unread,
            recounted,
            added,
            journal,
            starts,
            sent,
            watches,
            failures,
        }
    }

    /// Takes the node's next step, and gives its messages.
    pub(crate) fn step(
        &mut self,
        input: StepInput<'_>,
        cancel: &CancelToken,
    ) -> Result<Vec<Message>, Stop> {
        cancel.check()?;
        let (plans, meter) = (self.plans, &Meter::new(cancel));
        let time = self.starts.push(self.journal.len());
        self.added.clear();
        if self.outputs.len() < plans.rules.len() {
            self.outputs.resize_with(plans.rules.len(), Output::default);
            for (number, rule) in plans.rules.iter().enumerate() {
                self.count(number, rule.all_valuations(self.scope(meter)), 1);
            }
        }
        let read = self.load(time, &input);
        let mut rules = plans.rules.iter().enumerate().peekable();
        for level in 0..plans.depth() {
            while let Some((number, _)) = rules.next_if(|(_, rule)| rule.level == level) {
                self.flush(number, input.chosen);
            }
            self.settle(level, meter)?;
        }
        meter.rows()?;
        for key in read.into_iter().chain(std::mem::take(&mut self.recounted)) {
            let support = self.support(&key);
            if support.is_remembered != (support.inductive > 0) {
                self.toggle(key);
            }
        }
        let sent = self.sent.keys().cloned();
        Ok(sent.map(|(to, fact)| Message { to, fact, arrives: Arrival::InFlight }).collect())
    }

    /// Forgets the step at `time`, and all later ones. The facts of the latest step are then unknown.
    pub(crate) fn rewind(&mut self, time: Time) {
        let Some(&start) = self.starts.get(time) else { return };
        self.starts.truncate(time.index());
        for key in self.journal.split_off(start) {
            self.update(&key, |it| it.is_remembered ^= true);
            self.unread.push(key);
        }
    }

    /// What the inductive rules derive for a step that has been taken, or is the next. It is sorted.
    pub(crate) fn memory_before(&self, time: Time) -> Vec<Fact> {
        let remembered = self.supports.iter().filter(|(_, it)| it.is_remembered);
        let mut memory: FxHashSet<_> = remembered.map(|(key, _)| key).collect();
        for key in self.starts.get(time).map_or(&[][..], |start| &self.journal[*start..]) {
            if !memory.remove(key) {
                memory.insert(key);
            }
        }
        sorted(memory.into_iter().map(|key| self.fact(key)))
    }

    /// Whether the fact is in the memory of the next step.
    pub(crate) fn remembers(&self, fact: &Fact) -> bool {
        self.key(fact).is_some_and(|key| self.support(&key).is_remembered)
    }

    /// Whether the latest step has an evaluation error.
    pub(crate) fn has_failed(&self) -> bool {
        self.failures > 0
    }

    /// Whether the watched rule with this number fires at the latest step, or fails there.
    pub(crate) fn fires(&self, watched: usize) -> bool {
        self.watches.contains_key(&watched)
    }

    pub(crate) fn holds(&self, fact: &Fact) -> bool {
        self.key(fact).is_some_and(|key| self.is_given(&key) || self.is_held(&key))
    }

    /// How many facts the relation has at the latest step.
    pub(crate) fn count_of(&self, relation: Relation) -> usize {
        let slot = self.plans.layout.slot(relation);
        slot.map_or(0, |slot| self.plans.given[self.node][slot].len() + self.held[slot].len())
    }

    /// The facts of these relations at the latest step, sorted.
    pub(crate) fn facts_of(&self, relations: impl IntoIterator<Item = Relation>) -> Vec<Fact> {
        let slots = relations.into_iter().filter_map(|relation| self.plans.layout.slot(relation));
        sorted(slots.flat_map(|slot| {
            let rows = self.plans.given[self.node][slot].since(0).chain(self.held[slot].since(0));
            rows.map(move |row| Fact { relation: self.plans.relations[slot], args: row.clone() })
        }))
    }

    /// Facts of the latest step, sorted, among which are all that the step before did not have.
    pub(crate) fn news(&self) -> Vec<Fact> {
        sorted(self.added.iter().filter(|key| self.is_held(key)).map(|key| self.fact(key)))
    }

    /// `None` for a fact that does not fit the program.
    fn key(&self, fact: &Fact) -> Option<Key> {
        let signature = self.plans.program.relations().get(&fact.relation)?;
        let slot = self.plans.layout.slot(fact.relation)?;
        (signature.arity == fact.args.len()).then(|| (slot, fact.args.clone()))
    }

    fn fact(&self, (slot, row): &Key) -> Fact {
        Fact { relation: self.plans.relations[*slot], args: row.clone() }
    }

    fn is_given(&self, (slot, row): &Key) -> bool {
        self.plans.given[self.node][*slot].position(row).is_some()
    }

    fn is_held(&self, (slot, row): &Key) -> bool {
        self.held[*slot].position(row).is_some()
    }

    fn scope<'s>(&'s self, meter: &'s Meter<'s>) -> Scope<'s> {
        Scope::new(&self.plans.given[self.node], &self.held, meter)
    }

    fn support(&self, key: &Key) -> Support {
        self.supports.get(key).copied().unwrap_or_default()
    }

    fn update(&mut self, key: &Key, change: impl FnOnce(&mut Support)) {
        let support = self.supports.entry(key.clone()).or_default();
        change(support);
        if *support == Support::default() {
            self.supports.remove(key);
        }
    }

    /// Puts a fact into memory, or takes it out.
    fn toggle(&mut self, key: Key) {
        self.update(&key, |it| it.is_remembered ^= true);
        self.journal.push(key.clone());
        self.unread.push(key);
    }

    /// Sets what the step starts from. Returns the changes of memory that it has read.
    fn load(&mut self, time: Time, input: &StepInput<'_>) -> Vec<Key> {
        let (program, start) = (&self.plans.program, input.restarts(time).then(Fact::start));
        if start.is_some() {
            let is_durable = |slot: Slot| program.marks(self.plans.relations[slot]).durable;
            let lost = self
                .supports
                .iter()
                .filter(|((slot, _), it)| it.is_remembered && !is_durable(*slot));
            lost.map(|(key, _)| key.clone())
                .collect_vec()
                .into_iter()
                .for_each(|key| self.toggle(key));
        }
        let timed = program.nodes()[self.node].timed_at(time.index());
        let passing = input
            .received
            .iter()
            .chain(timed)
            .chain(&start)
            .filter_map(|fact| self.key(fact))
            .collect_vec();
        let (read, past) = (std::mem::take(&mut self.unread), std::mem::take(&mut self.passing));
        let kept = read.iter().chain(&past).map(|key| (key, false));
        for (key, is_passing) in kept.chain(passing.iter().map(|key| (key, true))) {
            self.update(key, |it| {
                let is_base = is_passing || it.is_remembered;
                it.is_weakened |= it.is_base && !is_base;
                it.is_base = is_base;
            });
            self.pending[self.plans.levels[key.0]].push(key.clone());
        }
        self.passing = passing;
        read
    }

    /// Brings the facts of one level in line with their supports, once the lower levels are.
    ///
    /// On a cycle, counts do not tell support from self-support. So a fact that has lost some, and has
    /// only recursive derivations left, first goes with all that rests on it. Then whatever still has a
    /// derivation comes back (delete and rederive).
    fn settle(&mut self, level: usize, meter: &Meter<'_>) -> Result<(), Stop> {
        let mut seen = Vec::new();
        while let Some(key) = self.pending[level].pop() {
            let Support { is_base, derived, is_weakened, .. } = self.support(&key);
            if is_weakened && !is_base && derived == 0 && self.is_held(&key) {
                self.change(&key, false, meter)?;
            }
            seen.push(key);
        }
        while let Some(key) = self.pending[level].pop().or_else(|| seen.pop()) {
            let Support { is_base, derived, recursive, is_weakened, .. } = self.support(&key);
            if is_weakened {
                self.update(&key, |it| it.is_weakened = false);
            }
            if (is_base || derived + recursive > 0) && !self.is_held(&key) && !self.is_given(&key) {
                self.change(&key, true, meter)?;
                self.added.push(key);
            }
        }
        Ok(())
    }

    /// Adds or removes a fact, and counts the valuations that this ends and makes.
    fn change(&mut self, (slot, row): &Key, holds: bool, meter: &Meter<'_>) -> Result<(), Stop> {
        let (plans, slot) = (self.plans, *slot);
        let recount = |state: &mut Self, is_held: bool, sign: i64| {
            for &number in &plans.readers[slot] {
                let found = plans.rules[number].resting_on(
                    state.scope(meter),
                    plans.relations[slot],
                    row,
                    is_held,
                );
                meter.rows()?;
                state.count(number, found, sign);
            }
            Ok(())
        };
        let on_cycle =
            |number: &&usize| !holds && plans.rules[**number].level == plans.levels[slot];
        for &number in plans.readers[slot].iter().filter(on_cycle) {
            // To end a valuation and make it again leaves its head weakened.
            let shared = plans.rules[number].sharing(self.scope(meter), plans.relations[slot], row);
            self.count(number, shared.clone(), -1);
            self.count(number, shared, 1);
        }
        recount(self, !holds, -1)?;
        match holds {
            true => _ = plans.layout.insert(slot, &mut self.held[slot], row.clone()),
            false => plans.layout.remove(slot, &mut self.held[slot], row),
        }
        recount(self, holds, 1)
    }

    fn count(&mut self, number: usize, valuations: Valuations, sign: i64) {
        let rule = &self.plans.rules[number];
        for (valuation, fails) in valuations {
            match rule.target {
                Target::Watch(watched) => _ = add(&mut self.watches, watched, sign),
                _ if fails => self.failures += sign,
                _ if rule.planned.rule.head.has_aggregate() => {
                    self.outputs[number].groups.count(&rule.planned, &valuation, sign);
                }
                _ => self.offer(number, Some(rule.planned.plain(&valuation)), sign),
            }
        }
    }

    /// Gives the rows of a rule with aggregates or a choice, once all that it reads is settled.
    fn flush(&mut self, number: usize, chosen: &[Fact]) {
        let planned = &self.plans.rules[number].planned;
        for (row, sign) in self.outputs[number].groups.changes(planned) {
            self.offer(number, row, sign);
        }
        if planned.rule.choice.is_some() {
            let mut picked = self.outputs[number].offers.keys().cloned().collect_vec();
            keep_chosen(chosen, &planned.rule, &mut picked);
            picked.iter().for_each(|row| self.derive(number, row.clone(), 1));
            for row in std::mem::replace(&mut self.outputs[number].picked, picked) {
                self.derive(number, row, -1);
            }
        }
    }

    fn offer(&mut self, number: usize, row: Row, sign: i64) {
        let (rule, max_int) = (&self.plans.rules[number].planned.rule, self.plans.max_int);
        match row.filter(|row| !rule.growing.iter().any(|column| row[*column].passes(max_int))) {
            None => self.failures += sign,
            Some(row) if rule.choice.is_some() => {
                _ = add(&mut self.outputs[number].offers, row, sign)
            }
            Some(row) => self.derive(number, row, sign),
        }
    }

    fn derive(&mut self, number: usize, mut row: Tuple, sign: i64) {
        let rule = &self.plans.rules[number];
        if rule.target == Target::Message {
            if let Some(to) = row.pop().and_then(|name| self.plans.program.node_id(name)) {
                let fact = Fact { relation: rule.planned.rule.head.relation, args: row };
                add(&mut self.sent, (to, fact), sign);
            }
            return;
        }
        let key = (rule.planned.slot, row);
        if rule.target == Target::Memory {
            self.update(&key, |it| it.inductive += sign);
            return self.recounted.push(key);
        }
        self.update(&key, |it| {
            *if rule.target == Target::Recursive { &mut it.recursive } else { &mut it.derived } +=
                sign;
            it.is_weakened |= sign < 0;
        });
        self.pending[rule.level].push(key);
    }
}
