//! Small pieces of the English in diagnostics.

use itertools::Itertools;

use crate::data::is_disruptive;

/// `text` with a visible stand-in, one for one, for each character that could steer a terminal.
pub(crate) fn printable(text: &str) -> String {
    text.chars().map(visible).collect()
}

pub(super) fn visible(c: char) -> char {
    const CONTROL_PICTURES: u32 = 0x2400;
    match c {
        '\0'..' ' => char::from_u32(CONTROL_PICTURES + c as u32).unwrap_or('?'),
        _ if c.is_control() || is_disruptive(c) => '?',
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
