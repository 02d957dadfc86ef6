//! A state of the whole network.

use crate::data::PerNode;
use crate::ground::{ChannelId, Circuit};

/// A count that stands for this many messages or more. A receipt leaves it as it is. A higher one
/// proves more, and gives more states.
pub(super) const MANY: u8 = 4;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct State {
    /// The state of each node's automaton. `None` once it has crashed.
    pub(super) locals: PerNode<Option<u32>>,
    /// Each channel that has messages, with their number. Sorted.
    pub(super) in_flight: Vec<(ChannelId, u8)>,
    pub(super) lost: usize,
}

impl State {
    pub(super) fn start(circuit: &Circuit) -> Self {
        let locals = circuit.nodes.iter().map(|_| Some(0)).collect();
        Self { locals, in_flight: Vec::new(), lost: 0 }
    }

    /// The channels to each node that have a message.
    pub(super) fn pending(&self, circuit: &Circuit) -> PerNode<Vec<ChannelId>> {
        let mut pending: PerNode<_> = self.locals.iter().map(|_| Vec::new()).collect();
        for &(channel, _) in &self.in_flight {
            pending[circuit.channels[channel].to].push(channel);
        }
        pending
    }

    pub(super) fn has(&self, channel: ChannelId) -> bool {
        self.place(channel).is_ok()
    }

    pub(super) fn send(&mut self, channel: ChannelId, copies: u8) {
        match self.place(channel) {
            Ok(at) => self.in_flight[at].1 = MANY.min(self.in_flight[at].1 + copies),
            Err(at) => self.in_flight.insert(at, (channel, copies)),
        }
    }

    /// Takes one message from each of `channels`.
    pub(super) fn take(&mut self, channels: &[ChannelId]) {
        self.in_flight.retain_mut(|(channel, count)| {
            *count -= u8::from(*count < MANY && channels.contains(channel));
            *count > 0
        });
    }

    /// About how much memory it takes in a table.
    pub(super) fn words(&self) -> usize {
        16 + self.locals.len() + self.in_flight.len()
    }

    fn place(&self, channel: ChannelId) -> Result<usize, usize> {
        self.in_flight.binary_search_by_key(&channel, |(channel, _)| *channel)
    }
}
