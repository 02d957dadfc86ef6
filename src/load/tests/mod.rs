mod diagnostics;
mod files;
mod json;
mod size;
mod unfiled;

use std::path::Path;

use crate::Program;
use crate::testing::{random_program, random_protocol, seeds};

#[test]
fn the_cases_and_examples_have_no_slip() {
    for folder in ["tests/cases", "examples", "examples/bugs", "suite"] {
        let files = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder).read_dir().unwrap();
        let paths = files.map(|file| file.unwrap().path());
        let programs: Vec<_> =
            paths.filter(|path| path.extension() == Some("ded".as_ref())).collect();
        assert!(!programs.is_empty());
        for path in programs {
            Program::load(path).unwrap();
        }
    }
}

#[test]
fn random_programs_have_no_slip() {
    for seed in seeds(300) {
        Program::parse(&random_program(seed)).unwrap();
        // A protocol's guards may make a flag wait for itself.
        if let Err(errors) = Program::parse(&random_protocol(seed)) {
            assert_eq!(
                errors.to_string().matches("rules only keep").count(),
                errors.len(),
                "{errors}"
            );
        }
    }
}
