//! Which names are nearly which others.

use indexmap::IndexMap;
use itertools::{Either, Itertools};
use rustc_hash::FxBuildHasher;

use crate::data::{Order, appearance};

/// The number of typos that turn one name into the other, if it is small for their length. A
/// change of case is none.
fn typos(a: &str, b: &str) -> Option<usize> {
    // The distance takes quadratic time, so longer texts are never taken for each other.
    const LONGEST_NAME: usize = 100;
    if a == b || a.len().max(b.len()) > LONGEST_NAME {
        return None;
    }
    let allowed = match a.chars().count().max(b.chars().count()) {
        0..3 => 0,
        3..8 => 1,
        _ => 2,
    };
    let typos = strsim::osa_distance(&a.to_lowercase(), &b.to_lowercase());
    (typos <= allowed).then_some(typos)
}

/// Whether one text is so likely a misspelling of the other that a program may be refused for it.
/// That is stricter than [`nearest`], which only suggests: `node1` and `node2`, `get` and `set`, or
/// `active` and `inactive` differ on purpose.
pub(crate) fn is_misspelling(a: &str, b: &str) -> bool {
    let [x, y] = [a, b].map(|text| text.trim().trim_matches('"'));
    if a == b || Shape::of(x).is_far_from(Shape::of(y)) || (x != y && are_numbered(x, y)) {
        return false;
    }
    let [plain_x, plain_y] = [x, y].map(|text| appearance(text).to_lowercase());
    if plain_x == plain_y {
        return true;
    }
    // A letter that is doubled or not is one typo, wherever and however often: `comitt`.
    if plain_x.len().min(plain_y.len()) > 4 && plain_x.chars().dedup().eq(plain_y.chars().dedup()) {
        return true;
    }
    let Some(typos) = typos(&plain_x, &plain_y) else {
        return false;
    };
    let mut both = [&plain_x, &plain_y].map(|text| text.chars().collect_vec());
    both.order_by_key(Vec::len);
    let [short, long] = both;
    if short.first() == long.first() {
        // Two changed letters make another word, as in `minValue` and `maxValue`.
        return typos == 1 || short.len() < long.len();
    }
    // People seldom mistype the first letter, and short words often differ just there.
    let is_word = |text: &str| text.chars().all(char::is_lowercase);
    let is_swap = short.len() == long.len() && short[1..] != long[1..];
    // A Cyrillic `а` before Latin letters only looks like the Latin one.
    let is_other_script = short.len() == long.len() && short[0].is_ascii() != long[0].is_ascii();
    typos == 1
        && (is_swap
            || is_other_script && short[1..].iter().all(char::is_ascii)
            || (long.len() >= 6 && is_word(x) && is_word(y)))
}

/// The length of an ASCII text and its set of characters, which spare most pairs the edit distance.
#[derive(Clone, Copy)]
struct Shape(Option<(usize, u128)>);

impl Shape {
    fn of(text: &str) -> Self {
        let text = text.trim().trim_matches('"');
        let set = || text.bytes().fold(0_u128, |set, c| set | 1 << c.to_ascii_lowercase());
        Self(text.is_ascii().then(|| (text.len(), set())))
    }

    /// Two typos change the length by at most two, and the set of characters by at most four.
    fn is_far_from(self, other: Self) -> bool {
        self.0.zip(other.0).is_some_and(|((length, set), (other_length, other_set))| {
            length.abs_diff(other_length) > 2 || (set ^ other_set).count_ones() > 4
        })
    }
}

/// Names among which those that a text misspells are found quickly.
pub(crate) struct Spellings<T> {
    /// By the digits that each has. Nobody mistypes both the letters and the number of a name.
    by_digits: IndexMap<String, Vec<(Shape, &'static str, T)>, FxBuildHasher>,
}

impl<T: Copy> Spellings<T> {
    pub(crate) fn new(names: impl IntoIterator<Item = (&'static str, T)>) -> Self {
        let mut by_digits = IndexMap::<_, Vec<_>, _>::default();
        for (name, item) in names {
            by_digits.entry(digits(name)).or_default().push((Shape::of(name), name, item));
        }
        Self { by_digits }
    }

    pub(crate) fn misspelt_by<'a>(
        &'a self,
        text: &'a str,
    ) -> impl Iterator<Item = (&'static str, T)> + 'a {
        let (shape, digits) = (Shape::of(text), digits(text));
        let groups = match digits.as_str() {
            "" => Either::Left(self.by_digits.values()),
            digits => {
                Either::Right([digits, ""].map(|key| self.by_digits.get(key)).into_iter().flatten())
            }
        };
        let near = groups.flatten().filter(move |(other, name, _)| {
            !shape.is_far_from(*other) && is_misspelling(text, name)
        });
        near.map(|&(_, name, item)| (name, item))
    }
}

/// A name without the digits and primes that end it.
pub(crate) fn stem(name: &str) -> &str {
    name.trim_end_matches(|c: char| c.is_numeric() || "'′_".contains(c))
}

/// Whether the name is one letter, with or without a number.
pub(crate) fn is_short(name: &str) -> bool {
    stem(name).chars().nth(1).is_none()
}

/// Whether the name is one of `u` to `z`, in either case, which are variables by custom.
pub(crate) fn is_customary_variable(name: &str) -> bool {
    matches!(stem(name).as_bytes(), [b'u'..=b'z' | b'U'..=b'Z'])
}

fn digits(text: &str) -> String {
    text.chars().filter(|c| c.is_numeric()).collect()
}

/// Whether two texts are members of one series, as `room12` and `room13`, or `keyA` and `keyB`.
fn are_numbered(a: &str, b: &str) -> bool {
    fn unnumbered(text: &str) -> impl Iterator<Item = char> {
        text.chars().filter(|c| !c.is_numeric())
    }
    fn unlettered(text: &str) -> Option<&str> {
        let root = text.strip_suffix(char::is_alphabetic)?;
        let is_capital = text.ends_with(char::is_uppercase) && !root.ends_with(char::is_uppercase);
        (is_capital || !root.ends_with(char::is_alphabetic)).then_some(root)
    }
    (a.contains(char::is_numeric)
        && b.contains(char::is_numeric)
        && unnumbered(a).eq(unnumbered(b)))
        || (!a.eq_ignore_ascii_case(b)
            && unlettered(a).is_some_and(|root| unlettered(b) == Some(root)))
}

/// The one of `known` that `name` most likely misspells.
pub(crate) fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let scored = known.into_iter().filter_map(|other| Some((typos(name, other)?, other)));
    scored
        .min_by_key(|&(typos, other)| (typos, strsim::osa_distance(name, other), other))
        .map(|(_, other)| other)
}

/// The one of `known` that is most like `name`, however far that is.
pub(crate) fn closest<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    // Only the start of a name is compared, since the time is quadratic in its length.
    let start = |text: &str| text.chars().take(100).collect::<String>().to_lowercase();
    let name = start(name);
    let likeness = |other| strsim::jaro_winkler(&name, &start(other));
    known
        .map(|other| (likeness(other), other))
        .reduce(|a, b| if b.0 > a.0 { b } else { a })
        .map(|best| best.1)
}
