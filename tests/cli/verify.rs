//! `verify`: each kind of fault, each kind of doubt, and logs that are bad input.

use serde_json::{Value, json};

use crate::harness::{Outcome, Scratch, run, run_with_input};

/// `a` asks `b` once, and `b` answers each question.
pub const ASK: &str = "\
ask(x) | y   <- Start(), Id(x), Peer(y).
answer() | x <- ask(x).
done()       <- answer().
#persist done.
#output done.
#node a { Peer(b). }
#node b.
";

const NONEMPTINESS: &str = "tests/cases/nonemptiness.ded";

pub fn verify(program: &str, log: &str, flags: &[&str]) -> Outcome {
    let scratch = Scratch::new();
    let file = match program.ends_with(".ded") {
        true => program.to_owned(),
        false => scratch.write("program.ded", program),
    };
    run_with_input(&[&["verify", &file, "--trace", "-"], flags].concat(), log)
}

pub fn lines(steps: &[Value]) -> String {
    steps.iter().map(|step| format!("{step}\n")).collect()
}

pub fn receives(node: &str, step: usize, fact: Value) -> Value {
    json!({"node": node, "step": step, "received": [fact]})
}

pub fn idles(node: &str, step: usize) -> Value {
    json!({"node": node, "step": step, "received": []})
}

#[track_caller]
fn rejects(
    program: &str,
    steps: &[Value],
    flags: &[&str],
    kind: &str,
    (node, step): (&str, u64),
) -> Value {
    let flags = [flags, &["--format", "json"]].concat();
    let verdict = verify(program, &lines(steps), &flags).exits(1).json();
    let found = ["accepted", "kind", "node", "step"].map(|key| verdict[key].clone());
    assert_eq!(found, [json!("no"), json!(kind), json!(node), json!(step)], "{verdict}");
    verdict
}

#[test]
fn the_solver_fills_in_a_node_that_logged_nothing() {
    let log = lines(&[json!({"node": "a", "step": 2, "facts": [["done"]]})]);
    verify(ASK, &log, &[]).exits(0).says("1 step of 1 of the 2 nodes").says(" of b. If the log");
    let witness = verify(ASK, &log, &["--format", "json"]).json()["witness"].to_string();
    verify(ASK, &witness, &["--complete"]).exits(0);
    verify(ASK, &log, &["--complete"]).exits(1);
}

#[test]
fn a_message_that_is_never_sent() {
    let forged = [idles("a", 0), receives("b", 0, json!(["ask", "b"]))];
    for flags in [&[][..], &["--complete"], &["--semantics", "sz"]] {
        rejects(ASK, &forged, flags, "never-sent", ("b", 0));
    }
    insta::assert_snapshot!(verify(ASK, &lines(&forged), &[]).stdout);
}

#[test]
fn a_message_that_is_received_twice_though_its_sender_logged_nothing() {
    let twice = [receives("a", 1, json!(["answer"])), receives("a", 3, json!(["answer"]))];
    assert_eq!(rejects(ASK, &twice, &[], "received-twice", ("a", 3))["sz_only"], false);
    insta::assert_snapshot!(verify(ASK, &lines(&twice), &[]).stdout);
}

#[test]
fn a_message_from_the_future_is_legal_under_sz_only() {
    let early = [receives("a", 0, json!(["answer"])), receives("b", 0, json!(["ask", "a"]))];
    assert_eq!(rejects(ASK, &early, &[], "received-before-sent", ("a", 0))["sz_only"], true);
    verify(ASK, &lines(&early), &["--semantics", "sz"]).exits(0);
    insta::assert_snapshot!(verify(ASK, &lines(&early), &[]).stdout);
}

#[test]
fn not_even_under_sz_is_a_message_its_own_only_cause() {
    let (program, ghost) = ("tests/cases/bootstrap.ded", [receives("z", 0, json!(["ghost"]))]);
    rejects(program, &ghost, &["--semantics", "sz"], "own-cause", ("z", 0));
    assert_eq!(rejects(program, &ghost, &[], "received-before-sent", ("z", 0))["sz_only"], false);
    let omen = lines(&[receives("z", 0, json!(["omen"]))]);
    verify("tests/cases/prophecy.ded", &omen, &["--semantics", "sz", "--partial"]).exits(0);
}

#[test]
fn a_fact_that_no_receipts_explain() {
    let forgotten = [
        json!({"observe": ["T"]}),
        json!({"node": "z", "step": 3, "facts": [["T"]]}),
        json!({"node": "z", "step": 5, "facts": []}),
    ];
    assert_eq!(rejects(NONEMPTINESS, &forgotten, &[], "does-not-follow", ("z", 5))["line"], 3);
    insta::assert_snapshot!(verify(NONEMPTINESS, &lines(&forgotten), &[]).stdout);
}

#[test]
fn stated_arrivals_bind() {
    let sends = |arrives: Value| json!({"node": "a", "step": 0, "sent": [{"to": "b", "fact": ["ask", "a"], "arrives": arrives}]});
    let gets = receives("b", 0, json!(["ask", "a"]));
    verify(ASK, &lines(&[sends(json!(0)), gets.clone()]), &[]).exits(0);
    verify(ASK, &lines(&[sends(json!(30))]), &[]).exits(0);
    verify(ASK, &lines(&[sends(json!("lost"))]), &[]).exits(0).says("It loses 1 message");
    rejects(ASK, &[sends(json!("in-flight")), gets], &[], "received-twice", ("b", 0));
    rejects(ASK, &[sends(json!(0)), idles("b", 0)], &[], "not-received", ("b", 0));
    rejects(ASK, &[sends(json!(1)), idles("b", 0)], &["--complete"], "arrives-nowhere", ("a", 0));
}

#[test]
fn a_log_that_more_steps_might_explain_is_unknown() {
    let program = "late() | y <- Go(), Node(y). #node a { Go()@14. } #node b.";
    let log = lines(&[receives("b", 0, json!(["late"]))]);
    verify(program, &log, &[]).exits(3).says("`--horizon`");
    verify(program, &log, &["--horizon", "14"]).exits(3);
    verify(program, &log, &["--horizon", "15"]).exits(0);
    verify(program, &log, &["--horizon", "15", "--timeout", "0"]).exits(3).says("`--timeout`");
}

#[test]
fn values_without_bound_leave_in_doubt_only_what_depends_on_them() {
    let program = format!("{ASK}n(0)@0. n(i + 1)@next <- n(i). tick(i) | y <- n(i), Peer(y).");
    verify(&program, &lines(&[receives("b", 0, json!(["tick", 500]))]), &[]).exits(3);
    rejects(&program, &[receives("b", 0, json!(["ask", "b"]))], &[], "never-sent", ("b", 0));
}

#[test]
fn arithmetic_that_fails_in_the_logged_run_is_an_error() {
    let log = lines(&[idles("n0", 0)]);
    verify("R(0). q(1 / x) <- R(x).", &log, &[]).exits(2).complains("division by zero");
    verify("n(0). n(i + 1) <- n(i).", &log, &[]).exits(3).says("`--max-int`");
}

#[test]
fn a_loop_is_a_claim() {
    let mut lasso = run(&["models", NONEMPTINESS, "--format", "json"]).json();
    verify(NONEMPTINESS, &lasso.to_string(), &["--complete"]).exits(0);
    lasso["loop"]["z"] = json!(0);
    verify(NONEMPTINESS, &lasso.to_string(), &["--complete"]).exits(1).says("cannot repeat");
    verify(NONEMPTINESS, &lasso.to_string(), &[]).exits(1).says("cannot repeat");
}

#[test]
fn a_long_log_is_judged_at_its_fault() {
    let program = "beat(x) | y <- Id(x), Node(y), x != y. #node a, b.";
    let trace =
        run_with_input(&["run", "-", "--steps", "3000", "--format", "json"], program).json();
    let mut steps = trace["steps"].as_array().unwrap().clone();
    steps.iter_mut().for_each(|step| {
        *step = json!({"node": step["node"], "step": step["step"], "received": step["received"]})
    });
    verify(program, &lines(&steps), &["--complete"]).exits(0);
    steps.retain(|step| step["node"] != "b" || step["step"] != 2000);
    steps.push(receives("b", 2000, json!(["beat", "b"])));
    rejects(program, &steps, &[], "never-sent", ("b", 2000));
}

#[test]
fn a_long_log_with_gaps_is_accepted() {
    let program = "examples/retry.ded";
    let mut trace = run(&["run", program, "--steps", "1200", "--format", "json"]).json();
    let steps = trace["steps"].as_array_mut().unwrap();
    steps.retain(|step| step["step"].as_u64().unwrap() % 300 != 1);
    verify(program, &lines(steps), &["--complete"]).exits(0);
}

#[test]
fn a_long_log_of_one_node_is_accepted() {
    let program = "ping() | y <- Start(), Peer(y). ping() | y <- pong(), Peer(y).
                   pong() | y <- ping(), Node(y), Id(x), x != y. #node a { Peer(b). } #node b.";
    let step =
        |step| if step % 9 == 1 { receives("a", step, json!(["pong"])) } else { idles("a", step) };
    let log = (0..1100).map(step).collect::<Vec<_>>();
    verify(program, &lines(&log), &[]).exits(0).says("more steps of b");
}

#[test]
fn a_wrong_step_far_beyond_a_gap_is_found() {
    let program = "beat(x) | y <- Id(x), Node(y), x != y. heard(x)@next <- beat(x).
                   #persist heard. #node a, b.";
    let trace =
        run_with_input(&["run", "-", "--steps", "1500", "--format", "json"], program).json();
    let mut steps = trace["steps"].as_array().unwrap().clone();
    steps.retain(|step| step["step"] != 20);
    let forgetful = steps.iter_mut().find(|step| step["node"] == "b" && step["step"] == 1400);
    forgetful.unwrap()["facts"].as_array_mut().unwrap().retain(|fact| fact[0] != "heard");
    for flags in [&[][..], &["--semantics", "sz"]] {
        let verdict = rejects(program, &steps, flags, "does-not-follow", ("b", 1400));
        assert_eq!(verdict["fact"], json!(["heard", "a"]));
    }
    let scratch = Scratch::new();
    verify(program, &lines(&steps), &["--html", &scratch.path("page.html")]).exits(1);
}

#[test]
fn the_files_of_several_nodes_may_each_say_what_is_observed() {
    let joined = |second: Value| {
        let step = |node| json!({"node": node, "step": 0, "facts": []});
        lines(&[json!({"observe": ["done", "ask"]}), step("a"), second, step("b")])
    };
    verify(ASK, &joined(json!({"observe": ["ask", "done"]})), &[]).exits(0).says("2 steps");
    let other = joined(json!({"observe": ["done"]}));
    verify(ASK, &other, &[]).exits(2).complains("<stdin>:3:").complains("other relations");
    verify(ASK, &other, &["--observe", "done"]).exits(0);
    let nameless = joined(json!({"observe": ["ask", "done"], "step": 1}));
    verify(ASK, &nameless, &[]).exits(2).complains("missing field `node`");
}

#[test]
fn steps_that_count_from_one_get_a_note() {
    let asks = json!({"node": "a", "step": 1, "sent": [{"to": "b", "fact": ["ask", "a"]}]});
    let log = |other| verify(ASK, &lines(&[asks.clone(), idles("a", other)]), &[]).exits(1);
    log(2).says("Steps count from 0.");
    assert!(!log(0).stdout.contains("count from"));
}

#[test]
fn bad_logs_are_refused_with_their_line() {
    let good = format!("{}\n", idles("a", 0));
    let after_good = [
        (r#"{"node": "a", "step": 1, "received": [["ans"#, "cut short"),
        ("step 1 done", "expected value"),
        (r#"{"node": "a", "received": []}"#, "missing field `step`"),
        (r#"{"node": "a", "step": 0}"#, "logged already, on line 1"),
        (r#"{"node": "c", "step": 0}"#, "no node `c`"),
        (r#"{"node": "a", "step": 1, "facts": [["dome"]]}"#, "did you mean `done`?"),
        (r#"{"node": "a", "step": 1, "facts": [["done", 1]]}"#, "takes 0 arguments"),
        (r#"{"node": "a", "step": 1700000000}"#, "the limit on run length"),
    ];
    for (line, cause) in after_good {
        verify(ASK, &format!("{good}{line}"), &[])
            .exits(2)
            .complains("<stdin>:2:")
            .complains(cause);
    }
    verify(ASK, "", &[]).exits(2).complains("<stdin>:1:").complains("empty");
    let blind = r#"{"node": "a", "step": 0, "facts": []}"#;
    for log in [r#"{"observe": ["done"]}"#, r#"{"node": "a", "step": 0}"#, r#"{"steps": []}"#] {
        verify(ASK, log, &[]).exits(2).complains("observes nothing");
    }
    verify(ASK, blind, &["--observe", "Peer"]).exits(2).complains("observes nothing");
    verify(ASK, blind, &["--observe", "dome"]).exits(2).complains("no relation `dome`");
    let trace = format!("{{\"loop\": null,\n\"steps\": [\n{good},\n{}]}}", idles("c", 0));
    verify(ASK, &trace, &[]).exits(2).complains("<stdin>:5:");
}

#[test]
fn an_output_is_allowed_if_a_lasso_has_it() {
    let judge = |program, output: &str, flags: &[&str]| {
        run_with_input(&[&["verify", program, "--output", "-"], flags].concat(), output)
    };
    judge(NONEMPTINESS, r#"[["T"]]"#, &[]).exits(0);
    judge(NONEMPTINESS, r#"[["z", ["T"]]]"#, &[]).exits(0);
    judge(NONEMPTINESS, "[]", &[]).exits(1).says("lacks T()").says("under SZ only");
    judge(NONEMPTINESS, "[]", &["--semantics", "sz"]).exits(0);
    judge(NONEMPTINESS, r#"[["T"]]"#, &["--horizon", "1"]).exits(3);
    judge(NONEMPTINESS, r#"[["A"]]"#, &[]).exits(2).complains("no output relation");
    judge(NONEMPTINESS, "", &[]).exits(2);
}

#[test]
fn the_page_draws_the_run_up_to_the_fault() {
    let (scratch, log) = (Scratch::new(), lines(&[receives("a", 0, json!(["answer"]))]));
    verify(ASK, &log, &["--html", &scratch.path("page.html")]).exits(1);
    assert!(scratch.read("page.html").contains("the run up to the fault"));
}
