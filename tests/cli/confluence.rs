//! The verdict `confluent`, and `decide`.

use crate::harness::{Scratch, run, run_with_input, run_words};

fn decide(name: &str) -> (i32, bool, String) {
    let line = format!("decide examples/thesis/{name}.ded --dialect transducer --format json");
    let outcome = run_words(&line);
    let report = outcome.json();
    (outcome.status, report["simple"] == true, report["confluent"].as_str().unwrap().to_owned())
}

#[test]
fn the_examples_of_chapter_4_are_decided() {
    for name in ["confluent", "join", "mended"] {
        assert_eq!(decide(name), (0, true, "yes".into()), "{name}");
    }
    assert_eq!(decide("diffluent"), (1, true, "no".into()));
    assert_eq!(decide("closure"), (3, false, "unknown".into()));
}

#[test]
fn other_commands_confirm_the_witness_of_decide() {
    let scratch = Scratch::new();
    let folder = scratch.path("");
    run_words(&format!("decide examples/thesis/diffluent.ded --dialect transducer --out {folder}"))
        .exits(1)
        .says("y holds T(1) in run 1, and never can after run 2");
    let program = scratch.path("diffluent.ded");
    run(&["check", &program, "--require=confluent"]).exits(1);
    for trace in ["run-1.json", "run-2.json"] {
        run(&["verify", &program, "--trace", &scratch.path(trace)]).exits(0);
    }
}

#[test]
fn a_program_may_be_confluent_and_not_consistent() {
    for program in ["examples/coincidence.ded", "examples/thesis/join.ded --dialect transducer"] {
        let report = run_words(&format!("check {program} --require confluent --format json"));
        let report = report.exits(0).json();
        assert_eq!([&report["confluent"], &report["consistent"]], ["yes", "no"], "{program}");
        run_words(&format!("prove {program} --require confluent")).exits(0);
    }
}

#[test]
fn messages_that_are_sent_once_may_miss_each_other_for_good() {
    let program = "#output T. #persist T.
                   A() | x <- Start(), Id(x). B() | x <- Start(), Id(x). T() <- A(), B().";
    run_with_input(&["-", "--require=confluent"], program).exits(1).says("never can after run 2");
}

#[test]
fn an_output_that_is_withdrawn_gets_no_verdict() {
    let program = "#output T. #persist m. m() | x <- Start(), Id(x). T() <- not m().";
    let report = run_with_input(&["-", "--require=confluent", "--format=json"], program);
    assert_eq!(report.exits(1).json()["confluent"], "n/a");
}

#[test]
fn calm_finds_the_input_and_lets_nodes_be_values() {
    let program = "#input R/1. #output T. #persist T, stop. #node a.
                   m() | x <- Start(), R(x), Id(x). stop() | x <- Start(), Id(x).
                   T() <- m(), not stop().";
    let report = run_with_input(&["calm", "-", "--require=confluent", "--format=json"], program);
    let verdict = &report.exits(1).json()["verdicts"]["confluent"];
    assert_eq!(verdict["witnesses"][0]["input"]["a"], serde_json::json!([["R", "a"]]));
}

#[test]
fn a_run_with_no_fair_end_counts_too() {
    // Once `stop` comes first, `busy` takes every step of b. The items make the states too many for the first search.
    let program = r#"#serial busy. #output T, got. #persist T, bad, got. #node a { Item(1..14). } #node b.
        go() | "b" <- Start(), Id("a"). stop() | "b" <- Start(), Id("a").
        item(i) | "b" <- Start(), Item(i). got(i)@next <- item(i).
        bad()@next <- stop(), not T(). busy(choose<x>) <- bad(), Id(x).
        T()@next <- go(), not bad()."#;
    assert_ne!(run_with_input(&["-", "--only=confluent", "--timeout=3"], program).status, 0);
}

#[test]
fn decide_reads_each_relation_as_what_it_is() {
    let racing = "#addressing. #input A/1. #output T. #message M_ins, M_del. #memory Gone.
                  M_ins_snd(y, u) <- A(u), Id(y). M_del_snd(y, u) <- A(u), Id(y).
                  Gone_ins(u) <- M_del(u). T_out(u) <- M_ins(u), not Gone(u).";
    let decide = |text: String| run_with_input(&["decide", "-", "--dialect=transducer"], text);
    decide(racing.into()).exits(1);
    decide(format!("{racing} T_out(u) <- M_ins(u), not Refuses().")).exits(0);
    decide(format!("{racing} A(1)@1.")).exits(3).says("only at one step");
    run_with_input(&["calm", "-", "--dialect=transducer", "--require=confluent"], racing).exits(1);
}

#[test]
fn what_the_definition_does_not_cover_is_refused() {
    run_words("check examples/coincidence.ded --require confluent --lose 1").exits(2);
    run_words("decide examples/coincidence.ded").exits(2).complains("`--dialect transducer`");
}
