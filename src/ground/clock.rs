//! The part of a node that no message can influence.

/// Timed facts, and the relations that depend on no message, go through the same *phases* in every
/// run: one for each step, until they repeat.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Clock {
    pub(crate) phases: usize,
    /// The phase that follows the last. It is also the first step at which a loop may start.
    /// `None` if nothing repeats within the horizon, and then the node has no loop.
    pub(crate) repeats_from: Option<usize>,
}

impl Clock {
    /// The phase at `step`. A clock that does not repeat stays in its last phase, past the horizon.
    pub(crate) fn phase(self, step: usize) -> usize {
        match self.repeats_from {
            Some(start) if step >= start => start + (step - start) % (self.phases - start),
            _ => step.min(self.phases - 1),
        }
    }

    /// Whether the steps from `start` up to `end` can be a loop.
    pub(crate) fn closes(self, start: usize, end: usize) -> bool {
        self.has_settled(start) && self.phase(start) == self.phase(end)
    }

    /// Whether the phase at `step` is that of every later step.
    pub(crate) fn stands_at(self, step: usize) -> bool {
        self.closes(step, step + 1)
    }

    /// Whether `step` may start a loop, or follow its end.
    pub(crate) fn has_settled(self, step: usize) -> bool {
        self.repeats_from.is_some_and(|start| step >= start)
    }
}
