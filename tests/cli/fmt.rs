//! `fmt`.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::harness::{Scratch, run, run_with_input};

const MESSY: &str = "T(x)|y<-R(x),Node(y).//é\n";
const TIDY: &str = "T(x) | y <- R(x), Node(y). //é\n";

#[test]
fn the_examples_are_formatted() {
    assert_eq!(run(&["fmt", "--check", "examples"]).exits(0).stdout, "");
}

#[test]
fn check_lists_the_files_that_differ_and_changes_none() {
    let scratch = Scratch::new();
    let (messy, tidy) = (scratch.write("a.ded", MESSY), scratch.write("b.ded", TIDY));
    assert_eq!(run(&["fmt", "--check", &messy, &tidy]).exits(1).stdout, format!("{messy}\n"));
    assert_eq!(scratch.read("a.ded"), MESSY);
    run(&["fmt", &messy, &tidy]).exits(0).complains("Formatted 1 file.");
    assert_eq!(scratch.read("a.ded"), TIDY);
    run(&["fmt", "--check", &messy, &tidy]).exits(0);
}

#[test]
fn a_dash_formats_standard_input() {
    for text in [MESSY, TIDY] {
        assert_eq!(run_with_input(&["fmt", "-"], text).exits(0).stdout, TIDY);
    }
    run_with_input(&["fmt", "--check", "-"], MESSY).exits(1);
    assert_eq!(run_with_input(&["fmt", "-"], "T(x <- R(x).").exits(2).stdout, "");
}

#[test]
fn a_file_that_does_not_parse_is_left_alone_and_the_others_are_not() {
    let scratch = Scratch::new();
    let broken = "R( 1 ).\nT(x <- R(x).\n";
    let files = [scratch.write("a.ded", broken), scratch.write("b.ded", MESSY)];
    run(&["fmt", "--check", &files[0], &files[1]]).exits(2);
    run(&["fmt", &files[0], &files[1]]).exits(2).complains("a.ded:2:5");
    assert_eq!([scratch.read("a.ded"), scratch.read("b.ded")], [broken, TIDY]);
}

#[test]
fn a_file_keeps_its_encoding_its_mark_and_its_line_ends() {
    let encodings: [fn(&str) -> Vec<u8>; 4] = [
        |text| text.replace('\n', "\r\n").into(),
        |text| format!("\u{feff}{text}").into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    let scratch = Scratch::new();
    for encode in encodings {
        let path = scratch.write("a.ded", encode(MESSY));
        run(&["fmt", &path]).exits(0);
        assert_eq!(fs::read(&path).unwrap(), encode(TIDY));
    }
    let latin = scratch.write("a.ded", b"R( 1 ). // \xe9\n");
    run(&["fmt", &latin]).exits(2).complains("not text");
    assert_eq!(fs::read(&latin).unwrap(), b"R( 1 ). // \xe9\n");
}

#[test]
fn a_link_and_the_permissions_stay() {
    let scratch = Scratch::new();
    let (file, link) = (scratch.write("a.ded", MESSY), scratch.path("link.ded"));
    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&file, &link).unwrap();
    run(&["fmt", &link]).exits(0);
    assert!(fs::symlink_metadata(&link).unwrap().is_symlink());
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(scratch.read("a.ded"), TIDY);
}

#[test]
fn a_folder_stands_for_its_programs_and_must_have_one() {
    let scratch = Scratch::new();
    let [inner, hidden] = ["inner", ".hidden"].map(|name| scratch.path(name));
    [&inner, &hidden].into_iter().for_each(|folder| fs::create_dir(folder).unwrap());
    run(&["fmt", "--check", &inner]).exits(2).complains("no .ded or .dl file");
    let names = ["inner/a.ded", "b.dl", "c.txt", ".hidden/d.ded"];
    names.into_iter().for_each(|name| drop(scratch.write(name, MESSY)));
    run(&["fmt", &scratch.path("")]).exits(0);
    assert_eq!(names.map(|name| scratch.read(name)), [TIDY, TIDY, MESSY, MESSY]);
}

#[test]
fn mollys_strings_need_the_dialect_only_if_nothing_else_shows_it() {
    let (plain, telling) = (r#"a("\d")@1;"#, r#"include "gone.ded";a("\d")@1;"#);
    run_with_input(&["fmt", "-"], plain).exits(2);
    run_with_input(&["fmt", "-", "--dialect", "molly"], plain).exits(0).says(plain);
    run_with_input(&["fmt", "-"], telling).exits(0).says(r#""gone.ded"; a("\d")@1;"#);
}
