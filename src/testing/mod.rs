//! What tests share: random programs, brute force, and the cases with their expected answers.

mod answers;
mod brute;
pub(crate) mod cases;
pub(crate) mod differential;
mod environment;
mod executor;
mod expected;
mod heartbeats;
mod incremental;
mod logs;
mod mutation;
mod replay;
mod shapes;
mod states;
mod sz_properties;
mod trial;

use std::ops::Range;

pub(crate) use answers::{Answers, Scope};
pub(crate) use brute::{BruteForce, facts_of};
pub(crate) use heartbeats::random_heartbeat;
pub(crate) use shapes::{random_machine, random_protocol, random_race};
pub(crate) use states::StateGraph;
pub(crate) use trial::{Trial, environment_trials, trials};

pub(crate) use crate::generator::{random_environment, random_program};
use crate::program::{Draft, Program};
use crate::syntax::{self, Diagnostics, Findings, Source, Sources};

/// The program in `text`, which must be well formed. Slips are let through, since a test of one
/// feature may read relations that nothing gives.
pub(crate) fn parse(text: &str) -> Program {
    let (mut sources, mut errors) = (Sources::default(), Findings::default());
    let file = sources.add(Source::new("<text>", text.to_owned()));
    let statements = syntax::parse(file, &sources[file], &mut errors);
    let program =
        Draft::new(&sources, &statements, &Default::default(), &mut errors).finish(&mut errors);
    program.unwrap_or_else(|| panic!("{}\n{text}", Diagnostics::new(sources, errors)))
}

/// The first `usual` seeds, unless `DEDALUS_SEEDS` gives a number of them or a range `FROM..TO`.
pub(crate) fn seeds(usual: u64) -> Range<u64> {
    let Ok(text) = std::env::var("DEDALUS_SEEDS") else { return 0..usual };
    let (from, to) = text.split_once("..").unwrap_or(("0", &text));
    let number = |text: &str| text.parse().expect("DEDALUS_SEEDS is N or FROM..TO");
    number(from)..number(to)
}

/// Fails unless a random test really compared more than half of the `tried` programs. Two missing
/// answers are no comparison.
#[track_caller]
pub(crate) fn assert_most_compared(compared: usize, tried: usize) {
    println!("compared {compared} of {tried}");
    assert!(2 * compared > tried, "only {compared} of {tried} were compared");
}
