//! Random programs, as text, for `conform --fuzz` and for our own tests.
//!
//! Most come from `datalog`, which stresses an evaluator. The others are small protocols, with or without
//! choices and directives.

mod construct;
mod datalog;
mod environment;
mod protocol;
mod reduction;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

pub(crate) use self::construct::Construct;
pub(crate) use self::environment::random_environment;
pub(crate) use self::protocol::random_program;
pub(crate) use self::reduction::Statements;
use crate::load::Loader;
use crate::model::Network;
use crate::program::Program;

/// A program, and the runs that are worth trying on it.
#[derive(Clone, Debug)]
pub(crate) struct Case {
    pub(crate) statements: Statements,
    pub(crate) program: Program,
    /// How many steps each node should take.
    pub(crate) steps: usize,
    pub(crate) faults: Network,
}

/// A program that has only `allowed` constructs. The same arguments give the same. `None` if this seed gives
/// none.
pub(crate) fn random_case(seed: u64, allowed: &[Construct]) -> Option<Case> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let has_environment =
        [Construct::Choice, Construct::Restarts].iter().any(|it| allowed.contains(it));
    let (text, steps, faults) = match random.random_range(0..20) {
        0 => (random_program(random.random()), 8, Network::default()),
        1 | 2 if has_environment => {
            let (text, [_, crash, restart]) = random_environment(random.random());
            let restart = if allowed.contains(&Construct::Restarts) { 2 * restart } else { 0 };
            (text, 10, Network { lose: 0, crash, restart })
        }
        _ => {
            let (text, steps) = datalog::draw(random, allowed);
            (text, steps, Network::default())
        }
    };
    let statements = Statements::of(&text);
    let program = load(&statements.to_string(), allowed)?;
    Some(Case { statements, program, steps, faults })
}

/// `None` if the text is refused, has no rule, or has a construct that is not `allowed`.
pub(crate) fn load(text: &str, allowed: &[Construct]) -> Option<Program> {
    let program = Loader::new().text("fuzz.ded", text).load().ok()?;
    let is_allowed = Construct::ALL.iter().all(|it| allowed.contains(it) || !it.is_in(&program));
    (is_allowed && !program.rules().is_empty()).then_some(program)
}
