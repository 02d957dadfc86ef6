//! Parses a file phrase by phrase, and gathers the facts and rules of each `#node` block.

use std::sync::Arc;

use super::ast::{Phrase, Rule, Statement, StatementKind};
use super::dedalus::PhraseParser;
use super::lexer::{Lexeme, Lexer};
use super::token::Token;
use super::{Code, Diagnostic, Dialect, Findings, Source, Span, percent, unexpected};

/// The statements of `source` that are well formed. Each of the others adds to `errors`.
pub(crate) fn parse(file: usize, source: &Source, errors: &mut Findings) -> Vec<Statement> {
    parse_as(Dialect::Native, file, source, errors)
}

pub(crate) fn parse_as(
    dialect: Dialect,
    file: usize,
    source: &Source,
    errors: &mut Findings,
) -> Vec<Statement> {
    let mut lexer = Lexer::new(dialect, file, source.text());
    // `open` is the position of the `#node` statement whose block has no `}` yet.
    let (mut statements, mut open) = (Vec::new(), None);
    loop {
        let tokens = lexer.phrase(errors);
        let (Some(first), Some(last)) = (tokens.first(), tokens.last()) else { break };
        if !errors.goes_on(tokens.len()) {
            break;
        }
        let span = Span::new(file, first.0..last.2);
        // A block whose opening is malformed still owns its `}`.
        let stand_in = lexer.has_opened_block(&tokens).then(|| Phrase::Open(Vec::new()));
        match parse_phrase(dialect, file, source, &tokens, errors).or(stand_in) {
            None => {}
            Some(Phrase::Statement(statement)) => statements.push(statement),
            Some(Phrase::Open(names)) => {
                errors.ok(abandon(&mut statements, open));
                open = Some(statements.len());
                statements.push(Statement {
                    kind: StatementKind::Nodes { names, facts: Vec::new() },
                    span,
                });
            }
            Some(Phrase::Close) => close(&mut statements, open.take(), span, errors),
        }
    }
    errors.ok(abandon(&mut statements, open));
    statements
}

fn parse_phrase(
    dialect: Dialect,
    file: usize,
    source: &Source,
    tokens: &[Lexeme],
    errors: &mut Findings,
) -> Option<Phrase> {
    if tokens.iter().any(|token| token.1 == Token::Invalid) {
        return None;
    }
    if let Some(&(start, _, end)) = native_only(tokens).filter(|_| dialect == Dialect::Molly) {
        let remedy = "give each value an argument of its own, and keep a fact by a rule that negates its deletion";
        let error = Diagnostic::new(
            Code::Syntax,
            "Molly's dialect has no tuples and no negated heads",
            remedy,
        );
        errors.push(error.at(Span::new(file, start..end)));
        return None;
    }
    let parsed = PhraseParser::new().parse(file, tokens.iter().copied().map(Ok));
    let parsed = parsed.map_err(|error| unexpected::explain(error, dialect, file, source, tokens));
    errors.ok(parsed
        .and_then(|phrase| percent::check(dialect, file, source.text(), tokens).map(|()| phrase)))
}

/// The `not` of a head, or the first comma of a tuple.
fn native_only(tokens: &[Lexeme]) -> Option<&Lexeme> {
    // For each open bracket, whether it follows a relation's name.
    let (mut open, mut last) = (Vec::new(), None);
    tokens.iter().find(|&&(_, token, _)| {
        match (token, last.replace(token)) {
            (Token::Not, None) => return true,
            (Token::Comma, _) => return open.last() == Some(&false),
            (Token::OpenParen, before) => open.push(matches!(before, Some(Token::Name(_)))),
            (Token::CloseParen, _) => _ = open.pop(),
            _ => {}
        }
        false
    })
}

/// Moves the facts after the statement at `open` into its block, and gives the rules its nodes.
fn close(statements: &mut Vec<Statement>, open: Option<usize>, brace: Span, errors: &mut Findings) {
    let Some(open) = open else {
        let cause = "this `}` closes no `#node` block";
        return errors.push(Diagnostic::new(Code::Syntax, cause, "remove it").at(brace));
    };
    let inner = statements.split_off(open + 1);
    let StatementKind::Nodes { names, facts } = &mut statements[open].kind else { return };
    let (nodes, mut rules): (Arc<[_]>, _) = (names.as_slice().into(), Vec::new());
    for Statement { kind, span } in inner {
        match kind {
            StatementKind::Fact(fact) => facts.push(fact),
            StatementKind::Rule(rule) => {
                let rule = Rule { nodes: Some(nodes.clone()), ..rule };
                rules.push(Statement { kind: StatementKind::Rule(rule), span });
            }
            _ => {
                let cause = "only facts and rules may stand in a `#node` block";
                let remedy = "move this out of the block; it speaks of all nodes";
                errors.push(Diagnostic::new(Code::Misplaced, cause, remedy).at(span));
            }
        }
    }
    statements.append(&mut rules);
}

fn abandon(statements: &mut Vec<Statement>, open: Option<usize>) -> Result<(), Diagnostic> {
    let Some(open) = open else { return Ok(()) };
    let error = Diagnostic::new(Code::Unclosed, "this block never ends", "add `}` after its facts");
    Err(error.at(statements.remove(open).span))
}
