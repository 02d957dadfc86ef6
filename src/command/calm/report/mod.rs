//! The report of `calm`.

mod dot;
mod evidence;
mod notes;
mod page;
mod scope;
mod text;
mod verdicts;
pub(crate) mod wire;

pub(super) use self::dot::graph;
pub(crate) use self::evidence::input;
pub(super) use self::evidence::witness_files;
pub(crate) use self::notes::discarded;
pub(super) use self::page::page;
pub(crate) use self::scope::{ranges, size};
pub(super) use self::text::styled;
pub(super) use self::wire::json;
