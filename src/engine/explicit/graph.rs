//! Links the states of a finished walk by the moves that could lie on a cycle.

use fixedbitset::FixedBitSet;
use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::automata::Automata;
use super::cycles::{Edge, Vertex, components};
use super::space::Space;
use super::state::{CRASHED, State};
use super::store::Store;
use super::walk::Walk;
use crate::pool;
use crate::program::Components;

/// The states that one turn links, and that a thread takes at a time.
const LINKS_PER_TURN: usize = 4096;
const CHUNK: usize = 128;

/// What it costs to link a state or a move, in wires.
const WIRES_PER_LINK: usize = 150;

pub(super) struct Linking {
    /// First those of the store that a fair run could visit for ever, by number, and then images.
    pub(super) states: Vec<Vertex>,
    /// The moves whose node could come back to the state that they leave.
    cyclic: FixedBitSet,
    stored: usize,
    linked: usize,
    edges: Vec<Edge>,
}

impl Linking {
    pub(super) fn new(walk: &mut Walk) -> Self {
        let Space { automata, menus, counting, .. } = &walk.space;
        let Automata { moves, locals, tokens, scope, .. } = automata;
        let (group, renamings) = (&scope.group, 0..scope.group.len());
        let ends = moves
            .iter()
            .map(|step| (step.from, step.next))
            .unique()
            .cartesian_product(renamings.clone());
        let parts = ends.map(|((from, next), it)| {
            (locals.image(from, it, group), locals.image(next, it, group))
        });
        let parts = Components::new(parts);
        let mut cyclic = FixedBitSet::with_capacity(moves.len());
        // For each part of a node's automaton, the messages that a move within it could take.
        let mut deliverable = FxHashMap::<_, FixedBitSet>::default();
        for menu in menus.all() {
            let within = menu.moves.iter().copied().map(|by| (by as usize, &moves[by as usize]));
            let within = within
                .filter(|(_, step)| parts.shared(step.from, step.next).is_some())
                .collect_vec();
            cyclic.extend(within.iter().map(|(by, _)| *by));
            let Some((_, any)) = within.first() else { continue };
            let taken = menu.inbox.ones().map(|token| token as u32);
            let taken =
                taken.filter(|token| within.iter().any(|(_, step)| !step.refused.contains(token)));
            let taken = taken.collect_vec();
            for renaming in renamings.clone() {
                let known = deliverable
                    .entry(parts.of(locals.image(any.from, renaming, group)))
                    .or_default();
                taken.iter().for_each(|it| {
                    known.grow_and_insert(tokens.image(*it, renaming, group) as usize)
                });
            }
        }
        let of_locals =
            (0..locals.len() as u32).map(|local| deliverable.get(&parts.of(local))).collect_vec();
        let can_recur = |state: &State| {
            let of_node = |node: usize| of_locals[state.key[node] as usize];
            let mut owed =
                counting.tokens(&state.words).filter(|it| counting.is_owed(&state.words, *it));
            (0..walk.space.nodes())
                .all(|node| state.key[node] == CRASHED || of_node(node).is_some())
                && owed.all(|token| {
                    of_node(tokens[token].node.index()).is_some_and(|it| it[token as usize])
                })
        };
        let states = walk.store.states(&can_recur).into_iter();
        let states = states.map(|(number, state)| vertex(&walk.space, state, number)).collect_vec();
        walk.spent += (walk.store.len() + moves.len()) * WIRES_PER_LINK / 4;
        Self { stored: states.len(), states, cyclic, linked: 0, edges: Vec::new() }
    }

    pub(super) fn is_done(&self) -> bool {
        self.linked == self.stored
    }

    /// About how many bytes it takes, or will while its components are found.
    pub(super) fn size(&self) -> usize {
        100 * self.edges.len() + 200 * self.states.len()
    }

    /// Adds the edges of some more states. After the last, it returns the components. `None` if a
    /// move that the walk left out leads to a state that none covers.
    pub(super) fn advance(
        &mut self,
        Walk { space, store, spent, .. }: &mut Walk,
        threads: usize,
    ) -> Option<Vec<Vec<Edge>>> {
        let end = self.stored.min(self.linked + LINKS_PER_TURN);
        let (space, store) = (&*space, &*store);
        let chunks = pool::map(threads, (end - self.linked).div_ceil(CHUNK), &|chunk| {
            let (mut edges, mut inboxes) = (Vec::new(), Vec::new());
            for from in (self.linked + chunk * CHUNK..end).take(CHUNK) {
                let state = &self.states[from].state;
                let offer = space.offer(state, &mut inboxes).expect("each state was expanded");
                let takings = offer
                    .iter()
                    .map(|menu| space.takings(state, menu.node))
                    .collect::<Option<Vec<_>>>()?;
                let ways = offer.iter().zip(&takings).flat_map(|(menu, takings)| {
                    let moves = menu.moves.iter().copied().filter(|by| self.cyclic[*by as usize]);
                    space.ways(state, moves, takings).map(move |way| (way, takings))
                });
                for ((by, step, taking), takings) in ways {
                    let next = space.after_step(state, step, takings.get(usize::from(taking)), 0);
                    let target = match space.covers(state, &next) {
                        true => Some((from, 0)),
                        false => self.cover(space, store, &next)?,
                    };
                    edges.extend(target.map(|(to, renaming)| Edge {
                        from: from as u32,
                        to: to as u32,
                        by,
                        renaming,
                        taking,
                    }));
                }
            }
            Some(edges)
        });
        let before = self.edges.len();
        for edges in chunks {
            self.edges.extend(edges?);
        }
        *spent += (end - self.linked + self.edges.len() - before) * WIRES_PER_LINK;
        self.linked = end;
        Some(if self.is_done() { components(&std::mem::take(&mut self.edges)) } else { Vec::new() })
    }

    /// A state, and the renaming with which it covers `state`, unless no fair run stays there.
    /// `None` if no state covers it.
    fn cover(&self, space: &Space, store: &Store, state: &State) -> Option<Option<(usize, u8)>> {
        let group = &space.automata.scope.group;
        let mut covers = (0..group.len())
            .filter_map(|it| Some((store.cover(&space.image(state, it), &mut 0)?, it)));
        let (number, renaming) = covers.next()?;
        let place = self.states.binary_search_by_key(&number, |vertex| vertex.number).ok();
        Some(place.map(|place| (place, group.inverse(renaming) as u8)))
    }

    /// One of the components, all images of one another, that `component` stands for.
    ///
    /// Fairness is owed to each node and channel by name, so it is judged only on these.
    pub(super) fn lift(&mut self, space: &mut Space, component: &[Edge]) -> Vec<Edge> {
        let leaving = component.iter().into_group_map_by(|edge| edge.from);
        let mut reached = IndexSet::<_, FxBuildHasher>::from_iter([(component[0].from, 0)]);
        let (first, mut edges, mut images) =
            (self.states.len() as u32, Vec::new(), FxHashMap::default());
        for at in 0.. {
            let Some(&(from, renaming)) = reached.get_index(at) else { break };
            let Vertex { state, number, .. } = &self.states[from as usize];
            self.states
                .push(Vertex { renaming, ..vertex(space, space.image(state, renaming), *number) });
            for edge in &leaving[&from] {
                let then = space.automata.scope.group.product(renaming, edge.renaming.into());
                let to = first + reached.insert_full((edge.to, then)).0 as u32;
                let by = *images
                    .entry((edge.by, renaming))
                    .or_insert_with(|| space.automata.image(edge.by, renaming));
                edges.push(Edge {
                    from: first + at as u32,
                    to,
                    by,
                    renaming: 0,
                    taking: edge.taking,
                });
            }
        }
        edges
    }
}

fn vertex(space: &Space, state: State, number: u32) -> Vertex {
    let due = space
        .links(&state)
        .items()
        .filter(|(_, token)| !space.automata.tokens[*token].is_lossy)
        .unique()
        .collect();
    let nodes = space.notices.indices().filter(|_| space.has_links());
    let takings = nodes
        .map(|node| space.takings(&state, node).into_iter().flatten().map(|it| it.taken).collect());
    Vertex { takings: takings.collect(), due, state, number, renaming: 0 }
}
