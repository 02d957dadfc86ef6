//! What `cargo install` needs of the repository. `scripts/test-install.sh` tries it in full.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::harness::{ROOT, finish};

/// The manifests that cargo finds in a repository. It passes over hidden folders.
fn manifests(folder: &Path) -> Vec<PathBuf> {
    let found = fs::read_dir(folder).unwrap().map(Result::unwrap).flat_map(|entry| {
        match &*entry.file_name().to_string_lossy() {
            "Cargo.toml" => vec![entry.path()],
            "target" | "node_modules" => Vec::new(),
            name if name.starts_with('.') || !entry.file_type().unwrap().is_dir() => Vec::new(),
            _ => manifests(&entry.path()),
        }
    });
    found.collect()
}

fn has_binary(manifest: &PathBuf) -> bool {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["metadata", "--no-deps", "--offline", "--format-version=1", "--manifest-path"]);
    let metadata = finish(cargo.arg(manifest), "").exits(0).json();
    let mut packages = metadata["packages"].as_array().unwrap().iter();
    let package = packages.find(|it| it["manifest_path"] == manifest.to_str().unwrap()).unwrap();
    let targets = package["targets"].as_array().unwrap();
    targets.iter().any(|target| target["kind"][0] == "bin")
}

#[test]
fn only_one_package_has_a_binary_so_a_git_url_is_enough() {
    let root = Path::new(ROOT);
    let installable: Vec<_> = manifests(root).into_iter().filter(has_binary).collect();
    assert_eq!(installable, [root.join("Cargo.toml")]);
}
