//! Likely slips are refused, and the ordinary programs that resemble them load.

use dedalus_sm::Program;

use crate::harness::run_with_input;

/// Each program is refused with the error `code`, which has a place and says these words.
#[track_caller]
fn refused(code: &str, cases: &[(&str, &str)]) {
    for (text, words) in cases {
        let Err(errors) = Program::parse(text) else { panic!("this loads: {text}") };
        let shown = errors.to_string();
        let has = |part: &str| shown.contains(part);
        assert!(has(&format!("error[{code}]")) && has("<text>:") && has(words), "{text}\n{shown}");
    }
}

#[track_caller]
fn load(texts: &[&str]) {
    for text in texts {
        assert_eq!(Program::parse(text).err().map(|errors| errors.to_string()), None, "{text}");
    }
}

const LOCK: &str = r#"
    #output served.
    #persist served, holds.
    request(x) | s <- Start(), Id(x), Server(s), x != s.
    holds() | c    <- request(c).
    served(x)      <- holds(), Id(x).
    Server(server).
    #node server, a, b.
    #never "two holders": holds()@x, holds()@y, x != y."#;

#[test]
fn no_misspelling_makes_a_faulty_lock_pass() {
    let check = |text: &str| run_with_input(&["-", "--require", "properties"], text);
    check(LOCK).exits(1);
    for (right, wrong) in [
        ("<- request(c)", "<- reqest(c)"),
        ("request(x) | s", "reqest(x) | s"),
        ("holds() | c", "hold() | c"),
        ("holds()@y", "Holds()@y"),
        ("Start()", "start()"),
        ("#output served", "#output serve"),
        ("served, holds.", "served, hlods."),
        ("Server(server)", "Server(sever)"),
        ("Server(server)", "Server(Server)"),
        ("request(x) | s", "request(x) | \"sever\""),
        ("holds()@y", "holds()@\"sever\""),
        ("x != s.", "x != \"sever\"."),
    ] {
        assert!(LOCK.contains(right));
        check(&LOCK.replace(right, wrong)).exits(2).complains("<stdin>:");
    }
}

#[test]
fn a_relation_that_can_have_no_facts_is_refused() {
    refused(
        "empty-relation",
        &[
            ("T(x) <- Edge(x, _).", "`#input Edge/2.`"),
            ("done()@next <- Id(_). T() <- not dnoe().", "did you mean `done`?"),
            ("T() <- not Strat().", "did you mean `Start`?"),
            ("T() <- not off().", "never derived or given"),
            ("T() <- Refuses().", "never derived or given"),
            ("#persist held. T() <- held().", "only keep it"),
            ("held()@next <- held(), not Start().", "only keep it"),
            ("p(x)@next <- q(x). q(x) <- p(x), Node(x).", "only keep it"),
            ("R(1). path(u, w) <- path(u, v), R(v), R(w).", "only keep it"),
        ],
    );
    load(&[
        "#input Edge/2. T(x) <- Edge(x, _).",
        "#input held/0. #persist held. T() <- held().",
        "yes() <- not Refuses(). no() <- Refuses().",
        "held()@0. #persist held. T() <- held().",
        "p(1). p(x)@next <- q(x). q(x) <- p(x).",
        "m() | x <- Id(x), m().",
        "m() | x <- Id(x), p(). p() <- m(). #persist p.",
        "odd()@next <- not odd().",
    ]);
}

#[test]
fn an_output_that_no_rule_derives_is_refused() {
    refused(
        "underived-output",
        &[
            ("#output winer. winner(x) <- Id(x).", "did you mean `winner`?"),
            ("#output R. R(1).", "input is no part of an output"),
            ("#output R. #input R/1.", "input is no part of an output"),
            ("#output won. #persist won. win() <- not won().", "only keep"),
        ],
    );
    load(&["#output T. #persist T. T(1)@0."]);
}

#[test]
fn facts_that_go_nowhere_under_nearly_the_right_name_are_refused() {
    refused(
        "misspelt",
        &[
            ("Edge(1, 2). Egde(2, 1). T(u) <- Edge(u, _).", "`#input Egde/2.`"),
            ("#output won. won(1) <- Id(_). wonn(2) <- Id(_).", "`#output wonn.`"),
            ("holds() <- Start(). hold() <- not Start(). #never holds().", "write `holds`"),
            ("Token()@0. token() | x <- token(), Id(x).", "write `token`"),
        ],
    );
    load(&[
        "Edge(1, 2). Edge2(2, 1). Edges(1). T(u) <- Edge(u, _).",
        "#output T. vote() <- Start(). voted() <- vote(). T() <- vote().",
        "#output T. ack() <- Start(). nack() <- not Start(). T() <- ack().",
        "voter(x) <- Node(x). voters(count<x>) <- voter(x). #sometimes voter(_).",
        "send() <- Start(). sent()@next <- send(). #sometimes send().",
        "Leader(a). leader(x) <- Id(x). T() <- leader(_).",
    ]);
}

#[test]
fn a_variable_that_was_meant_as_a_string_is_refused() {
    refused(
        "bare-string",
        &[
            (r#"d("commit") <- Start(). d("abort") <- Id(_). #sometimes d(commit)."#, "\"commit\""),
            ("T() <- A(yes), B(yes). A(no). B(no). Options(yes). Options(no).", "\"yes\""),
            (r#"T() <- A(yes), B(yes). A(no). B(no). U("yes") <- A("no")."#, "\"yes\""),
            ("T(yes) <- A(yes). A(yes). A(no).", "\"yes\""),
            (r#"#input A/1. T() <- A(yes). U() <- A("yes")."#, "\"yes\""),
            ("T() <- Id(server). #node server, b.", "\"server\""),
            ("m() | server <- Node(server). #node server, b.", "\"server\""),
            ("T() <- Id(a). #node a, b.", "\"a\""),
            ("T() <- All(n1). #node n[1..2].", "\"n1\""),
            ("T() <- Start(). #never T()@a. #node a, b.", "\"a\""),
            ("won(x) <- Id(x). #sometimes won(a). #node a, b.", "\"a\""),
            ("T(x) <- R(x, b). R(a, b). R(b, c).", "\"b\""),
        ],
    );
    load(&[
        "m(x) | server <- Id(x), Server(server). Server(server). #node server, a.",
        "T() <- Server(server). Server(server). Server(a). #node server, a.",
        "T() <- Boss(server). Boss(server). #node server, a.",
        "m(client) | y <- Id(client), Node(y). ok() | client <- m(client). #node client, s.",
        r#"role("leader") <- Chief(leader), Id(leader). Chief(a). #node a, b."#,
        "T() <- Want(color), Have(color). Want(red). Have(blue). Field(color).",
        "T(k) <- Store(k, size). Store(a, 1). Field(size).",
        "T() <- Start(). #never T()@a, T()@b, a != b. #never T()@x. #node a, b, x.",
        "T() <- Id(x). #node x, y.",
        "T(x) <- R(x, a). R(a, b).",
        "T() <- A(_yes). A(yes). A(no).",
    ]);
}

#[test]
fn a_lone_variable_that_nearly_matches_another_is_refused() {
    refused(
        "lone-variable",
        &[
            ("T(ballot) <- R(ballot), R(balot). R(1).", "did you mean `ballot`?"),
            ("T(term) <- R(term), R(Term). R(1).", "did you mean `term`?"),
            ("T(v) <- R(v), v = commit. R(abort).", "the string \"commit\""),
        ],
    );
    let pairs =
        ["id1 id2", "Cli Cli2", "valA valB", "x x'", "bal val", "new now", "minValue maxValue"];
    for (a, b) in pairs.map(|pair| pair.split_once(' ').unwrap()) {
        load(&[&format!("T({a}) <- R({a}, {b}). R(1, 2).")]);
    }
    load(&["T(value) <- R(value, _valeu). R(1, 2)."]);
}

#[test]
fn a_constant_without_its_sign_is_refused() {
    refused(
        "bare-constant",
        &[
            ("#const quorum = 2. Quorum(quorum).", "`$quorum` for the constant, or \"quorum\""),
            ("#const n = 2. #node a { Size(n). }", "`$n`"),
            ("#const n = 2. #const m = n. Size($m).", "`$n`"),
            ("#const n = 2. R(3). T() <- R(n).", "`$n`"),
            ("#const most = 2. R(3). S(3). T() <- R(most), S(most).", "`$most`"),
            ("#const n = 2. R(3). T(k) <- R(k), k = n.", "`$n`"),
        ],
    );
    load(&[
        "#const n = 2. Size($n). Name(\"n\"). T(n) <- Size(n).",
        "#const most = 2. R(3). Limit($most). T() <- R(most), Limit(most).",
        "#const mode = mode. R(mode).",
        "#const c = 2. Next(c). #node a, c.",
    ]);
}

#[test]
fn a_variable_in_a_fact_is_refused() {
    let step = "Link(a, b). path(X, Z) <- path(X, Y), Link(Y, Z).";
    refused(
        "variable-in-fact",
        &[
            (&format!("{step} path(X, X)."), "write \"X\""),
            (&format!("{step} path(N, N)."), "write \"N\""),
            (&format!("{step} path(a, Z)."), "write \"Z\""),
            ("Same(u, u). T(u) <- Same(u, _).", "write \"u\""),
            ("Likes(X, tea). T(X) <- Likes(X, _).", "write \"X\""),
        ],
    );
    load(&[
        &format!("{step} path(a, a)."),
        &format!("{step} path(\"X\", \"X\")."),
        "Edge(x, y). Edge(y, y). T(x, y) <- Edge(x, y).",
        "Link(A, B). T(A) <- Link(A, _).",
        "Page(x). disk(x, 0)@0. disk(x, t)@next <- disk(x, t), Page(x).",
        "Next(X, X). T(X) <- Next(X, _). #node X.",
    ]);
}

#[test]
fn a_string_that_matches_nothing_and_is_nearly_another_is_refused() {
    let decides = r#"m("commit") | x <- Id(x). decided(v) <- m(v)."#;
    let wrong = [
        r#"#never decided("comit")."#,
        r#"#never decided("Commit")."#,
        r#"#never decided("commit ")."#,
        r#"#never decided("ocmmit")."#,
        r#"#never decided(v), v == "commti"."#,
        r#"#never decided(v), v = "commmit"."#,
        r#"#sometimes decided(_), not decided("comit")."#,
        r#"T() <- decided(v), v != "comit"."#,
        r#"decided("comit") <- Start(). #never decided("commit")."#,
        r#"decided("Commit") <- Start(). #never decided("commit")."#,
        r#"decided(cmomit)@0. #never decided("commit")."#,
        r#"#const want = "comit". #never decided($want)."#,
        r#"#const mode = "commit". T() <- $mode == "comit"."#,
    ];
    wrong.iter().for_each(|it| refused("misspelt", &[(&format!("{decides} {it}"), "\"commit\"")]));
    refused(
        "misspelt",
        &[
            (r#"m() | "node4" <- Start(). #node node[1..3]."#, "is no node"),
            ("#node server, a. #node sever { R(1). }", "makes a new node"),
            (r#"m() | "A" <- Start(). #node a."#, "is no node"),
            ("lead() <- Id(x), Leader(x). Leader(alcie). #node alice.", "\"alice\""),
        ],
    );
    load(&[
        &format!(r#"{decides} #never decided("abort")."#),
        &format!(r#"{decides} Sought("comit"). #never decided(v), Sought(v)."#),
        r#"R(ack). R(active). R(value1). #never R("nack"). #never R("inactive"). #never R("value2")."#,
        r#"R(prepare). R(prepared). R(anna). R(anne). R(Anna). T() <- R("prepare"), R("anna")."#,
        r#"R(trial). R(trail). T() <- R("trial"). #sometimes R("trail")."#,
        r#"R(commit). S(abort). #never S("commits")."#,
        r#"#input R/1. T("ready") <- Start(). T(v) <- R(v). #never T("read")."#,
        r#"m() | "nobody" <- Start(). m() | 7 <- Start(). #node server."#,
        "#node server, sever. #node sever { R(1). } #node server2 { R(2). }",
        "m() | y <- Next(y). Next(node4). #node node[1..3].",
    ]);
}

#[test]
fn strings_that_look_alike_are_refused_where_they_can_meet() {
    let (composed, decomposed) = ("\"Jos\u{e9}\"", "\"Jose\u{301}\"");
    let facts = format!("Login({composed}). Banned({decomposed}).");
    refused(
        "look-alike",
        &[
            (&format!("{facts} leak(u) <- Login(u), Banned(u)."), r#""Jose\u0301""#),
            ("City(\"New York\"). City(\"New\u{a0}York\").", r"\u00a0"),
        ],
    );
    load(&[&facts, r#"City("New York"). City("New\u00a0York")."#]);
}

#[test]
fn an_integer_is_not_compared_with_a_string() {
    refused(
        "int-string",
        &[
            (r#"T(x) <- R(x), x > "100". R(500)."#, "like 100"),
            ("T() <- b(x), L(y), x < y. b(x)@next <- a(x). a(x) <- R(x). R(5). L(ten).", "sorts"),
            (r#"n(count<y>) <- Node(y). #never n(k), k >= "2"."#, "like 2"),
            ("T() <- Id(x), x < 2.", "sorts"),
            (r#"#const n = "3". T() <- R(x), x + 1 <= $n. R(1)."#, "like 3"),
            (r#"#input R(int). T() <- R(x), x < "m"."#, "sorts"),
            (r#"R(900). #never R("900")."#, "never equal"),
            (r#"R("900"). #never R(x), x == 900."#, "never equal"),
            (r#"R(1). S("1"). T(x) <- R(x), not S(x)."#, "never equal"),
            (r#"R(1). S("1"). T(x) <- R(x), S(x)."#, "never equal"),
            (r#"m() | y <- Next(y). Next(2). #node "1", "2"."#, "sends to an integer"),
        ],
    );
    load(&[
        r#"R(9). R("9"). R(a). less(u, v) <- R(u), R(v), u < v."#,
        r#"#input R/1. T(x) <- R(x), x > "m"."#,
        r#"R(1). T(x) <- R(x), x != "none"."#,
        r#"R(1). S("1"). T(x) <- R(x). T(x) <- S(x)."#,
    ]);
}

#[test]
fn a_percent_sign_that_reads_as_a_remainder_is_refused() {
    let part = |rest: &str| format!("#const c = 2. K(4, 2). part(k, {rest}\n) <- K(k, n).");
    for code in ["k % 2", "k%2", "k % n", "k % (n + 1)", "k % $c", "(k + 1) % -2", "k\n % 2 // odd"]
    {
        refused("percent", &[(&part(code), "`mod`")]);
    }
    refused("percent", &[("K(4). T(k) <- K(k), 0 == k % 2\n, k > 1.", "`//`")]);
    for words in ["k % the key", "k % key", "k % k", "k % 2 at most", "k % (optional)", "k %% 2"] {
        load(&[&part(words)]);
    }
    load(&["K(4). % 2\nT(k) <- K(k) % 1\n, % 2\n k > 1 % k < 9\n."]);
}

#[test]
fn a_molly_program_is_not_read_as_a_native_one() {
    let rules = "pre(N) :- up(N); post(N) :- up(N), 1 > 2;";
    refused(
        "like-molly",
        &[
            (&format!("up(\"a\")@1; {rules}"), "`--dialect molly`"),
            (&format!("up(1)@1; {rules}"), "`#node`"),
            (rules, "`--dialect molly`"),
            (&format!("#output post; up(\"a\")@1; {rules}"), "`--dialect molly`"),
        ],
    );
    load(&[
        &format!("#node a; up(\"a\")@1; {rules}"),
        &format!("up(\"a\")@1; {rules}").replace(';', "."),
        "up(\"a\")@1; down(X) :- Node(X), not up(X);",
    ]);
}

#[test]
fn a_dialect_that_is_not_read_is_named() {
    let hydro =
        ".input ints `source_stream(ints)`\nkept(x) :+ ints(x)\nsent@n(x) :~ kept(x), to(n)";
    let marked = "p(#B, X)@async :- q(#A, B, X);";
    for (text, words) in [(hydro, "this is Hydro's dialect"), (marked, "knows no dialect")] {
        for command in [&["check", "-"][..], &["faults", "-", "-N", "a"]] {
            let outcome = run_with_input(command, text).exits(2).complains(words);
            assert_eq!(outcome.stderr.matches("error[").count(), 1);
        }
    }
}

#[test]
fn a_misspelling_is_seen_through_doubled_letters_other_scripts_and_inputs() {
    let decide = |more: &str| format!(r#"d("commit") <- Start(). d("abort") <- Start(). {more}"#);
    for property in [
        r#"#never d("comitt")."#,
        "#never d(\"\u{430}bort\").",
        r#"#input Extra/1. d(x) <- Extra(x). #never d("comit")."#,
    ] {
        refused("misspelt", &[(&decide(property), "matches nothing")]);
    }
    refused("misspelt", &[(r#"d() | "n3" <- Start(). #node n1, n2."#, "is no node")]);
}

#[test]
fn a_capital_that_is_the_only_value_of_its_column_is_a_variable() {
    let cause = "looks like a variable";
    refused(
        "variable-in-fact",
        &[
            ("Same(X, X). ok(u) <- Req(u, v), Same(u, v). Req(ann, ann).", cause),
            ("Allowed(X). ok(u) <- Req(u), Allowed(u). Req(ann).", cause),
            ("Allowed(User). ok(User) <- Req(User), Allowed(User). Req(ann).", cause),
        ],
    );
    load(&["Axis(X). Axis(Y). ok(u) <- Axis(u)."]);
}

#[test]
fn names_that_are_alike_on_purpose_load() {
    load(&[
        "#output done. Got(1). ack(x) <- Got(x). acks(x) <- ack(x). done(x) <- ack(x).",
        "Tally(1, 2). won(vote) <- Tally(vote, votes).",
        r#"Person(carol). Person(carl). likes(x) <- Person(x), x != "carol"."#,
        r#"st("commit") <- Start(). Sought("comit"). #never st(v), Sought(v). #sometimes st("commit")."#,
    ]);
}
