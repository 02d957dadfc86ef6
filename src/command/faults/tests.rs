//! The search against a brute force: every set of faults, run on the interpreter.

use std::collections::BTreeSet;

use itertools::Itertools;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::fault::{Bounds, Fault};
use super::findings::{Findings, Outcome, Request};
use super::run::Run;
use super::sweep::faults;
use crate::cancel::CancelToken;
use crate::data::{NodeId, Ordered, Relation};
use crate::load::Loader;
use crate::program::Lockstep;
use crate::query::{Error, Options, Verdict};

fn example(name: &str, nodes: &str) -> Lockstep {
    let path = format!("{}/examples/molly/{name}.ded", env!("CARGO_MANIFEST_DIR"));
    Loader::new().file(path).molly(nodes.split(',')).load_lockstep().unwrap()
}

fn program(text: &str) -> Lockstep {
    Loader::new().text("test", text).molly(["a", "b", "c"]).load_lockstep().unwrap()
}

fn search(lockstep: &Lockstep, bounds: Bounds) -> Result<Findings, Error> {
    let request = Request { bounds, all: true, sweep: false, default_eot: false };
    faults(lockstep, request, &Options::default(), &CancelToken::default())
}

fn run(lockstep: &Lockstep, faults: &[Fault], eot: usize) -> Run {
    Run::new(lockstep, faults, eot, 1000, &CancelToken::default()).unwrap()
}

/// The minimal counterexamples, unless there is no goal.
fn brute_force(lockstep: &Lockstep, bounds: Bounds) -> Option<BTreeSet<Vec<Fault>>> {
    let goals = run(lockstep, &[], bounds.eot).finally(Relation::post());
    let (crashes, omissions): (Vec<_>, Vec<_>) =
        bounds.faults(lockstep).partition(|fault| fault.crashed().is_some());
    let crashes = crashes.into_iter().powerset().take_while(|set| set.len() <= bounds.crashes);
    let crashes = crashes.filter(|set| set.iter().map(|fault| fault.crashed()).all_unique());
    let sets = crashes.cartesian_product(omissions.into_iter().powerset().collect_vec());
    let mut minimal = BTreeSet::<Vec<Fault>>::new();
    for set in
        sets.map(|(crashes, omissions)| [crashes, omissions].concat()).ordered_by_key(Vec::len)
    {
        let covered = minimal.iter().any(|part| part.iter().all(|fault| set.contains(fault)));
        if !covered && !run(lockstep, &set, bounds.eot).unmet().is_disjoint(&goals) {
            minimal.insert(set);
        }
    }
    (!goals.is_empty()).then_some(minimal)
}

/// How many minimal counterexamples there are, once the search and the brute force agree on them.
fn agreed(lockstep: &Lockstep, [eot, eff, crashes]: [usize; 3]) -> Option<usize> {
    let bounds = Bounds { eot, eff, crashes };
    let findings = search(lockstep, bounds).unwrap();
    assert!(findings.verdict() != Verdict::Yes || findings.unmet().is_empty());
    let found = match findings.outcome {
        Outcome::Tolerated | Outcome::Unmet | Outcome::NeverOwed => Some(BTreeSet::new()),
        Outcome::Vacuous => None,
        Outcome::Broken(found) => {
            assert!(found.minimal.is_sorted_by_key(Vec::len));
            assert!(found.minimal.contains(&found.first.faults));
            assert_eq!(found.minimal[0].len(), found.first.faults.len());
            assert_eq!(findings.provenance[0].fact.relation, Relation::post());
            Some(found.minimal.into_iter().collect())
        }
        other => panic!("{other:?}"),
    };
    let text = lockstep.program.sources()[0].text();
    assert_eq!(found, brute_force(lockstep, bounds), "{bounds:?}\n{text}");
    found.map(|sets| sets.len())
}

#[test]
fn the_examples_have_the_counterexamples_of_a_brute_force() {
    let cases = [
        ("send_once", "a,b,c", [4, 2, 0], true),
        ("send_once", "a,b,c", [4, 0, 1], false),
        ("retry", "a,b,c", [4, 2, 0], false),
        ("retry", "a,b,c", [4, 2, 1], true),
        ("relay", "a,b,c", [5, 2, 1], false),
        ("two_phase", "m,x,y,z", [6, 0, 0], false),
        ("two_phase", "m,x,y,z", [6, 0, 2], true),
        ("three_phase", "m,x,y,z", [8, 0, 2], false),
        ("paxos", "a,b,c", [8, 2, 0], false),
    ];
    for (name, nodes, bounds, breaks) in cases {
        let found = agreed(&example(name, nodes), bounds).unwrap();
        assert_eq!(found > 0, breaks, "{name} at {bounds:?}");
    }
}

/// Rules over `p`, `q`, `r` and `s`, of which each deduces only from itself and earlier ones.
fn random_program(random: &mut ChaCha8Rng) -> String {
    const RULES: [&str; 16] = [
        "HEAD(A, V) :- LOWER(A, V), notin peer(X, X);",
        "HEAD(A, V)@next :- ANY(A, V), notin crash(X, X, _)@2;",
        "HEAD(A, V)@next :- HEAD(A, V);",
        "HEAD(A, V)@next :- ANY(A, V), notin ANY(A, V);",
        "HEAD(A, V + 1)@next :- ANY(A, V), V < 2;",
        "HEAD(B, V)@async :- ANY(A, V), peer(A, B);",
        "HEAD(B, V)@async :- ANY(A, V), peer(A, B), notin ANY(A, W);",
        "HEAD_n(B, count<A>)@async :- ANY(A, _), peer(A, B); HEAD(A, V) :- HEAD_n(A, V);",
        "HEAD(A, V) :- LOWER(A, V);",
        "HEAD(B, V) :- HEAD(A, V), peer(A, B), LOWER(B, _);",
        "HEAD(A, V) :- LOWER(A, V), notin LOWER(_, 0);",
        "HEAD(A, max<V>) :- LOWER(A, V);",
        "HEAD_sum(A, sum<V>) :- peer(A, B), LOWER(B, V), notin crash(A, B, _);
         HEAD(A, V) :- HEAD_sum(A, V);",
        "HEAD(A, T) :- peer(A, B), crash(A, B, T);",
        "HEAD(B, 1) :- clock(A, B, 1), peer(A, B), notin LOWER(A, 1);",
        "HEAD(A, V)@next :- ANY(A, V)@1, ANY(A, _);",
    ];
    let mut text = r#"
        peer("a", "b")@1; peer("b", "c")@1; peer("c", "a")@1; peer("a", "c")@1;
        peer(A, B)@next :- peer(A, B); p("a", 0)@1; p("b", 1)@1; p("c", 1)@2;
        p(B, V)@async :- p(A, V), peer(A, B);
    "#
    .to_owned();
    let names = ["p", "q", "r", "s"];
    let post = [
        "post(A, 0) :- s(A, _);",
        "post(A, 0) :- r(A, V), notin q(A, V)@2;",
        r#"post("all", V) :- q(_, V);"#,
    ];
    for head in [1, 1, 1, 2, 2, 2, 3, 3, 3] {
        let mut rule = RULES.choose(random).unwrap().replace("HEAD", names[head]);
        for _ in 0..2 {
            rule = rule.replacen("LOWER", names[random.random_range(0..head)], 1);
            rule = rule.replacen("ANY", names[random.random_range(0..=head)], 1);
        }
        text += &format!("{rule}\n");
    }
    text + r#"#input q/2, r/2, s/2; pre(A, 0) :- peer(A, _); pre("all", V) :- p(_, V);"#
        + post.choose(random).unwrap()
}

#[test]
fn random_programs_have_the_counterexamples_of_a_brute_force() {
    let mut random = ChaCha8Rng::seed_from_u64(6);
    let settings = [[3, 2, 0], [4, 2, 0], [4, 0, 2], [3, 2, 1]].into_iter().cycle();
    let found =
        settings.take(120).map(|bounds| agreed(&program(&random_program(&mut random)), bounds));
    let kinds = found.counts_by(|found| found.map(|sets| sets > 0));
    // A program with no goal has no answer to compare.
    assert!(kinds[&Some(true)] + kinds[&Some(false)] > 60, "{kinds:?}");
    assert!(kinds[&Some(true)] >= 20 && kinds[&Some(false)] >= 10, "{kinds:?}");
}

/// `post` at the end of `rules`, in a run of `eot` ticks with `faults`.
fn post(rules: &str, faults: &[Fault], eot: usize) -> String {
    let lockstep = program(&format!("{rules} pre(X, Y) :- post(X, Y);"));
    let tuples = run(&lockstep, faults, eot).finally(Relation::post());
    tuples.iter().map(|tuple| tuple.iter().join(":")).join(" ")
}

const A: NodeId = NodeId::from_raw_unchecked(0);
const B: NodeId = NodeId::from_raw_unchecked(1);

#[test]
fn a_message_arrives_at_the_next_tick_at_a_node_or_never() {
    let rules = r#"post(To, 1)@async :- to("a", To);
        to("a", "a")@1; to("a", "b")@1; to("a", "c")@1; to("a", "nowhere")@1;"#;
    assert_eq!(post(rules, &[], 2), "a:1 b:1 c:1");
    assert_eq!(post(rules, &[], 3), "");
    assert_eq!(post(rules, &[Fault::Omission { time: 1, from: A, to: B }], 2), "a:1 c:1");
    assert_eq!(post(rules, &[Fault::Crash { time: 1, node: A }], 2), "a:1");
    assert_eq!(post(rules, &[Fault::Crash { time: 1, node: B }], 2), "a:1 b:1 c:1");
}

#[test]
fn a_rule_fires_at_the_node_of_its_first_atom() {
    let facts = r#"p("a")@1; q("elsewhere")@1;"#;
    assert_eq!(post(&format!("{facts} post(Y, X) :- p(X), q(Y);"), &[], 1), "elsewhere:a");
    assert_eq!(post(&format!("{facts} post(Y, X) :- q(Y), p(X);"), &[], 1), "");
    assert_eq!(post(&format!("{facts} post(X, 0) :- notin p(X);"), &[], 1), "b:0 c:0");
}

#[test]
fn the_built_in_relations_tell_of_faults() {
    let crash = [Fault::Crash { time: 2, node: B }];
    assert_eq!(post(r#"post(O, T) :- crash(O, "b", T)@1;"#, &crash, 3), "a:2 b:2 c:2");
    assert_eq!(post(r#"post(To, T) :- clock("b", To, T);"#, &crash, 2), "a:1 b:1 c:1");
    assert_eq!(post(r#"post(To, T) :- clock("b", To, T);"#, &crash, 3), "b:2");
}

#[test]
fn an_absolute_time_is_read_even_before_it_comes() {
    let rules = r#"n("a", 1)@1; n(A, I + 1)@next :- n(A, I);
        post(A, J)@next :- n(A, 1), n(A, J)@3;"#;
    assert_eq!(post(&format!("{rules} post(A, J)@next :- post(A, J);"), &[], 4), "a:3");
}

#[test]
fn arithmetic_that_fails_only_after_a_fault_is_an_error() {
    let lockstep = program(
        r#"go("a")@1; got("b")@async :- go("a"); pre("b", 1)@2; post("b", 1)@2;
           post(B, 1 / 0) :- pre(B, _), notin got(B);"#,
    );
    let found = |eff| search(&lockstep, Bounds { eot: 2, eff, crashes: 0 });
    assert_eq!(found(1).unwrap().verdict(), Verdict::Yes);
    assert!(matches!(found(2), Err(Error::Arithmetic(_))));
}

#[test]
fn values_without_end_give_no_verdict() {
    let lockstep =
        program(r#"post("a", 0)@3; post(A, I + 1) :- post(A, I); pre(A, I) :- post(A, I);"#);
    let found = search(&lockstep, Bounds { eot: 3, eff: 2, crashes: 0 }).unwrap();
    assert!(matches!(found.outcome, Outcome::PastMaxInt { .. }));
}
