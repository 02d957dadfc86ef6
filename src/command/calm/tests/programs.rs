//! Random programs with open input, each with a scope that is small enough to list.

use itertools::Itertools;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::command::calm::scope::extent::Extent;
use crate::query::Options;
use crate::testing::random_program;

pub(super) struct Subject {
    pub(super) text: String,
    pub(super) spec: Option<String>,
    pub(super) extent: Extent,
    pub(super) options: Options,
}

/// A protocol of the shared generator, on any network. Few of these compute a query.
pub(super) fn protocol(seed: u64) -> Subject {
    let drawn = random_program(seed).replace("\"a\"", "\"n1\"").replace("\"b\"", "\"n2\"");
    let is_placed = |line: &&str| ["#node", "#never", "#some"].iter().any(|s| line.starts_with(s));
    let rules: Vec<_> = drawn.lines().filter(|line| !is_placed(line)).collect();
    let roles = "First() <- Id(\"n1\").\nNext(y) <- Node(y), not Id(y).\nNext(y) <- Id(y), R(2).";
    let faults = [(0, 0), (0, 0), (0, 0), (1, 0), (0, 1)];
    let (lose, crash) = faults[seed as usize % faults.len()];
    Subject {
        text: format!("#input R/1.\n{roles}\n{}\n", rules.join("\n")),
        spec: None,
        extent: Extent { values: 2, nodes: Some(2), max_facts: Some(2), ..Extent::default() },
        options: Options { horizon: 4, max_int: Some(4), lose, crash, ..Options::default() },
    }
}

/// A way to spread the input, a query on what a node has seen, and perhaps a wait between them.
pub(super) fn transducer(seed: u64) -> Subject {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let has_flag = random.random_bool(0.3);
    let [query, other] = [(); 2].map(|()| query(&mut random, has_flag));
    let mut pick = |among: &[&'static str]| *among.choose(&mut random).unwrap();
    let wait = pick(&["", "", "", GATHER, "ready() <- not Start().", LONELY]);
    let spread = if wait == GATHER { "" } else { pick(&SPREADS) };
    let keep = pick(&["", "#persist T."]);
    let flag = if has_flag { pick(&FLAGS) } else { "" };
    let guarded = |rule: &str| match rule.starts_with('T') && !wait.is_empty() {
        true => rule.replace("<- ", "<- ready(), "),
        false => rule.to_owned(),
    };
    let rules = query.lines().map(guarded).join("\n").replace("E(", "e(").replace("F(", "f(");
    let seen = "#input E/2.\n#output T.\n#persist e.\ne(u, v) <- E(u, v).";
    let (values, nodes, max_facts) =
        *[(2, 2, 2), (2, 2, 2), (3, 1, 2), (2, 3, 1), (3, 2, 1)].choose(&mut random).unwrap();
    Subject {
        text: [seen, flag, spread, wait, &rules, keep].join("\n"),
        spec: Some(if random.random_bool(0.8) { query } else { other }),
        extent: Extent {
            values,
            nodes: Some(nodes),
            max_facts: Some(max_facts),
            ..Extent::default()
        },
        options: Options { horizon: 5, max_int: Some(4), ..Options::default() },
    }
}

const SPREADS: [&str; 9] = [
    "",
    "",
    "e(u, v) | y <- E(u, v), Node(y).",
    "e(u, v) | y <- E(u, v), Node(y), not Id(y).",
    "m(u, v) | y <- e(u, v), Node(y), not Id(y).\ne(u, v) <- m(u, v).",
    "m(u, v) | y <- Start(), E(u, v), Node(y), not Id(y).\ne(u, v)@next <- m(u, v).",
    "e(u, v) | \"n1\" <- E(u, v).",
    "e(u, v) | y <- E(u, v), u <= v, Node(y).",
    "m(u, v) | y <- E(u, v), Node(y), not Id(y).\ne(u, v)@next <- m(u, v), not e(v, u).",
];

/// The thesis's Lemma 3.8.
const GATHER: &str = "#persist acked, done.
offer(x, u, v) | y <- E(u, v), Id(x), Node(y), x != y.
e(u, v) <- offer(_, u, v).
acked(y, u, v) | x <- offer(x, u, v), Id(y).
owed(y) <- E(u, v), Node(y), not Id(y), not acked(y, u, v).
done(x) | y <- Id(x), Node(y), x != y, not owed(y).
waiting() <- Node(x), not Id(x), not done(x).
ready() <- not waiting().";

const LONELY: &str = "company() <- Node(y), not Id(y).\nready() <- company().";

const FLAGS: [&str; 2] = [
    "#input F/0.\nf() <- F().",
    "#input F/0.\n#persist f.\nf() <- F().\nf() | y <- F(), Node(y), not Id(y).",
];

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

/// A query in stratified Datalog, from `E/2` and perhaps `F/0` to `T/1`.
fn query(random: &mut impl Rng, has_flag: bool) -> String {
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
