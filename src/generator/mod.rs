//! Random programs, as text, for `conform --fuzz` and for our own tests.
//!
//! Most come from `datalog`, which stresses an evaluator. The others are small protocols, with or without
//! choices and directives.

mod construct;
mod datalog;
mod environment;
mod protocol;
mod reduction;

use itertools::Itertools;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

pub(crate) use self::construct::Construct;
pub(crate) use self::environment::random_environment;
pub(crate) use self::protocol::random_program;
pub(crate) use self::reduction::Statements;
use crate::data::Relation;
use crate::load::Loader;
use crate::model::Network;
use crate::program::{Program, RuleKind};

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
            let restarts = allowed.contains(&Construct::Restarts) && random.random_bool(0.2);
            let (mut text, steps) = datalog::draw(ChaCha8Rng::from_rng(&mut random), allowed);
            for relation in load(&text, allowed).filter(|_| restarts).iter().flat_map(remembered) {
                text.extend(random.random_bool(0.6).then(|| format!("\n#durable {relation}.")));
            }
            (text, steps, Network { restart: if restarts { 3 } else { 0 }, ..Network::default() })
        }
    };
    let statements = Statements::of(&text);
    let program = load(&statements.to_string(), allowed)?;
    Some(Case { statements, program, steps, faults })
}

/// The relations that head an inductive rule.
fn remembered(program: &Program) -> Vec<Relation> {
    let inductive = program.rules().iter().filter(|rule| rule.kind == RuleKind::Inductive);
    inductive.map(|rule| rule.head.relation).filter(|it| !it.is_hidden()).unique().collect()
}

/// `None` if the text is refused, has no rule, or has a construct that is not `allowed`.
pub(crate) fn load(text: &str, allowed: &[Construct]) -> Option<Program> {
    let program = Loader::new().text("fuzz.ded", text).load().ok()?;
    let is_allowed = Construct::ALL.iter().all(|it| allowed.contains(it) || !it.is_in(&program));
    (is_allowed && !program.rules().is_empty()).then_some(program)
}
