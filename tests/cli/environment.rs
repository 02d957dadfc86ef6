//! The corners of choice, queues, restarts and properties of the whole system.

use std::process::Command;

use crate::harness::{Outcome, Scratch, command, finish, run};

fn check(program: &str, flags: &[&str]) -> Outcome {
    let scratch = Scratch::new();
    run(&[&["check", &scratch.write("p.ded", program)], flags].concat())
}

#[test]
fn a_response_that_is_met_does_not_hide_a_later_division_by_zero() {
    let program = r#"#node a. #output o. o(x) <- v(x). want(1)@0. v(2)@0. v(1)@1.
        #whenever "w": want(c) => v(d), 10 / (d - c) > 0."#;
    check(program, &[]).exits(2).complains("division by zero in a run: 10 / 0");
}

#[test]
fn a_failed_property_names_the_message_that_is_flying() {
    let program = r#"#output o. #require properties. m(7) | x <- Start(), Id(x). o() <- m(_).
        #never "quiet": flying m(_)@_."#;
    check(program, &[]).exits(1).says(r#"NO #never "quiet""#).says("m(7)");
}

#[test]
fn without_causality_a_replay_can_come_before_its_restart() {
    let program = "#output o. #persist o. #logged m. G()@0. m() | y <- G(), Id(y). o() <- m().";
    let outcome = check(program, &["--restart", "1"]).exits(1);
    outcome.says("consistent yes").says("tolerant NO").says("restarts, drops o");
}

#[test]
fn a_rule_that_never_fires_is_noted_under_restarts() {
    let program = "#output o. R(1). o() <- R(1). o() <- R(2), R(3), Start().";
    check(program, &["--restart", "1"]).exits(0).says("can fire at no step");
}

#[test]
fn a_variable_that_stands_only_in_an_aggregate_is_local_to_it() {
    let program = |least: usize| {
        format!(
            "#output o. o() <- Id(_). #node a {{ V(p). }} #node b {{ V(p). }} #node c {{ V(q). }}
            #require properties. #never \"n\": n = count<x>{{ V(c)@x }}, n >= {least}."
        )
    };
    check(&program(3), &[]).exits(1);
    check(&program(4), &[]).exits(0);
}

#[test]
fn a_property_of_cuts_is_said_to_miss_the_steps_after_a_notice() {
    let program = "#output gone. #persist gone. #detector down. #node a, b. gone(x) <- down(x).
        #never \"n\": n = count<x>{ gone(_)@x }, n > 0.";
    check(program, &["--crash", "1"]).says("none comes after a detector has told of a crash");
}

#[test]
fn the_circuit_of_raft_has_the_values_that_its_runs_make() {
    let scratch = Scratch::new();
    let flags = ["--format=aiger", "--const=entries=1"];
    let emitted = command(&["emit", "examples/protocols/raft.ded"]).args(flags).output().unwrap();
    let script = format!("read {}; scleanup; dc2; pdr", scratch.write("raft.aig", emitted.stdout));
    finish(Command::new("berkeley-abc").args(["-c", &script]), "").says("Property proved");
}
