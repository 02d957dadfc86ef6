//! Decides which `=` bind and which compare, whatever order they are written in.

use std::collections::BTreeSet;

use index_vec::{IndexVec, index_vec};

use crate::program::{Atom, Binding, Body, Comparison, Expr, Var};

/// One way to read an equation as a binding.
struct Candidate<'a> {
    equation: usize,
    target: Var,
    value: &'a Expr,
    /// How many of the occurrences of variables in `value` are still unbound.
    missing: usize,
}

/// Adds each of `equations` to the bindings or to the comparisons. Returns which variables are bound.
pub(super) fn settle(body: &mut Body, equations: Vec<Comparison>) -> IndexVec<Var, bool> {
    let mut bound = index_vec![false; body.variables.len()];
    body.positive.iter().flat_map(Atom::variables).for_each(|var| bound[var] = true);

    let mut candidates = candidates(&equations);
    let mut waiting: IndexVec<Var, Vec<usize>> = index_vec![Vec::new(); bound.len()];
    // Copies go first: they cannot fail, and make no new value.
    let mut ready = BTreeSet::new();
    for (index, candidate) in candidates.iter_mut().enumerate() {
        for var in candidate.value.variables().into_iter().filter(|&var| !bound[var]) {
            waiting[var].push(index);
            candidate.missing += 1;
        }
        ready.extend(candidate.rank(index));
    }

    let mut binds = vec![false; equations.len()];
    while let Some((_, index)) = ready.pop_first() {
        let Candidate { equation, target, value, .. } = candidates[index];
        if std::mem::replace(&mut bound[target], true) {
            continue;
        }
        binds[equation] = true;
        let span = equations[equation].span;
        body.bindings.push(Binding { target, value: value.clone(), span });
        for &index in &waiting[target] {
            candidates[index].missing -= 1;
            ready.extend(candidates[index].rank(index));
        }
    }
    let tests = equations.into_iter().zip(binds).filter(|(_, binds)| !binds);
    body.comparisons.extend(tests.map(|(equation, _)| equation));
    bound
}

fn candidates(equations: &[Comparison]) -> Vec<Candidate<'_>> {
    let mut candidates = Vec::new();
    for (equation, Comparison { left, right, .. }) in equations.iter().enumerate() {
        for (side, value) in [(left, right), (right, left)] {
            if let Expr::Var(target) = *side {
                candidates.push(Candidate { equation, target, value, missing: 0 });
            }
        }
    }
    candidates
}

impl Candidate<'_> {
    /// Its place in the queue, once it can be evaluated.
    fn rank(&self, index: usize) -> Option<(bool, usize)> {
        (self.missing == 0).then(|| (self.value.is_arithmetic(), index))
    }
}
