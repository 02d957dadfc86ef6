//! All that one node can do in one step, for every set of receipts from an inbox.
//!
//! The sets are never listed. One symbolic step says for each fact which sets make it hold, and the
//! sets are then split by what they come to. Ten messages that the rules ignore give one effect.
//!
//! Each message has a variable, and so has each fact that is offered. Under `#serial` the messages share
//! a few variables, which spell in binary which one arrives, if any.

use fixedbitset::FixedBitSet;
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::scope::Scope;
use crate::cancel::{CancelToken, Stop};
use crate::data::{Auxiliary, Fact, NodeId};
use crate::ground::{SymbolicRules, SymbolicStep};
use crate::logic::{Bdd, Bit, Cube, Logic};
use crate::program::Renaming;

/// What a step may spend for each effect that it is allowed: nodes of its diagram, and rows tried.
const NODES_PER_EFFECT: usize = 200;
const ROWS_PER_EFFECT: usize = 200;

/// Work on a diagram cannot be stopped, and this much takes under a second.
const MOST_NODES: usize = 1_000_000;

/// The nodes beyond these no longer fit in the cache, and cost four times as much.
const CACHED_NODES: usize = 20_000;

/// What a rule instance and a node of a diagram cost, in wires.
const WIRES_PER_INSTANCE: usize = 150;
const WIRES_PER_NODE: usize = 25;

pub(super) struct Request<'a> {
    pub(super) node: NodeId,
    pub(super) time: usize,
    pub(super) memory: Vec<&'a Fact>,
    pub(super) inbox: Vec<&'a Fact>,
    /// Whether a fact may be left out of the next memory.
    pub(super) is_ignored: &'a dyn Fn(&Fact) -> bool,
    /// It is given up if there are more effects.
    pub(super) most: usize,
}

/// A part of an effect.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Item {
    Memory(Fact),
    Sent(NodeId, Fact),
    Recorded(Fact),
    Watched(Fact),
}

/// What a step must and must not receive, as positions in the inbox, and what it chooses, as positions
/// in [`Effects::choices`]. Under `#serial` it receives nothing else, and `zeros` is empty.
#[derive(Clone, Default)]
pub(super) struct Way {
    pub(super) ones: Vec<usize>,
    pub(super) zeros: Vec<usize>,
    pub(super) chosen: Vec<usize>,
}

/// Effects are positions in `items`.
#[derive(Default)]
pub(super) struct Effects {
    pub(super) items: IndexSet<Item, FxBuildHasher>,
    pub(super) choices: IndexMap<Fact, Bit, FxBuildHasher>,
    /// Of the steps with no evaluation error. If loops are sought, they have the watched facts. Then, or
    /// if there are links, they cover all sets of receipts. Otherwise only the least are listed.
    pub(super) moves: Vec<(Way, Vec<usize>)>,
    /// Unless loops are sought: the watched facts of those steps, with the least receipts.
    pub(super) views: Vec<(Way, Vec<usize>)>,
    pub(super) bad_arithmetic: Vec<Way>,
    pub(super) past_max_int: Vec<Way>,
    pub(super) computed: Vec<Fact>,
}

type Guards = IndexMap<Vec<usize>, Bit, FxBuildHasher>;

/// The effects unless there are too many, and the wires that were spent.
pub(super) fn effects(
    scope: &Scope,
    rules: &SymbolicRules<'_>,
    request: &Request<'_>,
    cancel: &CancelToken,
) -> Result<(Option<Effects>, usize), Stop> {
    let mut bdd = Bdd::new(MOST_NODES.min(request.most * NODES_PER_EFFECT));
    let messages = request.inbox.len();
    let width = if scope.program.is_serial() {
        (messages + 1).next_power_of_two().ilog2() as usize
    } else {
        messages
    };
    let variables = (0..width).map(|_| bdd.variable()).collect_vec();
    let receipts = match scope.program.is_serial() {
        true => (1..=messages)
            .map(|code| {
                bdd.all(
                    &variables
                        .iter()
                        .zip(0..)
                        .map(|(bit, at)| bit.is(code >> at & 1 == 1))
                        .collect_vec(),
                )
            })
            .collect(),
        false => variables,
    };
    let (effects, moves, views) = Default::default();
    let errors = [Bit::FALSE; 2];
    let mut work = Work { scope, request, bdd, width, receipts, effects, moves, views, errors };
    let (mut wires, mut fits) = (0, true);
    let group = &scope.group;
    for renaming in 0..group.twins() {
        let limited = cancel.with_budget(request.most * ROWS_PER_EFFECT);
        let back = &group.renamings[group.inverse(renaming)];
        let step = work.step(rules, [&group.renamings[renaming], back], &limited);
        cancel.check()?;
        wires += WIRES_PER_INSTANCE
            * step.as_ref().map_or(request.most * ROWS_PER_EFFECT, |it| it.instances);
        fits = step.ok().and_then(|step| work.split(step, back)).is_some();
        if !fits {
            break;
        }
    }
    fits = fits && work.list().is_some();
    wires += WIRES_PER_NODE * (work.bdd.size() + 3 * work.bdd.size().saturating_sub(CACHED_NODES));
    Ok((fits.then_some(work.effects), wires))
}

struct Work<'a> {
    scope: &'a Scope,
    request: &'a Request<'a>,
    bdd: Bdd,
    /// How many variables the receipts take. Those of the choices follow.
    width: usize,
    receipts: Vec<Bit>,
    effects: Effects,
    moves: Guards,
    views: Guards,
    /// Where arithmetic fails and no value passes the bound, and where one does.
    errors: [Bit; 2],
}

impl Work<'_> {
    /// The step of the request's image under `renaming`.
    fn step(
        &mut self,
        rules: &SymbolicRules<'_>,
        [renaming, back]: [&Renaming; 2],
        cancel: &CancelToken,
    ) -> Result<SymbolicStep, Stop> {
        let (Request { node, time, memory, inbox, .. }, scope) = (self.request, self.scope);
        let program = &scope.program;
        let node = &program.nodes()[renaming.node(*node)];
        let given = node.facts.iter().chain(node.timed_at(*time));
        let mut input = given.map(|fact| (fact.clone(), Bit::TRUE)).collect_vec();
        input.extend(memory.iter().map(|fact| (renaming.fact(program, fact), Bit::TRUE)));
        input.extend(
            inbox.iter().map(|fact| renaming.fact(program, fact)).zip(self.receipts.clone()),
        );
        let is_asked = |relation| scope.reads(relation);
        let choices = &mut self.effects.choices;
        let mut is_chosen = |bdd: &mut Bdd, fact: &Fact| {
            *choices.entry(back.fact(program, fact)).or_insert_with(|| bdd.variable())
        };
        let mut step = rules.step(&mut self.bdd, input, &is_asked, &mut is_chosen, cancel)?;
        // The targets know what is always given.
        step.facts.retain(|(fact, _)| {
            program.signature(fact.relation).derived || node.facts.binary_search(fact).is_err()
        });
        Ok(step)
    }

    /// Adds the effects of `step`, renamed `back`.
    fn split(&mut self, step: SymbolicStep, back: &Renaming) -> Option<()> {
        let scope = self.scope;
        let renamed = |fact: &Fact| back.fact(&scope.program, fact);
        self.effects.computed.extend(step.computed.iter().map(renamed));
        let mut is_valid = step.is_valid;
        if step.has_event != Bit::FALSE {
            let has_message = self.bdd.any(&self.receipts);
            let has_two = self.bdd.and(has_message, step.has_event);
            is_valid = self.bdd.and(is_valid, !has_two);
        }
        let fails = self.bdd.all(&[is_valid, step.bad_arithmetic, !step.past_max_int]);
        let passes = self.bdd.and(is_valid, step.past_max_int);
        self.errors = [self.bdd.or(self.errors[0], fails), self.bdd.or(self.errors[1], passes)];
        let is_sound = self.bdd.all(&[is_valid, !step.bad_arithmetic, !step.past_max_int]);
        let memory = step.memory.iter().map(|(fact, bit)| (renamed(fact), *bit));
        let kept = memory.filter(|(fact, _)| !(self.request.is_ignored)(fact));
        let mut changes = kept.map(|(fact, bit)| (Item::Memory(fact), bit)).collect_vec();
        changes.extend(self.log());
        for ((to, fact), bit) in &step.sent {
            changes.push((Item::Sent(back.node(*to), renamed(fact)), *bit));
        }
        let mut seen = Vec::new();
        for (fact, bit) in &step.facts {
            if scope.recorded.contains(&fact.relation) {
                changes.push((Item::Recorded(renamed(fact)), *bit));
            }
            if scope.watched.contains(&fact.relation) {
                let list = if scope.seeks_loops { &mut changes } else { &mut seen };
                list.push((Item::Watched(renamed(fact)), *bit));
            }
        }
        for (items, is_view) in [(changes, false), (seen, true)] {
            for (effect, guard) in self.parts(items, is_sound)? {
                let guards = if is_view { &mut self.views } else { &mut self.moves };
                let known = guards.entry(effect).or_insert(Bit::FALSE);
                *known = self.bdd.or(*known, guard);
            }
        }
        Some(())
    }

    /// The node's log after the step.
    fn log(&self) -> Vec<(Item, Bit)> {
        let Request { memory, inbox, .. } = self.request;
        if !self.scope.program.restarts() {
            return Vec::new();
        }
        let received =
            inbox.iter().zip(&self.receipts).filter(|(fact, _)| self.scope.logs(fact.relation));
        let mut log: IndexMap<_, _> = received
            .map(|(fact, bit)| (fact.under(fact.relation.auxiliary(Auxiliary::Logged)), *bit))
            .collect();
        let earlier = memory
            .iter()
            .filter(|fact| matches!(fact.relation.as_auxiliary(), Some((Auxiliary::Logged, _))));
        log.extend(earlier.map(|fact| ((*fact).clone(), Bit::TRUE)));
        log.into_iter().map(|(fact, bit)| (Item::Memory(fact), bit)).collect()
    }

    /// Each set of `items` that holds somewhere `within`, sorted, with where it does.
    fn parts(&mut self, items: Vec<(Item, Bit)>, within: Bit) -> Option<Vec<(Vec<usize>, Bit)>> {
        let mut functions = IndexSet::<Bit, FxBuildHasher>::default();
        let items = items.into_iter().map(|(item, bit)| {
            (self.effects.items.insert_full(item).0, functions.insert_full(bit).0)
        });
        let items = items.sorted_unstable().collect_vec();
        let parts = self.bdd.split(within, &Vec::from_iter(functions), self.request.most)?;
        let effect = |values: FixedBitSet| {
            items.iter().filter(|(_, function)| values[*function]).map(|(item, _)| *item).collect()
        };
        Some(parts.into_iter().map(|(values, guard)| (effect(values), guard)).collect())
    }

    /// Turns the guards into receipts.
    fn list(&mut self) -> Option<()> {
        let (Scope { seeks_loops, linked, program, .. }, mut room) =
            (self.scope, 4 * self.request.most);
        let (is_exact, width, messages) =
            (*seeks_loops || !linked.is_empty(), self.width, self.receipts.len());
        let mut receipts = |guard: Bit| {
            let cubes = match is_exact || program.is_serial() {
                true => self.bdd.cubes(guard, room)?,
                false => {
                    let least = self.bdd.least_models(guard, room)?.into_iter();
                    least.map(|ones| Cube { ones, zeros: Vec::new() }).collect()
                }
            };
            room -= cubes.len();
            let ways = cubes.into_iter().map(|Cube { mut ones, mut zeros }| {
                let chosen = ones.split_off(ones.partition_point(|it| *it < width));
                zeros.retain(|it| *it < width);
                Way { ones, zeros, chosen: chosen.into_iter().map(|it| it - width).collect() }
            });
            Some(if program.is_serial() {
                decoded(ways, messages, is_exact)
            } else {
                ways.collect()
            })
        };
        let Effects { moves, views, bad_arithmetic, past_max_int, .. } = &mut self.effects;
        for (guards, listed) in [(&self.moves, moves), (&self.views, views)] {
            for (effect, guard) in guards {
                listed.extend(receipts(*guard)?.into_iter().map(|cube| (cube, effect.clone())));
            }
        }
        (*bad_arithmetic, *past_max_int) = (receipts(self.errors[0])?, receipts(self.errors[1])?);
        Some(())
    }
}

/// One way for each number that `ways` spell: 0 for no message, or one more than its position. Unless
/// they must be exact, a way with no message stands for all.
fn decoded(ways: impl Iterator<Item = Way>, messages: usize, is_exact: bool) -> Vec<Way> {
    let mut found = vec![None; messages + 1];
    for Way { ones, zeros, chosen } in ways {
        let [ones, zeros] =
            [ones, zeros].map(|bits| bits.into_iter().map(|at| 1 << at).sum::<usize>());
        for code in (0..=messages).filter(|code| code & (ones | zeros) == ones) {
            found[code].get_or_insert_with(|| chosen.clone());
        }
    }
    let most = if found[0].is_some() && !is_exact { 1 } else { found.len() };
    let ways = found.into_iter().take(most).enumerate().filter_map(|(code, chosen)| {
        Some(Way { ones: Vec::from_iter(code.checked_sub(1)), zeros: Vec::new(), chosen: chosen? })
    });
    ways.collect()
}
