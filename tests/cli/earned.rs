//! A yes of `check` is earned: it covers SZ-models with no lasso, runs that need more than the usual
//! horizon, and something to judge.

use serde_json::Value;

use crate::harness::{Outcome, Scratch, run, run_with_input};

fn check(program: &str, flags: &[&str]) -> Outcome {
    run_with_input(&[&["-"], flags].concat(), program)
}

fn report(program: &str, flags: &[&str], status: i32) -> Value {
    check(program, &[flags, &["--format", "json"]].concat()).exits(status).json()
}

fn notes(report: &Value) -> Vec<&str> {
    report["notes"].as_array().unwrap().iter().map(|note| note["kind"].as_str().unwrap()).collect()
}

/// T says that no step went without a beat. Only an SZ-model has one at step 0.
const HEARTBEAT: &str = r#"
    #output T.
    #persist missed.
    started()@next <- Id("a").
    beat(0) | "a"  <- started().
    missed()@next  <- Id("a"), not beat(0).
    T()            <- Id("a"), not missed().
    #node a, monitor.
"#;

#[test]
fn forwarding_a_message_does_not_make_its_channel_unfree() {
    for forward in [
        r#"beat(0) | "monitor" <- beat(0), Id("a")."#,
        r#"beat(n) | y <- beat(n), Watcher(y). #node a { Watcher(monitor). }"#,
        r#"beat(n + 1) | "a" <- beat(n), n < 1."#,
        r#"beat(0) | "a" <- beat(0), Id("monitor"), Id("a")."#,
    ] {
        let program = format!("{HEARTBEAT}{forward}");
        for flags in [
            &[][..],
            &["--horizon", "4"],
            &["--horizon", "20"],
            &["--horizon", "4", "--encoding", "literal"],
        ] {
            assert_eq!(report(&program, flags, 1)["tolerant"], "no", "{forward} {flags:?}");
        }
    }
}

#[test]
fn other_commands_take_a_model_that_borrows_on_a_free_channel() {
    let scratch = Scratch::new();
    let forward = r#"beat(0) | "monitor" <- beat(0), Id("a")."#;
    let program = scratch.write("beat.ded", format!("{HEARTBEAT}{forward}"));
    run(&[&program, "--out", &scratch.path("out")]).exits(1);
    let witness = scratch.path("out/counterexample-2.json");
    run(&["verify", &program, "--trace", &witness, "--semantics", "sz"]).exits(0);
    run(&["diff", &program]).exits(1).says("T()");

    // If a received beat sends one too, the same steps do not show that each has a cause.
    let echo = r#" beat(0) | "a" <- beat(0), started()."#;
    let echoing = scratch.write("echo.ded", format!("{HEARTBEAT}{forward}{echo}"));
    run(&["verify", &echoing, "--trace", &witness, "--semantics", "sz"]).exits(1);
}

#[test]
fn a_model_that_may_borrow_for_ever_on_a_cycle_makes_tolerance_unknown() {
    // The beat that a sends itself at each step may also come from the one that it got.
    let program = format!(r#"{HEARTBEAT} beat(0) | "a" <- beat(0), started()."#);
    for flags in [&[][..], &["--horizon", "4", "--encoding", "literal"]] {
        let report = report(&program, flags, 3);
        assert_eq!([&report["consistent"], &report["tolerant"]], ["yes", "unknown"]);
        assert!(notes(&report).contains(&"not-free"), "{report}");
    }
    check(&program, &["--require", "consistent"]).exits(0).says("borrow beat");
    run_with_input(&["diff", "-"], &program).exits(3);
}

/// To try each order of the arrivals would not end.
#[test]
fn a_token_is_shown_not_to_be_everywhere_at_once() {
    let ring = r#"#output T. #persist T. T() <- Id(_), not token().
        #node a { Next(b). } #node b { Next(c). } #node c { Next(a). }
        token() | y <- Start(), Id("a"), Next(y). token() | y <- token(), Next(y)."#;
    let report = report(ring, &["--horizon", "20", "--timeout", "100"], 3);
    assert!(report["sz"]["complete"] == true && notes(&report).contains(&"not-free"), "{report}");
}

#[test]
fn a_counter_that_runs_only_under_sz_does_not_hide_its_model() {
    let age = r#"age(0)@next <- T(), Start(). age(n + 1)@next <- age(n), T()."#;
    let report = report(&format!("{HEARTBEAT}{age}"), &["--horizon", "8"], 3);
    assert_eq!(report["tolerant"], "unknown");
    assert!(notes(&report).contains(&"stray-counter"), "{report}");
}

/// It beats at every second step, until a step has none. With a beat at every step, no part of the
/// model is a window.
const HALF_RATE: &str = "#output T. #persist missed. odd()@next <- not odd().
    missed()@next <- not beat(). beat() | x <- Id(x), odd(), not missed().";

#[test]
fn arithmetic_that_goes_wrong_only_in_a_model_with_no_window_is_seen() {
    let division = "Zero(0). T() <- Zero(z), odd(), beat(), not missed(), 1 / z > 0.";
    let climb = "Limit(7, 8). n(0) <- odd(), beat(), not missed().
                 n(i + 1) <- n(i), Limit(a, b), i < a * b. T() <- n(i), Limit(a, b), i == a * b.";
    for (rules, kind) in [(division, "sz-arithmetic"), (climb, "past-max-int")] {
        for flags in [&[][..], &["--horizon", "6", "--encoding", "literal"]] {
            let report = report(&format!("{HALF_RATE} {rules} #persist T."), flags, 3);
            assert!(notes(&report).contains(&kind), "{report}");
        }
    }
}

#[test]
fn a_counter_that_only_borrowing_keeps_alive_makes_tolerance_unknown() {
    let endless = "up(0) <- Start(). up(i + 1)@next <- up(i), beat(). T() <- up(_).";
    let report = report(&format!("{HALF_RATE} {endless}"), &[], 3);
    assert!(notes(&report).contains(&"past-max-int"), "{report}");
}

#[test]
fn a_stray_counter_hides_no_error_of_a_model_that_borrows() {
    let division = "T() <- Id(_). Zero(0). q(1 / z) <- Zero(z), odd(), beat(), not missed().
                    c(0)@next <- Start(). c(n + 1)@next <- c(n), n < 1.";
    let report = report(&format!("{HALF_RATE} {division}"), &["--horizon", "6"], 3);
    assert!(notes(&report).contains(&"sz-arithmetic"), "{report}");
}

#[test]
fn a_message_that_circulates_for_ever_can_be_tolerated() {
    for example in ["ring", "closure", "broadcast", "election"] {
        let report = run(&[&format!("examples/{example}.ded"), "--format", "json"]).exits(0).json();
        assert_eq!(report["tolerant"], "yes");
        assert!(!notes(&report).contains(&"not-free"));
    }
}

/// c gives up after `$wait` steps with no ack.
const TIMEOUT: &str = r#"
    #const wait = 12.
    #output gaveUp.
    #persist acked, gaveUp.
    ack() | "c"   <- Start(), Id("s").
    acked()       <- ack().
    t(0)          <- Start(), Id("c").
    t(i + 1)@next <- t(i), i < $wait, not acked().
    gaveUp()      <- t($wait).
    #node c, s.
"#;

#[test]
fn a_timeout_is_reached_however_long_it_is() {
    let never = format!("{TIMEOUT} #never gaveUp(). #require properties.");
    for wait in ["wait=9", "wait=12", "wait=100"] {
        assert_eq!(report(TIMEOUT, &["--const", wait], 1)["consistent"], "no");
        check(&never, &["--const", wait]).exits(1);
    }
    run_with_input(&["diff", "-"], TIMEOUT).exits(1);
    check(&never.replace("i < $wait, ", ""), &[]).exits(1);
    check(&never.replace("#never", "#sometimes"), &[]).exits(0);
}

#[test]
fn a_verdict_that_is_not_required_is_about_every_run_too() {
    let report =
        report(&format!("{TIMEOUT} #never ack(), Id(\"s\"). #require properties."), &[], 0);
    assert_eq!([&report["consistent"], &report["properties"][0]["holds"]], ["no", "yes"]);
}

#[test]
fn a_given_horizon_keeps_its_meaning() {
    let report = report(TIMEOUT, &["--horizon", "10"], 0);
    assert_eq!(report["horizon"], 10);
    assert!(notes(&report).contains(&"restless-memory"));
}

#[test]
fn each_kind_of_delay_is_followed() {
    let late_input = "alarm() <- Smoke(). Smoke()@15. #never alarm().";
    // Negation, and not arithmetic, makes each job wait for a step of its own.
    let queue = "todo(j) <- Job(j), not done(j). done(min<j>)@next <- todo(j). #persist done.
                 Job(1..40). #never done(40).";
    let rally = r#"stop() | "b" <- Start(), Id("a"). #persist stop.
                   ping(1) | "b" <- Start(), Id("a").
                   pong(i + 1) | "a" <- ping(i), not stop(), i < 30.
                   ping(i + 1) | "b" <- pong(i).
                   #node a, b. #never ping(i), i >= 24."#;
    // The timer starts only if b overtakes a, which no run in rounds does for one relation.
    let overtaken = r#"m("a") | x <- Start(), Id(x). m("b") | x <- Start(), Id(x). #persist got.
                       got(v) <- m(v). t(0)@next <- m("b"), not got("a").
                       t(i + 1)@next <- t(i), i < 25. #never t(25)."#;
    // Two relations must be held back together, and a counter makes the grounding grow.
    let views = r#"beat() | "f" <- Id("l"). data() | "f" <- Id("l"). suspect() | "f" <- Id("m").
                   cur(min<v>) <- View(v), not used(v), Id("f"). View(1..14). #persist used.
                   used(v)@next <- cur(v), suspect(), not beat(), not data(), not errors(3).
                   bad() <- cur(v), cur(w), v != w. errors(0) <- Start().
                   errors(i + 1)@next <- errors(i), bad(). errors(i)@next <- errors(i), not bad().
                   #node l, f, m. #never Id("f"), not cur(_)."#;
    for program in [late_input, queue, rally, overtaken, views] {
        check(program, &["--require", "properties", "--horizon", "10"]).exits(0);
        check(program, &["--require", "properties"]).exits(1);
    }
}

#[test]
fn an_overflow_past_the_usual_horizon_is_an_error() {
    let doubling = "n(1) <- Start(). n(2 * i)@next <- n(i). #never n(0). #require properties.";
    check(doubling, &[]).exits(2).complains("overflow");
}

#[test]
fn a_long_wait_that_does_no_harm_passes() {
    let harmless = TIMEOUT.replace("#output gaveUp", "#output acked");
    let report = report(&format!("{harmless} #never t(i), t(j), i != j."), &[], 0);
    assert!(report["properties"][0]["unbounded"] == true && notes(&report).is_empty(), "{report}");
}

#[test]
fn a_counter_with_no_end_is_unknown_unless_a_horizon_is_given() {
    let counter = "n(0) <- Start(). n(i + 1)@next <- n(i). T() <- Id(_). #require properties.";
    let read = report(&format!("{counter} #never n(i), i < 0."), &[], 3);
    assert_eq!(read["properties"][0]["holds"], "unknown");
    assert!(notes(&read).contains(&"unfinished"));
    check(&format!("{counter} #never n(i), i < 0."), &["--horizon", "10"]).exits(0);
    check(&format!("{counter} #never n(i), i < 0."), &["--horizon", "auto", "--timeout", "0.5"])
        .exits(3);
}

#[test]
fn counting_a_few_messages_needs_no_deepening() {
    let tally = r#"#output n. tick() | "a" <- Start(), Id("b"). n(0) <- Start(), Id("a").
                   n(i + 1)@next <- n(i), tick(). n(i)@next <- n(i), not tick(). #node a, b."#;
    assert_eq!(report(tally, &[], 0)["horizon"], 10);
}

#[test]
fn memory_that_comes_round_again_is_not_restless() {
    let periodic = "#output ph. ph(0) <- Start(). ph((k + 1) mod 3)@next <- ph(k).
                    #never ph(j), ph(k), j != k.";
    for flags in [&[][..], &["--horizon", "60"]] {
        assert_eq!(notes(&report(periodic, flags, 0)), [""; 0]);
    }
}

#[test]
fn what_is_required_must_have_something_to_judge() {
    let race = "#output T. T() <- Id(_).\n";
    for required in ["properties", "consistent, properties"] {
        check(&format!("{race}#require {required}."), &[])
            .exits(2)
            .complains("line 2) asks for `properties`, but the program has no `#never`");
    }
    check(race, &["--require", "properties"]).exits(2).complains("`--require` asks for");
    check(race, &["--require", "consistent,tolerant,properties"]).exits(0);
    check("#input R/1. #node a { R(1). }", &[]).exits(2).complains("nothing to judge");
    check("R(1). #never R(2).", &["--require", "tolerant"]).exits(2).complains("no output");
    check("R(1). #never R(2).", &[]).exits(0);
}
