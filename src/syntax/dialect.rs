//! The two spellings of the language. They share the tokens and the grammar.

use itertools::Itertools;
use logos::Logos;

use super::token::Token;
use super::{Sources, Span, foreign_dialect};

/// How a file is spelled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Dialect {
    #[default]
    Native,
    /// Negation is `notin`, `include` has no `#`, no word is reserved, and strings have no escapes.
    Molly,
}

impl Dialect {
    pub(super) fn terminator(self) -> char {
        match self {
            Self::Native => '.',
            Self::Molly => ';',
        }
    }

    /// What `token`, written as `text`, stands for before `next`.
    pub(super) fn respell(self, token: Token, text: &str, next: Option<Token>) -> Token {
        match (self, text, next) {
            (Self::Native, ..) => token,
            (_, "notin", _) => Token::Not,
            (_, "include", Some(Token::Str(_))) => Token::HashInclude,
            (_, "not" | "mod" | "ever" | "finally" | "recurring", _) => Token::Name(text.into()),
            _ => token,
        }
    }

    /// The first place in `sources` that only this dialect could have written.
    pub(crate) fn telltale(self, sources: &Sources) -> Option<Span> {
        sources.iter().enumerate().find_map(|(file, source)| {
            let tokens = Token::lexer(source.text()).spanned();
            let tokens = tokens.filter_map(|(token, bytes)| Some((token.ok()?, bytes)));
            let span = tokens.tuple_windows().find_map(|((first, start), (second, end))| {
                let words = [start.clone(), end.clone()].map(|bytes| &source.text()[bytes]);
                let tells = match self {
                    Self::Native => matches!(first, Token::HashNode) || words[1] == "<-",
                    Self::Molly => matches!(
                        (words, second),
                        (["notin", _], Token::Name(_))
                            | (["include", _], Token::Str(_))
                            | (["@", "async"], _)
                    ),
                };
                tells.then(|| Span::new(file, start.start..end.end))
            });
            span.filter(|_| foreign_dialect(file, source).is_none())
        })
    }
}
