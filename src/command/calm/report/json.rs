//! Converts what `calm` finds to its wire form.

use std::collections::BTreeMap;

use super::{evidence, picture, scope, verdicts, wire};
use crate::command::calm::picture::{Membership, Picture, PointOfOrder, Theorem};
use crate::command::calm::{Findings, Notion, Witness};
use crate::data::Value;
use crate::model::trace::wire::Fact;
use crate::program::{Node, Program};
use crate::render::wire::{Faults, Note};

/// One line in the format `dedalus-calm/1`.
pub(crate) fn json(findings: &Findings, stats: bool) -> String {
    let (scope, picture) = (&findings.scope, Picture::new(&findings.scope));
    let program = scope.program();
    let networks = scope.size.networks.iter();
    let columns = scope.columns.ranges.iter().map(|(relation, columns)| {
        (relation.name(), columns.iter().map(|one| one.iter().map(argument).collect()).collect())
    });
    let remarks = verdicts::remarks(findings).into_iter();
    crate::render::json::line(&wire::Report {
        format: wire::Format::First,
        searched: scope::searched(findings),
        values: scope.extent.values,
        columns: columns.collect(),
        topology: if scope.extent.nodes.is_some() { "complete" } else { "own" },
        wider: findings.wider.as_ref().map(|wider| wire::Wider {
            values: wider.extent.values,
            nodes: wider.program().nodes().len(),
            max_facts: wider.extent.max_facts,
        }),
        nodes: program.nodes().len(),
        horizon: scope.options.horizon,
        max_facts: scope.extent.max_facts,
        faults: Faults { lose: scope.options.lose, crash: scope.options.crash },
        instances: scope.size.instances,
        networks: networks
            .map(|&(nodes, distributions)| wire::Network { nodes, distributions })
            .collect(),
        outcome: findings.outcome().into(),
        required: scope.required.clone(),
        verdicts: Notion::ALL.map(|notion| (notion, judgement(findings, notion))).into(),
        points_of_order: picture.points.iter().map(|one| point(program, one)).collect(),
        classes: classes(program, &picture.classes),
        spec_classes: scope
            .spec()
            .map(|spec| classes(spec, &picture.spec_classes))
            .unwrap_or_default(),
        notes: remarks.map(|(kind, text)| Note { kind, text }).collect(),
        stopped: findings.stopped.map(Into::into),
        checked: stats.then_some(findings.checked),
    })
}

fn argument(value: &Value) -> wire::Argument {
    match value {
        Value::Int(number) => wire::Argument::Int(*number),
        Value::Str(text) => wire::Argument::Str(text.as_str()),
    }
}

fn judgement(findings: &Findings, notion: Notion) -> wire::Judgement {
    let judgement = &findings.judgements[&notion];
    let is_borrowed = evidence::is_borrowed(findings, notion);
    wire::Judgement {
        holds: judgement.holds.into(),
        reason: verdicts::reason(findings, notion),
        remark: evidence::addendum(notion, judgement).filter(|_| !is_borrowed),
        witnesses: judgement.witnesses.iter().map(Into::into).collect(),
        fact: judgement.fact.clone().map(Fact),
        expected: judgement.expected.as_ref().map(Into::into),
    }
}

impl From<&Witness> for wire::Witness {
    fn from(Witness { program, output, trace }: &Witness) -> Self {
        let share = |node: &Node| {
            (node.name.as_str().into(), program.input_at(node).cloned().map(Fact).collect())
        };
        Self {
            input: program.nodes().iter().map(share).collect(),
            output: output.as_ref().map(Into::into),
            trace: trace.as_ref().map(Into::into),
        }
    }
}

fn point(program: &Program, point: &PointOfOrder) -> wire::PointOfOrder {
    let (file, line) = program.sources().place(point.span);
    wire::PointOfOrder {
        file: file.to_owned(),
        line,
        kind: if point.negated { "negation" } else { "aggregate" },
        relation: point.relation.name(),
        message: point.message.name(),
    }
}

fn classes(program: &Program, members: &[Membership]) -> BTreeMap<&'static str, wire::Class> {
    let theorem = |&Theorem { premise, conclusions, source, obstacle }: &Theorem| {
        obstacle.is_none().then(|| wire::Theorem {
            premise,
            conclusions: conclusions.into(),
            source,
        })
    };
    let class = |member: &Membership| wire::Class {
        member: member.breach.is_none(),
        reason: member.breach.map(|breach| picture::breach(program, breach)),
        theorems: member.theorems.iter().filter_map(theorem).collect(),
        obstacles: (member.theorems.iter().filter(|one| one.obstacle.is_some()))
            .map(|one| picture::theorem(program, one))
            .collect(),
    };
    members.iter().map(|member| (member.class.name(), class(member))).collect()
}
