//! `--dialect transducer`: the transition of the thesis's 2.4, in every command.

use serde_json::{Value, json};

use crate::harness::{Scratch, run, run_with_input, run_words};

const DIALECT: &str = "--dialect=transducer";

/// The causal outputs, with the node that holds each fact.
#[track_caller]
fn outputs(program: &str, dialect: &str) -> Vec<Value> {
    let flags = ["models", "-", dialect, "--per-node", "--horizon=6", "--format=json"];
    let traces = run_with_input(&flags, program).exits(0).json_lines();
    let last = |trace: &Value| {
        let steps = trace["steps"].as_array().unwrap().iter();
        let looping = steps.filter(|it| trace["loop"][it["node"].as_str().unwrap()] == it["step"]);
        let facts = looping.flat_map(|it| {
            let facts = it["facts"].as_array().unwrap().iter().filter(|fact| fact[0] == "T");
            facts.map(|fact| json!([it["node"], fact]))
        });
        let mut facts: Vec<_> = facts.collect();
        facts.sort_by_key(Value::to_string);
        Value::from(facts)
    };
    traces.iter().map(last).collect()
}

#[test]
fn an_epidemic_message_reaches_the_neighbours_alone() {
    let program = "#epidemic. #input R/1. #output T. #message U. #edge a -- b, b -- c.
                   #node a { R(1). } U_snd(u) <- R(u). T_out(u) <- U(u).";
    assert_eq!(outputs(program, DIALECT), [json!([["b", ["T", 1]]])]);
}

#[test]
fn an_addressing_node_sends_to_itself_only_with_no_graph() {
    let program = "#addressing. #input R/1. #output T. #message U. #node a { R(1). } #node b, c.
                   U_snd(y, u) <- R(u), All(y). T_out(u) <- U(u).";
    let all = ["a", "b", "c"].map(|node| json!([node, ["T", 1]]));
    assert_eq!(outputs(program, DIALECT), [json!(all)]);
    let line = format!("{program} #edge a -- b, b -- c.");
    assert_eq!(outputs(&line, DIALECT), [json!([all[1]])]);
}

#[test]
fn a_fact_that_is_inserted_and_deleted_at_once_stays_as_it_was() {
    // Each way in which a fact can be held, inserted and deleted.
    let program = "#input Held/1, Add/1, Drop/1. #output T. #memory S, one, two.
                   Held(5..8). Add(3..4). Add(7..8). Drop(2). Drop(4). Drop(6). Drop(8).
                   one_ins() <- not one(). two_ins() <- one().
                   S_ins(u) <- Held(u), not one(). S_ins(u) <- Add(u), one().
                   S_del(u) <- Drop(u), one(). T_out(u) <- S(u), two().";
    let kept = [3, 5, 7, 8].map(|value| json!(["n0", ["T", value]]));
    assert_eq!(outputs(program, DIALECT), [json!(kept)]);
}

#[test]
fn a_query_reads_the_old_state() {
    let program = "#input R/1. #output T. #memory S. R(1).
                   S_ins(u) <- R(u). T_out(u) <- R(u), not S(u).";
    assert_eq!(outputs(program, DIALECT), [json!([["n0", ["T", 1]]])]);
}

#[test]
fn the_translation_is_a_program_with_the_same_outputs() {
    let scratch = Scratch::new();
    for name in ["diffluent", "join", "mended", "parity"] {
        let file = format!("examples/thesis/{name}.ded");
        let text = run(&["emit", &file, DIALECT, "--format=dedalus"]).exits(0).stdout;
        let native = scratch.write("native.ded", text);
        let outputs = |words: &[&str]| {
            let report = run(&[words, &["--format=json", "--only=consistent"]].concat()).json();
            let listed = report["causal"]["outputs"].as_array().unwrap().iter();
            listed.map(|it| it["output"].clone()).collect::<Vec<_>>()
        };
        assert_eq!(outputs(&[&file, DIALECT]), outputs(&[&native]), "{name}");
    }
}

#[test]
fn messages_cite_the_lines_as_they_were_written() {
    run_words("check examples/thesis/diffluent.ded --dialect transducer --full")
        .exits(1)
        .says("T_out(u) <- Amsg(u), not Seen(u).");
    let program = "#input R/1. #output T.\nT_out(u, v) <- R(u).";
    run_with_input(&["-", DIALECT], program).exits(2).complains("2 │ T_out(u, v) <- R(u).");
    run_words("check examples/thesis/closure.ded").exits(2).complains("`--dialect transducer`");
}

#[test]
fn the_translation_hides_no_error_and_adds_none() {
    let check = |rest: &str| {
        let head = "#input R/2. #output T. #message U. #edge a -- b. R(1, 2). T_out(u) <- U(u).";
        run_with_input(&["-", DIALECT], format!("{head} {rest}"))
    };
    check("#addressing. U_snd(y, u) <- R(u, _).").exits(2).complains("error[unsafe]");
    check("#epidemic. U_snd(u) <- R(u, neighbour).").exits(0);
    check("#epidemic. #input Opt_out/1. Opt_out(1). U_snd(u) <- Opt_out(u).").exits(0);
    check("#epidemic. #memory Neighbor. Neighbor_ins(u) <- U(u). U_snd(u) <- R(u, _).")
        .exits(2)
        .complains("error[built-in]");
    let scratch = Scratch::new();
    let table = format!("--facts=Seen={}", scratch.write("seen.csv", "1\n"));
    run(&["examples/thesis/diffluent.ded", DIALECT, &table]).exits(2).complains("only input");
}

#[test]
fn a_run_of_a_transducer_is_verified_explained_and_conformed_to() {
    let (scratch, file) = (Scratch::new(), "examples/thesis/diffluent.ded");
    let trace = run(&["run", file, DIALECT, "--format=json"]).exits(0).stdout;
    let trace = scratch.write("trace.json", trace);
    run(&["verify", file, DIALECT, "--trace", &trace]).exits(0);
    run(&["explain", file, DIALECT, "--trace", &trace, "--fact", "Seen(1)"]).says("Seen_ins(u)");
    let (out, runtime) = (scratch.path("out"), crate::conform::RUNTIME);
    run(&["conform", file, DIALECT, "-n=3", "--out", &out, "--", "python3", runtime]).exits(0);
}
