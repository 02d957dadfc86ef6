//! What a run is: a node's step, the network between the nodes, and the trace of both.
//!
//! A [`Stepper`] computes one step of one node. A [`Network`] says what may happen to messages and
//! nodes. An [`Executor`] puts the two together, move by move, and records a [`trace::Trace`].

mod buffers;
mod executor;
mod fates;
pub(crate) mod interpreter;
mod network;
mod pairing;
pub(crate) mod random;
mod step;
pub(crate) mod trace;

pub(crate) use self::buffers::Buffers;
pub(crate) use self::executor::Executor;
#[cfg(test)]
pub(crate) use self::executor::Refusal;
pub(crate) use self::network::Network;
pub(crate) use self::step::{StepInput, Stepper, Transition, changed_relations};
