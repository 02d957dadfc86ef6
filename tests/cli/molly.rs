//! Molly's dialect under both meanings: where it differs from the native language, its slips, and
//! the passes that are not earned.

use serde_json::json;

use crate::harness::{Outcome, run, run_with_input};

fn faults(text: &str, flags: &str) -> Outcome {
    run_with_input(&["faults", "-"].into_iter().chain(flags.split(' ')).collect::<Vec<_>>(), text)
}

fn check(text: &str, flags: &str) -> Outcome {
    let fixed = ["-", "--dialect", "molly", "--require", "properties", "--horizon", "4"];
    run_with_input(&fixed.into_iter().chain(flags.split(' ')).collect::<Vec<_>>(), text)
}

/// Both commands refuse `text` on the nodes a, b and c, with these words.
fn is_refused(text: &str, words: &str) {
    faults(text, "-N a,b,c").exits(2).complains(words);
    check(text, "--nodes a,b,c").exits(2).complains(words);
}

/// `rules`, with the claim that `body` holds at the node a. There, `p` has 1 and 2, and `q` has 3.
fn claim(rules: &str, body: &str) -> String {
    format!(
        r#"n("a")@1; p("a", 1)@1; p("a", 2)@1; q("a", 3)@1;
           n(N)@next :- n(N); p(N, X)@next :- p(N, X); q(N, X)@next :- q(N, X);
           {rules} pre(N) :- n(N); post(N) :- n(N), {body};"#
    )
}

/// `body` holds in the end under both meanings, with no fault.
fn holds(rules: &str, body: &str) {
    faults(&claim(rules, body), "-N a,b,c -f 0").exits(0);
    check(&claim(rules, body), "--nodes a,b,c").exits(0);
}

#[test]
fn the_aggregates_of_a_head_range_over_its_tuples_together() {
    let bids = r#"own("a", "x", 5)@1; own("b", "y", 5)@1; own("c", "z", 5)@1;
        bid("a", Who, V)@async :- own(N, Who, V); bid(N, Who, V)@next :- bid(N, Who, V);
        stat(N, count<Who>, sum<V>) :- bid(N, Who, V);
        pre(N) :- bid(N, _, _); post(N) :- stat(N, _, S), S > 4, S != 10;"#;
    faults(bids, "-N a,b,c -t 2 -f 2").exits(1).says("→ a is lost at time 1");
    check(bids, "--nodes a,b,c").exits(0);
    check(bids, "--nodes a,b,c --lose 1").exits(1);

    holds("s(N, count<Y>, max<X>) :- p(N, X), q(N, Y);", "s(N, 2, 2)");
    holds("s(N, sum<Y>) :- p(N, X), q(N, Y);", "s(N, 3)");
}

#[test]
fn the_aggregate_rules_of_a_head_share_their_matches() {
    let counts = "c(N, count<X>) :- p(N, X); c(N, count<Y>) :- q(N, Y);";
    holds(counts, "c(N, 3), notin c(N, 2), notin c(N, 1)");
    holds("c(N, min<X>) :- q(N, X); c(N, max<X>) :- p(N, X);", "c(N, 1), c(N, 3), notin c(N, 2)");
    holds("c(N, count<X>) :- p(N, X); c(N, X) :- q(N, X);", "c(N, 2), c(N, 3)");
    let apart = r#"c(N, "p", count<X>) :- p(N, X); c(N, "q", count<X>) :- q(N, X), p(N, Y);"#;
    holds(apart, r#"c(N, "p", 2), c(N, "q", 1)"#);
    // The protocol itself reads it here, and not only `post`.
    holds(&format!("{counts} kept(N, C)@next :- c(N, C);"), "kept(N, 3)");

    for second in ["p(N, X)", "q(N, Y), p(N, X)"] {
        let rules = format!("c(N, count<X>) :- p(N, X), q(N, Y); c(N, count<X>) :- {second};");
        is_refused(&claim(&rules, "c(N, 2)"), "do not line up");
    }
    is_refused(&claim(&format!(r#"{counts} c_vars("a", 9)@1;"#), "c(N, 3)"), "`c_vars`");
}

#[test]
fn a_sent_aggregate_is_taken_over_all_that_arrives() {
    let sends = |head: &str, body: &str| {
        let rule = format!("{head}@async :- v(Me, To, X);");
        claim(&format!(r#"v("b", "a", 1)@1; v("c", "a", 2)@1; {rule} {body}"#), "ok(N)")
    };
    let merged = sends("c(To, sum<X>)", "ok(N) :- c(N, 3);");
    faults(&merged, "-N a,b,c -t 2 -f 0").exits(0);
    faults(&merged, "-N a,b,c -t 2 -f 2").exits(1);
    check(&merged, "--nodes a,b,c").exits(2).complains("at the addressee");

    let each = sends("c(To, Me, sum<X>)", r#"ok(N) :- c(N, "c", 2); ok(N)@next :- ok(N);"#);
    faults(&each, "-N a,b,c -f 0").exits(0);
    check(&each, "--nodes a,b,c").exits(0);
}

#[test]
fn a_variable_that_is_repeated_under_notin_keeps_the_equality() {
    let link = r#"go("b")@1; n("a")@1; n(N)@next :- n(N); link("a", 1, 2)@2;
        ok("a")@async :- go(N); pre(N) :- n(N), notin link(N, X, X); post(N) :- ok(N);"#;
    faults(link, "-N a,b -t 2 -f 2").exits(1).says("b → a is lost at time 1");

    let pairs = "pq(N, X, Y) :- p(N, X), q(N, Y); pp(N, X, Y) :- p(N, X), p(N, Y);";
    holds(pairs, "notin pq(N, X, X)");
    holds(&format!("{pairs} r(N)@next :- n(N), notin pq(N, X, X);"), "r(N)");
    holds(&format!("{pairs} r(N)@next :- n(N), notin pp(N, X, X);"), "notin r(N)");
    holds(r#"e("a", 1, 2)@1; e("a", 2, 2)@2;"#, "notin e(N, X, X)@1, notin crash(Y, Y, _)");
    // The negated fact need not lie at a node.
    holds(r#"e("far", 2, 2)@1; r(N) :- n(N), notin e(_, X, X)@1;"#, "notin r(N)");
    is_refused(&claim("", "notin p(N, X), notin q(N, X)"), "joins two `notin` atoms");
}

#[test]
fn a_backslash_escapes_the_next_character() {
    let given = |text: &str| format!(r#"s("a", "{text}")@1;"#);
    holds(&given(r"x\ty"), "s(N, \"x\ty\")@1");
    holds(&given(r"\q"), r#"s(N, S)@1, S == "q""#);
    holds(&given(r"\\"), r#"s(N, S)@1, S > "[", S < "]""#);
    is_refused(&claim(&given(r"x\"), "n(N)"), "ends with a backslash");
}

#[test]
fn an_absolute_time_reaches_one_tick_past_the_end() {
    let sent = claim(r#"go("b")@2; got("a")@async :- go(N);"#, "got(N)@3");
    faults(&sent, "-N a,b -t 2 -f 2").exits(0);
    faults(&sent, "-N a,b -t 2 -f 3").exits(1).says("b → a is lost at time 2");
    let calm = |time| claim("", &format!("notin crash(N, _, _)@{time}"));
    faults(&calm(3), "-N a,b -c 1").exits(1);
    faults(&calm(4), "-N a,b -c 1 -t 3").exits(0);
}

#[test]
fn mollys_own_names_and_mixed_types_are_refused() {
    is_refused(&claim("", "p(N, NRESERVED)"), "for the time");
    is_refused(&claim(r#"clock("a", "a", 1)@2;"#, "n(N)"), "`clock` is built in");
    let mixed = [
        ("", r#"notin p(N, "1")"#),
        ("", r#"p(N, X), X < "100""#),
        (r#"s("a", "3")@1;"#, "q(N, X), notin s(N, X)"),
        ("to(X)@async :- p(N, X);", "notin to(N)"),
    ];
    for (rules, body) in mixed {
        is_refused(&claim(rules, body), "an integer and a string");
    }
}

/// One send, which a lost message breaks.
const BROADCAST: &str = r#"
    peer("a", "b")@1; peer("a", "c")@1; peer(N, P)@next :- peer(N, P);
    bcast("a", "news")@1; bcast("a", "Gossip")@1;
    log(N, M) :- bcast(N, M); log(N, M)@next :- log(N, M);
    log(P, M)@async :- bcast(N, M), peer(N, P);
    missing(N, Item) :- log(N, Item), peer(N, P), notin log(P, Item);
    pre(N, M) :- log(N, M); post(N, M) :- log(N, M), notin missing(N, M);"#;

#[test]
fn a_slip_is_refused() {
    faults(BROADCAST, "-N a,b,c").exits(1);
    let slips = [
        ("notin missing", "notin mising", "did you mean `missing`?"),
        ("notin missing", "notin absent", "`#input absent/2;`"),
        ("peer(N, P), notin", "neighbour(N, P), notin", "`neighbour` is read"),
        ("log(N, M)@next :- log", "lgo(N, M)@next :- lgo", "did you mean `log`?"),
        (r#"peer("a", "b")@1; peer("a", "c")@1;"#, "", "`peer` is read"),
        (r#""news")@1; bcast("a", "Gossip")@1"#, r#""news")@0"#, "from time 1 on"),
        ("log(N, M) :- bcast", "x(N) :- y(N); y(N)@next :- x(N); log(N, M) :- bcast", "each other"),
        (r#""c")"#, r#""cc")"#, r#"did you mean "c"?"#),
        (r#"peer("a", "c")"#, r#"peer("A", "c")"#, r#"did you mean "a"?"#),
        (r#"peer("a", "c")"#, r#"peer("far", "c")"#, "no rule fires there"),
        ("notin log(P, Item)", "notin log(P, Itme)", "did you mean `Item`?"),
        ("notin log(P, Item)", "notin log(P, Gossip)", r#"write "Gossip""#),
        ("notin log(P, Item)", "notin log(P, News)", r#"write "news""#),
        ("notin missing(N, M)", r#"notin missing(N, "nwes")"#, "did you mean `news`?"),
        ("notin missing(N, M)", r#"notin missing("aa", M)"#, "did you mean `a`?"),
        ("notin missing(N, M)", "notin missing(N, \"ne\u{200b}ws\")", "look alike"),
        ("pre(N, M) :-", "#output lgo; pre(N, M) :-", "did you mean `log`?"),
        ("pre(N, M) :-", "#output bcast; pre(N, M) :-", "no rule derives the output"),
    ];
    for (right, wrong, words) in slips {
        assert!(BROADCAST.contains(right), "{right}");
        is_refused(&BROADCAST.replacen(right, wrong, 1), words);
    }
}

#[test]
fn what_only_resembles_a_slip_loads_with_no_warning() {
    let ordinary = [
        "timer_on(N)@next :- log(N, _), notin cancel(N);",
        r#"ack(N, "ack") :- log(N, _); calm(N) :- ack(N, _), notin nack(N, _), notin ack(N, "nack");"#,
        "#input muted/1; quiet(N) :- muted(N);",
        r#"log("nowhere", M)@async :- bcast(N, M);"#,
        r#"watch("test", "test")@1; watched(N, M) :- watch(N, M);"#,
        r#"other(N) :- log(N, "rumour"), peer(N, C), peer(N, Peer), peer(N, Peer2);"#,
    ];
    for rules in ordinary {
        let outcome = faults(&format!("{BROADCAST} {rules}"), "-N a,b,c").exits(1);
        assert_eq!(outcome.stderr, "", "{rules}");
    }
}

#[test]
fn a_pre_that_lacks_its_post_with_no_fault_is_no_pass() {
    let unmet = r#"want("a", "x")@1; want("c", "x")@1; want(N, M)@next :- want(N, M);
        log("a", "x")@1; log(N, M)@next :- log(N, M);
        pre(N, M) :- want(N, M); post(N, M) :- log(N, M);"#;
    faults(unmet, "-N a,b,c").exits(3).says("`post` has nothing to match pre(c, x)");
    let report = faults(unmet, "-N a,b,c --all --format json").exits(3).json();
    assert_eq!(report["counterexample"], "unknown");
    assert_eq!(report["unmet"], json!([["pre", "c", "x"]]));
    assert!(report["reason"].as_str().unwrap().contains("pre(c, x)"));
    let swept = faults(unmet, "-N a,b,c --sweep --timeout 1 --format json").exits(3).json();
    assert_eq!(swept.get("cleared"), None);
    check(unmet, "--nodes a,b,c").exits(1);

    // A counterexample to the rest of `post` still counts.
    let both = format!(r#"{BROADCAST} pre("b", "more")@3;"#);
    faults(&both, "-N a,b,c").exits(1).says("nothing to match pre(b, more)");

    let commit = |flags: &[&str]| {
        run(&[&["faults", "examples/molly/two_phase.ded", "-Nm,x,y,z", "-c1"], flags].concat())
    };
    commit(&[]).exits(3);
    commit(&["-t6"]).exits(1);
    commit(&["--sweep", "--timeout", "600"]).exits(1);
}

#[test]
fn a_pre_that_holds_in_no_run_is_no_pass() {
    let after_a_crash =
        |rules: &str| format!(r#"n("a")@1; n(N)@next :- n(N); post(N, 0) :- n(N); {rules}"#);
    let goal = after_a_crash("pre(N, 0) :- n(N), crash(N, _, _);");
    let report = faults(&goal, "-N a,b --format json").exits(3).json();
    assert_eq!((&report["counterexample"], &report["vacuous"]), (&json!("unknown"), &json!(true)));
    faults(&goal, "-N a,b -c 1").exits(0);
    check(&goal, "--nodes a,b").exits(3);
    check(&goal, "--nodes a,b --crash 1").exits(0);
    let swept = faults(&goal, "-N a,b --sweep --timeout 1 --format json").exits(3).json();
    assert_eq!(swept.get("cleared"), None);

    // `pre` holds only of a tuple that `post` lacks with no fault, so Molly has nothing to check.
    let other = "pre(N, 1) :- n(N), crash(N, _, _);";
    faults(&after_a_crash(other), "-N a,b -c 1").exits(3);
    faults(&after_a_crash(&format!("{other} post(N, 1) :- pre(N, 1);")), "-N a,b -c 1").exits(0);
}

#[test]
fn the_default_end_of_time_hides_no_time_that_the_program_names() {
    for (rules, body) in
        [(r#"late("a")@7;"#, "notin late(N)"), ("old(N) :- n(N)@5;", "notin old(N)")]
    {
        let program = claim(rules, body);
        faults(&program, "-N a").exits(3).says("but the program names time");
        faults(&program, "-N a -t 3").exits(0);
    }
}
