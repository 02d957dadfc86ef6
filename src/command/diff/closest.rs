//! The closest two lassos with different outputs.
//!
//! `check` says whether there are any. Then two exact windows in one solver are asked for a pair at
//! each horizon in turn, and at the first that has one, for ever fewer receipts that differ.

use std::sync::mpsc::{self, Sender};
use std::time::{Duration, Instant};

use itertools::{Itertools, iproduct};

use crate::asp::{Lit, Rules};
use crate::cancel::{CancelToken, Stop, supervise};
use crate::data::Time;
use crate::encode::Goal;
use crate::encode::tuned::{Extent, Precision, Shape, Window, pose};
use crate::ground::Circuit;
use crate::judge::replay;
use crate::model::interpreter::Interpreter;
use crate::model::trace::{Semantics, Trace};
use crate::program::{Program, Requirement};
use crate::query::compare::{distance, plainer};
use crate::query::{Error, Options, Report, Verdict, check};
use crate::solver::{Answer, Assignment, Solver};

/// How long the search may take if no timeout is given. It has a pair to show all along.
const PATIENCE: Duration = Duration::from_secs(30);

/// The conflicts that one attempt to drop idle steps may take.
const TIDYING: u32 = 2_000;

/// What `diff` finds.
#[derive(Clone, Debug)]
pub(crate) struct Closest {
    /// The verdicts, without the properties.
    pub(crate) report: Report,
    /// A causal lasso and another: causal if the program is inconsistent, else SZ.
    pub(crate) pair: Option<[Trace; 2]>,
    /// The limit that ended the search, if the pair may not be the closest.
    pub(crate) stopped: Option<Stop>,
}

pub(crate) fn closest(program: &Program, options: &Options) -> Result<Closest, Error> {
    let start = Instant::now();
    let require = Some(vec![Requirement::Consistent, Requirement::Tolerant]);
    let verdicts_only = Options { require, max_outputs: 2, ..options.clone() };
    let report = check(&program.with_properties([]), &verdicts_only)?;
    let Some(known) = report.counterexample.clone() else {
        return Ok(Closest { report, pair: None, stopped: None });
    };
    let known = known.map(|found| found.witness);
    let mut options = options.remaining(start);
    options.horizon = report.horizon;
    options.limits.timeout.get_or_insert(PATIENCE);
    let (improved, improvements) = mpsc::channel();
    let search = Search {
        program: report.program.clone(),
        second: if report.consistent == Verdict::No { Semantics::Causal } else { Semantics::Sz },
        known: known.clone(),
        options: options.clone(),
        improved,
    };
    let stopped = match supervise(&options.limits, move |cancel| search.run(&cancel)) {
        Ok(Ok(())) => None,
        Ok(Err(Error::Stopped(stop))) | Err(stop) => Some(stop),
        Ok(Err(error)) => return Err(error),
    };
    Ok(Closest { report, pair: Some(improvements.try_iter().last().unwrap_or(known)), stopped })
}

struct Search {
    program: Program,
    second: Semantics,
    known: [Trace; 2],
    options: Options,
    /// Gets each pair that is better than the last, so that none is lost if the work is stopped.
    improved: Sender<[Trace; 2]>,
}

impl Search {
    fn run(&self, cancel: &CancelToken) -> Result<(), Error> {
        let max_int = self.options.max_int(&self.program);
        let mut enough = self.known[0].horizon().max(self.known[1].horizon());
        if self.second == Semantics::Sz && self.program.unfree_messages().next().is_some() {
            // A smaller horizon may leave fewer channels free.
            enough = self.options.horizon;
        }
        let circuit = Circuit::new(&self.program, enough, max_int, cancel)?;
        let interpreter = Interpreter::new(&self.program, max_int);
        for horizon in 1..=enough {
            self.options.progress.report(&format!("the closest pair at horizon {horizon}"));
            let mut twins =
                Twins::new(&circuit, self.shapes(horizon), self.options.per_node, cancel)?;
            let Answer::Model(model) = twins.solver.solve(&[], None)? else { continue };
            let (receipts, steps) = (twins.differing.clone(), twins.steps.clone());
            let mut offer = |twins: &Twins<'_>, model: &Assignment| {
                self.offer(&interpreter, twins.traces(model), horizon < enough)
            };
            offer(&twins, &model)?;
            let model = twins.minimise(model, &receipts, None, &mut offer)?;
            return match twins.minimise(model, &steps, Some(TIDYING), &mut offer) {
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
            faults: known.faults(),
            horizon,
            extent,
            precision,
        };
        [shape(Semantics::Causal, &self.known[0]), shape(self.second, &self.known[1])]
    }

    fn offer(&self, interpreter: &Interpreter, pair: [Trace; 2], lower: bool) -> Result<(), Error> {
        for trace in &pair {
            let replayed = replay(interpreter, trace, self.options.faults());
            replayed
                .map_err(|why| Error::Internal(format!("a witness fails its replay: {why}")))?;
        }
        let is_output = |relation| self.program.signature(relation).output;
        if pair.iter().map(|trace| trace.output(is_output, self.options.per_node)).all_equal() {
            return Err(Error::Internal("two lassos that should differ have one output".into()));
        }
        if lower || distance(pair.each_ref()) <= distance(self.known.each_ref()) {
            let pair = pair.map(|trace| plainer(interpreter, trace, self.options.faults()));
            // Nobody listens once the work has been left behind.
            self.improved.send(pair).ok();
        }
        Ok(())
    }
}

/// A solver whose models are two lassos with different outputs.
struct Twins<'a> {
    solver: Solver,
    windows: [Window<'a>; 2],
    /// For each receipt, that only one of them has it.
    differing: Vec<Lit>,
    /// For each step of either, that it is taken.
    steps: Vec<Lit>,
}

impl<'a> Twins<'a> {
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
        let differing = differing.collect();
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
        offer: &mut impl FnMut(&Self, &Assignment) -> Result<(), Error>,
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
