//! Leaves to the solver the steps that the network could not serve.

use super::blame;
use super::findings::{Doubt, Finding};
use super::problem::Problem;
use super::reconstruction::Reconstruction;
use super::rejection::Rejection;
use crate::asp::Rules;
use crate::cancel::Stop;
use crate::data::{NodeId, PerNode};
use crate::encode::observed::{Encoding, Excerpt, Fate, Form, InFlight};
use crate::limits::OPEN_STEPS;

use crate::program::Program;
use crate::query::Error;
use crate::query::check::Note;
use crate::solver::{Answer, Assignment, Solver};

/// How many steps past its log each node gets, round by round.
const FURTHER: [usize; 6] = [0, 3, 12, 48, 192, OPEN_STEPS.max];

/// Up to so many steps of a node are put to the solver at once. Beyond that, solving in parts is faster.
pub(super) const SHORT: usize = 40;

/// How many steps of a long log are searched for a fault, before all of it is taken on.
const FIRST_STEPS: [usize; 2] = [6, 24];

/// The conflicts for a search that need not be finished. More would settle more logs in an early
/// round, and waste more time where only a later round can.
pub(super) const CONFLICTS: u32 = 20_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Effort {
    Full,
    /// Only a window is of use, and only if it is found soon.
    Brief,
}

/// The rest of a log, from the first step of each node that is not served.
pub(super) struct Rest<'a> {
    run: &'a Reconstruction<'a>,
    program: Program,
    in_flight: PerNode<InFlight>,
}

impl<'a> Rest<'a> {
    pub(super) fn new(run: &'a Reconstruction<'a>) -> Self {
        let state =
            |node| (run.delivery.next(node).time, run.memory_before(run.delivery.next(node)));
        let in_flight =
            run.nodes().map(|node| run.delivery.in_flight(run.problem.log, node)).collect();
        let program = run.problem.options.faults().prepare(&run.problem.log.program.resumed(state));
        Self { run, program, in_flight }
    }

    /// A run that fits a whole drained log, and leaves no more messages undelivered than the options
    /// allow. No step may be served yet.
    pub(super) fn drain(&self) -> Result<Result<Option<Reconstruction<'a>>, Doubt>, Error> {
        let Problem { log, options, .. } = self.run.problem;
        if log.longest() > OPEN_STEPS.max {
            return Ok(Err(Doubt::Undrained));
        }
        let end = |node| log.length(node);
        let excerpt = Excerpt { drained: Some(options.faults()), ..self.excerpt(Form::Exact, end) };
        Ok(match (self.search(&excerpt, None)?, self.doubt(end)) {
            (None, doubt @ Doubt::Note(_)) => Err(doubt),
            (found, _) => Ok(found),
        })
    }

    /// Searches and refutes in turn, with ever more steps past the end of the log.
    pub(super) fn decide(&self, effort: Effort) -> Result<Finding, Error> {
        let log = self.run.problem.log;
        let full = effort == Effort::Full;
        let most = if full { OPEN_STEPS.max } else { 2 * SHORT };
        if self.run.unserved() > most {
            return Ok(self.too_long());
        }
        let last = |node| self.run.problem.most_steps(node);
        let mut searched = false;
        for further in FURTHER.into_iter().filter(|further| *further <= most) {
            let end = |node| {
                let end =
                    log.length(node).max(self.start(node)) + if log.complete { 0 } else { further };
                end.min(self.start(node) + most)
            };
            let is_last = self.run.nodes().all(|node| end(node) >= last(node));
            if !searched {
                let exact = self.excerpt(Form::Exact, |node| end(node).min(last(node)));
                let conflicts = Some(CONFLICTS).filter(|_| !(full && is_last));
                if let Some(run) = self.search(&exact, conflicts)? {
                    return run.accept();
                }
                searched = is_last;
            }
            let conflicts = Some(CONFLICTS).filter(|_| !log.complete);
            if full
                && self.run.problem.overruns
                && further <= 2 * SHORT
                && let Some(rejection) = self.refute(end, conflicts)?
            {
                return Ok(rejection.into());
            }
            if searched && (log.complete || further >= FURTHER[2]) {
                return Ok(Finding::Unknown(self.doubt(end)));
            }
        }
        Ok(self.too_long())
    }

    /// A fault that lies within a few steps of those that are served.
    pub(super) fn refute_early(&self) -> Result<Option<Rejection>, Error> {
        for steps in FIRST_STEPS {
            let log = self.run.problem.log;
            let further = if log.complete { 0 } else { steps / 2 };
            let end = |node| (self.start(node) + steps).min(log.length(node) + further);
            if let Some(rejection) = self.refute(end, Some(CONFLICTS))? {
                return Ok(Some(rejection));
            }
        }
        Ok(None)
    }

    pub(super) fn start(&self, node: NodeId) -> usize {
        self.run.delivery.next(node).time.index()
    }

    pub(super) fn excerpt(&self, form: Form, end: impl Fn(NodeId) -> usize) -> Excerpt<'_> {
        let Problem { log, semantics, options, .. } = self.run.problem;
        let steps = self.run.nodes().map(|node| self.start(node)..end(node)).collect();
        let (program, in_flight) = (&self.program, &self.in_flight);
        let (spare, is_resumable) = (self.run.problem.spare(), self.run.problem.is_resumable());
        Excerpt {
            log,
            program,
            semantics,
            form,
            steps,
            in_flight,
            max_int: options.max_int,
            spare,
            drained: None,
            is_resumable,
        }
    }

    pub(super) fn encode(
        &self,
        excerpt: &Excerpt<'_>,
        activity: &str,
    ) -> Result<(Encoding, Solver), Error> {
        let last = excerpt.steps.iter().map(|steps| steps.end).max().unwrap_or(0);
        self.run.problem.options.progress.report(&format!("{activity}, up to step {last}"));
        let mut rules = Rules::default();
        let encoding = Encoding::new(&mut rules, excerpt, self.run.problem.cancel)?;
        Ok((encoding, Solver::new(rules, self.run.problem.cancel)?))
    }

    /// A run that fits the log, with its arrivals set.
    fn search(
        &self,
        excerpt: &Excerpt<'_>,
        conflicts: Option<u32>,
    ) -> Result<Option<Reconstruction<'a>>, Error> {
        let (encoding, mut solver) = self.encode(excerpt, "filling in the log")?;
        let Answer::Model(model) = solver.solve(&[], conflicts)? else { return Ok(None) };
        let (mut run, log) = (self.filled(&encoding, &model)?, self.run.problem.log);
        if excerpt.counts_copies() {
            let ends = run.nodes().map(|node| run.end(node).time).collect();
            run.delivery.serve(log, &mut run.trace, &ends);
            return Ok(Some(run));
        }
        run.delivery.send_all(log, &mut run.trace);
        for Fate { from, to, fact, arrives, .. } in
            encoding.fates.iter().filter(|fate| model[fate.holds])
        {
            let sent =
                run.trace[*from].sent.iter_mut().filter(|message| message.channel() == (*to, fact));
            sent.for_each(|message| message.arrives = *arrives);
        }
        Ok(Some(run))
    }

    fn filled(&self, encoding: &Encoding, model: &Assignment) -> Result<Reconstruction<'a>, Stop> {
        let mut run = self.run.clone();
        for node in run.nodes() {
            run.fill(node, self.start(node), encoding.inputs(node, |lit| model[lit]))?;
        }
        Ok(run)
    }

    /// Shows that no run fits the log, however long. Values that grow without end can defeat that,
    /// so the part of the program that has none is tried too.
    fn refute(
        &self,
        end: impl Fn(NodeId) -> usize,
        conflicts: Option<u32>,
    ) -> Result<Option<Rejection>, Error> {
        for program in [Some(self.program.clone()), self.program.finite_part()].iter().flatten() {
            let excerpt = Excerpt { program, ..self.excerpt(Form::Relaxed, &end) };
            let (encoding, mut solver) = self.encode(&excerpt, "looking for a fault")?;
            let Some(blame) = blame::find(&encoding, &mut solver, conflicts)? else { continue };
            let run = self.filled(&encoding, &blame.model)?;
            return Ok(Some(match blame.receipt {
                Some(fact) => run.shortfall(blame.at, fact),
                None => run.mismatch(blame.at, true, program),
            }));
        }
        Ok(None)
    }

    /// Why the log is not rejected, though no window within the horizon fits.
    fn doubt(&self, end: impl Fn(NodeId) -> usize) -> Doubt {
        let Problem { log, semantics, options, .. } = self.run.problem;
        let growing = self.program.rules().iter().find(|rule| !rule.growing.is_empty());
        match growing.filter(|_| log.complete || options.max_int.is_some()) {
            None => Doubt::Horizon,
            Some(rule) => {
                let max_int = self.excerpt(Form::Exact, end).max_int();
                Doubt::Note(Note::PastMaxInt { semantics, rule: rule.span, max_int })
            }
        }
    }

    fn too_long(&self) -> Finding {
        let unserved = self.run.nodes().map(|node| self.run.delivery.next(node));
        let logged = unserved.filter(|at| at.time < self.run.problem.log.length(at.node));
        Finding::Unknown(logged.min().map_or(Doubt::Horizon, Doubt::TooLong))
    }
}
