//! `mpc`: the survey's examples, and the witnesses of each no.

use itertools::Itertools;
use serde_json::json;

use crate::harness::{Outcome, Scratch, run_words};

/// `@` stands for the folder of the examples.
fn mpc(line: &str) -> Outcome {
    run_words(&format!("mpc {}", line.replace('@', "examples/mpc/")))
}

#[test]
fn survey_3_2_hypercube_is_correct_for_the_triangle() {
    let scratch = Scratch::new();
    let policy = scratch.path("cube.ded");
    let report = mpc(&format!("shares @triangle.dl --servers 8 --out {policy} --format json"));
    let report = report.exits(0).json();
    assert_eq!(
        [&report["tau"], &report["shares"]],
        [&json!(1.5), &json!({"x": 2, "y": 2, "z": 2})]
    );
    mpc(&format!("correct @triangle.dl --policy {policy} --const values=6")).exits(0);

    let slip =
        scratch.read("cube.ded").replacen("Server(h1 mod 2, _, h3", "Server(h3 mod 2, _, h1", 1);
    let (policy, witness) = (scratch.write("slip.ded", slip), scratch.path("witness.ded"));
    mpc(&format!("correct @triangle.dl --policy {policy} --out {witness}")).exits(1);
    mpc(&format!("correct @triangle.dl --policy {policy} --instance {witness}")).exits(1);
}

#[test]
fn survey_4_1_gives_h_a_a() {
    let line = "correct @cycle.dl --policy @cycle-policy.ded --instance @cycle-instance.ded";
    let report = mpc(&format!("{line} --format json")).exits(0).json();
    assert_eq!(report["instances"][0]["nodes"]["k1"]["answer"], json!([["H", "a", "a"]]));
    assert_eq!(report["instances"][0]["nodes"]["k2"]["answer"], json!([["H", "a", "c"]]));
    mpc(&format!("{line} --const policy=2")).exits(1).says("no node answers H(a, a)");
}

#[test]
fn survey_4_3_and_4_5_need_only_minimal_valuations_to_meet() {
    let report = mpc("correct @loop.dl --policy @loop-policy.ded --valuations --format json");
    let report = report.exits(0).json();
    let listed = report["valuations"].as_array().unwrap().iter().map(|it| &it["values"]);
    let listed = listed.collect_vec();
    assert!(listed.contains(&&json!({"x": "a", "y": "a", "z": "a"})));
    assert!(!listed.contains(&&json!({"x": "a", "y": "b", "z": "a"})));
}

#[test]
fn survey_4_11_has_five_transfers_and_a_policy_against_each_other_pair() {
    let scratch = Scratch::new();
    for (from, to) in (1..=4).cartesian_product(1..=4).filter(|(from, to)| from != to) {
        let holds = [(3, 1), (3, 2), (3, 4), (1, 2), (4, 2)].contains(&(from, to));
        let policy = scratch.path(&format!("{from}{to}.ded"));
        mpc(&format!("transfer @q{from}.dl @q{to}.dl --out {policy}")).exits(i32::from(!holds));
        if !holds {
            mpc(&format!("correct @q{from}.dl --policy {policy}")).exits(0);
            mpc(&format!("correct @q{to}.dl --policy {policy}")).exits(1);
        }
    }
}

#[test]
fn with_negation_soundness_and_completeness_stand_apart() {
    let report = mpc("correct @difference.dl --policy @loop-policy.ded --format json");
    let report = report.exits(1).json();
    assert_eq!([&report["sound"], &report["complete"]], ["no", "yes"]);
}

#[test]
fn a_transfer_says_how_many_values_it_needs() {
    let scratch = Scratch::new();
    let triangle = scratch.write("triangle.dl", "H() <- R(x, y), R(y, z), R(z, x).");
    let edge = scratch.write("edge.dl", "H() <- R(x, y).");
    mpc(&format!("transfer {triangle} {edge}")).exits(0).says("with 3 values or more");
    let loops = scratch.write("loops.ded", "Value(1..2). R(u, u) <- Value(u).");
    mpc(&format!("correct {triangle} --policy {loops}")).exits(0);
    mpc(&format!("correct {edge} --policy {loops}")).exits(1);
}

#[test]
fn a_witness_has_only_the_values_of_the_policy() {
    let scratch = Scratch::new();
    let query = scratch.write("q.dl", "H(x) <- R(x), not S(9).");
    let policy = scratch.write("p.ded", "Value(1..2). R(u) <- Value(u). S(u) <- Value(u).");
    mpc(&format!("correct {query} --policy {policy}")).exits(0);
}

#[test]
fn a_table_gives_one_instance() {
    let scratch = Scratch::new();
    let line = |rows| {
        let table = scratch.write("r.csv", rows);
        format!("correct @difference.dl --policy @loop-policy.ded --no-header --facts R={table}")
    };
    mpc(&line("a,b\nb,a\n")).exits(1);
    mpc(&line("a,b\n")).exits(0);
    mpc(&line("a,z\n")).exits(2).complains("none of the policy's values");
}

#[test]
fn a_query_outside_a_theorem_is_refused_at_its_rule() {
    let scratch = Scratch::new();
    let recursive = scratch.write("r.dl", "H(x, y) <- R(x, y).\nH(x, y) <- H(x, z), R(z, y).");
    let equal = scratch.write("e.dl", "H(x, y) <- R(x), S(y), x == y.");
    for (line, place) in [
        (format!("shares {equal} --servers 4"), "e.dl:1"),
        (format!("correct {recursive} --policy @loop-policy.ded"), "r.dl:2"),
        ("transfer @difference.dl @loop.dl".into(), "difference.dl:2"),
        ("shares @difference.dl --servers 4".into(), "difference.dl:2"),
    ] {
        mpc(&line).exits(2).complains("error[condition]").complains(place);
    }
}

#[test]
fn a_cascade_of_joins_takes_two_rounds() {
    let report = mpc("load @cascade.ded --format json").exits(0).json();
    let rounds = json!([{"k0": 4, "k1": 4, "k2": 4}, {"k0": 2, "k1": 1, "k2": 1}]);
    assert_eq!(report["rounds"], rounds);
    mpc("load @cascade.ded --horizon 1").exits(3);
}
