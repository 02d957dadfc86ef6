//! Prints a program in clingo's input language.

use std::fmt::{self, Display, Formatter};

use itertools::Itertools;

use super::{Literal, Statement, Term, Text};
use crate::program::Comparator;

impl Display for Term {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            // clingo reads the sign apart, and 2147483648 is no integer.
            Self::Int(i32::MIN) => out.write_str("(-2147483647-1)"),
            Self::Int(number) => write!(out, "{number}"),
            Self::Str(text) => {
                write!(out, "\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
            }
            Self::Var(name) => out.write_str(name),
            Self::Function(name, args) => match (name.is_empty(), args.as_slice()) {
                (false, []) => out.write_str(name),
                (true, [only]) => write!(out, "({only},)"),
                _ => write!(out, "{name}({})", args.iter().format(",")),
            },
        }
    }
}

impl Display for Literal {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Holds(atom) => write!(out, "{atom}"),
            Self::Not(atom) => write!(out, "not {atom}"),
            Self::Compare(left, Comparator::Ne, right) => write!(out, "{left} != {right}"),
            // From version 5.6 on, the grounder infers bounds from comparisons of plain terms. That
            // may never end if they cannot all hold (clingo's issue 626). In 5.6.2 it also
            // overflows: it drops a rule with `-2000000000 < X, X < 2000000000`, and traps on the
            // least integer. It passes over tuples, which compare as their members do.
            Self::Compare(left, Comparator::Eq, right) => write!(out, "({left},) = ({right},)"),
            Self::Compare(left, order, right) => write!(out, "({left},) {order} ({right},)"),
        }
    }
}

/// `text` with an escape such as `\u{202e}` for each character that does not show as itself: a
/// control character, an invisible one, or one that reorders what is around it.
pub(crate) fn visible(text: &str) -> String {
    // At the start of a string, an accent would be escaped too.
    let shows = |c: char| c.is_ascii_graphic() || format!(" {c}").escape_debug().count() == 2;
    let spell = |c: char| if shows(c) { c.to_string() } else { c.escape_default().to_string() };
    text.chars().map(spell).collect()
}

/// A line comment. The space keeps `%*` from opening a block, and no line end can close it early.
fn comment(text: &str) -> String {
    format!("% {}", visible(text))
}

impl Display for Statement {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rule { head, body, origin } | Self::Choice { head, body, origin } => {
                match self {
                    Self::Choice { .. } => write!(out, "{{ {head} }}")?,
                    _ => write!(out, "{head}")?,
                }
                if !body.is_empty() {
                    write!(out, " :- {}", body.iter().format(", "))?;
                }
                out.write_str(".")?;
                origin.iter().try_for_each(|origin| write!(out, "  {}", comment(origin)))
            }
            Self::Constant(name, value) => write!(out, "#const {name} = {value}."),
            Self::Defined(name, arity) => write!(out, "#defined {name}/{arity}."),
            Self::Heading(text) => write!(out, "\n{}", comment(text)),
            Self::Encoding(text) => write!(out, "\n{}", text.trim_end()),
        }
    }
}

impl Display for Text {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        self.statements.iter().try_for_each(|statement| writeln!(out, "{statement}"))
    }
}
