//! The values of a program. Each program has few, so that its atoms join, and they are often at some edge.

use rand::Rng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;

use super::Draft;

/// What a column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sort {
    Int,
    Text,
    Node,
    /// Values of several kinds.
    Mixed,
}

impl Sort {
    pub(super) fn can_meet(self, other: Self) -> bool {
        self == other || self == Self::Mixed || other == Self::Mixed
    }
}

/// The integers at which narrower or floating types go wrong.
pub(super) const EDGES: &[i32] = &[
    0,
    1,
    -1,
    2,
    -2,
    3,
    7,
    -7,
    127,
    128,
    255,
    256,
    -129,
    32_767,
    32_768,
    -32_769,
    46_340,
    65_536,
    16_777_217,
    1 << 30,
    i32::MAX - 1,
    i32::MAX,
    i32::MIN + 1,
    i32::MIN,
];

const INTEGERS: [(&[i32], usize); 8] = [
    (&[0, 1, 2, 3], 8),
    (&[1, 2, 3, 4, 5, 6], 4),
    (&[-2, -1, 0, 1, 2], 5),
    (&[-7, -3, 2, 7, 9, 10, 100], 2),
    (&[1, 2, 11, 12, 21, 112], 1),
    (&[0, 1, -1, 255, 256, 257], 1),
    (&[0, 1, 32_767, 32_768, 65_536, 65_537, -32_769], 1),
    (&[-1, 16_777_216, 16_777_217, i32::MAX - 1, i32::MAX, i32::MIN], 2),
];

const STRINGS: [(&[&str], usize); 8] = [
    (&["k", r"k\u0000l", r"k\u0000m", r"k\tl"], 1),
    (&["k", "l", "m"], 5),
    (&["", "K", "k", "kl", "L"], 3),
    (&["z", "é", "～", "😀"], 3),
    (&["1", "2", "10", "01", "0", "-1"], 2),
    (&["k", "kl", "lm", "m", "k,l", "l,m", ""], 2),
    (&["k l", " k", "k", r#"k\"l"#, r"k\\l", r"k\nl", "_"], 1),
    (
        &[
            "one and the same long start of a string, 1",
            "one and the same long start of a string, 2",
        ],
        1,
    ),
];

#[derive(Debug)]
pub(super) struct Pools {
    integers: &'static [i32],
    strings: &'static [&'static str],
    /// Each string has a start of two thousand bytes.
    is_long: bool,
}

impl Pools {
    pub(super) fn draw(random: &mut ChaCha8Rng) -> Self {
        let integers = INTEGERS.choose_weighted(random, |it| it.1).unwrap_or(&INTEGERS[0]).0;
        Self {
            integers,
            is_long: random.random_bool(0.02),
            strings: STRINGS.choose_weighted(random, |it| it.1).unwrap_or(&STRINGS[0]).0,
        }
    }
}

impl Draft {
    pub(super) fn sort(&mut self) -> Sort {
        self.pick(&[
            Sort::Int,
            Sort::Int,
            Sort::Int,
            Sort::Int,
            Sort::Int,
            Sort::Text,
            Sort::Text,
            Sort::Mixed,
            Sort::Node,
        ])
    }

    /// A constant, as it is written.
    pub(super) fn value(&mut self, sort: Sort) -> String {
        match sort {
            Sort::Int => self.pick(self.pools.integers).to_string(),
            Sort::Text if self.pools.is_long => {
                format!("\"{}{}\"", "long ".repeat(400), self.pick(self.pools.strings))
            }
            Sort::Text => format!("\"{}\"", self.pick(self.pools.strings)),
            // Now and then it names no node.
            Sort::Node if self.chance(0.15) => self.pick(&["\"nobody\"", "0", "1"]).to_owned(),
            Sort::Node => format!("\"{}\"", self.pick(&self.nodes.clone())),
            Sort::Mixed if self.has_compounds && self.chance(0.5) => {
                let [one, other] = [Sort::Int, Sort::Mixed].map(|sort| self.value(sort));
                if self.chance(0.5) {
                    format!("({one}, {other})")
                } else {
                    format!("{{{one}, {other}}}")
                }
            }
            Sort::Mixed if self.chance(0.25) => format!("\"{}\"", self.value(Sort::Int)),
            Sort::Mixed => {
                let sort = self.pick(&[Sort::Int, Sort::Int, Sort::Text]);
                self.value(sort)
            }
        }
    }
}
