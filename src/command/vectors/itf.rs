//! Runs in the Informal Trace Format of Apalache and Quint.
//!
//! A state is the moment after one step. It says which step that was, and what every node holds.

use serde_json::{Value as Json, json};

use crate::data::{Fact, PerNode, Value};
use crate::model::trace::{StepId, Trace};
use crate::program::Program;

/// The steps of `trace`, taken in `order`.
pub(super) fn trace(program: &Program, trace: &Trace, order: &[StepId]) -> String {
    let mut held: PerNode<&[Fact]> = trace.node_traces.iter().map(|_| &[][..]).collect();
    let restarts = trace.steps().any(|(_, step)| step.is_restarted());
    let vars = ["node", "step", "received", "sent", "facts"]
        .into_iter()
        .chain(restarts.then_some("restarted"));
    let states = order.iter().enumerate().map(|(index, &at)| {
        let step = &trace[at];
        held[at.node] = &step.facts;
        let sent = step
            .sent
            .iter()
            .map(|one| json!({"to": value(trace.name(one.to)), "fact": fact(&one.fact)}));
        let held = held.iter_enumerated();
        let held = held.map(|(node, facts)| {
            json!([
                value(trace.name(node)),
                set(facts.iter().filter(|one| !one.relation.is_hidden()).map(fact))
            ])
        });
        let mut state = json!({
            "#meta": {"index": index},
            "node": value(trace.name(at.node)),
            "step": integer(at.time),
            "received": set(step.received.iter().map(fact)),
            "sent": set(sent),
            "facts": {"#map": Json::from_iter(held)},
        });
        if restarts {
            state["restarted"] = step.is_restarted().into();
        }
        state
    });
    let document = json!({
        "#meta": {
            "format": "ITF",
            "source": program.sources()[0].name(),
            "description": "A causal run of a Dedalus program",
        },
        "vars": Json::from_iter(vars),
        "states": Json::from_iter(states),
    });
    format!("{document}\n")
}

fn fact(fact: &Fact) -> Json {
    json!({"relation": fact.relation(), "args": Json::from_iter(fact.args.iter().copied().map(value))})
}

fn value(value: Value) -> Json {
    match value {
        Value::Int(number) => integer(number),
        Value::Str(text) => text.as_str().into(),
        Value::Tuple(tuple) => {
            json!({"#tup": Json::from_iter(tuple.items().iter().copied().map(self::value))})
        }
        Value::Set(members) => set(members.items().iter().copied().map(self::value)),
    }
}

fn integer(number: impl ToString) -> Json {
    json!({"#bigint": number.to_string()})
}

fn set(members: impl Iterator<Item = Json>) -> Json {
    json!({"#set": Json::from_iter(members)})
}
