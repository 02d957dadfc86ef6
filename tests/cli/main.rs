//! Tests of the `dedalus-sm` binary: a file for each command, and one for what they all share.

mod harness;

mod calm;
mod calm_coverage;
mod calm_papers;
mod calm_shards;
mod check;
mod conform;
mod crashes;
mod dialect;
mod diff;
mod docs;
mod emit;
mod endings;
mod examples;
mod explain;
mod faults;
mod flags;
mod formats;
mod install;
mod logs;
mod messages;
mod models;
mod molly;
mod notes;
mod overwriting;
mod pictures;
mod random;
mod run;
mod runtimes;
mod slips;
mod tables;
mod threads;
mod usage;
mod vectors;
mod verify;
