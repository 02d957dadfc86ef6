//! The one run that a set of faults leaves, on the interpreter.

use std::collections::BTreeSet;

use itertools::{Itertools, iproduct};

use super::fault::{self, Fault};
use super::unroll::NETWORK;
use crate::cancel::{CancelToken, Stop};
use crate::data::{Fact, PerNode, Relation, Time, Tuple};
use crate::model::interpreter::{EvalError, Interpreter};
use crate::model::trace::{Arrival, Message, NodeTrace, Semantics, Step, StepId, Trace};
use crate::model::{Executor, Transition};
use crate::program::{Frozen, Lockstep, Program};

#[derive(Clone, Debug)]
pub(super) struct Run {
    pub(super) faults: Vec<Fault>,
    /// The program of one node that is given these faults.
    pub(super) program: Program,
    /// Its trace, in which step t is time t. Step 0 is empty.
    pub(super) world: Trace,
    /// What is kept or sent at the end of time.
    beyond: Vec<Fact>,
    pub(super) eval_error: Option<EvalError>,
}

impl Run {
    pub(super) fn new(
        lockstep: &Lockstep,
        faults: &[Fault],
        eot: usize,
        max_int: u32,
        cancel: &CancelToken,
    ) -> Result<Self, Stop> {
        let links = iproduct!(1..=eot, lockstep.nodes.indices(), lockstep.nodes.indices());
        let cut = links.filter(|&(now, from, to)| faults.iter().any(|f| f.cuts(from, to, now)));
        let cut = cut.map(|(now, from, to)| (now, fault::cut(lockstep, from, to))).collect_vec();
        let notices = faults.iter().flat_map(|fault| fault.notices(lockstep)).collect_vec();
        let pass = |copies: Vec<Fact>| -> Result<Self, Stop> {
            let always = iproduct!(1..=eot, notices.iter().chain(&copies).cloned());
            let program = lockstep.under(eot, cut.iter().cloned().chain(always));
            let interpreter = Interpreter::new(&program, max_int);
            let (mut run, mut eval_error) = (Executor::new(&interpreter, NETWORK, cancel), None);
            // No rule fires at time 0.
            let (facts, memory, sent, eval_errors) = Default::default();
            run.commit(Lockstep::WORLD, Transition { facts, memory, sent, eval_errors, effort: 0 });
            for _ in 1..=eot {
                let errors = run.step(Lockstep::WORLD)?.eval_errors;
                eval_error = eval_error.or(errors.into_iter().next());
            }
            let (beyond, world) = (run.memory(Lockstep::WORLD).clone(), run.into_trace());
            Ok(Self { faults: faults.to_vec(), program, world, beyond, eval_error })
        };
        lockstep.foreseen.iter().try_fold(pass(Vec::new())?, |run, _| pass(run.copies(lockstep)))
    }

    fn copies(&self, lockstep: &Lockstep) -> Vec<Fact> {
        let copies = lockstep.foreseen.iter().flat_map(|&Frozen { original, time, copy }| {
            self.tuples(original, time).into_iter().map(move |args| Fact { relation: copy, args })
        });
        copies.collect()
    }

    /// The last step of [`Self::world`].
    pub(super) fn end(&self) -> StepId {
        StepId {
            node: Lockstep::WORLD,
            time: self.world.node_traces[Lockstep::WORLD].steps.last_idx(),
        }
    }

    /// What is derived or given at `time`, but for what is given at all times.
    pub(super) fn facts(&self, time: usize) -> impl Iterator<Item = &Fact> {
        let step = self.world.node_traces[Lockstep::WORLD].steps.get(time);
        let given = self.program.nodes()[Lockstep::WORLD].timed_at(time);
        step.into_iter().flat_map(|step| &step.facts).chain(given)
    }

    pub(super) fn holds(&self, fact: &Fact, time: Time) -> bool {
        let node = &self.program.nodes()[Lockstep::WORLD];
        self.world[StepId { time, ..self.end() }].facts.binary_search(fact).is_ok()
            || node.timed.binary_search(&(time, fact.clone())).is_ok()
    }

    fn tuples(&self, relation: Relation, time: usize) -> BTreeSet<Tuple> {
        let beyond = self.beyond.iter().take_while(|_| time == self.end().time.index() + 1);
        let facts = self.facts(time).chain(beyond).filter(|fact| fact.relation == relation);
        facts.map(|fact| fact.args.clone()).collect()
    }

    /// What `relation` holds at the end of time.
    pub(super) fn finally(&self, relation: Relation) -> BTreeSet<Tuple> {
        self.tuples(relation, self.end().time.index())
    }

    /// What is in `pre` and not in `post` at the end of time.
    pub(super) fn unmet(&self) -> BTreeSet<Tuple> {
        &self.finally(Relation::pre()) - &self.finally(Relation::post())
    }

    /// The run as a trace of the network, in which a node has the facts that name it in column 0.
    /// What a crashed node does not send is left out.
    pub(super) fn by_node(&self, lockstep: &Lockstep) -> Trace {
        let world = &self.world.node_traces[Lockstep::WORLD].steps;
        let steps = || world.iter().map(|_| Step::default()).collect();
        let node_traces =
            lockstep.nodes.iter().map(|&node| NodeTrace { steps: steps(), ..NodeTrace::new(node) });
        let node_traces: PerNode<_> = node_traces.collect();
        let mut trace = Trace { semantics: Semantics::Causal, node_traces };
        for (time, step) in world.iter_enumerated() {
            for fact in &step.facts {
                let Some(node) = lockstep.home(fact) else { continue };
                if let Some(&relation) = lockstep.sent.get(&fact.relation) {
                    let sent = Fact::new(relation, fact.args[1..].iter().copied());
                    self.send(lockstep, &mut trace, StepId { node, time }, sent);
                } else if !fact.relation.is_auxiliary() {
                    trace[StepId { node, time }].facts.push(fact.clone());
                }
            }
        }
        for step in trace.node_traces.iter_mut().flat_map(|node_trace| &mut node_trace.steps) {
            step.sent.sort_unstable();
            step.received.sort_unstable();
            step.received.dedup();
        }
        trace
    }

    fn send(&self, lockstep: &Lockstep, trace: &mut Trace, from: StepId, fact: Fact) {
        let Some(to) = lockstep.home(&fact) else { return };
        let cause = self.faults.iter().find(|fault| fault.cuts(from.node, to, from.time.index()));
        let arrives = match (cause, trace.after(from)) {
            (Some(Fault::Crash { .. }), _) => return,
            (Some(Fault::Omission { .. }), _) => Arrival::Lost,
            (None, None) => Arrival::InFlight,
            (None, Some(StepId { time, .. })) => {
                trace[StepId { node: to, time }].received.push(fact.clone());
                Arrival::At(time)
            }
        };
        trace[from].sent.push(Message { to, fact, arrives });
    }
}
