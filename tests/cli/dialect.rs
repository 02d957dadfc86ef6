//! `--dialect molly`: Molly's programs on an asynchronous network.

use serde_json::{Value, json};

use crate::harness::{Outcome, run, run_with_input};

fn example(command: &str, name: &str, flags: &str) -> Outcome {
    let file = format!("examples/molly/{name}.ded");
    let fixed = [command, &file, "--dialect", "molly", "--nodes", "a,b,c"];
    run(&fixed.into_iter().chain(flags.split_whitespace()).collect::<Vec<_>>())
}

fn check(text: &str, flags: &str) -> Outcome {
    let fixed = ["-", "--dialect", "molly", "--nodes", "a,b", "--require", "properties"];
    run_with_input(&fixed.into_iter().chain(flags.split_whitespace()).collect::<Vec<_>>(), text)
}

#[test]
fn each_broadcast_withstands_its_own_faults() {
    let cases = [
        ("send_once", "--crash 1", "yes"),
        ("send_once", "--lose 1", "no"),
        ("retry", "--lose 2", "yes"),
        ("retry", "--lose 1 --crash 1", "no"),
        ("relay", "--lose 1 --crash 1", "yes"),
    ];
    for (name, faults, holds) in cases {
        let report = example("check", name, &format!("{faults} --horizon 5 --format json")).json();
        assert_eq!(report["properties"][0]["holds"], holds, "{name} {faults}");
    }
}

#[test]
fn a_failure_is_traced_through_post_to_the_protocol() {
    example("check", "send_once", "--lose 1 --full")
        .exits(1)
        .says("but a run has pre(a, news), not post(a, news)")
        .says("gives left_out(a, news)")
        .says("has(news) from a:0 is lost");
}

#[test]
fn column_0_is_the_location_and_time_1_is_step_0() {
    let trace = example("run", "send_once", "--steps 1 --format json").exits(0).json();
    let is_first = |step: &&Value| step["node"] == "a" && step["step"] == 0;
    let first = trace["steps"].as_array().unwrap().iter().find(is_first).unwrap();
    let sent = first["sent"].as_array().unwrap().iter().map(|it| json!([it["to"], it["fact"]]));
    assert_eq!(Value::from_iter(sent), json!([["b", ["has", "news"]], ["c", ["has", "news"]]]));

    let models = |flags| example("models", "send_once", flags).exits(0).json_lines().len();
    assert_eq!(models("-n 0 --per-node --format json"), 1);
    assert_eq!(models("-n 0 --per-node --format json --lose 1"), 3);
    example("diff", "send_once", "--per-node").exits(0);
    example("diff", "send_once", "--per-node --lose 1").exits(1).says("(lost)");
}

#[test]
fn a_race_that_lockstep_hides_is_found() {
    let race = r#"
        go("a", "b")@1; first(To)@async :- go(_Me, To);
        later(Me, To)@next :- go(Me, To); second(To)@async :- later(_Me, To);
        seen(Me) :- first(Me); seen(Me)@next :- seen(Me);
        pre(Me) :- second(Me); pre(Me)@next :- pre(Me);
        post(Me) :- second(Me), seen(Me); post(Me)@next :- post(Me);"#;
    run_with_input(&["faults", "-", "-N", "a,b", "-t", "5", "-f", "0"], race).exits(0);
    check(race, "").exits(1).says("pre(b), not post(b)");
}

#[test]
fn an_empty_pre_is_no_pass() {
    let fleeting = r#"up("a")@1; pre(Me) :- up(Me); post(Me) :- up(Me);"#;
    check(fleeting, "").exits(3).says("`pre` is empty at the end of every run");
}

#[test]
fn pre_and_post_may_read_a_time_within_the_horizon() {
    let rules = r#"n("a", 1)@1; n(Me, I + 1)@next :- n(Me, I), I < 3; pre("a", 2) :- n(_, 1)@1;"#;
    let reading = |time| format!("{rules} post(Me, I) :- n(Me, I)@{time};");
    check(&reading(2), "").exits(0);
    check(&reading(3), "").exits(1);
    check(&reading(12), "").exits(1);
    check(&reading(12), "--horizon 10").exits(3).says("The horizon is too small");
}

#[test]
fn a_molly_file_without_the_flag_is_told_of_it() {
    for command in ["check", "models", "run", "diff"] {
        run(&[command, "examples/molly/relay.ded"]).exits(2).complains("`--dialect molly`");
    }
    let native = |text| run_with_input(&["-"], text);
    native(r#"up("a")@1; up(Me)@next :- up(Me);"#).exits(2).complains("`--dialect molly`");
    native(r#"up("a")@1. up(Me)@next :- up(Me)."#).exits(0);
    native(r#"up("a")@0; up(Me)@next :- up(Me);"#).exits(0);
    run(&["examples/once.ded", "--nodes", "a"]).exits(2).complains("`--dialect molly`");
}
