//! A yes of `calm` says what it covered, and stands only if that was enough.

use serde_json::{Value, json};

use crate::harness::{Outcome, Scratch, run, run_with_input};

/// Whoever hears first keeps only that value, so two values that `GUARD` lets through race.
const RACE: &str = "#input R/1. #output T, seen. #persist T.
    seen(u) <- R(u).
    U(u) | y <- R(u), Node(y), not Id(y), GUARD.
    T(u)@next <- U(u), not T(_).";

const VOTES: &str = r#"#input Vote/2. #output T. T(x) <- Vote(x, "yes"), not Vote(x, "no")."#;

fn example(name: &str, flags: &str) -> Outcome {
    let line = format!("calm examples/calm/{name}.ded {flags}");
    run(&line.split_whitespace().collect::<Vec<_>>())
}

fn calm(program: &str, flags: &str) -> Outcome {
    let line = format!("calm - {flags}");
    run_with_input(&line.split_whitespace().collect::<Vec<_>>(), program)
}

fn holds<'a>(report: &'a Value, notion: &str) -> &'a str {
    report["verdicts"][notion]["holds"].as_str().unwrap()
}

fn kinds(report: &Value) -> Vec<&str> {
    report["notes"].as_array().unwrap().iter().map(|note| note["kind"].as_str().unwrap()).collect()
}

#[test]
fn with_no_network_in_the_file_there_are_two_nodes() {
    example("first", "").exits(1).says("1 to 2 nodes").says("consistent NO");
    calm("#input R/1. T(u) <- R(u). #node n0.", "").exits(0).says("the file's network of n0");
}

#[test]
fn one_network_compares_nothing_but_has_its_monotone_classes() {
    for (name, flags) in [("difference", "--nodes 1"), ("policy", "")] {
        let report = example(name, &format!("{flags} --format json")).exits(0).json();
        assert_eq!(holds(&report, "network-independent"), "unknown");
        assert_eq!(holds(&report, "monotone"), if name == "policy" { "yes" } else { "no" });
        example(name, &format!("{flags} --require network-independent")).exits(3);
    }
    example("closure", "--nodes 1 --require monotone").exits(0).says("away, on this network");
}

#[test]
fn a_yes_names_its_networks_in_text_and_json() {
    // The thesis's Example 3.6, whose output is empty on any other network.
    let topology = "#input R/1. #output T. #persist S, T.
        A(u) | y <- Id(u), Node(y), not Id(y).
        B(u, v) | y <- A(u), Id(v), Node(y), not Id(y).
        B(u, v) | y <- B(u, v), Node(y), not Id(y).
        S(u, v)@next <- B(u, v).
        missing() <- Node(u), Node(v), u != v, not S(u, v).
        T(u) <- R(u), not missing().";
    let report = calm(topology, "--nodes 2 --values 1 --format json").exits(0).json();
    let reason = "nor does the network, on complete networks of 1 to 2 nodes";
    assert_eq!(report["verdicts"]["network-independent"]["reason"], reason);
    assert_eq!(report["topology"], "complete");
    let searched = report["searched"].as_str().unwrap();
    calm(topology, "--nodes 2 --values 1").says(reason).says(searched);
}

#[test]
fn the_strings_of_the_rules_are_in_scope() {
    let report = calm(VOTES, "--nodes 1 --require monotone --format json").exits(1).json();
    assert_eq!(holds(&report, "monotone"), "no");
    assert_eq!(report["columns"], json!({"Vote": [[1, 2], [1, 2, "no", "yes"]]}));
    calm(VOTES, "--nodes 2").exits(1).says(r#"values 1..2 and {"no", "yes"} in column 2 of Vote"#);
    assert_eq!(holds(&calm(VOTES, "--nodes 2 --format json").json(), "monotone"), "no");
}

#[test]
fn a_timer_that_starts_after_a_handshake_is_followed_to_its_end() {
    let program = "#input R/1. #output T, gaveUp. #persist T, gaveUp, acked, on. T(x) <- R(x).
        syn() | x <- Start(), Id(x). synack() | x <- syn(), Id(x). est() | x <- synack(), Id(x).
        auth() | x <- est(), Id(x). on() <- auth(). ack() | x <- Start(), Id(x). acked() <- ack().
        Bit(1..4). low(j) <- Bit(i), Bit(j), i < j, not t(i). full() <- t(1), t(2), t(3), t(4).
        t(j)@next <- on(), Bit(j), not t(j), not low(j). t(j)@next <- t(j), low(j).
        t(j)@next <- t(j), full(). gaveUp() <- full(), not acked().";
    let report = calm(program, "--nodes 1 --values 1 --format json").exits(1).json();
    assert_eq!(holds(&report, "consistent"), "no");
}

#[test]
fn so_is_whatever_else_an_input_is_held_against() {
    let column = |rules: &str| {
        let report = calm(&format!("#input R/1. #output T. {rules}"), "--format json").json();
        report["columns"]["R"][0].clone()
    };
    assert_eq!(column("seen(u) <- R(u). T() <- seen(7)."), json!([1, 2, 7]));
    assert_eq!(column("T(u) <- R(u), u > 100."), json!([1, 2, 101, 102]));
    assert_eq!(column("T(u) <- R(u), 0 <= u."), json!([-2, -1, 1, 2]));
    assert_eq!(column(r#"Root("su"). T(u) <- R(u), not Root(u)."#), json!([1, 2, "su"]));
    assert_eq!(column("Most(9). T(u) <- R(u), Most(m), u > m."), json!([1, 2, 9, 10, 11]));
    assert_eq!(column("#persist T. T() | y <- R(y). #node a, b."), json!([1, 2, "a", "b"]));
    assert_eq!(column(r#"T(u, "tag") <- R(u)."#), json!([1, 2]));
    calm(&RACE.replace("GUARD", "u > 100"), "").exits(1).says("consistent NO");
}

#[test]
fn a_typed_column_has_only_values_of_its_type_so_a_saved_witness_loads() {
    let program = r#"#input Grant(string, int), Ban/1. #output T.
        T(u) <- Grant(u, _), not Ban(u), u != "root"."#;
    let scratch = Scratch::new();
    let flags = format!("--nodes 1 --format json --out {}", scratch.path(""));
    let report = calm(program, &flags).exits(0).json();
    let users = json!(["root", "v1", "v2"]);
    assert_eq!(report["columns"], json!({"Ban": [users], "Grant": [users, [1, 2]]}));
    run(&["check", &scratch.path("monotone-2.ded")]).exits(0);
}

#[test]
fn tolerance_covers_the_models_with_no_lasso() {
    // In an SZ-model each beat arrives one step early, so none is missed.
    let beats = r#"#input R/0. #output T, U. #persist missed. #node a, monitor.
        U() <- R().
        started()@next <- Id("a").
        beat() | "a" <- started().
        missed()@next <- Id("a"), not beat().
        T() <- Id("a"), not missed()."#;
    let forwarded = r#"beat() | "monitor" <- beat(), Id("a")."#;
    calm(&format!("{beats} {forwarded}"), "--require tolerant").exits(1);
    let echoed = r#"beat() | "a" <- beat(), Id("monitor"), Never(). #input Never/0."#;
    let counted = "#input Count/0. n(0) <- Start(), Count(). n(i + 1)@next <- n(i), not missed().
        n(i)@next <- n(i), missed().";
    for rules in [&format!("{forwarded} {echoed}"), counted] {
        let outcome = calm(&format!("{beats} {rules}"), "--require tolerant --horizon 6");
        assert!([1, 3].contains(&outcome.status), "{outcome:?}");
    }
    example("closure", "--require tolerant").exits(0);
}

#[test]
fn so_are_the_constants_of_the_specification() {
    let scratch = Scratch::new();
    let spec = scratch.write("spec.dl", r#"T(u) <- R(u), u != "root"."#);
    run_with_input(&["calm", "-", "--spec", &spec], "#input R/1. T(u) <- R(u).")
        .exits(1)
        .says("computes NO");
}

#[test]
fn an_output_that_is_always_empty_is_unknown() {
    example("triangles", "").exits(3).says("More rules fire with `--values 3`");
    example("triangles", "--values 3 --max-facts 3").exits(0);
    example("closure", "--max-facts 0").exits(3);
    let report = calm("#input R/1. T(u) <- R(u), Start().", "--format json").exits(3).json();
    assert_eq!(kinds(&report), ["empty-output"]);
    assert!(report["verdicts"].as_object().unwrap().values().all(|one| one["holds"] != "yes"));
}

#[test]
fn a_rule_that_the_defaults_do_not_reach_is_judged_on_a_wider_scope() {
    let counted = |guard| format!("{} size(count<u>) <- R(u).", RACE.replace("GUARD", guard));
    let report = calm(&counted("size(n), n >= 3"), "--format json").exits(1).json();
    assert_eq!((holds(&report, "consistent"), holds(&report, "sound")), ("no", "n/a"));
    assert_eq!(report["wider"]["values"], 3);
    calm(&counted("size(n), n >= 100"), "").exits(3).says("fires on no input in scope");
    calm(&counted("size(n), n >= 3"), "--values 2").exits(0).says("A larger `--values`");

    let crowd = RACE.replace("GUARD", "Node(z), not Id(z), y != z");
    calm(&crowd, "").exits(1).says("1 to 3 nodes");
    let few = "#input R/1. #output T. size(count<u>) <- R(u). T() <- size(n), n < 3.";
    calm(few, "--nodes 1 --require monotone").exits(1);
    calm("#input R/1. T(u) <- R(u), not R(u + 3).", "--nodes 1 --require monotone").exits(1);
    calm("#input R/1. T(u) <- R(u), not R(u + 50).", "--nodes 1").exits(3).says("`not R(u + 50)`");
    example("no-triangle", "--nodes 1 --require monotone").exits(1);
}

#[test]
fn a_monotone_class_needs_an_output_that_could_be_lost() {
    example("difference", "--max-facts 1 --require monotone").exits(3).says("`--max-facts`");
    example("unreachable", "--nodes 1 --values 2 --require distinct-monotone").exits(3);
    example("unreachable", "--nodes 1 --require distinct-monotone").exits(1);
    example("open-triangles", "--nodes 1 --require distinct-monotone").exits(0);
    example("closure", "--values 1 --require monotone").exits(0).says("by its class");
    example("emptiness", "--nodes 2 --require disjoint-monotone")
        .exits(0)
        .says("disjoint-monotone yes by definition: J leaves out facts with no arguments");
}

#[test]
fn no_advice_replaces_nodes_that_the_program_names() {
    let refusal = example("policy", "--spec examples/calm/policy.dl --values 3").exits(2);
    assert!(!refusal.stderr.contains("--nodes"), "{refusal:?}");
    let report = example("policy", "").exits(0);
    assert!(!report.stdout.contains("--nodes"), "{report:?}");
    let refusal = example("first", "--values 18").exits(2);
    assert!(!refusal.stderr.contains("--nodes"), "{refusal:?}");

    example("policy", "--nodes 1").exits(3).complains("warning: `--nodes` discards k1, k2");
    let report = example("minimal", "--nodes 2 --format json").exits(3).json();
    assert!(kinds(&report).contains(&"discarded-nodes"), "{report}");
}

/// The node gives up if `TIMER` runs out before its own acknowledgement comes.
const PATIENT: &str = "#input R/0. #output gaveUp, T. #persist acked, gaveUp.
    T() <- R().
    ack() | x <- Start(), Id(x).
    acked() <- ack().
    TIMER";

#[test]
fn with_no_horizon_a_timer_runs_out() {
    let counter = "t(0) <- Start(), R(). t(i + 1)@next <- t(i), i < 12, not acked().
        gaveUp() <- t(12).";
    let binary = "on() <- R(), not acked().
        a()@next <- on(), not a().
        b()@next <- on(), a(), not b().  b()@next <- on(), b(), not a().
        c()@next <- on(), a(), b(), not c().  c()@next <- on(), c(), not a().
        c()@next <- on(), c(), not b().
        d()@next <- on(), a(), b(), c().  d()@next <- on(), d().
        gaveUp() <- a(), b(), c(), d().";
    let messages = "t(0) <- Start(), R(). t(i + 1) | x <- t(i), i < 12, Id(x), not acked().
        gaveUp() <- t(12).";
    for timer in [counter, binary, messages] {
        let program = PATIENT.replace("TIMER", timer);
        calm(&program, "--nodes 1").exits(1).says("consistent NO");
        calm(&program, "--nodes 1 --horizon 10 --require consistent").exits(0);
    }
    let beaten =
        binary.replace("on() <- R(), not acked().", "on() | x <- R(), Id(x), not acked().");
    let beaten = beaten
        + " a()@next <- a(), not on(). b()@next <- b(), not on(). #persist d.
        c()@next <- c(), not on().";
    calm(&PATIENT.replace("TIMER", &beaten), "--nodes 1").exits(1).says("consistent NO");
    let late = PATIENT.replace("TIMER", "Late()@15. gaveUp() <- Late(), not acked().");
    calm(&late, "--nodes 1").exits(1).says("consistent NO");
    let endless = PATIENT.replace("TIMER", &counter.replace("12", "5000"));
    calm(&endless, "--nodes 1").exits(3).says("More steps go on mattering");
}

#[test]
fn a_merge_takes_back_what_one_run_does() {
    let scratch = Scratch::new();
    let timer = "t(0) <- Start(). t(i + 1)@next <- t(i), i < N, not acked(). gaveUp() <- t(N).";
    let searches = [
        (VOTES.to_owned(), "", 1),
        (RACE.replace("GUARD", "Node(z), not Id(z), y != z"), "", 1),
        (PATIENT.replace("TIMER", &timer.replace('N', "12")), "--nodes 1", 1),
        (PATIENT.replace("TIMER", &timer.replace('N', "5000")), "--nodes 1", 3),
        (r#"#input R/1. #node a. T(u) <- R(u). T(u) | "a" <- R(u)."#.to_owned(), "--nodes 2", 3),
    ];
    for (program, flags, status) in searches {
        let [one, two] = ["1/2", "2/2"].map(|shard| {
            let part = calm(&program, &format!("{flags} --shard {shard}")).exits(0);
            scratch.write(&shard[..1], part.stdout)
        });
        let whole = calm(&program, flags).exits(status);
        assert_eq!(run(&["calm", "--merge", &one, &two]).exits(status).stdout, whole.stdout);
    }
}

#[test]
fn json_has_the_caveats_of_the_text() {
    let flood = r#"#input R/1. #persist T. T(u) | y <- R(u), Node(y). #never "three": T(3)."#;
    let report = calm(flood, "--format json").exits(0).json();
    assert!(kinds(&report).contains(&"unjudged-properties"), "{report}");
    let remark = report["verdicts"]["coordination-free"]["remark"].as_str().unwrap();
    let obstacle = report["classes"]["oblivious"]["obstacles"][0].as_str().unwrap();
    calm(flood, "").says(remark).says(obstacle);
}
