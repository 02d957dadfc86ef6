//! Does another runtime take the steps that the interpreter takes?
//!
//! We own the network, so a schedule and its right answers are fixed before the runtime is asked.

pub(super) mod args;
pub(super) mod coverage;
mod dialogue;
pub(super) mod execution;
mod fuzz;
pub(super) mod json;
pub(super) mod plan;
pub(super) mod protocol;
mod rules;
mod runtime;
pub(super) mod saved;
mod scheduler;
pub(super) mod session;
mod shrink;
pub(crate) mod suite;
pub(super) mod text;
