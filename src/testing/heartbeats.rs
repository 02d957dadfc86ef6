//! Programs in which a message is sent for ever, and it matters whether a step goes without one.
//! Few other random programs have a model that borrows from the future for ever.

use itertools::Itertools;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

const SOURCES: [&str; 4] = [
    r#"beat() | "a" <- Id("a"), not Start()."#,
    r#"beat() | "a" <- Id("a"), odd(). odd()@next <- not odd()."#,
    r#"beat() | "a" <- Id("a"), Start()."#,
    r#"beat() | "a" <- Id("b")."#,
];

/// Each makes the relation feed itself. Only some put a channel on a cycle.
const FORWARDS: [&str; 7] = [
    r#"beat() | "b" <- Id("a"), beat()."#,
    r#"beat() | "a" <- Id("b"), beat()."#,
    r#"beat() | "a" <- Id("a"), beat()."#,
    r#"beat() | "a" <- Id("a"), beat(), not Start()."#,
    r#"beat() | "b" <- Id("b"), beat()."#,
    r#"beat() | y <- got(), Id(y), y == "a". got()@next <- beat()."#,
    r#"beat() | "b" <- Id("a"), n(_). n(count<x>) <- beat(), Id(x)."#,
];

const OUTPUTS: [&str; 4] = [
    r#"missed()@next <- not beat(). #persist missed. T() <- Id("a"), not missed()."#,
    r#"T() <- beat(), Id("a")."#,
    r#"T() <- beat(). #persist T."#,
    r#"had()@next <- beat(). T() <- beat(), had(). #persist T."#,
];

pub(crate) fn random_heartbeat(seed: u64) -> String {
    let random = &mut ChaCha8Rng::seed_from_u64(seed);
    let count = random.random_range(1..=2);
    let forwards = FORWARDS.choose_multiple(random, count).join("\n");
    let [source, output] = [SOURCES, OUTPUTS].map(|rules| *rules.choose(random).unwrap());
    format!("#node a, b.\n#output T.\n{source}\n{forwards}\n{output}\n")
}
