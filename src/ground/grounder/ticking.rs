//! Runs the rules that no message can influence, step by step, until they repeat.

use fixedbitset::FixedBitSet;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;

use super::Context;
use super::head::{Group, Yield};
use super::table::{FactId, Table};
use crate::cancel::Stop;
use crate::data::Fact;
use crate::ground::Clock;
use crate::program::{Node, RuleId, RuleKind};

/// A node's clock, and the phases in which things hold whatever the node receives.
pub(super) struct Ticking {
    pub(super) clock: Clock,
    /// Given and timed facts too.
    pub(super) facts: IndexMap<Fact, FixedBitSet, FxBuildHasher>,
    pub(super) bad_arithmetic: FixedBitSet,
    pub(super) past_max_int: FixedBitSet,
}

pub(super) fn run(context: &Context<'_>, node: &Node) -> Result<Ticking, Stop> {
    let mut out = Ticking {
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
        let mut tick = Tick { context, table: Table::new(&context.layout), phase, out: &mut out };
        let timed = node.timed.iter().filter(|(at, _)| *at == phase).map(|(_, fact)| fact);
        for fact in node.facts.iter().chain(timed).cloned().chain(memory) {
            tick.table.insert(fact);
        }
        memory = tick.finish()?;
    }
    let masks = out.facts.values_mut().chain([&mut out.bad_arithmetic, &mut out.past_max_int]);
    masks.for_each(|phases| phases.grow(out.clock.phases));
    Ok(out)
}

struct Tick<'a> {
    context: &'a Context<'a>,
    table: Table<'a>,
    phase: usize,
    out: &'a mut Ticking,
}

impl Tick<'_> {
    /// Records the step, and returns the next memory.
    fn finish(mut self) -> Result<Vec<Fact>, Stop> {
        let context = self.context;
        for stratum in
            context.program.strata().iter().filter(|rules| !context.is_reactive(rules[0]))
        {
            let mut open: Vec<_> = stratum.iter().map(|rule| (*rule, None)).collect();
            while let Some((rule, seed)) = open.pop() {
                for fact in self.fire(rule, seed)? {
                    let triggers = context.triggers(fact.relation);
                    if let Some(id) = self.table.insert(fact) {
                        context.count(rule, 1);
                        open.extend(triggers.map(|(rule, position)| (rule, Some((position, id)))));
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
        for (_, fact) in self.table.facts() {
            self.out.facts.entry(fact.clone()).or_default().grow_and_insert(self.phase);
        }
        self.out.clock.phases += 1;
        Ok(memory)
    }

    fn fire(&mut self, id: RuleId, seed: Option<(usize, FactId)>) -> Result<Vec<Fact>, Stop> {
        let Context { program, plans, cancel, max_int, .. } = self.context;
        let (rule, plans) = (&program.rules()[id], &plans[id]);
        let instances = plans.join(&self.table, seed, cancel)?;
        let mut groups = IndexMap::<_, Vec<_>, FxBuildHasher>::default();
        for instance in instances.iter().filter(|i| plans.blockers(&self.table, i).next().is_none())
        {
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
