//! The vocabulary that every stage shares: values, facts, nodes and steps.

mod compound;
mod fact;
mod parts;
mod pattern;
mod sort;
mod value;

pub use fact::{Argument, Fact, Items};
pub(crate) use fact::{Auxiliary, Relation, Tuple};
pub(crate) use parts::without_parts;
pub(crate) use pattern::Pattern;
pub(crate) use sort::{Order, Ordered};
pub(crate) use value::{Text, Value, appearance, is_disruptive};

index_vec::define_index_type! {
    /// A node's position in the network.
    pub(crate) struct NodeId = u32;
}

index_vec::define_index_type! {
    /// A step on one node's own clock, from 0.
    pub(crate) struct Time = u32;
    DISPLAY_FORMAT = "{}";
}

/// One value for each node.
pub(crate) type PerNode<T> = index_vec::IndexVec<NodeId, T>;

/// One value for each step of a node.
pub(crate) type PerStep<T> = index_vec::IndexVec<Time, T>;
