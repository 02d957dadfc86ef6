//! Backslashes in strings. Molly's parser passes them on, and its evaluator reads them as escapes.

use crate::data::Text;
use crate::syntax::ast::{Expr, ExprKind};
use crate::syntax::{Code, Diagnostic};

/// `text` with `\b`, `\f`, `\n`, `\r` and `\t` as in C. Any other character stands for itself after
/// a backslash. `None` if a backslash is left over at the end.
pub(crate) fn unescaped(text: &str) -> Option<Text> {
    let (mut plain, mut rest) = (String::new(), text.chars());
    while let Some(c) = rest.next() {
        plain.push(match c {
            '\\' => match rest.next()? {
                'b' => '\u{8}',
                'f' => '\u{c}',
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                other => other,
            },
            _ => c,
        });
    }
    Some(plain.into())
}

/// Unescapes `expr` if it is a string.
pub(super) fn unescape(expr: &mut Expr) -> Result<(), Diagnostic> {
    if let ExprKind::Str(text) = &mut expr.kind
        && text.contains('\\')
    {
        *text = unescaped(text).ok_or_else(|| {
            let remedy = r"write `\\` for a backslash; in Molly no string can hold a double quote";
            Diagnostic::new(Code::String, "this string ends with a backslash", remedy).at(expr.span)
        })?;
    }
    Ok(())
}
