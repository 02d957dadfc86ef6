//! Judges a program on every input, distribution and network within a scope.
//!
//! 1. [`args`] reads the question, and `scope` splits it into *cases*: one instance on one network.
//! 2. `search` examines the cases side by side, and tallies what they show. A `part` is the tally
//!    of one shard, as a file.
//! 3. `verdicts` reads the tally, has `check` show each failure again, and takes back each yes that
//!    rests on too little. `classes` adds what theorems say of the program's text.
//! 4. [`report`] prints the findings.

mod api;
pub(crate) mod args;
mod classes;
mod notion;
mod part;
pub(crate) mod report;
pub(super) mod scope;
mod search;
#[cfg(test)]
mod tests;
pub(super) mod verdicts;

pub use self::api::{CalmOptions, CalmReport, calm};
#[cfg(test)]
pub(crate) use self::part::Part;
pub use self::scope::graphs::Topology;
pub use self::scope::policy::Policy;
