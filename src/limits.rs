//! The largest input that is accepted. Each limit lies well above real use.

use std::fmt;

/// A bound on the input, and the name by which a refusal cites it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limit {
    pub(crate) name: &'static str,
    pub(crate) max: usize,
    pub(crate) unit: &'static str,
}

pub(crate) const FILE_SIZE: Limit = Limit { name: "file size", max: 32 << 20, unit: "bytes" };
/// Of a log, a trace or any other file of JSON.
pub(crate) const LOG_SIZE: Limit = Limit { name: "log size", max: 512 << 20, unit: "bytes" };
pub(crate) const INCLUDE_DEPTH: Limit = Limit { name: "include depth", max: 64, unit: "files" };
/// Every pass may recurse over an expression, since none is deeper than this.
pub(crate) const NESTING: Limit = Limit { name: "nesting", max: 256, unit: "levels" };
/// Of tuples and sets that are written out, and of those that could nest without end.
pub(crate) const VALUE_DEPTH: Limit =
    Limit { name: "the depth of a value", max: 16, unit: "levels" };
pub(crate) const ARITY: Limit = Limit { name: "arity", max: 256, unit: "arguments" };
pub(crate) const BODY_LENGTH: Limit = Limit { name: "body length", max: 1000, unit: "literals" };
pub(crate) const STATEMENT_LENGTH: Limit =
    Limit { name: "statement length", max: 100_000, unit: "tokens" };
pub(crate) const RANGE_SIZE: Limit = Limit { name: "range size", max: 1_000_000, unit: "values" };
pub(crate) const NODES: Limit = Limit { name: "network size", max: 2000, unit: "nodes" };
/// A fact counts once for each node that it is given to, and so does each `Node` fact.
pub(crate) const FACTS: Limit = Limit { name: "input size", max: 10_000_000, unit: "facts" };
pub(crate) const TIMED_STEP: Limit = Limit { name: "timed facts", max: 100_000, unit: "steps" };
pub(crate) const HORIZON: Limit = Limit { name: "horizon", max: 10_000, unit: "steps" };
pub(crate) const RUN_LENGTH: Limit = Limit { name: "run length", max: 1_000_000, unit: "steps" };
/// Of one node, from the first that a log leaves open.
pub(crate) const OPEN_STEPS: Limit = Limit { name: "solving a log", max: 1000, unit: "steps" };
/// Of a run that `verify` has abridged. JSON has it up to a tenth of this.
pub(crate) const WITNESS_SIZE: Limit =
    Limit { name: "witness size", max: 30_000_000, unit: "facts" };
pub(crate) const SCHEDULES: Limit = Limit { name: "schedules", max: 9999, unit: "schedules" };
pub(crate) const REPLY_SIZE: Limit = Limit { name: "reply size", max: 64 << 20, unit: "bytes" };
pub(crate) const SCOPE_NODES: Limit = Limit { name: "a scope's network", max: 16, unit: "nodes" };
pub(crate) const SCOPE_VALUES: Limit = Limit { name: "a scope's values", max: 64, unit: "values" };
pub(crate) const SCOPE_FACTS: Limit =
    Limit { name: "a scope's facts", max: 4096, unit: "possible facts" };
pub(crate) const SCOPE_INSTANCES: Limit =
    Limit { name: "a scope's instances", max: 1 << 20, unit: "instances" };
pub(crate) const SCOPE_DISTRIBUTIONS: Limit =
    Limit { name: "a scope's distributions", max: 10_000_000_000, unit: "on one network" };

pub(crate) const CONNECTED_NODES: Limit =
    Limit { name: "all connected graphs", max: 7, unit: "nodes" };
/// Of a program that tells nodes apart by their names, so that each graph is taken with each placing of them.
pub(crate) const LABELLED_NODES: Limit =
    Limit { name: "graphs with named nodes", max: 5, unit: "nodes" };
/// That `mpc` lists, or grounds for a query with negation. Each node counts them again.
pub(crate) const VALUATIONS: Limit =
    Limit { name: "valuations", max: 2_000_000, unit: "valuations" };
pub(crate) const SERVERS: Limit = Limit { name: "servers", max: 1_000_000, unit: "servers" };
/// Of one question of `decide`, over all its steps.
pub(crate) const DECISION_SIZE: Limit =
    Limit { name: "decision size", max: 4_000_000, unit: "ground rules" };

impl fmt::Display for Limit {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "the limit on {} ({} {})", self.name, self.max, self.unit)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_manual_has_a_row_for_every_limit() {
        let manual = include_str!("../docs/limits.md");
        let declarations = include_str!("limits.rs").split("Limit { name: \"").skip(1);
        let names: Vec<_> = declarations.filter_map(|rest| rest.split('"').next()).collect();
        assert!(names.contains(&super::HORIZON.name));
        for name in names {
            assert!(manual.contains(&format!("\n| {name} |")), "{name}");
        }
    }
}
