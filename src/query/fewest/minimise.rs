//! Looks for a model in which as few of some literals hold as can.

use crate::asp::Lit;
use crate::query::Error;
use crate::solver::{Answer, Assignment, Solver};

/// Halves the gap between what is refuted and what is reached, and offers each better model. No later model
/// of the solver has more of `costs`. The result says whether `conflicts` were enough to show it the best.
pub(crate) fn minimise(
    solver: &mut Solver,
    mut model: Assignment,
    costs: &[Lit],
    conflicts: Option<u32>,
    offer: &mut dyn FnMut(&Assignment) -> Result<(), Error>,
) -> Result<(Assignment, bool), Error> {
    let cost = |model: &Assignment| costs.iter().filter(|&&lit| model[lit]).count();
    let (mut least, mut is_least) = (0, true);
    while least < cost(&model) {
        let most = least.midpoint(cost(&model) - 1);
        let more = solver.rules.at_least(most + 1, costs.iter().copied());
        match solver.solve(&[!more], conflicts)? {
            Answer::Model(better) => {
                offer(&better)?;
                model = better;
            }
            answer => (least, is_least) = (most + 1, matches!(answer, Answer::NoModel)),
        }
    }
    solver.rules.require_at_most(cost(&model), costs.iter().copied());
    Ok((model, is_least))
}
