//! Finds every instance of a reactive rule that could hold within the horizon.
//!
//! Negation is ignored, except of what the clock decides. Each fact keeps the first step at which
//! it could hold: one later after an inductive rule, and 0 after a message, as clocks are local.
//! That is what ends the search for a rule such as `n(i + 1)@next <- n(i)`.

use std::collections::VecDeque;

use fixedbitset::FixedBitSet;
use index_vec::IndexVec;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;

use super::Context;
use super::head::{Group, Yield};
use super::join::{Identity, Instance, Seed};
use super::phases::{self, ClockRun};
use super::table::{FactId, Table};
use crate::cancel::Stop;
use crate::data::{Fact, NodeId, PerNode};
use crate::ground::Clock;
use crate::program::{RuleId, RuleKind};

/// All that one node could hold and derive.
pub(super) struct Domain<'a> {
    pub(super) clock: Clock,
    pub(super) table: Table<'a>,
    /// The phases in which each of the table's first facts holds whatever is received.
    pub(super) clocked: IndexVec<FactId, FixedBitSet>,
    pub(super) bad_arithmetic: FixedBitSet,
    pub(super) past_max_int: FixedBitSet,
    pub(super) instances: IndexMap<(RuleId, Identity), Instance, FxBuildHasher>,
    /// The instances of each group of a rule with aggregates.
    pub(super) groups: IndexMap<(RuleId, Group), Members, FxBuildHasher>,
    first_step: IndexVec<FactId, usize>,
}

pub(super) struct Members {
    pub(super) instances: Vec<usize>,
    first_step: usize,
}

impl<'a> Domain<'a> {
    fn new(context: &'a Context<'_>, run: ClockRun) -> Result<Self, Stop> {
        let ClockRun { clock, facts, bad_arithmetic, past_max_int } = run;
        let (mut table, mut clocked) = (Table::new(&context.layout), IndexVec::new());
        for (fact, phases) in facts {
            context.cancel.check()?;
            table.insert(fact);
            clocked.push(phases);
        }
        let first_step = clocked.iter().map(|phases| phases.minimum().unwrap_or(0)).collect();
        let (instances, groups) = Default::default();
        Ok(Self {
            clock,
            table,
            clocked,
            bad_arithmetic,
            past_max_int,
            instances,
            groups,
            first_step,
        })
    }

    /// The phases in which the facts that the clock decides let an instance hold. There are none
    /// if it negates a fact that always holds.
    pub(super) fn phases(
        &self,
        context: &Context<'_>,
        rule: RuleId,
        instance: &Instance,
    ) -> FixedBitSet {
        let mut phases = FixedBitSet::with_capacity(self.clock.phases);
        phases.insert_range(..);
        for fact in instance.matched.iter().filter(|fact| !self.is_reactive(context, **fact)) {
            phases.intersect_with(&self.clocked[*fact]);
        }
        let blockers = context.plans[rule].blockers(&self.table, instance);
        blockers
            .filter_map(|fact| self.clocked.get(fact))
            .for_each(|held| phases.difference_with(held));
        phases
    }

    pub(super) fn is_reactive(&self, context: &Context<'_>, fact: FactId) -> bool {
        context.reactive.contains(&self.table.fact(fact).relation)
    }

    pub(super) fn is_cut_short(&self, context: &Context<'_>) -> bool {
        self.late_facts(context.horizon).next().is_some()
    }

    /// The facts that cannot hold before `step`.
    pub(super) fn late_facts(&self, step: usize) -> impl Iterator<Item = &Fact> {
        let facts = self.table.facts().filter(move |(id, _)| self.first_step[*id] >= step);
        facts.map(|(_, fact)| fact)
    }

    fn is_certain(&self, context: &Context<'_>, rule: RuleId, instance: &Instance) -> bool {
        let always = |fact: &FactId| self.clocked.get(*fact).is_some_and(FixedBitSet::is_full);
        context.plans[rule].body.negative.is_empty() && instance.matched.iter().all(always)
    }
}

pub(super) fn explore<'a>(context: &'a Context<'a>) -> Result<PerNode<Domain<'a>>, Stop> {
    let domains = phases::run(context)?.into_iter().map(|run| Domain::new(context, run));
    let domains = domains.collect::<Result<_, Stop>>()?;
    let mut explorer =
        Explorer { context, domains, fresh: VecDeque::new(), changed: IndexSet::default() };
    for node in context.program.nodes().indices() {
        context.notices(node).for_each(|fact| explorer.offer(node, fact, 0));
        context.open.iter().for_each(|fact| explorer.offer(node, fact.clone(), 0));
        for rule in context.program.rules().indices().filter(|rule| context.is_reactive(*rule)) {
            explorer.fire(node, rule, None)?;
        }
    }
    while !explorer.fresh.is_empty() || !explorer.changed.is_empty() {
        let mut unseeded = IndexSet::<_, FxBuildHasher>::default();
        while let Some((node, fact)) = explorer.fresh.pop_front() {
            context.cancel.check()?;
            let table = &mut explorer.domains[node].table;
            table.publish(fact);
            for (rule, seed) in context.triggers(table.fact(fact).relation, fact) {
                match seed {
                    Some(_) => explorer.fire(node, rule, seed)?,
                    None => _ = unseeded.insert((node, rule)),
                }
            }
        }
        unseeded.into_iter().try_for_each(|(node, rule)| explorer.fire(node, rule, None))?;
        for (node, group) in std::mem::take(&mut explorer.changed) {
            explorer.aggregate(node, group)?;
        }
    }
    Ok(explorer.domains)
}

struct Explorer<'a> {
    context: &'a Context<'a>,
    domains: PerNode<Domain<'a>>,
    /// Facts that are new, or could hold sooner than was thought.
    fresh: VecDeque<(NodeId, FactId)>,
    /// Groups with a member that is new, or could hold sooner.
    changed: IndexSet<(NodeId, usize), FxBuildHasher>,
}

impl Explorer<'_> {
    fn fire(&mut self, node: NodeId, id: RuleId, seed: Option<Seed>) -> Result<(), Stop> {
        let context = self.context;
        let rule = &context.program.rules()[id];
        for instance in context.plans[id].join(&self.domains[node].table, seed, context.cancel)? {
            context.cancel.check()?;
            let domain = &mut self.domains[node];
            let Some(first_phase) = domain.phases(context, id, &instance).minimum() else {
                continue;
            };
            let step = instance
                .matched
                .iter()
                .map(|fact| domain.first_step[*fact])
                .fold(first_phase, usize::max);
            let group = Group::of(rule, &instance);
            let (at, earlier) =
                domain.instances.insert_full((id, instance.identity(&rule.body)), instance);
            match group {
                None => {}
                Some(group) if rule.head.has_aggregate() => {
                    let entry = domain.groups.entry((id, group));
                    self.changed.insert((node, entry.index()));
                    let members =
                        entry.or_insert(Members { instances: Vec::new(), first_step: step });
                    members.instances.extend(earlier.is_none().then_some(at));
                    members.first_step = members.first_step.min(step);
                }
                Some(group) => {
                    self.derive(node, id, group.complete(rule, [], context.max_int), step)
                }
            }
        }
        Ok(())
    }

    fn aggregate(&mut self, node: NodeId, at: usize) -> Result<(), Stop> {
        let (context, domain) = (self.context, &self.domains[node]);
        let Some(((id, group), members)) = domain.groups.get_index(at) else { return Ok(()) };
        let (id, rule, step) = (*id, &context.program.rules()[*id], members.first_step);
        let instances = members.instances.iter().map(|at| &domain.instances[*at]);
        let instances: Vec<_> = instances.map(|i| (i, domain.is_certain(context, id, i))).collect();
        for result in group.possible_yields(rule, &instances, context.max_int, context.cancel)? {
            self.derive(node, id, result, step);
        }
        Ok(())
    }

    fn derive(&mut self, node: NodeId, rule: RuleId, result: Yield, step: usize) {
        let program = self.context.program;
        let result = self.context.within_values(&program.rules()[rule], result);
        let Yield::Fact { fact, addressee } = result else { return };
        let (to, step) = match program.rules()[rule].kind {
            RuleKind::Deductive => (Some(node), step),
            RuleKind::Inductive => (Some(node), step + 1),
            RuleKind::Asynchronous { .. } => (addressee.and_then(|to| program.node_id(to)), 0),
        };
        let Some(to) = to else { return };
        let known = self.domains[to].first_step.len();
        self.offer(to, fact, step);
        if self.domains[to].first_step.len() > known {
            self.context.count(rule, 1);
        }
    }

    fn offer(&mut self, node: NodeId, fact: Fact, step: usize) {
        let domain = &mut self.domains[node];
        let id = domain.table.name(fact);
        if id == domain.first_step.next_idx() {
            domain.first_step.push(self.context.horizon);
        }
        if step < domain.first_step[id] {
            domain.first_step[id] = step;
            self.fresh.push_back((node, id));
        }
    }
}
