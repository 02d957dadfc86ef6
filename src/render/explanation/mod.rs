//! An explanation in words, as a tree of text, and as JSON.

mod outline;
mod tree;
pub(crate) mod wire;

pub(super) use self::outline::{Item, outline};
pub(crate) use self::tree::text;
pub(crate) use self::wire::json;
