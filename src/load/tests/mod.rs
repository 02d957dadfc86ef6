mod diagnostics;
mod files;
mod json;
mod size;
mod unfiled;

use std::path::Path;

use itertools::Itertools;

use crate::syntax::Findings;
use crate::testing::{assert_most_compared, random_program, random_protocol, seeds};
use crate::{Diagnostics, Loader, Program};

/// Loads so many files from memory, each of which includes the next.
fn chain(length: usize) -> Result<Program, Diagnostics> {
    let text =
        |next| if next == length { "A.".into() } else { format!("#include \"{next}.ded\".") };
    let files = (0..length).map(|at| (format!("{at}.ded").into(), text(at + 1)));
    Loader::new().file("0.ded").load_from(&files.collect::<Vec<_>>(), Findings::default())
}

/// The program's text loads, and has the same rules, relations and input.
fn assert_reads_back(program: &Program) {
    let text = program.standalone();
    let again = Program::parse(&text).unwrap_or_else(|errors| panic!("{errors}\n{text}"));
    assert_eq!(again.standalone(), text);
    assert_eq!(again.strata(), program.strata(), "{text}");
    assert_eq!(format!("{:?}", again.relations()), format!("{:?}", program.relations()));
    for (new, old) in again.nodes().iter().zip_eq(program.nodes()) {
        assert!(new.name == old.name && new.given().eq(old.given()), "{text}");
    }
}

#[test]
fn the_cases_and_examples_have_no_slip_and_can_be_printed() {
    for folder in ["tests/cases", "examples", "examples/bugs", "suite"] {
        let files = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder).read_dir().unwrap();
        let paths = files.map(|file| file.unwrap().path());
        let programs: Vec<_> =
            paths.filter(|path| path.extension() == Some("ded".as_ref())).collect();
        assert!(!programs.is_empty());
        for path in programs {
            assert_reads_back(&Program::load(path).unwrap());
        }
    }
}

#[test]
fn random_programs_have_no_slip_and_can_be_printed() {
    let mut refused = 0;
    for seed in seeds(300) {
        assert_reads_back(&Program::parse(&random_program(seed)).unwrap());
        // A protocol's guards may make a flag wait for itself.
        if let Err(errors) = Program::parse(&random_protocol(seed)) {
            refused += 1;
            assert_eq!(
                errors.to_string().matches("rules only keep").count(),
                errors.len(),
                "{errors}"
            );
        }
    }
    assert_most_compared(seeds(300).count() - refused, seeds(300).count());
}
