//! Small pieces of the English in diagnostics.

use itertools::Itertools;

use crate::data::appearance;

/// `text` with a visible stand-in, one for one, for each character that could steer a terminal.
pub(crate) fn printable(text: &str) -> String {
    text.chars().map(visible).collect()
}

pub(super) fn visible(c: char) -> char {
    const CONTROL_PICTURES: u32 = 0x2400;
    match c {
        '\0'..' ' => char::from_u32(CONTROL_PICTURES + c as u32).unwrap_or('?'),
        '\u{7f}'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => '?',
        '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{fffe}' | '\u{ffff}' => '?',
        _ => c,
    }
}

/// "1 argument", "2 arguments".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// "a", "a or b", "a, b or c".
pub(crate) fn listed(items: impl IntoIterator<Item = impl ToString>, conjunction: &str) -> String {
    let items = items.into_iter().map(|item| item.to_string()).collect_vec();
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => {
            format!("{} {conjunction} {last}", rest.join(", "))
        }
        _ => items.concat(),
    }
}

/// The number of slips that turn one name into the other, if it is small for their length. A
/// change of case is none.
fn slips(a: &str, b: &str) -> Option<usize> {
    const LONGEST_NAME: usize = 100;
    if a == b || a.len().max(b.len()) > LONGEST_NAME {
        return None;
    }
    let allowed = match a.chars().count().max(b.chars().count()) {
        0..3 => 0,
        3..8 => 1,
        _ => 2,
    };
    let slips = strsim::osa_distance(&a.to_lowercase(), &b.to_lowercase());
    (slips <= allowed).then_some(slips)
}

/// Whether one text is so likely a misspelling of the other that a program may be refused for it.
/// That is stricter than [`nearest`], which only suggests: `node1` and `node2`, `get` and `set`, or
/// `active` and `inactive` differ on purpose.
pub(crate) fn is_misspelling(a: &str, b: &str) -> bool {
    let [x, y] = [a, b].map(|text| text.trim().trim_matches('"'));
    if a == b || are_plainly_apart(x, y) || (x != y && are_numbered(x, y)) {
        return false;
    }
    let [plain_x, plain_y] = [x, y].map(|text| appearance(text).to_lowercase());
    if plain_x == plain_y {
        return true;
    }
    let Some(slips) = slips(&plain_x, &plain_y) else {
        return false;
    };
    let mut both = [&plain_x, &plain_y].map(|text| text.chars().collect_vec());
    both.sort_by_key(Vec::len);
    let [short, long] = both;
    if short.first() == long.first() {
        // Two changed letters make another word, as in `minValue` and `maxValue`.
        return slips == 1 || short.len() < long.len();
    }
    // People seldom slip on the first letter, and short words often differ just there.
    let is_word = |text: &str| text.chars().all(char::is_lowercase);
    let is_swap = short.len() == long.len() && short[1..] != long[1..];
    slips == 1 && (is_swap || (long.len() >= 6 && is_word(x) && is_word(y)))
}

/// A quick test that spares most pairs the edit distance: two slips change the length by at most
/// two, and the set of characters by at most four.
fn are_plainly_apart(a: &str, b: &str) -> bool {
    let set = |text: &str| text.bytes().fold(0_u128, |set, c| set | 1 << c.to_ascii_lowercase());
    a.is_ascii()
        && b.is_ascii()
        && (a.len().abs_diff(b.len()) > 2 || (set(a) ^ set(b)).count_ones() > 4)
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
    let scored = known.into_iter().filter_map(|other| Some((slips(name, other)?, other)));
    scored
        .min_by_key(|&(slips, other)| (slips, strsim::osa_distance(name, other), other))
        .map(|(_, other)| other)
}
