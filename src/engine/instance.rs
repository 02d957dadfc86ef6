//! One tuned encoding of a question, and the solver that works on it a slice at a time.

use super::interface::{Known, Validity};
use super::{Search, SearchError};
use crate::asp::Rules;
use crate::encode::Question;
use crate::encode::tuned::{Decomposition, OutputAtoms, Precision, Shape, Window, summarise};
use crate::ground::Circuit;
use crate::model::trace::{Output, Semantics, Trace};
use crate::program::Mode;
use crate::solver::{Answer, Solver};

// What the solver's work is charged. These only decide which engine goes next.
const UNITS_PER_SOLVER: usize = 2000;
const UNITS_PER_CALL: usize = 300;
const UNITS_PER_CONFLICT: usize = 20;
/// A conflict costs more in a larger encoding.
const ATOMS_PER_UNIT_OF_CONFLICT: usize = 200;

/// The conflicts of a first slice. Fewer lets other engines in sooner, and costs more calls.
const LEAST_CONFLICTS: usize = 300;

#[derive(Clone, Copy, Debug)]
pub(super) enum Encoding<'a> {
    /// The summary with no causality, and no order between the steps of a node.
    Outline(&'a Decomposition),
    /// The summary under these semantics, which may be weaker than those of the question.
    Summary(&'a Decomposition, Semantics),
    Window {
        precision: Precision,
        horizon: usize,
    },
}

impl Encoding<'_> {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Outline(_) => "outline",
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
    /// An output that the instance will not offer again, and the trace of its model if it has one.
    Output(Output, Option<Trace>),
    Exhausted,
    Nothing,
}

pub(super) struct Instance<'a> {
    pub(super) encoding: Encoding<'a>,
    pub(super) spent: usize,
    size: usize,
    question: Question,
    search: &'a Search,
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

impl<'a> Instance<'a> {
    pub(super) fn new(
        search: &'a Search,
        circuit: &'a Circuit,
        question: Question,
        encoding: Encoding<'a>,
    ) -> Self {
        let size = match encoding {
            Encoding::Outline(decomposition) => decomposition.size(false),
            Encoding::Summary(decomposition, _) => decomposition.size(true),
            Encoding::Window { precision, horizon } => {
                Shape::new(&circuit.program, question, horizon, precision).size(circuit)
            }
        };
        Self {
            encoding,
            spent: 0,
            size: size.saturating_add(UNITS_PER_SOLVER),
            question,
            search,
            circuit,
            opened: None,
        }
    }

    /// An instance of the same question that takes over from this one, with the effort so far.
    pub(super) fn followed_by(&self, encoding: Encoding<'a>) -> Self {
        Self { spent: self.spent, ..Self::new(self.search, self.circuit, self.question, encoding) }
    }

    /// The windows that it has, and of which it speaks once it is exhausted.
    pub(super) fn validity(&self) -> Validity {
        match self.encoding {
            Encoding::Outline(_) => Validity::of_circuit(self.circuit, Semantics::Sz),
            Encoding::Summary(_, semantics) => Validity::of_circuit(self.circuit, semantics),
            Encoding::Window { precision, horizon } => {
                let loose = precision == Precision::Flow;
                Validity { horizon, semantics: self.question.semantics, loose }
            }
        }
    }

    pub(super) fn size(&self) -> usize {
        self.size
    }

    /// What will have been spent once the next slice can start.
    pub(super) fn due(&self) -> usize {
        if self.opened.is_some() { self.spent } else { self.spent.saturating_add(self.size) }
    }

    pub(super) fn work(&mut self, known: &Known, budget: usize) -> Result<Offer, SearchError> {
        self.spent = self.due();
        let opened = match self.opened.take() {
            Some(opened) => opened,
            None => self.open()?,
        };
        let opened = self.opened.insert(opened);
        opened.learn(known);
        let atoms = opened.solver.rules.atoms();
        let per_conflict = UNITS_PER_CONFLICT + atoms / ATOMS_PER_UNIT_OF_CONFLICT;
        // Slices grow, so that the cost of a call stays a small part of the whole.
        let conflicts = ((self.spent / 3).min(budget) / per_conflict).max(LEAST_CONFLICTS);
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

    fn open(&self) -> Result<Opened<'a>, SearchError> {
        let search = self.search;
        let (mut rules, circuit, cancel) = (Rules::default(), self.circuit, &search.cancel);
        let (goal, per_node) = (self.question.goal, search.bounds.per_node);
        let mut summary = |decomposition, is_ordered, semantics| {
            let question = Question { semantics, ..self.question };
            summarise(&mut rules, circuit, decomposition, is_ordered, question, per_node, cancel)
        };
        let (atoms, window) = match self.encoding {
            Encoding::Outline(decomposition) => {
                (summary(decomposition, false, Semantics::Sz)?, None)
            }
            Encoding::Summary(decomposition, semantics) => {
                (summary(decomposition, true, semantics)?, None)
            }
            Encoding::Window { precision, horizon } => {
                let shape = Shape::new(&circuit.program, self.question, horizon, precision);
                let mut window = Window::new(&mut rules, circuit, shape, cancel)?;
                // A `#whenever` may ask something of an idle step.
                if goal
                    .property()
                    .is_none_or(|id| circuit.program.properties()[id].mode != Mode::Whenever)
                {
                    window.forbid_idling(&mut rules);
                }
                (window.pose(&mut rules, goal, per_node, cancel)?, Some(window))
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
