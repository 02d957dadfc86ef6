//! The queues of a listed state: what a step can take from them, and what it adds.

use std::collections::{BTreeMap, BTreeSet};

use crate::data::NodeId;

/// Identifies a queue. For a `#fifo`, it is the addressee, the sender and the number of the directive. For
/// the copies of one message that `flying` reads, it is the addressee, no sender, and the token.
pub(super) type Name = (NodeId, Option<NodeId>, usize);
/// Oldest first: a batch of tokens, and how often it comes in a row. `None` is more than the cap.
pub(super) type Runs = Vec<(Vec<u32>, Option<u32>)>;
/// A queue that is empty is left out.
pub(super) type Queues = BTreeMap<Name, Runs>;

/// If one step has more ways to take from its queues, a certificate is too large to check.
const MOST_WAYS: usize = 100_000;

#[derive(Clone, Copy)]
pub(super) struct Rules<'a> {
    pub(super) cap: u32,
    pub(super) is_serial: bool,
    pub(super) is_lossy: &'a dyn Fn(u32) -> bool,
}

impl Rules<'_> {
    /// `runs`, with equal neighbours joined.
    pub(super) fn joined(self, runs: impl IntoIterator<Item = (Vec<u32>, Option<u32>)>) -> Runs {
        let mut joined = Runs::new();
        for (batch, count) in
            runs.into_iter().filter(|(batch, count)| !batch.is_empty() && *count != Some(0))
        {
            match joined.last_mut().filter(|(last, _)| *last == batch) {
                Some((_, known)) => {
                    *known = known
                        .zip(count)
                        .map(|(a, b)| a.saturating_add(b))
                        .filter(|sum| *sum <= self.cap)
                }
                None => joined.push((batch, count)),
            }
        }
        joined
    }

    /// Each token that is first in `runs`, with the queue that is left without it. If the first batch has
    /// passed the cap, it is left either so or at the cap. The flag marks the second result if the batch is
    /// lossy, since the first then stands for it.
    fn firsts(self, runs: &Runs) -> Vec<(u32, Runs, bool)> {
        let Some(((batch, count), later)) = runs.split_first() else { return Vec::new() };
        let counts = count.map_or(vec![None, Some(self.cap)], |count| vec![Some(count - 1)]);
        let (mut firsts, is_lossy) = (Vec::new(), batch.iter().copied().all(self.is_lossy));
        for (token, left) in
            batch.iter().flat_map(|token| counts.iter().map(move |left| (*token, *left)))
        {
            let others = batch.iter().copied().filter(|other| *other != token).collect();
            let runs =
                [(others, Some(1)), (batch.clone(), left)].into_iter().chain(later.iter().cloned());
            firsts.push((token, self.joined(runs), is_lossy && left != counts[0]));
        }
        firsts
    }

    /// Each set of tokens that a step of `node` could receive from `queues`, with the queues that it leaves.
    /// Losses matter only before a receipt, since a queue stands for any with fewer lossy messages.
    pub(super) fn receipts(
        self,
        queues: &Queues,
        node: NodeId,
    ) -> Option<BTreeSet<(BTreeSet<u32>, Queues)>> {
        let mut found = BTreeSet::from([(BTreeSet::new(), queues.clone())]);
        for name in queues.keys().filter(|(to, ..)| *to == node) {
            let (mut open, mut seen): (Vec<_>, _) =
                (found.iter().cloned().collect(), BTreeSet::new());
            while let Some((received, queues)) = open.pop() {
                let runs = queues.get(name).filter(|_| received.is_empty() || !self.is_serial);
                for (token, runs, is_covered) in runs.into_iter().flat_map(|runs| self.firsts(runs))
                {
                    let mut left = queues.clone();
                    left.insert(*name, runs);
                    left.retain(|_, runs| !runs.is_empty());
                    let lost = (self.is_lossy)(token).then(|| (received.clone(), left.clone()));
                    let taken = (!is_covered)
                        .then(|| (received.iter().copied().chain([token]).collect(), left));
                    found.extend(taken.clone());
                    open.extend(
                        lost.into_iter().chain(taken).filter(|way| seen.insert(way.clone())),
                    );
                }
                (seen.len() <= MOST_WAYS).then_some(())?;
            }
        }
        Some(found)
    }
}
