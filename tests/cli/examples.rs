//! Runs every example, so that a new test is a new file in `examples/`.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use itertools::Itertools;
use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use crate::harness::{Outcome, ROOT, Scratch, files_in, run, run_with_input};

/// The literal encoding reaches no further on the largest examples.
const SMALL: &str = "3";

/// All of a report that does not depend on which witnesses were found.
fn answers(file: &str, horizon: &str, encoding: &str) -> String {
    let flags =
        ["--horizon", horizon, "--encoding", encoding, "--max-outputs", "0", "--format", "json"];
    let outcome = run(&[&[file, "--no-suspects"][..], &flags].concat());
    let report = outcome.json();
    let list = |value: &Value| value.as_array().unwrap().clone();
    let mut text = format!("horizon {horizon}: exit {}\n", outcome.status);
    writeln!(text, "consistent {}, tolerant {}", report["consistent"], report["tolerant"]).unwrap();
    for semantics in ["causal", "sz"] {
        for output in list(&report[semantics]["outputs"]) {
            writeln!(text, "{semantics} {}", output["facts"]).unwrap();
        }
    }
    for property in list(&report["properties"]) {
        writeln!(text, "{} {}", property["name"], property["holds"]).unwrap();
    }
    text
}

#[test]
fn every_example_has_the_same_answers_under_both_encodings() {
    for path in [files_in("examples", "ded"), files_in("examples/bugs", "ded")].concat() {
        let file = path.to_str().unwrap();
        let small = answers(file, SMALL, "tuned");
        assert_eq!(small, answers(file, SMALL, "literal"), "{file}");
        let name = path.with_extension("").iter().skip(1).map(|part| part.display()).join("-");
        insta::assert_snapshot!(name, small + "\n" + &answers(file, "10", "tuned"), file);
    }
}

#[test]
fn the_report_on_each_twin_leads_to_its_faulty_rule() {
    for twin in files_in("examples/bugs", "ded") {
        let sound = Path::new("examples").join(twin.file_name().unwrap());
        let [faulty, original] =
            [&twin, &sound].map(|path| fs::read_to_string(Path::new(ROOT).join(path)).unwrap());
        let lines = (1..).zip(faulty.lines().zip_eq(original.lines()));
        let changed = lines.filter(|(_, (new, old))| new != old && !new.starts_with("//"));
        let (line, (rule, _)) = changed.exactly_one().unwrap_or_else(|_| panic!("{twin:?}"));
        let faults: &[_] = if faulty.contains("`--lose 2`") { &["--lose", "2"] } else { &[] };
        let check = |path: &Path| run(&[&[path.to_str().unwrap(), "--full"], faults].concat());
        check(&sound).exits(0);
        let head = rule.split("<-").next().unwrap();
        let outcome = check(&twin).exits(1);
        // A report on `tolerant` has the rule first, and its line after it.
        let words = if outcome.stdout.contains("Fails on tolerant") {
            format!("{rule} (line {line})")
        } else {
            format!("line {line} {head}")
        };
        let report = outcome.says(&words).stdout;
        assert!(report.lines().all(|line| line.width() <= 100), "{report}");
    }
}

/// Runs a command on a file, with the flags of the file's comment `// Flags: ...`, and then `more`.
fn run_with_its_flags(command: &str, file: &Path, more: &[&str]) -> Outcome {
    let text = fs::read_to_string(Path::new(ROOT).join(file)).unwrap();
    let comment = text.lines().find_map(|line| line.strip_prefix("// Flags:"));
    let flags = comment.unwrap_or_default().split_whitespace().collect_vec();
    run(&[&[command, file.to_str().unwrap()][..], &flags, more].concat())
}

#[test]
fn every_protocol_is_proved_and_its_certificate_is_accepted() {
    let scratch = Scratch::new();
    for file in files_in("examples/protocols", "ded") {
        let certificate = scratch.path(&format!("{}.json", file.file_stem().unwrap().display()));
        for command in ["prove", "certify"] {
            run_with_its_flags(command, &file, &["--certificate", &certificate]).exits(0);
        }
    }
}

#[test]
fn every_protocol_has_a_twin_that_a_run_refutes() {
    let twins = files_in("examples/protocols/bugs", "ded");
    for file in files_in("examples/protocols", "ded") {
        assert!(twins.iter().any(|twin| twin.file_name() == file.file_name()), "{file:?}");
    }
    for twin in twins {
        run_with_its_flags("prove", &twin, &["--fail-fast", "--no-suspects"])
            .exits(1)
            .says("a run that breaks");
    }
}

#[test]
fn replaying_a_log_recovers_the_tolerant_program_and_not_its_twin() {
    let [sound, twin] = ["examples/recovery.ded", "examples/bugs/recovery.ded"];
    let calm = |file| run(&[file, "--format", "json"]);
    let restarted = |file| run_with_its_flags("check", Path::new(file), &["--format", "json"]);
    let bought = json!([["bought", "book", 7]]);
    for (outcome, status, tolerant) in
        [(calm(sound), 0, "yes"), (restarted(sound), 0, "no"), (calm(twin), 1, "no")]
    {
        let report = outcome.exits(status).json();
        assert_eq!(report["consistent"], "yes");
        assert_eq!(report["tolerant"], tolerant);
        assert_eq!(report["causal"]["outputs"][0]["facts"], bought);
    }
    assert_eq!(restarted(twin).exits(1).json()["consistent"], "no");
}

#[test]
fn the_report_points_to_a_fact_that_nobody_keeps() {
    let slips = [
        ("lock", "request, ", "No rule keeps request("),
        ("lock", "granted, ", "No rule keeps granted("),
        ("broadcast", "has, ", "No rule keeps has(hello)"),
        ("retry", "ack, ", "No rule keeps ack(hello)"),
        ("cart", "checkout, ", "`#persist checkout.`"),
    ];
    for (name, relation, words) in slips {
        let sound = fs::read_to_string(format!("{ROOT}/examples/{name}.ded")).unwrap();
        let (comment, rest) = sound.split_once("#persist ").unwrap();
        let faulty = format!("{comment}#persist {}", rest.replacen(relation, "", 1));
        run_with_input(&["-", "--horizon", "6", "--full"], faulty).exits(1).says(words);
    }
}

#[test]
fn keeping_a_message_is_not_proposed_where_it_would_change_nothing() {
    let late = "#output T. #persist T, stop.\n\
                go() | x <- Start(), Id(x). stop() | x <- Start(), Id(x). T() <- go(), not stop().";
    let report = run_with_input(&["-"], late).exits(1).says("stop() blocks it").stdout;
    assert!(!report.contains("`#persist"), "{report}");
}
