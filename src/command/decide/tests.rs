//! The decision procedure against `check` on every small input, for random simple networks.

use itertools::Itertools;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::search::{Decision, decide};
use crate::cancel::CancelToken;
use crate::data::{Fact, Relation, Value};
use crate::load::Loader;
use crate::program::Program;
use crate::query::check::confluence;
use crate::query::{Options, Verdict};
use crate::testing::{assert_most_compared, seeds};

fn load(text: &str) -> Option<Program> {
    Loader::new().text("network", text).transducer().load().ok()
}

fn random_network(seed: u64) -> String {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut body = |first: &[&str], others: &[&str]| {
        let count = random.random_range(0..=2);
        let first = *first.choose(&mut random).unwrap();
        [first].into_iter().chain(others.choose_multiple(&mut random, count).copied()).join(", ")
    };
    let rules = [
        format!(
            "m_snd(y, u) <- {}.",
            body(&["A(u), Id(y)", "A(u), All(y)"], &["not B(u)", "B(u)"])
        ),
        format!(
            "n_snd(y, u) <- {}.",
            body(
                &[
                    "B(u), Id(y)",
                    "m(u), Id(y)",
                    "m(u), All(y), not Id(y)",
                    "A(u), m(v), u != v, Id(y)"
                ],
                &["not B(u)", "A(u)"]
            )
        ),
        format!(
            "S_ins(u) <- {}.",
            body(
                &["m(u)", "n(u)", "B(u)", "A(u), n(v), v != u"],
                &["not Z()", "not T(u)", "m(u)", "not A(u)"]
            )
        ),
        format!(
            "Z_ins() <- {}.",
            body(&["m(v)", "n(v)", "n(v), m(w), v != w"], &["not B(v)", "n(v)", "A(v)"])
        ),
        format!(
            "T_out(u) <- {}.",
            body(&["m(u)", "n(u)", "S(u)"], &["not S(u)", "not Z()", "Z()", "n(u)", "not B(u)"])
        ),
        format!(
            "T_out(u) <- {}.",
            body(&["m(u), Z()", "S(u)", "n(u), not Z()"], &["not S(u)", "Z()", "A(u)"])
        ),
    ];
    let nodes = if seed.is_multiple_of(3) { "a, b" } else { "a" };
    format!(
        "#addressing. #input A/1, B/1. #output T. #message m, n. #memory S, Z. #node {nodes}.\n{}",
        rules.join("\n")
    )
}

/// Whether `check` finds diffluence on an input with few facts over two values.
fn has_small_witness(program: &Program) -> bool {
    let facts = ["A", "B"]
        .into_iter()
        .cartesian_product([1, 2])
        .map(|(name, value)| Fact::new(Relation::new(name), [Value::Int(value)]));
    let placed = program.nodes().indices().cartesian_product(facts.collect_vec());
    placed.powerset().take_while(|it| it.len() <= 4 / program.nodes().len()).any(|input| {
        let share = |node| {
            input
                .iter()
                .filter(|(at, _)| *at == node)
                .map(|(_, fact)| (None, fact.clone()))
                .collect()
        };
        let program = program.on_network(
            program.nodes().iter_enumerated().map(|(id, node)| (node.name, share(id))).collect(),
        );
        confluence::judge(&program, &Options::default(), &CancelToken::default()).unwrap().verdict()
            == Verdict::No
    })
}

#[test]
fn a_network_is_confluent_only_if_it_is_on_every_small_input() {
    let mut seen = Vec::new();
    for text in seeds(30).map(random_network) {
        let Some(program) = load(&text) else { continue };
        // `decide` itself has `check` confirm each no.
        match decide(&program, &Options::default(), &CancelToken::default())
            .unwrap_or_else(|error| panic!("{error}\n{text}"))
        {
            Decision::Confluent(searched) => {
                assert!(!has_small_witness(&program), "{text}");
                seen.push(searched.map(|_| Verdict::Yes));
            }
            Decision::Diffluent(..) => seen.push(Some(Verdict::No)),
            other => panic!("{other:?}\n{text}"),
        }
    }
    assert_most_compared(seen.len(), seeds(30).count());
    assert!(seen.contains(&Some(Verdict::Yes)) && seen.contains(&Some(Verdict::No)), "{seen:?}");
}

#[test]
fn a_witness_may_need_many_values() {
    let text = "#addressing. #input A/1. #output T. #message m, n. #memory Z.
        m_snd(y, u) <- A(u), Id(y).
        n_snd(y) <- A(a), A(b), A(c), A(d), a != b, a != c, a != d, b != c, b != d, c != d, Id(y).
        Z_ins() <- n().
        T_out(u) <- m(u), not Z().";
    let Ok(Decision::Diffluent(witness, _)) =
        decide(&load(text).unwrap(), &Options::default(), &CancelToken::default())
    else {
        panic!()
    };
    assert_eq!(witness.input_at(&witness.nodes()[0]).count(), 4);
}

#[test]
fn each_condition_names_the_line_that_breaks_it() {
    let network = "#addressing. #input A/1, R/2. #output T. #message m. #memory S. #node a, b.
        m_snd(y, u) <- A(u), All(y). S_ins(u) <- m(u). T_out(u) <- S(u).";
    let rows = [
        ("S_del(u) <- m(u).", "inflationary"),
        ("S_ins(u) <- T(u).", "recursion-free"),
        ("m_snd(y, u) <- m(u), All(y).", "recursion-free"),
        (
            "#message n. #node a { n_snd(y, u) <- m(u), All(y). } #node b { m_snd(y, u) <- n(u), All(y). }",
            "globally recursion-free",
        ),
        ("#message n. n_snd(y, u) <- S(u), All(y). T_out(u) <- n(u).", "static"),
        ("T_out(u) <- A(u), not m(u).", "message-positive"),
        ("T_out(u) <- R(u, _).", "message-bounded"),
        ("T_out(u) <- m(u), m(v), not S(v).", "message-bounded"),
        ("T_out(u) <- m(u), m(v), u < v.", "conjunctive"),
        ("T_out(u + 1) <- m(u).", "conjunctive"),
        ("big(u) <- A(u). T_out(u) <- big(u).", "conjunctive"),
        ("T_out(u) <- m(u), R(u, 3).", "constant-free"),
    ];
    for (line, condition) in rows {
        let program = load(&format!("{network}\n{line}")).unwrap_or_else(|| panic!("{line}"));
        let Ok(Decision::NotSimple(breaches)) =
            decide(&program, &Options::default(), &CancelToken::default())
        else {
            panic!("{line}")
        };
        assert!(breaches.iter().all(|it| it.condition == condition), "{line}: {breaches:?}");
        assert!(
            breaches.iter().any(|it| program.sources().place(it.place.unwrap()).1 == 3),
            "{line}: {breaches:?}"
        );
    }
}
