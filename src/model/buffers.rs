//! Messages in flight, and which copy a receipt takes.

use std::collections::{BTreeMap, VecDeque};

use super::trace::Sent;
use crate::data::{Fact, NodeId, PerNode};

/// For each addressee and message, the copies in flight, oldest first. No queue is empty.
#[derive(Clone, Debug)]
pub(crate) struct Buffers<M = Fact>(PerNode<BTreeMap<M, VecDeque<Sent>>>);

impl<M: Ord> Buffers<M> {
    pub(crate) fn new(nodes: usize) -> Self {
        Self((0..nodes).map(|_| BTreeMap::new()).collect())
    }

    /// The messages in flight to a node, in order, each with its copies.
    pub(crate) fn to(&self, node: NodeId) -> &BTreeMap<M, VecDeque<Sent>> {
        &self.0[node]
    }

    pub(crate) fn send(&mut self, to: NodeId, message: M, copy: Sent) {
        self.0[to].entry(message).or_default().push_back(copy);
    }

    /// Takes out `copy`, or else the oldest. `None` if there is no such copy.
    pub(crate) fn take(&mut self, to: NodeId, message: &M, copy: Option<Sent>) -> Option<Sent> {
        let queue = self.0[to].get_mut(message)?;
        let taken = queue.remove(queue.iter().position(|&one| copy.is_none_or(|c| c == one))?);
        if queue.is_empty() {
            self.0[to].remove(message);
        }
        taken
    }

    /// Takes out all copies of the messages to a node that are `wanted`.
    pub(super) fn take_all(
        &mut self,
        to: NodeId,
        wanted: impl Fn(&M) -> bool,
    ) -> impl Iterator<Item = (M, VecDeque<Sent>)> {
        self.0[to].extract_if(.., move |message, _| wanted(message))
    }
}
