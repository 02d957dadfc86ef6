//! Decides which `=` and `in` bind and which compare, whatever order they are written in.
//!
//! A pattern does both. With `t` bound, `(n, w) = t` binds `n` and `w` to the items of `t`, and then
//! compares the tuple of those with `t`.

use std::collections::BTreeSet;

use index_vec::{IndexVec, index_vec};

use crate::program::{Atom, Binding, Body, Comparison, Expr, Operation, Var};

/// One way to read an equation as a binding.
struct Candidate {
    equation: usize,
    target: Var,
    value: Expr,
    /// The target is an item of a pattern, so the equation must still be tested.
    is_item: bool,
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
        let Candidate { equation, target, ref value, is_item, .. } = candidates[index];
        if std::mem::replace(&mut bound[target], true) {
            continue;
        }
        binds[equation] |= !is_item;
        let span = equations[equation].span;
        body.bindings.push(Binding { target, value: value.clone(), span });
        for &index in &waiting[target] {
            candidates[index].missing -= 1;
            ready.extend(candidates[index].rank(index));
        }
    }
    let tests = equations.into_iter().zip(binds).filter(|(_, binds)| !binds);
    body.comparisons.extend(tests.map(|(equation, _)| match equation.right {
        Expr::Member(set) => Comparison::has(true, equation.left, *set, equation.span),
        _ => equation,
    }));

    bound
}

fn candidates(equations: &[Comparison]) -> Vec<Candidate> {
    let mut candidates = Vec::new();
    for (equation, Comparison { left, right, .. }) in equations.iter().enumerate() {
        let mut open = vec![(right, left.clone(), false), (left, right.clone(), false)];
        while let Some((side, value, is_item)) = open.pop() {
            match side {
                &Expr::Var(target) => {
                    candidates.push(Candidate { equation, target, value, is_item, missing: 0 })
                }
                Expr::Apply(Operation::Tuple, items) => {
                    let item = |at| Expr::Apply(Operation::Item(at), vec![value.clone()]);
                    open.extend(items.iter().enumerate().map(|(at, side)| (side, item(at), true)));
                }
                _ => {}
            }
        }
    }
    candidates
}

impl Candidate {
    /// Its place in the queue, once it can be evaluated. A set is gone through only if nothing else
    /// gives the value.
    fn rank(&self, index: usize) -> Option<((bool, bool), usize)> {
        let is_member = matches!(self.value, Expr::Member(_));
        (self.missing == 0).then(|| ((is_member, self.value.is_arithmetic()), index))
    }
}
