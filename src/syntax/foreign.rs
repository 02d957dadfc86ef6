//! Tells the dialect of a text that did not read as expected, so that one error can say so.

use itertools::Itertools;
use logos::Logos;

use super::token::Token;
use super::{Code, Diagnostic, Dialect, Source, Sources, Span};

impl Dialect {
    /// Molly's, if only that dialect could have written `sources`, and otherwise the native one.
    pub(crate) fn spelling_of(sources: &Sources) -> Self {
        match (Self::Molly.first_sign(sources), Self::Native.first_sign(sources)) {
            (Some(_), None) => Self::Molly,
            _ => Self::Native,
        }
    }

    /// The first place in `sources` that only this dialect could have written.
    pub(crate) fn first_sign(self, sources: &Sources) -> Option<Span> {
        sources.iter().enumerate().find_map(|(file, source)| {
            let tokens = Token::lexer(source.text()).spanned();
            let tokens = tokens.filter_map(|(token, bytes)| Some((token.ok()?, bytes)));
            let span = tokens.tuple_windows().find_map(|((first, start), (second, end))| {
                let words = [start.clone(), end.clone()].map(|bytes| &source.text()[bytes]);
                let tells = match self {
                    Self::Native | Self::Transducer => {
                        matches!(first, Token::Directive("#node")) || words[1] == "<-"
                    }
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

/// The one error for a file in a dialect that is recognised, but not read.
/// Each sign is an error in both of ours.
pub(crate) fn foreign_dialect(file: usize, source: &Source) -> Option<Diagnostic> {
    let text = source.text();
    let words = Token::lexer(text).spanned().map(|(_, bytes)| (&text[bytes.clone()], bytes));
    // The padding lets a sign stand at the very start.
    let words = [("", 0..0), ("", 0..0)].into_iter().chain(words);
    words.tuple_windows().find_map(|((first, _), (second, before), (third, bytes))| {
        match (first, second, third) {
            (_, ":", "+" | "~") if before.end == bytes.start => {
                Some(hydro().at(Span::new(file, before.start..bytes.end)))
            }
            ("input" | "output" | "async" | "static", _, "`") => {
                Some(hydro().at(Span::new(file, bytes)))
            }
            (_, _, "#location") => Some(marked_location().at(Span::new(file, bytes))),
            (_, "(", _) if third.len() > 1 && third.starts_with('#') && is_no_directive(third) => {
                Some(marked_location().at(Span::new(file, bytes)))
            }
            _ => None,
        }
    })
}

fn is_no_directive(word: &str) -> bool {
    !Token::lexer(word).flatten().any(Token::is_directive)
}

fn hydro() -> Diagnostic {
    let cause = "this is Hydro's dialect, which dedalus-sm does not read";
    let remedy = "write `T(x)@next <- …` for `:+`, `T(x) | y <- …` for `:~`, and `#input R/1.` or \
                  `#output T.` for the declarations with backticks";
    Diagnostic::new(Code::Dialect, cause, remedy)
}

fn marked_location() -> Diagnostic {
    let cause = "dedalus-sm knows no dialect that marks a location with `#`: it reads its own and \
                 Molly's, but not this one or Hydro's";
    let remedy = "leave the location out, and send with `T(x) | y <- …`; or drop the `#`, keep the \
                  location first, and use `--dialect molly`";
    Diagnostic::new(Code::Dialect, cause, remedy)
}
