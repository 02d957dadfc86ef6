//! HTML and SVG, built so that text can only ever be text.

use std::fmt::{self, Display, Write};

use crate::data::is_disruptive;

/// One element. Names are ours; values and text are escaped.
#[derive(Clone, Debug)]
#[must_use]
pub(crate) struct Element {
    name: &'static str,
    attributes: String,
    content: String,
}

pub(crate) fn element(name: &'static str) -> Element {
    Element { name, attributes: String::new(), content: String::new() }
}

impl Element {
    pub(crate) fn set(mut self, name: &'static str, value: impl Display) -> Self {
        let value = escaped(value);
        let _ = write!(
            self.attributes,
            " {name}=\"{}\"",
            html_escape::encode_double_quoted_attribute(&value)
        );
        self
    }

    pub(crate) fn class(self, class: impl Display) -> Self {
        self.set("class", class)
    }

    pub(crate) fn text(mut self, text: impl Display) -> Self {
        html_escape::encode_text_to_string(escaped(text), &mut self.content);
        self
    }

    pub(crate) fn child(self, child: Self) -> Self {
        self.children([child])
    }

    pub(crate) fn children(mut self, children: impl IntoIterator<Item = Self>) -> Self {
        self.content.extend(children.into_iter().map(|child| child.to_string()));
        self
    }

    /// A style sheet or a script of our own.
    pub(crate) fn code(mut self, code: &'static str) -> Self {
        self.content += code;
        self
    }

    /// JSON for a script to read. `<` stands only in its strings, where it could end the element.
    pub(crate) fn data(mut self, data: &impl serde::Serialize) -> Self {
        let json = serde_json::to_string(data).expect("every key is a string");
        self.content += &with_codes(&json, "\\\\u").replace('<', "\\u003c");
        self
    }
}

impl Display for Element {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, attributes, content } = self;
        let end =
            if matches!(*name, "svg" | "g" | "style" | "script" | "section") { "\n" } else { "" };
        write!(out, "<{name}{attributes}>{content}</{name}>{end}")
    }
}

/// `text` with a code such as `\u202e`, as a program would write it, for each character that XML
/// forbids or that reorders the text around it.
pub(crate) fn escaped(text: impl Display) -> String {
    with_codes(&text.to_string(), "\\u")
}

fn with_codes(text: &str, prefix: &str) -> String {
    let mut written = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\n' | '\t' => written.push(c),
            _ if c.is_control() || is_disruptive(c) => {
                let _ = write!(written, "{prefix}{:04x}", u32::from(c));
            }
            _ => written.push(c),
        }
    }
    written
}
