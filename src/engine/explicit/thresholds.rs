//! When a search turns to the reductions that pay only once it is large. Tests lower them.

#[derive(Clone, Copy, Debug)]
pub(crate) struct Thresholds {
    /// The wires after which it first tries to ground. Sooner wastes less of a search that then
    /// starts again, and slows the searches that would have ended by themselves.
    pub(crate) grounding: usize,
    /// Once there are so many states, and so many to a key, counts are what makes them many. It
    /// then tries whether it is enough to know that a message has been sent.
    pub(crate) crowding: (usize, usize),
    /// It looks for batches to split after this many wires on successors, for each known move.
    pub(crate) splitting: usize,
    /// The most effects of a broad menu. More spares narrow menus, and lists moves that no state has.
    pub(crate) broadest: usize,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self { grounding: 2_000_000, crowding: (1000, 4), splitting: 1000, broadest: 256 }
    }
}
