//! A `%` that starts a comment where the remainder was meant.

use itertools::Itertools;
use logos::Logos;

use super::dedalus::PhraseParser;
use super::lexer::Lexeme;
use super::token::Token;
use super::{Code, Diagnostic, Dialect, Span};

/// Refuses a well-formed phrase that is also well formed with `mod` for one of its `%`.
pub(super) fn check(
    dialect: Dialect,
    file: usize,
    text: &str,
    tokens: &[Lexeme],
) -> Result<(), Diagnostic> {
    for (index, (before, after)) in tokens.iter().tuple_windows().enumerate() {
        let gap = text[before.2..after.0].trim_start();
        let Some(comment) = gap.strip_prefix('%') else { continue };
        let start = after.0 - gap.len();
        let comment = comment.split(['\r', '\n']).next().unwrap_or_default();
        if reads_as_code(file, tokens, index + 1, start, comment) {
            let cause = "this `%` starts a comment, which reads like a remainder";
            let remedy = match dialect {
                Dialect::Native | Dialect::Transducer => {
                    "write `mod` for the remainder, or `//` for a comment"
                }
                Dialect::Molly => "write a remainder as `X - X / 2 * 2`, or `//` for a comment",
            };
            let span = Span::new(file, start..start + 1 + comment.len());
            return Err(Diagnostic::new(Code::Percent, cause, remedy).at(span));
        }
    }
    Ok(())
}

/// The comment's `%` is at the byte `start`, before the token at `position`.
fn reads_as_code(
    file: usize,
    tokens: &[Lexeme],
    position: usize,
    start: usize,
    comment: &str,
) -> bool {
    let (before, after) = tokens.split_at(position);
    let last = before[position - 1].1;
    if !matches!(last, Token::Name(_) | Token::Int(_) | Token::Const(_) | Token::CloseParen) {
        return false;
    }
    let code = Token::lexer(comment).map(|token| token.map(|token| (start, token, start + 1)));
    let Ok(code) = code.collect::<Result<Vec<_>, _>>() else { return false };
    // One word is a comment too, unless it is another variable of the statement.
    let is_known = |name| {
        name != last
            && (variables(tokens).contains(&name)
                || variables(&code).filter(|it| *it == name).count() > 1)
    };
    let whole = before.iter().copied().chain([(start, Token::Mod, start + 1)]);
    let whole = whole.chain(code.iter().copied()).chain(after.iter().copied());
    variables(&code).next().is_none_or(is_known)
        && PhraseParser::new().parse(file, whole.map(Ok)).is_ok()
}

/// The names that have no arguments.
fn variables(tokens: &[Lexeme]) -> impl Iterator<Item = Token> {
    let is_called = |index: usize| tokens.get(index + 1).is_some_and(|it| it.1 == Token::OpenParen);
    let names = tokens.iter().enumerate().filter(|(_, token)| matches!(token.1, Token::Name(_)));
    names.filter(move |(index, _)| !is_called(*index)).map(|(_, token)| token.1)
}
