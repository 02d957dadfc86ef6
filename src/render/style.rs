//! Colour and weight. The words alone always say the same.

use std::fmt::Display;

use anstyle::{AnsiColor, Style};

pub(crate) fn good(text: impl Display) -> String {
    paint(AnsiColor::Green.on_default(), text)
}

pub(crate) fn bad(text: impl Display) -> String {
    paint(AnsiColor::Red.on_default().bold(), text)
}

pub(crate) fn doubtful(text: impl Display) -> String {
    paint(AnsiColor::Yellow.on_default().bold(), text)
}

pub(crate) fn heading(text: impl Display) -> String {
    paint(Style::new().bold(), text)
}

/// The text without its styles.
pub(crate) fn plain(styled: impl Display) -> String {
    anstream::adapter::strip_str(&styled.to_string()).to_string()
}

/// Each word is painted by itself, so that a style never runs past the end of a wrapped line.
fn paint(style: Style, text: impl Display) -> String {
    let words = text.to_string();
    let painted: Vec<_> = words.split(' ').map(|word| format!("{style}{word}{style:#}")).collect();
    painted.join(" ")
}
