//! Grounds one node's steps one after another, for a program that sends and chooses nothing.
//!
//! Each step gets gates of its own, over the facts that could hold at that very step. What is
//! certain folds to a constant, and a fact that is merely kept keeps its gate, so a long run costs
//! the solver only where the inputs make a difference.

use index_vec::IndexVec;
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::Context;
use super::head::{Group, Yield};
use super::join::{Identity, Instance};
use super::table::{FactId, Table};
use crate::cancel::{CancelToken, Stop};
use crate::data::{Fact, Relation};
use crate::ground::gate::Conjunction;
use crate::ground::{Builder, Signal};
use crate::program::{Program, RuleId, RuleKind};

/// Facts, each with the signal that says where it holds.
pub(crate) type Held = Vec<(Fact, Signal)>;

type Ways<Head> = IndexMap<Head, Vec<Conjunction>, FxBuildHasher>;

/// An instance of a recursive rule, with its head unless it is an evaluation error.
type Recursive = (RuleId, Instance, Option<FactId>);

pub(crate) struct Unroller<'a>(Context<'a>);

/// One step.
pub(crate) struct Unrolled {
    pub(crate) facts: Held,
    pub(crate) memory: Held,
    /// Arithmetic fails, or a value passes `max_int`.
    pub(crate) eval_error: Signal,
}

impl<'a> Unroller<'a> {
    pub(crate) fn new(program: &'a Program, max_int: u32, cancel: &'a CancelToken) -> Self {
        Self(Context::new(program, &[], 0, max_int, cancel, Default::default()))
    }

    /// The step that starts from `input`, as far as the rules go that `wanted` picks.
    pub(crate) fn step(
        &self,
        builder: &mut Builder,
        input: impl IntoIterator<Item = (Fact, Signal)>,
        wanted: impl Fn(RuleKind, Relation) -> bool,
    ) -> Result<Unrolled, Stop> {
        let (context, rules) = (&self.0, self.0.program.rules());
        let (table, signals) = (Table::new(&context.layout), IndexVec::new());
        let mut step = Step { context, builder, table, signals, eval_errors: Vec::new() };
        input.into_iter().for_each(|(fact, signal)| step.hold(fact, signal));
        let wanted = |id: &RuleId| wanted(rules[*id].kind, rules[*id].head.relation);
        for stratum in context.program.strata().iter().filter(|stratum| wanted(&stratum[0])) {
            let recursive = context.triggers.contains_key(&rules[stratum[0]].head.relation);
            let (cyclic, plain): (Vec<_>, Vec<_>) =
                stratum.iter().partition(|id| recursive && !rules[**id].head.has_aggregate());
            step.derive(plain)?.into_iter().for_each(|(fact, signal)| step.hold(fact, signal));
            step.saturate(cyclic)?;
        }
        let inductive = rules.indices().filter(|id| rules[*id].kind == RuleKind::Inductive);
        let memory = step.derive(inductive.filter(wanted))?;
        let facts = step.table.facts().map(|(id, fact)| (fact.clone(), step.signals[id])).collect();
        Ok(Unrolled { facts, memory, eval_error: step.builder.any(step.eval_errors) })
    }
}

struct Step<'a> {
    context: &'a Context<'a>,
    builder: &'a mut Builder,
    table: Table<'a>,
    signals: IndexVec<FactId, Signal>,
    eval_errors: Vec<Conjunction>,
}

impl Step<'_> {
    /// Makes `fact` hold where `signal` does, too. No gate may have read it yet.
    fn hold(&mut self, fact: Fact, signal: Signal) {
        if signal != Signal::FALSE {
            let id = self.table.name(fact);
            match self.table.publish(id) {
                true => _ = self.signals.push(signal),
                false => self.signals[id] = self.builder.any([[self.signals[id]], [signal]]),
            }
        }
    }

    fn blockers(&self, rule: RuleId, instance: &Instance) -> Conjunction {
        let blockers = self.context.plans[rule].blockers(&self.table, instance);
        blockers.map(|fact| !self.signals[fact]).collect()
    }

    fn body(&self, rule: RuleId, instance: &Instance) -> Conjunction {
        let matched = instance.matched.iter().map(|fact| self.signals[*fact]);
        matched.chain(self.blockers(rule, instance)).collect()
    }

    /// The heads of `rules`, which read only relations that are complete.
    fn derive(&mut self, rules: impl IntoIterator<Item = RuleId>) -> Result<Held, Stop> {
        let mut ways = Ways::default();
        for id in rules {
            for (result, body) in self.yields(id)? {
                match result {
                    Yield::Fact { fact, .. } => ways.entry(fact).or_default().push(body),
                    Yield::BadArithmetic | Yield::PastMaxInt => self.eval_errors.push(body),
                }
            }
        }
        Ok(ways.into_iter().map(|(fact, bodies)| (fact, self.builder.any(bodies))).collect())
    }

    fn yields(&mut self, id: RuleId) -> Result<Vec<(Yield, Conjunction)>, Stop> {
        let Context { program, plans, cancel, max_int, .. } = self.context;
        let rule = &program.rules()[id];
        let instances = plans[id].join(&self.table, None, cancel)?;
        let (mut yields, mut groups) =
            (Vec::new(), IndexMap::<_, Vec<_>, FxBuildHasher>::default());
        for instance in &instances {
            cancel.check()?;
            let body = self.body(id, instance);
            match Group::of(rule, instance) {
                _ if body.contains(&Signal::FALSE) => {}
                None => yields.push((Yield::BadArithmetic, body)),
                Some(group) if rule.head.has_aggregate() => {
                    groups.entry(group).or_default().push((instance, body));
                }
                Some(group) => yields.push((group.complete(rule, [], *max_int), body)),
            }
        }
        for (group, members) in groups {
            yields.extend(group.gated_yields(rule, &members, self.builder, self.context)?);
        }
        Ok(yields)
    }

    /// Derives the heads of recursive rules. Only those that are not certain get a gate.
    fn saturate(&mut self, rules: Vec<RuleId>) -> Result<(), Stop> {
        let instances = self.explore(rules)?;
        let mut growing = true;
        while std::mem::take(&mut growing) {
            self.context.cancel.check()?;
            for (rule, instance, head) in &instances {
                if let Some(head) = head.filter(|head| self.signals[*head] != Signal::TRUE)
                    && self.body(*rule, instance).iter().all(|signal| *signal == Signal::TRUE)
                {
                    (self.signals[head], growing) = (Signal::TRUE, true);
                }
            }
        }
        let mut ways = Ways::default();
        for head in instances.iter().filter_map(|(_, _, head)| *head).unique() {
            if self.signals[head] != Signal::TRUE {
                ways.insert(head, vec![Conjunction::from_slice(&[self.signals[head]])]);
                self.signals[head] = self.builder.declare().into();
            }
        }
        for (rule, instance, head) in &instances {
            let body = self.body(*rule, instance);
            match head.map(|head| ways.get_mut(&head)) {
                None => self.eval_errors.push(body),
                Some(Some(ways)) => ways.push(body),
                Some(None) => {}
            }
        }
        for (head, ways) in ways {
            self.builder.define(self.signals[head].gate(), ways);
        }
        Ok(())
    }

    /// Every instance of `rules` that could hold. A new head joins the table as a fact that holds
    /// nowhere so far.
    fn explore(&mut self, rules: Vec<RuleId>) -> Result<Vec<Recursive>, Stop> {
        let context = self.context;
        let mut found = IndexMap::<(RuleId, Identity), _, FxBuildHasher>::default();
        let mut open = rules.into_iter().map(|rule| (rule, None)).collect_vec();
        while let Some((id, seed)) = open.pop() {
            let rule = &context.program.rules()[id];
            for instance in context.plans[id].join(&self.table, seed, context.cancel)? {
                if self.blockers(id, &instance).contains(&Signal::FALSE) {
                    continue;
                }
                let group = Group::of(rule, &instance);
                let head = match group.map(|group| group.complete(rule, [], context.max_int)) {
                    Some(Yield::Fact { fact, .. }) => Some(self.table.name(fact)),
                    _ => None,
                };
                if let Some(new) = head.filter(|head| self.table.publish(*head)) {
                    self.signals.push(Signal::FALSE);
                    open.extend(context.triggers(rule.head.relation, new));
                }
                found.insert((id, instance.identity(&rule.body)), (id, instance, head));
            }
        }
        Ok(found.into_values().collect())
    }
}
