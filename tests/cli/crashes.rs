//! How losses and crashes are told in reports and explanations.

use crate::harness::{Scratch, run, run_with_input};

const BACKUP: &str = "#output stored. #persist stored.
put(k) | p  <- Start(), Req(k), Primary(p).
stored(k)   <- put(k).
ok(k) | c   <- put(k), Client(c).
Primary(p). Client(c). #node c { Req(x). } #node p.";

#[test]
fn a_crashed_sender_is_blamed_and_not_the_input_of_the_others() {
    let scratch = Scratch::new();
    let program = format!("{BACKUP} #never \"empty\": finally Primary(p)@p, not stored(_)@p.");
    let program = scratch.write("backup.ded", program);
    let report = run(&[&program, "--crash=1", "--full", "--out", &scratch.path("")]).exits(1);
    let report = report.says("might send put(_) from c to p, but c crashes before its first step");
    assert!(!report.stdout.contains("Req(_) is absent"), "{}", report.stdout);
    let trace = scratch.path("property-empty.json");
    run(&["explain", &program, "--trace", &trace, "--fact=stored", "--at=p"])
        .exits(0)
        .says("line 2 might send it from c, but c crashes before its first step");
}

#[test]
fn the_closest_pair_has_no_fault_that_it_can_do_without() {
    let lossy = run_with_input(&["diff", "-", "--lose=1"], BACKUP).exits(1).stdout;
    assert_eq!(lossy.matches("(lost)").count(), 1, "{lossy}");
    let found =
        run_with_input(&["diff", "-", "--crash=1", "--format=json"], BACKUP).exits(1).json();
    let loops = found["sides"].as_array().unwrap().iter().map(|side| &side["trace"]["loop"]);
    let starts = loops.flat_map(|starts| starts.as_object().unwrap().values());
    assert_eq!(starts.filter(|start| start.is_null()).count(), 1, "{found}");
}

#[test]
fn a_token_is_followed_back_to_the_node_that_crashes() {
    let ring = "#node a { token()@0. Next(b). } #node b { Next(c). } #node c { Next(a). }
                token() | y <- token(), Next(y). #require properties.
                #never recurring Next(\"b\")@x, not token()@x.";
    let report = run_with_input(&["-", "--crash=1", "--horizon=4", "--no-suspects"], ring).exits(1);
    let report = report.says("no recurring token() at a").stdout;
    let (_, provenance) = report.split_once("That comes from").unwrap();
    assert!(provenance.contains("crashes") && !provenance.contains("#persist"), "{report}");
}

#[test]
fn the_verdict_says_which_run_has_the_fault_and_no_run_is_shown_twice() {
    let program = format!("{BACKUP} #never finally Primary(p)@p, not stored(_)@p.");
    let report = run_with_input(&["-", "--lose=1"], program).exits(1).says("has 1 loss)").stdout;
    assert_eq!(report.matches("(lost)").count(), 1, "{report}");
}
