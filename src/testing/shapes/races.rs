//! Random programs in which one node sends a few messages, and the other's end depends on their order.
//! The receiver has no timed fact, so its first step is like any other.

use itertools::Itertools;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

const MESSAGES: [&str; 3] = ["p", "q", "r"];
const DERIVED: [&str; 2] = ["u", "T"];

/// What makes `a` send a message: once, twice, for ever, or in reply.
const CAUSES: [&str; 7] = ["Go()", "Go()", "Go()", "Go()", "Twice()", "Id(\"a\")", "back()"];

/// A valid program. The same seed gives the same program.
pub(crate) fn random_race(seed: u64) -> String {
    let random = &mut ChaCha8Rng::seed_from_u64(seed);
    let mut lines =
        vec!["#output T. #node a { Go()@0. Twice()@0. Twice()@1. } #node b.".to_owned()];
    for message in MESSAGES {
        lines.push(format!("{message}() | \"b\" <- {}.", CAUSES.choose(random).unwrap()));
    }
    for (at, head) in DERIVED.into_iter().enumerate() {
        let readable = [&MESSAGES[..], &DERIVED[..at]].concat();
        for _ in 0..random.random_range(1..=2) {
            let length = random.random_range(1..=2 + at);
            let read = readable.choose_multiple(random, length).collect_vec();
            let mut body = read.iter().enumerate().map(|(place, relation)| {
                let sign = if place > 0 && random.random_bool(0.5) { "not " } else { "" };
                format!("{sign}{relation}()")
            });
            let body = body.join(", ");
            lines.push(format!("{head}(){} <- {body}.", ["", "", "@next"].choose(random).unwrap()));
        }
    }
    let all = [&MESSAGES[..], &DERIVED].concat();
    lines.push(format!("back() | \"a\" <- {}().", ["p", "u"].choose(random).unwrap()));
    lines.push("p() | \"b\" <- Go().".into());
    for relation in &all {
        let chance = if *relation == "T" { 0.85 } else { 0.5 };
        lines.extend(random.random_bool(chance).then(|| format!("#persist {relation}.")));
    }
    for mode in ["", "finally ", "recurring "] {
        let [one, other] = all.choose_multiple_array(random).unwrap();
        lines.push(format!("#never \"{mode}race\": {mode}{one}(), not {other}()."));
    }
    lines.join("\n") + "\n"
}
