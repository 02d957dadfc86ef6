//! Takes a runtime through one schedule.

use std::collections::BTreeSet;
use std::time::Instant;

use itertools::Itertools;
use serde::de::DeserializeOwned;

use super::execution::{Execution, Executor, Move, executor};
use super::protocol::{Ready, Reply, Request, Step, observable};
use super::runtime::{Breakdown, Runtime};
use crate::cancel::CancelToken;
use crate::data::{Fact, Ordered, Relation};
use crate::model::interpreter::Interpreter;
use crate::model::trace::{StepId, Trace};
use crate::program::Program;
use crate::query::difference::Difference;

/// The right run, up to the step whose reply was wrong. It is empty if that to `init` was.
pub(super) struct Failure {
    pub(super) execution: Execution,
    /// How the reply differs, or why there was no proper one.
    pub(super) cause: Result<Vec<Difference>, Breakdown>,
}

pub(super) struct Dialogue<'a> {
    pub(super) interpreter: &'a Interpreter,
    pub(super) cancel: &'a CancelToken,
    runtime: &'a mut Runtime,
    init: String,
    /// What the runtime last said that it reports.
    pub(super) observed: BTreeSet<Relation>,
    /// The optional features that it last said that it has.
    pub(super) features: Vec<String>,
    /// After this moment no further step is asked for.
    pub(super) deadline: Option<Instant>,
    /// How many steps have been compared.
    pub(super) steps: usize,
    /// Some step had a fact, observed or not.
    has_facts: bool,
    /// Some right reply was not empty.
    pub(super) has_compared: bool,
}

impl<'a> Dialogue<'a> {
    pub(super) fn new(
        interpreter: &'a Interpreter,
        cancel: &'a CancelToken,
        runtime: &'a mut Runtime,
    ) -> Self {
        let (init, observed) = (Request::init(interpreter.program()).line(), BTreeSet::new());
        let (features, deadline, steps) = Default::default();
        Self {
            interpreter,
            cancel,
            runtime,
            init,
            observed,
            features,
            deadline,
            steps,
            has_facts: false,
            has_compared: false,
        }
    }

    /// Whether `observe` has hidden all that happened, so that an idle runtime would have agreed.
    pub(super) fn is_blind(&self) -> bool {
        self.has_facts && !self.has_compared
    }

    /// `None` if every reply is right.
    pub(super) fn play(&mut self, schedule: &[Move]) -> Option<Failure> {
        let mut run = executor(self.interpreter, self.cancel);
        let cause = self.compare(schedule, &mut run);
        (!cause.as_ref().is_ok_and(Vec::is_empty))
            .then(|| Failure { execution: Execution::new(run, schedule), cause })
    }

    /// Extends `run` along `schedule`, up to the first step whose reply differs.
    fn compare(
        &mut self,
        schedule: &[Move],
        run: &mut Executor<'_>,
    ) -> Result<Vec<Difference>, Breakdown> {
        self.observed = self.start()?;
        for next in schedule {
            if self.deadline.is_some_and(|it| Instant::now() >= it) {
                break;
            }
            self.steps += 1;
            let Ok(at) = next.make(run).map_err(Breakdown::Stopped)? else { break };
            let (program, trace) = (self.interpreter.program(), run.trace());
            let reply = read(&self.runtime.ask(&Request::Step(Step::of(trace, at, next)).line())?)?;
            self.has_facts |= trace[at].shown().next().is_some();
            self.has_compared = self.has_compared
                || !trace[at].sent.is_empty()
                || trace[at].facts.iter().any(|fact| self.observed.contains(&fact.relation));
            let differences = differences(program, &self.observed, trace, at, reply);
            if !differences.is_empty() {
                return Ok(differences);
            }
        }
        Ok(Vec::new())
    }

    fn start(&mut self) -> Result<BTreeSet<Relation>, Breakdown> {
        let line = self.runtime.ask(&self.init)?;
        let garbage = |cause| Breakdown::Garbage { line: line.clone(), cause };
        let relations = self.interpreter.program().relations();
        let mut ready: Ready = read(&line)?;
        self.features = std::mem::take(&mut ready.features);
        let mut observed: BTreeSet<_> = match ready {
            Ready { unsupported: Some(what), .. } => return Err(Breakdown::Unsupported(what)),
            Ready { ok: false, .. } => {
                return Err(garbage(r#"it has neither "ok": true nor "unsupported""#.into()));
            }
            Ready { observe: None, .. } => relations.keys().copied().collect(),
            Ready { observe: Some(names), .. } => {
                names.iter().map(|name| Relation::new(name)).collect()
            }
        };
        let unknown = observed.iter().filter(|name| !relations.contains_key(name)).join(", ");
        if !unknown.is_empty() {
            return Err(garbage(format!("`observe` names what the program lacks: {unknown}")));
        }
        observed.retain(|name| observable(self.interpreter.program()).contains(name));
        if observed.is_empty() { Err(Breakdown::NothingObserved) } else { Ok(observed) }
    }
}

/// What `reply` gets wrong about the step `at`. Facts of the program's other relations are ignored.
fn differences(
    program: &Program,
    observed: &BTreeSet<Relation>,
    trace: &Trace,
    at: StepId,
    reply: Reply,
) -> Vec<Difference> {
    let counts = |fact: &Fact| {
        observed.contains(&fact.relation) || !program.relations().contains_key(&fact.relation)
    };
    let facts = trace[at].shown().filter(|fact| counts(fact)).map(|fact| (fact.clone(), None));
    let sent = trace[at].sent.iter().map(|one| (one.fact.clone(), Some(trace.name(one.to))));
    let mut missing: BTreeSet<_> = facts.chain(sent).collect_tree();

    let facts = reply.facts.into_iter().map(|fact| fact.0).filter(counts).ordered().dedup();
    let sent = reply.sent.into_iter().map(|one| (one.fact.0, Some(one.to)));
    let listed = facts.map(|fact| (fact, None)).chain(sent);
    let extra: BTreeSet<_> = listed.filter(|item| !missing.remove(item)).collect_tree();

    let side = |items: BTreeSet<_>, missing| {
        items.into_iter().map(move |(fact, to)| Difference { fact, to, missing })
    };
    side(missing, true).chain(side(extra, false)).collect()
}

fn read<T: DeserializeOwned>(line: &str) -> Result<T, Breakdown> {
    let garbage = |cause| Breakdown::Garbage { line: line.to_owned(), cause };
    let json = line.trim_start();
    // serde would also take an array for the fields in their order.
    if !json.starts_with('{') {
        return Err(garbage("it is no JSON object".into()));
    }
    serde_json::from_str(json).map_err(|error| garbage(error.to_string()))
}
