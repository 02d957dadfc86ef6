//! Checks an invariant of clauses, by a SAT solver on the gates of each step.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::wire::{Atom, Clauses};
use super::{Claims, Objection, broken, refuted};
use crate::data::{Fact, NodeId, PerNode, Time};
use crate::logic::{Aig, Bit, Logic, Sat};
use crate::model::Network;
use crate::model::interpreter::{Conditions, GateMaker, GatedStep};
use crate::program::{Mode, Property, ViewRules};

/// The positions of the atoms, by what they say.
#[derive(Default)]
struct Atoms<'a> {
    memory: BTreeMap<(NodeId, &'a Fact), usize>,
    held: BTreeMap<(NodeId, &'a Fact), usize>,
    /// Each list is a counter in unary: its atoms say "at least 1", "at least 2", and so on.
    steps: BTreeMap<NodeId, Vec<usize>>,
    copies: BTreeMap<(NodeId, &'a Fact), Vec<usize>>,
    restarts: Vec<usize>,
}

struct Checker<'a> {
    claims: &'a Claims<'a>,
    atoms: Atoms<'a>,
    clauses: &'a [Vec<i32>],
    aig: Aig,
    /// It knows that the clauses hold of `now`.
    sat: Sat,
    now: Vec<Bit>,
    /// Each fact that could hold at the next step of its node.
    views: Conditions<(NodeId, Fact)>,
    /// Whether the next step of each node follows a restart.
    restarts: PerNode<Bit>,
}

pub(super) fn check(
    claims: &Claims<'_>,
    Clauses { atoms, clauses }: &Clauses,
) -> Result<(), Objection> {
    if !clauses
        .iter()
        .flatten()
        .all(|literal| (1..=atoms.len()).contains(&(literal.unsigned_abs() as usize)))
    {
        return Err(Objection::Malformed("a clause names an atom that is not listed".into()));
    }
    if !clauses.iter().all(|clause| clause.iter().any(|literal| *literal < 0)) {
        return refuted("the start is not in the invariant".into());
    }
    let (program, Network { crash, restart, lose: _ }) = (claims.program, claims.faults);
    // Clauses ignore losses and the order of queues, which only allows more runs. To ignore these would
    // miss some.
    if crash > 0 && program.marked(|it| it.detector).next().is_some()
        || restart > 0 && program.marked(|it| it.logged).next().is_some()
        || claims.properties.iter().any(|it| it.flying().next().is_some())
    {
        return refuted("clauses say nothing of notices, replays or `flying`".into());
    }
    let (mut aig, mut sat) = (Aig::default(), Sat::new(claims.cancel));
    let now = atoms.iter().map(|_| aig.variable()).collect_vec();
    clauses.iter().for_each(|clause| sat.require(&aig, literals(clause, &now)));
    let atoms = sort(claims, atoms)?;
    // A node that has taken some steps has taken fewer too, so one case of each step applies.
    for (fewer, more) in atoms
        .steps
        .values()
        .chain([&atoms.restarts])
        .flat_map(|levels| levels.iter().tuple_windows())
    {
        sat.require(&aig, [now[*fewer], !now[*more]]);
    }
    let restarts: PerNode<_> = program
        .nodes()
        .iter()
        .map(|node| if restart > 0 && !node.is_reliable { aig.variable() } else { Bit::FALSE })
        .collect();
    let all = atoms.restarts.iter().map(|place| now[*place]).chain(restarts.iter().copied());
    let too_many = aig.at_least(restart.saturating_add(1), &all.collect_vec());
    sat.require(&aig, [!too_many]);
    let mut checker =
        Checker { claims, atoms, clauses, aig, sat, now, views: Conditions::default(), restarts };
    claims.program.nodes().indices().try_for_each(|node| checker.check_steps(node))?;
    claims.properties.iter().try_for_each(|property| checker.check_property(property))
}

fn literals<'a>(clause: &'a [i32], values: &'a [Bit]) -> impl Iterator<Item = Bit> + 'a {
    clause.iter().map(|literal| values[literal.unsigned_abs() as usize - 1].is(*literal > 0))
}

fn sort<'a>(claims: &Claims<'_>, listed: &'a [Atom]) -> Result<Atoms<'a>, Objection> {
    let mut atoms = Atoms::default();
    for (place, atom) in listed.iter().enumerate() {
        let of = |name: &str, fact: &'a Fact| {
            claims.fits(fact).and(claims.node(name)).map(|node| (node, fact))
        };
        let next = |levels: &mut Vec<usize>, level: u32| {
            levels.push(place);
            levels.len() == level as usize
        };
        let is_in_order = match atom {
            Atom::Memory(name, fact) => atoms.memory.insert(of(name, &fact.0)?, place).is_none(),
            Atom::Held(name, fact) => atoms.held.insert(of(name, &fact.0)?, place).is_none(),
            Atom::Restarts(level) => next(&mut atoms.restarts, *level),
            Atom::Crashed(_) => false,
            Atom::Steps(name, level) => {
                next(atoms.steps.entry(claims.node(name)?).or_default(), *level)
            }
            Atom::Copies(name, fact, level) => {
                next(atoms.copies.entry(of(name, &fact.0)?).or_default(), *level)
            }
        };
        if !is_in_order {
            let cause = format!(
                "atom {} is repeated, or its count does not follow the one before",
                place + 1
            );
            return Err(Objection::Malformed(cause));
        }
    }
    Ok(atoms)
}

impl Checker<'_> {
    fn can(&mut self, assumed: &[Bit]) -> Result<bool, Objection> {
        Ok(!assumed.contains(&Bit::FALSE) && self.sat.solve(&self.aig, assumed)?)
    }

    /// Checks that each step of `node`, with any receipts, keeps the invariant.
    fn check_steps(&mut self, node: NodeId) -> Result<(), Objection> {
        let (claims, name) = (self.claims, self.claims.name(node));
        let last = claims.program.nodes()[node].earliest_loop().index();
        let taken = self.atoms.steps.get(&node).cloned().unwrap_or_default();
        if taken.len() != last {
            return refuted(format!("the timed facts of {name} end at another step"));
        }
        let (start, restarts) = (Fact::start(), self.restarts[node]);
        let (mut input, mut after, mut events) =
            (vec![(&start, restarts)], self.now.clone(), Vec::new());
        for (at, place) in self.atoms.restarts.iter().enumerate() {
            let rises = self.aig.and(
                restarts,
                at.checked_sub(1).map_or(Bit::TRUE, |below| self.now[self.atoms.restarts[below]]),
            );
            after[*place] = self.aig.or(self.now[*place], rises);
        }
        for ((_, fact), place) in self.atoms.memory.iter().filter(|((at, _), _)| *at == node) {
            let is_lost =
                if claims.program.marks(fact.relation).durable { Bit::FALSE } else { restarts };
            input.push((*fact, self.aig.and(self.now[*place], !is_lost)));
        }
        for ((_, fact), levels) in self.atoms.copies.iter().filter(|((to, _), _)| *to == node) {
            let is_chosen = self.aig.variable();
            let is_received = self.aig.and(is_chosen, self.now[levels[0]]);
            input.push((*fact, is_received));
            events.push(is_received);
            if claims.program.marks(fact.relation).duplicating && levels.len() > 1 {
                return refuted(format!(
                    "it counts the copies of {fact}, which can arrive any number of times"
                ));
            }
            for (level, above) in levels.iter().tuple_windows() {
                let stays = self.aig.and(self.now[*level], !is_received);
                after[*level] = self.aig.or(self.now[*above], stays);
            }
        }
        for time in 0..=last {
            let is_now = taken.iter().enumerate().map(|(at, place)| self.now[*place].is(at < time));
            let is_now = self.aig.all(&is_now.collect_vec());
            let step =
                claims.maker.step(&mut self.aig, (node, Time::new(time)), &input, claims.cancel)?;
            let mut is_valid = step.is_valid;
            if claims.program.is_serial() {
                let (_, has_two) = self.aig.one_and_two(&[&events[..], &[step.has_event]].concat());
                is_valid = self.aig.and(is_valid, !has_two);
            }
            // This rules out no state: the front end refuses a `#serial` that could force two events, so
            // some choice is always valid.
            self.sat.require(&self.aig, [!is_now, is_valid]);
            if self.can(&[is_now, step.fails])? {
                return refuted(format!(
                    "a step of {name} in the invariant has an evaluation error"
                ));
            }
            let (mut next, unlisted) = self.next(node, &step, after.clone());
            taken
                .iter()
                .enumerate()
                .for_each(|(at, place)| next[*place] = Bit::TRUE.is(at <= time));
            let mut exits = vec![unlisted];
            for clause in
                self.clauses.iter().filter(|it| !literals(it, &next).eq(literals(it, &self.now)))
            {
                exits.push(!self.aig.any(&literals(clause, &next).collect_vec()));
            }
            for exit in exits {
                if self.can(&[is_now, exit])? {
                    return refuted(format!("a step of {name} leaves the invariant"));
                }
            }
            for (fact, bit) in
                step.facts.into_iter().filter(|(fact, _)| claims.is_read(node, fact, false))
            {
                let (holds, view) = (
                    self.aig.and(is_now, bit),
                    self.views.entry((node, fact)).or_insert(Bit::FALSE),
                );
                *view = self.aig.or(*view, holds);
            }
        }
        Ok(())
    }

    /// The values of the atoms after `step`, where `next` has their values after its receipts. The second
    /// result says that the step remembers, holds or sends a fact that no atom names.
    fn next(&mut self, node: NodeId, step: &GatedStep, mut next: Vec<Bit>) -> (Vec<Bit>, Bit) {
        let (Self { atoms, aig, claims, .. }, mut unlisted) = (self, Vec::new());
        atoms
            .memory
            .iter()
            .filter(|((at, _), _)| *at == node)
            .for_each(|(_, place)| next[*place] = Bit::FALSE);
        for (fact, bit) in &step.memory {
            match atoms.memory.get(&(node, fact)) {
                Some(place) => next[*place] = *bit,
                None => unlisted.push(*bit),
            }
        }
        for (fact, bit) in &step.facts {
            match atoms.held.get(&(node, fact)) {
                Some(place) => next[*place] = aig.or(next[*place], *bit),
                None => unlisted.extend(claims.is_read(node, fact, true).then_some(bit)),
            }
        }
        for ((to, fact), bit) in &step.sent {
            let Some(levels) = atoms.copies.get(&(*to, fact)) else {
                unlisted.push(*bit);
                continue;
            };
            for (at, level) in levels.iter().enumerate().rev() {
                let below = at.checked_sub(1).map_or(Bit::TRUE, |below| next[levels[below]]);
                let rises = aig.and(below, *bit);
                next[*level] = aig.or(next[*level], rises);
            }
        }
        (next, aig.any(&unlisted))
    }

    fn check_property(&mut self, property: &Property) -> Result<(), Objection> {
        let claims = self.claims;
        let mut facts =
            claims.given(property).into_iter().map(|given| (given, Bit::TRUE)).collect_vec();
        let views = self.views.clone();
        if property.mode == Mode::Ever {
            let held =
                self.atoms.held.iter().filter(|((node, fact), _)| !claims.is_given(*node, fact));
            facts.extend(held.map(|(held, place)| (*held, self.now[*place])));
        } else {
            facts.extend(views.iter().map(|((node, fact), bit)| ((*node, fact), *bit)));
        }
        if let Some(rules) = &property.view_rules {
            let view = facts
                .iter()
                .map(|((node, fact), bit)| (ViewRules::located(claims.name(*node), fact), *bit))
                .collect_vec();
            let (maker, input) = (
                GateMaker::new(&rules.program, u32::MAX),
                view.iter().map(|(fact, bit)| (fact, *bit)).collect_vec(),
            );
            let step =
                maker.step(&mut self.aig, (NodeId::new(0), Time::new(0)), &input, claims.cancel)?;
            let is_met =
                self.aig.or(step.fails, *step.facts.get(&ViewRules::goal()).unwrap_or(&Bit::FALSE));
            return if self.can(&[is_met])? { broken(property) } else { Ok(()) };
        }
        let (facts, bits): (Vec<_>, Vec<_>) = facts.into_iter().unzip();
        for instance in claims.maker.instances(property, &facts, claims.cancel)? {
            let literals = instance.iter().map(|literal| {
                self.aig
                    .any(&literal.facts.iter().map(|at| bits[*at]).collect_vec())
                    .is(!literal.is_negated)
            });
            let literals = literals.collect_vec();
            if self.can(&literals)? {
                return broken(property);
            }
        }
        Ok(())
    }
}
