//! Random queries in stratified Datalog, from `E/2` and perhaps `F/0` to `T/1`.

use itertools::Itertools;
use rand::Rng;
use rand::seq::IndexedRandom;

/// Rules that are drawn blindly seldom tell the classes of monotonicity apart, and these do.
const CLASSICS: [&str; 8] = [
    "T(u) <- E(u, v), E(v, u).",
    "T(u) <- E(u, 2), E(1, _).",
    "p(u, v) <- E(u, v).\np(u, w) <- p(u, v), p(v, w).\nT(u) <- p(u, u).",
    "T(u) <- E(u, v), not E(v, u).",
    "T(u) <- E(u, v), u < v, not E(v, v).",
    "left(u) <- E(u, _).\nT(u) <- E(_, u), not left(u).",
    "cycle() <- E(u, u).\nT(u) <- E(u, _), not cycle().",
    "n(count<u, v>) <- E(u, v).\nT(u) <- n(u).",
];

pub(super) fn query(random: &mut impl Rng, has_flag: bool) -> String {
    if random.random_bool(0.5) {
        return (*CLASSICS.choose(random).unwrap()).to_owned();
    }
    let inputs = [("E", 2), ("F", 0)][..=usize::from(has_flag)].to_vec();
    let with_helper = [&inputs[..], &[("p", 1)]].concat();
    let mut rules = vec![rule(random, "p", &inputs)];
    rules.extend((0..random.random_range(1..=2)).map(|_| rule(random, "T", &with_helper)));
    rules.join("\n")
}

/// Its first atom binds `u` and `v`.
fn rule(random: &mut impl Rng, head: &str, relations: &[(&str, usize)]) -> String {
    let mut body = vec!["E(u, v)".to_owned()];
    for _ in 0..random.random_range(0..=2) {
        let (relation, arity) = relations.choose(random).unwrap();
        let args = (0..*arity).map(|_| ["u", "u", "v", "v", "_", "2"].choose(random).unwrap());
        let atom = format!("{relation}({})", args.format(", "));
        body.push(if random.random_bool(0.4) { format!("not {atom}") } else { atom });
    }
    body.extend(["u != v", "u <= v"].get(random.random_range(0..8)).map(ToString::to_string));
    format!("{head}({}) <- {}.", ["u", "v"].choose(random).unwrap(), body.join(", "))
}
