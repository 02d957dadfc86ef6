//! Files as people save them, and includes.

use std::fs;

use itertools::Itertools;

use crate::syntax::Findings;
use crate::{Loader, Program, Table};

#[test]
fn the_way_a_file_is_saved_changes_nothing() {
    let clean = "// Réseau\nT(u) <- R(u), u != \"é\".\n#node a { R(1). }\n";
    let marked = format!("\u{feff}{clean}");
    let forms: [Vec<u8>; 7] = [
        marked.clone().into(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        clean.replace('\n', "\r\n").into(),
        clean.replace('\n', "\r").into(),
        clean.replace(' ', "\u{a0}").into(),
        clean.trim_end().into(),
    ];
    for form in forms {
        let program = Loader::new().text("p", form).load().unwrap();
        let span = program.rules()[0].span;
        assert_eq!(program.quote(span), "T(u) <- R(u), u != \"é\".");
        assert_eq!(program.cite(span), "line 2");
        assert_eq!(program.nodes()[0].facts.iter().join(" "), "Id(a) Node(a) R(1)");
    }
}

#[test]
fn bytes_that_are_not_text_are_refused_at_their_place() {
    let unmarked = "A.".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let forms = [
        (b"A.\n// \xe9\n".to_vec(), "p:2:4"),
        (b"A. \xc3".to_vec(), "p:1:4"),
        (b"\xff\xfeA\0\x00\xd8.\0".to_vec(), "p:1:2"),
        (unmarked, "p:1:2"),
    ];
    for (bytes, place) in forms {
        let error = Loader::new().text("p", bytes).load().unwrap_err().to_string();
        assert!(error.starts_with("error[encoding]") && error.contains(place), "{error}");
        assert!(!error.contains(char::REPLACEMENT_CHARACTER));
    }
}

#[test]
fn an_include_is_relative_to_its_file_and_read_once() {
    let folder = tempfile::tempdir().unwrap();
    let (main, net) = (folder.path().join("main.ded"), folder.path().join("é b/net.ded"));
    fs::create_dir(net.parent().unwrap()).unwrap();
    fs::write(&main, "A <- B. #include \"é b/net.ded\". #include \"./é b/net.ded\".").unwrap();
    fs::write(&net, "#include \"../main.ded\";\nB <- /* x */ Id(_);").unwrap();
    let program = Loader::new().file(&main).file(&net).load().unwrap();
    let rules =
        program.rules().iter().map(|rule| (program.quote(rule.span), program.cite(rule.span)));
    let expected = [
        ("A <- B.".to_owned(), "line 1".to_owned()),
        ("B <- Id(_);".to_owned(), format!("line 2 of {}", net.display())),
    ];
    assert_eq!(rules.collect_vec(), expected);
}

#[test]
fn includes_and_tables_may_be_served_from_memory() {
    let files = [
        ("a/main.ded", "#include \"b/rules.ded\". #include \"b/rules.ded\"."),
        ("a/b/rules.ded", "T(x) <- R(x)."),
        ("r.csv", "7"),
    ];
    let files = files.map(|(path, text)| (path.into(), text.to_owned())).to_vec();
    let load = |path| {
        let loader = Loader::new().file(path).table(Table::new("R", "r.csv"));
        loader.load_from(&files, Findings::default())
    };
    assert_eq!(load("a/main.ded").unwrap().standalone(), "T(x) <- R(x).\n\nR(7).\n#node n0.\n");
    let on_disk = load("examples/once.ded").unwrap_err().to_string();
    assert!(on_disk.contains("cannot read examples/once.ded"), "{on_disk}");
}

#[test]
fn damaged_programs_never_panic_or_reach_the_terminal() {
    let text = "#const n = 2. #node a[1..$n] { R(1..2, \"é\")@0. }\n\
                T(count<u>) | y ← R(u, _), ¬S(-u mod 2), y = \"a1\". /* c */ #persist T. S(1).\n\
                #never \"p\": finally T(k)@x, k > 1.";
    assert!(Program::parse(text).is_ok());
    for (at, c) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
        for damage in ["", "\x1b", "\"", "\r", ".", "_", "(", "}", "“", "/*", "@", "\u{202e}"] {
            let loaded = Program::parse(&format!("{before}{damage}{after}"));
            let shown = loaded.err().map(|errors| errors.to_string()).unwrap_or_default();
            assert!(!shown.contains(['\x1b', '\r', '\u{202e}']), "{shown:?}");
        }
    }
}
