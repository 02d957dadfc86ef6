//! Answer set programs as data: a tree with variables, and ground rules over numbered atoms.
//! It knows neither Dedalus's rules nor clingo's API.

mod counter;
mod print;
mod rules;
mod tree;

pub(crate) use counter::Counter;
pub(crate) use print::visible;
pub(crate) use rules::{GroundStatement, Lit, Rules, Vertex};
pub(crate) use tree::{Literal, Statement, Term, Text};
