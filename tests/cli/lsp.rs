//! `lsp`, message by message. `tests/editors` has the test with a real editor.

use std::collections::BTreeMap;
use std::fs;
use std::io::BufReader;
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use itertools::Itertools;
use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

use crate::harness::{ROOT, Scratch, command, run_with_input};

/// A test that waits so long has hung.
const HUNG: Duration = Duration::from_secs(120);

struct Editor {
    server: Child,
    messages: Receiver<Message>,
    folder: Scratch,
    /// By the name of the file.
    texts: BTreeMap<String, String>,
    marks: BTreeMap<String, Vec<Value>>,
}

impl Editor {
    fn start(flags: &[&str]) -> Self {
        let mut command = command(&[&["lsp"], flags].concat());
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut output, (sender, messages)) =
            (BufReader::new(server.stdout.take().unwrap()), mpsc::channel());
        thread::spawn(move || {
            std::iter::from_fn(|| Message::read(&mut output).ok()?)
                .all(|it| sender.send(it).is_ok())
        });
        let (texts, marks) = Default::default();
        let mut editor = Self { server, messages, folder: Scratch::new(), texts, marks };
        let root = editor.uri("");
        editor.request("initialize", json!({ "capabilities": {}, "rootUri": root })).unwrap();
        editor.notify("initialized", json!({}));
        editor
    }

    fn uri(&self, name: &str) -> String {
        format!("file://{}/{name}", fs::canonicalize(self.folder.path("")).unwrap().display())
    }

    fn name(&self, uri: &str) -> String {
        uri.strip_prefix(&self.uri("")).unwrap().to_owned()
    }

    fn send(&mut self, message: impl Into<Message>) {
        message.into().write(self.server.stdin.as_mut().unwrap()).unwrap();
    }

    fn notify(&mut self, method: &str, params: Value) {
        self.send(Notification::new(method.into(), params));
    }

    /// Takes one message, and returns it if it is a response.
    fn receive(&mut self) -> Option<Result<Value, String>> {
        match self.messages.recv_timeout(HUNG).unwrap() {
            Message::Response(it) => {
                return Some(it.response_result.map_err(|error| error.message));
            }
            Message::Notification(Notification { params, .. }) => {
                if let Some(marks) = params["diagnostics"].as_array() {
                    self.marks.insert(self.name(params["uri"].as_str().unwrap()), marks.clone());
                }
            }
            Message::Request(request) => panic!("{request:?}"),
        }
        None
    }

    fn response(&mut self) -> Result<Value, String> {
        std::iter::repeat_with(|| self.receive()).flatten().next().unwrap()
    }

    fn request(&mut self, method: &str, params: Value) -> Result<Value, String> {
        self.send(Request::new(1.into(), method.into(), params));
        self.response()
    }

    /// Writes a file that is not open.
    fn save(&mut self, name: &str, text: &str) {
        self.folder.write(name, text);
        self.texts.insert(name.into(), text.into());
    }

    /// Opens a document or changes it, and never saves it.
    fn type_in(&mut self, name: &str, text: &str) {
        let document = json!({ "uri": self.uri(name), "text": text });
        let method = match self.texts.insert(name.into(), text.into()) {
            None => "textDocument/didOpen",
            Some(_) => "textDocument/didChange",
        };
        self.notify(
            method,
            json!({ "textDocument": document, "contentChanges": [{ "text": text }] }),
        );
    }

    /// Asks about the place just before the first `words` of a file.
    fn ask(&mut self, method: &str, name: &str, words: &str, more: Value) -> Result<Value, String> {
        let text = &self.texts[name];
        let before = &text[..text.find(words).unwrap()];
        let column = before.rsplit('\n').next().unwrap().encode_utf16().count();
        let mut params = if more.is_null() { json!({}) } else { more };
        params["textDocument"] = json!({ "uri": self.uri(name) });
        params["position"] = json!({ "line": before.matches('\n').count(), "character": column });
        self.request(&format!("textDocument/{method}"), params)
    }

    fn bytes(&self, name: &str, range: &Value) -> std::ops::Range<usize> {
        let [start, end] = ["start", "end"].map(|end| {
            let [line, units] = ["line", "character"].map(|key| range[end][key].as_u64().unwrap());
            let mut lines = self.texts[name].split_inclusive('\n');
            let before: usize = lines.by_ref().take(line as usize).map(str::len).sum();
            let units = lines.next().unwrap_or_default().encode_utf16().take(units as usize);
            before + String::from_utf16(&units.collect_vec()).unwrap().len()
        });
        start..end
    }

    /// Such as `a.ded:2 vote`.
    fn place(&self, name: &str, range: &Value) -> String {
        let line = range["start"]["line"].as_u64().unwrap() + 1;
        format!("{name}:{line} {}", &self.texts[name][self.bytes(name, range)])
    }

    fn places(&mut self, method: &str, name: &str, words: &str, more: Value) -> Vec<String> {
        let found = self.ask(method, name, words, more).unwrap();
        let found = found.as_array().into_iter().flatten();
        found.map(|it| self.place(&self.name(it["uri"].as_str().unwrap()), &it["range"])).collect()
    }

    /// Waits for new marks of a file, and gives the code and the place of each.
    fn next_marks(&mut self, name: &str) -> Vec<String> {
        while !self.marks.contains_key(name) {
            assert_eq!(self.receive(), None);
        }
        let marks = self.marks.remove(name).unwrap().into_iter();
        marks
            .map(|it| {
                format!("{} {}", it["code"].as_str().unwrap(), self.place(name, &it["range"]))
            })
            .collect()
    }

    /// The text of each file that a renaming changes.
    fn renamed(&mut self, name: &str, words: &str, new: &str) -> Result<Vec<String>, String> {
        let edit = self.ask("rename", name, words, json!({ "newName": new }))?;
        let changed = edit["changes"].as_object().unwrap().iter().map(|(uri, edits)| {
            let (name, edits) = (self.name(uri), edits.as_array().unwrap().iter().rev());
            edits.fold(self.texts[&name].clone(), |mut text, edit| {
                text.replace_range(
                    self.bytes(&name, &edit["range"]),
                    edit["newText"].as_str().unwrap(),
                );
                text
            })
        });
        Ok(changed.collect())
    }

    fn hover(&mut self, name: &str, words: &str) -> String {
        self.ask("hover", name, words, json!(null)).unwrap()["contents"]["value"]
            .as_str()
            .unwrap()
            .into()
    }

    fn check(&mut self, name: &str) {
        let params = json!({ "command": "dedalus-sm.check", "arguments": [self.uri(name)] });
        self.send(Request::new(2.into(), "workspace/executeCommand".into(), params));
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        self.server.kill().and_then(|()| self.server.wait()).ok();
    }
}

fn example(name: &str) -> String {
    fs::read_to_string(format!("{ROOT}/examples/{name}.ded")).unwrap()
}

#[test]
fn every_error_is_marked_at_its_place_until_it_is_mended() {
    let mut editor = Editor::start(&[]);
    editor.type_in(
        "a.ded",
        "\u{feff}R(\"😀é\"). T(x) ← R(x, x).\r\nU(x <- R(x).\r\n/* 😀 */ V(ñ) <- R(_).",
    );
    assert_eq!(
        editor.next_marks("a.ded"),
        ["arity a.ded:1 R", "syntax a.ded:2 <-", "unsafe a.ded:3 ñ"]
    );
    editor.type_in("a.ded", "R(1). T(x) <- R(x).");
    assert!(editor.next_marks("a.ded").is_empty());
}

#[test]
fn a_part_is_read_with_the_file_that_includes_it_and_its_errors_show_there_too() {
    let mut editor = Editor::start(&[]);
    let main = "#include \"net.ded\".\nT(x) <- R(x).";
    editor.save("main.ded", main);
    editor.type_in("net.ded", "#node a, b.");
    assert_eq!(editor.next_marks("main.ded"), ["empty-relation main.ded:2 R"]);
    assert!(editor.next_marks("net.ded").is_empty());
    editor.notify(
        "textDocument/didOpen",
        json!({ "textDocument": { "uri": editor.uri("main.ded"), "text": main } }),
    );
    editor.type_in("net.ded", "#node a, b. R(1). R(1, 2).");
    assert_eq!(editor.next_marks("main.ded"), ["arity main.ded:1 \"net.ded\""]);
    assert_eq!(editor.next_marks("net.ded"), ["arity net.ded:1 R"]);
    assert_eq!(editor.places("definition", "main.ded", "net.ded", json!(null)), ["net.ded:1 "]);
}

#[test]
fn each_dialect_is_told_by_its_text() {
    let mut editor = Editor::start(&[]);
    editor.save("group.ded", &example("molly/group"));
    for (name, text) in
        [("molly.ded", example("molly/relay")), ("join.ded", example("thesis/join"))]
    {
        editor.type_in(name, &text);
        assert_eq!(editor.next_marks(name), [""; 0]);
    }
    assert_eq!(
        editor.hover("molly.ded", "offer(Me"),
        "offer/3: message\nStratum 0: its facts are there when a step begins."
    );
    let [renamed] = editor.renamed("join.ded", "NotB(u)", "Absent").unwrap().try_into().unwrap();
    assert_eq!(renamed, example("thesis/join").replace("NotB", "Absent"));
}

#[test]
fn a_name_leads_to_its_definitions_and_its_references() {
    let mut editor = Editor::start(&[]);
    editor.type_in("a.ded", &example("commit"));
    let mut places = |method, words, more| editor.places(method, "a.ded", words, more);
    assert_eq!(places("definition", "vote(y", json!(null)), ["a.ded:8 vote", "a.ded:9 vote"]);
    assert_eq!(places("definition", "$refusers", json!(null)), ["a.ded:5 refusers"]);
    assert_eq!(places("definition", "v) | y", json!(null)), ["a.ded:15 v"]);
    assert_eq!(places("definition", "Two-phase", json!(null)), [""; 0]);
    let [without, with] =
        [false, true].map(|it| json!({ "context": { "includeDeclaration": it } }));
    assert_eq!(
        places("references", "told()@", without),
        ["a.ded:4 told", "a.ded:12 told", "a.ded:13 told"]
    );
    assert_eq!(places("references", "told()@", with).len(), 4);
}

#[test]
fn a_renaming_reaches_every_program_that_shares_the_name_and_no_other() {
    let mut editor = Editor::start(&[]);
    fs::create_dir_all(editor.folder.path("far/away")).unwrap();
    editor.save("lib.ded", "R(\"R😀\"). // R");
    editor.save("far/away/b.ded", "#include \"../../lib.ded\". U(R) <- R(R).");
    editor.save("other.ded", "R(1). T(x) <- R(x).");
    editor.type_in(
        "a.ded",
        "#include \"lib.ded\". #const n = 1. T((x), $n) <- R(x), ($n) > 0. V(x) <- T(x, _).",
    );
    let expected = [
        "#include \"lib.ded\". #const n = 1. T((x), $n) <- Ré(x), ($n) > 0. V(x) <- T(x, _).",
        "#include \"../../lib.ded\". U(R) <- Ré(R).",
        "Ré(\"R😀\"). // R",
    ];
    assert_eq!(editor.renamed("a.ded", "R(x)", "Ré").unwrap(), expected);
    assert_eq!(
        editor.renamed("a.ded", "x), $n", "y").unwrap(),
        ["#include \"lib.ded\". #const n = 1. T((y), $n) <- R(y), ($n) > 0. V(x) <- T(x, _)."]
    );
    assert_eq!(
        editor.renamed("a.ded", "$n", "$m").unwrap(),
        ["#include \"lib.ded\". #const m = 1. T((x), $m) <- R(x), ($m) > 0. V(x) <- T(x, _)."]
    );
    assert!(editor.renamed("a.ded", "R(x)", "U").unwrap_err().contains("already in use"));
}

#[test]
fn a_renaming_that_could_change_the_meaning_is_refused() {
    let mut editor = Editor::start(&[]);
    editor.type_in("a.ded", "T(x, y) <- R(x), Id(y). R(1).");
    let refused = [
        ("R(x)", "T", "already in use"),
        ("x)", "y", "already in use"),
        ("R(x)", "All", "a meaning of its own"),
        ("Id", "Me", "a meaning of its own"),
        ("R(x)", "not", "cannot be a name"),
        ("R(x)", "S //", "cannot be a name"),
        ("R(x)", " S", "cannot be a name"),
        ("1)", "S", "can be renamed"),
    ];
    for (words, new, cause) in refused {
        assert!(
            editor.renamed("a.ded", words, new).unwrap_err().contains(cause),
            "{words} to {new}"
        );
    }
    editor.type_in("a.ded", "T(x) <- R(x). U(x <- R(x).");
    assert!(editor.renamed("a.ded", "R(x)", "S").unwrap_err().contains("mend the syntax"));
}

#[test]
fn hover_gives_the_arity_the_kind_and_the_stratum() {
    let mut editor = Editor::start(&[]);
    editor.type_in("a.ded", &example("commit"));
    let at_start = "Stratum 0: its facts are there when a step begins.";
    assert_eq!(
        editor.hover("a.ded", "decided(v)"),
        format!("decided/1: message, output, persisted\n{at_start}")
    );
    assert_eq!(editor.hover("a.ded", "Start"), format!("Start/0: built in\n{at_start}"));
    assert_eq!(editor.hover("a.ded", "waiting"), "waiting/0: deduced\nStratum 1.");
    assert_eq!(editor.hover("a.ded", "verdict"), "verdict/1: deduced\nStratum 2.");
    assert_eq!(editor.hover("a.ded", "$refusers"), "#const refusers = 1.");
    editor.type_in("a.ded", "T() <- Id(_), not T().");
    assert!(editor.hover("a.ded", "T()").ends_with("once the errors are mended."));
}

#[test]
fn completion_works_in_a_statement_that_is_half_typed() {
    let mut editor = Editor::start(&[]);
    editor.type_in("a.ded", "#const n = 1. vöte(1, 2).\nT(x) <- vö 1\n$ 2\n#pe 3");
    let mut offered = |words, label: &str| {
        let items = editor.ask("completion", "a.ded", words, json!(null)).unwrap();
        let item = items.as_array().unwrap().iter().find(|it| it["label"] == label)?;
        Some(format!("{} {}", editor.place("a.ded", &item["textEdit"]["range"]), item["detail"]))
    };
    assert_eq!(offered(" 1\n$", "vöte").unwrap(), "a.ded:2 vö \"vöte/2\"");
    assert_eq!(offered(" 1\n$", "Node").unwrap(), "a.ded:2 vö \"Node/1\"");
    assert_eq!(offered(" 2\n", "$n").unwrap(), "a.ded:3 $ null");
    assert_eq!(offered(" 3", "#persist").unwrap(), "a.ded:4 #pe null");
    assert_eq!(offered(" 3", "vöte"), None);
}

#[test]
fn the_outline_and_the_layout_are_those_of_the_unsaved_text() {
    let mut editor = Editor::start(&[]);
    editor.type_in("a.ded", "#const n=1.\n#node a{R(1).}\nT(x)<-R(x).\nT(2).\n#never\"é\":T(3).");
    let outline = editor.ask("documentSymbol", "a.ded", "", json!(null)).unwrap();
    let names = outline.as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap());
    assert_eq!(names.collect_vec(), ["$n", "#node a", "R/1", "T/1", "#never\"é\""]);
    let edits = editor.ask("formatting", "a.ded", "", json!(null)).unwrap();
    assert_eq!(editor.bytes("a.ded", &edits[0]["range"]), 0..editor.texts["a.ded"].len());
    assert_eq!(edits[0]["newText"], run_with_input(&["fmt", "-"], &editor.texts["a.ded"]).stdout);
    editor.type_in("a.ded", "T(x<-R(x).");
    assert_eq!(editor.ask("formatting", "a.ded", "", json!(null)).unwrap(), json!([]));
}

#[test]
fn a_check_marks_what_fails_and_the_suspects_until_the_next_edit() {
    let mut editor = Editor::start(&[]);
    editor.type_in("a.ded", &example("bugs/commit"));
    editor.check("a.ded");
    let result = editor.response().unwrap();
    assert_eq!(result["outcome"], "no");
    assert!(result["report"].as_str().unwrap().contains("Suspects for"));
    let marks = editor.next_marks("a.ded");
    assert!(
        marks.iter().any(|it| it.starts_with("fails") && it.contains("a refusal is ignored")),
        "{marks:?}"
    );
    assert!(
        marks.iter().any(|it| it.starts_with("suspect") && it.contains("waiting()")),
        "{marks:?}"
    );
    editor.type_in("a.ded", &example("commit"));
    assert!(editor.next_marks("a.ded").is_empty());
    editor.check("a.ded");
    assert_eq!(editor.response().unwrap()["outcome"], "yes");
}

#[test]
fn a_check_takes_the_flags_and_is_no_pass_if_it_is_stopped_or_cannot_start() {
    for (flags, outcome) in [(["--crash", "1"], "no"), (["--timeout", "0"], "unknown")] {
        let mut editor = Editor::start(&flags);
        editor.type_in("a.ded", &example("commit"));
        editor.check("a.ded");
        assert_eq!(editor.response().unwrap()["outcome"], outcome);
        assert!(!editor.next_marks("a.ded").is_empty());
    }
    let mut editor = Editor::start(&["--timeout", "600"]);
    editor.type_in("a.ded", &example("protocols/raft").replace("servers = 3", "servers = 9"));
    editor.check("a.ded");
    editor.type_in("a.ded", "T(");
    assert!(editor.response().unwrap_err().contains("the text has changed"));
    editor.check("a.ded");
    assert!(editor.response().unwrap_err().contains("the program has errors"));
}

#[test]
fn the_server_outlives_bad_requests_and_ends_as_the_protocol_says() {
    let mut editor = Editor::start(&[]);
    assert!(editor.request("textDocument/hover", json!({})).unwrap_err().contains("textDocument"));
    assert!(editor.request("no/such", json!({})).is_err());
    let missing = json!({ "textDocument": { "uri": editor.uri("gone.ded") } });
    assert!(editor.request("textDocument/hover", missing).unwrap_err().contains("cannot be read"));
    editor.notify("textDocument/didChange", json!(7));
    assert_eq!(editor.request("shutdown", json!(null)), Ok(json!(null)));
    editor.notify("exit", json!(null));
    assert_eq!(editor.server.wait().unwrap().code(), Some(0));
    run_with_input(&["lsp"], "").exits(2).complains("without a `shutdown`");
    run_with_input(&["lsp"], "hello\r\n\r\n").exits(2).complains("malformed header");
}

#[test]
fn no_request_at_any_place_of_a_half_typed_text_fails() {
    let mut editor = Editor::start(&[]);
    let text =
        "#const é = 1.\r\n#node a { R(($é), \"😀\"). }\n#never n = sum<x>{ R(x, _)@y }, n > 1.";
    for (end, _) in text.char_indices().step_by(3) {
        editor.type_in("a.ded", &text[..end]);
        let methods = ["hover", "completion", "definition", "references", "documentSymbol"];
        for (method, line, character) in itertools::iproduct!(methods, 0..3, [0, 8, 14, 21, 99]) {
            let position = json!({ "line": line, "character": character });
            let params =
                json!({ "textDocument": { "uri": editor.uri("a.ded") }, "position": position });
            editor.request(&format!("textDocument/{method}"), params).unwrap();
        }
    }
}

#[test]
fn a_renaming_follows_any_chain_of_includes_and_stops_at_a_broken_one() {
    let mut editor = Editor::start(&[]);
    editor.save("middle.inc", "#include \"lib.ded\".");
    editor.save("main.ded", "#include \"middle.inc\". seen(1).");
    editor.type_in("lib.ded", "seen(2) <- Id(_).");
    let renamed = editor.renamed("lib.ded", "seen", "got").unwrap();
    assert_eq!(renamed, ["got(2) <- Id(_).", "#include \"middle.inc\". got(1)."]);
    for broken in
        [&b"#include \"lib.ded\" seen(1)."[..], b"// \xe9\n#include \"lib.ded\". seen(1)."]
    {
        editor.folder.write("other.ded", broken);
        assert!(editor.renamed("lib.ded", "seen", "got").unwrap_err().contains("other.ded"));
    }
}

#[test]
fn a_renaming_reaches_the_names_that_are_made_of_a_relations() {
    let mut editor = Editor::start(&[]);
    let policy = "#input R/1. T(x) <- R(x), policy_R(x).";
    editor.type_in("policy.ded", policy);
    assert_eq!(editor.next_marks("policy.ded"), [""; 0]);
    assert_eq!(editor.renamed("policy.ded", "R/", "E").unwrap(), [policy.replace('R', "E")]);
    let rules = "R(1). S_ins(x) <- R(x). T_out(x) <- R(x), not S_ins(x).";
    let main = "#epidemic. #input R/1. #output T. #memory S. #include \"rules.ded\".";
    editor.type_in("main.ded", main);
    editor.type_in("rules.ded", rules);
    let renamed = editor.renamed("main.ded", "S.", "M").unwrap();
    assert_eq!(renamed, [main, rules].map(|text| text.replace('S', "M")));
    assert!(
        editor.renamed("rules.ded", "T_out", "Q").unwrap_err().contains("means something else")
    );
}

#[test]
fn a_part_of_several_programs_is_not_checked_as_one_of_them() {
    let mut editor = Editor::start(&[]);
    editor.type_in("lib.ded", "#never R(x), x > 1. T(x) <- R(x).");
    editor.save("a.ded", "#include \"lib.ded\". R(1).");
    editor.check("lib.ded");
    assert_eq!(editor.response().unwrap()["outcome"], "yes");
    editor.save("b.ded", "#include \"lib.ded\". R(2).");
    editor.check("lib.ded");
    assert!(editor.response().unwrap_err().contains("several programs"));
}

#[test]
fn the_marks_of_a_check_go_when_a_file_changes_on_the_disk_and_not_when_one_is_closed() {
    let mut editor = Editor::start(&[]);
    editor.save("lib.ded", "R(2).");
    editor.type_in("a.ded", "#include \"lib.ded\". #never R(2). T(x) <- R(x).");
    editor.check("a.ded");
    editor.notify(
        "textDocument/didClose",
        json!({ "textDocument": { "uri": editor.uri("lib.ded") } }),
    );
    assert_eq!(editor.response().unwrap()["outcome"], "no");
    assert_eq!(editor.next_marks("a.ded")[0], "fails a.ded:1 #never R(2).");
    editor.save("lib.ded", "R(1).");
    let changes = json!({ "changes": [{ "uri": editor.uri("lib.ded"), "type": 2 }] });
    editor.notify("workspace/didChangeWatchedFiles", changes);
    assert_eq!(editor.next_marks("a.ded"), [""; 0]);
}
