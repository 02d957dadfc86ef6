//! Shows that distributions are in order without running `check` on them.
//!
//! The program is grounded once, with its input left open. From below, `rounds` finds a lasso for
//! 64 distributions at a time. From above, `bound` has the solver look for a distribution and a
//! window that are out of line. The sieve never finds a fault: what it cannot clear goes to `check`.

mod bound;
mod rounds;

use std::collections::BTreeMap;

use itertools::Itertools;

pub(super) use self::bound::Concern;
use self::bound::{Bound, Premises};
pub(super) use self::rounds::{BATCH, Lassos};
use super::Scope;
use super::distribution::Distribution;
use crate::cancel::CancelToken;
use crate::data::{Fact, NodeId};
use crate::ground::{Circuit, Signal};
use crate::model::Network;
use crate::model::trace::{Output, Semantics};
use crate::program::Feature;
use crate::query::Error;

/// With more facts to search than this, one circuit for them all would dwarf that of any instance.
pub(super) const MOST_OPEN: usize = 64;

/// Whether each possible output fact is there.
pub(super) type Pattern = Vec<bool>;

/// One network's circuit. The first memory cells of each node are the `open` facts.
struct OpenCircuit<'a> {
    circuit: Circuit,
    /// Sorted.
    open: Vec<Fact>,
    /// Each possible output fact, in order, with where it could hold.
    outputs: Vec<(Fact, Vec<(NodeId, Signal)>)>,
    horizon: usize,
    faults: Network,
    cancel: &'a CancelToken,
}

pub(super) struct Sieve<'a> {
    network: OpenCircuit<'a>,
    /// The cell of each fact of the current instance.
    instance: Vec<usize>,
    bounds: BTreeMap<Concern, Bound>,
    /// A counter that no output needs could keep even a loose lasso from closing.
    has_stray_counter: bool,
}

impl<'a> Sieve<'a> {
    /// Whether the runs of `rounds` are runs of a program with this feature.
    pub(super) fn handles(feature: Feature) -> bool {
        use Feature::*;
        match feature {
            Negation | Aggregates | Arithmetic | GrowingValues | Memory | Messages | TimedInput
            | LooseChannels => true,
            Assertion => false,
        }
    }

    /// It serves the instances that are subsets of `open`, which is sorted.
    pub(super) fn new(
        scope: &Scope,
        network: usize,
        open: Vec<Fact>,
        cancel: &'a CancelToken,
    ) -> Result<Self, Error> {
        let (program, horizon) = (&scope.networks[network], scope.options.horizon);
        // Its SZ lassos then stand for the SZ-models with no lasso too.
        let loose = program.loosened();
        let circuit = Circuit::with_open_input(&loose, &open, horizon, scope.max_int(), cancel)?;
        let outputs = circuit.outputs().map(|(node, fact, signal)| (fact.clone(), (node, signal)));
        let outputs = outputs.into_group_map().into_iter().sorted().collect();
        let faults = scope.options.faults();
        let network = OpenCircuit { circuit, open, outputs, horizon, faults, cancel };
        let has_stray_counter = program.without_stray_counters().is_some();
        Ok(Self { network, instance: Vec::new(), bounds: BTreeMap::new(), has_stray_counter })
    }

    /// Turns to another instance.
    pub(super) fn load<'f>(&mut self, instance: impl Iterator<Item = &'f Fact>) {
        let cell = |fact| self.network.open.partition_point(|other| other < fact);
        self.instance = instance.map(cell).collect();
    }

    /// `None` if no run could have that output.
    pub(super) fn pattern(&self, output: &Output) -> Option<Pattern> {
        let facts = output.facts().collect_vec();
        let possible = self.network.outputs.iter();
        let pattern = possible.map(|(fact, _)| facts.binary_search(&fact).is_ok()).collect_vec();
        (pattern.iter().filter(|there| **there).count() == facts.len()).then_some(pattern)
    }

    pub(super) fn output(&self, pattern: &Pattern) -> Output {
        let there = self.network.outputs.iter().zip(pattern).filter(|(_, there)| **there);
        Output::new(there.map(|((fact, _), _)| (None, fact.clone())))
    }

    /// A causal lasso for each of up to [`BATCH`] distributions, as far as one schedule gives one.
    pub(super) fn lassos(&self, batch: &[Distribution]) -> Result<Lassos, Error> {
        Ok(rounds::run(&self.network, &self.instance, batch)?)
    }

    /// Whether it is proved that `concern` does not arise with this `output`, on `distribution` or
    /// else on any distribution of the instance.
    pub(super) fn clears(
        &mut self,
        concern: Concern,
        distribution: Option<&Distribution>,
        output: &Pattern,
    ) -> Result<bool, Error> {
        if self.has_stray_counter && concern == Concern::OtherOutput(Semantics::Sz) {
            return Ok(false);
        }
        let premises = Premises { instance: &self.instance, distribution, output };
        let bound = self.bounds.entry(concern).or_insert_with(|| Bound::new(concern));
        bound.clears(&self.network, &premises)
    }
}
