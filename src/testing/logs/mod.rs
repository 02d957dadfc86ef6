//! `verify` on the logs of random runs, whole, thinned and damaged.

mod draft;
mod network;

use std::collections::BTreeMap;

use rand::Rng;
use rand::seq::IndexedRandom;

use self::draft::Draft;
use super::brute::is_logged;
use super::differential::with_brute_force;
use super::{
    BruteForce, Scope, Trial, assert_most_compared, cases, environment_trials, parse,
    random_program, seeds,
};
use crate::cancel::CancelToken;
use crate::command::verify::{Judgement, fits_by_gaps, verify};
use crate::log::Log;
use crate::model::Network;
use crate::model::interpreter::Interpreter;
use crate::model::random;
use crate::model::trace::{Arrival, Semantics, Trace};
use crate::program::Program;
use crate::query::models::{Selection, models};
use crate::query::{Encoding, Options, Verdict, check};

/// A seed, a name for messages, and a program.
type Subject = (u64, String, Program);

fn random_subject(seed: u64) -> Subject {
    let text = random_program(seed);
    (seed, format!("seed {seed}\n{text}"), parse(&text))
}

/// Each case, then random programs.
fn programs(usual: u64) -> Vec<Subject> {
    let cases = cases::expected().into_iter().filter(|line| line.horizon == 3).zip(seeds(25));
    let cases = cases
        .map(|(line, seed)| (seed, format!("seed {seed}, {}", line.case), cases::load(&line.case)));
    cases.chain(seeds(usual).map(random_subject)).collect()
}

/// `None` if the run meets an evaluation error.
fn run(program: &Program, seed: u64, steps: usize, faults: Network) -> Option<Trace> {
    let interpreter = Interpreter::new(program, program.default_max_int(steps));
    let network = if program.is_plain() {
        Network { lose: usize::from(seed.is_multiple_of(4)), crash: 0, ..faults }
    } else {
        faults
    };
    let run = random::run(&interpreter, seed, steps, network, &CancelToken::default()).ok()?;
    run.eval_error.is_none().then_some(run.trace)
}

/// The verdict, whose witness must fit the log. `None` if arithmetic fails in a run that fits.
fn judge(
    log: &Log,
    semantics: Semantics,
    horizon: usize,
    faults: Network,
    context: &str,
) -> Option<Judgement> {
    let log = &log.clone().partial(true);
    let judgement = match verify(
        log,
        semantics,
        &Scope { horizon, faults, per_node: false }.options(Encoding::Tuned),
    ) {
        Err(crate::query::Error::Arithmetic(_)) => return None,
        result => result.unwrap_or_else(|error| panic!("{error}\n{context}")),
    };
    for (witness, (at, entry)) in
        judgement.witness().iter().flat_map(|w| log.entries().map(move |e| (w, e)))
    {
        assert!(is_logged(log, at, &witness[at]), "{at:?} is not as logged\n{context}");
        for (logged, message) in entry.sent.iter().flatten().zip(&witness[at].sent) {
            let kept =
                logged.arrives.is_none_or(|one| one == message.arrives || one == Arrival::Lost);
            assert!(kept, "{logged:?} arrives otherwise\n{context}");
        }
    }
    assert!(!judgement.to_string().is_empty() && !judgement.to_json().is_empty());
    Some(judgement)
}

/// Fails if a thinned log of `trace` is rejected. Says whether most of them were accepted, since a
/// log may also be refused as empty, or be left unknown.
fn accepts_thinned_logs(
    program: &Program,
    trace: &Trace,
    faults: Network,
    seed: u64,
    name: &str,
) -> bool {
    let mut accepted = 0;
    for round in 0..4 {
        let mut draft = Draft::new(program, trace, 4 * seed + round);
        if round % 2 == 1 {
            draft.cut(trace.horizon());
        }
        draft.thin();
        let Some(log) = draft.log() else { continue };
        let context = format!("{name}\n{:?}\n{}", trace.semantics, draft.text());
        for horizon in [1, trace.horizon()] {
            let Some(judgement) = judge(&log, trace.semantics, horizon, faults, &context) else {
                continue;
            };
            let is_doubted = judgement.accepted() == Verdict::Unknown
                && (horizon < trace.horizon() || judgement.to_json().contains("sz-arithmetic"));
            assert!(judgement.accepted() == Verdict::Yes || is_doubted, "{judgement}\n{context}");
            accepted += usize::from(judgement.accepted() == Verdict::Yes);
        }
    }
    accepted > 4
}

fn accepts_runs(programs: Vec<Subject>, steps: usize) {
    let accepted = programs.iter().filter(|(seed, name, program)| {
        run(program, *seed, steps, Network::default()).is_some_and(|trace| {
            accepts_thinned_logs(program, &trace, Network::default(), *seed, name)
        })
    });
    assert_most_compared(accepted.count(), programs.len());
}

#[test]
fn no_run_is_rejected_however_much_is_deleted() {
    accepts_runs(programs(60), 7);
}

#[test]
fn no_run_with_choices_queues_and_restarts_is_rejected() {
    let accepted = environment_trials(120, 7).filter(|trial| {
        let (Trial { program, seed, scope, .. }, steps) =
            (trial, if trial.seed % 16 == 15 { 45 } else { 7 });
        let trace = run(program, *seed, steps, scope.faults).unwrap();
        accepts_thinned_logs(program, &trace, scope.faults, *seed, &trial.to_string())
    });
    assert_most_compared(accepted.count(), seeds(120).count());
}

/// These are too long to be put to the solver at once.
#[test]
fn long_runs_are_accepted_too() {
    accepts_runs(seeds(4).map(random_subject).collect(), 60);
}

#[test]
fn no_sz_model_is_rejected_under_sz_however_much_is_deleted() {
    let (programs, mut accepted) = (programs(40), 0);
    for (seed, name, program) in &programs {
        let some =
            Selection { semantics: Semantics::Sz, prefix: true, most: 12, count_only: false };
        let Ok(found) =
            models(program, &Scope::new(3).options(Encoding::Tuned), some, &Default::default())
        else {
            continue;
        };
        if let Some(trace) = found.traces.iter().rfind(|trace| trace.causal_order().is_none()) {
            accepted +=
                usize::from(accepts_thinned_logs(program, trace, Network::default(), *seed, name));
        }
    }
    assert_most_compared(accepted, programs.len());
}

#[test]
fn every_witness_of_the_cases_is_accepted_as_the_lasso_that_it_is() {
    for line in cases::expected().iter().filter(|line| line.horizon == 3) {
        let (program, faults) =
            (cases::load(&line.case), Network { lose: 1, crash: 1, restart: 0 });
        let options = Options {
            max_outputs: 3,
            ..Scope { faults, ..Scope::new(3) }.options(Encoding::Tuned)
        };
        let report = check(&program, &options).unwrap();
        for (_, witness) in
            [Semantics::Causal, Semantics::Sz].into_iter().flat_map(|s| report.outputs(s))
        {
            let log = Log::parse(&program, &witness.to_json()).unwrap().complete(true);
            let judgement =
                judge(&log, witness.semantics, 1, Network::default(), &line.case).unwrap();
            assert_eq!(judgement.witness(), Some(witness), "{}: {judgement}", line.case);
        }
    }
}

#[test]
fn damaged_logs_are_judged_as_by_brute_force() {
    compare_damaged_logs(with_brute_force(100, 4, 8), seeds(100).count());
}

#[test]
fn damaged_logs_of_choices_queues_and_restarts_are_judged_as_by_brute_force() {
    compare_damaged_logs(super::environment::with_brute_force(120), seeds(120).count());
}

fn compare_damaged_logs(trials: impl Iterator<Item = (Trial, BruteForce)>, tried: usize) {
    let mut seen = BTreeMap::<_, usize>::new();
    for (trial, brute) in trials.filter(|(_, brute)| !brute.meets_eval_error()) {
        // A loss that no prefix shows needs no flag, so the runs have only those that do.
        let faults = trial.scope.faults.on_windows(&trial.program.with_properties([]));
        let (program, horizon) = (&trial.program.with_properties([]), brute.horizon());
        for seed in (0..4).map(|round| 4 * trial.seed + round) {
            let [one, other] =
                [seed, !seed].map(|seed| run(program, seed, horizon, faults).unwrap());
            let mut draft = Draft::new(program, &one, seed);
            if draft.random.random_bool(0.3) {
                draft.splice(&other);
            }
            if draft.random.random_bool(0.3) {
                draft.cut(horizon);
            }
            (0..draft.random.random_range(1..=3)).for_each(|_| draft.mutate(horizon));
            draft.thin();
            let Some(log) = draft.log() else { continue };
            let has_line =
                |node| log.entries().any(|(at, one)| at.node == node && one.line.is_some());
            let complete = draft.random.random_bool(0.4) && program.nodes().indices().all(has_line);
            let log = log.complete(complete);
            let semantics = *[Semantics::Causal, Semantics::Sz].choose(&mut draft.random).unwrap();
            let context = format!("{trial}{semantics:?}, complete: {complete}\n{}", draft.text());

            let lenient = Network {
                lose: faults.lose
                    + log
                        .losses()
                        .filter(|(_, it)| program.marks(it.fact.relation).queue.is_none())
                        .count(),
                ..faults
            };
            let fits = brute.fits(&log, semantics, lenient);
            let judgement = judge(&log, semantics, horizon, faults, &context).unwrap();
            let verdict = judgement.accepted();
            assert_eq!(verdict == Verdict::Yes, fits, "{judgement}\n{context}");
            assert!(verdict != Verdict::Unknown || !complete, "{judgement}\n{context}");
            if semantics == Semantics::Causal
                && let Some(by_gaps) = fits_by_gaps(
                    &log,
                    &Scope { horizon, faults, per_node: false }.options(Encoding::Tuned),
                )
            {
                assert_eq!(by_gaps, fits, "by trying the gaps\n{context}");
            }
            if verdict == Verdict::No && semantics == Semantics::Causal {
                let under_sz = judgement.under_sz().is_some();
                assert_eq!(
                    under_sz,
                    brute.fits(&log, Semantics::Sz, lenient),
                    "{judgement}\n{context}"
                );
            }
            *seen.entry(format!("{semantics:?} {verdict:?}")).or_default() += 1;
        }
    }
    assert_most_compared(seen.values().sum(), 4 * tried);
    for kind in ["Causal Yes", "Causal No", "Sz Yes", "Sz No"] {
        assert!(seen.contains_key(kind), "{seen:?}");
    }
}
