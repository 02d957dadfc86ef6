//! Improves a model greedily, within a fixed effort.

use crate::asp::Lit;
use crate::solver::{Answer, Assignment, Failure, Solver};

/// More searches, or more conflicts in each, would satisfy more literals and take longer.
const SEARCHES: usize = 64;
const CONFLICTS: u32 = 1000;

/// A model of `assumed`, as `model` is, that has each `soft` literal that the earlier ones allow.
pub(super) fn satisfy(
    solver: &mut Solver,
    mut assumed: Vec<Lit>,
    mut model: Assignment,
    soft: impl Iterator<Item = Lit>,
) -> Result<Assignment, Failure> {
    let mut searches = 0;
    for lit in soft.filter(|lit| *lit != Lit::FALSE) {
        assumed.push(lit);
        if !model[lit] && searches < SEARCHES {
            searches += 1;
            if let Answer::Model(found) = solver.solve(&assumed, Some(CONFLICTS))? {
                model = found;
            }
        }
        assumed.pop_if(|lit| !model[*lit]);
    }
    Ok(model)
}
