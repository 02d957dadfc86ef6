//! One snapshot for each file in `tests/diagnostics`.
//!
//! A line `// const NAME=VALUE` or `// facts RELATION=FILE` in the file acts as that flag would. A line
//! `// molly NODES` acts as `--dialect molly --nodes NODES`.

use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::unfiled;
use crate::data::Ordered;
use crate::limits::INCLUDE_DEPTH;
use crate::syntax::Code;
use crate::{Diagnostics, Loader, Program, Table};

fn programs() -> impl Iterator<Item = PathBuf> {
    let paths = fs::read_dir("tests/diagnostics").unwrap().map(|file| file.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "ded")).ordered()
}

fn render(path: &Path) -> String {
    let mut loader = Loader::new().file(path);
    for line in String::from_utf8_lossy(&fs::read(path).unwrap()).lines() {
        if let Some((name, value)) =
            line.strip_prefix("// const ").and_then(|it| it.split_once('='))
        {
            loader = loader.constant(name, value);
        } else if let Some(nodes) = line.strip_prefix("// molly ") {
            loader = loader.molly(nodes.split(','));
        } else if line == "// transducer" {
            loader = loader.transducer();
        } else if let Some(table) = line.strip_prefix("// facts ") {
            let table = table.replace('=', "=tests/diagnostics/data/");
            let headed = table.strip_suffix(" --header");
            let table = Table::argument(headed.unwrap_or(&table)).unwrap();
            loader = loader.table(if headed.is_some() { table.header(true) } else { table });
        }
    }
    let Err(diagnostics) = loader.load() else { panic!("{} has no error", path.display()) };
    diagnostics.to_string().replace("tests/diagnostics/", "")
}

/// The name and the text of each snapshot.
fn snapshots() -> impl Iterator<Item = (String, String)> {
    let stem = |path: &Path| path.file_stem().unwrap().to_str().unwrap().to_owned();
    let others = [
        ("json", super::json::errors()),
        ("log", unfiled::logs()),
        ("molly", unfiled::molly()),
        ("include-depth", super::chain(INCLUDE_DEPTH.max + 1).unwrap_err().to_string()),
        ("size", unfiled::sizes()),
        ("settings", unfiled::settings()),
        ("run-time", run_time_error().to_string()),
    ];
    let others = others.map(|(name, text)| (name.to_owned(), text));
    programs().map(move |path| (stem(&path), render(&path))).chain(others)
}

fn run_time_error() -> Diagnostics {
    let program = Program::parse("R(0).\nT(1 / x) <- R(x).").unwrap();
    program.arithmetic_error(program.rules()[0].body.bindings[0].span, "division by zero")
}

#[test]
fn each_file_gives_its_snapshot() {
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path("../../../tests/diagnostics/snapshots");
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    for (name, text) in snapshots() {
        settings.bind(|| insta::assert_snapshot!(name, text));
    }
}

#[test]
fn every_code_has_a_snapshot_and_is_in_the_manual() {
    let shown = snapshots().map(|(_, text)| text).join("\n");
    let manual = fs::read_to_string("docs/language.md").unwrap();
    for name in Code::ALL.iter().map(|code| code.name()) {
        // Only `mpc` has conditions, and its own tests show them.
        let is_shown = name == Code::Condition.name() || shown.contains(&format!("[{name}]: "));
        assert!(is_shown, "no file shows {name}");
        assert!(manual.contains(&format!("`{name}`")), "the manual lacks {name}");
    }
}

#[test]
fn colours_come_only_on_request() {
    assert!(run_time_error().colored().to_string().contains("\x1b["));
    assert!(!run_time_error().to_string().contains('\x1b'));
}
