//! Parses a file phrase by phrase, and gathers the facts of each `#node` block.

use super::ast::{Atom, NodeName, Phrase, Statement, StatementKind};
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
    let mut outline = Outline::default();
    loop {
        let tokens = lexer.phrase(errors);
        let (Some(first), Some(last)) = (tokens.first(), tokens.last()) else { break };
        if !errors.goes_on(tokens.len()) {
            break;
        }
        let span = Span::new(file, first.0..last.2);
        // A block whose opening is malformed still owns its `}`.
        let stand_in = (last.1 == Token::OpenBrace).then(|| Phrase::Open(Vec::new()));
        if let Some(phrase) = parse_phrase(dialect, file, source, &tokens, errors).or(stand_in) {
            outline.add(phrase, span, errors);
        }
    }
    outline.abandon_block(errors);
    outline.statements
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

#[derive(Default)]
struct Outline {
    statements: Vec<Statement>,
    open: Option<Block>,
}

/// A `#node` block with no `}` yet.
struct Block {
    names: Vec<NodeName>,
    span: Span,
    /// How many statements come before it.
    position: usize,
}

impl Outline {
    fn add(&mut self, phrase: Phrase, span: Span, errors: &mut Findings) {
        match phrase {
            Phrase::Statement(statement) => self.statements.push(statement),
            Phrase::Open(names) => {
                self.abandon_block(errors);
                self.open = Some(Block { names, span, position: self.statements.len() });
            }
            Phrase::Close => self.close_block(span, errors),
        }
    }

    fn close_block(&mut self, brace: Span, errors: &mut Findings) {
        let Some(Block { names, span, position }) = self.open.take() else {
            let cause = "this `}` closes no `#node` block";
            return errors.push(Diagnostic::new(Code::Syntax, cause, "remove it").at(brace));
        };
        let facts = self.statements.drain(position..).filter_map(|inner| errors.ok(fact(inner)));
        let kind = StatementKind::Nodes { names, facts: facts.collect() };
        self.statements.push(Statement { kind, span });
    }

    fn abandon_block(&mut self, errors: &mut Findings) {
        if let Some(Block { span, .. }) = self.open.take() {
            let remedy = "add `}` after its facts";
            errors.push(Diagnostic::new(Code::Unclosed, "this block never ends", remedy).at(span));
        }
    }
}

fn fact(statement: Statement) -> Result<Atom, Diagnostic> {
    let StatementKind::Fact(fact) = statement.kind else {
        let cause = "only facts may stand in a `#node` block";
        let remedy = "move this out of the block; every node runs every rule";
        return Err(Diagnostic::new(Code::Misplaced, cause, remedy).at(statement.span));
    };
    Ok(fact)
}
