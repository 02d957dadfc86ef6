//! The closest two lassos with different outputs.
//!
//! `check` says whether there are any. If one is an SZ-model, it first gets as few messages into the past
//! as it can. Then two exact windows in one solver are asked for a pair at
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
use crate::query::fewest::{self, Aim, Fewest, minimise};
use crate::query::{Error, Options, Report, Verdict};
use crate::solver::{Answer, Assignment, Solver};

/// How long the search may take if no timeout is given. It has a pair to show all along.
const USUAL_TIMEOUT: Duration = Duration::from_secs(30);

/// The conflicts that one attempt to drop idle steps may take. More give shorter runs, later.
const SHORTENING: u32 = 2_000;

/// The conflicts of one attempt to do with fewer messages into the past. More shows the fewest in larger
/// programs, later.
const FEWEST: u32 = 50_000;

/// How many steps more than the known pair an SZ-model may take, so as to send fewer messages into the past.
const SLACK: usize = 4;

/// What `diff` finds.
#[derive(Debug)]
pub(super) struct Closest {
    /// The verdicts, without the properties.
    pub(super) report: Report,
    /// A causal lasso and another: causal if the program is inconsistent, else SZ.
    pub(super) pair: Option<[Trace; 2]>,
    /// If the other is an SZ-model, how few messages it sends into the past.
    pub(super) fewest: Option<Fewest>,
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
        return Ok(Closest {
            report,
            pair: None,
            fewest: None,
            why: Explanations::default(),
            stopped: None,
        });
    };
    let known = known.each_ref().map(|found| &found.witness);
    let search = Search {
        program: &report.program,
        second: if report.consistent == Verdict::No { Semantics::Causal } else { Semantics::Sz },
        known,
        options: Options { horizon: report.horizon, ..options.clone() },
    };
    let (mut best, mut fewest) = (known.map(Trace::clone), None);
    let ended = pool::with_default_timeout(&options.limits, cancel, USUAL_TIMEOUT, |cancel| {
        search.run(&mut best, &mut fewest, cancel)
    });
    let stopped = match ended {
        Ok(()) => None,
        Err(Error::Stopped(stop)) => Some(stop),
        Err(error) => return Err(error),
    };
    let why =
        Explanations::of_pair(&report.program, best.each_ref(), report.per_node, form, cancel);
    Ok(Closest { report, pair: Some(best), fewest, why, stopped })
}

struct Search<'a> {
    program: &'a Program,
    second: Semantics,
    known: [&'a Trace; 2],
    options: Options,
}

impl Search<'_> {
    /// Each better pair replaces `best` at once, so that it is not lost if the work is stopped.
    fn run(
        &self,
        best: &mut [Trace; 2],
        fewest: &mut Option<Fewest>,
        cancel: &CancelToken,
    ) -> Result<(), Error> {
        let Self { program, known, options, .. } = self;
        let (max_int, is_sz) = (options.max_int(program), self.second == Semantics::Sz);
        let mut enough = known[0].horizon().max(known[1].horizon());
        let deepest = if is_sz { options.horizon.clamp(enough, enough + SLACK) } else { enough };
        // A smaller horizon may leave fewer channels free.
        let grounded = if is_sz && program.unfree_messages().next().is_some() {
            options.horizon.max(deepest)
        } else {
            deepest
        };
        let circuit = Circuit::new(&options.faults().prepare(program), grounded, max_int, cancel)?;
        let interpreter = Interpreter::new(program, max_int);
        let mut keep = |pair: [Trace; 2]| {
            self.confirm(&interpreter, &pair)?;
            *best = pair.map(|trace| plainer(&interpreter, trace, options.faults()));
            Ok(())
        };
        if is_sz {
            options.progress.report("the fewest messages into the past");
            let causal =
                known[0].output(|relation| program.signature(relation).output, options.per_node);
            let offer = &mut |lasso| keep([known[0].clone(), lasso]);
            let search = fewest::Search {
                circuit: &circuit,
                shape: self.shapes(deepest)[1],
                aim: Aim::OtherThan(&causal),
                per_node: options.per_node,
                conflicts: FEWEST,
            };
            *fewest = search.run(offer, cancel)?;
            enough = fewest.as_ref().map_or(grounded, |it| it.horizon.max(known[0].horizon()));
        }
        for horizon in 1..=enough {
            options.progress.report(&format!("the closest pair at horizon {horizon}"));
            let most = fewest.as_ref().map(|it| it.cost);
            let PairSolver { mut solver, windows, differing, steps } =
                PairSolver::new(&circuit, self.shapes(horizon), most, options.per_node, cancel)?;
            let Answer::Model(model) = solver.solve(&[], None)? else { continue };
            let mut offer = |model: &Assignment| {
                let pair = windows.each_ref().map(|window| window.trace(|lit| model[lit]));
                let is_better = is_sz
                    || horizon < enough
                    || distance(Some(program), pair.each_ref()) <= distance(Some(program), *known);
                if is_better { keep(pair) } else { Ok(()) }
            };
            offer(&model)?;
            let (model, _) = minimise(&mut solver, model, &differing, None, &mut offer)?;
            return match minimise(&mut solver, model, &steps, Some(SHORTENING), &mut offer) {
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
        most_into_past: Option<usize>,
        per_node: bool,
        cancel: &CancelToken,
    ) -> Result<Self, Error> {
        let mut rules = Rules::default();
        let [left, right] = shapes.map(|shape| Window::new(&mut rules, circuit, shape, cancel));
        let mut windows = [left?, right?];
        let [left, right] = windows
            .each_mut()
            .map(|window| pose(&mut rules, circuit, window, Goal::Outputs, per_node));
        if let Some(most) = most_into_past {
            let costs = windows[1].messages_into_past(&mut rules);
            rules.require_at_most(most, costs);
        }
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
}

fn differ(rules: &mut Rules, [left, right]: [Lit; 2]) -> Lit {
    rules.define([[left, !right], [!left, right]])
}
