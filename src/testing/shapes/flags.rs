//! Random protocols without data: flags that are set once, and messages sent under guards on them.
//! Their outputs turn on the order of events, which is what the summaries reason about.

use itertools::Itertools;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

const MESSAGES: [&str; 3] = ["m0()", "m1()", "m2()"];
/// A message, when it is not the first of its kind.
const REPEATS: [&str; 2] = ["m0(), had0()", "m1(), had1()"];
const FLAGS: [&str; 4] = ["f0()", "f1()", "f2()", "f3()"];

/// A valid program with one statement on each line. The same seed gives the same program.
pub(crate) fn random_protocol(seed: u64) -> String {
    let random = &mut ChaCha8Rng::seed_from_u64(seed);
    let mut lines = vec![
        pick(
            random,
            &[
                "#node a { First(). Next(a). }",
                "#node a { First(). Next(b). } #node b { Next(a). }",
                "#node a { First(). Next(b). } #node b { Next(a). }",
                "#node a { First(). Next(b). } #node b { Next(c). } #node c { Next(a). }",
            ],
        )
        .to_owned(),
        "started()@next <- Id(x).".to_owned(),
        "had0()@next <- m0(). had1()@next <- m1(). #persist had0, had1.".to_owned(),
        "#output f2, f3.".to_owned(),
    ];
    for (at, message) in MESSAGES.iter().enumerate() {
        for copy in 0..*[1, 2].choose(random).unwrap() {
            let to = pick(random, &["Next(y)", "Next(y)", "Id(y)", "Node(y)"]);
            let cause = match random.random_range(0..4) {
                _ if at + copy == 0 && random.random_bool(0.8) => {
                    "First(), not started()".to_owned()
                }
                0 => pick(random, &["not started()", "started()", "First()"]).to_owned(),
                1 => pick(random, &FLAGS).to_owned(),
                _ if copy > 0 => pick(random, &MESSAGES).to_owned(),
                _ => pick(random, &MESSAGES[..at.max(1)]).to_owned(),
            };
            lines.push(format!("{message} | y <- {to}, {}.", guarded(random, &cause, &FLAGS)));
        }
    }
    for (at, flag) in FLAGS.iter().enumerate() {
        let cause = pick(random, &[&MESSAGES[..], &REPEATS, &FLAGS[..at]].concat());
        // A deductive rule reads only earlier flags, and so is stratified.
        let (when, visible) =
            if random.random_bool(0.5) { ("@next", &FLAGS[..]) } else { ("", &FLAGS[..at]) };
        lines.push(format!("{flag}{when} <- {}.", guarded(random, cause, visible)));
        match random.random_range(0..8) {
            0 => {}
            1 => lines.push(format!("{flag}@next <- {flag}, not {}.", pick(random, &MESSAGES))),
            _ => lines.push(format!("{flag}@next <- {flag}.")),
        }
    }
    for mode in ["", "ever ", "finally ", "recurring "] {
        let sign = if mode == "ever " { "" } else { pick(random, &["", "not "]) };
        let all = [&MESSAGES[..], &FLAGS].concat();
        let (one, other) = (pick(random, &all), pick(random, &all));
        let place = pick(random, &["Next(y)@x", "Id(y)@x"]);
        lines.push(format!("#never \"{mode}\": {mode}{one}@x, {place}, {sign}{other}@y."));
    }
    if random.random_bool(0.3) {
        // Where `m0` is the cause, `g` holds only with `seen`, and `m3` cannot be sent.
        let (cause, flag) = (pick(random, &MESSAGES[..2]), pick(random, &FLAGS));
        lines.push(format!("g() <- {cause}, not {flag}. seen() <- m0(). #persist g, seen."));
        lines.push("m3() | y <- Next(y), g(), not seen(). f3()@next <- m3().".to_owned());
    }
    lines.iter().unique().map(|line| format!("{line}\n")).join("")
}

fn pick<'a>(random: &mut ChaCha8Rng, among: &[&'a str]) -> &'a str {
    among.choose(random).expect("there is a choice")
}

/// `cause`, and up to two literals on `flags` or messages.
fn guarded(random: &mut ChaCha8Rng, cause: &str, flags: &[&str]) -> String {
    let atoms = [flags, flags, &MESSAGES, &["had0()", "had1()"]].concat();
    let count = *[0, 0, 1, 1, 2].choose(random).unwrap();
    let guards =
        atoms.choose_multiple(random, count).filter(|atom| !cause.contains(**atom)).collect_vec();
    let guards =
        guards.iter().map(|atom| format!("{}{atom}", pick(random, &["not ", "not ", "not ", ""])));
    std::iter::once(cause.to_owned()).chain(guards).join(", ")
}
