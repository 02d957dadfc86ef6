//! One tuned encoding of a question, and the solver that works on it a slice at a time.
//!
//! Effort is counted in *units*, each about the time that one literal takes to reach the solver,
//! and never in seconds: what is found must not depend on the machine.

use super::{Reliance, Search, SearchError};
use crate::asp::Rules;
use crate::encode::Question;
use crate::encode::tuned::{Decomposition, OutputAtoms, Precision, Shape, Window, pose, summarise};
use crate::ground::Circuit;
use crate::model::trace::{Output, Semantics, Trace};
use crate::solver::{Answer, Solver};

const UNITS_PER_SOLVER: usize = 2000;
const UNITS_PER_CALL: usize = 300;
const UNITS_PER_CONFLICT: usize = 20;
/// A conflict costs more in a larger encoding.
const ATOMS_PER_UNIT_OF_CONFLICT: usize = 200;
const LEAST_CONFLICTS: usize = 300;

#[derive(Clone, Copy, Debug)]
pub(super) enum Encoding<'a> {
    /// Under SZ it is the weaker, whatever the question.
    Summary(&'a Decomposition, Semantics),
    Window {
        precision: Precision,
        horizon: usize,
    },
}

impl Encoding<'_> {
    pub(super) fn reliance(self) -> Reliance {
        match self {
            Self::Summary(..) => Reliance::Circuit,
            Self::Window { precision: Precision::Flow, .. } => Reliance::Horizon,
            Self::Window { .. } => Reliance::Counts,
        }
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Summary(_, Semantics::Sz) => "summary",
            Self::Summary(_, Semantics::Causal) => "causal summary",
            Self::Window { precision: Precision::Flow, .. } => "flow relaxation",
            Self::Window { precision: Precision::Counted, .. } => "counted relaxation",
            Self::Window { precision: Precision::Ordered, .. } => "ordered relaxation",
            Self::Window { precision: Precision::Paired, .. } => "exact encoding",
        }
    }
}

/// What a slice of work gave.
pub(super) enum Offer {
    /// An output that the rung will not offer again, and the trace of its model if it has one.
    Output(Output, Option<Trace>),
    Exhausted,
    Nothing,
}

/// What the rungs need not look for.
#[derive(Debug, Default)]
pub(super) struct Known {
    /// Outputs that are found or not wanted.
    pub(super) excluded: indexmap::IndexSet<Output, rustc_hash::FxBuildHasher>,
    /// Ever smaller sets, each of which has all outputs that are not excluded.
    pub(super) bounds: Vec<Vec<Output>>,
}

pub(super) struct Rung<'a> {
    pub(super) encoding: Encoding<'a>,
    pub(super) spent: usize,
    size: usize,
    question: Question,
    circuit: &'a Circuit,
    opened: Option<Opened<'a>>,
}

struct Opened<'a> {
    solver: Solver,
    atoms: OutputAtoms,
    window: Option<Window<'a>>,
    /// How much of [`Known`] the solver has been told.
    excluded: usize,
    bounds: usize,
}

impl<'a> Rung<'a> {
    pub(super) fn new(circuit: &'a Circuit, question: Question, encoding: Encoding<'a>) -> Self {
        let size = match encoding {
            Encoding::Summary(outline, _) => outline.size(),
            Encoding::Window { precision, horizon } => {
                Shape::new(&circuit.program, question, horizon, precision).size(circuit)
            }
        };
        Self {
            encoding,
            spent: 0,
            size: size.saturating_add(UNITS_PER_SOLVER),
            question,
            circuit,
            opened: None,
        }
    }

    pub(super) fn size(&self) -> usize {
        self.size
    }

    /// What will have been spent once the next slice can start.
    pub(super) fn due(&self) -> usize {
        if self.opened.is_some() { self.spent } else { self.spent.saturating_add(self.size) }
    }

    pub(super) fn work(&mut self, search: &Search, known: &Known) -> Result<Offer, SearchError> {
        self.spent = self.due();
        let opened = match self.opened.take() {
            Some(opened) => opened,
            None => self.open(search)?,
        };
        let opened = self.opened.insert(opened);
        opened.learn(known);
        let atoms = opened.solver.rules.atoms();
        let per_conflict = UNITS_PER_CONFLICT + atoms / ATOMS_PER_UNIT_OF_CONFLICT;
        // Slices grow, so that the cost of a call stays a small part of the whole.
        let conflicts = (self.spent / 3 / per_conflict).max(LEAST_CONFLICTS);
        let answer =
            opened.solver.solve(&[], Some(u32::try_from(conflicts).unwrap_or(u32::MAX - 1)))?;
        self.spent += UNITS_PER_CALL + atoms / 2 + opened.solver.conflicts()? * per_conflict;
        let model = match answer {
            Answer::Model(model) => model,
            Answer::NoModel => return Ok(Offer::Exhausted),
            Answer::Undecided => return Ok(Offer::Nothing),
        };
        let output = opened.atoms.output(|lit| model[lit]);
        opened.solver.rules.forbid(opened.atoms.exactly(&output));
        Ok(Offer::Output(
            output,
            opened.window.as_ref().map(|window| window.trace(|lit| model[lit])),
        ))
    }

    fn open(&self, search: &Search) -> Result<Opened<'a>, SearchError> {
        let (mut rules, circuit, cancel) = (Rules::default(), self.circuit, &search.cancel);
        let (goal, per_node) = (self.question.goal, search.bounds.per_node);
        let (atoms, window) = match self.encoding {
            Encoding::Summary(outline, semantics) => {
                let question = Question { semantics, ..self.question };
                (summarise(&mut rules, circuit, outline, question, per_node, cancel)?, None)
            }
            Encoding::Window { precision, horizon } => {
                let shape = Shape::new(&circuit.program, self.question, horizon, precision);
                let mut window = Window::new(&mut rules, circuit, shape, cancel)?;
                window.forbid_idling(&mut rules);
                (pose(&mut rules, circuit, &mut window, goal, per_node), Some(window))
            }
        };
        Ok(Opened { solver: Solver::new(rules, cancel)?, atoms, window, excluded: 0, bounds: 0 })
    }
}

impl Opened<'_> {
    fn learn(&mut self, known: &Known) {
        let rules = &mut self.solver.rules;
        for output in &known.excluded[self.excluded..] {
            rules.forbid(self.atoms.exactly(output));
        }
        if let Some(bound) = known.bounds[self.bounds..].last() {
            let within = rules.define(bound.iter().map(|output| self.atoms.exactly(output)));
            rules.forbid([!within]);
        }
        (self.excluded, self.bounds) = (known.excluded.len(), known.bounds.len());
    }
}
