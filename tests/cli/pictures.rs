//! `--html` and the formats that draw. tests/page/ opens them in a browser.

use std::fs;
use std::path::Path;

use crate::harness::{ROOT, Scratch, run};

const NONEMPTINESS: &str = "examples/nonemptiness.ded";

#[test]
fn the_readme_shows_what_the_tool_draws() {
    let drawn = run(&[NONEMPTINESS, "--format", "svg"]).exits(1).stdout;
    let shown = fs::read_to_string(Path::new(ROOT).join("docs/nonemptiness.svg")).unwrap();
    assert!(drawn == shown, "run: dedalus-sm {NONEMPTINESS} --format svg > docs/nonemptiness.svg");
}

#[test]
fn each_command_with_traces_draws_them_and_keeps_its_status() {
    let scratch = Scratch::new();
    let trace = scratch.write("run.json", run(&["run", NONEMPTINESS, "--format", "json"]).stdout);
    let other = run(&["run", NONEMPTINESS, "--steps", "2", "--format", "json"]);
    let other = scratch.write("other.json", other.stdout);
    let mute = r#"read -r _; echo '{"ok":true,"observe":["A"]}'
        while read -r _; do echo '{"facts":[],"sent":[]}'; done"#;
    let failures = scratch.path("failures");
    let log = scratch.write("log.jsonl", r#"{"node": "z", "step": 0, "received": [["A"]]}"#);
    let commands = [
        (&["verify", NONEMPTINESS, "--trace", &trace][..], 0, "sends A"),
        (&["verify", NONEMPTINESS, "--trace", &log, "--complete"], 1, "rejected here"),
        (&["check", NONEMPTINESS], 1, "sends A"),
        (&["diff", NONEMPTINESS], 1, "first difference"),
        (&["diff", NONEMPTINESS, "--prefix", "--horizon", "2"], 1, "into the past"),
        (&["diff", &trace, &other], 1, "first difference"),
        (&["models", NONEMPTINESS], 0, "sends A"),
        (&["models", NONEMPTINESS, "--prefix", "--horizon", "2"], 0, "sends A"),
        (&["run", NONEMPTINESS], 0, "sends A"),
        (&["explain", NONEMPTINESS, "--trace", &trace, "--fact", "T"], 0, "sends A"),
        (&["faults", "examples/molly/send_once.ded", "-Na,b,c"], 1, "lost"),
        (
            &["faults", "examples/molly/two_phase.ded", "-Nm,x,y,z", "-t6", "-f0", "-c1"],
            1,
            "crashes",
        ),
        (&["conform", NONEMPTINESS, "--out", &failures, "--", "sh", "-c", mute], 1, "fails here"),
    ];
    for (number, (command, status, words)) in commands.into_iter().enumerate() {
        for (format, start) in [("svg", "<svg"), ("dot", "digraph"), ("mermaid", "sequenceDiagram")]
        {
            let page = format!("{number}-{format}.html");
            let flags = ["--format", format, "--html", &scratch.path(&page)];
            let outcome = run(&[&flags, command].concat()).exits(status).says(words);
            assert!(outcome.stdout.starts_with(start), "{command:?}: {}", outcome.stdout);
            assert!(scratch.read(&page).contains(words), "{command:?}");
        }
    }
}

#[test]
fn a_yes_on_a_page_has_its_bound_and_its_notes() {
    let scratch = Scratch::new();
    let program = scratch.write("p.ded", "T() <- R(). R(). #never T(), not R().");
    let verdicts = |file: &str| {
        run(&[file, "--horizon", "6", "--html", &scratch.path("a.html")]).exits(0);
        let page = scratch.read("a.html");
        page.split("<table").nth(1).unwrap().split("</table>").next().unwrap().to_owned()
    };
    assert_eq!(verdicts(&program).matches("in every run").count(), 3);
    assert!(verdicts("tests/cases/twice.ded").contains("up to 6 steps"));
    assert!(verdicts("tests/cases/patience.ded").contains(">note<"));
}

#[test]
fn a_page_has_what_is_said_after_the_traces() {
    let scratch = Scratch::new();
    let page = scratch.path("a.html");
    run(&["models", "examples/coincidence.ded", "-n", "1", "--quiet", "--html", &page]).exits(0);
    assert!(scratch.read("a.html").contains("There are more than 1; <code>-n 0</code> takes all."));
}

#[test]
fn a_limit_that_leaves_no_report_replaces_an_older_page() {
    let scratch = Scratch::new();
    let counter = "#output n. n(0). n(i + 1) <- n(i), i < 5.";
    let (counter, page) = (scratch.write("counter.ded", counter), scratch.path("a.html"));
    run(&["run", &counter, "--html", &page]).exits(0);
    assert!(scratch.read("a.html").contains("Exit status 0"));
    run(&["run", &counter, "--max-int", "3", "--html", &page]).exits(3).complains("--max-int");
    let page = scratch.read("a.html");
    assert!(page.contains("Exit status 3") && page.contains("--max-int"));
}

#[test]
fn a_citation_links_to_the_line_of_its_own_file() {
    let scratch = Scratch::new();
    let network = scratch.write("network.ded", "#node a.\n#never T().");
    let rules = scratch.write("rules.ded", "\u{feff}// BOM and CRLF\r\n\r\nT() <- Start().\r\n");
    run(&[&network, &rules, "--no-suspects", "--html", &scratch.path("a.html")]).exits(1);
    let page = scratch.read("a.html");
    assert!(page.contains(r##"<a href="#file-0-line-2">line 2</a>"##));
    assert!(page.contains(r##"<a href="#file-1-line-3">line 3 of"##));
    assert!(page.contains(r#"<li id="file-1-line-3">T() &lt;- Start().</li>"#));
}

#[test]
fn a_receipt_that_a_log_makes_up_is_not_put_down_to_a_loop() {
    let scratch = Scratch::new();
    let log = scratch.write("log.jsonl", r#"{"node": "z", "step": 0, "received": [["B"]]}"#);
    let page = scratch.path("a.html");
    run(&["verify", NONEMPTINESS, "--trace", &log, "--complete", "--html", &page]).exits(1);
    let page = scratch.read("a.html");
    assert!(page.contains("gets B with no sender") && page.contains("no send accounts for it"));
    assert!(!page.contains("later round"));
}

#[test]
fn a_receipt_is_drawn_with_its_sender_if_the_trace_has_one() {
    let drawn = run(&[NONEMPTINESS, "--format", "mermaid"]).exits(1).stdout;
    assert_eq!(drawn.matches("A, sent at 0").count(), 2, "{drawn}");
}

#[test]
fn the_verdicts_go_to_standard_error_beside_a_diagram() {
    run(&[NONEMPTINESS, "--format", "dot"]).exits(1).complains("tolerant NO");
}

#[test]
fn a_page_does_not_change_what_is_printed() {
    let scratch = Scratch::new();
    for format in ["text", "json"] {
        let with =
            run(&["run", NONEMPTINESS, "--format", format, "--html", &scratch.path("a.html")]);
        assert_eq!(with.exits(0).stdout, run(&["run", NONEMPTINESS, "--format", format]).stdout);
    }
}

#[test]
fn an_unknown_verdict_has_a_page_and_no_diagram() {
    let scratch = Scratch::new();
    let more = ["--format", "svg", "--html", &scratch.path("a.html")];
    let outcome = run(&[&[NONEMPTINESS, "--horizon", "1"][..], &more].concat()).exits(3);
    assert_eq!(outcome.complains("no trace to draw").stdout, "");
    assert!(scratch.read("a.html").contains(">unknown<"));
}

#[test]
fn a_page_never_replaces_a_program() {
    let scratch = Scratch::new();
    let rules = scratch.write("rules.ded", "T().");
    run(&["--html", &rules, NONEMPTINESS]).exits(2).complains("name a file for the page");
    assert_eq!(scratch.read("rules.ded"), "T().");
}

#[test]
fn a_picture_that_cannot_be_made_is_refused_before_the_work() {
    let scratch = Scratch::new();
    let outcome = run(&[NONEMPTINESS, "--html", &scratch.path("missing/a.html")]).exits(2);
    assert_eq!(outcome.complains("cannot write").stdout, "");
    run(&["emit", NONEMPTINESS, "--format", "svg"]).exits(2).complains("no trace to draw");
}

#[test]
fn a_page_leaves_a_very_long_derivation_to_explain() {
    let scratch = Scratch::new();
    let chain = "#output T. n(0). n(i + 1) <- n(i), i < 2000. T(i) <- n(i), i == 2000.";
    let (chain, page) = (scratch.write("chain.ded", chain), scratch.path("a.html"));
    run(&["run", &chain, "--steps", "1", "--html", &page]).exits(0);
    let page = scratch.read("a.html");
    assert!(page.contains("T(2000) at n0:0 is derived") && page.contains("n(2000) holds at n0:0"));
}
