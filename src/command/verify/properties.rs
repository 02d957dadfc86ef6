//! Judges each `#never` on the runs that fit an accepted log.
//!
//! Those runs may differ in their steps, where the log has gaps, and in their order, where it does not say
//! which copy a receipt takes. The gaps are tried one by one, and the order is bounded from both sides.

use std::borrow::Cow;
use std::time::Duration;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::findings::{Properties, Standing};
use super::gaps::Gaps;
use super::order;
use super::problem::Problem;
use super::reconstruction::Reconstruction;
use super::run::{Run, relisted};
use super::solving::SHORT;
use crate::cancel::Stop;
use crate::log::Log;
use crate::model::interpreter::{CutJudge, Incremental, Moments, Satisfaction};
use crate::model::trace::{Arrival, Clocks, Semantics, StepId, Trace};
use crate::pool;
use crate::program::{Claim, Mode, Program, Property, PropertyId, Requirement};
use crate::query::check::check_until;
use crate::query::{Error, Options, Verdict};

/// How long a proof for all runs is sought, where the log does not settle a property and no timeout is given.
/// More clears more properties, and keeps the user waiting where there is no proof.
const PROOF_TIMEOUT: Duration = Duration::from_secs(10);

/// How many steps, facts and messages are looked at in the cuts of a run: a fixed allowance, and one for each
/// step. More settles runs with more nodes side by side, whose cuts are exponentially many, and takes longer.
const EFFORT_ON_CUTS: usize = 3_000_000;
const EFFORT_FOR_EACH: usize = 100;

/// The properties that a log can be held to.
pub(super) fn nevers(program: &Program) -> impl Iterator<Item = (PropertyId, &Property)> {
    program.properties().iter_enumerated().filter(|(_, property)| property.claim == Claim::Never)
}

/// Whether the property is about infinite runs, and the log is finite.
pub(super) fn needs_lasso(log: &Log, property: &Property) -> bool {
    property.mode.on_lassos() && log.loops.is_none()
}

/// Why the logged steps cannot show that a property holds, in words.
pub(super) fn why_inconclusive(log: &Log, property: &Property) -> Option<String> {
    if let Some(node) = log.silent_nodes().next().filter(|_| property.is_at_cut()) {
        return Some(format!(
            "It reads a step of every node, and {} has no line.",
            log.program.nodes()[node].value()
        ));
    }
    let spans_rounds =
        log.loops.is_some() && property.mode == Mode::Now && !property.reads_one_step();
    spans_rounds.then(|| {
        "One round of the loops does not break it, but steps of different rounds may.".to_owned()
    })
}

/// What is known before any work.
pub(super) fn unjudged(log: &Log) -> Properties {
    let standing =
        |property| if needs_lasso(log, property) { Standing::Infinite } else { Standing::Open };
    Properties {
        each: nevers(&log.program).map(|(id, property)| (id, standing(property))).collect(),
        are_broken: false,
        stopped: None,
    }
}

/// Puts each verdict into `known` as soon as it is certain. If the log `is_decided`, every run that fits has
/// the steps of `witness`.
pub(super) fn judge(
    problem: Problem<'_>,
    witness: &Run,
    is_decided: bool,
    known: &mut Properties,
) -> Result<(), Error> {
    let (log, program) = (problem.log, &problem.log.program);
    problem.options.progress.report("judging the properties");

    let decided = if is_decided { None } else { Some(Reconstruction::of(problem)?) };
    for (id, standing) in known.each.iter_mut().filter(|(_, it)| matches!(it, Standing::Open)) {
        let property = &program.properties()[*id];
        *standing = match &decided {
            None if log.has_all_nodes() => on_steps(problem, witness, property)?,
            None => on_certain_steps(problem, witness, property, &|_| true)?,
            Some(run) => {
                on_certain_steps(problem, witness, property, &|at| at.time < run.end(at.node).time)?
            }
        };
        known.are_broken |= matches!(standing, Standing::Broken(_));
    }
    let ends_with_log = log.complete && log.loops.is_none();
    if let Some(gaps) = decided.filter(|_| ends_with_log).and_then(Gaps::new) {
        on_every_filling(gaps, known)?;
    }
    for (id, standing) in &mut known.each {
        if matches!(standing, Standing::Holds)
            && why_inconclusive(log, &program.properties()[*id]).is_some()
        {
            *standing = Standing::Open;
        }
        if matches!(standing, Standing::Open) && holds_in_every_run(problem, *id)? {
            *standing = Standing::Holds;
        }
    }
    Ok(())
}

/// Settles what is still open by the runs that the gaps allow, if they can all be tried.
fn on_every_filling(mut gaps: Gaps<'_>, known: &mut Properties) -> Result<(), Error> {
    let problem = gaps.run.problem;
    let is_open = |standing: &Standing| standing.verdict() == Verdict::Unknown;
    // For each property: what all fillings so far have in common.
    let mut common: Vec<Option<Standing>> = vec![None; known.each.len()];
    let mut are_broken = true;
    while known.each.iter().any(|(_, it)| is_open(it)) && gaps.find_next()? {
        gaps.charge_for_run();
        let (run, mut breaks_one) = (gaps.run.run_of(gaps.run.trace.clone()), false);
        for ((id, standing), common) in
            known.each.iter_mut().zip(&mut common).filter(|((_, it), _)| is_open(it))
        {
            let found = on_steps(problem, &run, &problem.log.program.properties()[*id])?;
            if let (Standing::Broken(instance) | Standing::Doubtful(instance), Standing::Open) =
                (&found, &*standing)
            {
                *standing = Standing::Doubtful(instance.clone());
            }
            breaks_one |= matches!(found, Standing::Broken(_));
            let is_alike = common.as_ref().is_none_or(|it| it.verdict() == found.verdict());
            *common = Some(if is_alike { common.take().unwrap_or(found) } else { Standing::Open });
        }
        are_broken &= breaks_one;
    }
    if gaps.is_exhaustive && common.iter().any(Option::is_some) {
        known.are_broken |= are_broken;
        for ((_, standing), common) in known.each.iter_mut().zip(common) {
            *standing = common.filter(|it| !is_open(it)).unwrap_or_else(|| standing.clone());
        }
    }
    Ok(())
}

/// The standing among the runs that have the steps of `run`, under any pairing.
fn on_steps(problem: Problem<'_>, run: &Run, property: &Property) -> Result<Standing, Error> {
    let log = problem.log;
    let reading = Reading::new(problem, run, property)?;
    let trace = &*reading.trace;
    let own = reading.find(&|_| true, Clocks::new(trace))?;
    if let Some(error) = own.as_ref().and_then(|it| it.eval_error.as_ref()) {
        return Err(Error::arithmetic(&log.program, error));
    }
    let own = own.map(|it| it.found);
    let settled = |own: Option<Option<_>>| {
        own.map_or(Standing::Open, |it| it.map_or(Standing::Holds, Standing::Broken))
    };
    if property.mode != Mode::Now || property.reads_one_step() {
        return Ok(settled(own));
    }
    let mut necessary = order::necessary(log, trace);
    let earliest = order::earliest(log, trace, &mut necessary);
    // Such a message may have come from a step that the trace lacks.
    let has_all_senders =
        log.complete && (log.loops.is_none() || trace.semantics == Semantics::Causal);
    if property.flying().next().is_some() {
        let is_only = has_all_senders && is_only_pairing(problem, trace, &earliest, property);
        return Ok(if is_only {
            settled(own)
        } else {
            own.flatten().map_or(Standing::Open, Standing::Doubtful)
        });
    }
    Ok(match own.flatten() {
        Some(instance) => {
            let certain = reading.find(&|_| true, Clocks::new(&earliest))?.and_then(|it| it.found);
            certain
                .filter(|_| has_all_senders)
                .map_or(Standing::Doubtful(instance), Standing::Broken)
        }
        None if reading.find(&|_| true, necessary)? == Some(Satisfaction::default()) => {
            Standing::Holds
        }
        None => Standing::Open,
    })
}

/// Whether every message that could arrive earlier does not, and what `flying` reads cannot be lost unseen.
/// Each receipt then has only its own copies to take.
fn is_only_pairing(
    problem: Problem<'_>,
    trace: &Trace,
    earliest: &Trace,
    property: &Property,
) -> bool {
    let (log, flying) = (problem.log, property.flying().collect_vec());
    let mut open = trace
        .messages()
        .zip(earliest.messages())
        .filter(|((from, it), _)| log.entry(*from).arrival(it.to, &it.fact).is_none());
    let mut taken = FxHashSet::default();
    open.all(|((_, message), (_, early))| {
        let marks = log.program.marks(message.fact.relation);
        let is_needed = |at: StepId| {
            !log.entry(at).is_due(&message.fact) && !marks.duplicating && !marks.logged
        };
        message.arrives == early.arrives
            && match message.arrival() {
                Some(at) => {
                    is_needed(at)
                        && log.entry(at).received.is_some()
                        && taken.insert((at, &message.fact))
                }
                None => {
                    !flying.contains(&message.fact.relation)
                        || !marks.lossy && problem.options.lose == 0
                }
            }
    }) && trace.messages().all(|(from, it)| {
        it.arrives != Arrival::Lost || log.entry(from).arrival(it.to, &it.fact).is_some()
    })
}

/// The standing by the steps that are `decided`, and by those whose lines have all that the property reads.
fn on_certain_steps(
    problem: Problem<'_>,
    witness: &Run,
    property: &Property,
    decided: &dyn Fn(StepId) -> bool,
) -> Result<Standing, Error> {
    let (log, program) = (problem.log, &problem.log.program);
    let reading = Reading::new(problem, witness, property)?;
    let is_observed =
        property.reads().all(|it| log.observed.contains(&it) || !program.signature(it).derived);
    let is_certain = |at: StepId| {
        let entry = log.entry(at);
        decided(at) || is_observed && entry.facts.is_some()
    };
    let is_unordered =
        property.view_rules.is_none() && (property.mode == Mode::Ever || property.reads_one_step());
    let find = |steps: &dyn Fn(StepId) -> bool| reading.find(steps, Clocks::new(&reading.trace));
    if is_unordered {
        let certain = find(&is_certain)?.unwrap_or_default();
        if let Some(instance) = certain.found {
            return Ok(Standing::Broken(instance));
        }
        let mut steps =
            witness.trace.steps().map(|(at, _)| at).filter(|at| at.time < log.length(at.node));
        if log.has_all_nodes() && certain.eval_error.is_none() && steps.all(is_certain) {
            return Ok(Standing::Holds);
        }
    }
    Ok(find(&|_| true)?.and_then(|it| it.found).map_or(Standing::Open, Standing::Doubtful))
}

/// One property on the logged steps of one run.
struct Reading<'a> {
    problem: Problem<'a>,
    property: &'a Property,
    /// It lists all that the property needs.
    trace: Cow<'a, Trace>,
    /// If it is given, the property is satisfied at no other steps, and these alone list their facts.
    candidates: Option<FxHashSet<StepId>>,
}

impl<'a> Reading<'a> {
    fn new(problem: Problem<'a>, run: &'a Run, property: &'a Property) -> Result<Self, Stop> {
        let (mut trace, mut candidates) = (Cow::Borrowed(&run.trace), None);
        if run.abridged.is_some() {
            let watched = Vec::from_iter(property.reads_one_step().then(|| property.as_rule()));
            let (plans, reads) = (
                Incremental::new(problem.interpreter, &watched),
                property.reads().unique().collect_vec(),
            );
            let (mut found, mut nodes) = (FxHashSet::default(), FxHashSet::default());
            trace = Cow::Owned(relisted(&plans, &run.trace, problem.cancel, &mut |at, state| {
                let is_wanted = watched.is_empty()
                    || state.fires(0) && nodes.insert(at.node) && found.insert(at);
                let facts = match property.mode {
                    Mode::Ever if at.time > 0 => state.news(),
                    _ if is_wanted => state.facts_of(reads.iter().copied()),
                    _ => Vec::new(),
                };
                super::run::with_restart(facts, run.trace[at].is_restarted())
            })?);
            candidates = (!watched.is_empty()).then_some(found);
        }
        let log = problem.log;
        let is_longer = |trace: &Trace| {
            trace.node_traces.iter_enumerated().any(|(node, it)| it.steps.len() > log.length(node))
        };
        if !property.mode.on_lassos()
            && (trace.is_lasso() || property.mode == Mode::Ever && is_longer(&trace))
        {
            for (node, node_trace) in trace.to_mut().node_traces.iter_mut_enumerated() {
                node_trace.loop_start = None;
                let further = node_trace.steps.iter_mut().skip(log.length(node));
                further.for_each(|step| step.facts.clear());
            }
        }
        Ok(Self { problem, property, trace, candidates })
    }

    /// `None` if there are too many cuts to try.
    fn find(
        &self,
        steps: &dyn Fn(StepId) -> bool,
        mut clocks: Clocks<'_>,
    ) -> Result<Option<Satisfaction>, Stop> {
        let Self { problem, property, trace, candidates } = self;
        if let Some(judge) = CutJudge::new(&problem.log.program, trace, property) {
            let effort = EFFORT_ON_CUTS + EFFORT_FOR_EACH * trace.steps().count();
            return judge.first(
                &|node| problem.log.length(node),
                &mut clocks,
                effort,
                problem.cancel,
            );
        }
        let has = |at: StepId| {
            at.time < problem.log.length(at.node)
                && steps(at)
                && candidates.iter().all(|it| it.contains(&at))
        };
        problem
            .interpreter
            .satisfies_at(trace, property, Moments { has: &has, clocks }, problem.cancel)
            .map(Some)
    }
}

/// Whether no run of the program breaks the property, so that none that fits the log does.
fn holds_in_every_run(problem: Problem<'_>, id: PropertyId) -> Result<bool, Stop> {
    let Problem { log, semantics, options, cancel, .. } = problem;
    let property = &log.program.properties()[id];
    // A lasso may have faults that no flag names.
    if property.mode.on_lassos() {
        return Ok(false);
    }
    let horizon = if log.complete && log.loops.is_none() && log.longest() <= SHORT {
        log.longest().max(1)
    } else {
        usize::MAX
    };
    let (only, require) = (vec!["properties".to_owned()], Some(vec![Requirement::Properties]));
    let options = &Options {
        horizon,
        semantics,
        only,
        require,
        caveats: false,
        is_proof: horizon == usize::MAX,
        ..options.clone()
    };
    let check =
        |cancel: &_| check_until(&log.program.with_properties([property.clone()]), options, cancel);
    let report = pool::with_default_timeout(&options.limits, cancel, PROOF_TIMEOUT, check);
    cancel.check()?;
    Ok(report.is_ok_and(|report| report.outcome() == Verdict::Yes))
}
