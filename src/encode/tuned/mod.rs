//! Ground encodings of a [`Circuit`](crate::ground::Circuit): one that is exact, and relaxations
//! that have every exact model and perhaps more. `docs/shortcuts.md` argues each of them.

mod channel;
mod frame;
mod goal;
mod node_trace;
mod paired;
mod past;
mod queue;
mod relaxed;
mod shape;
pub(crate) mod summary;
mod unsent;
mod view_rules;
mod window;

pub(crate) use self::frame::Frame;
pub(crate) use self::goal::{OutputAtoms, View, pose};
pub(crate) use self::shape::{Extent, Precision, Shape};
pub(crate) use self::summary::{Decomposition, summarise};
pub(crate) use self::window::Window;
