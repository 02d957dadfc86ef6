//! The format `dedalus-mpc/1`. A key, once released, keeps its name and its meaning.

use std::collections::BTreeMap;

use serde::Serialize;

use super::policy::Evaluation;
use crate::data::{self, Value};
use crate::model::trace::wire::{Fact, Output};
use crate::program::Program;
use crate::query::conjunction::{self, Conjunction};
use crate::render::wire::Verdict;

/// What `mpc` found.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Report {
    #[cfg_attr(test, schemars(extend("const" = "dedalus-mpc/1")))]
    format: &'static str,
    /// It decides the exit status. For `shares` and `load`, a yes says that the answer is whole.
    holds: Verdict,
    #[serde(flatten)]
    details: Details,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "question", rename_all = "lowercase")]
pub(super) enum Details {
    Correct {
        /// No node answers a fact that is not in the answer.
        sound: Verdict,
        /// Some node answers each fact of the answer.
        complete: Verdict,
        values: Vec<Value>,
        /// The one that was given. Or else one against `sound` and one against `complete`, as far as they fail.
        instances: Vec<Instance>,
        /// The minimal ones, if they were asked for.
        valuations: Option<Vec<Valuation>>,
    },
    Transfer {
        /// For a no: a minimal valuation of the second query that none of the first covers.
        valuation: Option<Valuation>,
        /// For a no: the text of a policy that is correct for the first query alone.
        policy: Option<String>,
        /// For a yes that may fail on a policy with few values: how many are enough.
        least_values: Option<usize>,
    },
    Shares {
        /// The value of the largest fractional edge packing.
        tau: f64,
        /// Its weight for each atom, in order.
        packing: Vec<f64>,
        shares: BTreeMap<String, usize>,
        /// The product of the shares.
        servers: usize,
        /// What a server receives, as a multiple of the size of one relation.
        load: f64,
    },
    Load {
        /// For each round, how many messages each node receives.
        rounds: Vec<BTreeMap<&'static str, usize>>,
        max_load: usize,
        /// If messages never stop, the first of the rounds that repeat, counted from 1.
        repeats_from: Option<usize>,
        input_facts: usize,
        /// Null if the run was cut off.
        output: Option<Output>,
    },
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct Instance {
    facts: Vec<Fact>,
    answer: Vec<Fact>,
    /// In the answer, and at no node.
    lost: Vec<Fact>,
    /// At some node, and not in the answer.
    wrong: Vec<Fact>,
    nodes: BTreeMap<&'static str, Local>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Local {
    facts: Vec<Fact>,
    answer: Vec<Fact>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct Valuation {
    values: BTreeMap<String, Value>,
    derives: Fact,
    requires: Vec<Fact>,
    /// Under a policy: the nodes that are responsible for all those facts.
    #[serde(skip_serializing_if = "Option::is_none")]
    meets_at: Option<Vec<Value>>,
}

fn facts(all: &[data::Fact]) -> Vec<Fact> {
    all.iter().cloned().map(Fact).collect()
}

/// Each `_` is named by its number among the variables, as in `_2`.
pub(super) fn by_variable<T>(
    rule: &Conjunction,
    items: impl Iterator<Item = T>,
) -> BTreeMap<String, T> {
    let names = (1..)
        .zip(&rule.variables)
        .map(|(number, name)| if name == "_" { format!("_{number}") } else { name.clone() });
    names.zip(items).collect()
}

impl Report {
    pub(super) fn new(holds: crate::query::Verdict, details: Details) -> Self {
        Self { format: "dedalus-mpc/1", holds: holds.into(), details }
    }
}

impl Instance {
    pub(super) fn new(policy: &Program, found: &Evaluation) -> Self {
        let nodes = policy.nodes().iter().zip(&found.local).map(|(node, (share, answer))| {
            (node.name.as_str(), Local { facts: facts(share), answer: facts(answer) })
        });
        Self {
            facts: facts(&found.instance),
            answer: facts(&found.answer),
            lost: facts(&found.lost),
            wrong: facts(&found.wrong),
            nodes: nodes.collect(),
        }
    }
}

impl Valuation {
    pub(super) fn new(
        rule: &Conjunction,
        valuation: &conjunction::Valuation,
        meets_at: Option<Vec<Value>>,
    ) -> Self {
        let (values, derives) = (
            by_variable(rule, valuation.iter().copied()),
            Fact(conjunction::fact(&rule.head, valuation)),
        );
        Self { values, derives, requires: facts(&rule.body(valuation)), meets_at }
    }
}
