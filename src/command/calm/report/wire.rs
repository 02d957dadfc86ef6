//! The JSON form of `calm`'s report. A key, once released, keeps its name and its meaning.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{evidence, notes, scope, verdicts};
use crate::command::calm::classes::order::{PointOfOrder, points_of_order};
use crate::command::calm::classes::{Class, Classes};
use crate::command::calm::notion::Notion;
use crate::command::calm::verdicts::Findings;
use crate::data::Value;
use crate::model::trace::wire::{Fact, Name, Output, Trace};
use crate::program::Program;
use crate::render::wire::{Faults, Note, Stop, Verdict};

/// What `calm` found.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Report {
    format: Format,
    /// What was searched, in words.
    #[cfg_attr(test, schemars(skip_serializing_if = "added_later"))]
    searched: String,
    /// Each input column has the integers from 1 up to this.
    values: usize,
    /// For each input relation, all the values of each column.
    #[cfg_attr(test, schemars(skip_serializing_if = "added_later"))]
    columns: BTreeMap<&'static str, Vec<Vec<Value>>>,
    /// The nodes of the largest network.
    nodes: usize,
    horizon: usize,
    max_facts: Option<usize>,
    faults: Faults,
    instances: usize,
    networks: Vec<Network>,
    /// The `--topology` of the networks of `--nodes`, and `own` for the file's.
    #[cfg_attr(test, schemars(skip_serializing_if = "added_later"))]
    topology: &'static str,
    /// The kind of policy that gives the distributions, if one does.
    #[serde(skip_serializing_if = "Option::is_none")]
    policy: Option<&'static str>,
    /// A second scope that was searched, since the defaults did not reach all of the program.
    #[cfg_attr(test, schemars(skip_serializing_if = "added_later"))]
    wider: Option<Wider>,
    /// The required verdicts as one. It decides the exit status.
    outcome: Verdict,
    required: Vec<Notion>,
    /// Ten, and `confluent` if it is required. A yes holds within the scope and the horizon.
    verdicts: BTreeMap<Notion, Judgement>,
    points_of_order: Vec<PointOfOrder>,
    classes: BTreeMap<&'static str, Class>,
    /// Empty without a specification.
    spec_classes: BTreeMap<&'static str, Class>,
    notes: Vec<Note>,
    /// The limit that ended the search, if one did.
    stopped: Option<Stop>,
    /// How many distributions went to `check`. Only on request, since it differs from run to run.
    #[serde(skip_serializing_if = "Option::is_none")]
    checked: Option<usize>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
enum Format {
    #[serde(rename = "dedalus-calm/1")]
    First,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Network {
    nodes: usize,
    distributions: usize,
    /// If the network has edges of its own. Otherwise it is complete.
    #[serde(skip_serializing_if = "Option::is_none")]
    edges: Option<Vec<[Name; 2]>>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Wider {
    values: usize,
    /// The nodes of the largest network.
    nodes: usize,
    max_facts: Option<usize>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Judgement {
    holds: Verdict,
    /// What the text report has beside the verdict.
    #[cfg_attr(test, schemars(skip_serializing_if = "added_later"))]
    reason: String,
    /// What the text report adds to the witness.
    #[serde(skip_serializing_if = "Option::is_none")]
    remark: Option<String>,
    /// For a no: one, or the two that disagree.
    witnesses: Vec<Witness>,
    /// The output fact that comes too early, does not come without a message, or is taken away.
    #[serde(skip_serializing_if = "Option::is_none")]
    fact: Option<Fact>,
    /// What the specification answers on the witness.
    #[serde(skip_serializing_if = "Option::is_none")]
    expected: Option<Output>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Witness {
    /// Every node of the network, with its input facts.
    input: BTreeMap<Name, Vec<Fact>>,
    /// If the network has edges of its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    edges: Option<Vec<[Name; 2]>>,
    /// Null only if a limit was reached.
    output: Option<Output>,
    /// A lasso with that output, or a prefix against soundness. Null only if a limit was reached.
    trace: Option<Trace>,
}

/// One line in the format `dedalus-calm/1`.
pub(crate) fn json(findings: &Findings, stats: bool) -> String {
    let (scope, classes) = (&findings.scope, Classes::new(&findings.scope));
    let program = scope.program();
    let networks = scope.size.networks.iter().flat_map(|&(nodes, distributions)| {
        let graphs = scope.networks.iter().filter(move |it| it.nodes().len() == nodes);
        graphs.map(move |it| Network { nodes, distributions, edges: edges(it) })
    });
    let columns =
        scope.columns.ranges.iter().map(|(relation, columns)| (relation.name(), columns.clone()));
    let by_name = |all: Vec<Class>| all.into_iter().map(|class| (class.name, class)).collect();
    let remarks = notes::remarks(findings).into_iter();
    crate::render::json::line(&Report {
        format: Format::First,
        searched: scope::searched(findings),
        values: scope.extent.values,
        columns: columns.collect(),
        topology: if scope.extent.nodes.is_some() { scope.extent.topology.word() } else { "own" },
        policy: scope.extent.policy.map(|it| it.word()),
        wider: findings.wider.as_ref().map(|wider| Wider {
            values: wider.extent.values,
            nodes: wider.program().nodes().len(),
            max_facts: wider.extent.max_facts,
        }),
        nodes: program.nodes().len(),
        horizon: scope.options.horizon,
        max_facts: scope.extent.max_facts,
        faults: scope.options.faults().into(),
        instances: scope.size.instances,
        networks: networks.collect(),
        outcome: findings.outcome().into(),
        required: scope.required.clone(),
        verdicts: scope
            .notions()
            .into_iter()
            .map(|notion| (notion, judgement(findings, notion)))
            .collect(),
        points_of_order: points_of_order(program),
        classes: by_name(classes.of_program),
        spec_classes: by_name(classes.of_spec),
        notes: remarks.map(|(kind, text)| Note { kind, text }).collect(),
        stopped: findings.stopped.map(Into::into),
        checked: stats.then_some(findings.checked),
    })
}

/// Every node of the network, with its input facts.
pub(crate) fn input(program: &Program) -> BTreeMap<Name, Vec<Fact>> {
    program
        .nodes()
        .iter()
        .map(|node| {
            (node.name.as_str().into(), program.input_at(node).cloned().map(Fact).collect())
        })
        .collect()
}

pub(crate) fn edges(program: &Program) -> Option<Vec<[Name; 2]>> {
    Some(
        program
            .edges()?
            .iter()
            .map(|edge| edge.map(|node| program.nodes()[node].name.as_str().into()))
            .collect(),
    )
}

fn judgement(findings: &Findings, notion: Notion) -> Judgement {
    let judgement = &findings.judgements[&notion];
    let is_borrowed = evidence::is_borrowed(findings, notion);
    let witnesses = judgement.witnesses.iter().map(|witness| Witness {
        input: input(&witness.program),
        edges: edges(&witness.program),
        output: witness.output.as_ref().map(Into::into),
        trace: witness.trace.as_ref().map(Into::into),
    });
    Judgement {
        holds: judgement.holds.into(),
        reason: verdicts::reason(findings, notion),
        remark: evidence::addendum(notion, judgement).filter(|_| !is_borrowed),
        witnesses: witnesses.collect(),
        fact: judgement.fact.clone().map(Fact),
        expected: judgement.expected.as_ref().map(Into::into),
    }
}
