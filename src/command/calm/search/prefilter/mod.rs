//! Shows, without running `check`, that distributions change no verdict.
//!
//! The program is grounded once, with its input left open. `rounds` finds one lasso for each of 64
//! distributions at a time. `bound` has the solver prove that no window disagrees with that lasso.
//! The prefilter never reports a failure: what it cannot clear goes to `check`.

mod bound;
mod rounds;

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use self::bound::{Bound, Concern, Premises};
use super::tally::Agenda;
use crate::cancel::CancelToken;
use crate::command::calm::notion::Notion::{Computes, DistributionIndependent, Sound, Tolerant};
use crate::command::calm::scope::Scope;
use crate::command::calm::scope::distribution::Distribution;
use crate::command::calm::scope::policy::{Placement, Policies};
use crate::data::{Fact, NodeId, Ordered};
use crate::encode::tuned::Window;
use crate::ground::{self, Circuit, Signal};
use crate::model::Network;
use crate::model::trace::{Output, Semantics};
use crate::program::Feature;
use crate::query::{Encoding, Error};

/// How many distributions run at once.
pub(super) const BATCH: usize = u64::BITS as usize;

/// Whether each possible output fact is there.
type Pattern = Vec<bool>;

/// One network's circuit. The first memory cells of each node are the `open` facts.
struct OpenCircuit<'a> {
    circuit: Circuit,
    /// Sorted.
    open: Vec<Fact>,
    /// Each possible output fact, in order, with where it could hold.
    outputs: Vec<(Fact, Vec<(NodeId, Signal)>)>,
    policies: Policies,
    horizon: usize,
    faults: Network,
    cancel: &'a CancelToken,
}

/// The current instance, and the cell of each of its facts.
#[derive(Default)]
struct Loaded {
    placement: Placement,
    cells: Vec<usize>,
}

pub(super) struct Prefilter<'a> {
    network: OpenCircuit<'a>,
    bounds: BTreeMap<Concern, Bound>,
    /// A counter that no output needs could keep even a loose lasso from closing.
    has_stray_counter: bool,
    instance: Loaded,
    /// The central distribution's output, or else an empty one.
    usual: Pattern,
    /// `Some(None)` if there is a specification, and no run could give its answer.
    expected: Option<Option<Pattern>>,
    /// With the usual output, these arise on no distribution at all. `None` until that is asked.
    cleared: Option<BTreeSet<Concern>>,
}

/// Whether the runs of `rounds` are runs of a program with this feature.
fn handles(feature: Feature) -> bool {
    feature.is_plain() && ground::handles(feature) && Window::handles(feature)
}

impl<'a> Prefilter<'a> {
    /// It serves the instances that are subsets of `open`, which is sorted. There is none for a
    /// program that it does not handle, nor for the literal encoding, which takes no shortcut.
    pub(super) fn new(
        scope: &Scope,
        network: usize,
        open: &[Fact],
        cancel: &'a CancelToken,
    ) -> Result<Option<Self>, Error> {
        let (program, horizon) =
            (&scope.options.faults().prepare(&scope.networks[network]), scope.options.horizon);
        if scope.options.encoding == Encoding::Literal || program.unhandled(None, handles).is_some()
        {
            return Ok(None);
        }
        // Its SZ lassos then stand for the SZ-models with no lasso too.
        let loose = program.loosened();
        let circuit = Circuit::with_open_input(&loose, open, horizon, scope.max_int(), cancel)?;
        let outputs = circuit.outputs().map(|(node, fact, signal)| (fact.clone(), (node, signal)));
        let outputs = outputs.into_group_map().into_iter().ordered().collect();
        // A run of `rounds` has no fault, and each of these allows such a run.
        let faults @ Network { lose: _, crash: _, restart: _ } = scope.options.faults();
        let network = OpenCircuit {
            circuit,
            open: open.to_vec(),
            outputs,
            policies: scope.policies.clone(),
            horizon,
            faults,
            cancel,
        };
        let has_stray_counter = program.without_stray_counters().is_some();
        let (bounds, instance, usual, expected, cleared) = Default::default();
        Ok(Some(Self { network, bounds, has_stray_counter, instance, usual, expected, cleared }))
    }

    /// Turns to another instance.
    pub(super) fn load(&mut self, placement: &Placement) {
        let cell = |fact| self.network.open.partition_point(|other| other < fact);
        self.instance = Loaded {
            cells: placement.facts.iter().map(cell).collect(),
            placement: placement.clone(),
        };
    }

    /// The output of one causal lasso, if `rounds` finds one.
    pub(super) fn some_output(&self, distribution: &Distribution) -> Result<Option<Output>, Error> {
        let lassos =
            rounds::run(&self.network, &self.instance, std::slice::from_ref(distribution))?;
        Ok(lassos.output(0).map(|pattern| {
            let there = self.network.outputs.iter().zip(pattern).filter(|(_, there)| *there);
            Output::new(there.map(|((fact, _), _)| (None, fact.clone())))
        }))
    }

    /// Sets the reference answers of the instance: the central output, and the specification's.
    pub(super) fn compare_with(&mut self, output: Option<&Output>, expected: Option<&Output>) {
        let usual = self.pattern(output.unwrap_or(&Output::default()));
        self.usual = usual.expect("the circuit has every output that a run has");
        (self.expected, self.cleared) = (expected.map(|answer| self.pattern(answer)), None);
    }

    /// The first of up to [`BATCH`] distributions on which `check` might change a verdict.
    pub(super) fn first_suspect(
        &mut self,
        batch: &[Distribution],
        agenda: &Agenda,
    ) -> Result<Option<usize>, Error> {
        let lassos = rounds::run(&self.network, &self.instance, batch)?;
        let concerns = concerns(agenda);
        let are_all = |cleared: &BTreeSet<_>| concerns.iter().all(|one| cleared.contains(one));
        let all_as_usual = lassos.giving(&self.usual) == !0 >> (BATCH - batch.len());
        if all_as_usual && self.fits(&self.usual, agenda) {
            if self.cleared.is_none() {
                let usual = self.usual.clone();
                self.cleared = Some(self.clear(&concerns, None, &usual, BTreeSet::new())?);
            }
            if self.cleared.as_ref().is_some_and(are_all) {
                return Ok(None);
            }
        }
        for (at, distribution) in batch.iter().enumerate() {
            // Once one distribution has no lasso, another matters only if it has a wrong output.
            let right = self.expected.as_ref().and_then(Option::as_ref).unwrap_or(&self.usual);
            let output = lassos.output(at).or_else(|| agenda.in_doubt.then(|| right.clone()));
            let Some(output) = output.filter(|output| self.fits(output, agenda)) else {
                return Ok(Some(at));
            };
            let known = self.cleared.clone().filter(|_| output == self.usual).unwrap_or_default();
            if !are_all(&self.clear(&concerns, Some(distribution), &output, known)?) {
                return Ok(Some(at));
            }
        }
        Ok(None)
    }

    /// `None` if no run could have that output.
    fn pattern(&self, output: &Output) -> Option<Pattern> {
        let facts = output.facts().collect_vec();
        let possible = self.network.outputs.iter();
        let pattern = possible.map(|(fact, _)| facts.binary_search(&fact).is_ok()).collect_vec();
        (pattern.iter().filter(|there| **there).count() == facts.len()).then_some(pattern)
    }

    /// Whether a distribution whose only output is `output` changes no verdict.
    fn fits(&self, output: &Pattern, agenda: &Agenda) -> bool {
        let is_expected = self.expected.as_ref().is_none_or(|one| one.as_ref() == Some(output));
        (*output == self.usual || !agenda.is_open(DistributionIndependent))
            && (is_expected || !agenda.is_open(Computes))
    }

    /// Adds to `cleared` those of `concerns` that provably do not arise with this `output`, on
    /// `distribution` or else on any distribution of the instance.
    fn clear(
        &mut self,
        concerns: &[Concern],
        distribution: Option<&Distribution>,
        output: &Pattern,
        mut cleared: BTreeSet<Concern>,
    ) -> Result<BTreeSet<Concern>, Error> {
        let premises = Premises { instance: &self.instance, distribution, output };
        for &concern in concerns {
            let is_hopeless =
                self.has_stray_counter && concern == Concern::OtherOutput(Semantics::Sz);
            if !cleared.contains(&concern)
                && !is_hopeless
                && self.bounds.entry(concern).or_default().clears(
                    concern,
                    &self.network,
                    &premises,
                )?
            {
                cleared.extend([concern, concern.causal()]);
            }
        }
        Ok(cleared)
    }
}

/// Those under SZ come first, since every causal window is an SZ window.
fn concerns(agenda: &Agenda) -> Vec<Concern> {
    let sz = agenda.is_open(Tolerant).then_some(Semantics::Sz);
    let semantics = sz.into_iter().chain([Semantics::Causal]);
    let concerns = semantics.flat_map(|one| [Concern::EvalError(one), Concern::OtherOutput(one)]);
    concerns.chain(agenda.is_open(Sound).then_some(Concern::Excess)).collect()
}
