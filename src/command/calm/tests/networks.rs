//! Topologies and policies against `check` on every labelled graph and every policy, written out as text.

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::Itertools;
use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;

use crate::cancel::CancelToken;
use crate::command::calm::notion::Notion::{self, *};
use crate::command::calm::scope::Scope;
use crate::command::calm::scope::extent::Extent;
use crate::command::calm::scope::graphs::Topology;
use crate::command::calm::scope::policy::Policy;
use crate::command::calm::verdicts::definitions::within;
use crate::load::Loader;
use crate::model::trace::{Output, Semantics};
use crate::program::Interpretation;
use crate::query::{Options, Verdict, check};
use crate::testing::{parse, seeds};

const NOTIONS: [Notion; 3] = [Consistent, DistributionIndependent, NetworkIndependent];

fn options() -> Options {
    Options { horizon: 6, caveats: false, ..Options::default() }
}

/// How many of the notions hold, each of which needs those before it.
fn by_calm(text: &str, extent: Extent) -> usize {
    let interpretation =
        Interpretation { policy: extent.policy.is_some(), ..Interpretation::default() };
    let program = Loader::new()
        .text("program", text)
        .under(interpretation)
        .load()
        .unwrap_or_else(|error| panic!("{error}"));
    let scope =
        Scope::new(&program, None, extent, None, &options(), &CancelToken::default()).unwrap();
    let findings = within(&Arc::new(scope), &CancelToken::default()).unwrap();
    NOTIONS.iter().take_while(|it| findings.holds(**it) == Verdict::Yes).count()
}

/// The same, from the texts of the distributions of each instance on each network.
fn by_check(text: &str, instances: Vec<Vec<Vec<String>>>) -> usize {
    let outputs = |setting: &String| {
        let report = check(
            &parse(&format!("{text}\n{setting}")),
            &Options { only: vec!["consistent".into()], ..options() },
        )
        .unwrap();
        report
            .outputs(Semantics::Causal)
            .map(|(output, _)| output.clone())
            .collect::<BTreeSet<Output>>()
    };
    let holding = instances.iter().map(|networks| {
        let networks =
            networks.iter().map(|all| all.iter().map(outputs).collect_vec()).collect_vec();
        let holds = [
            networks.iter().flatten().all(|it| it.len() == 1),
            networks.iter().all(|it| it.iter().all_equal()),
            networks.iter().flatten().all_equal(),
        ];
        holds.into_iter().take_while(|it| *it).count()
    });
    holding.min().unwrap()
}

fn random_text(seed: u64, parts: &[&[&str]]) -> String {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    parts.iter().map(|among| among.choose(&mut random).unwrap()).join("\n")
}

fn blocks(nodes: usize, facts: &[(String, u32)]) -> String {
    (0..nodes)
        .map(|node| {
            format!(
                "#node n{} {{ {} }}",
                node + 1,
                facts.iter().filter(|(_, set)| set >> node & 1 == 1).map(|it| &it.0).format(" ")
            )
        })
        .join("\n")
}

#[test]
fn one_graph_of_each_shape_stands_for_all_connected_ones() {
    let parts: [&[_]; 4] = [
        &["#input R/1. #output T. #persist r, T. r(u) <- R(u)."],
        &["r(u) | y <- R(u), Neighbor(y), Start().", "r(u) | y <- R(u), Node(y), Start()."],
        &[
            "far() <- Node(y), not Id(y), not Neighbor(y).",
            "far() <- Neighbor(x), Neighbor(y), x != y.",
        ],
        &[
            "T(u) <- r(u).",
            "T(u) <- r(u), not R(u).",
            "T(u) <- r(u), far().",
            "T(u) <- r(u), not far().",
            "T(u) <- Id(u), not r(1).",
        ],
    ];
    let graphs = [
        (1, ""),
        (2, "n1 -- n2"),
        (3, "n1 -- n2 -- n3"),
        (3, "n2 -- n1 -- n3"),
        (3, "n1 -- n3 -- n2"),
        (3, "n1 -- n2 -- n3 -- n1"),
    ];
    let mut seen = BTreeSet::new();
    for text in seeds(24).map(|seed| random_text(seed, &parts)) {
        let on = |has_fact: bool, (nodes, edges): (usize, &str)| {
            let edges = if edges.is_empty() { String::new() } else { format!("#edge {edges}.") };
            let sets = if has_fact { 1..1 << nodes } else { 0..1 };
            sets.map(|set| blocks(nodes, &[("R(1).".into(), set)]) + &edges).collect()
        };
        let expected = by_check(
            &text,
            [false, true].map(|has_fact| graphs.map(|it| on(has_fact, it)).into()).into(),
        );
        assert_eq!(
            by_calm(
                &text,
                Extent {
                    values: 1,
                    nodes: Some(3),
                    topology: Topology::Connected,
                    ..Extent::default()
                }
            ),
            expected,
            "{text}"
        );
        seen.insert(expected);
    }
    assert!(seen.len() > 2, "{seen:?}");
}

#[test]
fn the_distributions_are_those_of_all_policies() {
    let parts: [&[_]; 3] = [
        &["#input E/2. #output T. #persist e, T. e(u, v) <- E(u, v)."],
        &["", "e(u, v) | y <- E(u, v), Node(y), Start()."],
        &[
            "T(u) <- e(u, v), not e(v, u), policy_E(v, u).",
            "T(u) <- e(u, v), not E(v, u), policy_E(u, u).",
            "T(u) <- e(u, v), not e(v, v), policy_E(u, v).",
            "T(u) <- E(u, v), not policy_E(v, u).",
        ],
    ];
    let (pairs, mut seen) = ([(1, 1), (1, 2), (2, 1), (2, 2)], BTreeSet::new());
    for (seed, policy) in seeds(6).cartesian_product([Policy::Any, Policy::DomainGuided]) {
        let text = random_text(seed, &parts);
        let on = |instance: &[(usize, usize)], nodes: usize| {
            let slots = if policy == Policy::Any { 4 } else { 2 };
            let policies =
                (0..slots).map(|_| 1_u32..1 << nodes).multi_cartesian_product().map(|sets| {
                    let holders = |(u, v): (usize, usize)| {
                        if policy == Policy::Any {
                            sets[2 * u + v - 3]
                        } else {
                            sets[u - 1] | sets[v - 1]
                        }
                    };
                    let facts = |name: &str, pairs: &[(usize, usize)]| {
                        pairs
                            .iter()
                            .map(|it| (format!("{name}{it:?}."), holders(*it)))
                            .collect_vec()
                    };
                    blocks(nodes, &[facts("E", instance), facts("policy_E", &pairs)].concat())
                });
            policies.collect()
        };
        let instances = [
            &[(1, 1)][..],
            &[(1, 2)],
            &[(1, 2), (2, 1)],
            &[(1, 1), (1, 2)],
            &[(1, 2), (2, 2)],
            &[(1, 1), (2, 2)],
        ];
        let expected = by_check(&text, instances.map(|it| vec![on(it, 1), on(it, 2)]).into());
        assert_eq!(
            by_calm(
                &text,
                Extent { policy: Some(policy), max_facts: Some(2), ..Extent::default() }
            ),
            expected,
            "{text} under {policy:?}"
        );
        seen.insert(expected);
    }
    assert!(seen.len() > 1, "{seen:?}");
}
