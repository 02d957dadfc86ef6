//! The diagnostics that no small program file can show.

use itertools::Itertools;

use crate::{Loader, Log, Output, Program, Table, limits};

/// Logs and outputs that are good JSON, but do not fit the program.
pub(super) fn logs() -> String {
    let program = Program::parse("ping(x) | x <- Id(x). seen() <- ping(_). #output seen.").unwrap();
    let ping = r#"{"to": "n0", "fact": ["ping", "n0"]}"#;
    let logs = [
        "",
        "7",
        r#"[{"node": "n0", "step": 0}]"#,
        r#"{"node": "n0", "step": 1.0}"#,
        r#"{"node": "n0", "step": 0, "facts": {"seen": []}}"#,
        "{\"observe\": []}\n7",
        r#"{"node": "n0", "step": 0, "sent": [7]}"#,
        "{\"steps\": []}\n{\"steps\": []}",
        "{\"node\": \"n0\", \"step\": 0}\n{\"node\": \"n0\", \"step\": 0}",
        &format!("{{\"node\": \"n0\", \"step\": 0, \"sent\": [\n{ping},\n{ping}]}}"),
        r#"{"node": "n0", "step": 0, "state": []}"#,
        r#"{"node": "n0", "step": 1700000000}"#,
        r#"{"node": "server", "step": 0}"#,
        r#"{"node": "n0", "step": 0, "facts": [["sene"]]}"#,
        r#"{"node": "n0", "step": 0, "facts": [["seen", 0]]}"#,
    ];
    let outputs = [r#"[["seen"], ["n0", ["seen"]]]"#, r#"[["ping", "n0"]]"#];
    let logs = logs.map(|text| Log::parse(&program, text).unwrap_err());
    let outputs = outputs.map(|text| Output::parse(&program, text).unwrap_err());
    let misspelt = Log::parse(&program, r#"{"node": "n0", "step": 0, "sent": [], "fatcs": []}"#);
    let errors = logs.iter().chain(&outputs).join("\n\n");
    format!("{errors}\n\n{}", misspelt.unwrap_err())
}

/// Programs that are too large to keep as files.
pub(super) fn sizes() -> String {
    let texts = [
        " ".repeat(limits::FILE_SIZE.max + 1),
        format!("R({}).", "(".repeat(limits::NESTING.max + 1)),
        format!("R({}1).", "-".repeat(limits::STATEMENT_LENGTH.max)),
        format!("T <- {}A.", "A, ".repeat(limits::BODY_LENGTH.max)),
    ];
    texts.map(|text| Program::parse(&text).unwrap_err()).iter().join("\n\n")
}

/// What a caller asks of a loader, and no file says.
pub(super) fn settings() -> String {
    let native = || Loader::new().text("rules", "#output T. T(x) <- R(x).");
    let molly = || Loader::new().text("rules", "t(X) :- r(X);").molly(["a"]);
    let loaders = [
        Loader::new().file("missing.ded"),
        native().table(Table::new("R", "r.csv").content("1").separator('§')),
        native().molly(["a"]),
        molly().constant("n", "1"),
    ];
    loaders.map(|loader| loader.load().unwrap_err()).iter().join("\n\n")
}

/// The errors of Molly's dialect that each end the reading.
pub(super) fn molly() -> String {
    let read = |text: &str| Loader::new().text("rules", format!("r(\"a\")@1;\n{text}"));
    let located = [
        "t(\"a\") :- 1 < 2;",
        "t(X) :- Node(X), notin r(X);",
        "t(X) :- r(X), not s(X);\nu(X) :- r(X), notin s(X);",
        "post(X) :- r(X);",
        "t(X) :- r(X);\npre(X) :- t(X)@1;\npost(X) :- r(X);",
    ];
    let lockstep = [
        "good(X) :- awake(X);",
        "t(X) :- r(X), t(X)@2;\nt(X) :- r(X);\npre(X) :- r(X);\npost(X) :- t(X);",
    ];
    let located = located.map(|text| read(text).molly(["a"]).load().unwrap_err());
    let lockstep =
        lockstep.map(|text| read(text).molly(["a"]).load_lockstep().map(drop).unwrap_err());
    let nowhere = read("").molly([""; 0]).load().unwrap_err();
    let empty = read("t(X) :- s(X);").molly(["a"]).load().unwrap_err();
    located.iter().chain(&lockstep).chain([&nowhere, &empty]).join("\n\n")
}
