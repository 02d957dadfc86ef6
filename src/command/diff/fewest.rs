//! The SZ lasso with another output that has the fewest messages into the past.

use super::minimise::minimise;
use crate::asp::Rules;
use crate::cancel::CancelToken;
use crate::encode::Goal;
use crate::encode::tuned::{Shape, Window, pose};
use crate::ground::Circuit;
use crate::model::trace::{Output, Trace};
use crate::query::Error;
use crate::solver::{Answer, Solver};

/// The conflicts of one attempt to do with fewer. More shows the fewest in larger programs, later.
const CONFLICTS: u32 = 50_000;

#[derive(Clone, Debug)]
pub(super) struct Fewest {
    /// As [`Window::messages_into_past`] counts them.
    pub(super) cost: usize,
    /// The horizon at which it was found.
    pub(super) horizon: usize,
    /// No lasso of up to so many steps a node has fewer. `None` if that was not settled.
    pub(super) shown_up_to: Option<usize>,
}

/// Tries each horizon up to that of `shape`, until one message is enough. Each better lasso is offered at once.
pub(super) fn find(
    circuit: &Circuit,
    shape: Shape,
    (causal, per_node): (&Output, bool),
    offer: &mut dyn FnMut(Trace) -> Result<(), Error>,
    cancel: &CancelToken,
) -> Result<Option<Fewest>, Error> {
    let mut best = None::<Fewest>;
    for horizon in 1..=shape.horizon {
        let mut rules = Rules::default();
        let mut window = Window::new(&mut rules, circuit, Shape { horizon, ..shape }, cancel)?;
        let output = pose(&mut rules, circuit, &mut window, Goal::Outputs, per_node);
        rules.forbid(output.exactly(causal));
        let costs = window.messages_into_past(&mut rules);
        best.iter().for_each(|best| rules.require_at_most(best.cost - 1, costs.iter().copied()));
        let mut solver = Solver::new(rules, cancel)?;
        let is_settled = match solver.solve(&[], best.as_ref().map(|_| CONFLICTS))? {
            Answer::Model(model) => {
                let (model, is_least) =
                    minimise(&mut solver, model, &costs, Some(CONFLICTS), &mut |_| Ok(()))?;
                offer(window.trace(|lit| model[lit]))?;
                let cost = costs.iter().filter(|lit| model[**lit]).count();
                best = Some(Fewest { cost, horizon, shown_up_to: None });
                is_least
            }
            Answer::NoModel => true,
            Answer::Undecided => break,
        };
        if let Some(best) = &mut best {
            best.shown_up_to = is_settled.then_some(horizon).or(best.shown_up_to);
            if best.cost <= 1 {
                break;
            }
        }
    }
    Ok(best)
}
