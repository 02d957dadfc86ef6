//! Asks clingo for sets of faults, the smallest first.

use itertools::Itertools;

use super::fault::Fault;
use super::unroll::Runs;
use crate::asp::{Lit, Rules};
use crate::cancel::CancelToken;
use crate::encode::tuned::Frame;
use crate::ground::{Input, Signal};
use crate::solver::{Answer, Failure, Solver};

/// What a set of faults is wanted for.
#[derive(Clone, Copy)]
pub(super) enum Aim {
    /// A counterexample, in a run whose values are all exact.
    Violation,
    EvalError,
    /// A run that ends with a goal in `pre`.
    GoalOwed,
    /// A run that ends with any tuple in `pre`.
    Owed,
    /// A run that ends with any tuple in `pre` and not in `post`.
    Unmet,
}

pub(super) struct Search {
    solver: Solver,
    /// The faults that bear on an aim. Sorted.
    faults: Vec<(Fault, Lit)>,
    violation: Lit,
    eval_error: Lit,
    /// Those of the aims from [`Aim::GoalOwed`] on.
    owing: [Lit; 3],
    /// No counterexample that is left has fewer faults.
    fewest: usize,
}

impl Search {
    /// Unless it `asks_owed`, it finds no run for the aims from [`Aim::GoalOwed`] on. That spares
    /// the solver their gates.
    pub(super) fn new(
        runs: &Runs,
        crashes: usize,
        asks_owed: bool,
        cancel: &CancelToken,
    ) -> Result<Self, Failure> {
        let owing = [runs.goal_owed, runs.owed, runs.unmet];
        let owing = if asks_owed { owing } else { [Signal::FALSE; 3] };
        let aims = [runs.violation, runs.eval_error].into_iter().chain(owing);
        let mut rules = Rules::default();
        let (mut frame, mut faults) = (Frame::default(), Vec::new());
        frame.extend(&mut rules, &runs.gates, aims, |rules, input| {
            let Input::Receipt(at) = input else { unreachable!("the only inputs are faults") };
            let chosen = rules.choose([]);
            faults.push((runs.faults[*at], chosen));
            chosen
        });
        faults.sort_unstable();
        let crashing = faults.iter().filter_map(|(fault, lit)| Some((fault.crashed()?, *lit)));
        let mut crashed = Vec::new();
        for (_, times) in crashing.into_group_map().into_iter().sorted() {
            rules.require_at_most(1, times.iter().copied());
            crashed.push(rules.any(times));
        }
        rules.require_at_most(crashes, crashed);
        let (violation, eval_error) = (frame.get(runs.violation), frame.get(runs.eval_error));
        let owing = owing.map(|signal| frame.get(signal));
        Ok(Self {
            solver: Solver::new(rules, cancel)?,
            faults,
            violation,
            eval_error,
            owing,
            fewest: 1,
        })
    }

    /// Some set of faults, of any size.
    pub(super) fn any(&mut self, aim: Aim) -> Result<Option<Vec<Fault>>, Failure> {
        let [goal_owed, owed, unmet] = self.owing;
        match aim {
            Aim::Violation => self.solve(&[self.violation, !self.eval_error]),
            Aim::EvalError => self.solve(&[self.eval_error]),
            Aim::GoalOwed => self.solve(&[goal_owed]),
            Aim::Owed => self.solve(&[owed]),
            Aim::Unmet => self.solve(&[unmet]),
        }
    }

    /// A smallest counterexample, given that `known` is one.
    pub(super) fn shrink(&mut self, known: Vec<Fault>) -> Result<Vec<Fault>, Failure> {
        while self.fewest < known.len() {
            let faults = self.faults.iter().map(|(_, lit)| *lit);
            let more = self.solver.rules.at_least(self.fewest + 1, faults);
            if let Some(found) = self.solve(&[self.violation, !self.eval_error, !more])? {
                return Ok(found);
            }
            self.fewest += 1;
        }
        Ok(known)
    }

    /// Rules out every set that has all of `found`.
    pub(super) fn exclude(&mut self, found: &[Fault]) {
        let faults = self.faults.iter().filter(|(fault, _)| found.contains(fault));
        self.solver.rules.forbid(faults.map(|(_, lit)| *lit));
    }

    fn solve(&mut self, assumed: &[Lit]) -> Result<Option<Vec<Fault>>, Failure> {
        match self.solver.solve(assumed, None)? {
            Answer::Model(model) => {
                let chosen = self.faults.iter().filter(|(_, lit)| model[*lit]);
                Ok(Some(chosen.map(|(fault, _)| *fault).collect()))
            }
            Answer::NoModel => Ok(None),
            Answer::Undecided => Err(Failure::Clingo("a search with no limit gave up".into())),
        }
    }
}
