//! `verify --drained` and `--require properties` against every window that fits the log.

use std::collections::BTreeMap;

use itertools::Itertools;
use rand::Rng;
use rand::seq::IndexedRandom;

use super::draft::Draft;
use super::run;
use crate::command::verify::verify;
use crate::judge::replay;
use crate::log::Log;
use crate::model::Network;
use crate::model::interpreter::Interpreter;
use crate::model::trace::{Arrival, Semantics, Trace};
use crate::program::{Claim, Property};
use crate::query::{Encoding, Verdict};
use crate::testing::differential::with_brute_force;
use crate::testing::{BruteForce, Scope, Trial, environment, seeds};

/// The most windows that brute force looks at for one program.
const WINDOWS: usize = 2_000_000;

/// A complete log of a legal run, with what it takes to judge it.
struct Sample<'a> {
    log: Log,
    semantics: Semantics,
    scope: Scope,
    brute: &'a BruteForce,
    context: String,
}

impl Sample<'_> {
    fn fits(&self, wanted: &dyn Fn(&Trace) -> bool) -> bool {
        self.brute.fits_so_that(&self.log, self.semantics, self.scope.faults, wanted)
    }
}

/// Fails unless `judge` gives both yes and no, and settles most logs.
fn for_each_log(usual: u64, judge: &dyn Fn(Sample<'_>) -> Option<Verdict>) {
    let trials = with_brute_force(usual, 4, 8).chain(environment::with_brute_force(usual));
    let mut seen = BTreeMap::<_, usize>::new();
    for (trial, brute) in trials.filter(|(_, it)| !it.meets_eval_error() && it.size() <= WINDOWS) {
        let Trial { program, scope, .. } = &trial;
        let shown = scope.faults.on_windows(&program.with_properties([]));
        for seed in (0..4).map(|round| 4 * trial.seed + round) {
            let trace = run(program, seed, scope.horizon, shown).unwrap();
            let mut draft = Draft::new(program, &trace, seed);
            draft.thin();
            let Some(log) = draft.log() else { continue };
            if log.silent_nodes().next().is_some() {
                continue;
            }
            let lose = shown
                .lose
                .max(log.losses().count())
                .max(usize::from(draft.random.random_bool(0.3)));
            let scope = Scope { faults: Network { lose, ..shown }, ..*scope };
            let semantics = *[Semantics::Causal, Semantics::Causal, Semantics::Sz]
                .choose(&mut draft.random)
                .unwrap();
            let context = format!("{trial}{semantics:?}, {:?}\n{}", scope.faults, draft.text());
            let sample =
                Sample { log: log.complete(true), semantics, scope, brute: &brute, context };
            // A log whose last lines were deleted is not complete.
            let verdict = sample.fits(&|_| true).then(|| judge(sample)).flatten();
            verdict.into_iter().for_each(|it| *seen.entry(format!("{it:?}")).or_default() += 1);
        }
    }
    println!("{seen:?}");
    let [yes, no, unknown] = ["Yes", "No", "Unknown"].map(|it| seen.get(it).copied().unwrap_or(0));
    assert!(yes.min(no) * 10 > seeds(usual).count() && unknown < yes + no, "{seen:?}");
}

#[test]
fn a_log_is_drained_just_if_some_window_leaves_no_message() {
    for_each_log(60, &|sample| {
        let Sample { log, semantics, scope, context, .. } = &sample;
        (scope.faults.crash == 0).then_some(())?;
        let is_drained = |window: &Trace| {
            window.messages().all(|(_, it)| {
                it.arrives != Arrival::InFlight || log.program.marks(it.fact.relation).lossy
            })
        };
        // A message that the log leaves in flight may be one of those that are lost.
        let leaves_some = log
            .entries()
            .flat_map(|(_, it)| it.sent.iter().flatten())
            .any(|it| it.arrives == Some(Arrival::InFlight));
        (scope.faults.lose == 0 || !leaves_some).then_some(())?;
        let judgement =
            verify(&log.clone().drained(true), *semantics, &scope.options(Encoding::Tuned));
        let judgement = judgement.unwrap_or_else(|error| panic!("{error}\n{context}"));
        let right = if sample.fits(&is_drained) { Verdict::Yes } else { Verdict::No };
        assert_eq!(judgement.accepted(), right, "{judgement}\n{context}");
        assert!(
            right == Verdict::Yes || judgement.unreceived().next().is_some(),
            "{judgement}\n{context}"
        );
        Some(right)
    });
}

/// The window with each node ended at each of its steps. Some of these receive what they do not send.
fn shortenings(window: &Trace) -> impl Iterator<Item = Trace> {
    window.node_traces.iter().map(|it| 1..=it.steps.len()).multi_cartesian_product().map(
        |lengths| {
            let mut shorter = window.clone();
            for (node_trace, length) in shorter.node_traces.iter_mut().zip(&lengths) {
                node_trace.steps.truncate(*length);
                for message in node_trace.steps.iter_mut().flat_map(|step| &mut step.sent) {
                    if message.arrival().is_some_and(|at| at.time >= lengths[at.node.index()]) {
                        message.arrives = Arrival::InFlight;
                    }
                }
            }
            shorter
        },
    )
}

#[test]
fn a_verdict_on_a_property_holds_of_every_window_that_fits() {
    for_each_log(60, &|sample| {
        let Sample { log, semantics, scope, context, .. } = &sample;
        let nevers = || log.program.properties().iter().filter(|it| it.claim == Claim::Never);
        nevers().find(|it| !it.mode.on_lassos())?;
        let interpreter =
            Interpreter::new(&log.program, log.program.default_max_int(scope.horizon));
        let breaks = |window: &Trace, it: &Property| {
            let satisfies = |window: &Trace| interpreter.satisfies(window, it).found.is_some();
            // A causal window is read at the cut of its last steps.
            match it.is_at_cut() && *semantics == Semantics::Causal {
                true => shortenings(window)
                    .filter(|it| replay(&interpreter, it, scope.faults).is_ok())
                    .any(|it| satisfies(&it)),
                false => !it.mode.on_lassos() && satisfies(window),
            }
        };
        let judgement =
            verify(&log.clone().with_properties(true), *semantics, &scope.options(Encoding::Tuned));
        let judgement = judgement.unwrap_or_else(|error| panic!("{error}\n{context}"));
        assert_eq!(judgement.accepted(), Verdict::Yes, "{judgement}\n{context}");
        for (property, (name, verdict)) in nevers().zip(judgement.properties()) {
            let is_wrong = match verdict {
                Verdict::Yes => sample.fits(&|window| breaks(window, property)),
                Verdict::No => sample.fits(&|window| !breaks(window, property)),
                _ => false,
            };
            assert!(!is_wrong, "{name}: {judgement}\n{context}");
        }
        let is_safe = |window: &Trace| !nevers().any(|it| breaks(window, it));
        assert!(
            judgement.outcome() != Verdict::No || !sample.fits(&is_safe),
            "{judgement}\n{context}"
        );
        // Where the windows disagree, unknown is the right answer.
        let is_open = || sample.fits(&is_safe) && sample.fits(&|window| !is_safe(window));
        Some(judgement.outcome()).filter(|it| *it != Verdict::Unknown || !is_open())
    });
}
