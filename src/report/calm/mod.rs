//! The report of `calm`.

mod dot;
mod evidence;
mod json;
mod notes;
mod page;
mod picture;
mod scope;
mod text;
mod verdicts;
pub(super) mod wire;

pub(crate) use dot::graph;
pub(crate) use evidence::witness_files;
pub(crate) use json::json;
pub(crate) use notes::discarded;
pub(crate) use page::page;
pub(crate) use scope::size;
pub(crate) use text::styled;
