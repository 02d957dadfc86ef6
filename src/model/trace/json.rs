//! Converts traces and outputs to and from their wire forms.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde::{Serialize, Serializer};

use super::{Arrival, Message, NodeTrace, Output, Semantics, Step, StepId, Trace, wire};
use crate::data::{Fact, NodeId, Order, Ordered, PerNode, Text, Time, Value};

/// Why a text is no trace in the format `dedalus-trace/1`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub(crate) struct TraceError(String);

impl Trace {
    /// The trace as one line in the format `dedalus-trace/1`.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("every key is a string")
    }

    fn wire_step(&self, at: StepId) -> wire::Step {
        let name = |node: NodeId| self.node_traces[node].node.as_str().into();
        let facts = |facts: &[Fact]| facts.iter().cloned().map(wire::Fact).collect();
        let sent = self[at].sent.iter().map(|message| wire::Message {
            to: name(message.to),
            fact: wire::Fact(message.fact.clone()),
            arrives: message.arrives.into(),
        });
        wire::Step {
            node: name(at.node),
            step: at.time.raw(),
            restarted: self[at].is_restarted(),
            facts: self[at].shown().cloned().map(wire::Fact).collect(),
            received: facts(&self[at].received),
            sent: sent.ordered_by(|a, b| a.to.cmp(&b.to)).collect(),
        }
    }
}

/// The format `dedalus-trace/1`.
impl Serialize for Trace {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        wire::Trace::from(self).serialize(serializer)
    }
}

/// A sorted list of facts, or of pairs `[node, fact]` if the output is kept per node.
impl Serialize for Output {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        wire::Output::from(self).serialize(serializer)
    }
}

impl From<&Output> for wire::Output {
    fn from(output: &Output) -> Self {
        let entries = output.entries().iter().cloned().map(|(node, fact)| match node {
            Some(node) => wire::OutputFact::At(node.as_str().into(), wire::Fact(fact)),
            None => wire::OutputFact::Anywhere(wire::Fact(fact)),
        });
        Self(entries.collect())
    }
}

impl From<wire::Output> for Output {
    fn from(output: wire::Output) -> Self {
        Self::new(output.0.into_iter().map(|entry| match entry {
            wire::OutputFact::At(node, fact) => (Some(Text::from(&node)), fact.0),
            wire::OutputFact::Anywhere(fact) => (None, fact.0),
        }))
    }
}

impl From<Semantics> for wire::Semantics {
    fn from(semantics: Semantics) -> Self {
        match semantics {
            Semantics::Causal => Self::Causal,
            Semantics::Sz => Self::Sz,
        }
    }
}

impl From<wire::Semantics> for Semantics {
    fn from(semantics: wire::Semantics) -> Self {
        match semantics {
            wire::Semantics::Causal => Self::Causal,
            wire::Semantics::Sz => Self::Sz,
        }
    }
}

impl From<Arrival> for wire::Arrival {
    fn from(arrival: Arrival) -> Self {
        match arrival {
            Arrival::At(time) => Self::At(time.raw()),
            Arrival::InFlight => Self::Not(wire::Absence::InFlight),
            Arrival::Lost => Self::Not(wire::Absence::Lost),
        }
    }
}

impl From<wire::Arrival> for Arrival {
    fn from(arrival: wire::Arrival) -> Self {
        match arrival {
            wire::Arrival::At(time) => Self::At(Time::from_raw(time)),
            wire::Arrival::Not(wire::Absence::InFlight) => Self::InFlight,
            wire::Arrival::Not(wire::Absence::Lost) => Self::Lost,
        }
    }
}

impl From<&Trace> for wire::Trace {
    fn from(trace: &Trace) -> Self {
        let start = |node_trace: &NodeTrace| {
            (node_trace.node.as_str().into(), node_trace.loop_start.map(Time::raw))
        };
        Self {
            format: wire::Format::First,
            semantics: trace.semantics.into(),
            loops: trace.is_lasso().then(|| trace.node_traces.iter().map(start).collect()),
            steps: trace.linearise().into_iter().map(|at| trace.wire_step(at)).collect(),
        }
    }
}

/// The nodes are put in the order of their names. Whether a program can run so is not checked, and
/// [`Interpreter::complete`](crate::model::interpreter::Interpreter::complete) must add what the wire leaves out.
impl TryFrom<wire::Trace> for Trace {
    type Error = TraceError;

    fn try_from(mut wire: wire::Trace) -> Result<Self, TraceError> {
        let looping = wire.loops.iter().flat_map(BTreeMap::keys);
        let names: BTreeSet<_> =
            wire.steps.iter().map(|step| &step.node).chain(looping).collect_tree();
        let node_traces = names.into_iter().map(|name| NodeTrace::new(Text::from(name))).collect();
        let mut trace = Self { semantics: wire.semantics.into(), node_traces };
        wire.steps.order_by_key(|step| step.step);
        for step in wire.steps {
            add_step(&mut trace.node_traces, step)?;
        }
        if trace.horizon() == 0 {
            return Err(TraceError("the trace has no steps".into()));
        }
        check_arrivals(&trace)?;
        wire.loops.map_or(Ok(()), |loops| set_loops(&mut trace, &loops))?;
        Ok(trace)
    }
}

fn find(node_traces: &PerNode<NodeTrace>, name: &str) -> Option<NodeId> {
    node_traces.binary_search_by(|node_trace| node_trace.node.as_str().cmp(name)).ok()
}

/// A node's steps must come in order.
fn add_step(node_traces: &mut PerNode<NodeTrace>, step: wire::Step) -> Result<(), TraceError> {
    let name = Value::from(&*step.node);
    let error = |cause: String| TraceError(format!("node {name}, step {}: {cause}", step.step));
    let id = |name: &str| {
        find(node_traces, name)
            .ok_or_else(|| error(format!("the trace has no node {}", Value::from(name))))
    };
    let node = id(&step.node)?;
    let expected = node_traces[node].steps.next_idx().raw();
    if step.step < expected {
        return Err(error("the step is listed twice".into()));
    }
    if step.step > expected {
        return Err(error(format!("step {expected} is missing")));
    }
    let sent = step.sent.into_iter().map(|message| {
        Ok(Message { to: id(&message.to)?, fact: message.fact.0, arrives: message.arrives.into() })
    });
    let mut sent = sent.collect::<Result<Vec<_>, TraceError>>()?;
    sent.sort_unstable();
    if let Some((twice, _)) = sent.iter().tuple_windows().find(|(a, b)| a.channel() == b.channel())
    {
        let to = Value::Str(node_traces[twice.to].node);
        return Err(error(format!("the message {} to {to} is listed twice", twice.fact)));
    }
    let set =
        |facts: Vec<wire::Fact>| facts.into_iter().map(|fact| fact.0).ordered().dedup().collect();
    let mut facts = step.facts;
    if let Some(wire::Fact(fact)) = facts.iter().find(|fact| fact.0.relation.is_hidden()) {
        return Err(error(format!("{fact} is of no relation that a step lists")));
    }
    facts.extend(step.restarted.then(|| wire::Fact(Fact::start())));
    node_traces[node].steps.push(Step { facts: set(facts), received: set(step.received), sent });
    Ok(())
}

fn check_arrivals(trace: &Trace) -> Result<(), TraceError> {
    let missing = |to: StepId| trace.node_traces[to.node].steps.get(to.time).is_none();
    trace.deliveries().find(|&(_, to, _)| missing(to)).map_or(Ok(()), |(from, to, fact)| {
        let (sender, addressee) = (trace.name(from.node), trace.name(to.node));
        Err(TraceError(format!(
            "node {sender}, step {}: {fact} arrives at step {} of {addressee}, which is missing",
            from.time, to.time
        )))
    })
}

fn set_loops(
    trace: &mut Trace,
    loops: &BTreeMap<wire::Name, Option<u32>>,
) -> Result<(), TraceError> {
    for node_trace in &mut trace.node_traces {
        let name = Value::Str(node_trace.node);
        let start = loops.get(node_trace.node.as_str());
        let start = start.ok_or_else(|| TraceError(format!("`loop` lacks node {name}")))?;
        node_trace.loop_start = start.map(Time::from_raw);
        if let Some(start) =
            node_trace.loop_start.filter(|&start| node_trace.steps.get(start).is_none())
        {
            let cause = format!("the loop of node {name} starts at step {start}, which is missing");
            return Err(TraceError(cause));
        }
    }
    if trace.is_lasso() {
        return Ok(());
    }
    Err(TraceError(
        "every node is null in `loop`; for a trace without loops, make `loop` null".into(),
    ))
}
