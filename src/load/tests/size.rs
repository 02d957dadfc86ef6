//! Input at the limits works, and input past them is refused by name.

use itertools::Itertools;

use crate::cancel::{CancelToken, Stop};
use crate::limits::{self, Limit};
use crate::syntax::Findings;
use crate::{Diagnostics, Loader, Program, Table};

fn assert_refused(loaded: Result<Program, Diagnostics>, limit: Limit) {
    let errors = loaded.map(drop).unwrap_err();
    assert!(errors.to_string().contains(&limit.to_string()), "{errors}");
    assert_eq!(errors.len(), 1, "{errors}");
}

#[test]
fn each_limit_is_exact() {
    type Family = fn(usize) -> String;
    let families: [(Limit, Family); 7] = [
        (limits::NESTING, |n| format!("T(y) <- Id(x), y = {}x{}.", "(".repeat(n), ")".repeat(n))),
        (limits::NESTING, |n| format!("T(x{}) <- Id(x).", " + 1".repeat(n))),
        (limits::NESTING, |n| format!("T({}x) <- Id(x).", "- ".repeat(n))),
        (limits::ARITY, |n| format!("R({}). #persist R.", (0..n).format(", "))),
        (limits::BODY_LENGTH, |n| {
            let chain = (1..n).rev().map(|i| format!("x{i} = x{} + 1", i - 1));
            format!("T <- {}, Id(x0).", chain.format(", "))
        }),
        (limits::RANGE_SIZE, |n| format!("R(1..{n}, 1..0).")),
        (limits::TIMED_STEP, |n| format!("R@{n}.")),
    ];
    for (limit, family) in families {
        Program::parse(&family(limit.max)).unwrap();
        assert_refused(Program::parse(&family(limit.max + 1)), limit);
    }
}

#[test]
fn input_far_past_a_limit_is_refused() {
    let programs = [
        (limits::FILE_SIZE, " ".repeat(limits::FILE_SIZE.max + 1)),
        (limits::NESTING, format!("R({}).", "(".repeat(500_000))),
        (limits::STATEMENT_LENGTH, format!("R({}1).", "-".repeat(500_000))),
        (limits::RANGE_SIZE, "R(-2147483648..2147483647).".to_owned()),
        (limits::NODES, "A. #node w[1..1000000].".to_owned()),
        (limits::FACTS, format!("R({}).", ["1..1000000"; 9].join(", "))),
        (limits::FACTS, "R(1..20000). #node w[1..1000].".to_owned()),
        (limits::FACTS, "#node w[1..1000] { R(1..20000). }".to_owned()),
    ];
    for (limit, text) in programs {
        assert_refused(Program::parse(&text), limit);
    }
}

#[test]
fn includes_nest_up_to_their_limit() {
    super::chain(limits::INCLUDE_DEPTH.max).unwrap();
    assert_refused(super::chain(limits::INCLUDE_DEPTH.max + 1), limits::INCLUDE_DEPTH);
}

#[test]
fn long_reading_stops_when_told() {
    let cancel = CancelToken::default();
    cancel.cancel(Stop::Memory);
    let load = |loader: Loader| loader.load_from(&Vec::new(), Findings::until(&cancel));
    let text = |text: &str| Loader::new().text("p", text);
    let table =
        |rows| text("T(x) <- S(x).").table(Table::new("S", "s").content("1\n".repeat(rows)));
    for short in [text("R(1..9)."), table(9)] {
        load(short).unwrap();
    }
    let molly = text(&"r(\"a\")@1; ".repeat(9000)).molly(["a"]);
    let shared = text("R(1..9000). #node w[1..1000].");
    for long in
        [text("R(1..1000000, 1..9)."), shared, text(&"A. ".repeat(50_000)), table(50_000), molly]
    {
        assert_eq!(load(long).unwrap_err().stop(), Some(Stop::Memory));
    }
}

#[test]
fn large_networks_and_ranges_load() {
    let program = Program::parse("#node w[1..1000]. #node w1 { R(1..10000). }").unwrap();
    assert_eq!(program.nodes().len(), 1000);
    assert_eq!(program.nodes()[0].facts.len(), 1 + 1000 + 10_000);
}

#[test]
fn a_long_chain_of_rules_needs_no_stack() {
    let chain = (0..20_000).map(|i| format!("p{}(x + 1) <- p{i}(x).\n", i + 1)).join("");
    assert_eq!(Program::parse(&format!("p0(0). {chain}")).unwrap().strata().len(), 20_000);
    let cycle = Program::parse(&format!("{chain} p0(0) <- not p20000(0).")).unwrap_err();
    assert!(cycle.to_string().starts_with("error[unstratified]"));
    assert!(cycle.to_string().len() < 2000);
}

#[test]
fn errors_never_flood_the_terminal() {
    let many = Program::parse(&"T(x) <- A. ".repeat(5000)).unwrap_err();
    assert_eq!(many.len(), 5000);
    assert!(many.to_string().ends_with("… and 4950 more") && many.to_string().len() < 30_000);

    let wide = Program::parse(&format!("{}T({}) <- A.", " ".repeat(9000), "é".repeat(9000)));
    let wide = wide.unwrap_err().to_string();
    assert!(wide.contains("<text>:1:9003") && wide.len() < 2000, "{wide}");
}
