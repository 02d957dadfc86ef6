//! What must hold of the readers on any bytes: one claim for each target in `.fuzz/`.
//!
//! Each also claims that nothing panics or hangs, and that no error can steer a terminal.

use std::fmt::Display;
use std::sync::LazyLock;

use crate::command::verify::verify;
use crate::load::{JsonFile, Loader, Origin, Table};
use crate::log::Log;
use crate::model::trace::{Output, Semantics, Trace, wire};
use crate::program::Program;
use crate::query::Options;
use crate::syntax::{Diagnostics, Findings};

/// A program that loads can be written out, and reads back as itself.
pub fn program(bytes: &[u8]) {
    if is_skipped(bytes) {
        return;
    }
    let Some(program) = shown(load(&Loader::new().text("input", bytes))) else { return };
    let text = program.standalone();
    // A program of nothing but properties and empty ranges leaves nothing to write.
    let again = Program::parse(&format!("{text}\n#never Id(_)."));
    let again = again.unwrap_or_else(|errors| panic!("{errors}\n{text}"));
    assert_eq!(again.standalone(), text);
}

/// Text in Molly's dialect is read, or refused with a reason, under both of its meanings.
pub fn molly(bytes: &[u8]) {
    if is_skipped(bytes) {
        return;
    }
    let loader = Loader::new().text("input", bytes).molly(["a", "b", "c"]);
    shown(load(&loader));
    loader.lockstep_from(&Vec::new(), Findings::default()).err().iter().for_each(assert_refusal);
}

/// A table that loads gives at most one fact for each of its lines. The first byte picks the flags.
pub fn table(bytes: &[u8]) {
    let Some((flags, content)) = bytes.split_first() else { return };
    let flag = |bit: u8| flags >> bit & 1 == 1;
    let table = Table::new("R", if flag(0) { "input.facts" } else { "input.csv" }).content(content);
    let table = table.header(flag(1)).by_node(flag(2)).separator(flag(3).then_some('|'));
    let rules = format!("#input R/{}.", flags >> 6);
    let Some(program) = shown(Loader::new().text("rules", rules).table(table).load()) else {
        return;
    };
    let lines = content.split(|byte| b"\r\n".contains(byte)).count();
    assert!(program.table_facts().is_some_and(|facts| facts <= lines));
}

/// The program of which [`log`] takes its input for a log.
const LOGGED: &str = "
    ping(x) | y <- Start(), Id(x), Node(y).
    pong(1) | x <- ping(x).
    seen(count<x>) <- ping(x), not done().
    done()@next <- pong(_).
    #persist done. #output done, seen. #node a, b.";

/// JSON is read as a log, as a final output and as a saved trace, or is refused with a reason. A
/// short log gets a verdict, and a trace reads back as itself.
pub fn log(bytes: &[u8]) {
    static PROGRAM: LazyLock<Program> = LazyLock::new(|| Program::parse(LOGGED).unwrap());
    let origin = Origin::memory("input", bytes);
    if let Ok(log) = Log::read(&PROGRAM, &origin, Default::default()).inspect_err(assert_refusal) {
        log.warnings().iter().for_each(assert_printable);
        let options = Options { horizon: 4, ..Options::default() };
        if log.longest() <= options.horizon {
            let log = log.complete(bytes.len().is_multiple_of(2));
            assert_printable(verify(&log, Semantics::Causal, &options).unwrap());
        }
    }
    Output::read(&PROGRAM, &origin).err().iter().for_each(assert_refusal);
    let saved = JsonFile::read(&origin).and_then(|file| file.value::<wire::Trace>());
    let Ok(saved) = saved.inspect_err(assert_refusal) else { return };
    if let Ok(trace) = Trace::try_from(saved).inspect_err(|error| assert_printable(error)) {
        let again: wire::Trace = serde_json::from_str(&trace.to_json()).unwrap();
        assert_eq!(Trace::try_from(again), Ok(trace));
    }
}

/// An include finds no file, where it could otherwise read any of the machine's.
fn load(loader: &Loader) -> Result<Program, Diagnostics> {
    loader.load_from(&Vec::new(), Findings::default())
}

/// A long range only takes time.
fn is_skipped(bytes: &[u8]) -> bool {
    let has_long_number = bytes.windows(3).any(|digits| digits.iter().all(u8::is_ascii_digit));
    has_long_number && String::from_utf8_lossy(bytes).replace('\0', "").contains("..")
}

/// The program, once its errors have been rendered.
fn shown(loaded: Result<Program, Diagnostics>) -> Option<Program> {
    loaded.inspect_err(assert_refusal).ok()
}

fn assert_refusal(errors: &Diagnostics) {
    assert!(!errors.is_empty());
    assert_printable(errors);
}

fn assert_printable(text: impl Display) {
    let text = text.to_string();
    assert!(!text.contains(|c: char| c.is_control() && !"\n\t".contains(c)), "{text:?}");
}

#[cfg(test)]
mod tests {
    use std::fs;

    fn files(folder: &str) -> Vec<Vec<u8>> {
        let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
        let files: Vec<_> =
            paths.filter(|path| path.is_file()).map(|path| fs::read(path).unwrap()).collect();
        assert!(!files.is_empty(), "{folder}");
        files
    }

    #[test]
    fn the_claims_on_programs_hold_of_the_samples() {
        let samples =
            ["examples", "examples/molly", "tests/cases", "tests/diagnostics"].map(files).concat();
        for sample in samples {
            super::program(&sample);
            super::molly(&sample);
        }
    }

    #[test]
    fn the_claim_on_logs_holds_of_the_samples() {
        files(".fuzz/logs").iter().for_each(|sample| super::log(sample));
    }

    #[test]
    fn the_claim_on_tables_holds_of_the_samples() {
        for sample in files("tests/diagnostics/data") {
            for flags in (0..=u8::MAX).filter(|flags| flags & 0b11_0000 == 0) {
                super::table(&[&[flags], sample.as_slice()].concat());
            }
        }
    }
}
