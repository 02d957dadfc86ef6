//! Cheap causal witnesses, from random runs.

mod runs;

use self::runs::Runs;
use crate::cancel::{CancelToken, Stop};
use crate::ground::Circuit;
use crate::model::trace::{Semantics, Trace};

/// After this many runs that find nothing, each run is charged its cost once more.
const PATIENCE: usize = 100;

/// Runs of the circuit, and what they have been charged.
pub(super) struct Simulation<'a> {
    runs: Runs<'a, Circuit>,
    /// The runs since the last that found something.
    barren: usize,
    /// In wires evaluated.
    spent: usize,
}

impl<'a> Simulation<'a> {
    pub(super) fn new(circuit: &'a Circuit, horizon: usize) -> Self {
        Self { runs: Runs::new(circuit, horizon), barren: 0, spent: 0 }
    }

    /// About what will have been spent after the next run.
    pub(super) fn due(&self) -> usize {
        self.spent + self.runs.last_effort()
    }

    /// Charges the last run. The longer runs find nothing, the dearer they become.
    pub(super) fn settle(&mut self, found: bool, replayed: bool) {
        self.barren = if found { 0 } else { self.barren + 1 };
        let price = self.runs.last_effort() * if replayed { 3 } else { 1 };
        self.spent += price * (1 + self.barren / PATIENCE);
    }

    pub(super) fn run(
        &mut self,
        semantics: Semantics,
        lasso: bool,
        cancel: &CancelToken,
    ) -> Result<Option<Trace>, Stop> {
        self.runs.run(semantics, lasso, cancel)
    }
}
