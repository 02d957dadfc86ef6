//! Chooses the order in which a body's literals are joined, and the key of each lookup.

use std::cmp::Reverse;

use index_vec::{IndexVec, index_vec};
use itertools::Itertools;

use super::table::{Access, Layout, Slot};
use crate::data::{Relation, Value};
use crate::program::{Atom, Binding, Body, Comparator, Comparison, Expr, Program, Term, Var};

/// Nested loops, one for each positive atom and each `in` that binds. Every other literal is tested as early as it can be.
#[derive(Debug)]
pub(super) struct Plan {
    pub(super) variables: usize,
    /// What is tested before the first loop.
    pub(super) tests: Vec<Test>,
    pub(super) levels: Vec<Level>,
    /// The levels from here on change nothing that is wanted, so one way through them is enough.
    pub(super) settled: usize,
}

#[derive(Debug)]
pub(super) struct Level {
    pub(super) source: Source,
    pub(super) columns: Vec<Column>,
    /// Nothing reads what the atom binds, so one matching row is enough.
    pub(super) once: bool,
    pub(super) tests: Vec<Test>,
}

/// Where the rows of a loop come from.
#[derive(Debug)]
pub(super) enum Source {
    Relation(Probe),
    /// Each member is a row, for this variable.
    Set(Var, Expr),
}

/// A lookup in one relation.
#[derive(Debug)]
pub(super) struct Probe {
    pub(super) slot: Slot,
    pub(super) access: Access,
    pub(super) key: Vec<Expr>,
}

/// What is done with one column of a row.
#[derive(Clone, Copy, Debug)]
pub(super) enum Column {
    Bind(Var),
    SameAs(Var),
    Is(Value),
    Skip,
}

#[derive(Debug)]
pub(super) enum Test {
    Bind(Binding),
    Compare(Comparison),
    Absent(Probe),
}

impl Probe {
    /// Finds the rows that match `atom` once all its variables are bound.
    pub(super) fn ground(atom: &Atom, layout: &mut Layout) -> Self {
        Self::new(atom, layout, |var| Some(Expr::Var(var)))
    }

    fn new(atom: &Atom, layout: &mut Layout, known: impl Fn(Var) -> Option<Expr>) -> Self {
        let keyed = atom.args.iter().enumerate().filter_map(|(column, term)| match *term {
            Term::Var(var) => Some((column, known(var)?)),
            Term::Const(value) => Some((column, Expr::Const(value))),
            Term::Any => None,
        });
        let (columns, key) = keyed.unzip();
        let slot = layout.add(atom.relation);
        Self { slot, access: layout.access(slot, columns, atom.args.len()), key }
    }
}

impl Plan {
    /// A plan that finds all values of the `wanted` variables and every arithmetic error. Its
    /// outermost loop is the positive atom at position `first`, if that is given.
    pub(super) fn new(
        program: &Program,
        body: &Body,
        wanted: &[Var],
        mut first: Option<usize>,
        layout: &mut Layout,
    ) -> Self {
        let mut planner = Planner::new(body, wanted);
        let tests = planner.ready_tests(layout);
        let mut atoms = body.positive.iter().map(|atom| (atom, size(program, atom))).collect_vec();
        let (mut levels, mut settled) = (Vec::new(), 0);
        let fallible = body.has_arithmetic();
        loop {
            let is_open = fallible || wanted.iter().any(|&var| !planner.bound[var]);
            let members = if first.is_none() { planner.members(layout) } else { None };
            let level = members.or_else(|| {
                let next = first.take().or_else(|| planner.cheapest(&atoms))?;
                Some(planner.level(atoms.remove(next).0, layout))
            });
            let Some(level) = level else { break };
            settled += usize::from(is_open);
            levels.push(level);
        }
        Self { variables: body.variables.len(), tests, levels, settled }
    }
}

/// Whether an atom may match many rows, and whether it reads input, which may be large.
fn size(program: &Program, atom: &Atom) -> (bool, bool) {
    (atom.relation != Relation::id(), !program.signature(atom.relation).derived)
}

struct Planner<'a> {
    bound: IndexVec<Var, bool>,
    /// How often each variable stands in the body or is wanted.
    uses: IndexVec<Var, usize>,
    /// For each `x`, every `e` with `x == e`.
    equal: IndexVec<Var, Vec<&'a Expr>>,
    bindings: Vec<&'a Binding>,
    comparisons: Vec<&'a Comparison>,
    negative: Vec<&'a Atom>,
}

impl<'a> Planner<'a> {
    fn new(body: &'a Body, wanted: &[Var]) -> Self {
        let variables = body.variables.len();
        let mut uses = index_vec![0; variables];
        let compared = body.comparisons.iter().flat_map(|c| [&c.left, &c.right]);
        let exprs = body.bindings.iter().map(|binding| &binding.value).chain(compared);
        let in_atoms = body.atoms().flat_map(Atom::variables);
        for var in exprs.flat_map(Expr::variables).chain(in_atoms).chain(wanted.iter().copied()) {
            uses[var] += 1;
        }
        let mut equal: IndexVec<Var, _> = index_vec![Vec::new(); variables];
        let equalities = body.comparisons.iter().filter(|c| c.comparator == Comparator::Eq);
        for (side, other) in equalities.flat_map(|c| [(&c.left, &c.right), (&c.right, &c.left)]) {
            if let Expr::Var(var) = side {
                equal[*var].push(other);
            }
        }
        Self {
            bound: index_vec![false; variables],
            uses,
            equal,
            bindings: body.bindings.iter().collect(),
            comparisons: body.comparisons.iter().collect(),
            negative: body.negative.iter().collect(),
        }
    }

    /// An expression that gives the value of `var` from what is bound so far.
    fn known(&self, var: Var) -> Option<Expr> {
        if self.bound[var] {
            return Some(Expr::Var(var));
        }
        self.equal[var].iter().find(|expr| is_bound(expr, &self.bound)).map(|&expr| expr.clone())
    }

    fn is_known(&self, var: Var) -> bool {
        self.bound[var] || self.equal[var].iter().any(|expr| is_bound(expr, &self.bound))
    }

    fn cheapest(&self, atoms: &[(&Atom, (bool, bool))]) -> Option<usize> {
        atoms.iter().position_min_by_key(|&&(atom, (many, given))| {
            let mut open = atom.variables().filter(|&var| !self.is_known(var)).peekable();
            let keyed = atom.variables().filter(|&var| self.is_known(var)).count();
            let binds = open.peek().is_some();
            // `x == i + 1` finds x from i, and not i from x.
            let keyed_later = open.flat_map(|var| &self.equal[var]).any(|e| e.is_arithmetic());
            (binds, many, Reverse(keyed), keyed_later, given)
        })
    }

    fn level(&mut self, atom: &Atom, layout: &mut Layout) -> Level {
        let probe = Probe::new(atom, layout, |var| self.known(var));
        let once = atom.variables().all(|var| self.bound[var] || self.uses[var] == 1);
        let columns = atom.args.iter().map(|term| match *term {
            Term::Var(var) if std::mem::replace(&mut self.bound[var], true) => Column::SameAs(var),
            Term::Var(var) => Column::Bind(var),
            Term::Const(value) => Column::Is(value),
            Term::Any => Column::Skip,
        });
        Level {
            source: Source::Relation(probe),
            columns: columns.collect(),
            once,
            tests: self.ready_tests(layout),
        }
    }

    /// The loop over a set that is now known, if there is one.
    fn members(&mut self, layout: &mut Layout) -> Option<Level> {
        let at = self
            .bindings
            .iter()
            .position(|it| it.set().is_some_and(|set| is_bound(set, &self.bound)))?;
        let binding = self.bindings.remove(at);
        self.bound[binding.target] = true;
        let source = Source::Set(binding.target, binding.set()?.clone());
        Some(Level {
            source,
            columns: vec![Column::Bind(binding.target)],
            once: false,
            tests: self.ready_tests(layout),
        })
    }

    /// Takes the literals whose variables are now all bound.
    fn ready_tests(&mut self, layout: &mut Layout) -> Vec<Test> {
        let bound = &mut self.bound;
        let bindings = self.bindings.extract_if(.., |binding| {
            bound[binding.target] = is_bound(&binding.value, bound);
            bound[binding.target]
        });
        let mut tests = bindings.cloned().map(Test::Bind).collect_vec();
        let ready = |c: &mut &Comparison| is_bound(&c.left, bound) && is_bound(&c.right, bound);
        tests.extend(self.comparisons.extract_if(.., ready).cloned().map(Test::Compare));
        let negative = self.negative.extract_if(.., |atom| atom.variables().all(|var| bound[var]));
        tests.extend(negative.map(|atom| Test::Absent(Probe::ground(atom, layout))));
        tests
    }
}

fn is_bound(expr: &Expr, bound: &IndexVec<Var, bool>) -> bool {
    match expr {
        Expr::Var(var) => bound[*var],
        Expr::Const(_) => true,
        Expr::Binary(left, _, right) => is_bound(left, bound) && is_bound(right, bound),
        Expr::Apply(_, operands) => operands.iter().all(|it| is_bound(it, bound)),
        // It has no one value.
        Expr::Member(_) => false,
    }
}
