//! All that one node can do in one step, for every set of receipts from an inbox.
//!
//! The sets are never listed. One symbolic step says for each fact which sets make it hold, and the
//! sets are then split by what they come to. Ten messages that the rules ignore give one effect.

use fixedbitset::FixedBitSet;
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::scope::Scope;
use crate::cancel::{CancelToken, Stop};
use crate::data::{Fact, NodeId};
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

/// Receipts are positions in the inbox, and effects are positions in `items`.
#[derive(Default)]
pub(super) struct Effects {
    pub(super) items: IndexSet<Item, FxBuildHasher>,
    /// Of the steps with no evaluation error. If loops are sought, they cover all sets of receipts,
    /// and have the watched facts. Otherwise only the least receipts are listed.
    pub(super) moves: Vec<(Cube, Vec<usize>)>,
    /// Unless loops are sought: the watched facts of those steps, with the least receipts.
    pub(super) views: Vec<(Cube, Vec<usize>)>,
    pub(super) bad_arithmetic: Vec<Cube>,
    pub(super) past_max_int: Vec<Cube>,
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
    let receipts = request.inbox.iter().map(|_| bdd.variable()).collect();
    let (effects, moves, views) = Default::default();
    let errors = [Bit::FALSE; 2];
    let mut work = Work { scope, request, bdd, receipts, effects, moves, views, errors };
    let (mut wires, mut fits) = (0, true);
    let group = &scope.group;
    for renaming in 0..group.twins() {
        let limited = cancel.with_budget(request.most * ROWS_PER_EFFECT);
        let step = work.step(rules, &group.renamings[renaming], &limited);
        cancel.check()?;
        wires += WIRES_PER_INSTANCE
            * step.as_ref().map_or(request.most * ROWS_PER_EFFECT, |it| it.instances);
        let back = &group.renamings[group.inverse(renaming)];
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
        renaming: &Renaming,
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
        let mut step = rules.step(&mut self.bdd, input, &is_asked, cancel)?;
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
        let fails = self.bdd.and(step.bad_arithmetic, !step.past_max_int);
        self.errors =
            [self.bdd.or(self.errors[0], fails), self.bdd.or(self.errors[1], step.past_max_int)];
        let is_sound = self.bdd.and(!step.bad_arithmetic, !step.past_max_int);

        let memory = step.memory.iter().map(|(fact, bit)| (renamed(fact), *bit));
        let kept = memory.filter(|(fact, _)| !(self.request.is_ignored)(fact));
        let mut changes = kept.map(|(fact, bit)| (Item::Memory(fact), bit)).collect_vec();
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
        let (seeks_loops, mut room) = (self.scope.seeks_loops, 4 * self.request.most);
        let mut receipts = |guard: Bit| {
            let cubes = match seeks_loops {
                true => self.bdd.cubes(guard, room)?,
                false => {
                    let least = self.bdd.least_models(guard, room)?.into_iter();
                    least.map(|ones| Cube { ones, zeros: Vec::new() }).collect()
                }
            };
            room -= cubes.len();
            Some(cubes)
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
