//! Tokens, and the two dialects that share them and the grammar.

use logos::{FilterResult, Lexer, Logos};

use crate::data::Text;

/// How a file is spelled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Dialect {
    #[default]
    Native,
    /// Negation is `notin`, `include` has no `#`, no word is reserved, and strings have no escapes.
    Molly,
    /// Its heads name the queries of a relational transducer. It is parsed as a native text is.
    Transducer,
}

impl Dialect {
    /// The dialect by whose rules its text is parsed.
    pub(super) fn spelling(self) -> Self {
        if self == Self::Transducer { Self::Native } else { self }
    }

    pub(super) fn terminator(self) -> char {
        match self {
            Self::Native | Self::Transducer => '.',
            Self::Molly => ';',
        }
    }

    /// What `token`, written as `text`, stands for before `next`.
    pub(super) fn respell(self, token: Token, text: &str, next: Option<Token>) -> Token {
        match (self, text, next) {
            (Self::Native | Self::Transducer, ..) => token,
            (_, "notin", _) => Token::Not,
            (_, "include", Some(Token::Str(_))) => Token::Directive("#include"),
            (_, "not" | "mod" | "ever" | "finally" | "recurring", _) => Token::Name(text.into()),
            _ => token,
        }
    }
}

/// Logos would take a lifetime that is spelled out in [`Token`] for that of the text.
type Keyword = &'static str;

/// Why some text is no token.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Flaw {
    #[default]
    Character,
    CurlyQuotes,
    SingleQuotes,
    Escape,
    OpenString,
    OpenComment,
    Fraction,
    HugeInteger,
    Directive,
}

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(error = Flaw, extras = Dialect)]
#[logos(subpattern name = r"[\p{XID_Start}_][\p{XID_Continue}'′]*")]
// A byte-order mark is left in the middle of files that were joined with `cat`.
#[logos(skip r"[\s\u{feff}]+")]
#[logos(skip(r"(//|%)[^\r\n]*", allow_greedy = true))]
pub(crate) enum Token {
    #[regex("(?&name)", |lexer| Text::from(lexer.slice()))]
    Name(Text),
    #[regex(r"\$(?&name)", |lexer| Text::from(&lexer.slice()[1..]))]
    Const(Text),
    #[token("\"", string)]
    Str(Text),
    /// Wider than a value, so that the parser can fold the sign of the least integer.
    #[regex("[0-9]+", |lexer| lexer.slice().parse().map_err(|_| Flaw::HugeInteger))]
    Int(i64),

    /// One of [`DIRECTIVES`].
    #[regex("#(?&name)", directive)]
    Directive(Keyword),

    #[token("not")]
    #[token("!")]
    #[token("¬")]
    Not,
    #[token("mod")]
    Mod,
    #[token("ever")]
    Ever,
    #[token("finally")]
    Finally,
    #[token("recurring")]
    Recurring,
    #[token("_", priority = 3)]
    Any,

    #[token("<-")]
    #[token(":-")]
    #[token("←")]
    Arrow,
    #[token("=>")]
    Implies,
    // The lexer makes these three of names, by where they stand. So none is reserved.
    In,
    Flying,
    Aggregate(Text),
    #[token("@")]
    At,
    #[token("•")]
    Bullet,
    #[token("|")]
    Bar,
    #[token(",")]
    Comma,
    #[token(":")]
    Colon,
    #[token(".")]
    #[token(";")]
    End,
    #[token("..")]
    Dots,
    #[token("(")]
    OpenParen,
    #[token(")")]
    CloseParen,
    #[token("[")]
    OpenBracket,
    #[token("]")]
    CloseBracket,
    #[token("{")]
    OpenBrace,
    #[token("}")]
    CloseBrace,

    #[token("=")]
    Assign,
    #[token("==")]
    Eq,
    #[token("!=")]
    #[token("≠")]
    Ne,
    #[token("<")]
    Lt,
    #[token("<=")]
    Le,
    #[token(">")]
    Gt,
    #[token(">=")]
    Ge,
    #[token("+")]
    Plus,
    #[token("-")]
    Minus,
    #[token("*")]
    Star,
    #[token("/")]
    Slash,

    /// Stands for text that has been reported, so that its statement gets no second error.
    #[token("/*", block_comment)]
    #[regex(r"[0-9]+\.[0-9]+", fraction)]
    #[regex("[“”„‘’«]", |lexer| misquoted(lexer, "“”‘’»\"", Flaw::CurlyQuotes))]
    #[token("'", |lexer| misquoted(lexer, "'", Flaw::SingleQuotes))]
    Invalid,
}

impl Token {
    pub(super) fn is_directive(self) -> bool {
        matches!(self, Self::Directive(_))
    }

    /// Whether an expression may end with it.
    pub(super) fn ends_value(self) -> bool {
        use Token::*;
        matches!(self, Name(_) | Const(_) | Str(_) | Int(_) | Any | CloseParen | CloseBrace)
    }
}

pub(crate) const DIRECTIVES: &str = "#addressing #const #detector #duplicating #durable #edge \
    #epidemic #fair #fifo #include #input #logged #lossy #memory #message #never #node #only #output \
    #persist #reliable #require #serial #sometimes #whenever";

fn directive(lexer: &mut Lexer<'_, Token>) -> Result<Keyword, Flaw> {
    DIRECTIVES.split(' ').find(|known| *known == lexer.slice()).ok_or(Flaw::Directive)
}

/// Whether all of `text` is one name.
pub(crate) fn is_name(text: &str) -> bool {
    let mut lexer = Token::lexer(text);
    matches!(lexer.next(), Some(Ok(Token::Name(_) | Token::Mod))) && lexer.slice() == text
}

fn string(lexer: &mut Lexer<'_, Token>) -> Result<Text, Flaw> {
    let (mut escaped, raw) = (false, lexer.extras == Dialect::Molly);
    let length = lexer.remainder().find(|c| {
        let ends = matches!(c, '\n' | '\r') || (c == '"' && !escaped);
        escaped = c == '\\' && !escaped && !raw;
        ends
    });
    lexer.bump(length.unwrap_or(lexer.remainder().len()));
    if !lexer.remainder().starts_with('"') {
        return Err(Flaw::OpenString);
    }
    lexer.bump(1);
    if raw {
        return Ok(lexer.slice().trim_matches('"').into());
    }
    let text: String = serde_json::from_str(lexer.slice()).map_err(|_| Flaw::Escape)?;
    Ok(text.into())
}

fn block_comment(lexer: &mut Lexer<'_, Token>) -> FilterResult<(), Flaw> {
    let length = lexer.remainder().find("*/").map(|at| at + "*/".len());
    lexer.bump(length.unwrap_or(lexer.remainder().len()));
    length.map_or(FilterResult::Error(Flaw::OpenComment), |_| FilterResult::Skip)
}

/// Takes in the would-be string up to one of `closers`, if there is one close by.
fn misquoted(lexer: &mut Lexer<'_, Token>, closers: &str, flaw: Flaw) -> Result<(), Flaw> {
    let mut near = lexer.remainder().char_indices().take(200).take_while(|(_, c)| *c != '\n');
    if let Some((at, closer)) = near.find(|(_, c)| closers.contains(*c)) {
        lexer.bump(at + closer.len_utf8());
    }
    Err(flaw)
}

fn fraction(_: &mut Lexer<'_, Token>) -> Result<(), Flaw> {
    Err(Flaw::Fraction)
}
