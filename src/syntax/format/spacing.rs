//! Which tokens of a phrase have a space before them, when it is written on one line.

use crate::syntax::lexer::Lexeme;
use crate::syntax::token::Token;

/// What a token is there for, as far as the spaces around it depend on that.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// A name, a number or a string.
    Word,
    /// It clings to what follows: `(`, the `{` of a set, a sign.
    Prefix,
    /// It clings to what precedes: `)`, `,`, the full stop.
    Postfix,
    /// It clings to both: `@`, `..`, the `(` of an atom.
    Joint,
    /// It has a space on both sides: an operator or a keyword.
    Spaced,
}

/// For each token of a well-formed phrase of `text`, whether a space stands before it.
pub(super) fn spaces(text: &str, phrase: &[Lexeme]) -> Vec<bool> {
    let roles = roles(text, phrase);
    let token = |at: usize| phrase[at].1;
    let is_spaced = |at: usize| match (roles[at - 1], roles[at]) {
        (Role::Prefix | Role::Joint, _) | (_, Role::Postfix | Role::Joint) => false,
        // The `--` of an edge, and the `>{` of an aggregate.
        (Role::Spaced, Role::Spaced) if token(at - 1) == Token::Minus => token(at) != Token::Minus,
        (Role::Postfix, Role::Spaced) if token(at - 1) == Token::Gt => false,
        _ => true,
    };
    (0..phrase.len()).map(|at| at == 0 || is_spaced(at)).collect()
}

fn roles(text: &str, phrase: &[Lexeme]) -> Vec<Role> {
    use Token::*;
    let is_under = |name| phrase.first().is_some_and(|first| first.1 == Directive(name));
    let mut roles: Vec<Role> = Vec::with_capacity(phrase.len());
    // For each open brace, whether it is that of a set.
    let mut braces = Vec::new();
    let (mut parentheses, mut in_angles) = (0_usize, false);
    for (at, &(start, token, end)) in phrase.iter().enumerate() {
        let last = at.checked_sub(1).map(|before| phrase[before].1);
        let follows_word = roles.last() == Some(&Role::Word);
        let follows_value = follows_word || last.is_some_and(Token::ends_value);
        roles.push(match token {
            Name(_) | Const(_) | Str(_) | Int(_) | Any | Aggregate(_) => Role::Word,
            Mod if !follows_value => Role::Word,
            Not if !text[start..end].starts_with("not") => Role::Prefix,
            Minus if !follows_value && !is_under("#edge") => Role::Prefix,
            Slash if is_under("#input") => Role::Joint,
            At | Dots | OpenBracket => Role::Joint,
            Comma | Colon | End | Bullet | CloseBracket => Role::Postfix,
            OpenParen => {
                parentheses += 1;
                if follows_word { Role::Joint } else { Role::Prefix }
            }
            CloseParen => {
                parentheses = parentheses.saturating_sub(1);
                Role::Postfix
            }
            // No comparison stands between parentheses, so this is `count<x>`.
            Lt if parentheses > 0 || matches!(last, Some(Aggregate(_))) => {
                in_angles = true;
                Role::Joint
            }
            Gt if std::mem::take(&mut in_angles) => Role::Postfix,
            OpenBrace => {
                let is_aggregate = last == Some(Gt) && roles.last() == Some(&Role::Postfix);
                let is_set = at > 0 && at + 1 < phrase.len() && !is_aggregate;
                braces.push(is_set);
                if is_set { Role::Prefix } else { Role::Spaced }
            }
            CloseBrace if braces.pop() == Some(true) => Role::Postfix,
            _ => Role::Spaced,
        });
    }
    roles
}
