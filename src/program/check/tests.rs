use itertools::Itertools;

use crate::Loader;
use crate::data::Relation;
use crate::program::{Asked, Atom, Body, Expr, Program, Requirement, RuleKind, RuleOrigin, Term};
use crate::testing::parse;

/// The parts of a body in order, with each variable's name in braces.
fn show(body: &Body) -> String {
    fn expr(body: &Body, it: &Expr) -> String {
        match it {
            Expr::Var(var) => format!("{{{}}}", body.variables[*var]),
            Expr::Const(value) => value.to_string(),
            Expr::Apply(op, all) => {
                format!("{op:?}{:?}", Vec::from_iter(all.iter().map(|it| expr(body, it))))
            }
            Expr::Member(set) => format!("Member({})", expr(body, set)),
            Expr::Binary(a, op, b) => format!("{op:?}({}, {})", expr(body, a), expr(body, b)),
        }
    }
    let atom = |atom: &Atom| {
        let args = atom.args.iter().map(|term| match *term {
            Term::Var(var) => expr(body, &Expr::Var(var)),
            Term::Const(value) => value.to_string(),
            Term::Any => "_".to_owned(),
        });
        format!("{}({})", atom.relation, args.format(", "))
    };
    let bindings = body.bindings.iter().map(|binding| {
        format!("{} := {}", expr(body, &Expr::Var(binding.target)), expr(body, &binding.value))
    });
    let tests = body.comparisons.iter().map(|test| {
        format!("{} {:?} {}", expr(body, &test.left), test.comparator, expr(body, &test.right))
    });
    let negative = body.negative.iter().map(|it| format!("not {}", atom(it)));
    body.positive.iter().map(atom).chain(bindings).chain(tests).chain(negative).join("; ")
}

#[test]
fn bodies_come_to_normal_form() {
    for (rule, normal) in [
        ("T(x + 1) <- R(x).", "R({x}); {x + 1} := Add({x}, 1)"),
        ("T <- R(x), S(2 * x).", "R({x}); S({2 * x}); {2 * x} Eq Mul(2, {x})"),
        ("T <- not S(-x, _), R(x).", "R({x}); {-x} := Sub(0, {x}); not S({-x}, _)"),
        ("T(z) <- z = y, y = x, R(x).", "R({x}); {y} := {x}; {z} := {y}"),
        ("T(y) <- y = x + 1, R(x, y).", "R({x}, {y}); {y} Eq Add({x}, 1)"),
        (
            "T(y) <- R(x, w), y = x / 0, y = z, w = z.",
            "R({x}, {w}); {z} := {w}; {y} := {z}; {y} Eq Div({x}, 0)",
        ),
        ("T(y) <- y = 1 - 2 - 3 * (4 mod 5).", "{y} := Sub(Sub(1, 2), Mul(3, Mod(4, 5)))"),
        ("T <- R(x), x -1 > -2147483648.", "R({x}); Sub({x}, 1) Gt -2147483648"),
        (
            "T• :- All(x′), ¬S, !U(), x′ ≠ \"\\u00e9\";",
            "Node({x′}); {x′} Ne \"é\"; not S(); not U()",
        ),
        (
            "next(count)@next <- mod(count, mod), output, count < mod mod mod.",
            "mod({count}, {mod}); output(); {count} Lt Mod({mod}, {mod})",
        ),
    ] {
        assert_eq!(show(&parse(rule).rules()[0].body), normal, "{rule}");
    }
}

#[test]
fn rules_print_as_they_were_written() {
    for rule in [
        "T(x + 1, count<y, z>) | x mod 2 <- not S(x * 2, _), R(x, y, z, y - 1), y < -1.",
        "T(mod)@next <- mod = (1 - 2) * 3 - (4 - 5) / (6 * 7), \"a\" != \"b c\".",
        "T(z) <- z = y, R(x), y = x - 1 - (x + 2), y == x.",
        "#persist R.",
    ] {
        let text = if rule.starts_with('#') { format!("R. {rule}") } else { rule.to_owned() };
        assert_eq!(parse(&text).rules()[0].to_string(), rule);
    }
    let program = parse("#const n = 2. T(-x, $n + 1)• :- All(x), 1 = y.");
    assert_eq!(program.rules()[0].to_string(), "T(0 - x, 2 + 1)@next <- Node(x), y = 1.");
}

#[test]
fn a_program_with_errors_keeps_what_could_be_read() {
    let text = "#input R(int). R(a). A(x) <- R(x). B(x) <- R(x) S(x). C(y) <- R(_). D <- not D.";
    let analysis = Loader::new().text("p", text).analyse(&Vec::new(), Default::default());
    let shown = analysis.diagnostics.to_string();
    let codes = shown.split("error[").filter_map(|rest| Some(rest.split_once("]: ")?.0));
    assert_eq!(codes.collect_vec(), ["wrong-value", "syntax", "unsafe", "unstratified"]);

    let last = analysis.statements.iter().map(|it| &text[it.span.start..it.span.end]).skip(2);
    assert_eq!(last.collect_vec(), ["A(x) <- R(x).", "C(y) <- R(_).", "D <- not D."]);
    let checked = &analysis.partial.checked;
    assert_eq!(checked.rules.iter().join(" "), "A(x) <- R(x). D() <- not D().");
    assert_eq!(checked.relations.keys().join(" "), "A C D Id Node R Start");
    assert!(analysis.partial.program().is_none());
}

#[test]
fn an_addressee_may_be_a_constant() {
    for text in ["m | \"a\" <- Id(_).", "m | $c <- Id(_). #const c = a."] {
        let addressee = Term::Const("a".into());
        assert_eq!(parse(text).rules()[0].kind, RuleKind::Asynchronous { addressee });
    }
}

#[test]
fn persist_is_an_inductive_rule_at_its_directive() {
    let program = parse("#persist R. R(1, 2).");
    let rule = &program.rules()[0];
    assert_eq!((rule.kind, show(&rule.body)), (RuleKind::Inductive, "R({x1}, {x2})".to_owned()));
    assert_eq!((rule.origin, &*program.quote(rule.span)), (RuleOrigin::Persist, "#persist R."));
    assert!(program.signature(Relation::new("R")).output);
}

#[test]
fn each_atom_of_a_property_gets_a_location() {
    for (property, normal) in [
        ("#never A(u), not A(1).", "A({this node}, {u}); not A({this node}, 1)"),
        ("#never not A(_).", "Id({this node}, {this node}); not A({this node}, _)"),
        ("#never A(x)@_, not A(1)@x.", "A({_}, {x}); Id({x}, {x}); not A({x}, 1)"),
        ("#sometimes finally not A(1)@\"n0\".", "Id(n0, n0); not A(n0, 1)"),
    ] {
        let program = parse(&format!("A(1). {property}"));
        assert_eq!(show(&program.properties()[0].body), normal);
        assert_eq!(program.properties()[0].name, property.trim_end_matches('.'));
    }
}

#[test]
fn properties_read_as_english() {
    let program = parse(
        "#input vote/1, token/0, leader/0, decided/1. #node a, b.
         #never vote(c), vote(d), c != d.
         #never token@x, token@y, x != y.
         #never token@x, leader@y.
         #never token, not vote(_), not leader.
         #never token@\"a\", token@\"b\".
         #never ever leader@x, token@x, not vote(1)@x.
         #never finally decided(v)@x, decided(w)@y, v != w.
         #never finally Node(x), not decided(_)@x.
         #never recurring Node(x), not token@x.
         #sometimes recurring token.
         #sometimes decided(\"commit\").",
    );
    insta::assert_snapshot!(program.properties().iter().map(|it| &it.reading).join("\n"), @r#"
    no causal run has a step at which one node holds vote(c) and vote(d), with c != d
    no causal run has a moment at which some node x holds token(), and some node y holds token(), with x != y
    no causal run has a moment at which some node x holds token(), and some node y holds leader() (the nodes need not differ)
    no causal run has a step at which one node holds token(), holds no vote(_) and lacks leader()
    no causal run has a moment at which node "a" holds token(), and node "b" holds token()
    there is no causal run in which some node x holds leader() and token() at some step (not necessarily together) and never holds vote(1)
    there is no causal run in which some node x ends up holding decided(v) for good, and some node y ends up holding decided(w) for good, with v != w (the nodes need not differ)
    there is no causal run in which some node x ends up without a lasting decided(_)
    there is no causal run in which some node x from some step on never holds token()
    there is some causal run in which one node holds token() again and again
    some causal run has a step at which one node holds decided("commit")
    "#);
}

#[test]
fn input_is_sorted_and_given_where_it_is_written() {
    let text = "#const n = 1. #const m = $n + 1. S(b). S(1). S(1). go@1..$m.
                #node z. #node w[1..$n], z { R($m, 1..2). } #node z { go@0. }";
    let program = Loader::new().text("p", text).constant("n", "2").load().unwrap();
    assert_eq!(program.nodes().iter().map(|node| node.name).join(" "), "z w1 w2");
    let facts = program.nodes()[0].facts.iter().join(" ");
    assert_eq!(facts, "Id(z) Node(w1) Node(w2) Node(z) R(3, 1) R(3, 2) S(1) S(b)");
    let steps = program.nodes().iter().map(|node| node.timed.iter().map(|(at, _)| at).join(""));
    assert_eq!(steps.collect_vec(), ["0123", "123", "123"]);
}

#[test]
fn start_is_given_only_if_it_is_read() {
    let timed = |text| parse(text).nodes()[0].timed.len();
    assert_eq!(timed("T <- Id(_)."), 0);
    assert_eq!(timed("T <- not Start."), 1);
    assert_eq!(timed("T <- Id(_). #never T, Start."), 1);
}

#[test]
fn the_largest_constant_may_stand_anywhere() {
    for text in
        ["R(-9).", "R(9)@20.", "T(9) <- Id(_).", "T <- R(x), x < 1 + 9.", "R(1). #never R(9)."]
    {
        assert_eq!(parse(text).default_max_int(0), 9, "{text}");
    }
}

#[test]
fn requirements_add_up() {
    assert_eq!(parse("A.").required(), None);
    let program = parse("A. #require properties. #require tolerant, properties.");
    assert_eq!(program.required().unwrap(), [Requirement::Tolerant, Requirement::Properties]);
}

#[test]
fn only_names_verdicts_and_properties() {
    let text = r#"only(1). #never "small": only(2). #never "tolerant": only(3)."#;
    assert_eq!(parse(text).only(), None);
    let program = parse(&format!(r#"#only "tolerant". {text} #only consistent, "tolerant"."#));
    let second = Asked::Property(1.into());
    assert_eq!(program.only().unwrap(), [second, Asked::Verdict(Requirement::Consistent)]);
    assert_eq!(program.with_properties([]).only(), None);
    assert_eq!(program.asked("tolerant").unwrap(), [Asked::Verdict(Requirement::Tolerant), second]);
    assert!(program.asked("smal").unwrap_err().ends_with(r#"the nearest is "small""#));

    let refusal = |more| Program::parse(&format!("{text}\n{more}")).unwrap_err().to_string();
    let misspelt = refusal(r#"#only "smol"."#);
    assert!(misspelt.contains(":2:7") && misspelt.contains(r#"the nearest name is "small""#));
    assert!(refusal("#only small.").contains("`small` is no verdict"));
    assert!(!refusal(r#"#never "x": y < 1. #only "x"."#).contains("no property is named"));
}

#[test]
fn strata_come_after_what_they_read() {
    let program = parse("D <- not C. C <- B. B <- C. B <- not A. A <- 1 < 2. A@next <- not D.");
    let strata = program.strata().iter().map(|rules| rules.iter().map(|id| id.index()).join(""));
    assert_eq!(strata.collect_vec(), ["4", "123", "0"]);
}

#[test]
fn a_message_is_free_unless_it_feeds_its_own_sending() {
    for (rules, free) in [
        ("m | x <- Id(x).", true),
        ("m | x <- Id(x), not m.", true),
        ("m | x <- Id(x). m@next <- m.", true),
        ("m | x <- Id(x), p. p <- not q. q <- m.", true),
        ("m | x <- Id(x), m.", false),
        ("m | x <- Id(x), p. p@next <- m. m | x <- Id(x).", false),
        ("m | x <- Id(x), c(_). c(count<x>) | x <- m, Id(x).", false),
        ("m <- Id(_).", false),
    ] {
        assert_eq!(parse(rules).signature(Relation::new("m")).free, free, "{rules}");
    }
}

#[test]
fn a_column_grows_where_a_cycle_within_the_horizon_creates_values() {
    let cases: [(&str, &[&[usize]]); 14] = [
        ("n(i + 1) <- n(i).", &[&[0]]),
        ("n(x, i + 1) | x <- n(x, i).", &[&[1]]),
        ("n(k) <- n(i), j = i + 1, k = j.", &[&[0]]),
        ("n(i + 1)@next <- n(i).", &[&[]]),
        ("n(i + 1) <- m(i). m(i)@next <- n(i).", &[&[], &[]]),
        ("n(i + 1)@next <- n(i). n(i) | x <- n(i), Id(x).", &[&[0], &[]]),
        ("n(i + 1)@next <- n(i). m(i + 1) | x <- n(i), Id(x).", &[&[], &[]]),
        ("n(i + 1) <- n(i), Small(i).", &[&[]]),
        ("n(j) <- n(i), n(j), j == i + 1.", &[&[]]),
        ("n(i, i + 1) <- n(i, _).", &[&[]]),
        ("n(j, i + 1) <- n(i, j).", &[&[1]]),
        ("n(count<i>) | x <- n(i), Id(x).", &[&[0]]),
        ("n(sum<k, i>) | x <- n(i), Id(x), k = 1.", &[&[0]]),
        ("n(max<i>) | x <- n(i), Id(x).", &[&[]]),
    ];
    for (rules, growing) in cases {
        let found = parse(rules).rules().iter().map(|rule| rule.growing.clone()).collect_vec();
        assert_eq!(found, growing, "{rules}");
    }
}

#[test]
fn a_property_with_no_name_may_be_repeated() {
    let program = parse("A. #never A. #never A. #never A.");
    let names = program.properties().iter().map(|property| &property.name).join("; ");
    assert_eq!(names, "#never A; #never A (2); #never A (3)");
}
