//! Each answer of `mpc` against its definition, on random queries and policies.

use itertools::Itertools;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::correct::{counterexamples, minimal};
use super::policy::Policy;
use super::query::{Query, spelled};
use super::shares::{self, Hypergraph};
use super::transfer::{self, coverage, generic};
use crate::cancel::CancelToken;
use crate::data::{Fact, Relation, Value};
use crate::load::Loader;
use crate::program::Program;
use crate::query::conjunction::{Conjunction, fact};
use crate::testing::{assert_most_compared, parse, seeds};

fn random_rule(random: &mut ChaCha8Rng, head: usize, has_negation: bool) -> String {
    let atom = |random: &mut ChaCha8Rng, terms: &[&'static str]| {
        let args = (0..random.random_range(1..=3).min(2))
            .map(|_| *terms.choose(random).unwrap())
            .collect_vec();
        (format!("{}({})", ["S", "R"][args.len() - 1], args.join(", ")), args)
    };
    let first = atom(random, &["x", "y"]);
    let others = (0..random.random_range(0..=2))
        .map(|_| atom(random, &["x", "x", "y", "y", "z", "z", "1"]))
        .collect_vec();
    let (mut literals, terms): (Vec<_>, Vec<_>) = [first].into_iter().chain(others).unzip();
    let bound = terms.concat().into_iter().unique().collect_vec();
    literals.extend(has_negation.then(|| format!("not {}", atom(random, &bound).0)));
    literals.extend(
        (bound.len() > 1 && random.random_bool(0.2))
            .then(|| format!("{} != {}", bound[0], bound[1])),
    );
    format!(
        "H({}) <- {}.",
        (0..head).map(|_| bound.choose(random).unwrap()).format(", "),
        literals.join(", ")
    )
}

fn random_query(random: &mut ChaCha8Rng, has_negation: bool) -> (String, Query) {
    let head = random.random_range(0..=2);
    let text = (0..1 + usize::from(random.random_bool(0.3)))
        .map(|_| random_rule(random, head, has_negation))
        .join("\n");
    let query = Query::new(&parse(&text)).unwrap();
    (text, query)
}

/// Sorted.
fn all_facts(values: i32) -> Vec<Fact> {
    let rows = |arity| (0..arity).map(|_| (1..=values).map(Value::Int)).multi_cartesian_product();
    [("R", 2), ("S", 1)]
        .into_iter()
        .flat_map(|(name, arity)| rows(arity).map(|args| Fact::new(Relation::new(name), args)))
        .collect()
}

fn policy_text(values: i32, shares: impl IntoIterator<Item = Vec<Fact>>) -> String {
    let nodes = (1..).zip(shares).map(|(number, facts)| {
        format!("#node k{number} {{ {} }}", facts.iter().map(spelled).format(" "))
    });
    format!("Value(1..{values}). {}", nodes.format("\n"))
}

fn is_correct(query: &Query, policy: &Program) -> bool {
    let cancel = &CancelToken::default();
    counterexamples(
        &query.as_union().unwrap(),
        &Policy::new(policy, query, cancel).unwrap(),
        cancel,
    )
    .unwrap()
    .is_empty()
}

#[test]
fn soundness_and_completeness_are_those_of_all_instances() {
    let (cancel, facts, mut seen) = (&CancelToken::default(), all_facts(2), Vec::new());
    for seed in seeds(300) {
        let random = &mut ChaCha8Rng::seed_from_u64(seed);
        let (text, query) = random_query(random, seed % 2 == 1);
        let shares = (0..random.random_range(1..=3))
            .map(|_| facts.iter().filter(|_| random.random_bool(0.8)).cloned().collect())
            .collect_vec();
        let about = format!("{text}\n{}", policy_text(2, shares.clone()));
        let policy = Policy::new(&parse(&policy_text(2, shares)), &query, cancel).unwrap();
        let failures = |all: &[super::policy::Evaluation]| {
            [all.iter().any(|it| !it.wrong.is_empty()), all.iter().any(|it| !it.lost.is_empty())]
        };
        let expected = failures(
            &facts
                .iter()
                .cloned()
                .powerset()
                .map(|it| policy.evaluate(&query, it, cancel).unwrap())
                .collect_vec(),
        );
        assert_eq!(
            failures(&counterexamples(&query.as_union().unwrap(), &policy, cancel).unwrap()),
            expected,
            "{about}"
        );
        seen.push(expected);
    }
    assert_eq!(seen.into_iter().unique().count(), 4);
}

#[test]
fn a_minimal_valuation_has_no_part_that_gives_its_head() {
    let cancel = &CancelToken::default();
    for seed in seeds(60) {
        let (text, query) = random_query(&mut ChaCha8Rng::seed_from_u64(seed), false);
        let (union, policy) = (
            query.as_union().unwrap(),
            Policy::new(&parse("Value(1..3)."), &query, cancel).unwrap(),
        );
        let expected = union.rules.iter().flat_map(|rule| {
            Conjunction::completions(&rule.open(), |_| &policy.values).filter(|valuation| {
                let (body, head) = (rule.body(valuation), fact(&rule.head, valuation));
                let mut parts = body.iter().cloned().combinations(body.len() - 1);
                rule.passes(valuation)
                    && parts.all(|part| !query.answer(&part, cancel).unwrap().contains(&head))
            })
        });
        assert_eq!(
            minimal(&union, &policy, cancel)
                .unwrap()
                .into_iter()
                .map(|it| it.valuation)
                .collect_vec(),
            expected.collect_vec(),
            "{text}"
        );
    }
}

#[test]
fn transfer_fails_just_if_some_policy_tells_the_queries_apart() {
    let (cancel, facts, mut seen) = (&CancelToken::default(), all_facts(3), Vec::new());
    // Each of these keeps one set of facts from meeting.
    let apart = (1..=3).flat_map(|size| facts.iter().combinations(size));
    let policies = apart
        .map(|set| {
            parse(&policy_text(
                3,
                set.into_iter()
                    .map(|spared| facts.iter().filter(|it| *it != spared).cloned().collect()),
            ))
        })
        .collect_vec();
    for seed in seeds(40) {
        let random = &mut ChaCha8Rng::seed_from_u64(seed);
        let [(first, from), (second, to)] = [(); 2].map(|()| random_query(random, false));
        let unions = [generic(&from).unwrap(), generic(&to).unwrap()];
        let tells_apart = |policy: &Program| !is_correct(&to, policy) && is_correct(&from, policy);
        let found = coverage(&unions, cancel).unwrap().gap;
        match &found {
            Some(found) => assert!(
                tells_apart(&Program::parse(&transfer::policy(&unions, found)).unwrap()),
                "{first}\nto {second}"
            ),
            None => assert!(!policies.iter().any(tells_apart), "{first}\nto {second}"),
        }
        seen.push(found.is_some());
    }
    assert!(seen.contains(&true) && seen.contains(&false));
}

#[test]
fn the_packing_and_the_shares_are_the_best_and_their_policy_is_correct() {
    let mut compared = 0;
    for seed in seeds(60) {
        let random = &mut ChaCha8Rng::seed_from_u64(seed);
        let text = random_rule(random, 1, false);
        let Ok(program) = Loader::new().specification().text("query", text.clone()).load() else {
            continue;
        };
        let query = Query::new(&program).unwrap();
        let union = query.as_union().unwrap();
        let (rule, servers) = (&union.rules[0], random.random_range(1..=20));
        let graph = Hypergraph::of(rule);
        // With at most two variables in an atom, some best packing has only halves.
        let halves = rule
            .positive
            .iter()
            .map(|atom| 0..=2 * atom.variables().count().min(1))
            .multi_cartesian_product();
        let fits = |halves: &Vec<usize>| {
            rule.variables.indices().all(|var| {
                rule.positive
                    .iter()
                    .zip(halves)
                    .filter(|(atom, _)| atom.variables().contains(&var))
                    .map(|it| it.1)
                    .sum::<usize>()
                    <= 2
            })
        };
        let most: usize = halves.filter(fits).map(|it| it.iter().sum()).max().unwrap();
        assert!((graph.packing().unwrap().0 - most as f64 / 2.0).abs() < 1e-6, "{text}");

        let load = |shares: &[usize]| graph.load(&graph.parts(shares).collect_vec());
        let all = rule
            .variables
            .iter()
            .map(|_| 1..=servers)
            .multi_cartesian_product()
            .filter(|it| it.iter().product::<usize>() <= servers);
        let best = graph.best_shares(servers, &CancelToken::default()).unwrap();
        assert!(
            best.iter().product::<usize>() <= servers
                && all.into_iter().all(|it| load(&it) >= load(&best) - 1e-9),
            "{text} on {servers}"
        );
        let policy = shares::policy(&union, &best);
        assert!(
            is_correct(&query, &Program::parse(&policy).unwrap_or_else(|error| panic!("{error}"))),
            "{text}\n{policy}"
        );
        compared += 1;
    }
    assert_most_compared(compared, seeds(60).count());
}
