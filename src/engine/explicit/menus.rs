//! Finds the menu of a local state, or has it computed.
//!
//! A *broad* menu is for all messages that its node has had in any state, and so serves nearly every
//! global state. Where that has too many effects, each inbox gets a *narrow* menu of its own.

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::automata::Automata;
use super::batches::Seconds;
use super::effects::{Request, effects};
use super::moves::Menu;
use crate::cancel::Stop;
use crate::data::{Ordered, PerNode};
use crate::engine::Search;
use crate::ground::SymbolicRules;
use crate::pool;

/// The most effects of a narrow menu: the first limit, and the highest to which it is raised. More handles
/// steps with more outcomes, and wastes more on those that have too many.
const FIRST_MOST: usize = 64;
const LAST_MOST: usize = 16_384;

/// What it costs to plan a rule, and to number a move, in wires.
const WIRES_PER_RULE: usize = 800;
const WIRES_PER_MOVE: usize = 300;

/// A local state, and the messages in flight to it.
pub(super) type Inbox = (u32, Vec<u32>);

pub(super) struct Menus {
    /// For each local state, oldest first.
    broad: Vec<Vec<Menu>>,
    /// The local states for which a broad menu has failed.
    crowded: IndexSet<u32, FxBuildHasher>,
    narrow: IndexMap<Inbox, Menu, FxBuildHasher>,
    /// The messages that each node has had.
    met: PerNode<IndexSet<u32, FxBuildHasher>>,
    most: usize,
}

impl Menus {
    pub(super) fn new(automata: &Automata) -> Self {
        let met = automata.scope.program.nodes().iter().map(|_| IndexSet::default()).collect();
        let (broad, crowded, narrow) = Default::default();
        Self { broad, crowded, narrow, met, most: FIRST_MOST }
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Menu> {
        self.broad.iter().flatten().chain(self.narrow.values())
    }

    pub(super) fn clear(&mut self) {
        (self.broad, self.crowded, self.narrow) = Default::default();
        self.most = FIRST_MOST;
    }

    /// Once it has found a menu for an inbox, it always finds that one.
    pub(super) fn find(&self, inbox: &Inbox) -> Option<&Menu> {
        let mut broad = self.broad.get(inbox.0 as usize).into_iter().flatten();
        let broad = broad.find(|menu| inbox.1.iter().all(|token| menu.inbox[*token as usize]));
        broad.or_else(|| self.narrow.get(inbox))
    }

    /// The broad menu to which the next can be [joined](Menu::join).
    fn extensible(&self, automata: &Automata, local: u32) -> Option<&Menu> {
        self.broad.get(local as usize)?.last().filter(|_| automata.scope.program.is_serial())
    }

    /// About the bytes that the narrow menus take, beside their moves.
    pub(super) fn size(&self) -> usize {
        self.narrow.len() * 400
    }

    /// Looks again for moves that smaller ones stand for, and returns the wires that this took.
    pub(super) fn split_batches(&mut self, automata: &Automata) -> usize {
        let seconds = Seconds::new(automata, self.all());
        let mut spent = self.all().map(|menu| menu.whole.len() * WIRES_PER_MOVE / 4).sum();
        let wholes = self.all().map(|menu| seconds.whole(automata, menu, &mut spent)).collect_vec();
        for (menu, whole) in
            self.broad.iter_mut().flatten().chain(self.narrow.values_mut()).zip(wholes)
        {
            menu.whole = whole;
        }
        spent
    }

    /// Works on the `missing` menus, and returns the wires that this took. A menu that is still
    /// missing should be asked for again. `None` if one is too large for good.
    pub(super) fn provide(
        &mut self,
        automata: &mut Automata,
        missing: Vec<Inbox>,
        search: &Search,
    ) -> Result<Option<usize>, Stop> {
        if missing.is_empty() {
            return Ok(Some(0));
        }
        let (threads, broadest) = (search.settings.threads, search.settings.thresholds.broadest);
        let (group, cancel) = (&automata.scope.group, &search.cancel);
        for token in missing.iter().flat_map(|(_, inbox)| inbox).unique() {
            for image in (0..group.len()).map(|it| automata.tokens.image(*token, it, group)) {
                self.met[automata.tokens[image].node].insert(image);
            }
        }
        let widened = missing.into_iter().map(|(local, inbox)| {
            if self.crowded.contains(&local) {
                return (local, inbox);
            }
            let (met, known) = (
                self.met[automata.locals[local].node].iter().copied(),
                self.extensible(automata, local),
            );
            let is_new = |token: &u32| known.is_none_or(|menu| !menu.inbox[*token as usize]);
            (local, met.filter(|token| automata.hears(local, *token) && is_new(token)).collect())
        });
        let inboxes: IndexSet<Inbox, FxBuildHasher> = widened.collect();
        let rules = &SymbolicRules::new(&automata.scope.program, automata.scope.max_int);
        let results = pool::map(threads, inboxes.len(), &|at| {
            let (local, inbox) = &inboxes[at];
            let inbox =
                inbox.iter().copied().ordered_by_key(|it| automata.fact_of(*it)).collect_vec();
            let state = &automata.locals[*local];
            let request = Request {
                node: state.node,
                time: state.time as usize,
                memory: state.memory.iter().map(|fact| &automata.facts[*fact]).collect(),
                inbox: inbox.iter().map(|token| automata.fact_of(*token)).collect(),
                is_ignored: &|fact| {
                    automata
                        .facts
                        .find(fact)
                        .is_some_and(|it| automata.ignored(*local).memory[it as usize])
                },
                most: if self.crowded.contains(local) {
                    self.most
                } else {
                    self.most.min(broadest)
                },
            };
            effects(&automata.scope, rules, &request, cancel).map(|result| (inbox, result))
        });
        let (mut spent, mut is_short) =
            (automata.scope.program.rules().len() * WIRES_PER_RULE, false);
        for (key, result) in inboxes.into_iter().zip(results) {
            let (inbox, (effects, wires)) = result?;
            let (local, moves) = (key.0, effects.as_ref().map_or(0, |it| it.moves.len()));
            spent += wires + moves * WIRES_PER_MOVE;
            let menu = effects.map(|effects| {
                let mut menu = automata.menu(local, &inbox, effects, &mut spent);
                let is_loop = |by: &u32| {
                    let step = &automata.moves[*by as usize];
                    step.next == local && automata.is_off_links(step)
                };
                let (loops, others) = menu.whole.iter().copied().partition(is_loop);
                menu.whole = loops;
                let seconds = Seconds::new(automata, [&menu].into_iter());
                menu.loops = seconds.whole(automata, &menu, &mut spent);
                menu.whole = [menu.loops.clone(), others].concat();
                menu
            });
            match menu {
                Some(menu) if self.crowded.contains(&local) => drop(self.narrow.insert(key, menu)),
                Some(mut menu) => {
                    if let Some(known) = self.extensible(automata, local) {
                        menu = menu.join(known, &automata.moves);
                    }
                    self.broad.resize_with(automata.locals.len(), Vec::new);
                    self.broad[local as usize].push(menu);
                }
                None => is_short |= self.most < broadest || !self.crowded.insert(local),
            }
        }
        self.most *= if is_short { 4 } else { 1 };
        Ok((self.most <= LAST_MOST).then_some(spent))
    }
}
