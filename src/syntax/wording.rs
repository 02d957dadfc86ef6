//! Small pieces of the English in diagnostics.

use itertools::Itertools;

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

/// Whether one name could be a misspelling of the other.
pub(crate) fn is_near(a: &str, b: &str) -> bool {
    slips(a, b).is_some()
}

/// The one of `known` that `name` most likely misspells.
pub(crate) fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let scored = known.into_iter().filter_map(|other| Some((slips(name, other)?, other)));
    scored.min().map(|(_, other)| other)
}
