//! The source keeps to the layers that `docs/architecture.md` gives.

use std::fs;
use std::path::{Path, PathBuf};

use crate::harness::ROOT;

/// The modules of the code map, each with the number of its row.
fn layers() -> Vec<(String, usize)> {
    let manual = fs::read_to_string(Path::new(ROOT).join("docs/architecture.md")).unwrap();
    let rows = manual.lines().skip_while(|line| !line.starts_with("| Module")).skip(2);
    let cells = rows.map_while(|row| row.split('|').nth(1)).enumerate();
    let names =
        cells.flat_map(|(row, cell)| cell.split('`').skip(1).step_by(2).map(move |it| (it, row)));
    names.map(|(name, row)| (name.to_owned(), row)).collect()
}

/// The Rust files at or under `path` that are not tests.
fn sources(path: PathBuf) -> Vec<PathBuf> {
    match fs::read_dir(&path) {
        _ if path.file_stem().is_some_and(|stem| stem == "tests") => Vec::new(),
        Ok(entries) => entries.flat_map(|entry| sources(entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter(path.extension().is_some_and(|it| it == "rs").then_some(path)),
    }
}

#[test]
fn no_import_runs_up_the_layers_and_the_core_does_no_io() {
    let (layers, source) = (layers(), Path::new(ROOT).join("src"));
    let row = |module: &str| layers.iter().find(|(name, _)| name == module).map(|(_, row)| *row);
    for file in sources(source.clone()) {
        let module = file.strip_prefix(&source).unwrap().iter().next().unwrap();
        let module = module.to_str().unwrap().trim_end_matches(".rs");
        if ["lib", "main"].contains(&module) {
            continue;
        }
        let own = row(module).unwrap_or_else(|| panic!("the code map lacks `{module}`"));
        let text = fs::read_to_string(&file).unwrap();
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        for import in code.lines().filter_map(|line| line.strip_prefix("use crate::")) {
            let used = import.split([':', ';']).next().unwrap();
            assert!(row(used).is_some_and(|row| row <= own), "{file:?} imports `{used}`");
        }
        if ["syntax", "program", "model", "judge"].contains(&module) {
            for banned in
                ["std::fs", "std::io", "std::thread", "crate::pool", "crate::load", "clingo_sys"]
            {
                assert!(!code.contains(banned), "{file:?} uses `{banned}`");
            }
        }
    }
}
