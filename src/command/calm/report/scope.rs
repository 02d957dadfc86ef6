//! The scope in words.

use itertools::Itertools;

use crate::command::calm::scope::Scope;
use crate::command::calm::scope::policy::Policy;
use crate::command::calm::verdicts::Findings;
use crate::data::Value;
use crate::program::{Node, Program, Signature};
use crate::render::layout::some_of;
use crate::syntax::counted;

/// The program and the bounds, in a few words each.
pub(super) fn headings(scope: &Scope) -> Vec<String> {
    let (program, options) = (scope.program(), &scope.options);
    let files = program.sources().iter().map(|source| source.name()).collect_vec();
    let parts = [
        Some(some_of(&files, " ", 3)),
        Some(format!("input {}", relations(program, |one| one.input))),
        Some(format!("output {}", relations(program, |one| one.output))),
        scope
            .spec()
            .and_then(|spec| spec.sources().iter().next())
            .map(|file| format!("spec {}", file.name())),
        (options.lose > 0).then(|| format!("lose {}", options.lose)),
        (options.crash > 0).then(|| format!("crash {}", options.crash)),
    ];
    parts.into_iter().flatten().collect()
}

fn relations(program: &Program, keep: fn(&Signature) -> bool) -> String {
    let kept = program.relations().iter().filter(|(_, signature)| keep(signature));
    match kept.map(|(relation, one)| format!("{relation}/{}", one.arity)).collect_vec().as_slice() {
        [] => "none".to_owned(),
        names => some_of(names, ", ", 6),
    }
}

/// The bounds of each scope that was searched.
pub(super) fn searched(findings: &Findings) -> String {
    [&findings.scope].into_iter().chain(&findings.wider).map(|one| bounds(one)).join("; and ")
}

/// Such as "values 1..2, 1 to 3 nodes, up to 10 steps a node, on complete networks".
pub(super) fn bounds(scope: &Scope) -> String {
    ranges(scope, Some(scope.options.horizon))
}

pub(crate) fn ranges(scope: &Scope, horizon: Option<usize>) -> String {
    let nodes = scope.program().nodes();
    let names = nodes.iter().map(Node::value).collect_vec();
    let (count, network) = match scope.extent.nodes {
        Some(1) => (counted(1, "node"), None),
        Some(most) => {
            (format!("1 to {most} nodes"), Some(format!("on {}", scope.extent.topology.networks())))
        }
        None => {
            let own = format!("on the file's network of {}", some_of(&names, ", ", 6))
                + if scope.program().is_complete() { "" } else { " with its edges" };
            (counted(nodes.len(), "node"), Some(own))
        }
    };
    let values = format!("values 1..{}", scope.extent.values);
    let parts = [
        Some([values].into_iter().chain(further_values(scope)).join(" and ")),
        scope.extent.max_facts.map(|most| format!("at most {}", counted(most, "fact"))),
        Some(count),
        horizon.map(|horizon| format!("up to {} a node", counted(horizon, "step"))),
        network,
        scope.extent.policy.map(|policy| match policy {
            Policy::Any => "under any policy".to_owned(),
            Policy::DomainGuided => "under domain-guided policies".to_owned(),
        }),
    ];
    parts.into_iter().flatten().join(", ")
}

/// Such as `{"no", "yes"} in column 2 of Vote`.
fn further_values(scope: &Scope) -> impl Iterator<Item = String> {
    let usual = (1..).take(scope.extent.values).map(Value::Int).collect_vec();
    let columns = scope.columns.ranges.iter().flat_map(|(relation, columns)| {
        (1..).zip(columns).map(move |(number, values)| (relation, number, values))
    });
    columns.filter_map(move |(relation, number, values): (_, usize, _)| {
        let further = values.iter().filter(|value| !usual.contains(value));
        let further = further.map(|value| value.literal()).join(", ");
        (!further.is_empty()).then(|| format!("{{{further}}} in column {number} of {relation}"))
    })
}

/// How much there is to search, as a sentence.
pub(crate) fn size(scope: &Scope) -> String {
    let networks = scope.size.networks.iter().map(|&(nodes, distributions)| {
        let graphs = match scope.networks.iter().filter(|it| it.nodes().len() == nodes).count() {
            1 => String::new(),
            count => format!("each of {count} graphs of "),
        };
        format!("{} on {graphs}{}", counted(distributions, "distribution"), counted(nodes, "node"))
    });
    let renamed = match scope.instances.representatives.len() {
        distinct if distinct < scope.size.instances => format!(" ({distinct} up to renaming)"),
        _ => String::new(),
    };
    let instances = counted(scope.size.instances, "instance");
    format!("The scope has {instances}{renamed}: {}.", networks.format(", "))
}
