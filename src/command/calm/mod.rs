//! Judges a program on every input, distribution and network within a scope.
//!
//! A [`Scope`] splits into cases, each one instance on one network. `search` examines cases side by
//! side and adds what they show to a tally, of which a [`Part`] is one shard's share. `verdicts`
//! reads the whole tally, and `witness` has `check` show each failure again, with its traces. Last,
//! `coverage` takes back each yes that rests on too little.

pub(crate) mod args;
mod checker;
mod columns;
mod coverage;
mod distribution;
mod examine;
mod findings;
mod flow;
mod heartbeat;
mod horizon;
mod instances;
mod monotony;
mod network;
mod notion;
mod part;
pub(crate) mod picture;
mod probe;
pub(crate) mod report;
mod scope;
mod search;
mod sieve;
mod sifting;
mod size;
mod spec;
mod symmetry;
mod tally;
#[cfg(test)]
mod tests;
mod verdicts;
mod widening;
mod witness;
mod yardstick;

use std::sync::Arc;

pub(crate) use self::findings::{Basis, Findings, Gap, Judgement, Witness};
pub(crate) use self::horizon::deepened;
pub(crate) use self::notion::Notion;
pub(crate) use self::part::{Merger, Part, Shard};
pub(crate) use self::probe::Probe;
pub(crate) use self::scope::Scope;
pub(crate) use self::size::Extent;

use self::checker::Checker;
use crate::query::Error;

/// Searches all of `scope`.
pub(crate) fn judge(scope: &Arc<Scope>) -> Result<Findings, Error> {
    let checker = Checker::new(&scope.options);
    coverage::qualify(within(scope, &checker)?, &checker)
}

/// The verdicts as the definitions give them on `scope`, however little it covers.
fn within(scope: &Arc<Scope>, checker: &Checker) -> Result<Findings, Error> {
    let tally = search::search(scope, Shard::WHOLE, checker)?;
    verdicts::conclude(scope, &tally, checker)
}
