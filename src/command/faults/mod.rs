//! Molly's question: can a few lost messages and crashes break `post`?
//!
//! Time is global and delivery takes one tick, so a set of faults decides the whole run. The goals
//! are the tuples of `post` at the end of the run with no fault. A counterexample is a set after
//! which some goal is in `pre` and not in `post`. That there is none is a pass only if the run with
//! no fault meets `pre`, and the claim is put to the test in some run.

pub(super) mod args;
mod comparison;
mod fault;
mod findings;
pub(super) mod json;
mod page;
mod provenance;
mod run;
mod search;
mod sweep;
#[cfg(test)]
mod tests;
mod text;
mod unroll;
