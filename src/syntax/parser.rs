//! Parses a file phrase by phrase, and gathers the facts of each `#node` block.

use super::ast::{Atom, Phrase, Statement, StatementKind};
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
        let stand_in = (last.1 == Token::OpenBrace).then(|| Phrase::Open(Vec::new()));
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
    let parsed = PhraseParser::new().parse(file, tokens.iter().copied().map(Ok));
    let parsed = parsed.map_err(|error| unexpected::explain(error, dialect, file, source, tokens));
    errors.ok(parsed
        .and_then(|phrase| percent::check(dialect, file, source.text(), tokens).map(|()| phrase)))
}

/// Moves the statements after the one at `open` into its block.
fn close(statements: &mut Vec<Statement>, open: Option<usize>, brace: Span, errors: &mut Findings) {
    let Some(open) = open else {
        let cause = "this `}` closes no `#node` block";
        return errors.push(Diagnostic::new(Code::Syntax, cause, "remove it").at(brace));
    };
    let inner = statements.split_off(open + 1);
    if let StatementKind::Nodes { facts, .. } = &mut statements[open].kind {
        facts.extend(inner.into_iter().filter_map(|statement| errors.ok(fact(statement))));
    }
}

fn abandon(statements: &mut Vec<Statement>, open: Option<usize>) -> Result<(), Diagnostic> {
    let Some(open) = open else { return Ok(()) };
    let error = Diagnostic::new(Code::Unclosed, "this block never ends", "add `}` after its facts");
    Err(error.at(statements.remove(open).span))
}

fn fact(statement: Statement) -> Result<Atom, Diagnostic> {
    let StatementKind::Fact(fact) = statement.kind else {
        let cause = "only facts may stand in a `#node` block";
        let remedy = "move this out of the block; every node runs every rule";
        return Err(Diagnostic::new(Code::Misplaced, cause, remedy).at(statement.span));
    };
    Ok(fact)
}
