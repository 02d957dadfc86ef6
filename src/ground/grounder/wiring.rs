//! Turns ground instances into gates.

use std::collections::BTreeMap;

use index_vec::IndexVec;
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::domain::Domain;
use super::head::{Group, Yield};
use super::join::Instance;
use super::table::FactId;
use super::{Channels, Context};
use crate::cancel::Stop;
use crate::data::{Fact, NodeId, PerNode, Tuple};
use crate::ground::builder::Builder;
use crate::ground::gate::Conjunction;
use crate::ground::{Channel, ChannelId, Circuit, Input, NodeCircuit, Signal};
use crate::program::{Rule, RuleId, RuleKind};

type Bodies = Vec<Conjunction>;

pub(super) fn wire(
    context: &Context<'_>,
    domains: &PerNode<Domain<'_>>,
    free: Option<&Channels>,
) -> Result<Circuit, Stop> {
    let program = context.program;
    let wirings = domains.iter().map(|domain| Wiring::new(context, domain));
    let wirings: PerNode<_> = wirings.collect::<Result<_, _>>()?;

    let mut channels = IndexVec::<ChannelId, Channel>::new();
    let mut inboxes: PerNode<Vec<_>> = wirings.iter().map(|_| Vec::new()).collect();
    let mut ids = FxHashMap::default();
    let notices = program
        .nodes()
        .indices()
        .flat_map(|to| context.notices(to).map(move |fact| (to, fact)))
        .collect_vec();
    for (to, fact) in wirings
        .iter()
        .flat_map(|wiring| wiring.sends.keys())
        .chain(&notices)
        .sorted_unstable()
        .dedup()
    {
        let slot = inboxes[*to].len();
        context.cancel.check()?;
        let is_free = program.signature(fact.relation).free;
        let free = free.map(|free| is_free || free.contains(&(*to, fact.clone())));
        let id =
            channels.push(Channel { to: *to, fact: fact.clone(), slot, senders: Vec::new(), free });
        inboxes[*to].push(id);
        ids.insert((*to, fact.clone()), id);
    }

    let mut nodes = PerNode::new();
    for (mut wiring, inbox) in wirings.into_iter().zip(inboxes) {
        for (slot, id) in inbox.iter().enumerate() {
            wiring.feed(channels[*id].fact.clone(), Input::Receipt(slot));
        }
        let sends = std::mem::take(&mut wiring.sends)
            .into_iter()
            .map(|(channel, bodies)| (ids[&channel], bodies));
        let node = wiring.finish(
            program.restarts() && !program.is_reliable(nodes.next_idx()),
            inbox,
            sends.collect(),
        )?;
        node.sends
            .iter()
            .for_each(|(id, signal)| channels[*id].senders.push((nodes.next_idx(), *signal)));
        nodes.push(node);
    }
    let (horizon, follows_values) = (context.horizon, context.extras.values.is_some());
    Ok(Circuit {
        program: program.clone(),
        horizon,
        follows_values,
        nodes,
        channels,
        queries: IndexVec::new(),
    })
}

/// The gates of one node, while the bodies of its heads are collected.
struct Wiring<'a> {
    context: &'a Context<'a>,
    domain: &'a Domain<'a>,
    builder: Builder,
    signals: IndexVec<FactId, Signal>,
    holds: FxHashMap<Fact, Bodies>,
    /// What choice rules offer, each with its group if it has one.
    offers: BTreeMap<Fact, (Option<Tuple>, Bodies)>,
    next: IndexMap<Fact, Bodies, FxBuildHasher>,
    sends: BTreeMap<(NodeId, Fact), Bodies>,
    bad_arithmetic: Bodies,
    past_max_int: Bodies,
}

impl<'a> Wiring<'a> {
    fn new(context: &'a Context<'a>, domain: &'a Domain<'a>) -> Result<Self, Stop> {
        let mut builder = Builder::default();
        let signal = |(id, _)| match domain.clocked.get::<FactId>(id) {
            Some(phases) if phases.is_full() || !domain.is_reactive(context, id) => {
                builder.during(phases)
            }
            _ => builder.declare().into(),
        };
        let signals = domain.table.facts().map(signal).collect();
        let [bad_arithmetic, past_max_int] = [&domain.bad_arithmetic, &domain.past_max_int]
            .map(|phases| vec![Conjunction::from_slice(&[builder.during(phases)])]);
        let (holds, offers, next, sends) = Default::default();
        let mut wiring = Self {
            context,
            domain,
            builder,
            signals,
            holds,
            offers,
            next,
            sends,
            bad_arithmetic,
            past_max_int,
        };

        for ((id, _), instance) in &domain.instances {
            context.cancel.check()?;
            let (rule, body) = (&context.program.rules()[*id], wiring.body(*id, instance));
            match Group::of(rule, instance) {
                None => wiring.bad_arithmetic.push(body),
                Some(_) if rule.head.has_aggregate() => {}
                Some(group) => wiring.add(rule, group.complete(rule, [], context.max_int), body),
            }
        }
        for ((id, group), members) in &domain.groups {
            wiring.add_group(*id, group, &members.instances)?;
        }
        Ok(wiring)
    }

    fn body(&mut self, rule: RuleId, instance: &Instance) -> Conjunction {
        let (context, domain) = (self.context, self.domain);
        let phases = self.builder.during(&domain.phases(context, rule, instance));
        let positive = instance.matched.iter().map(|fact| (*fact, self.signals[*fact]));
        let negative = context.plans[rule]
            .blockers(&domain.table, instance)
            .map(|fact| (fact, !self.signals[fact]));
        let reactive =
            positive.chain(negative).filter(|(fact, _)| domain.is_reactive(context, *fact));
        reactive.map(|(_, signal)| signal).chain([phases]).collect()
    }

    fn add_group(&mut self, id: RuleId, group: &Group, members: &[usize]) -> Result<(), Stop> {
        let (context, domain) = (self.context, self.domain);
        let rule = &context.program.rules()[id];
        let instances = members.iter().map(|at| &domain.instances[*at]);
        let bodies: Vec<_> =
            instances.map(|instance| (instance, self.body(id, instance))).collect();
        for (result, body) in group.gated_yields(rule, &bodies, &mut self.builder, context)? {
            self.add(rule, result, body);
        }
        Ok(())
    }

    fn add(&mut self, rule: &Rule, result: Yield, body: Conjunction) {
        match (self.context.within_values(rule, result), rule.kind) {
            (Yield::BadArithmetic, _) => self.bad_arithmetic.push(body),
            (Yield::PastMaxInt, _) => self.past_max_int.push(body),
            (Yield::Fact { fact, .. }, RuleKind::Deductive) => match &rule.choice {
                None => self.holds.entry(fact).or_default().push(body),
                Some(choice) => {
                    let group = choice.group(&fact.args);
                    self.offers.entry(fact).or_insert((group, Vec::new())).1.push(body);
                }
            },
            (Yield::Fact { fact, .. }, RuleKind::Inductive) => {
                self.next.entry(fact).or_default().push(body)
            }
            (Yield::Fact { fact, addressee }, RuleKind::Asynchronous { .. }) => {
                if let Some(to) = addressee.and_then(|value| self.context.program.node_id(value)) {
                    self.sends.entry((to, fact)).or_default().push(body);
                }
            }
        }
    }

    /// Makes `fact` hold where `input` does.
    fn feed(&mut self, fact: Fact, input: Input) {
        let input = self.builder.input(input);
        self.holds.entry(fact).or_default().push(Conjunction::from_slice(&[input]));
    }

    /// Makes each offer hold as [`StepInput::chosen`](crate::model::StepInput::chosen) says. `choices` has them all.
    fn choose(&mut self, choices: &[Fact]) {
        let Self { builder, holds, offers, .. } = self;
        let mut groups = IndexMap::<_, Vec<_>, FxBuildHasher>::default();
        for (fact, (group, bodies)) in std::mem::take(offers) {
            let is_offered = builder.any(bodies);
            let is_listed =
                builder.input(Input::Choice(choices.partition_point(|other| *other < fact)));
            match group {
                None => holds
                    .entry(fact)
                    .or_default()
                    .push(Conjunction::from_slice(&[is_offered, is_listed])),
                Some(group) => groups
                    .entry((fact.relation, group))
                    .or_default()
                    .push((fact, is_offered, is_listed)),
            }
        }
        for group in groups.into_values() {
            let has_listed = builder
                .any(group.iter().map(|(_, is_offered, is_listed)| [*is_offered, *is_listed]));
            let (mut offered_before, mut listed_before) = (Signal::FALSE, Signal::FALSE);
            for (fact, is_offered, is_listed) in group {
                let ways = [
                    [is_offered, is_listed, !listed_before],
                    [is_offered, !has_listed, !offered_before],
                ];
                holds
                    .entry(fact)
                    .or_default()
                    .extend(ways.map(|way| Conjunction::from_slice(&way)));
                offered_before = builder.any([[offered_before], [is_offered]]);
                listed_before =
                    builder.any([[listed_before, Signal::TRUE], [is_offered, is_listed]]);
            }
        }
    }

    fn finish(
        mut self,
        may_restart: bool,
        inbox: Vec<ChannelId>,
        sends: Vec<(ChannelId, Bodies)>,
    ) -> Result<NodeCircuit, Stop> {
        let choices = self
            .offers
            .keys()
            .cloned()
            .chain(may_restart.then(Fact::start))
            .sorted_unstable()
            .collect_vec();
        self.choose(&choices);
        let mut restarts = Signal::FALSE;
        if let Ok(at) = choices.binary_search(&Fact::start()) {
            restarts = self.builder.input(Input::Choice(at));
            self.feed(Fact::start(), Input::Choice(at));
        }
        let (mut next, mut cells) = (Vec::new(), self.context.open.to_vec());
        for (cell, fact) in self.context.open.iter().enumerate() {
            self.feed(fact.clone(), Input::Memory(cell));
            next.push(self.builder.input(Input::Memory(cell)));
        }
        for (fact, bodies) in
            std::mem::take(&mut self.next).sorted_unstable_by(|a, _, b, _| a.cmp(b))
        {
            self.context.cancel.check()?;
            cells.push(fact.clone());
            let is_lost = if self.context.program.marks(fact.relation).durable {
                Signal::FALSE
            } else {
                restarts
            };
            let cell = self.builder.input(Input::Memory(next.len()));
            self.holds.entry(fact).or_default().push(Conjunction::from_slice(&[cell, !is_lost]));
            next.push(self.builder.any(bodies));
        }
        let Self { context, domain, mut builder, signals, mut holds, .. } = self;
        for (id, fact) in domain.table.facts() {
            context.cancel.check()?;
            if domain.is_reactive(context, id) && signals[id] != Signal::TRUE {
                let timed = domain
                    .clocked
                    .get(id)
                    .map(|phases| Conjunction::from_slice(&[builder.during(phases)]));
                builder.define(
                    signals[id].gate(),
                    holds.remove(fact).into_iter().flatten().chain(timed),
                );
            }
        }
        let sends: Vec<_> =
            sends.into_iter().map(|(id, bodies)| (id, builder.any(bodies))).collect();
        let eval_errors =
            [self.bad_arithmetic, self.past_max_int].map(|bodies| builder.any(bodies));

        let (gates, rename) = builder.finish(context.cancel)?;
        let [bad_arithmetic, past_max_int] = eval_errors.map(&rename);
        let facts =
            domain.table.facts().filter(|(_, fact)| context.listed.contains(&fact.relation));
        let facts = facts.map(|(id, fact)| (fact.clone(), rename(signals[id])));
        let sends = sends.into_iter().map(|(id, signal)| (id, rename(signal)));
        Ok(NodeCircuit {
            gates,
            clock: domain.clock,
            next: next.into_iter().map(&rename).collect(),
            cells,
            inbox,
            choices,
            sends: sends.filter(|(_, signal)| *signal != Signal::FALSE).collect(),
            facts: facts.filter(|(_, signal)| *signal != Signal::FALSE).sorted_unstable().collect(),
            bad_arithmetic,
            past_max_int,
            cut_short: domain.is_cut_short(context),
        })
    }
}
