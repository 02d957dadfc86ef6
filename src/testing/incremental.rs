//! The incremental steps against the interpreter on the programs of `conform --fuzz`.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{assert_most_compared, parse, seeds};
use crate::cancel::CancelToken;
use crate::data::{Fact, Time};
use crate::generator::{Case, Construct, load, random_case};
use crate::model::interpreter::{Incremental, Interpreter, NodeState};
use crate::model::trace::{Message, Trace};
use crate::model::{Network, random};
use crate::program::Program;

fn cases(usual: u64) -> impl Iterator<Item = (u64, Case)> {
    seeds(usual).filter_map(|seed| Some((seed, random_case(seed, &Construct::ALL)?)))
}

/// Takes each node through its steps in `trace`, and now and then back some steps.
fn agrees(interpreter: &Interpreter, trace: &Trace, seed: u64, text: &str) {
    let (program, random) = (interpreter.program(), &mut ChaCha8Rng::seed_from_u64(seed));
    let plans = Incremental::new(interpreter, &[]);
    let derived = || program.relations().iter().filter(|(_, it)| it.derived).map(|(name, _)| *name);
    for (node, node_trace) in trace.node_traces.iter_enumerated() {
        let (mut state, mut memories) = (NodeState::new(&plans, node), vec![Vec::new()]);
        while let Some(step) = node_trace.steps.get(memories.len() - 1) {
            let time = Time::new(memories.len() - 1);
            let mut right = interpreter.step(node, time, &memories[time.index()], step.input());
            right.facts.retain(|fact| *fact != Fact::start());
            let sent: Vec<Message> = state.step(step.input(), &CancelToken::default()).unwrap();
            let context = format!("seed {seed}, step {time} of {node:?}\n{text}");
            assert_eq!(state.has_failed(), !right.eval_errors.is_empty(), "{context}");
            assert_eq!((state.facts_of(derived()), sent), (right.facts, right.sent), "{context}");
            memories.push(right.memory);
            let back = random.random_range(time.index().saturating_sub(3)..memories.len());
            assert_eq!(state.memory_before(Time::new(back)), memories[back], "{context}");
            if random.random_bool(0.15) {
                state.rewind(Time::new(back));
                memories.truncate(back + 1);
            }
        }
    }
}

fn run(
    program: &Program,
    seed: u64,
    steps: usize,
    faults: Network,
) -> Option<(Interpreter, Trace)> {
    let interpreter = Interpreter::new(&faults.prepare(program), program.default_max_int(steps));
    let run =
        random::run(&interpreter, seed, steps, faults, &CancelToken::default().with_budget(20_000));
    Some((interpreter, run.ok()?.trace))
}

#[test]
fn incremental_steps_are_those_of_the_interpreter() {
    let compared = cases(250).filter_map(|(seed, case)| {
        let (interpreter, trace) = run(&case.program, seed, case.steps.min(50), case.faults)?;
        agrees(&interpreter, &trace, seed, &case.statements.to_string());
        Some(())
    });
    assert_most_compared(compared.count(), seeds(250).count());
}

#[test]
fn a_cycle_does_not_support_itself_and_a_passing_error_is_none() {
    let long = vec!["r(x)"; 110].join(", ");
    for text in [
        "r(y) <- r(x), E(x, y). r(1)@0. r(2)@2. E(1, 2). E(2, 1).".to_owned(),
        "r(1) <- Start(). r(2) <- r(_).".to_owned(),
        "r(x, y) <- r(y, _), E(x). s(x) <- r(_, x). r(x, x) <- s(z), E(x). r(1, 1)@0. s(2)@2. E(1..2).".to_owned(),
        "p(6 / x) <- R(x), not zero(). zero() <- R(0). R(0)@1. R(2). q(sum<x>) <- R(x). R(\"a\")@3.".to_owned(),
        format!("r(y) <- {long}, E(x, y), not S(y). r(1)@0..2. S(3)@1. E(1, 2). E(2, 3). E(3, 2)."),
    ] {
        let program = parse(&text);
        let mut trace = Trace::empty(&program, crate::Semantics::Causal);
        trace.node_traces[0].steps = vec![Default::default(); 5].into();
        agrees(&Interpreter::new(&program, 100), &trace, 0, &text);
    }
}

#[test]
fn the_generator_reaches_every_construct_and_keeps_to_those_allowed() {
    let cases: Vec<_> = cases(150).collect();
    for construct in Construct::ALL {
        assert!(
            cases.iter().any(|(_, it)| construct.is_in(&it.faults.prepare(&it.program))),
            "{construct:?}"
        );
        let own = construct.example().map(|text| load(text, &[construct]));
        assert!(
            own.is_none_or(|it| it.is_some_and(|program| construct.is_in(&program))),
            "{construct:?}"
        );
    }
    let plain = seeds(40).filter_map(|seed| random_case(seed, &[Construct::Recursion]));
    let plain = plain.inspect(|it| {
        assert!(
            !it.statements.to_string().contains(['@', '|'])
                && !it.statements.to_string().contains("not ")
        )
    });
    assert!(plain.count() * 3 > seeds(40).count());
}
