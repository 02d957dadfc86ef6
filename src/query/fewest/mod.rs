//! An SZ window with as few messages into the past as its aim allows.

mod minimise;

pub(crate) use self::minimise::minimise;
use crate::asp::Rules;
use crate::cancel::CancelToken;
use crate::encode::Goal;
use crate::encode::tuned::{Shape, Window};
use crate::ground::Circuit;
use crate::model::trace::{Output, Trace};
use crate::program::PropertyId;
use crate::query::Error;
use crate::solver::{Answer, Solver};

/// What the window must show.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Aim<'a> {
    Output(&'a Output),
    OtherThan(&'a Output),
    Property(PropertyId),
}

impl Aim<'_> {
    pub(crate) fn goal(self) -> Goal {
        match self {
            Self::Output(_) | Self::OtherThan(_) => Goal::Outputs,
            Self::Property(id) => Goal::Property(id),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Fewest {
    /// As [`Window::messages_into_past`] counts them.
    pub(crate) cost: usize,
    /// The horizon at which it was found.
    pub(crate) horizon: usize,
    /// No window of up to so many steps a node has fewer. `None` if that was not settled.
    pub(crate) shown_up_to: Option<usize>,
}

pub(crate) struct Search<'a> {
    pub(crate) circuit: &'a Circuit,
    /// It is exact.
    pub(crate) shape: Shape,
    pub(crate) aim: Aim<'a>,
    pub(crate) per_node: bool,
    /// What one call of the solver may take.
    pub(crate) conflicts: u32,
}

impl Search<'_> {
    /// Tries each horizon up to that of the shape, until one message is enough. Each better window is offered at once.
    pub(crate) fn run(
        &self,
        offer: &mut dyn FnMut(Trace) -> Result<(), Error>,
        cancel: &CancelToken,
    ) -> Result<Option<Fewest>, Error> {
        let (mut best, conflicts) = (None::<Fewest>, Some(self.conflicts));
        for horizon in 1..=self.shape.horizon {
            let mut rules = Rules::default();
            let mut window =
                Window::new(&mut rules, self.circuit, Shape { horizon, ..self.shape }, cancel)?;
            let output = window.pose(&mut rules, self.aim.goal(), self.per_node, cancel)?;
            match self.aim {
                Aim::Output(wanted) => {
                    output.exactly(wanted).into_iter().for_each(|lit| rules.forbid([!lit]))
                }
                Aim::OtherThan(known) => rules.forbid(output.exactly(known)),
                Aim::Property(_) => {}
            }
            let costs = window.messages_into_past(&mut rules);
            best.iter()
                .for_each(|best| rules.require_at_most(best.cost - 1, costs.iter().copied()));
            let mut solver = Solver::new(rules, cancel)?;
            let is_settled = match solver.solve(&[], conflicts)? {
                Answer::Model(model) => {
                    let (model, is_least) =
                        minimise(&mut solver, model, &costs, conflicts, &mut |_| Ok(()))?;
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
}
