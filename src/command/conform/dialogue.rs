//! Takes a runtime through one schedule.

use std::collections::BTreeSet;
use std::time::Duration;

use itertools::Itertools;
use serde::de::DeserializeOwned;

use super::execution::Execution;
use super::wire::{Ready, Reply, Request};
use crate::cancel::Stop;
use crate::data::{Fact, Relation, Value};
use crate::model::trace::{Step, StepId, Trace};
use crate::program::Program;
use crate::query::difference::Difference;

/// A runtime under test, as a source of lines.
pub(crate) trait Runtime {
    /// Sends one line, and waits for one.
    fn ask(&mut self, request: &str) -> Result<String, Breakdown>;

    /// Sends the last line, and waits for the runtime to end.
    fn close(&mut self, request: &str) -> Result<(), Breakdown>;
}

/// Why a dialogue ended with no verdict.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Breakdown {
    /// It said nothing for so long.
    Hang(Duration),
    /// How it ended, in words.
    Death(String),
    Garbage {
        line: String,
        cause: String,
    },
    Unsupported(String),
    NothingObserved,
    /// Facts held, but none of an observed relation, and no message was sent.
    NothingCompared,
    Stopped(Stop),
}

impl Breakdown {
    /// Whether the runtime is still in step with us.
    pub(super) fn is_orderly(&self) -> bool {
        matches!(self, Self::Unsupported(_) | Self::NothingObserved)
    }
}

/// How a dialogue went wrong, after how many of the schedule's steps were sent.
#[derive(Debug)]
pub(super) enum Slip {
    Differs(usize, Vec<Difference>),
    Broke(usize, Breakdown),
}

pub(super) struct Dialogue<'a> {
    program: &'a Program,
    runtime: &'a mut dyn Runtime,
    init: String,
    /// What the runtime last said that it reports.
    pub(super) observed: BTreeSet<Relation>,
    /// Some step had a fact, observed or not.
    has_facts: bool,
    /// Some right reply was not empty.
    has_compared: bool,
}

impl<'a> Dialogue<'a> {
    pub(super) fn new(program: &'a Program, runtime: &'a mut dyn Runtime) -> Self {
        let (init, observed) = (Request::init(program).line(), BTreeSet::new());
        Self { program, runtime, init, observed, has_facts: false, has_compared: false }
    }

    /// Whether `observe` has hidden all that happened, so that an idle runtime would have agreed.
    pub(super) fn is_blind(&self) -> bool {
        self.has_facts && !self.has_compared
    }

    pub(super) fn play(&mut self, execution: &Execution) -> Result<(), Slip> {
        self.observed = self.start().map_err(|breakdown| Slip::Broke(0, breakdown))?;
        let trace = &execution.trace;
        for (&at, sent) in execution.order.iter().zip(1..) {
            let line = self.runtime.ask(&Request::step(trace, at).line());
            let reply = line.and_then(|line| read(&line));
            let reply = reply.map_err(|breakdown| Slip::Broke(sent, breakdown))?;
            let Step { facts, sent: messages, .. } = &trace[at];
            self.has_facts |= !facts.is_empty();
            self.has_compared = self.has_compared
                || !messages.is_empty()
                || facts.iter().any(|fact| self.observed.contains(&fact.relation));
            let differences = differences(self.program, &self.observed, trace, at, reply);
            if !differences.is_empty() {
                return Err(Slip::Differs(sent, differences));
            }
        }
        Ok(())
    }

    fn start(&mut self) -> Result<BTreeSet<Relation>, Breakdown> {
        let line = self.runtime.ask(&self.init)?;
        let garbage = |cause| Breakdown::Garbage { line: line.clone(), cause };
        let relations = self.program.relations();
        let mut observed: BTreeSet<_> = match read(&line)? {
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
        observed.retain(|name| relations[name].derived);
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
    let facts = trace[at].facts.iter().filter(|fact| counts(fact)).map(|fact| (fact.clone(), None));
    let sent = trace[at].sent.iter().map(|one| (one.fact.clone(), Some(trace.name(one.to))));
    let mut missing: BTreeSet<_> = facts.chain(sent).collect();

    let facts = reply.facts.into_iter().map(|fact| fact.0).filter(counts).sorted().dedup();
    let sent = reply.sent.into_iter().map(|one| (one.fact.0, Some(Value::from(&one.to))));
    let listed = facts.map(|fact| (fact, None)).chain(sent);
    let extra: BTreeSet<_> = listed.filter(|item| !missing.remove(item)).collect();

    let side = |items: BTreeSet<_>, missing| {
        items.into_iter().map(move |(fact, to)| Difference { fact, to, missing })
    };
    side(missing, true).chain(side(extra, false)).collect()
}

fn read<T: DeserializeOwned>(line: &str) -> Result<T, Breakdown> {
    let garbage = |cause| Breakdown::Garbage { line: line.to_owned(), cause };
    let json = line.trim_start_matches('\u{feff}').trim_start();
    // serde would also take an array for the fields in their order.
    if !json.starts_with('{') {
        return Err(garbage("it is no JSON object".into()));
    }
    serde_json::from_str(json).map_err(|error| garbage(error.to_string()))
}
