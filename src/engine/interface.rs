//! What every engine offers, and what the portfolio tells it.
//!
//! Effort is counted in *units*, each about the time that one literal takes to reach the solver,
//! and never in seconds: what is found must not depend on the machine.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::{Query, Search, SearchError};
use crate::data::Relation;
use crate::ground::Circuit;
use crate::model::trace::{Output, Semantics, Trace};
use crate::program::Feature;

/// A method of answering one query, which works a slice at a time and keeps what it has learnt.
pub(super) trait Engine: Send {
    /// When it wants its next slice, or `None` while it has nothing to add.
    fn turn(&self, known: &Known) -> Option<Turn>;

    /// Does one slice of work, of at most about `budget` units beyond its set-up.
    fn work(&mut self, known: &Known, budget: usize) -> Result<Answer, SearchError>;

    /// Adds what it has learnt in starting.
    fn announce(&self, _: &mut Known) {}

    /// Whether it could yet give a proof for every horizon.
    fn may_prove(&self) -> bool {
        true
    }

    /// How far it has got, if that can be told in a word.
    fn extent(&self) -> Option<Extent> {
        None
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Extent {
    /// `largest` is the relation of which the newest states have the most distinct facts.
    States {
        states: usize,
        largest: Option<Relation>,
    },
    Frames(usize),
}

/// Engines that run the circuit count the wires that they evaluate.
pub(super) const WIRES_PER_UNIT: usize = 400;

/// How the portfolio gets an engine.
pub(super) struct Entry {
    /// A program with a feature for which this is false is never given to the engine.
    pub(super) handles: fn(Feature) -> bool,
    pub(super) start: Start,
}

/// Starts an engine on a query. It gives `None` to decline.
pub(super) enum Start {
    OnProgram(for<'a> fn(&'a Search, &'a Query) -> Started<'a>),
    /// The engine asks for the circuit, so it starts once the program has been grounded.
    OnCircuit(for<'a> fn(&'a Search, &'a Query, &'a Circuit) -> Started<'a>),
}

pub(super) type Started<'a> = Result<Option<Box<dyn Engine + 'a>>, SearchError>;

#[derive(Clone, Copy, Debug)]
pub(super) struct Turn {
    /// The kind of work, as `--stats` names it.
    pub(super) name: &'static str,
    /// What the engine will have spent once it is set up for the slice.
    pub(super) spent: usize,
    /// The engine with the least goes next. This is effort times a weight, which is larger for an
    /// engine that is less likely to end the search.
    pub(super) due: usize,
    /// False if the slice only hands over an answer, so that `--stats` need not list it.
    pub(super) is_timed: bool,
}

impl Turn {
    pub(super) fn weighted(name: &'static str, spent: usize, weight: usize) -> Self {
        Self { name, spent, due: spent.saturating_mul(weight), is_timed: true }
    }

    /// The turn of an engine that has its answer ready.
    pub(super) fn ready(name: &'static str) -> Self {
        Self { name, spent: 0, due: 0, is_timed: false }
    }
}

#[derive(Debug)]
pub(super) enum Answer {
    NotYet,
    /// A window that meets the goal with this output. If it fails its replay, the fault is ours.
    Witness(Output, Trace),
    /// What may be real: an output that could not be ruled out, a run that may meet the goal, or
    /// both. The run counts if it passes its replay, and fits in the horizon.
    Candidate(Option<Output>, Option<Trace>),
    /// Every window that meets the goal has one of these outputs, or one that is not wanted.
    Bound(Vec<Output>, Validity),
    /// No window meets the goal with an output that is wanted.
    Proof(Validity),
}

/// The windows of which a bound or a proof speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Validity {
    /// Those of at most this many steps. `usize::MAX` stands for every horizon.
    pub(crate) horizon: usize,
    /// A causal window is an SZ one, so SZ covers both.
    pub(crate) semantics: Semantics,
    /// Loose windows too, since the argument does not count messages.
    pub(crate) loose: bool,
}

impl Validity {
    pub(crate) const ALL: Self =
        Self { horizon: usize::MAX, semantics: Semantics::Sz, loose: true };

    pub(super) const CAUSAL: Self = Self { semantics: Semantics::Causal, ..Self::ALL };

    /// For an argument about the circuit alone.
    pub(super) fn of_circuit(circuit: &Circuit, semantics: Semantics) -> Self {
        let horizon = if circuit.is_closed() { usize::MAX } else { circuit.horizon };
        let semantics = if circuit.follows_values { Semantics::Causal } else { semantics };
        Self { horizon, semantics, loose: true }
    }

    /// The windows of which both speak.
    pub(crate) fn and(self, other: Self) -> Self {
        Self {
            horizon: self.horizon.min(other.horizon),
            semantics: self.semantics.min(other.semantics),
            loose: self.loose && other.loose,
        }
    }

    pub(super) fn covers(self, horizon: usize, semantics: Semantics) -> bool {
        self.horizon >= horizon && self.semantics >= semantics
    }
}

/// What the engines have learnt together.
#[derive(Debug, Default)]
pub(super) struct Known {
    /// Outputs that have a witness, or that the query leaves out. It only grows.
    pub(super) excluded: IndexSet<Output, FxBuildHasher>,
    /// Ever smaller sets, each of which has all outputs that are wanted.
    pub(super) bounds: Vec<Vec<Output>>,
    /// Outputs that some engine could not rule out.
    pub(super) candidates: Vec<Output>,
    /// The engines that ask for the circuit have it.
    pub(super) is_grounded: bool,
    /// Some cell of the circuit is not known to stay set.
    pub(super) replaces_memory: bool,
}

impl Known {
    pub(super) fn is_wanted(&self, output: &Output) -> bool {
        !self.excluded.contains(output)
            && self.bounds.last().is_none_or(|bound| bound.contains(output))
    }

    /// The weight of an engine that seeks witnesses. While nothing suggests that there is one, most
    /// effort goes to proofs.
    pub(super) fn witness_weight(&self) -> usize {
        if self.candidates.iter().any(|output| self.is_wanted(output)) { 1 } else { 6 }
    }
}
