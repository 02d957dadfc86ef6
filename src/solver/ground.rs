//! Solves ground rules, again and again as more are added.

use std::ops::{ControlFlow, Index};

use super::Failure;
use super::ffi::{Control, End, Numbers};
use crate::asp::{Lit, Rules};
use crate::cancel::CancelToken;

/// The truth of every atom in one stable model.
#[derive(Clone, Debug)]
pub(crate) struct Assignment(Vec<bool>);

impl Index<Lit> for Assignment {
    type Output = bool;

    fn index(&self, lit: Lit) -> &bool {
        if self.0[lit.atom() - 1] != lit.is_negated() { &true } else { &false }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Answer {
    Model(Assignment),
    /// Proved: there is no model.
    NoModel,
    /// The effort ran out. What was learnt is kept for the next call.
    Undecided,
}

/// The rules of a solver, to which only definitions of new atoms and constraints can be added.
///
/// It has no way to add an edge. After a first search, clasp can find a cycle that is not there
/// among later edges: with 1→2, and 2→3 if p, a search, and then `:- not p` and 2→1 if q, it says
/// that there is no model. So all edges are in the rules that [`Solver::new`] is given.
#[derive(Debug)]
pub(crate) struct Refinements(Rules);

impl Refinements {
    pub(crate) fn atoms(&self) -> usize {
        self.0.atoms()
    }

    pub(crate) fn forbid(&mut self, body: impl IntoIterator<Item = Lit>) {
        self.0.forbid(body);
    }

    pub(crate) fn define<B>(&mut self, bodies: impl IntoIterator<Item = B>) -> Lit
    where
        B: IntoIterator<Item = Lit>,
    {
        self.0.define(bodies)
    }

    pub(crate) fn at_least(&mut self, bound: usize, lits: impl IntoIterator<Item = Lit>) -> Lit {
        self.0.at_least(bound, lits)
    }

    pub(crate) fn require_at_most(&mut self, most: usize, lits: impl IntoIterator<Item = Lit>) {
        self.0.require_at_most(most, lits);
    }
}

/// A ground program and the solver that works on it.
pub(crate) struct Solver {
    /// What is added here is part of the next search.
    pub(crate) rules: Refinements,
    control: Control,
    numbers: Numbers,
}

impl Solver {
    pub(crate) fn new(rules: Rules, cancel: &CancelToken) -> Result<Self, Failure> {
        // Preprocessing the clauses costs more than it saves on these encodings.
        let control = Control::new(&["--configuration=trendy", "--sat-prepro=no"], cancel)?;
        Ok(Self { rules: Refinements(rules), control, numbers: Numbers::default() })
    }

    /// A model of `assumed` in which no true literal of `few` can be made false, unless another is made true.
    pub(crate) fn minimal_model(
        &mut self,
        assumed: &[Lit],
        few: &[Lit],
    ) -> Result<Option<Assignment>, Failure> {
        let mut model = match self.solve(assumed, None)? {
            Answer::Model(model) => model,
            Answer::NoModel => return Ok(None),
            Answer::Undecided => unreachable!("the effort has no bound"),
        };
        for &tried in few {
            if model[tried] {
                let absent = few.iter().filter(|it| !model[**it] || **it == tried).map(|it| !*it);
                let assumed: Vec<_> = absent.chain(assumed.iter().copied()).collect();
                if let Answer::Model(smaller) = self.solve(&assumed, None)? {
                    model = smaller;
                }
            }
        }
        Ok(Some(model))
    }

    /// Looks for a model of `assumed`, for at most `conflicts` conflicts. Unlike a time limit, that
    /// gives the same answer on every run.
    pub(crate) fn solve(
        &mut self,
        assumed: &[Lit],
        conflicts: Option<u32>,
    ) -> Result<Answer, Failure> {
        let limit = conflicts.map_or("umax".to_owned(), |most| most.to_string());
        self.control.configure(c"solve.solve_limit", &limit)?;
        let mut found = None;
        let end = self.search(assumed, &mut |model| {
            found = Some(model);
            ControlFlow::Break(())
        })?;
        Ok(match (found, end) {
            (Some(model), _) => Answer::Model(model),
            (None, End::Exhausted) => Answer::NoModel,
            (None, End::Open) => Answer::Undecided,
        })
    }

    /// How many conflicts the last call of [`Self::solve`] met.
    pub(crate) fn conflicts(&mut self) -> Result<usize, Failure> {
        self.control.conflicts()
    }

    /// Shows `visit` one model for each value of the projected atoms, until it breaks.
    pub(crate) fn enumerate(
        mut self,
        mut visit: impl FnMut(Assignment) -> ControlFlow<()>,
    ) -> Result<(), Failure> {
        self.control.configure(c"solve.solve_limit", "umax")?;
        self.control.configure(c"solve.models", "0")?;
        self.control.configure(c"solve.project", "project")?;
        self.search(&[], &mut visit).map(drop)
    }

    fn search(
        &mut self,
        assumed: &[Lit],
        visit: &mut dyn FnMut(Assignment) -> ControlFlow<()>,
    ) -> Result<End, Failure> {
        self.control.load(&mut self.rules.0, &mut self.numbers)?;
        let assumed = assumed.iter().map(|lit| self.numbers.literal(*lit)).collect();
        self.control.solve(assumed, &mut |model| {
            let truth = self.numbers.all().map(|atom| model.is_true(atom));
            Ok(visit(Assignment(truth.collect::<Result<_, _>>()?)))
        })
    }
}
