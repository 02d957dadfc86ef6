//! The closest two lassos with different outputs.
//!
//! `check` says whether there are any. Then two exact windows in one solver are asked for a pair at
//! each horizon in turn, and at the first that has one, for ever fewer receipts that differ.

use std::time::Duration;

use itertools::{Itertools, iproduct};

use crate::asp::{Lit, Rules};
use crate::cancel::{CancelToken, Stop};
use crate::data::{Fact, Time};
use crate::encode::Goal;
use crate::encode::tuned::{Extent, Precision, Shape, Window, pose};
use crate::ground::Circuit;
use crate::judge::replay;
use crate::model::interpreter::Interpreter;
use crate::model::trace::{Semantics, Trace};
use crate::pool;
use crate::program::{Feature, Program, Requirement};
use crate::query::check::check_until;
use crate::query::compare::{distance, plainer};
use crate::query::explanations::{Explanations, Form};
use crate::query::{Error, Options, Report, Verdict};
use crate::solver::{Answer, Assignment, Solver};

/// How long the search may take if no timeout is given. It has a pair to show all along.
const USUAL_TIMEOUT: Duration = Duration::from_secs(30);

/// The conflicts that one attempt to drop idle steps may take. More give shorter runs, later.
const SHORTENING: u32 = 2_000;

/// What `diff` finds.
#[derive(Debug)]
pub(super) struct Closest {
    /// The verdicts, without the properties.
    pub(super) report: Report,
    /// A causal lasso and another: causal if the program is inconsistent, else SZ.
    pub(super) pair: Option<[Trace; 2]>,
    pub(super) why: Explanations,
    /// The limit that ended the search, if the pair may not be the closest.
    pub(super) stopped: Option<Stop>,
}

/// Whether two runs of a program with this feature are as far apart as their receipts and choices are.
fn handles(feature: Feature) -> bool {
    feature != Feature::Assertion && Window::handles(feature)
}

pub(super) fn closest(
    program: &Program,
    options: &Options,
    form: Form,
    cancel: &CancelToken,
) -> Result<Closest, Error> {
    if let Some(feature) = program.unhandled(None, handles) {
        return Err(Error::Internal(format!("`diff` has no distance for {feature:?}")));
    }
    let require = Some(vec![Requirement::Consistent, Requirement::Tolerant]);
    let only = vec!["consistent".to_owned(), "tolerant".to_owned()];
    let verdicts_only = Options { require, only, max_outputs: 2, ..options.clone() };
    let report = check_until(&program.with_properties([]), &verdicts_only, cancel)?;
    let Some(known) = &report.counterexample else {
        return Ok(Closest { report, pair: None, why: Explanations::default(), stopped: None });
    };
    let known = known.each_ref().map(|found| &found.witness);
    let search = Search {
        program: &report.program,
        second: if report.consistent == Verdict::No { Semantics::Causal } else { Semantics::Sz },
        known,
        options: Options { horizon: report.horizon, ..options.clone() },
    };
    let mut best = known.map(Trace::clone);
    let ended = match options.limits.timeout {
        Some(_) => search.run(&mut best, cancel),
        None => pool::with_timeout(cancel, USUAL_TIMEOUT, |cancel| search.run(&mut best, cancel)),
    };
    let stopped = match ended {
        Ok(()) => None,
        Err(Error::Stopped(stop)) => Some(stop),
        Err(error) => return Err(error),
    };
    let why =
        Explanations::of_pair(&report.program, best.each_ref(), report.per_node, form, cancel);
    Ok(Closest { report, pair: Some(best), why, stopped })
}

struct Search<'a> {
    program: &'a Program,
    second: Semantics,
    known: [&'a Trace; 2],
    options: Options,
}

impl Search<'_> {
    /// Each better pair replaces `best` at once, so that it is not lost if the work is stopped.
    fn run(&self, best: &mut [Trace; 2], cancel: &CancelToken) -> Result<(), Error> {
        let max_int = self.options.max_int(self.program);
        let mut enough = self.known[0].horizon().max(self.known[1].horizon());
        if self.second == Semantics::Sz && self.program.unfree_messages().next().is_some() {
            // A smaller horizon may leave fewer channels free.
            enough = self.options.horizon;
        }
        let circuit =
            Circuit::new(&self.options.faults().prepare(self.program), enough, max_int, cancel)?;
        let interpreter = Interpreter::new(self.program, max_int);
        for horizon in 1..=enough {
            self.options.progress.report(&format!("the closest pair at horizon {horizon}"));
            let mut pairs =
                PairSolver::new(&circuit, self.shapes(horizon), self.options.per_node, cancel)?;
            let Answer::Model(model) = pairs.solver.solve(&[], None)? else { continue };
            let (receipts, steps) = (pairs.differing.clone(), pairs.steps.clone());
            let mut offer = |pairs: &PairSolver<'_>, model: &Assignment| {
                let pair = pairs.traces(model);
                self.confirm(&interpreter, &pair)?;
                if horizon < enough
                    || distance(Some(self.program), pair.each_ref())
                        <= distance(Some(self.program), self.known)
                {
                    *best = pair.map(|trace| plainer(&interpreter, trace, self.options.faults()));
                }
                Ok(())
            };
            offer(&pairs, &model)?;
            let model = pairs.minimise(model, &receipts, None, &mut offer)?;
            return match pairs.minimise(model, &steps, Some(SHORTENING), &mut offer) {
                Ok(_) | Err(Error::Stopped(_)) => Ok(()),
                Err(error) => Err(error),
            };
        }
        Err(Error::Internal("the exact encoding lacks two lassos that `check` found".into()))
    }

    /// Each lasso gets no more faults than the known one on its side, which has as few as possible.
    /// A fault that changes no output would often bring two runs closer, and only mislead.
    fn shapes(&self, horizon: usize) -> [Shape; 2] {
        let (extent, precision) = (Extent::Lasso, Precision::Paired);
        let shape = |semantics, known: &Trace| Shape {
            semantics,
            faults: known.faults(self.program),
            horizon,
            extent,
            precision,
        };
        [shape(Semantics::Causal, self.known[0]), shape(self.second, self.known[1])]
    }

    /// Both lassos must pass their replay, and have different outputs.
    fn confirm(&self, interpreter: &Interpreter, pair: &[Trace; 2]) -> Result<(), Error> {
        for trace in pair {
            let replayed = replay(interpreter, trace, self.options.faults());
            replayed
                .map_err(|why| Error::Internal(format!("a witness fails its replay: {why}")))?;
        }
        let is_output = |relation| self.program.signature(relation).output;
        if pair.iter().map(|trace| trace.output(is_output, self.options.per_node)).all_equal() {
            return Err(Error::Internal("two lassos that should differ have one output".into()));
        }
        Ok(())
    }
}

/// A solver whose models are two lassos with different outputs.
struct PairSolver<'a> {
    solver: Solver,
    windows: [Window<'a>; 2],
    /// For each receipt and choice, that only one of them has it.
    differing: Vec<Lit>,
    /// For each step of either, that it is taken.
    steps: Vec<Lit>,
}

impl<'a> PairSolver<'a> {
    fn new(
        circuit: &'a Circuit,
        shapes: [Shape; 2],
        per_node: bool,
        cancel: &CancelToken,
    ) -> Result<Self, Error> {
        let mut rules = Rules::default();
        let [left, right] = shapes.map(|shape| Window::new(&mut rules, circuit, shape, cancel));
        let mut windows = [left?, right?];
        let [left, right] = windows
            .each_mut()
            .map(|window| pose(&mut rules, circuit, window, Goal::Outputs, per_node));
        let outputs: Vec<_> = left
            .literals()
            .zip(right.literals())
            .map(|lits| differ(&mut rules, lits.into()))
            .collect();
        rules.forbid(outputs.into_iter().map(|differs| !differs));
        let times = (0..shapes[0].horizon).map(Time::new);
        let receipts = iproduct!(circuit.channels.indices(), times.clone());
        let differing = receipts.map(|(channel, time)| {
            differ(&mut rules, windows.each_ref().map(|window| window.receives(channel, time)))
        });
        let mut differing = differing.collect_vec();
        for ((node, gates), time) in iproduct!(circuit.nodes.iter_enumerated(), times.clone()) {
            differing.push(differ(
                &mut rules,
                windows.each_ref().map(|window| window.restarts(node, time)),
            ));
            let is_chosen = |fact: &Fact| {
                circuit.program.is_chosen(fact.relation) && !fact.relation.is_hidden()
            };
            for (_, signal) in gates.facts.iter().filter(|(fact, _)| is_chosen(fact)) {
                let held = windows.each_mut().map(|window| {
                    let holds = window.holds(&mut rules, node, time, *signal);
                    rules.all([holds, window.live(node, time)])
                });
                differing.push(differ(&mut rules, held));
            }
        }
        let steps = iproduct!(&windows, circuit.nodes.indices(), times);
        let steps = steps.map(|(window, node, time)| window.live(node, time)).collect();
        Ok(Self { solver: Solver::new(rules, cancel)?, windows, differing, steps })
    }

    fn traces(&self, model: &Assignment) -> [Trace; 2] {
        self.windows.each_ref().map(|window| window.trace(|lit| model[lit]))
    }

    /// Halves the gap between what is refuted and what is reached, until as few of `costs` hold as
    /// can. No later model has more.
    fn minimise(
        &mut self,
        mut model: Assignment,
        costs: &[Lit],
        conflicts: Option<u32>,
        offer: &mut dyn FnMut(&Self, &Assignment) -> Result<(), Error>,
    ) -> Result<Assignment, Error> {
        let cost = |model: &Assignment| costs.iter().filter(|&&lit| model[lit]).count();
        let mut least = 0;
        while least < cost(&model) {
            let most = least.midpoint(cost(&model) - 1);
            let more = self.solver.rules.at_least(most + 1, costs.iter().copied());
            match self.solver.solve(&[!more], conflicts)? {
                Answer::Model(better) => {
                    offer(self, &better)?;
                    model = better;
                }
                Answer::NoModel | Answer::Undecided => least = most + 1,
            }
        }
        self.solver.rules.require_at_most(cost(&model), costs.iter().copied());
        Ok(model)
    }
}

fn differ(rules: &mut Rules, [left, right]: [Lit; 2]) -> Lit {
    rules.define([[left, !right], [!left, right]])
}
