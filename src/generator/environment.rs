//! Random programs with choices, directives on delivery, restarts, keyed memory and compound values.
//!
//! Each has three kinds of message, and its output records the order in which they come and how often.

use itertools::Itertools;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// One line is taken from each group. An empty one leaves the group out.
const GROUPS: [&[&str]; 8] = [
    &[
        "#node a { First(). Next(a). }",
        "#node a { First(). Next(b). } #node b { Next(a). }",
        "#node a { First(). Next(b). } #node b { Next(a). }",
        "#node a { First(). Next(b). } #node b { Next(b). }",
        "#node a { First(). Next(b). } #node b { First(). Next(a). }",
    ],
    // What starts the work.
    &[
        "go() <- Start(), First().",
        "go() <- Start(), First().",
        r#"#node a { go() <- Start(). }"#,
        "{ go() } <- First(), not went().",
        "{ go() } <- First(), not went(). #fair go.",
        "{ go() } <- First(), not hadq(). #fair go.",
        "{ go() } <- First(), not went(). { go() } <- hadq(), not hadr().",
        "go() <- First(), not hadq().",
        "c(choose<v>) <- First(), not went(), v in {0, 1}. go() <- c(1).",
        "c(choose<v>) <- First(), not went(), v in {0, 1}. go() <- c(1). #fair c.",
        "{ c(v) } <- Start(), First(), v in {0, 1}. go() <- c(0), not c(1).",
    ],
    &["p() | y <- go(), Next(y).", "p() | y <- go(), Next(y).", "p() | y <- go(), Node(y)."],
    &[
        "q() | y <- p(), Next(y).",
        "q() | y <- p(), not hadp(), Next(y).",
        "q() | y <- go(), Next(y).",
        "then()@next <- go(). q() | y <- then(), Next(y).",
        "then()@next <- go(). q() | y <- then(), Next(y). p() | y <- then(), Next(y).",
        "then()@next <- go(). q() | y <- then(), Next(y). last()@next <- then(). p() | y <- last(), Next(y).",
    ],
    &[
        "r() <- hadp(), hadq().",
        "r() <- q(), not p().",
        "r() | y <- q(), not hadq(), Next(y).",
        "r() | y <- q(), hadp(), Id(y).",
        "{ r() } <- hadp(), not hadr().",
        "{ r() } <- p(). #fair r.",
    ],
    &[
        "T() <- q(), not hadp(). #persist T.",
        "T() <- p(), q(). #persist T.",
        "T() <- p(), hadp(). #persist T.",
        "T() <- hadq(), not hadp().",
        "T()@next <- p(). not T()@next <- q(). #persist T.",
        "T() <- hadp(), Start(). #persist T.",
        "T() <- hadr().",
    ],
    &[
        "U() <- hadp().",
        "U() <- hadq(), not hadr().",
        "U(1)@next <- p(). U(2)@next <- q(). #persist U(_).",
        "s((1, x)) <- hadp(), Id(x). s((2, x)) <- r(), Id(x). U(set<v>) <- s((v, _)).",
        "k(0, 0)@0. k(0, v + 1)@next <- p(), k(0, v), v < 2. #persist k(i, _). U(v) <- k(_, v).",
    ],
    &["went()@next <- go(). hadp()@next <- p(). hadq()@next <- q(). hadr()@next <- r().\n\
       #persist went, hadp, hadq, hadr. #output T, U."],
];

const DELIVERIES: [&str; 14] = [
    "",
    "",
    "#fifo p, q.",
    "#fifo p, q.",
    "#fifo p, q.",
    "#fifo p. #fifo q.",
    "#fifo p, q. #lossy p.",
    "#fifo p, q. #lossy p, q.",
    "#fifo p, q. #lossy q.",
    "#lossy p.",
    "#lossy p, q.",
    "#duplicating p.",
    "#duplicating q. #fifo p.",
    "#duplicating p, q.",
];

const MEMORIES: [&str; 7] = [
    "",
    "#durable hadp.",
    "#durable went, hadq.",
    "#durable went, hadp, hadq, hadr.",
    "#durable went. #logged p.",
    "#durable went, hadp. #logged p, q.",
    "#logged q. #reliable a.",
];

const DETECTORS: [&str; 3] = [
    "#detector down. r() <- down(_), not hadp().",
    "#detector down. hadq()@next <- down(_). #reliable b.",
    "#detector down. #lossy down. q() | x <- down(_), Id(x).",
];

const PROPERTIES: [&str; 18] = [
    "#never T().",
    "#never q(), not hadp().",
    "#never p(), q().",
    "#never go()@x, hadp()@y.",
    "#never hadq()@x, not went()@y, First()@y.",
    "#never ever T()@x, r()@y.",
    "#never finally Node(x), not hadp()@x, not First()@x.",
    "#never finally T(), not hadr().",
    "#never recurring p().",
    "#never recurring Id(x), not went().",
    "#never n = count<x>{ hadp()@x }, m = count<x>{ went()@x }, n > m.",
    "#never finally n = count<x>{ hadq()@x }, n == 0.",
    "#never ever n = count<x>{ p()@x }, n > 1.",
    "#never flying p()@y, hadq()@y.",
    "#never went()@x, Next(y)@x, not flying p()@y, not hadp()@y, not p()@y.",
    "#whenever go() => hadq().",
    "#whenever p() => r().",
    "#whenever q(), not hadp() => p().",
];

/// A valid program, and the `--lose`, `--crash` and `--restart` to try it with. The same seed gives the same.
pub(crate) fn random_environment(seed: u64) -> (String, [usize; 3]) {
    let random = &mut ChaCha8Rng::seed_from_u64(seed);
    let mut lines = GROUPS.map(|group| *group.choose(random).unwrap()).to_vec();
    let [mut lose, mut crash, mut restart] = [0; 3];
    lines.push(DELIVERIES.choose(random).unwrap());
    let events = [("{ go() }", "#serial go."), ("choose<", "#serial c."), ("", "#serial.")];
    let mut events = events.iter().filter(|(needs, _)| lines[1].contains(needs));
    let serial = if random.random_bool(0.7) { events.next() } else { events.next_back() };
    lines.extend(serial.filter(|_| random.random_bool(0.45)).map(|(_, line)| *line));
    if random.random_bool(0.35) {
        restart = *[1, 1, 1, 2].choose(random).unwrap();
        lines.push(MEMORIES.choose(random).unwrap());
    }
    if lines[0].contains("#node b") {
        lose = usize::from(random.random_bool(0.2));
        if random.random_bool(0.25) {
            crash = 1;
            let detector = DETECTORS
                .choose(random)
                .filter(|it| !(it.contains("r() <-") && lines[4].contains('{')));
            lines.extend(detector.filter(|_| random.random_bool(0.7)));
        }
    }
    lines.extend(PROPERTIES.choose_multiple(random, 3));
    (
        lines.iter().filter(|line| !line.is_empty()).map(|line| format!("{line}\n")).join(""),
        [lose, crash, restart],
    )
}
