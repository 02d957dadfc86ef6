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
pub(crate) mod wire;

pub(crate) use self::dot::graph;
pub(crate) use self::evidence::witness_files;
pub(crate) use self::json::json;
pub(crate) use self::notes::discarded;
pub(crate) use self::page::page;
pub(crate) use self::scope::size;
pub(crate) use self::text::styled;
