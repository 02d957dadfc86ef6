//! Judges a log: on the interpreter as far as that goes, and only then with the solver.

use super::findings::{Doubt, Finding, Judgement, Subject};
use super::problem::Problem;
use super::reconstruction::Reconstruction;
use super::rejection::{Fault, Flaw, Rejection};
use super::run::Run;
use super::solving::{Effort, Rest, SHORT};
use super::witness::{broken_loop, close_loops, legal_prefix};
use super::{draining, gaps, guessing, properties, unreceived};
use crate::cancel::CancelToken;
use crate::limits::OPEN_STEPS;
use crate::log::Log;
use crate::model::interpreter::{Incremental, Interpreter};
use crate::model::trace::{Semantics, StepId};
use crate::pool::supervise;
use crate::program::RuleKind;
use crate::query::{Error, Options};

/// Judges whether some run of the log's program starts as the log says.
///
/// Of the `options`, it reads the horizon, `max_int`, the limits, and the faults that a prefix shows.
/// The verdict is unknown if a limit is reached. It is also unknown if only steps after a node's last
/// line explain the log, unless the log is [partial](Log::partial) or [complete](Log::complete).
///
/// ```
/// use dedalus_sm::{Log, Options, Program, Semantics, Verdict, verify};
///
/// let program = Program::parse("hello() | x <- Start(), Id(x). #node a.")?;
/// let log = Log::parse(
///     &program,
///     r#"{"node": "a", "step": 1, "received": [["hello"]]}
///        {"node": "a", "step": 2, "received": [["hello"]]}"#,
/// )?;
/// let judgement = verify(&log, Semantics::Causal, &Options::default())?;
/// assert_eq!(judgement.accepted(), Verdict::No, "{judgement}");
/// assert_eq!(judgement.first_unexplained(), Some(("a", 2)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// If arithmetic fails in the logged run, an option is out of range, a lasso is said to be drained, or the
/// properties are asked for and the log could break none.
pub fn verify(log: &Log, semantics: Semantics, options: &Options) -> Result<Judgement, Error> {
    supervise(&options.limits, |cancel| verify_log(log, semantics, options, true, cancel))
}

/// As [`verify`]. The legal prefix of a rejected log costs a replay, so it can be left out.
pub(crate) fn verify_log(
    log: &Log,
    semantics: Semantics,
    options: &Options,
    with_prefix: bool,
    cancel: &CancelToken,
) -> Result<Judgement, Error> {
    let options = &options.bounded();
    options.bounds(&log.program)?;
    if log.drained && log.loops.is_some() {
        return Err(Error::Option(
            "a log with `loop` goes on for ever; leave out `--drained`".into(),
        ));
    }
    if log.judges_properties
        && properties::nevers(&log.program).all(|(_, it)| properties::needs_lasso(log, it))
    {
        let cause = "`--require` asks for `properties`, but the program has no `#never` that a finite log could break. Name the file with them too, or leave out `--require`";
        return Err(Error::Option(cause.into()));
    }
    with_problem(log, semantics, options, cancel, |problem| {
        let mut judgement = Judgement {
            program: log.program.clone(),
            subject: Subject::Log(log.clone()),
            semantics,
            horizon: problem.horizon,
            finding: Finding::Unknown(Doubt::Horizon),
            unreceived: Vec::new(),
            is_decided: false,
            properties: None,
        };
        match judge(problem, with_prefix, &mut judgement) {
            // A rejection stands, even if the search for a better account of it is stopped.
            Err(Error::Stopped(_)) if judgement.rejection().is_some() => {}
            Err(Error::Stopped(stop)) if let Some(properties) = &mut judgement.properties => {
                properties.stopped = Some(stop)
            }
            Err(Error::Stopped(stop)) => judgement.finding = Finding::Unknown(Doubt::Stopped(stop)),
            result => result?,
        }
        Ok(judgement)
    })
}

fn with_problem<T>(
    log: &Log,
    semantics: Semantics,
    options: &Options,
    cancel: &CancelToken,
    work: impl FnOnce(Problem<'_>) -> T,
) -> T {
    let (program, horizon) = (&log.program, options.horizon.max(log.longest()));
    // One step makes finitely many values unless a deductive rule grows, and then needs no bound.
    let mut deductive = program.rules().iter().filter(|rule| rule.kind == RuleKind::Deductive);
    let max_int = match deductive.any(|rule| !rule.growing.is_empty()) {
        true => program.max_int_beyond(log.entries().flat_map(|(_, one)| one.named()), horizon),
        false => u32::MAX,
    };
    let interpreter = &Interpreter::new(program, options.max_int.unwrap_or(max_int));
    let plans = &Incremental::new(interpreter, &[]);
    work(Problem { log, interpreter, plans, semantics, horizon, options, cancel, overruns: true })
}

/// Whether a causal run fits a log that has no wrong step of its own, if trying its gaps settles that.
#[cfg(test)]
pub(crate) fn fits_by_gaps(log: &Log, options: &Options) -> Option<bool> {
    with_problem(log, Semantics::Causal, options, &CancelToken::default(), |problem| {
        let run = Reconstruction::of(problem).unwrap();
        run.first_wrong_step(false).is_none().then_some(())?;
        Some(matches!(gaps::settle(&run).unwrap()?, Finding::Accepted(_)))
    })
}

/// Judges the steps, then the network, then the properties.
fn judge(problem: Problem<'_>, with_prefix: bool, judgement: &mut Judgement) -> Result<(), Error> {
    let Judgement { finding, unreceived, is_decided, properties, .. } = judgement;
    let log = problem.log;
    problem.options.progress.report("following the log");
    let run = Reconstruction::of(problem)?;
    *is_decided = run.is_whole();
    judge_steps(run, finding)?;
    if let (Finding::Accepted(witness), true) = (&*finding, log.drained) {
        *finding = draining::judge(problem, witness.clone(), *is_decided)?;
    }
    match finding {
        Finding::Accepted(witness) => {
            *unreceived = unreceived::of_witness(problem, &witness.trace)?;
            if log.judges_properties {
                properties::judge(
                    problem,
                    witness,
                    *is_decided,
                    properties.insert(properties::unjudged(log)),
                )?;
            }
        }
        Finding::Rejected(rejection) => {
            *unreceived = unreceived::of_rejection(log, rejection);
            if with_prefix {
                rejection.prefix = legal_prefix(problem, rejection)?;
            }
        }
        Finding::NoSuchOutput { .. } | Finding::Unknown(_) => {}
    }
    Ok(())
}

/// Puts a rejection in `finding` as soon as it is certain, and any other finding at the end.
fn judge_steps(run: Reconstruction<'_>, finding: &mut Finding) -> Result<(), Error> {
    let problem = run.problem;
    if let Some(rejection) = run.first_wrong_step(true) {
        *finding = rejection.into();
    } else if let Some(eval_error) = run.certain_eval_error() {
        *finding = problem.eval_error(eval_error, Semantics::Causal)?;
    } else if let Some(rejection) = run.first_wrong_step(false) {
        let (at, is_forbidden) =
            (rejection.at, matches!(rejection.fault, Fault::TwoEvents | Fault::Restart(_)));
        *finding = rejection.into();
        if let Some(earlier) = earlier_fault(&run, at)?.filter(|it| it.at < at || !is_forbidden) {
            *finding = earlier.into();
        }
    } else {
        judge_deliveries(run, finding)?;
        if let (Finding::Rejected(rejection), Semantics::Causal) =
            (&mut *finding, problem.semantics)
            && rejection.run.abridged.is_none()
        {
            try_sz(problem, rejection)?;
        }
    }
    Ok(())
}

/// As [`judge_steps`], for a log whose steps agree with the rules as far as they are worked out.
fn judge_deliveries(run: Reconstruction<'_>, finding: &mut Finding) -> Result<(), Error> {
    let problem = run.problem;
    match run.lasso()? {
        Some(Ok(lasso)) => {
            *finding = Finding::Accepted(lasso.into());
            return Ok(());
        }
        Some(Err(violation)) => {
            *finding = broken_loop(problem, violation, run.run_of(run.trace.clone()))
        }
        None => {}
    }
    *finding = match decide(run, Effort::Full)? {
        rejected @ Finding::Rejected(_) => rejected,
        // No step is at fault, so the loops are.
        _ if matches!(finding, Finding::Rejected(_)) => return Ok(()),
        Finding::Accepted(window) => without_overruns(problem, window)?,
        doubt => doubt,
    };
    Ok(())
}

/// Accepts a run that ends with the last line of each node that has one, unless the log is partial.
/// `window` fits the log, but the search that found it was free to add steps.
fn without_overruns(problem: Problem<'_>, window: Run) -> Result<Finding, Error> {
    let overruns = problem.log.overruns(&window.trace);
    if problem.log.partial || overruns.is_empty() {
        return close_loops(problem, window);
    }
    match decide(Reconstruction::of(Problem { overruns: false, ..problem })?, Effort::Full)? {
        Finding::Accepted(other) if problem.log.overruns(&other.trace).is_empty() => {
            close_loops(problem, other)
        }
        _ => Ok(Finding::Unknown(Doubt::FurtherSteps(overruns))),
    }
}

/// Seeks a window that fits the log, or a step that none explains.
fn decide(run: Reconstruction<'_>, effort: Effort) -> Result<Finding, Error> {
    let Problem { log, semantics, .. } = run.problem;
    if !run.problem.is_resumable() {
        if let Some(accepted) = run.clone().accept_paired()? {
            return Ok(accepted);
        }
        let found = if semantics == Semantics::Causal { run.deadlock() } else { None };
        return found.map_or_else(|| solve(&run.firm(), effort), |found| Ok(found.into()));
    }
    if run.unserved() == 0 {
        return run.accept();
    }
    if semantics == Semantics::Causal {
        return run.deadlock().map_or_else(|| solve(&run, effort), |found| Ok(found.into()));
    }
    if run.is_whole() {
        let mut paired = run.clone();
        match paired.delivery.serve_anyhow(log, &mut paired.trace) {
            // Serving takes no duplicating message back, so it may be the order that is at fault.
            Some((at, fact)) if log.complete && !log.program.marks(fact.relation).duplicating => {
                return Ok(run.shortfall(at, fact).into());
            }
            Some(_) => {}
            None => {
                if let Ok(accepted @ Finding::Accepted(_)) = paired.try_accept()? {
                    return Ok(accepted);
                }
            }
        }
    }
    // Another pairing, or a receipt that brings nothing new, may be what supports a fact.
    solve(&Reconstruction::empty(run.problem), effort)
}

/// Gives the steps that are not served to the solver. If they are many, cheaper ways come first.
fn solve(run: &Reconstruction<'_>, effort: Effort) -> Result<Finding, Error> {
    if run.problem.log.longest() > SHORT
        && let Some(finding) = gaps::settle(run)?
    {
        return Ok(finding);
    }
    let rest = Rest::new(run);
    if effort == Effort::Brief || run.unserved() <= SHORT {
        return rest.decide(effort);
    }
    if let Some(rejection) = rest.refute_early()? {
        return Ok(rejection.into());
    }
    if let Some(rejection) = run.wrong_step_beyond_gaps()? {
        return Ok(rejection.into());
    }
    if run.problem.semantics == Semantics::Causal && run.problem.is_resumable() {
        match Rest::new(&guessing::advance(run.clone())?).decide(Effort::Brief)? {
            accepted @ Finding::Accepted(_) => return Ok(accepted),
            long @ Finding::Unknown(Doubt::TooLong(_)) if run.unserved() > OPEN_STEPS.max => {
                return Ok(long);
            }
            _ => {}
        }
    }
    rest.decide(effort)
}

/// A receipt that cannot be served, no later than the step `at`, which is known to be wrong.
fn earlier_fault(run: &Reconstruction<'_>, at: StepId) -> Result<Option<Rejection>, Error> {
    if run.problem.semantics != Semantics::Causal {
        return Ok(None);
    }
    let mut found = run.deadlock();
    if found.is_none() {
        let log = &run.problem.log.ending_at(&run.mismatches().collect::<Vec<_>>());
        found = Rest::new(&Reconstruction::of(Problem { log, ..run.problem })?.firm())
            .refute_early()?;
    }
    Ok(found.filter(|earlier| earlier.at <= at))
}

/// Looks briefly for an SZ window, which also knows the step that sends a message into the past.
fn try_sz(problem: Problem<'_>, rejection: &mut Rejection) -> Result<(), Error> {
    problem.options.progress.report("trying SZ");
    let run = Reconstruction::of(Problem { semantics: Semantics::Sz, ..problem })?;
    let model = match run.lasso()? {
        Some(Ok(lasso)) => lasso,
        _ if matches!(rejection.fault, Fault::Loop(_)) => return Ok(()),
        _ => match decide(run, Effort::Brief)? {
            Finding::Accepted(Run { trace, abridged: None, .. }) => trace,
            _ => return Ok(()),
        },
    };
    if let Fault::Message(fact, flaw @ (Flaw::NeverSent(_) | Flaw::Overdrawn { .. })) =
        &mut rejection.fault
        && let Some((from, ..)) =
            model.deliveries().find(|&(_, to, other)| to == rejection.at && other == fact)
    {
        *flaw = Flaw::Early(from);
    }
    rejection.under_sz = Some(model);
    Ok(())
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::program::Program;
    use crate::query::Verdict;

    #[test]
    fn a_stop_at_any_point_leaves_the_verdict_right_or_unknown() {
        let program = Program::parse("hello() | x <- Start(), Id(x). #node a.").unwrap();
        let once = r#"{"node": "a", "step": 1, "received": [["hello"]]}"#;
        let twice = format!("{once}{}", once.replace('1', "2"));
        for (text, verdict) in [(once, Verdict::Yes), (&twice, Verdict::No)] {
            let (log, options) = (Log::parse(&program, text).unwrap(), Options::default());
            let found = (0..400).map(|checks| {
                let cancel = CancelToken::default().with_budget(checks);
                let found = verify_log(&log, Semantics::Causal, &options, true, &cancel).unwrap();
                (found.accepted(), cancel.stopped().is_some())
            });
            let found = found.take_while_inclusive(|(_, stopped)| *stopped).dedup().collect_vec();
            // A rejection is certain before its legal prefix has been replayed.
            let early = (verdict == Verdict::No).then_some((verdict, true));
            let expected = itertools::chain!([(Verdict::Unknown, true)], early, [(verdict, false)]);
            assert_eq!(found, expected.collect_vec());
        }
    }
}
