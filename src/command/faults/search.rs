//! Asks clingo for sets of faults, the smallest first.

use itertools::Itertools;

use super::fault::Fault;
use super::unroll::{Aim, Runs};
use crate::asp::{Lit, Rules};
use crate::cancel::CancelToken;
use crate::data::Ordered;
use crate::encode::tuned::Frame;
use crate::ground::{Input, Signal};
use crate::solver::{Answer, Failure, Solver};

pub(super) struct Search {
    solver: Solver,
    /// The faults that bear on an aim. Sorted.
    faults: Vec<(Fault, Lit)>,
    /// Indexed by [`Aim`].
    aims: [Lit; 5],
    /// No counterexample that is left has fewer faults.
    fewest: usize,
}

impl Search {
    /// Unless it `asks_owed`, it finds no run for the aims from [`Aim::GoalOwed`] on. That spares
    /// the solver their gates.
    pub(super) fn new(
        mut runs: Runs,
        crashes: usize,
        asks_owed: bool,
        cancel: &CancelToken,
    ) -> Result<Self, Failure> {
        if !asks_owed {
            runs.aims[Aim::GoalOwed as usize..].fill(Signal::FALSE);
        }
        let mut rules = Rules::default();
        let (mut frame, mut faults) = (Frame::default(), Vec::new());
        frame.extend(&mut rules, &runs.gates, runs.aims, |rules, input| {
            let Input::Receipt(at) = input else { unreachable!("the only inputs are faults") };
            let chosen = rules.choose([]);
            faults.push((runs.faults[*at], chosen));
            chosen
        });
        faults.sort_unstable();
        let crashing = faults.iter().filter_map(|(fault, lit)| Some((fault.crashed()?, *lit)));
        let mut crashed = Vec::new();
        for (_, times) in crashing.into_group_map().into_iter().ordered() {
            rules.require_at_most(1, times.iter().copied());
            crashed.push(rules.any(times));
        }
        rules.require_at_most(crashes, crashed);
        let aims = runs.aims.map(|signal| frame.get(signal));
        Ok(Self { solver: Solver::new(rules, cancel)?, faults, aims, fewest: 1 })
    }

    /// Some set of faults, of any size.
    pub(super) fn any(&mut self, aim: Aim) -> Result<Option<Vec<Fault>>, Failure> {
        self.solve(aim, None)
    }

    /// A smallest counterexample, given that `known` is one.
    pub(super) fn shrink(&mut self, known: Vec<Fault>) -> Result<Vec<Fault>, Failure> {
        while self.fewest < known.len() {
            let faults = self.faults.iter().map(|(_, lit)| *lit);
            let more = self.solver.rules.at_least(self.fewest + 1, faults);
            if let Some(found) = self.solve(Aim::Violation, Some(!more))? {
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

    fn solve(&mut self, aim: Aim, also: Option<Lit>) -> Result<Option<Vec<Fault>>, Failure> {
        // A counterexample counts only in a run whose values are all exact.
        let exact = matches!(aim, Aim::Violation).then_some(!self.aims[Aim::EvalError as usize]);
        let assumed = [self.aims[aim as usize]].into_iter().chain(exact).chain(also).collect_vec();
        match self.solver.solve(&assumed, None)? {
            Answer::Model(model) => {
                let chosen = self.faults.iter().filter(|(_, lit)| model[*lit]);
                Ok(Some(chosen.map(|(fault, _)| *fault).collect()))
            }
            Answer::NoModel => Ok(None),
            Answer::Undecided => Err(Failure::Clingo("a search with no limit gave up".into())),
        }
    }
}
