//! Text to syntax tree: sources, spans, tokens and diagnostics. What a statement means is checked
//! in `program`.

pub(crate) mod ast;
mod code;
mod diagnostic;
mod excerpt;
mod foreign;
mod format;
mod lexer;
mod parser;
mod percent;
mod render;
mod source;
mod spelling;
mod token;
mod unexpected;
mod wording;

lalrpop_util::lalrpop_mod!(dedalus);

pub(crate) use code::Code;
pub(crate) use diagnostic::{Diagnostic, Findings};
pub(crate) use foreign::foreign_dialect;
pub(crate) use format::format;
pub(crate) use parser::{parse, parse_as};
pub use render::{Diagnostics, Place, Problem};
pub(crate) use source::{Source, Sources, Span};
pub(crate) use spelling::{
    Spellings, closest, is_customary_variable, is_misspelling, is_short, nearest, stem,
};
pub(crate) use token::{DIRECTIVES, Dialect, is_name};
pub(crate) use wording::{counted, listed, printable};
