//! Visits all states breadth first, a batch at a time.
//!
//! The threads only read: they list each state's successors that the store does not cover. One
//! thread then adds those in order, so the result does not depend on how many there are.

use std::collections::VecDeque;

use itertools::Itertools;

use super::automata::Automata;
use super::menus::Inbox;
use super::moves::Menu;
use super::orbits::Group;
use super::scope::Scope;
use super::space::{Action, Space};
use super::state::{CRASHED, Counting, State};
use super::store::Store;
use super::thresholds::Thresholds;
use crate::cancel::Stop;
use crate::engine::Search;
use crate::engine::interface::Extent;
use crate::ground::{Circuit, Extras};
use crate::pool;

/// A batch aims at an eighth of the effort so far, and at most these wires. Larger batches keep the
/// threads busier, and find fewer successors covered.
const LARGEST_BATCH: usize = 8_000_000;

/// An attempt at grounding may make one check of the token for this many wires spent so far.
const WIRES_PER_CHECK: usize = 20;

/// The fewest checks of any attempt, and the most. A larger circuit is too slow to consult for each local state.
const LEAST_GROUNDING: usize = 100_000;
const LARGEST_GROUNDING: usize = 1_000_000;

/// A circuit that is not closed at this horizon is taken to have a counter with no end.
const DEEPEST_GROUNDING: usize = 200;

/// The first so many groundings follow counters just as far as the search has, and later ones twice as far.
/// More keeps the circuits small, and restarts the search more often.
const TIGHT_GROUNDINGS: usize = 4;

/// The states that a thread takes at a time.
const CHUNK: usize = 64;

// What the parts of the work cost, in wires.
const WIRES_PER_STATE: usize = 300;
const WIRES_PER_MOVE: usize = 3;
const WIRES_PER_SUCCESSOR: usize = 50;
const WIRES_PER_COMPARISON: usize = 2;
/// A queue can be taken from in about as many ways as it is long, and each copies it.
const WIRES_PER_LINK_WORD: usize = 2;

pub(super) struct Walk {
    pub(super) space: Space,
    pub(super) store: Store,
    frontier: VecDeque<(u32, State)>,
    batch: usize,
    /// The effort at which it next tries to ground, to learn what nodes can ignore. `None` once it has.
    grounds_at: Option<usize>,
    /// The circuit follows counters only so far. What it shows holds while no step computes a larger value.
    grounded_to: Option<u32>,
    /// How often it has tried to ground.
    groundings: usize,
    /// The effort on successors since it last looked for batches that can be split.
    walked: usize,
    needs_counts: bool,
    /// In wires.
    pub(super) spent: usize,
}

pub(super) enum Progress {
    /// With each goal that a state of the batch meets, and the first such state.
    Going(Vec<(usize, u32)>),
    Finished,
    TooLarge,
}

/// Says which goals a state meets, and adds the wires that this takes.
pub(super) type Inspector<'a> =
    dyn Fn(&Space, &State, &[&Menu], &mut usize) -> Vec<usize> + Sync + 'a;

/// What one thread has found in its part of a batch.
#[derive(Default)]
struct Expansion {
    successors: Vec<(u32, Action, State)>,
    met: Vec<(usize, u32)>,
    /// The places in the batch of the states that lack a menu.
    waiting: Vec<usize>,
    missing: Vec<Inbox>,
    is_incomplete: bool,
    spent: usize,
}

impl Walk {
    pub(super) fn new(space: Space) -> Self {
        let (store, start) = (Store::new(space.counting, &space.start), space.start.clone());
        Self {
            space,
            store,
            frontier: [(0, start)].into(),
            batch: 1,
            grounds_at: Some(0),
            grounded_to: None,
            groundings: 0,
            walked: 0,
            needs_counts: false,
            spent: 0,
        }
    }

    /// A walk from the start, in which no nodes are taken to be alike.
    pub(super) fn without_symmetry(&self) -> Self {
        let Space { automata, counting, network, .. } = &self.space;
        let scope =
            Scope { group: Group::trivial(&automata.scope.program), ..automata.scope.clone() };
        Self {
            spent: self.spent,
            needs_counts: self.needs_counts,
            ..Self::new(Space::new(Automata::new(scope), *counting, *network))
        }
    }

    /// Starts again with a way of counting that a path has shown to be needed.
    pub(super) fn refine(&mut self, counting: Counting) {
        self.needs_counts = true;
        self.restart(counting);
    }

    /// Forgets the global states, and keeps the menus.
    fn restart(&mut self, counting: Counting) {
        self.space.counting = counting;
        self.store = Store::new(counting, &self.space.start);
        self.frontier = [(0, self.space.start.clone())].into();
    }

    pub(super) fn advance(
        &mut self,
        search: &Search,
        inspect: &Inspector<'_>,
    ) -> Result<Progress, Stop> {
        let Thresholds { grounding, crowding, splitting, broadest: _ } = search.settings.thresholds;
        if self.grounded_to.is_some_and(|bound| self.space.automata.largest > bound) {
            if !self.ground(search)? {
                self.reduce_by(None, None);
            }
        } else if self.grounds_at.is_some_and(|due| due.max(grounding) <= self.spent) {
            self.ground(search)?;
        }
        let counting = self.space.counting;
        if !self.needs_counts
            && counting.cap > 0
            && self.store.len() > crowding.0
            && self.store.crowding() >= crowding.1
        {
            self.restart(Counting::new(0, self.space.automata.scope.seeks_loops, false));
        }
        let (threads, before) = (search.settings.threads, self.spent);
        let open = std::iter::from_fn(|| self.frontier.pop_front());
        let batch = open.filter(|(number, _)| !self.store.is_covered(*number)).take(self.batch);
        let batch = batch.collect_vec();
        if batch.is_empty() {
            // A stop may have cut the inspection of the last batch short.
            return search.cancel.check().map(|()| Progress::Finished);
        }
        let expansions = pool::map(threads, batch.len().div_ceil(CHUNK), &|chunk| {
            let mut expansion = Expansion::default();
            let mut inboxes = Vec::new();
            for place in (chunk * CHUNK..batch.len()).take(CHUNK) {
                search.cancel.check()?;
                match self.space.offer(&batch[place].1, &mut inboxes) {
                    Ok(offer) => self.expand(&batch[place], &offer, inspect, &mut expansion),
                    Err(missing) => {
                        expansion.waiting.push(place);
                        expansion.missing.extend(missing);
                    }
                }
            }
            Ok(expansion)
        });
        let (mut met, mut missing, mut first) = (Vec::new(), Vec::new(), Vec::new());
        for expansion in expansions {
            let expansion: Expansion = expansion?;
            if expansion.is_incomplete {
                return Ok(Progress::TooLarge);
            }
            let mut compared = 0;
            for (parent, action, state) in expansion.successors {
                if self.store.cover(&state, &mut compared).is_none() {
                    let entry = (self.store.add(&state, parent, action), state);
                    if self.store.is_covered(parent) {
                        first.push(entry)
                    } else {
                        self.frontier.push_back(entry)
                    }
                }
            }
            first.extend(expansion.waiting.into_iter().map(|place| batch[place].clone()));
            met.extend(expansion.met);
            missing.extend(expansion.missing);
            self.walked += expansion.spent;
            self.spent += expansion.spent + 2 * compared * WIRES_PER_COMPARISON;
        }
        first.into_iter().rev().for_each(|entry| self.frontier.push_front(entry));
        let Space { automata, menus, .. } = &mut self.space;
        let Some(spent) = menus.provide(automata, missing, search)? else {
            // With less to tell apart, the step may have fewer effects.
            let may_retry = self.grounds_at.is_some() && self.ground(search)?;
            return Ok(if may_retry { Progress::Going(Vec::new()) } else { Progress::TooLarge });
        };
        self.spent += spent + batch.len() * (WIRES_PER_STATE + 10 * self.space.start.key.len());
        if self.walked > self.space.automata.moves.len() * splitting {
            self.spent += self.space.menus.split_batches(&self.space.automata);
            self.walked = 0;
        }
        let aim = (self.spent / 8).min(LARGEST_BATCH);
        self.batch = (aim * batch.len() / (self.spent - before)).clamp(1, 2 * self.batch);
        if self.size() > search.settings.memory {
            return Ok(Progress::TooLarge);
        }
        Ok(Progress::Going(met.into_iter().unique_by(|(goal, _)| *goal).collect()))
    }

    /// Grounds the program if that is cheap beside the effort so far, and starts again without what the
    /// circuit shows that nodes can ignore. False if there is no such circuit.
    fn ground(&mut self, search: &Search) -> Result<bool, Stop> {
        let Scope { program, max_int, .. } = &self.space.automata.scope;
        let counts = program.rules().iter().any(|rule| !rule.counting.is_empty());
        let largest = self.space.automata.largest;
        let reached =
            if self.groundings < TIGHT_GROUNDINGS { largest } else { largest.saturating_mul(2) };
        // A guard may bound a counter through a fact that does not name it, which grounding cannot see.
        let tight = counts.then(|| (program.with_bounded_counters(), Some(reached.min(*max_int))));
        let whole = (self.groundings == 0 || !counts).then(|| (program.clone(), None));
        let (max_int, budget) = (*max_int, self.spent / WIRES_PER_CHECK);
        (self.groundings, self.grounds_at) = (self.groundings + 1, None);
        for (program, bound) in whole.into_iter().chain(tight) {
            let limited =
                search.cancel.with_budget(budget.clamp(LEAST_GROUNDING, LARGEST_GROUNDING));
            let extras = Extras { has_all_cells: true, ..Extras::default() };
            let circuit = Circuit::with(
                &program,
                DEEPEST_GROUNDING,
                bound.unwrap_or(max_int),
                &limited,
                extras,
            );
            search.cancel.check()?;
            self.grounds_at =
                (circuit.is_err() && budget < LARGEST_GROUNDING).then_some(16 * self.spent + 1);
            if let Some(circuit) = circuit
                .ok()
                .filter(|it| it.is_closed() && bound.is_none_or(|bound| largest <= bound))
            {
                self.reduce_by(Some(circuit), bound);
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn reduce_by(&mut self, circuit: Option<Circuit>, bound: Option<u32>) {
        self.grounded_to = bound;
        self.space.reduce_by(circuit);
        self.restart(self.space.counting);
    }

    fn expand(
        &self,
        (number, state): &(u32, State),
        offer: &[&Menu],
        inspect: &Inspector<'_>,
        expansion: &mut Expansion,
    ) {
        let (space, mut compared) = (&self.space, 0);
        expansion.spent +=
            offer.iter().map(|menu| menu.whole.len() * WIRES_PER_MOVE).sum::<usize>();
        expansion.spent += space.link_words(state).pow(2) * offer.len() * WIRES_PER_LINK_WORD;
        let saturated = space.saturated(state, offer).map(|next| (Action::Saturate, next));
        if let Some((action, next)) = saturated.or_else(|| space.discharged(state, offer)) {
            expansion.successors.push((*number, action, next));
            return;
        }
        let met = inspect(space, state, offer, &mut expansion.spent);
        expansion.met.extend(met.into_iter().map(|goal| (goal, *number)));
        let cost = WIRES_PER_SUCCESSOR + 2 * space.automata.scope.group.len() * state.key.len();
        expansion.is_incomplete |= !space.successors(state, offer, &mut |action, next| {
            if space.covers(state, &next) {
                return;
            }
            expansion.spent += cost;
            let (next, _) = space.canonical(next);
            if self.store.cover(&next, &mut compared).is_none() {
                expansion.successors.push((*number, action, next));
            }
        });
        expansion.spent += compared * WIRES_PER_COMPARISON;
    }

    /// The states that are still to be expanded.
    pub(super) fn waiting(&self) -> usize {
        self.frontier.len()
    }

    /// The most changes of batch in a queue of the newest state.
    pub(super) fn longest_queue(&self) -> usize {
        let links =
            self.frontier.back().map(|(_, state)| self.space.links(state)).unwrap_or_default();
        links.0.iter().map(|link| link.runs.len()).max().unwrap_or(0)
    }

    /// About how many bytes it takes.
    fn size(&self) -> usize {
        let Automata { moves, locals, .. } = &self.space.automata;
        let waiting =
            self.frontier.back().map_or(0, |(_, it)| 140 + 8 * it.words.len() + 4 * it.key.len());
        self.store.size()
            + self.frontier.len() * waiting
            + self.space.menus.size()
            + moves.len() * 140
            + locals.len() * 250
    }

    /// How far it has got, and what makes it large.
    pub(super) fn extent(&self) -> Extent {
        let automata = &self.space.automata;
        let mut parts = Vec::new();
        for (_, state) in self.frontier.iter().step_by(self.frontier.len() / 50 + 1) {
            let locals = self.space.locals(state).iter().filter(|it| **it != CRASHED);
            for local in locals.map(|local| &automata.locals[*local]) {
                parts.extend(
                    local.memory.iter().map(|it| (automata.facts[*it].relation, local.node, *it)),
                );
            }
            // Each place in a queue counts, so that one which grows is named.
            for ((_, token), place) in self.space.links(state).items().zip(0..) {
                parts.push((
                    automata.fact_of(token).relation,
                    automata.tokens[token].node,
                    u32::MAX - place,
                ));
            }
            for token in self.space.counting.tokens(&state.words) {
                let (relation, token) = (automata.fact_of(token).relation, automata.tokens[token]);
                parts.push((relation, token.node, token.fact));
            }
        }
        let counts = parts.into_iter().unique().counts_by(|(relation, ..)| relation);
        let largest = counts.into_iter().max_by_key(|&(relation, facts)| (facts, relation));
        Extent::States { states: self.store.len(), largest: largest.map(|(relation, _)| relation) }
    }
}
