//! Values: 32-bit integers, strings, tuples and sets.

use std::fmt;

use itertools::Itertools;
use unicode_normalization::char::is_combining_mark;
use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::compound::Compound;
use crate::limits::VALUE_DEPTH;

/// An interned string. It is ordered by its bytes, and never freed.
pub(crate) type Text = ustr::Ustr;

/// An argument of a fact. Integers sort before strings, then tuples, then sets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Value {
    Int(i32),
    Str(Text),
    /// Two or more values.
    Tuple(Compound),
    /// Sorted, each once.
    Set(Compound),
}

impl Value {
    /// The tuple of two or more `items`. One item stands for itself.
    pub(crate) fn tuple(items: &[Self]) -> Self {
        if let [only] = items { *only } else { Self::Tuple(Compound::new(items)) }
    }

    pub(crate) fn set(members: impl IntoIterator<Item = Self>) -> Self {
        let members = members.into_iter().sorted_unstable().dedup().collect_vec();
        Self::Set(Compound::new(&members))
    }

    /// None unless it is a set.
    pub(crate) fn members(self) -> &'static [Self] {
        if let Self::Set(set) = self { set.items() } else { &[] }
    }

    /// The integers and strings in it, with repeats.
    pub(crate) fn leaves(self) -> impl Iterator<Item = Self> {
        let mut open = smallvec::SmallVec::<[Self; 1]>::from_buf([self]);
        std::iter::from_fn(move || {
            loop {
                match open.pop()? {
                    Self::Tuple(inner) | Self::Set(inner) => open.extend_from_slice(inner.items()),
                    leaf => return Some(leaf),
                }
            }
        })
    }

    /// The value with each integer and string replaced by its `image`.
    pub(crate) fn mapped(self, image: &impl Fn(Self) -> Self) -> Self {
        let items = |inner: Compound| inner.items().iter().map(|item| item.mapped(image));
        match self {
            Self::Int(_) | Self::Str(_) => image(self),
            Self::Tuple(inner) => Self::tuple(&items(inner).collect_vec()),
            Self::Set(inner) => Self::set(items(inner)),
        }
    }

    /// How many levels of tuples and sets it has.
    pub(crate) fn depth(self) -> usize {
        match self {
            Self::Int(_) | Self::Str(_) => 0,
            Self::Tuple(inner) | Self::Set(inner) => inner.depth(),
        }
    }

    /// The largest absolute value of an integer in it.
    pub(crate) fn magnitude(self) -> u32 {
        match self {
            Self::Int(number) => number.unsigned_abs(),
            Self::Str(_) => 0,
            Self::Tuple(inner) | Self::Set(inner) => inner.magnitude(),
        }
    }

    /// Whether it is too large to follow, in a column whose values could grow without end.
    pub(crate) fn passes(self, max_int: u32) -> bool {
        self.magnitude() > max_int || self.depth() > VALUE_DEPTH.max
    }

    /// The value as it stands in a rule, where a bare name would be a variable.
    pub(crate) fn literal(self) -> String {
        match self {
            Self::Str(text) if is_bare(&text) => format!("\"{text}\""),
            Self::Tuple(inner) => {
                format!("({})", inner.items().iter().map(|it| it.literal()).format(", "))
            }
            Self::Set(inner) => {
                format!("{{{}}}", inner.items().iter().map(|it| it.literal()).format(", "))
            }
            Self::Int(_) | Self::Str(_) => self.to_string(),
        }
    }

    pub(crate) fn as_int(self) -> Option<i32> {
        if let Self::Int(number) = self { Some(number) } else { None }
    }

    pub(crate) fn as_text(self) -> Option<Text> {
        if let Self::Str(text) = self { Some(text) } else { None }
    }
}

impl From<i32> for Value {
    fn from(number: i32) -> Self {
        Self::Int(number)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Str(text.into())
    }
}

/// Writes the value as it stands in a fact: a plain ASCII name is bare, and any other string is
/// quoted. No control character comes out, so the result is safe on a terminal. What would make it
/// look like another string is escaped too.
impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(number) => write!(out, "{number}"),
            Self::Str(text) if is_bare(text) => out.write_str(text),
            Self::Str(text) => write_quoted(text, out),
            Self::Tuple(inner) => write!(out, "({})", inner.items().iter().format(", ")),
            Self::Set(inner) => write!(out, "{{{}}}", inner.items().iter().format(", ")),
        }
    }
}

fn is_bare(text: &str) -> bool {
    const RESERVED: [&str; 4] = ["not", "ever", "finally", "recurring"];
    text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && !RESERVED.contains(&text)
}

/// The plainest string that looks like `text`: accents composed, and only ordinary spaces.
pub(crate) fn appearance(text: &str) -> String {
    let seen = text.chars().filter(|&c| !is_invisible(c));
    seen.map(|c| if is_odd_space(c) { ' ' } else { c }).nfc().collect()
}

fn is_odd_space(c: char) -> bool {
    !c.is_ascii() && c.is_whitespace()
}

fn is_invisible(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{200b}' | '\u{2060}' | '\u{feff}')
}

/// Line separators and bidirectional controls, which disguise what is around them, and the two
/// characters beside the controls that XML forbids.
pub(crate) fn is_disruptive(c: char) -> bool {
    matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
        || matches!(c, '\u{fffe}' | '\u{ffff}')
}

fn write_quoted(text: &str, out: &mut fmt::Formatter<'_>) -> fmt::Result {
    let decomposed = !is_nfc(text);
    let disguises = |c: char| {
        is_disruptive(c)
            || is_odd_space(c)
            || is_invisible(c)
            || (decomposed && is_combining_mark(c))
    };
    out.write_str("\"")?;
    for c in text.chars() {
        match c {
            '"' | '\\' => write!(out, "\\{c}")?,
            '\n' => out.write_str("\\n")?,
            '\t' => out.write_str("\\t")?,
            _ if c.is_control() || disguises(c) => {
                for unit in c.encode_utf16(&mut [0; 2]) {
                    write!(out, "\\u{unit:04x}")?;
                }
            }
            _ => write!(out, "{c}")?,
        }
    }
    out.write_str("\"")
}

#[cfg(test)]
mod tests {
    use super::Value;

    #[test]
    fn strings_that_look_alike_are_written_differently() {
        let written = [
            ("Zoë", r#""Zoë""#),
            ("Zoe\u{308}", r#""Zoe\u0308""#),
            ("a\u{a0}b\u{200b}", r#""a\u00a0b\u200b""#),
            ("e\u{301}\u{1d165}", r#""e\u0301\ud834\udd65""#),
            ("हिन्दी", r#""हिन्दी""#),
        ];
        for (text, expected) in written {
            assert_eq!(Value::from(text).to_string(), expected);
            assert_eq!(serde_json::from_str::<String>(expected).unwrap(), text);
        }
    }
}
