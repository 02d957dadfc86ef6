//! Random protocols of like nodes with terms, votes and counters. They count messages, send for ever,
//! forget, and fail only after many steps, which is what the engines with no horizon reason about.

use itertools::Itertools;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// One line is taken from each group. An empty one leaves the group out.
const GROUPS: [&[&str]; 11] = [
    &[
        "#node a.",
        "#node a, b.",
        "#node a, b.",
        "#node a, b.",
        "#node a { First(). } #node b.",
        "#node a { First(). } #node b, c.",
    ],
    // A term, which `up` raises.
    &[
        "t(0)@0. t(i + 1)@next <- t(i), up(), i < TOP. t(i)@next <- t(i), not up(). t(TOP)@next <- t(TOP).",
        "t(0)@0. t(i + 1)@next <- t(i), up(), i < TOP. t(i)@next <- t(i), not up(). t(0)@next <- t(TOP), up().",
        "t(0)@0. t(i + 1) <- rise(i), i < TOP. rise(i)@next <- t(i), up(), not t(i + 1). #persist t.",
    ],
    &[
        "up() <- k().",
        "up() <- k(), not done().",
        "up() <- m(_, _).",
        "up() <- m(i, _), t(i).",
        "up() <- r(_), not k().",
        "up() <- k(), r(_).",
        "up() <- not m(_, _), Id(_), not done().",
    ],
    // A timer.
    &[
        "k() | x <- Start(), Id(x).",
        "k() | y <- Start(), Node(y).",
        "k() | x <- t(0), Id(x).",
        "k() | x <- Id(x), not done().",
        "k() | x <- Start(), Id(x). k() | y <- k(), Node(y), not Id(y).",
        "k() | x <- Start(), Id(x). k() | x <- k(), Id(x).",
        "o()@next <- not o(), Id(_). k() | x <- o(), Id(x).",
        "Go()@2. k() | x <- Go(), Id(x). k() | x <- Start(), Id(x).",
    ],
    // A request.
    &[
        "m(0, x) | y <- Start(), Id(x), Node(y).",
        "m(0, x) | y <- Start(), First(), Id(x), Node(y).",
        "m(i, x) | y <- k(), t(i), i < 2, Id(x), Node(y), y != x.",
        "m(0, x) | y <- t(1), not done(), Id(x), Node(y), y != x.",
        "m(1, x) | y <- up(), t(0), Id(x), Node(y).",
    ],
    &["", "", "#persist m.", "#persist r.", "#persist m, r.", "r(x)@next <- r(x), not k()."],
    // Its reply, and a record of it.
    &[
        "r(x) | y <- m(_, y), Id(x). v(i, y)@next <- m(i, y).",
        "r(x) | y <- m(i, y), t(i), not v(i, _), Id(x). v(i, y)@next <- m(i, y), t(i).",
        "g(min<y>) <- m(_, y), not v(_, _). r(x) | y <- g(y), Id(x). v(0, y)@next <- g(y).",
        "r(x) | y <- m(i, y), v(i, y), Id(x). v(i, y)@next <- m(i, y).",
        "r(x) | y <- m(_, y), Id(x), y < x, not done(). v(i, y)@next <- m(i, y), k().",
        "n(count<y>) <- m(_, y). r(x) | x <- n(2), not done(), Id(x). v(i, x)@next <- n(i), Id(x).",
    ],
    &["#persist v.", "#persist v.", "v(i, y)@next <- v(i, y), not up().", ""],
    &[
        "done()@next <- r(_).",
        "c(count<x>) <- r(x). done()@next <- c(2).",
        "done()@next <- t(TOP).",
        "done()@next <- r(x), Id(x), t(1).",
        "e(x, y) <- r(x), v(_, y). e(x, z) <- e(x, y), e(y, z). done()@next <- e(x, x).",
        "s(sum<i, y>) <- v(i, y). done()@next <- s(j), j > 0.",
        "done()@next <- r(_), t(i), 2 / (TOP - i) > 0.",
    ],
    &["#persist done.", "#persist done.", "done()@next <- done(), not k()."],
    &["#output done.", "#output t.", "#output r.", "#output up, done.", "#output v.", "#output k."],
];

const BODIES: [&str; 12] = [
    "t(TOP)",
    "done(), t(0)",
    "t(i)@x, t(j)@y, i > j + 1",
    "done()@x, done()@y, x != y",
    "r(x)@y, r(y)@x, x < y",
    "r(_)@x, r(_)@y, x != y",
    "v(i, x), v(i, y), x != y",
    "k()@\"a\", up()@\"a\"",
    "up(), not done()",
    "done()@x, Node(y), not done()@y",
    "Node(x), not t(TOP)@x",
    "m(i, _), not v(i, _)",
];

/// A valid program. The same seed gives the same program.
pub(crate) fn random_machine(seed: u64) -> String {
    let random = &mut ChaCha8Rng::seed_from_u64(seed);
    let mut lines = GROUPS.map(|group| (*group.choose(random).unwrap()).to_owned()).to_vec();
    for (number, mode) in ["", "ever ", "finally ", "recurring "].into_iter().enumerate() {
        let bodies = BODIES.iter().filter(|body| mode != "ever " || !body.contains("not"));
        let body = **bodies.collect_vec().choose(random).unwrap();
        if number == 0 || random.random_bool(0.6) {
            lines.push(format!("#never \"p{number}\": {mode}{body}."));
        }
    }
    let top = if lines[0] == "#node a." { [2, 3, 6, 12] } else { [1, 2, 2, 3] };
    lines.join("\n").replace("TOP", &top.choose(random).unwrap().to_string()) + "\n"
}
