//! Says why a phrase does not parse, and recognises the common mistakes.

use itertools::Itertools;
use lalrpop_util::ParseError;

use super::lexer::Lexeme;
use super::token::Token;
use super::{Code, Diagnostic, Dialect, Source, Span, listed};

const AGGREGATE: &str =
    "an aggregate stands in a head, in angle brackets: `total(count<x>) <- R(x).`";
const NEGATED_ATOM: &str = "`not` takes one atom; for a comparison, write its opposite";

pub(super) fn explain(
    error: ParseError<usize, Token, Diagnostic>,
    dialect: Dialect,
    file: usize,
    source: &Source,
    tokens: &[Lexeme],
) -> Diagnostic {
    let (offset, expected) = match error {
        ParseError::User { error } => return error,
        ParseError::UnrecognizedToken { token, expected } => (token.0, expected),
        ParseError::UnrecognizedEof { location, expected } => (location, expected),
        ParseError::ExtraToken { token } => (token.0, Vec::new()),
        ParseError::InvalidToken { location } => (location, Vec::new()),
    };
    let (read, unread) = tokens.split_at(tokens.partition_point(|token| token.0 < offset));
    let expected = expected.iter().map(|name| name.trim_matches('"')).collect();
    Position { dialect, file, source, read, unread, expected }.explain()
}

/// Where the parser stopped.
struct Position<'a> {
    dialect: Dialect,
    file: usize,
    source: &'a Source,
    read: &'a [Lexeme],
    unread: &'a [Lexeme],
    /// The grammar's names of the tokens that could have come next.
    expected: Vec<&'a str>,
}

impl Position<'_> {
    fn explain(&self) -> Diagnostic {
        let end = self.read.last().map_or(0, |last| last.2);
        let gap = Span::new(self.file, end..end);
        let hint = self.hint();
        let remedy = || hint.clone().unwrap_or_else(|| self.expectation());
        match self.unread.first() {
            None if self.expects(".") => self.unterminated(gap, hint),
            None => Diagnostic::new(Code::Syntax, "this statement stops short", remedy()).at(gap),
            Some(&(start, Token::Name(_), _))
                if self.expects(".") && self.source.line(start) > self.source.line(end) =>
            {
                self.unterminated(gap, hint)
            }
            Some(found) => Diagnostic::new(
                Code::Syntax,
                format!("unexpected `{}`", self.text(found)),
                remedy(),
            )
            .at(Span::new(self.file, found.0..found.2)),
        }
    }

    fn unterminated(&self, gap: Span, hint: Option<String>) -> Diagnostic {
        let goes_on = self.expects(",") && !self.unread.is_empty();
        let or = if goes_on { ", or `,` if it goes on" } else { "" };
        let remedy =
            hint.unwrap_or_else(|| format!("add `{}` here{or}", self.dialect.terminator()));
        Diagnostic::new(Code::Terminator, "this statement does not end", remedy).at(gap)
    }

    fn hint(&self) -> Option<String> {
        use Token::*;
        let last = self.read.last();
        let second_last = self.read.iter().nth_back(1).map(|token| token.1);
        let found = self.unread.first().map(|token| token.1);
        let has = |wanted: &[Token]| self.read.iter().any(|token| wanted.contains(&token.1));
        let in_body =
            has(&[Arrow, Directive("#never"), Directive("#sometimes"), Directive("#whenever")]);
        let negates_bracket =
            self.read.iter().tuple_windows().any(|(a, b)| (a.1, b.1) == (Not, OpenParen));
        let after_last = last.map_or("", |last| &self.source.text()[last.2..]);
        let remedy = match (last.map(|last| (last.1, self.text(last))), found) {
            (Some((_, left)), Some(Arrow)) if in_body && self.expects("<") => {
                let right = self.unread.get(1).map_or("1", |token| self.text(token));
                return Some(format!("`<-` is the arrow; to compare, write `{left} < -{right}`"));
            }
            (Some((Name(_) | Int(_) | Const(_), _)), _)
                if after_last.trim_start_matches(' ').starts_with('%') =>
            {
                "`%` starts a comment; the remainder is `mod`"
            }
            (Some((Name(_), "not")), _) => "negation is `notin`",
            (Some((Name(_), "notin")), _) => {
                "negation is `not`; `dedalus-sm faults` reads Molly's dialect"
            }
            (Some((_, "include")), Some(Str(_))) => "write `#include`",
            (Some((Arrow, _)), Some(End)) => {
                "a rule needs a body, and `Id(_)` always holds; a fact has no arrow"
            }
            (Some((Ever | Finally | Recurring, _)), Some(Str(_)))
            | (Some((Str(_), _)), Some(Colon)) => {
                "a property's name comes first: `#never \"name\": finally …`"
            }
            (Some((Str(_), _)), _) if self.expects(":") => "put `:` after the property's name",
            (Some((Name(_) | CloseParen, _)), Some(Not))
                if in_body && self.expects("*") && !self.expects("<-") =>
            {
                "`not` comes first: `not x in s`; or a `,` is missing before it"
            }
            (_, Some(Aggregate(_))) => {
                "an aggregate over all nodes stands only right of `=`: `n = count<x>{ R()@x }, n > 1`"
            }
            (Some((CloseBrace, _)), Some(End)) if !in_body && self.expects("<-") => {
                "an optional rule needs a body, and `Id(_)` always holds"
            }
            (Some((CloseBrace, _)), Some(At | Bar | Bullet)) if !in_body => {
                "an optional rule is deductive; keep or send its fact by another rule"
            }
            (_, Some(End)) if self.expects("=>") => {
                "`#whenever` has two sides: `want(c) => inside(c)`"
            }
            (_, Some(Implies)) if self.expects(">=") => {
                "write `<=` or `>=`; `=>` stands only in `#whenever`"
            }
            (_, Some(Implies)) => "`=>` stands once in a `#whenever`; a rule is `head <- body`",
            (None, Some(Arrow)) => "a rule needs a head; write a constraint with `#never`",
            (None, Some(Minus)) => "a comment starts with `//`, and negation is `not`",
            (Some((CloseParen, _)), Some(Comma)) if self.expects("<-") => {
                "a rule has one head, and each fact ends with `.`"
            }
            (Some((_, "next")), Some(Bar)) => "a message arrives at any step, so drop `@next`",
            _ if negates_bracket && found != Some(End) => NEGATED_ATOM,
            (Some((Name(_), _)), Some(Assign | Eq | Ne | Lt | Le | Gt | Ge))
                if second_last == Some(Not) =>
            {
                NEGATED_ATOM
            }
            (Some((Assign, _)), Some(Lt | Gt)) => "write `<=` or `>=`",
            (Some((_, "count" | "sum" | "min" | "max")), Some(Lt | Colon)) if in_body => AGGREGATE,
            (Some((Name(_) | Int(_) | Const(_), _)), Some(Eq | Ne | Lt | Le | Gt | Ge))
                if in_body && self.expects(".") =>
            {
                "a comparison has two sides; write a chain as `0 < x, x < 3`"
            }
            (Some(_), Some(Name(word))) if in_body && word.as_str() == "is" => "bind with `=`",
            (Some(_), Some(Name(word))) if in_body && matches!(word.as_str(), "and" | "or") => {
                "`,` means \"and\", and \"or\" takes two rules"
            }
            (_, Some(Not | Ever | Finally | Recurring)) if self.expects("name") => {
                "`not`, `ever`, `finally` and `recurring` are reserved; rename it, or quote a string"
            }
            (Some((Lt, _)), Some(Gt)) if in_body => "inequality is `!=`",
            (_, Some(Slash | OpenParen))
                if self.read.first().is_some_and(|it| it.1.is_directive())
                    && !in_body
                    && self.expects(".")
                    && !self.expects("+")
                    && !has(&[Directive("#input"), Directive("#node")]) =>
            {
                "give the relation's name alone, as in `#output T, U.`"
            }
            (Some((Gt, _)), Some(Plus | Minus | Star | Slash | Mod)) if !in_body => {
                "an aggregate is a whole argument; calculate with it in another rule"
            }
            (Some((_, "count" | "sum" | "min" | "max")), Some(OpenParen)) => AGGREGATE,
            (Some((Name(_), _)), Some(OpenParen)) if self.expects("+") => {
                "there are no functions; give each value an argument of its own, or write a tuple: `(a, b)`"
            }
            _ if has(&[Directive("#input")]) => {
                "give each relation its arity or its types: `#input R/2, S(string, int).`"
            }
            _ => return None,
        };
        Some(remedy.to_owned())
    }

    fn expectation(&self) -> String {
        if self.read.is_empty() {
            return "a statement starts with a relation's name or a directive".to_owned();
        }
        let starts_value = self.expects("_");
        let kinds = self.expected.iter().filter_map(|&name| match name {
            _ if self.expects("flying") => Some("an atom or a comparison".to_owned()),
            "name" | "integer" | "string" | "constant" | "_" | "(" | "{" | "-" if starts_value => {
                Some("a value or a variable".to_owned())
            }
            "name" | "string" => Some(format!("a {name}")),
            "+" | "-" | "*" | "/" | "=" | "==" | "!=" | "<" | "<=" | ">" | ">=" | "in"
                if self.expects("+") =>
            {
                Some("an operator".to_owned())
            }
            "mod" | "bullet" | "aggregate" => None,
            "." => Some(format!("`{}`", self.dialect.terminator())),
            _ => Some(format!("`{name}`")),
        });
        format!("expected {}", listed(kinds.unique(), "or"))
    }

    fn expects(&self, name: &str) -> bool {
        self.expected.contains(&name)
    }

    fn text(&self, token: &Lexeme) -> &str {
        &self.source.text()[token.0..token.2]
    }
}
