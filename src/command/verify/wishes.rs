//! Improves a model greedily, within a fixed effort.

use crate::asp::Lit;
use crate::solver::{Answer, Assignment, Failure, Solver};

const SEARCHES: usize = 64;
const CONFLICTS: u32 = 1000;

/// A model of `assumed`, as `model` is, that has each wish which the earlier ones leave room for.
pub(super) fn grant(
    solver: &mut Solver,
    mut assumed: Vec<Lit>,
    mut model: Assignment,
    wishes: impl Iterator<Item = Lit>,
) -> Result<Assignment, Failure> {
    let mut searches = 0;
    for wish in wishes.filter(|wish| *wish != Lit::FALSE) {
        assumed.push(wish);
        if !model[wish] && searches < SEARCHES {
            searches += 1;
            if let Answer::Model(found) = solver.solve(&assumed, Some(CONFLICTS))? {
                model = found;
            }
        }
        assumed.pop_if(|wish| !model[*wish]);
    }
    Ok(model)
}
