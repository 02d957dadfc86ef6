//! The order in which a body is joined.

use std::cmp::Reverse;

use index_vec::{IndexVec, index_vec};

use super::table::{Index, Layout};
use crate::program::{Atom, Body, Comparator, Expr, Term, Var};

/// An index, and the values to look up in it.
#[derive(Debug)]
pub(super) struct Probe {
    pub(super) index: Index,
    pub(super) key: Vec<Expr>,
}

/// Positions are those of the literals in the body.
#[derive(Debug)]
pub(super) enum Action {
    /// Matches a positive atom against the rows of the first probe whose key is defined. With no
    /// probe, the only row is the join's seed. `binds` has the columns that bind a variable.
    Match {
        position: usize,
        probes: Vec<Probe>,
        binds: Vec<bool>,
    },
    Bind(usize),
    Compare(usize),
}

/// The joins of one body: from nothing, and from a new fact at each positive atom.
#[derive(Debug)]
pub(super) struct Plans<'a> {
    pub(super) body: &'a Body,
    pub(super) whole: Vec<Action>,
    pub(super) seeded: Vec<Vec<Action>>,
    /// The facts that each negated atom speaks of.
    pub(super) negated: Vec<Probe>,
}

impl<'a> Plans<'a> {
    /// Only the atoms at `seeds` get a seeded join.
    pub(super) fn new(body: &'a Body, layout: &mut Layout, seeds: &[usize]) -> Self {
        let mut seeded: Vec<_> = body.positive.iter().map(|_| Vec::new()).collect();
        seeds.iter().for_each(|&at| seeded[at] = plan(body, Some(at), layout));
        let negated =
            body.negative.iter().map(|atom| probe(atom, layout, |var| Some(Expr::Var(var))));
        Self { body, seeded, negated: negated.collect(), whole: plan(body, None, layout) }
    }
}

/// Looks `atom` up by its constants, and by the variables for which `known` has a value.
fn probe(atom: &Atom, layout: &mut Layout, known: impl Fn(Var) -> Option<Expr>) -> Probe {
    let keyed = |(column, term): (usize, &Term)| match term {
        Term::Var(var) => Some((column, known(*var)?)),
        Term::Const(value) => Some((column, Expr::Const(*value))),
        Term::Any => None,
    };
    let (columns, key) = atom.args.iter().enumerate().filter_map(keyed).unzip();
    Probe { index: layout.index(atom.relation, columns), key }
}

/// Greedy: the atom with the most known variables comes next, and each test as soon as it can.
fn plan(body: &Body, seed: Option<usize>, layout: &mut Layout) -> Vec<Action> {
    let mut planner = Planner {
        body,
        bound: index_vec![false; body.variables.len()],
        atoms: (0..body.positive.len()).collect(),
        bindings: (0..body.bindings.len()).collect(),
        comparisons: (0..body.comparisons.len()).collect(),
        actions: Vec::new(),
    };
    if let Some(position) = seed {
        planner.add_match(position, Vec::new());
    }
    planner.add_tests();
    while let Some(position) = planner.best_atom() {
        let atom = &body.positive[position];
        let by_equation = probe(atom, layout, |var| planner.known(var));
        let by_variable = probe(atom, layout, |var| planner.bound[var].then_some(Expr::Var(var)));
        planner.add_match(position, vec![by_equation, by_variable]);
        planner.add_tests();
    }
    planner.actions
}

struct Planner<'a> {
    body: &'a Body,
    bound: IndexVec<Var, bool>,
    /// The literals that are still to be placed.
    atoms: Vec<usize>,
    bindings: Vec<usize>,
    comparisons: Vec<usize>,
    actions: Vec<Action>,
}

impl Planner<'_> {
    fn is_ready(&self, expr: &Expr) -> bool {
        expr.variables().iter().all(|var| self.bound[*var])
    }

    /// The variable itself once it is bound, or else what an `==` says that it must be.
    fn known(&self, var: Var) -> Option<Expr> {
        let comparisons = self.comparisons.iter().map(|at| &self.body.comparisons[*at]);
        let equations = comparisons.filter(|comparison| comparison.comparator == Comparator::Eq);
        let mut sides = equations.flat_map(|c| [(&c.left, &c.right), (&c.right, &c.left)]);
        match self.bound[var] {
            true => Some(Expr::Var(var)),
            false => sides
                .find(|(one, other)| **one == Expr::Var(var) && self.is_ready(other))
                .map(|s| s.1.clone()),
        }
    }

    fn best_atom(&self) -> Option<usize> {
        self.atoms.iter().copied().min_by_key(|at| {
            let atom = &self.body.positive[*at];
            let known = atom.variables().filter(|var| self.known(*var).is_some()).count();
            (known < atom.variables().count(), Reverse(known))
        })
    }

    fn add_match(&mut self, position: usize, probes: Vec<Probe>) {
        let binds = |term: &Term| matches!(term, Term::Var(var) if !std::mem::replace(&mut self.bound[*var], true));
        let binds = self.body.positive[position].args.iter().map(binds).collect();
        self.atoms.retain(|at| *at != position);
        self.actions.push(Action::Match { position, probes, binds });
    }

    fn add_tests(&mut self) {
        for at in std::mem::take(&mut self.bindings) {
            let binding = &self.body.bindings[at];
            if self.is_ready(&binding.value) {
                self.bound[binding.target] = true;
                self.actions.push(Action::Bind(at));
            } else {
                self.bindings.push(at);
            }
        }
        for at in std::mem::take(&mut self.comparisons) {
            let comparison = &self.body.comparisons[at];
            if self.is_ready(&comparison.left) && self.is_ready(&comparison.right) {
                self.actions.push(Action::Compare(at));
            } else {
                self.comparisons.push(at);
            }
        }
    }
}
