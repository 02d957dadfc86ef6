//! `--only`, `#only` and `--fail-fast`, and that no question starves another.

use serde_json::{Value, json};

use crate::harness::{Outcome, run_with_input};

/// Inconsistent, with one property that holds, one that fails and one about lassos that holds.
const RACE: &str = r#"
    #output T.  #persist T, done.
    A() | x <- Id(x), Start().  B() | x <- Id(x), Start().
    T() <- A(), B().  done() <- A().
    #never "late, or lost": finally not done()@x.
    #never "together": T().
    #sometimes "apart": A(), not B()."#;

/// No solver shows that 15 pigeons fit no 14 holes, while any run shows two in one.
const PIGEONS: &str = r#"
    #output clash.  #require properties.  Pigeon(1..15).  Hole(1..14).
    put(p, h) | x <- Start(), Pigeon(p), Hole(h), Id(x).
    placed(p) <- put(p, _).
    clash() <- put(p, h), put(q, h), p < q.
    left() <- Pigeon(p), not placed(p).
    #never "hard": Id(_), not clash(), not left().
    #never "easy": clash()."#;

fn check(program: &str, flags: &[&str]) -> Outcome {
    run_with_input(&[&["-", "--horizon", "6"], flags].concat(), program)
}

/// The exit status, then `consistent`, `tolerant` and each property.
fn verdicts(program: &str, flags: &[&str]) -> (i32, String) {
    let outcome = check(program, &[flags, &["--format", "json"]].concat());
    let report = outcome.json();
    let properties = report["properties"].as_array().unwrap().iter().map(|one| &one["holds"]);
    let all = [&report["consistent"], &report["tolerant"]].into_iter().chain(properties);
    (outcome.status, all.map(|verdict| verdict.as_str().unwrap()).collect::<Vec<_>>().join(" "))
}

#[test]
fn what_is_left_out_is_unknown_and_never_decides() {
    for (only, status, expected) in [
        ("consistent,tolerant,properties", 1, "no n/a yes no yes"),
        ("consistent", 1, "no unknown unknown unknown unknown"),
        ("tolerant", 1, "no n/a unknown unknown unknown"),
        ("properties", 1, "unknown unknown yes no yes"),
        ("apart", 0, "unknown unknown unknown unknown yes"),
        ("late, or lost", 0, "unknown unknown yes unknown unknown"),
        ("apart, late, or lost", 0, "unknown unknown yes unknown yes"),
    ] {
        for encoding in ["tuned", "literal"] {
            let found = verdicts(RACE, &["--only", only, "--encoding", encoding]);
            assert_eq!(found, (status, expected.to_owned()), "{only}, {encoding}");
        }
    }
    let repeated = verdicts(RACE, &["--only", "apart", "--only", "together"]);
    assert_eq!(repeated, (1, "unknown unknown unknown no yes".to_owned()));
}

#[test]
fn the_report_says_what_was_not_asked() {
    check(RACE, &["--only", "apart"])
        .exits(0)
        .says("consistent not asked tolerant not asked")
        .says(r#"not asked #never "together""#)
        .says("decided by the properties that were asked");
    let report = check(RACE, &["--only", "late, or lost", "--format", "json"]).json();
    assert_eq!(report["not_asked"], json!(["consistent", "tolerant", "together", "apart"]));
    assert_eq!(report["required"], json!(["properties"]));
    for side in ["causal", "sz"] {
        assert_eq!(report[side], json!({"complete": false, "outputs": []}));
    }
}

#[test]
fn if_nothing_that_is_asked_is_required_then_all_that_is_asked_is() {
    check(RACE, &["--require", "properties", "--only", "consistent"]).exits(1);
    check(RACE, &["--require", "properties", "--only", "consistent,apart"]).exits(0);
    check(RACE, &["--require", "tolerant", "--only", "together"]).exits(1);
}

#[test]
fn the_flag_overrides_the_directive() {
    let program = format!(r#"{RACE} #only "apart"."#);
    assert_eq!(verdicts(&program, &[]), (0, "unknown unknown unknown unknown yes".to_owned()));
    check(&program, &["--only", "together"]).exits(1);
    run_with_input(&["diff", "-", "--horizon", "6"], &program).exits(1);
}

#[test]
fn a_name_that_asks_nothing_is_refused() {
    check(RACE, &["--only", "togther"]).exits(2).complains(r#"the nearest is "together""#);
    check(RACE, &["--only", "apart,tolerent"]).exits(2).complains(r#"the nearest is "tolerant""#);
    check(RACE, &["--only", ""]).exits(2);
    check("T(x) <- Id(x).", &["--only", "properties"]).exits(2).complains("`--only` asks for");
    check("T(x) <- Id(x). #only properties.", &[]).exits(2).complains("`#only` asks for");
}

#[test]
fn a_property_alone_still_needs_a_lasso_and_sound_arithmetic() {
    let counter = r#"n(0)@0. n(k + 1)@next <- n(k). #never "p": finally n(k), k < 0."#;
    assert_eq!(verdicts(counter, &["--only", "p"]), (3, "unknown unknown unknown".to_owned()));
    let division = r#"Z(0). q(1 / z) <- Z(z). #never "p": Z(1)."#;
    check(division, &["--only", "p"]).exits(2).complains("division by zero");
}

#[test]
fn a_failure_ends_the_work_behind_a_hard_question_on_any_number_of_threads() {
    for threads in ["1", "2"] {
        let flags = ["--fail-fast", "--threads", threads, "--format", "json"];
        let report = check(PIGEONS, &flags).exits(1).json();
        assert_eq!(report["properties"][0]["holds"], "unknown");
        assert_eq!(report["properties"][1]["holds"], "no");
        assert_eq!(report["stopped"], Value::Null);
        assert_eq!(report["notes"][0]["kind"], "fail-fast");
    }
}

#[test]
fn a_witness_gives_no_pass_while_arithmetic_may_still_fail() {
    let program = format!(
        r#"{PIGEONS} Z(0). bad(1 / z) <- Z(z), not clash(), not left(). #sometimes "p": clash()."#
    );
    check(&program, &["--only", "p", "--timeout", "1"]).exits(3);
}

#[test]
fn a_property_that_is_not_asked_is_not_grounded() {
    let program = r#"R(1..200). m(v) | x <- R(v), Id(x), Start(). #never "small": m(0).
        #never "huge": m(a), m(b), m(c), m(d), m(e), a < b, b < c, c < d, d < e."#;
    check(program, &["--only", "small"]).exits(0);
}

#[test]
fn a_failure_that_needs_a_fault_ends_the_work_too() {
    let program = r#"#node a, b. #persist got. got() <- m(). m() | "b" <- Start(), Id("a").
        #never "lost": finally not got()@"b"."#;
    check(program, &["--fail-fast", "--only", "lost"]).exits(0);
    check(program, &["--fail-fast", "--only", "lost", "--lose", "2"]).exits(1).says("(lost)");
}

#[test]
fn the_next_command_asks_for_the_failure_that_was_found() {
    check(PIGEONS, &["--fail-fast", "--only", "properties"])
        .says("dedalus-sm check - --horizon 6 '--only=easy' --html report.html");
}

#[test]
fn only_a_required_failure_with_a_witness_ends_the_work() {
    let flags = ["--fail-fast", "--threads", "1"];
    let unmet = RACE
        .replace("A(), not B()", "T(), not done()")
        .replace(": T().", ": T(), not A(), not done().");
    let found = verdicts(&unmet, &[&flags[..], &["--require", "properties"]].concat());
    assert_eq!(found, (1, "no n/a yes yes no".to_owned()));
    let sz = include_str!("../../examples/nonemptiness.ded");
    assert_eq!(verdicts(sz, &flags), (1, "yes no".to_owned()));
}

/// With negation ignored, the five counters take millions of values together.
#[test]
fn a_program_that_cannot_be_grounded_still_gets_its_witnesses() {
    let program = r#"
        #output w.  w(0, 0, 0, 0, 0)@0.  tick() | x <- Id(x).  off() <- tick().
        w(a + 1, b, c, d, e)@next <- w(a, b, c, d, e).
        w(a, b + 1, c, d, e)@next <- w(a, b, c, d, e), tick(), not off().
        w(a, b, c + 1, d, e)@next <- w(a, b, c, d, e), tick(), not off().
        w(a, b, c, d + 1, e)@next <- w(a, b, c, d, e), tick(), not off().
        w(a, b, c, d, e + 1)@next <- w(a, b, c, d, e), tick(), not off().
        #never "three": w(a, _, _, _, _), a + 1 == 4."#;
    let flags = ["-", "--horizon", "200", "--only", "three", "--fail-fast", "--threads", "1"];
    run_with_input(&flags, program).exits(1).says("but a run has w(3, 0, 0, 0, 0)");
}
