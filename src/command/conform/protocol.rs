//! The lines of the protocol `dedalus-conform/1`.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::execution::{Execution, Move};
use super::rules;
use crate::data::{self, Ordered, Value};
use crate::generator::Construct;
use crate::model::trace::wire::{Fact, Name};
use crate::model::trace::{StepId, Trace};
use crate::program::Program;
use crate::query::difference::Difference;
use crate::render::json::line;

/// What a runtime is sent.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "op", rename_all = "lowercase")]
pub(crate) enum Request {
    /// Starts a run, and resets all state.
    Init {
        protocol: Protocol,
        /// The text of the program's files.
        source: String,
        rules: Vec<rules::Rule>,
        /// For each node, the facts that hold at every step, `Id` and `Node` among them.
        nodes: BTreeMap<Name, Vec<Fact>>,
        /// For each node, the facts that hold at one step, with `Start` if a rule reads it.
        timed: BTreeMap<Name, Vec<Timed>>,
        /// Which of `choice`, `compounds` and `restarts` the dialogue has. It is left out if it has none.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        features: Vec<&'static str>,
        /// The relations whose memory survives a restart. It is left out if there is none.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        durable: Vec<&'static str>,
    },
    Step(Step),
    /// Sent once, last. It has no reply.
    End,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) enum Protocol {
    #[serde(rename = "dedalus-conform/1")]
    First,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Timed {
    step: u32,
    fact: Fact,
}

/// Has one node take its next step.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Step {
    pub(crate) node: Name,
    pub(crate) step: u32,
    /// The node has restarted since its last step. The key is left out if it has not.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) restarted: bool,
    pub(crate) received: Vec<Fact>,
    /// A fact that a rule with `choice` offers holds if it is here. The key is left out if there is none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) chosen: Vec<Fact>,
}

/// The reply to `init`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(expecting = r#"{"ok": true, "observe": […]} or {"unsupported": "…"}"#)]
pub(crate) struct Ready {
    #[serde(default)]
    pub(super) ok: bool,
    /// The relations whose facts the runtime reports. By default, all that head a rule.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) observe: Option<Vec<String>>,
    /// What the program needs and the runtime lacks.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) unsupported: Option<String>,
    /// Which of `choice`, `compounds` and `restarts` the runtime has. `--fuzz` uses no others.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) features: Vec<String>,
}

/// The reply to `step`. Both lists may be in any order.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(expecting = r#"{"facts": […], "sent": […]}"#)]
pub(crate) struct Reply {
    /// All facts of the observed relations, the received ones too.
    pub(crate) facts: Vec<Fact>,
    /// Each message once, and none to a value that is no node.
    pub(crate) sent: Vec<Sent>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(expecting = r#"a message such as {"to": "z", "fact": ["A"]}"#)]
pub(crate) struct Sent {
    pub(crate) to: Value,
    pub(crate) fact: Fact,
}

/// One line of a vector.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Exchange {
    send: Request,
    /// Null for `end`.
    expect: Option<Expectation>,
    /// At the last step of a saved failure: how the runtime's reply departed from `expect`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    differences: Vec<Departure>,
}

/// A fact or a message that only one of two replies has.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Departure {
    /// The runtime lacks it. Otherwise the runtime alone has it.
    missing: bool,
    fact: Fact,
    /// The addressee, if it is a message.
    to: Option<Value>,
}

impl From<Departure> for Difference {
    fn from(Departure { missing, fact, to }: Departure) -> Self {
        Self { fact: fact.0, to, missing }
    }
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged)]
enum Expectation {
    Init(Ready),
    Step(Reply),
}

fn facts(facts: &[data::Fact]) -> Vec<Fact> {
    facts.iter().cloned().map(Fact).collect()
}

/// The relations whose facts a runtime may report: those that head a rule.
pub(super) fn observable(program: &Program) -> impl Iterator<Item = data::Relation> {
    program.listed_relations().filter(|relation| !program.marks(*relation).detector)
}

impl Request {
    pub(super) fn init(program: &Program) -> Self {
        let nodes = program.nodes().iter().map(|node| (Name::from(node.name.as_str()), node));
        let timed = |(at, fact): &(data::Time, data::Fact)| Timed {
            step: at.raw(),
            fact: Fact(fact.clone()),
        };
        let features = [Construct::Choice, Construct::Compounds, Construct::Restarts];
        Self::Init {
            protocol: Protocol::First,
            features: features
                .into_iter()
                .filter(|it| it.is_in(program))
                .map(Construct::name)
                .collect(),
            durable: program.marked(|it| it.durable).map(data::Relation::name).collect(),
            source: program.sources().iter().map(|source| source.text()).join("\n"),
            rules: rules::of(program),
            nodes: nodes.clone().map(|(name, node)| (name, facts(&node.facts))).collect(),
            timed: nodes
                .map(|(name, node)| (name, node.timed.iter().map(timed).collect()))
                .collect(),
        }
    }

    /// The request with its line end.
    pub(super) fn line(&self) -> String {
        line(self) + "\n"
    }
}

impl Step {
    pub(crate) fn of(trace: &Trace, at: StepId, made: &Move) -> Self {
        Self {
            restarted: made.restarts(),
            chosen: made
                .chosen
                .iter()
                .filter(|fact| !fact.relation.is_hidden())
                .cloned()
                .map(Fact)
                .collect(),
            node: trace.node_traces[at.node].node.as_str().into(),
            step: at.time.raw(),
            received: facts(&trace[at].received),
        }
    }
}

impl Reply {
    /// The right reply, from a runtime that observes everything.
    fn expected(program: &Program, trace: &Trace, at: StepId) -> Self {
        let sent = trace[at]
            .sent
            .iter()
            .map(|message| Sent { to: trace.name(message.to), fact: Fact(message.fact.clone()) });
        let sent = sent.ordered_by(|a, b| a.to.cmp(&b.to)).collect();
        Self {
            facts: trace[at]
                .shown()
                .filter(|fact| !program.marks(fact.relation).detector)
                .cloned()
                .map(Fact)
                .collect(),
            sent,
        }
    }
}

/// The whole dialogue of one run, as JSON Lines. A runtime has got the `wrong` things at its last step.
pub(crate) fn vector(program: &Program, execution: &Execution, wrong: &[Difference]) -> String {
    let observe = observable(program).map(|relation| relation.name().to_owned()).collect();
    let ready = Ready { ok: true, observe: Some(observe), unsupported: None, features: Vec::new() };
    let departure =
        |it: &Difference| Departure { missing: it.missing, fact: Fact(it.fact.clone()), to: it.to };
    let init = Exchange {
        send: Request::init(program),
        expect: Some(Expectation::Init(ready)),
        differences: Vec::new(),
    };
    let steps = execution.order.iter().zip(&execution.schedule).map(|(&at, made)| Exchange {
        send: Request::Step(Step::of(&execution.trace, at, made)),
        expect: Some(Expectation::Step(Reply::expected(program, &execution.trace, at))),
        differences: wrong
            .iter()
            .filter(|_| execution.order.last() == Some(&at))
            .map(departure)
            .collect(),
    });
    let end = Exchange { send: Request::End, expect: None, differences: Vec::new() };
    itertools::chain!([init], steps, [end]).map(|exchange| line(&exchange) + "\n").collect()
}
