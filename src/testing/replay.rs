//! The replay accepts a sound witness, and rejects each way of breaking one.

use super::{cases, parse};
use crate::data::{Fact, NodeId, Relation, Time};
use crate::judge::ViolationKind as Kind;
use crate::judge::replay;
use crate::model::Network;
use crate::model::StepInput;
use crate::model::interpreter::Interpreter;
use crate::model::trace::Arrival::{self, InFlight, Lost};
use crate::model::trace::{NodeTrace, Semantics, Step, StepId, Trace};
use crate::program::Program;

const NO_FAULTS: Network = Network { lose: 0, crash: 0, restart: 0 };

/// `a` sends m to `b` once, and `b` keeps it.
const ONCE: &str = "m() | y <- Start(), To(y). #persist m. #node a { To(b). } #node b.";

/// One step: the relations received, and where all that it sends arrives.
type Plan<'a> = (&'a [&'a str], Arrival);

const IDLE: Plan<'_> = (&[], InFlight);

struct Witness {
    interpreter: Interpreter,
    trace: Trace,
}

impl Witness {
    /// Each node has its steps and its loop start. Facts and messages follow from the rules.
    fn new(
        program: &Program,
        semantics: Semantics,
        node_traces: &[(&[Plan<'_>], Option<usize>)],
    ) -> Self {
        let interpreter = Interpreter::new(program, 100);
        let node_traces =
            program.nodes().iter_enumerated().zip(node_traces).map(|((id, node), node_trace)| {
                let mut memory = Vec::new();
                let steps = node_trace.0.iter().enumerate().map(|(time, &(received, arrives))| {
                    let received: Vec<_> = received.iter().map(|name| fact(name)).collect();
                    let mut step = interpreter.step(
                        id,
                        Time::new(time),
                        &memory,
                        StepInput::receiving(&received),
                    );
                    step.sent.iter_mut().for_each(|message| message.arrives = arrives);
                    memory = step.memory;
                    Step { facts: step.facts, received, sent: step.sent }
                });
                NodeTrace {
                    node: node.name,
                    notices: Vec::new(),
                    steps: steps.collect(),
                    loop_start: node_trace.1.map(Time::new),
                }
            });
        let trace = Trace { semantics, node_traces: node_traces.collect() };
        Self { interpreter, trace }
    }

    fn of_one_node(case: &str, semantics: Semantics, steps: &[Plan<'_>], start: usize) -> Self {
        Self::new(&cases::load(case), semantics, &[(steps, Some(start))])
    }

    fn once() -> Self {
        let (a, b): (&[Plan<'_>], &[Plan<'_>]) =
            (&[(&[], at(0)), IDLE], &[(&["m"], InFlight), IDLE]);
        Self::new(&parse(ONCE), Semantics::Causal, &[(a, Some(1)), (b, Some(1))])
    }

    fn broken(mut self, damage: impl FnOnce(&mut Trace)) -> Self {
        damage(&mut self.trace);
        self
    }

    fn fault(&self, faults: Network) -> Option<Kind> {
        replay(&self.interpreter, &self.trace, faults).err().map(|violation| violation.kind)
    }
}

fn fact(name: &str) -> Fact {
    Fact::new(Relation::new(name), [])
}

fn at(time: usize) -> Arrival {
    Arrival::At(Time::new(time))
}

fn step(node: usize, time: usize) -> StepId {
    StepId { node: NodeId::new(node), time: Time::new(time) }
}

#[test]
fn facts_and_messages_must_follow_from_the_rules() {
    let fault = |damage: fn(&mut Trace)| Witness::once().broken(damage).fault(NO_FAULTS).unwrap();
    let (m, to) = (fact("m"), "b".into());
    assert_eq!(Witness::once().fault(NO_FAULTS), None);
    assert_eq!(fault(|t| t[step(1, 1)].facts.clear()), Kind::MissingFact(m.clone()));
    assert_eq!(fault(|t| t[step(0, 1)].facts.push(fact("m"))), Kind::UnfoundedFact(m.clone()));
    let resent = fault(|t| t[step(0, 1)].sent = t[step(0, 0)].sent.clone());
    assert_eq!(resent, Kind::UnfoundedMessage { to, fact: m.clone() });
    let unsent = fault(|t| {
        t[step(0, 0)].sent.clear();
        t[step(1, 0)].received.clear();
    });
    assert_eq!(unsent, Kind::MissingMessage { to, fact: m });
}

#[test]
fn receipts_must_be_the_arrivals() {
    let fault = |damage: fn(&mut Trace)| Witness::once().broken(damage).fault(NO_FAULTS).unwrap();
    assert_eq!(fault(|t| t[step(1, 0)].received.clear()), Kind::NotReceived(fact("m")));
    assert_eq!(fault(|t| t[step(1, 1)].received.push(fact("m"))), Kind::NotSent(fact("m")));
    assert_eq!(fault(|t| t[step(0, 0)].sent[0].arrives = at(2)), Kind::ArrivesNowhere(fact("m")));
}

#[test]
fn the_shape_must_be_that_of_a_window() {
    let fault = |damage: fn(&mut Trace)| Witness::once().broken(damage).fault(NO_FAULTS).unwrap();
    assert_eq!(fault(|t| t.node_traces.reverse()), Kind::WrongNodes);
    assert_eq!(fault(|t| t.node_traces[0].loop_start = Some(Time::new(2))), Kind::EmptyLoop);
    assert_eq!(fault(|t| t[step(1, 0)].facts.push(fact("m"))), Kind::Unsorted);
    let empty = Witness::new(&parse(ONCE), Semantics::Causal, &[(&[IDLE], None), (&[], None)]);
    assert_eq!(empty.fault(NO_FAULTS), Some(Kind::NoSteps));
}

#[test]
fn only_an_sz_message_arrives_in_the_past() {
    let steps: &[Plan<'_>] = &[(&["m"], at(0)), IDLE];
    let fault = |semantics| Witness::of_one_node("once", semantics, steps, 1).fault(NO_FAULTS);
    assert_eq!(fault(Semantics::Sz), None);
    assert!(matches!(fault(Semantics::Causal), Some(Kind::IntoThePast { .. })));
}

#[test]
fn no_message_is_its_own_only_cause() {
    let steps: &[Plan<'_>] = &[(&["ghost"], at(0)), (&["ghost"], at(1))];
    let witness = Witness::of_one_node("bootstrap", Semantics::Sz, steps, 1);
    assert_eq!(witness.fault(NO_FAULTS), Some(Kind::Unsupported(fact("ghost"))));
}

#[test]
fn memory_must_close_after_the_timed_facts() {
    let steps: &[Plan<'_>] = &[(&[], at(1)), (&["m"], InFlight)];
    let open = Witness::of_one_node("once", Semantics::Causal, steps, 0);
    assert!(matches!(open.fault(NO_FAULTS), Some(Kind::MemoryOpen(_))));
    let early = Witness::once().broken(|t| t.node_traces[0].loop_start = Some(Time::new(0)));
    assert_eq!(early.fault(NO_FAULTS), Some(Kind::TimedAfterStem(fact("Start"))));
}

#[test]
fn delivery_must_be_fair() {
    let in_flight = Witness::of_one_node("once", Semantics::Causal, &[IDLE, IDLE], 1);
    assert_eq!(in_flight.fault(NO_FAULTS), Some(Kind::Unfair(fact("m"))));
    let steps: &[Plan<'_>] = &[(&["m"], at(0)), (&[], at(0))];
    let all_in_the_stem = Witness::of_one_node("silence", Semantics::Sz, steps, 1);
    assert_eq!(all_in_the_stem.fault(NO_FAULTS), Some(Kind::Unfair(fact("m"))));
}

#[test]
fn a_loop_must_pay_for_what_it_borrows() {
    let steps: &[Plan<'_>] = &[(&[], at(1)), (&["m"], InFlight)];
    assert_eq!(Witness::of_one_node("steady", Semantics::Causal, steps, 1).fault(NO_FAULTS), None);
    let program = parse("m() | x <- Start(), Id(x). #node a.");
    let unpaid = Witness::new(&program, Semantics::Causal, &[(steps, Some(1))]);
    assert_eq!(unpaid.fault(NO_FAULTS), Some(Kind::Unpaid(fact("m"))));
}

#[test]
fn only_an_sz_channel_is_ample() {
    let steps: &[Plan<'_>] = &[(&["m"], InFlight), (&["m"], InFlight)];
    let fault = |semantics| Witness::of_one_node("hotel", semantics, steps, 1).fault(NO_FAULTS);
    assert_eq!(fault(Semantics::Sz), None);
    assert_eq!(fault(Semantics::Causal), Some(Kind::NotSent(fact("m"))));
}

#[test]
fn faults_must_be_allowed() {
    let (program, causal) = (parse(ONCE), Semantics::Causal);
    let sender: &[Plan<'_>] = &[(&[], Lost), IDLE];
    let lossy = Witness::new(&program, causal, &[(sender, Some(1)), (&[IDLE, IDLE], Some(1))]);
    assert_eq!(lossy.fault(Network { lose: 1, crash: 0, restart: 0 }), None);
    assert_eq!(lossy.fault(NO_FAULTS), Some(Kind::TooManyLost(0)));
    let crash = Witness::new(&program, causal, &[(&[IDLE, IDLE], Some(1)), (&[], None)]);
    assert_eq!(crash.fault(Network { lose: 0, crash: 1, restart: 0 }), None);
    assert_eq!(crash.fault(NO_FAULTS), Some(Kind::TooManyCrashed(0)));
    let to_itself = Witness::of_one_node("once", causal, sender, 1);
    assert_eq!(
        to_itself.fault(Network { lose: 1, crash: 0, restart: 0 }),
        Some(Kind::CannotBeLost(fact("m")))
    );
}
