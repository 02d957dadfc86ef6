//! Cuts a file into phrases of tokens, and reports the text that is no token.

use std::iter::Peekable;

use logos::{Logos, SpannedIter};

use super::token::{DIRECTIVES, Flaw, Token};
use super::{Code, Diagnostic, Dialect, Findings, Span, ast, listed};
use crate::limits;

/// A token between its first byte and its end, as the generated parsers take it.
pub(super) type Lexeme = (usize, Token, usize);

pub(super) struct Lexer<'a> {
    dialect: Dialect,
    file: usize,
    text: &'a str,
    tokens: Peekable<SpannedIter<'a, Token>>,
    /// The first terminator, which the others must match.
    terminator: Option<Span>,
    mixed: bool,
    /// The braces that are open within the phrase: of sets, aggregates and optional heads.
    braces: usize,
    /// The last token is a brace of a `#node` block.
    at_block: bool,
}

impl<'a> Lexer<'a> {
    pub(super) fn new(dialect: Dialect, file: usize, text: &'a str) -> Self {
        let tokens = Token::lexer_with_extras(text, dialect).spanned().peekable();
        Self {
            dialect,
            file,
            text,
            tokens,
            terminator: None,
            mixed: false,
            braces: 0,
            at_block: false,
        }
    }

    /// The tokens of the next statement, `#node … {` or `}`; none at the end of the file. They
    /// include [`Token::Invalid`] if an error has been reported that leaves nothing to parse.
    pub(super) fn phrase(&mut self, errors: &mut Findings) -> Vec<Lexeme> {
        let mut phrase: Vec<Lexeme> = Vec::new();
        let mut depth = 0_usize;
        self.braces = 0;
        while let Some((token, span)) = self.next_after(phrase.last().map(|last| last.1)) {
            let repeats = phrase.last().is_some_and(|last| last.1 == Token::Invalid);
            match token {
                Ok(Token::End) if phrase.is_empty() && self.is_dotted_directive(span) => {
                    return self.skip_dotted_directive(span, errors);
                }
                Ok(Token::End) => self.check_terminator(span, errors),
                Ok(Token::OpenParen) => depth += 1,
                Ok(Token::CloseParen) => depth = depth.saturating_sub(1),
                Ok(_) => {}
                Err(Flaw::Character) if repeats => continue,
                Err(flaw) => errors.push(explain(flaw, &self.text[span.start..span.end]).at(span)),
            }
            let kept = self.in_context(&mut phrase, token.unwrap_or(Token::Invalid));
            phrase.push((span.start, kept, span.end));
            if let Some(refusal) = refusal(phrase.len(), depth + self.braces) {
                errors.push(refusal.at(span));
                return self.skip_rest(kept, span);
            }
            if token == Err(Flaw::OpenString) {
                break;
            }
        }
        phrase
    }

    /// Whether the last phrase has ended with the `{` of a block.
    pub(super) fn has_opened_block(&self, phrase: &[Lexeme]) -> bool {
        self.at_block && phrase.last().is_some_and(|last| last.1 == Token::OpenBrace)
    }

    /// What `token` stands for after `phrase`, in which it may change what a name stands for.
    fn in_context(&mut self, phrase: &mut [Lexeme], token: Token) -> Token {
        let (first, last) = (phrase.first().map(|it| it.1), phrase.last().map(|it| it.1));
        let is_native = self.dialect == Dialect::Native;
        let follows_value = last.is_some_and(Token::ends_value);
        self.at_block = false;
        match token {
            Token::OpenBrace => {
                let is_named =
                    follows_value || matches!(last, Some(Token::CloseBracket | Token::Invalid));
                self.at_block = !is_native
                    || first == Some(Token::Directive("#node"))
                    || is_named && self.braces == 0;
                self.braces += usize::from(!self.at_block);
                mark_aggregate(phrase);
            }
            Token::CloseBrace => {
                self.at_block = self.braces == 0;
                self.braces = self.braces.saturating_sub(1);
            }
            Token::Name(word) if is_native && follows_value && word == "in" => return Token::In,
            Token::Name(_) if is_native && last == Some(Token::Name("flying".into())) => {
                phrase[phrase.len() - 1].1 = Token::Flying;
            }
            _ => {}
        }
        token
    }

    /// The next token, unless the phrase ends with `last`.
    fn next_after(&mut self, last: Option<Token>) -> Option<(Result<Token, Flaw>, Span)> {
        let (token, bytes) = self.tokens.next_if(|&(next, _)| match last {
            None => true,
            Some(Token::End) => false,
            Some(Token::OpenBrace) if self.at_block => false,
            Some(Token::CloseBrace) if self.at_block => next == Ok(Token::End),
            Some(_) => !next.is_ok_and(|next| {
                next == Token::CloseBrace && self.braces == 0 || next.is_directive()
            }),
        })?;
        let next = self.tokens.peek().and_then(|(next, _)| next.ok());
        let token = token.map(|token| self.dialect.respell(token, &self.text[bytes.clone()], next));
        Some((token, Span::new(self.file, bytes)))
    }

    /// Drops what is left of a phrase after `last`, and returns an invalid one that ends alike.
    fn skip_rest(&mut self, mut last: Token, span: Span) -> Vec<Lexeme> {
        while let Some((token, _)) = self.next_after(Some(last)) {
            last = self
                .in_context(&mut [(span.start, last, span.end)], token.unwrap_or(Token::Invalid));
        }
        [Token::Invalid, last].map(|token| (span.start, token, span.end)).into()
    }

    /// Whether the `.` at `dot` starts a word such as Soufflé's `.decl`.
    fn is_dotted_directive(&self, dot: Span) -> bool {
        let word = self.text[dot.start..].strip_prefix('.');
        word.is_some_and(|word| word.starts_with(char::is_lowercase))
    }

    /// Such a directive has no terminator, so it is dropped up to the end of its line.
    fn skip_dotted_directive(&mut self, dot: Span, errors: &mut Findings) -> Vec<Lexeme> {
        let length = self.text[dot.start..].find(['\r', '\n']);
        let end = length.map_or(self.text.len(), |length| dot.start + length);
        while self.tokens.next_if(|(_, bytes)| bytes.start < end).is_some() {}
        let remedy = "write `#output T.` or `#input R/2.`; no relation needs a `.decl`";
        let error = Diagnostic::new(Code::Syntax, "a directive starts with `#`", remedy);
        errors.push(error.at(dot));
        vec![(dot.start, Token::Invalid, dot.end)]
    }

    fn check_terminator(&mut self, span: Span, errors: &mut Findings) {
        let (mark, rest) = self.text[span.start..].split_at(1);
        let apart =
            rest.chars().next().is_none_or(|c| c.is_whitespace() || "}%\u{feff}".contains(c));
        if self.dialect == Dialect::Native
            && !apart
            && !rest.starts_with("//")
            && !rest.starts_with("/*")
        {
            let cause = format!("`{mark}` ends a statement, so white space must follow it");
            let remedy = "add a space, or put the text in double quotes if it is one value";
            errors.push(Diagnostic::new(Code::Terminator, cause, remedy).at(span));
        }
        let first = *self.terminator.get_or_insert(span);
        if !self.text[first.start..].starts_with(mark) && !self.mixed {
            self.mixed = true;
            let cause = "this file ends statements with both `.` and `;`";
            let remedy =
                "use one of them throughout; `;` never means \"or\", which takes two rules";
            let error = Diagnostic::new(Code::Terminator, cause, remedy).at(span);
            errors.push(error.label(first, "the first statement ends here"));
        }
    }
}

/// Marks the name in `name<a, b>`, if `phrase` ends so. A `{` is about to follow.
fn mark_aggregate(phrase: &mut [Lexeme]) {
    let Some(((_, Token::Gt, _), before)) = phrase.split_last_mut() else { return };
    let is_inside =
        |token: Token| token == Token::Comma || token.ends_value() && token != Token::CloseParen;
    let Some(opening) = before.iter().rposition(|it| !is_inside(it.1)) else { return };
    if let [.., (_, token, _), (_, Token::Lt, _)] = &mut before[..=opening]
        && let Token::Name(name) = *token
    {
        *token = Token::Aggregate(name);
    }
}

/// The limits that bound the parser's stack.
fn refusal(tokens: usize, depth: usize) -> Option<Diagnostic> {
    if depth > limits::NESTING.max {
        return Some(ast::too_deep());
    }
    let remedy = "split it into several statements";
    (tokens > limits::STATEMENT_LENGTH.max)
        .then(|| Diagnostic::limit("this statement", limits::STATEMENT_LENGTH, remedy))
}

fn explain(flaw: Flaw, text: &str) -> Diagnostic {
    let (code, cause, remedy) = match flaw {
        Flaw::Character => return stray(text.chars().next().unwrap_or_default()),
        Flaw::Directive => return unknown_directive(text),
        Flaw::HugeInteger => return ast::huge_integer(),
        Flaw::CurlyQuotes => {
            (Code::String, "curly quotes do not make a string", "use straight double quotes: \"")
        }
        Flaw::SingleQuotes => {
            (Code::String, "single quotes do not make a string", "use double quotes: \"")
        }
        Flaw::Escape => (
            Code::String,
            "this string has an unknown escape or a raw control character",
            r#"the escapes are JSON's: \" \\ \/ \b \f \n \r \t \uXXXX"#,
        ),
        Flaw::OpenString => {
            (Code::Unclosed, "this string does not end on its line", "close it with a straight \"")
        }
        Flaw::OpenComment => (Code::Unclosed, "this comment never ends", "close it with `*/`"),
        Flaw::Fraction => {
            (Code::Number, "numbers have no fractions", "scale it to an integer, or quote it")
        }
    };
    Diagnostic::new(code, cause, remedy)
}

fn stray(c: char) -> Diagnostic {
    let remedy = match c {
        '#' => "a directive's name follows `#` at once, and a comment starts with `//`",
        '$' => "a constant's name follows `$` at once",
        '&' | '∧' => "join literals with `,`",
        '~' | '\\' => "write `not` for negation and `!=` for inequality",
        '≤' | '≥' => "write `<=` or `>=`",
        '−' | '–' | '—' => "write a plain `-`",
        '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' => "it is invisible; type this line again",
        _ => "remove it, or put it in a string",
    };
    let cause = format!("unexpected character `{c}` (U+{:04X})", c as u32);
    Diagnostic::new(Code::Character, cause, remedy)
}

fn unknown_directive(text: &str) -> Diagnostic {
    let known = DIRECTIVES.split(' ');
    let remedy = format!("the directives are {}", listed(known.clone(), "and"));
    Diagnostic::new(Code::UnknownName, format!("unknown directive `{text}`"), remedy)
        .suggest(text, known)
}
