//! What grounding costs, counted in checks of the token.

use itertools::Itertools;

use super::Circuit;
use crate::cancel::CancelToken;
use crate::testing::parse;

fn ground(text: &str, checks: usize) -> Option<Circuit> {
    Circuit::new(&parse(text), 4, 10, &CancelToken::default().with_budget(checks)).ok()
}

#[test]
fn a_long_body_is_joined_in_linear_effort() {
    let body = std::iter::repeat_n("r(x)", 1000).join(", ");
    // The second fact comes from the long rule itself, so it is joined again.
    let text =
        format!("R(1). S(1, 2). r(x) | y <- R(x), Id(y). r(z) <- T(x), S(x, z). T(x) <- {body}.");
    let circuit = ground(&text, 10_000).unwrap();
    let facts = circuit.nodes[0].facts.iter().map(|(fact, _)| fact.to_string());
    assert_eq!(facts.filter(|fact| fact.starts_with('T')).collect_vec(), ["T(1)", "T(2)"]);
}

#[test]
fn a_budget_of_checks_bounds_the_facts_and_the_instances() {
    for rule in ["T() <- R(1).", "T() <- R(x).", "m(x) | y <- R(x), Id(y). T(x) <- m(x)."] {
        let text = format!("R(1..2000). {rule}");
        assert!(ground(&text, 2000).is_none() && ground(&text, 60_000).is_some(), "{rule}");
    }
}
