//! The messages in flight whose order or whose absence matters: those in a queue, and those that
//! `flying` reads. More of these is not always better, so they are part of a state's key.
//!
//! A queue is a list of *batches*, each the messages of one step. Equal batches in a row are a *run*,
//! which is counted up to a cap and is then *many*. So a sender that repeats itself makes finitely many
//! states. A lossy message stays in its queue until a later one passes it, since it can be lost at any time.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::automata::Automata;
use super::moves::Tokens;
use super::state::Key;
use crate::data::NodeId;

/// In place of a count that has passed the cap.
pub(super) const MANY: u32 = u32::MAX;
/// A search gives up at a queue with more runs, or at a step with more ways to take from its links.
const MOST_RUNS: usize = 48;
const MOST_TAKINGS: usize = 4096;

/// The sender, if the link is a queue, and a token.
pub(super) type Item = (Option<NodeId>, u32);

/// One queue, or all copies of one message that is in none.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Link {
    pub(super) to: NodeId,
    pub(super) from: Option<NodeId>,
    /// The number of the `#fifo`, or else the token.
    name: u32,
    /// Oldest first, each batch with its count.
    pub(super) runs: Vec<(Tokens, u32)>,
}

/// Sorted. A link that is empty is left out.
#[derive(Clone, Debug, Default)]
pub(super) struct Links(pub(super) Vec<Link>);

/// What a step takes from the links to its node, in order, and the links that it leaves.
#[derive(Clone, Debug, Default)]
pub(super) struct Taking {
    pub(super) taken: Vec<Item>,
    pub(super) left: Links,
}

impl Taking {
    pub(super) fn has(&self, token: u32) -> bool {
        self.taken.iter().any(|(_, taken)| *taken == token)
    }
}

impl Link {
    fn push(&mut self, batch: Tokens, count: u32, cap: u32) {
        match self.runs.last_mut() {
            _ if batch.is_empty() || count == 0 => {}
            Some((last, known)) if *last == batch => {
                *known =
                    Some(known.saturating_add(count)).filter(|sum| *sum <= cap).unwrap_or(MANY);
            }
            _ => self.runs.push((batch, count)),
        }
    }

    /// The link without one `token` of its first batch, of which `count` whole ones are left.
    fn without(&self, token: u32, count: u32, cap: u32) -> Self {
        let (mut link, batch) = (Self { runs: Vec::new(), ..*self }, &self.runs[0].0);
        link.push(batch.iter().copied().filter(|it| *it != token).collect(), 1, cap);
        link.push(batch.clone(), count, cap);
        self.runs[1..].iter().for_each(|(batch, count)| link.push(batch.clone(), *count, cap));
        link
    }

    /// Each list of tokens that one step could take, with what it leaves. The first takes none.
    fn takings(&self, automata: &Automata, cap: u32) -> Option<Vec<(Vec<u32>, Self)>> {
        let is_lossy = |token: &u32| automata.tokens[*token].is_lossy;
        // By the set that is taken, what is left, and whether a loss was the last thing to happen.
        let mut ways = IndexMap::<_, Vec<u32>, FxBuildHasher>::default();
        ways.insert((Tokens::new(), self.clone(), false), Vec::new());
        for at in 0..MOST_TAKINGS {
            let Some(((set, link, _), taken)) =
                ways.get_index(at).map(|(key, taken)| (key.clone(), taken.clone()))
            else {
                return Some(
                    ways.into_iter()
                        .filter(|it| !it.0.2)
                        .map(|((_, link, _), taken)| (taken, link))
                        .collect(),
                );
            };
            let Some((batch, count)) = link
                .runs
                .first()
                .filter(|_| taken.is_empty() || !automata.scope.program.is_serial())
            else {
                continue;
            };
            let counts = if *count == MANY { vec![MANY, cap] } else { vec![count - 1] };
            for (&token, &left) in batch.iter().cartesian_product(&counts) {
                let rest = link.without(token, left, cap);
                if is_lossy(&token) {
                    ways.entry((set.clone(), rest.clone(), true)).or_insert_with(|| taken.clone());
                }
                // Many lossy batches stand for any fewer too.
                if left == counts[0] || !batch.iter().all(is_lossy) {
                    let set =
                        set.iter().copied().chain([token]).sorted_unstable().dedup().collect();
                    ways.entry((set, rest, false))
                        .or_insert_with(|| [&taken[..], &[token]].concat());
                }
            }
        }
        None
    }
}

impl Links {
    /// Reads what [`Self::write`] has added to a key.
    pub(super) fn read(mut words: &[u32]) -> Self {
        let mut links = Vec::new();
        while let [to, from, name, runs, rest @ ..] = words {
            let from = from.checked_sub(1).map(NodeId::from_raw);
            let mut link = Link { to: NodeId::from_raw(*to), from, name: *name, runs: Vec::new() };
            words = rest;
            for _ in 0..*runs {
                let (batch, rest) = words[2..].split_at(words[1] as usize);
                link.runs.push((batch.into(), words[0]));
                words = rest;
            }
            links.push(link);
        }
        Self(links)
    }

    pub(super) fn write(&self, key: &mut Key) {
        for Link { to, from, name, runs } in &self.0 {
            key.extend([to.raw(), from.map_or(0, |from| from.raw() + 1), *name, runs.len() as u32]);
            for (batch, count) in runs {
                key.extend([*count, batch.len() as u32].into_iter().chain(batch.iter().copied()));
            }
        }
    }

    /// The messages on them, with repeats.
    pub(super) fn items(&self) -> impl Iterator<Item = Item> {
        self.0.iter().flat_map(|link| {
            link.runs.iter().flat_map(|(batch, _)| batch).map(|token| (link.from, *token))
        })
    }

    pub(super) fn is_too_long(&self) -> bool {
        self.0.iter().any(|link| link.runs.len() > MOST_RUNS)
    }

    /// Adds the sorted messages of one step of `sender`.
    pub(super) fn send(&mut self, automata: &Automata, sender: NodeId, tokens: &[u32], cap: u32) {
        let place = |token: &u32| {
            let queue = automata.scope.program.marks(automata.fact_of(*token).relation).queue;
            (
                automata.tokens[*token].node,
                queue.map(|_| sender),
                queue.map_or(*token, |it| it as u32),
            )
        };
        for ((to, from, name), batch) in tokens.iter().copied().into_group_map_by(place) {
            let at = self
                .0
                .binary_search_by_key(&(to, from, name), |it| (it.to, it.from, it.name))
                .unwrap_or_else(|at| {
                    self.0.insert(at, Link { to, from, name, runs: Vec::new() });
                    at
                });
            self.0[at].push(batch.into(), 1, cap);
        }
    }

    /// All that a step of `node` could take. The first takes nothing. `None` if there are too many ways.
    pub(super) fn takings(
        &self,
        automata: &Automata,
        node: NodeId,
        cap: u32,
    ) -> Option<Vec<Taking>> {
        let mut all = vec![Taking::default()];
        for link in &self.0 {
            let ways = if link.to == node {
                link.takings(automata, cap)?
            } else {
                vec![(Vec::new(), link.clone())]
            };
            let pairs = all.iter().cartesian_product(&ways);
            let pairs = pairs.filter(|(so_far, (taken, _))| {
                so_far.taken.is_empty() || taken.is_empty() || !automata.scope.program.is_serial()
            });
            let longer = pairs.map(|(so_far, (taken, left))| {
                let mut next = so_far.clone();
                next.taken.extend(taken.iter().map(|token| (link.from, *token)));
                next.left.0.extend((!left.runs.is_empty()).then(|| left.clone()));
                next
            });
            all = longer.take(MOST_TAKINGS + 1).collect();
            (all.len() <= MOST_TAKINGS).then_some(())?;
        }
        Some(all)
    }
}
