//! Runs the rules that no message can influence, step by step, until they repeat.

use fixedbitset::FixedBitSet;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::Context;
use super::head::{Group, Yield};
use super::join::Seed;
use super::table::Table;
use crate::cancel::Stop;
use crate::data::{Fact, PerNode, Relation};
use crate::ground::Clock;
use crate::program::{Node, RuleId, RuleKind};

/// A node's clock, and the phases in which things hold whatever the node receives.
pub(super) struct ClockRun {
    pub(super) clock: Clock,
    /// Given and timed facts too, but not the given ones that nothing reads later.
    pub(super) facts: IndexMap<Fact, FixedBitSet, FxBuildHasher>,
    pub(super) bad_arithmetic: FixedBitSet,
    pub(super) past_max_int: FixedBitSet,
}

pub(super) fn run(context: &Context<'_>) -> Result<PerNode<ClockRun>, Stop> {
    let rules = context.program.rules().iter_enumerated();
    let read =
        rules.filter(|(id, _)| context.is_reactive(*id)).flat_map(|(_, rule)| rule.body.atoms());
    let mut needed: FxHashSet<_> = read.map(|atom| atom.relation).collect();
    needed.extend(context.listed.iter().chain(&context.reactive));
    context.program.nodes().iter().map(|node| run_node(context, node, &needed)).collect()
}

/// Of the facts that are always given, it keeps those of the `needed` relations.
fn run_node(
    context: &Context<'_>,
    node: &Node,
    needed: &FxHashSet<Relation>,
) -> Result<ClockRun, Stop> {
    let mut out = ClockRun {
        clock: Clock { phases: 0, repeats_from: None },
        facts: IndexMap::default(),
        bad_arithmetic: FixedBitSet::new(),
        past_max_int: FixedBitSet::new(),
    };
    let settles = node.earliest_loop().index();
    let mut seen = IndexSet::<Vec<Fact>, FxBuildHasher>::default();
    let mut memory = Vec::new();
    loop {
        let phase = out.clock.phases;
        if phase >= settles {
            let (first, new) = seen.insert_full(memory.clone());
            out.clock.repeats_from = (!new).then_some(settles + first);
        }
        if out.clock.repeats_from.is_some() || phase == context.horizon {
            break;
        }
        let mut step = Step { context, table: Table::new(&context.layout), phase, out: &mut out };
        for fact in node.facts.iter().chain(node.timed_at(phase)).cloned().chain(memory) {
            context.cancel.check()?;
            step.table.insert(fact);
        }
        memory = step.derive()?;
        for (id, fact) in step.table.facts() {
            context.cancel.check()?;
            if id.index() >= node.facts.len() || needed.contains(&fact.relation) {
                step.out.facts.entry(fact.clone()).or_default().grow_and_insert(phase);
            }
        }
        out.clock.phases += 1;
    }
    let masks = out.facts.values_mut().chain([&mut out.bad_arithmetic, &mut out.past_max_int]);
    masks.for_each(|phases| phases.grow(out.clock.phases));
    Ok(out)
}

struct Step<'a> {
    context: &'a Context<'a>,
    table: Table<'a>,
    phase: usize,
    out: &'a mut ClockRun,
}

impl Step<'_> {
    /// Completes the table, and returns the next memory.
    fn derive(&mut self) -> Result<Vec<Fact>, Stop> {
        let context = self.context;
        for stratum in
            context.program.strata().iter().filter(|rules| !context.is_reactive(rules[0]))
        {
            let mut open: Vec<_> = stratum.iter().map(|rule| (*rule, None)).collect();
            while let Some((rule, seed)) = open.pop() {
                for fact in self.fire(rule, seed)? {
                    context.cancel.check()?;
                    let relation = fact.relation;
                    if let Some(id) = self.table.insert(fact) {
                        context.count(rule, 1);
                        open.extend(context.triggers(relation, id));
                    }
                }
            }
        }
        let mut memory = Vec::new();
        for (id, rule) in context.program.rules().iter_enumerated() {
            if rule.kind == RuleKind::Inductive && !context.is_reactive(id) {
                let kept = self.fire(id, None)?;
                context.count(id, kept.len());
                memory.extend(kept);
            }
        }
        memory.sort_unstable();
        memory.dedup();
        Ok(memory)
    }

    fn fire(&mut self, id: RuleId, seed: Option<Seed>) -> Result<Vec<Fact>, Stop> {
        let Context { program, plans, cancel, max_int, .. } = self.context;
        let (rule, plans) = (&program.rules()[id], &plans[id]);
        let instances = plans.join(&self.table, seed, cancel)?;
        let mut groups = IndexMap::<_, Vec<_>, FxBuildHasher>::default();
        for instance in instances.iter().filter(|i| plans.blockers(&self.table, i).next().is_none())
        {
            cancel.check()?;
            match Group::of(rule, instance) {
                Some(group) => groups.entry(group).or_default().push((instance, true)),
                None => self.out.bad_arithmetic.grow_and_insert(self.phase),
            }
        }
        let mut facts = Vec::new();
        for (group, instances) in groups {
            for result in group.possible_yields(rule, &instances, *max_int, cancel)? {
                match result {
                    Yield::Fact { fact, .. } => facts.push(fact),
                    Yield::BadArithmetic => self.out.bad_arithmetic.grow_and_insert(self.phase),
                    Yield::PastMaxInt => self.out.past_max_int.grow_and_insert(self.phase),
                }
            }
        }
        Ok(facts)
    }
}
