//! The replay: says whether a trace is a window or lasso of a program.
//!
//! No witness counts until it has passed here. So this code takes only a node's step from the
//! interpreter, and has its own account of the network: it uses neither the executor, nor the code
//! that pairs sends with receipts, nor the methods of `Network`.

mod delivery;
mod freeness;
mod replay;
mod support;
mod violation;

pub(crate) use self::replay::{Replayed, replay, try_replay};
pub(crate) use self::violation::{Violation, ViolationKind};
