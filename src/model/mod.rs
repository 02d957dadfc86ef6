//! What a run is: a node's step, the network between the nodes, and the trace of both.

pub(crate) mod interpreter;
pub(crate) mod trace;
