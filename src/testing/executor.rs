//! The executor on both steppers, against each other and against the replay.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{assert_most_compared, parse, random_program, seeds};
use crate::cancel::{CancelToken, Stop};
use crate::data::{Fact, NodeId, Order, Relation, Time};
use crate::ground::Circuit;
use crate::judge::{replay, try_replay};
use crate::model::interpreter::Interpreter;
use crate::model::trace::{Arrival, Sent, Trace};
use crate::model::{Executor, Network, Refusal, StepInput, Stepper};

const HORIZON: usize = 12;
const LOSSY: Network = Network { lose: 2, crash: 1, restart: 0 };

/// Random steps, losses and crashes, and then rounds. The result is a lasso if those close.
fn random_run<S: Stepper>(stepper: &S, seed: u64) -> Trace {
    let (mut random, cancel) = (ChaCha8Rng::seed_from_u64(seed), CancelToken::default());
    let mut executor = Executor::new(stepper, LOSSY, &cancel);
    let mut living: Vec<_> = executor.nodes().collect();
    for _ in 0..3 {
        for &node in &living {
            // The steppers sort messages differently, so a copy's fate is drawn from its position.
            let draws: [u8; 7] = std::array::from_fn(|_| random.random_range(0..6));
            let waiting = executor.in_flight().to(node).clone();
            let mut copies: Vec<_> =
                waiting.iter().flat_map(|(m, all)| all.iter().map(move |&one| (m, one))).collect();
            copies.order_by_key(|(_, copy)| (copy.from, copy.position));
            for ((message, copy), draw) in copies.into_iter().zip(draws.into_iter().cycle()) {
                match draw {
                    0 => assert_eq!(executor.may_lose(copy), executor.lose(message, copy).is_ok()),
                    1..4 => executor.deliver(node, message, Some(copy)).unwrap(),
                    _ => {}
                }
            }
            executor.step(node).unwrap();
        }
        living.retain(|&node| !(random.random_bool(0.1) && executor.crash(node).is_ok()));
    }
    let step =
        &mut |executor: &mut Executor<'_, S>, node| Ok(executor.step(node)?.at.time + 1 < HORIZON);
    let starts = executor.rounds(&|_| true, step).unwrap();
    let mut trace = executor.into_trace();
    if let Some(starts) = starts {
        living.iter().for_each(|&node| trace.node_traces[node].loop_start = Some(starts[node]));
    }
    trace
}

#[test]
fn the_circuit_and_the_interpreter_take_the_same_steps_and_the_replay_agrees() {
    let (mut compared, mut lassos, mut faulty) = (0, 0, 0);
    for seed in seeds(150) {
        let text = random_program(seed);
        let program = parse(&text);
        let max_int = program.default_max_int(HORIZON);
        let interpreter = Interpreter::new(&program, max_int);
        let mut trace = random_run(&interpreter, seed);
        let mut window = trace.clone();
        window.node_traces.iter_mut().for_each(|node_trace| node_trace.loop_start = None);
        let replayed = replay(&interpreter, &window, LOSSY);
        assert!(replayed.is_ok(), "seed {seed}: {replayed:?}\n{text}");
        if trace.is_lasso() {
            let replayed = trace.pair().then(|| replay(&interpreter, &trace, LOSSY));
            assert!(matches!(replayed, Some(Ok(_))), "seed {seed}: {replayed:?}\n{text}");
            lassos += 1;
        }
        let budget = CancelToken::default().with_budget(20_000);
        let Ok(circuit) = Circuit::new(&program, HORIZON, max_int, &budget) else { continue };
        let mut other = random_run(&circuit, seed);
        other.node_traces.iter_mut().for_each(|node_trace| node_trace.loop_start = None);
        assert_eq!(other, window, "seed {seed}\n{text}");
        compared += 1;
        faulty += usize::from(trace.faults(&program) != Network::default());
    }
    assert_most_compared(compared, seeds(150).count());
    assert_most_compared(lassos, seeds(150).count());
    assert!(10 * faulty > compared, "only {faulty} runs had a fault");
}

#[test]
fn the_executor_refuses_what_the_network_forbids() {
    let program = parse("#node a, b, c. M() | x <- Node(x), Start().");
    let (interpreter, cancel) = (Interpreter::new(&program, 0), CancelToken::default());
    let mut executor =
        Executor::new(&interpreter, Network { lose: 1, crash: 5, restart: 0 }, &cancel);
    let ([a, b, c], message) = ([0, 1, 2].map(NodeId::new), Fact::new(Relation::new("M"), []));
    assert_eq!(executor.deliver(b, &message, None), Err(Refusal::NotInFlight));
    let from = executor.step(a).unwrap().at;
    let [to_a, to_b, to_c] = [0, 1, 2].map(|position| Sent { from, position });
    assert_eq!(executor.lose(&message, to_a), Err(Refusal::Forbidden));
    assert_eq!(executor.lose(&message, to_b), Ok(()));
    assert_eq!(executor.lose(&message, to_c), Err(Refusal::Forbidden));
    assert_eq!(executor.deliver(b, &message, Some(to_b)), Err(Refusal::NotInFlight));
    assert_eq!([b, c, a].map(|node| executor.crash(node).is_ok()), [true, true, false]);
    assert_eq!(executor.deliver(c, &message, None), Err(Refusal::Forbidden));
    assert_eq!(executor.deliver(a, &message, None), Ok(()));
    executor.step(a).unwrap();
    let arrivals = [to_a, to_b, to_c].map(|copy| executor.trace()[copy].arrives);
    assert_eq!(arrivals, [Arrival::At(Time::new(1)), Arrival::Lost, Arrival::InFlight]);
}

#[test]
fn a_step_and_a_property_stop_inside_a_huge_join() {
    let facts: String = (0..1000).map(|number| format!("R({number}). ")).collect();
    let body = "R(a), R(b), R(c), R(d), a + b + c + d < 0";
    let stopping = || CancelToken::default().with_budget(3);

    let interpreter = Interpreter::new(&parse(&format!("{facts} T() <- {body}.")), 0);
    let (node, time) = (NodeId::new(0), Time::new(0));
    let step = interpreter.try_step(node, time, &Vec::new(), StepInput::none(), &stopping());
    assert_eq!(step.err(), Some(Stop::Timeout));
    let mut trace = Trace::empty(interpreter.program(), crate::Semantics::Causal);
    trace.node_traces[node].steps.push(Default::default());
    assert_eq!(try_replay(&interpreter, &trace, LOSSY, &stopping()), Err(Stop::Timeout));

    let program = parse(&format!("{facts} #never \"negative\": {body}."));
    let (interpreter, property) = (Interpreter::new(&program, 0), &program.properties()[0]);
    assert_eq!(interpreter.try_satisfies(&trace, property, &stopping()), Err(Stop::Timeout));
}

#[test]
fn a_body_with_too_many_recursive_atoms_for_a_plan_each_reaches_its_fixpoint() {
    let atoms = "T(x), ".repeat(998);
    let program = parse(&format!("T(0) <- Start(). E(0, 1). E(1, 2). T(y) <- {atoms} E(x, y)."));
    let step =
        Interpreter::new(&program, 9).step(NodeId::new(0), Time::new(0), &[], StepInput::none());
    assert_eq!(step.facts, [0, 1, 2].map(|number| Fact::new(Relation::new("T"), [number.into()])));
}
